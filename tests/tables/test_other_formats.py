import gzip
import zipfile
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from tercet import DataError, LimitError, limits, read_table
from tercet.datasets import load_dataset
from tercet.tables import ReadOptions
from tests.tables.batches import read_batches

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

ARFF = """% A comment, with commas
@RELATION my table
@attribute\t'a size'\tINTEGER
@attribute grade{1,2,'no mark'}
@attribute seen date "yyyy-MM-dd"
@attribute class {no,yes}
@data
1.5, 2, 2024-01-31, yes
?,'no mark',?,no
{0 3, 2 2024-02-01}
"""


@pytest.fixture
def workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("About").write_column(0, 0, ["Read me", "Made in 2024"])
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "Title")
        sheet.write_row(3, 1, ["size", "code", "day", "kind"])
        sheet.write_row(4, 1, [1.23456789012345e-12, "007", date(2024, 1, 31), "NA"])
        sheet.write_row(5, 1, ["n/a", "010", date(2024, 2, 1), "None", None, "check this"])
        sheet.write_row(6, 1, [1.234, "007", None, "Mild"])
    return path


def test_the_sheet_that_holds_the_table_is_read_exactly(workbook):
    dataset = load_dataset(workbook)
    assert dataset.table.rows() == [
        (1.23456789012345e-12, "007", date(2024, 1, 31), "NA"),
        (None, "010", date(2024, 2, 1), "None"),
        (1.234, "007", None, "Mild"),
    ]
    assert [note.key.partition(".")[2] for note in dataset.notes[:3]] == [
        "sheet",
        "titles",
        "margin",
    ]
    assert "'Data'" in dataset.notes[0]


def test_a_sheet_is_chosen_by_name_or_number(workbook):
    assert read_table(workbook, sheet="about").columns == ["Read me"]
    assert read_table(workbook, sheet=2).width == 4
    with pytest.raises(DataError, match="'About', 'Data'"):
        read_table(workbook, sheet="Other")


def test_opendocument(tmp_path):
    def row(*cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"

    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="S">{row("x", "y")}{row(1.5, "a")}</table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content>{table}</office:document-content>"
        )
    assert read_table(tmp_path / "t.ods").to_dicts() == [{"x": 1.5, "y": "a"}]


def test_arff_keeps_its_declared_types(saved):
    table = read_table(saved(ARFF, "t.arff"))
    assert table.columns == ["a size", "grade", "seen", "class"]
    assert table["grade"].dtype == pl.Enum
    assert table.rows() == [
        (1.5, "2", date(2024, 1, 31), "yes"),
        (None, "no mark", None, "no"),
        (3, "1", date(2024, 2, 1), "no"),
    ]
    with pytest.raises(DataError, match="Line 8 "):
        read_table(saved(ARFF.replace(", yes", ", maybe")))


def test_libsvm(saved):
    path = saved("# made by hand\n+1 1:0.5 3:2 # first\n-1 2:-1e-3\n+1\n", "no_extension")
    assert read_table(path).drop("label").rows() == [(0.5, 0, 2), (0, -0.001, 0), (0, 0, 0)]
    assert load_dataset(path).labels.to_list() == ["+1", "-1", "+1"]
    (batch,) = read_batches(path, ReadOptions(), ["feature_5", "label"])
    assert batch["feature_5"].to_list() == [0, 0, 0]
    with pytest.raises(DataError, match="rising order"):
        read_table(saved("1 2:1 1:1\n"))


def test_parquet_keeps_its_types_and_its_text_is_typed(tmp_path):
    columns = {"n": [1.5, np.nan], "money": ["$1", "$2"], "exact": [Decimal("1.5"), None]}
    pl.DataFrame(columns | {"list": [[1], [2]], "y": [True, False]}).write_parquet(tmp_path / "[t]")
    dataset = load_dataset(tmp_path / "[t]")
    assert dataset.features.rows() == [(1.5, 1, 1.5), (None, 2, None)]
    assert dataset.ignored == {"list": "nested"}
    assert dataset.labels.to_list() == [True, False]


