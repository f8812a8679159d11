import csv
import gzip
from pathlib import Path

import fastexcel
import polars as pl
import pytest

from tercet import DataError, ParameterError
from tercet.tables import write_batches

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
