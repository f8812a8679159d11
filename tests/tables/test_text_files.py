"""Each way of saving one small table must give that table, or a message with the cause."""

import gzip
import io
import subprocess
import sys
from dataclasses import replace
from datetime import date

import polars as pl
import pytest

from tercet import DataError, LimitError, ParameterError, TercetWarning, limits, read_table
from tercet.tables import ReadOptions
from tercet.tables.formats import text
from tests.tables.batches import read_batches

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

HEADER = "city,size,day,kind\n"
BODY = (
    "Oslo,1.5,2024-01-31,a\nNew York,20.25,2024-02-01,b\nOslo,,2024-03-04,a\n"
    "Lima,7,2024-12-25,b\nLima,8.5,2024-06-07,a\n"
)
CLEAN = HEADER + BODY
TABLE = {
    "city": ["Oslo", "New York", "Oslo", "Lima", "Lima"],
    "size": [1.5, 20.25, None, 7.0, 8.5],
    "day": [date(2024, *d) for d in [(1, 31), (2, 1), (3, 4), (12, 25), (6, 7)]],
    "kind": ["a", "b", "a", "b", "a"],
}
SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("a\n", "a\r").replace("b\n", "b\r\n"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bars": CLEAN.replace(",", "|"),
    "full-width commas": CLEAN.replace(",", "，"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",a", ', "a"'),
    "spaces after quotes": CLEAN.replace("Oslo,", '"Oslo" ,'),
    "single quotes": CLEAN.replace("New York", "'New York'"),
    "aligned": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "aligned with quotes": CLEAN.replace(",,", ",?,")
    .replace("New York", '"New York"')
    .replace(",", " "),
    "doubled tabs": CLEAN.replace(",,", ",NA,").replace(",", "\t").replace("Lima", "Lima\t"),
    "title": "Sales report,,,\n,,,\n" + CLEAN,
    "bare title": "Sales report; final, by city\n\n" + CLEAN,
    "comments": "# Exported: 2024-01-01\n# Source: a, b\n" + CLEAN,
    "details": "Report,Sales,Final\nAuthor,Bo,2024\n\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "groups": "Where,What,,Label\n" + CLEAN,
    "repeated groups": "in,in,in,out\n" + CLEAN,
    "units": HEADER + ",cm,,\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("b\n", "b\n\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "some trailing separators": CLEAN.replace("b\n", "b,,\n"),
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "total": CLEAN + "Total,37.25,,\nSource: survey\n",
    "code fence": "```csv\n" + CLEAN + "```\n",
    "header repeated": CLEAN.replace("Lima,7", HEADER + "Lima,7"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_same_table_however_it_is_saved(saved, way):
    assert read_table(saved(SAVED_AS[way])).to_dict(as_series=False) == TABLE


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_same_rows_in_small_batches(saved, monkeypatch, way):
    path = saved(SAVED_AS[way])
    whole = pl.concat(read_batches(path, ReadOptions(), list(TABLE)))
    assert whole.shape == (5, 4)
    if "utf-16" not in way and "full-width" not in way:  # so little cannot show an encoding
        monkeypatch.setattr(text, "BLOCK", 30)
        assert pl.concat(read_batches(path, ReadOptions(), list(TABLE))).equals(whole)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["颜色", "类别", "青绿", "乌黑", "好瓜", "坏瓜"]),
        ("shift_jis", ["色", "種類", "あかい", "みどり", "りんご", "すいか"]),
        ("cp1252", ["größe", "qualité", "très élevé", "für später", "café", "crème"]),
        ("cp1251", ["цвет", "сорт", "красный", "зелёный", "яблоко", "арбуз"]),
    ],
)
def test_encodings(saved, encoding, words):
    content = "{},{}\n".format(*words) + "{2},{4}\n{3},{5}\n".format(*words) * 3
    assert read_table(saved(content.encode(encoding))).equals(read_table(saved(content)))


@pytest.mark.parametrize(
    ("encoding", "header", "cell"),
    [
        ("cp1252", "price", "£{}"),
        ("cp1252", "price (£)", "{}"),
        ("cp1252", "price", "{} €"),
        ("cp1252", "Größe", "{}"),
        ("gbk", "年龄", "{}"),
        ("gb18030", "面积(m²)", "{}"),
        ("shift_jis", "年齢", "{}"),
    ],
)
def test_an_encoding_that_shows_only_among_digits(saved, encoding, header, cell):
    rows = [f"{cell.format(7 * n)},{n / 4}\n" for n in range(500)]
    table = read_table(saved("".join([f"{header},y\n", *rows]).encode(encoding)))
    assert table[header].to_list() == list(range(0, 3500, 7))


