import csv
import gzip
import re
import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import fastexcel
import polars as pl
import pytest
from xlsxwriter import Workbook

from tercet import DataError, ParameterError
from tercet.tables.writing import write_batches

HARMLESS = ["-1", "+", "-", "+1", "-1.5e-3", "-$4,000", "-5%", "007", "<=50K", "a=b", "颜色"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "-ve"]
TABLE = pl.DataFrame({"=name": HARMLESS + FORMULAS})


def batches():
    return TABLE.iter_slices(5)


def cells_in(path):
    return [row[0] for row in csv.reader(path.read_text("utf-8").splitlines())]


def test_csv_guards_formulas_and_nothing_else(tmp_path):
    write_batches(batches(), tmp_path / "out.csv")
    assert cells_in(tmp_path / "out.csv") == ["'=name", *HARMLESS, *(f"'{f}" for f in FORMULAS)]
    write_batches(batches(), tmp_path / "out.csv", raw=True)
    assert cells_in(tmp_path / "out.csv") == ["=name", *HARMLESS, *FORMULAS]


def test_a_workbook_holds_text_as_text(tmp_path):
    write_batches(batches(), tmp_path / "out.XLSX")
    sheet = fastexcel.read_excel((tmp_path / "out.XLSX").read_bytes()).load_sheet(
        0, dtypes="string"
    )
    assert sheet.to_polars().equals(TABLE)


def test_parquet_and_packed_tabs(tmp_path):
    write_batches(batches(), tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(TABLE)
    write_batches([pl.DataFrame({"a": [1], "b": [[2]]})], tmp_path / "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()) == b"a\tb\n1\t[2]\n"
    with pytest.raises(ParameterError, match=r"\.xlsx"):
        write_batches(batches(), tmp_path / "out.xls")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_failure_leaves_the_old_file_whole(saved, name):
    def failing():
        yield TABLE
        raise DataError("part-way")

    path = saved("old", name)
    with pytest.raises(DataError, match="part-way"):
        write_batches(failing(), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_is_an_ordinary_error(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        write_batches(batches(), tmp_path / name)


@pytest.mark.parametrize(
    ("cells", "read_back"),
    [
        (["1.25", "-3", "0"], [1.25, -3, 0]),
        (["1.25", "1.10"], None),
        (["0.1234567890123456789", "1"], None),
        (["<r>a&b</r>", "_x0041_"], None),
        ([1234567890123456789, 5], ["1234567890123456789", "5"]),
        ([Decimal("12345678901234567.5")], ["12345678901234567.5"]),
        ([1.5, float("inf")], ["1.5", "inf"]),
        ([1.5, float("nan"), 2.5], [1.5, None, 2.5]),
        (pl.Series([1.1], dtype=pl.Float32), [1.1]),
        ([datetime(2024, 5, 6, 13, 45, 10)], None),
        ([datetime(2024, 5, 6, 13, 45, 10, 123456)], ["2024-05-06 13:45:10.123456"]),
        (
            [datetime(2024, 5, 6, 1, tzinfo=ZoneInfo("Asia/Shanghai"))],
            ["2024-05-06 01:00:00+08:00"],
        ),
        ([date(1850, 1, 2), date(2024, 5, 6)], ["1850-01-02", "2024-05-06"]),
    ],
)
def test_a_sheet_holds_cells_as_they_were(tmp_path, cells, read_back):
    write_batches([pl.DataFrame({"x": cells})], tmp_path / "out.xlsx")
    sheet = fastexcel.read_excel(tmp_path / "out.xlsx").load_sheet(0).to_polars()
    assert sheet["x"].to_list() == (read_back or cells)


def test_a_sheet_shows_times_of_day(tmp_path):
    table = pl.DataFrame({"at": [datetime(2024, 5, 6, 13, 45)], "time": [time(13, 45)]})
    write_batches([table], tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        forms = re.findall('formatCode="(.*?)"', book.read("xl/styles.xml").decode())
    assert forms == ["yyyy-mm-dd hh:mm:ss", "hh:mm:ss"]


def test_a_workbook_of_several_sheets_is_not_replaced(tmp_path):
    with Workbook(path := tmp_path / "book.xlsx") as book:
        for name in ("new rows", "last year"):
            book.add_worksheet(name).write_row(0, 0, ["a", "b"])
    before = path.read_bytes()
    with pytest.raises(ParameterError, match="several sheets"):
        write_batches(batches(), path)
    assert path.read_bytes() == before