def test_a_pandas_frame_is_typed_like_a_file():
    frame = pd.DataFrame(
        {
            "mixed": [1, "?", 2.5],
            "whole": pd.array([1, None, 3], "Int64"),
            "grade": pd.Categorical([1, 2, None]),
            "when": pd.to_datetime(["2024-01-01 08:00", None, None]).tz_localize("Asia/Shanghai"),
            5: ["a ", "a", None],
        }
    )
    table = read_table(frame)
    assert table["grade"].dtype == pl.Enum
    assert table.rows() == [
        (1, 1, "1", datetime(2024, 1, 1), "a"),
        (None, None, "2", None, "a"),
        (2.5, 3, None, None, None),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "1 4000000000:1\n",
        "1 1:1 99999:1\n" * 6000,
        "@relation r\n"
        + "".join(f"@attribute a{n} numeric\n" for n in range(20_000))
        + "@data\n"
        + "{0 1}\n" * 30_000,
        "x," * 100_001 + "\n",
        "x" * 20_000_002,
    ],
    ids=["index", "sparse", "sparse arff", "columns", "line"],
)
def test_input_past_a_limit_is_refused(saved, content):
    with pytest.raises(LimitError):
        read_table(saved(content))


def test_a_huge_gzip_file_is_refused_unparsed(saved, monkeypatch):
    monkeypatch.setattr(limits, "DENSE_CELLS", replace(limits.DENSE_CELLS, most=3000))
    monkeypatch.delattr(pl, "read_csv")
    with pytest.raises(LimitError, match="4,002 cells"):
        read_table(saved(gzip.compress(b"x,y\n" + b"1,a\n2,b\n" * 1000)))


def test_workbooks_past_a_limit_are_refused(workbook, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(LimitError, match="17,179,869,184 cells"):
        read_table(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", replace(limits.WORKBOOK_BYTES, most=1000))
    with pytest.raises(LimitError, match="unpacked"):
        read_table(workbook)


@pytest.mark.parametrize(
    "data",
    [
        "1.5,'a b',yes\n2,50%,no\n",
        "1.5,'a b',yes,{0.5}\n2,50%,no, { 2 }\n",
        "1.5,'a b',yes % it's sure\n2,'50%',no\t%\n",
        "1.5\t'a b'\tyes\n2  50% , no\n",
        "{0 1.5,1 'a b',2 yes}, {3}\n{0 2, 1 50%} % sparse\n",
    ],
    ids=["plain", "weights", "comments", "tabs", "sparse"],
)
def test_arff_as_weka_takes_it(saved, data):
    header = (
        "@relation r % made up\n@attribute x real % in cm\n@attribute note string % any\n"
        "@attribute y {no\tyes} % {a, b}\n@data % follows\n"
    )
    assert read_table(saved(header + data)).rows() == [(1.5, "a b", "yes"), (2, "50%", "no")]


@pytest.mark.parametrize(
    ("declared", "cell", "moment"),
    [
        ('"MM/dd/yyyy"', "03/04/2024", date(2024, 3, 4)),
        ("yyMMdd", "240304", date(2024, 3, 4)),
        ("'dd MMM yyyy HH:mm'", "'04 Mar 2024 13:05'", datetime(2024, 3, 4, 13, 5)),
        ("\"yyyy-MM-dd'T'HH:mmZ\"", "2024-03-04T13:05+0100", datetime(2024, 3, 4, 12, 5)),
        ("", "2024-03-04T13:05:00", datetime(2024, 3, 4, 13, 5)),
    ],
)
def test_arff_dates_are_read_as_declared(saved, declared, cell, moment):
    content = f"@relation r\n@attribute at date {declared}\n@attribute y real\n@data\n{cell},1\n"
    assert read_table(saved(content))["at"].to_list() == [moment]
    if declared:
        with pytest.raises(DataError, match="'soon' is not in the declared date format"):
            read_table(saved(content + "soon,2\n"))


@pytest.mark.parametrize("name", [None, "customer"])
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_pandas_index_is_neither_target_nor_feature(tmp_path, suffix, name):
    frame = pd.DataFrame({"x": np.arange(90) % 7, "y": np.arange(90) % 2})
    frame = pd.concat([frame, frame, frame]).query("x != 3")
    frame.index.name = name if suffix == "parquet" else None
    getattr(frame, f"to_{suffix}")(tmp_path / "t")
    dataset = load_dataset(tmp_path / "t")
    assert (dataset.features.columns, dataset.labels.name) == (["x"], "y")