def test_an_encoding_that_shows_only_late(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 4000)
    content = "x,y\n" + "1,plain\n" * 2000 + "2,青绿色的好瓜\n3,乌黑色的坏瓜\n" * 20
    assert read_table(saved(content.encode("gbk")))["y"][-1] == "乌黑色的坏瓜"


@pytest.mark.parametrize(
    ("early", "late", "last"),
    [
        (["7", "12"], ["007"] * 3000, "007"),
        (["7", "12"], [' "007"'] * 3000, "007"),
        (["10115", "80331"], ["01067"], "01067"),
        (["7", "12"], ["1.5"], 1.5),
        (["7", "12"], ["NA"], None),
        (["7", "12"], ["07"], 7),
        (["7.5", "12"], ["$3"], 3),
    ],
    ids=["codes", "quoted codes", "postcodes", "fraction", "blank", "slip", "money"],
)
def test_the_end_of_a_column_counts_as_much_as_its_start(saved, early, late, last):
    rows = [f"a,{cell}" for cell in early * 15_000 + late]
    assert read_table(saved("\n".join(["y,x", *rows])))["x"][-1] == last


def test_any_file_name(saved):
    assert len(read_table(saved(CLEAN, "d[1] 表.XLS"))) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_file_name_that_is_not_unicode(saved):
    path = saved(CLEAN, "\udcff.csv")
    table = read_table(path)
    with path.open("wb") as file:
        table.write_parquet(file)
    assert len(table) == 5 and read_table(path).equals(table)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED_AS["gzip"])))
    assert read_table("-").to_dict(as_series=False) == TABLE


def test_quotes_and_line_breaks_in_cells(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 7)
    path = saved("note,y\n" + '"one, two\nthree ""3""",a\n5" disk,b\n' * 3)
    cells = pl.concat(read_batches(path, ReadOptions()))["note"]
    assert cells.to_list() == ['one, two\nthree "3"', '5" disk'] * 3


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        (BODY, ["column_1", "column_2", "column_3", "column_4"], 5),
        ("young\tno lenses\nold\tsoft\nyoung\tsoft\nold\tno lenses\n", ["column_1", "column_2"], 4),
        ("?,1,2\n3,4,5\n6,7,8\n", ["column_1", "column_2", "column_3"], 3),
        ("1,5;2,5\n3,5;4,5\n", ["column_1", "column_2"], 2),
        ("colour,spam\nred,spam\nred,ham\nblue,ham\nblue,spam\n", ["colour", "spam"], 4),
        ("0,1,2,3\n.5,.1,.2,1\n.3,.2,.9,0\n", ["0", "1", "2", "3"], 2),
        ("city,2023,2024,y\nOslo,5,6,a\nOslo,7,8,a\n", ["city", "2023", "2024", "y"], 2),
        ("2024-01,2nd,y\n1,2,a\n3,4,a\n", ["2024-01", "2nd", "y"], 2),
        ("0,1,y\n0.5,0.2,a\n0.1,0.3,a\n", ["0", "1", "y"], 2),
        ("1,2,3,a\n4,5,6,b\n7,8,9,b\n", ["column_1", "column_2", "column_3", "column_4"], 3),
        (",x\n0,a\n1,b\n", ["index", "x"], 2),
        ('"x" "y"\n"1" 5 "a"\n"2" 6 "b"\n"3" 7 "a"\n', ["index", "x", "y"], 3),
        ("x,x,,x_2\n1,2,3,4\n", ["x", "x_3", "column_3", "x_2"], 1),
        ("#,*,^a\n1,2.5,a\n2,3,b\n", ["#", "*", "^a"], 2),
        ("city\nNew York\nOslo\nLima\n", ["city"], 3),
        ("a,b,c,y\n1,,,\n2,3,4,x\n5,6,7,x\n", ["a", "b", "c", "y"], 3),
        ("1,,,x\n2,3,4,x\n5,6,7,x\n", ["column_1", "column_2", "column_3", "column_4"], 3),
    ],
)
def test_headers(saved, content, names, n_rows):
    table = read_table(saved(content))
    assert (table.columns, len(table)) == (names, n_rows)


def test_options_overrule_what_the_file_suggests(saved):
    assert read_table(saved("1,2\n3,4\n"), header=True).columns == ["1", "2"]
    assert len(read_table(saved(CLEAN), header=False)) == 6
    assert read_table(saved(BODY), names=list(TABLE)).to_dict(as_series=False) == TABLE
    assert read_table(saved(CLEAN), names=list("abcd")).shape == (5, 4)
    assert read_table(saved("a:b\n1:2\n"), separator=":").row(0) == (1, 2)
    assert read_table(saved("é\n1\n".encode("cp437")), encoding="cp437").columns == ["é"]


def test_what_is_skipped_is_said(saved):
    with pytest.warns(TercetWarning) as notes:
        read_table(saved("Report\n" + HEADER + ",cm,,\n" + BODY + "Total,1,,\n"))
    assert [str(note.message).split()[-1] for note in notes] == ["'Report'.", "'cm'.", "'Total'."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("New York", "New York, NY"), "Line 3 has 5 fields"),
        (CLEAN.replace("Oslo,1.5", "Oslo,1,5"), "Line 2 has 5 fields"),
        (CLEAN.replace("\n", ",\n").replace("New York", "New York, NY"), "Line 3 has 6 fields"),
        (CLEAN + BODY * 100 + "a,1,2024-01-01,b,c\n", "Line 507 has 5 fields"),
        (CLEAN.replace("New York", '"New York'), "Line 3 opens a quote"),
        (CLEAN.replace("Lima", '"Lima'), "Line 5 opens a quote"),
        ("", "empty"),
        (",,\n,,\n", "empty"),
        (gzip.compress(CLEAN.encode())[:-20], "gzip"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not text"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        ("a\tb\n1,234\tx\n5\ty\n", "1,234 could"),
        ("a;b\n1.234;x\n5;y\n", "1.234 could"),
        ("a,b\n03/04/2024,x\n05/06/2024,y\n", "03/04/2024 could"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(DataError, match=message):
        read_table(saved(content))


def test_wrong_options_are_named(saved):
    for options in ({"encoding": "klingon"}, {"separator": "::"}, {"decimal": ";"}, {"sep": ","}):
        with pytest.raises(ParameterError):
            read_table(saved(CLEAN), **options)
    with pytest.raises(DataError, match="2 names, but the table has 4"):
        read_table(saved(CLEAN), names=["a", "b"])
    with pytest.raises(DataError, match="encoding"):
        read_table(saved("x\n颜色\n".encode("gbk")), encoding="utf-8")
    with pytest.raises(DataError, match="no file"):
        read_table("absent.csv")


def test_a_small_file_loads_no_heavy_library(saved):
    script = (
        "import sys, tercet; tercet.read_table(sys.argv[1]); tercet.read_table('iris');"
        "print({'sklearn', 'scipy', 'pandas', 'pyarrow', 'numba', 'clevercsv'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", script, saved(CLEAN)], capture_output=True)
    assert result.stdout.strip() == b"set()"


@pytest.mark.parametrize("content", ["x^2,y\n1,a\n2,b\n", "f,y\nx^2,a\nx^3,b\n"])
def test_text_that_begins_like_a_compressed_stream(saved, content):
    assert read_table(saved(content))["y"].to_list() == ["a", "b"]
    assert pl.concat(read_batches(saved(content), ReadOptions()))["y"].to_list() == ["a", "b"]


@pytest.mark.parametrize("cell", ["word " * 30_000 + "end", '"' + "a, b\n" * 30_000 + '"'])
def test_a_very_long_cell(saved, cell):
    table = read_table(saved(f"note,x,y\nshort,1,a\n{cell},2,b\nshort,3,a\n"))
    assert table["x"].to_list() == [1, 2, 3]
    assert len(table["note"][1]) > 149_990


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_late_line_past_the_limit_is_refused(saved, monkeypatch, pack):
    monkeypatch.setattr(limits, "LINE_LENGTH", replace(limits.LINE_LENGTH, most=5000))

    def with_line(length):
        return saved(pack(("x,y\n" + "1,a\n" * 3000 + f"2,{'é' * (length - 2)}\n3,b\n").encode()))

    assert len(read_table(with_line(5000))) == 3002
    with pytest.raises(LimitError):
        read_table(with_line(5001))
    with pytest.raises(LimitError):
        list(read_batches(with_line(5001), ReadOptions()))
