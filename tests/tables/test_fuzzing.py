"""Whatever a file holds, reading it gives a table or one of Tercet's own errors."""

import contextlib
import csv
import io

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tercet import TercetError, read_table
from tercet.datasets import load_dataset
from tercet.tables import ReadOptions
from tercet.tables.writing import write_batches
from tests.tables.batches import read_batches

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
reusing_one_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

PIECES = [
    *",,,;\t| \n\n\n\r\"'#-.:%$(){}*?\\\0é颜１²",
    *("1", "007", "2.5", "1,234", "1e999", "9" * 25, "NA", "inf", "a", "b", "id", "Total"),
    *("2024-01-31", "03/04/24", "Jan", " 25:61", "1:1", "^a$", "sep=", "@relation r\n"),
    *("@attribute a real\n", "@attribute b {a,b}\n", "@data\n", "PAR1", "PK\x03\x04"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
CELLS = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)


def read_every_way(source):
    with contextlib.suppress(TercetError):
        dataset = load_dataset(source)
        assert len(dataset.table) == len(dataset.labels) == len(dataset.rows)
        assert str(dataset)
    with contextlib.suppress(TercetError):
        assert read_table(source).width
    with contextlib.suppress(TercetError):
        assert list(read_batches(source, ReadOptions(), ["a", "b"]))


@reusing_one_file
@given(TEXTS | st.binary(max_size=60))
def test_any_content(saved, content):
    read_every_way(saved(content))


@given(st.lists(st.tuples(CELLS, CELLS), max_size=8), CELLS)
def test_any_cells(rows, name):
    read_every_way(pl.DataFrame(rows, {name: pl.String, "label": pl.String}, orient="row"))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
@settings(reusing_one_file, max_examples=30)
@given(place=st.floats(0, 1, exclude_max=True), damage=st.binary(max_size=4), cut=st.booleans())
def test_damaged_files(tmp_path, name, place, damage, cut):
    path = tmp_path / name
    path.unlink(missing_ok=True)
    write_batches([read_table("lenses")], path)
    content = path.read_bytes()
    at = int(place * len(content))
    path.write_bytes(content[:at] + damage + (b"" if cut else content[at + len(damage) :]))
    read_every_way(path)


@reusing_one_file
@given(st.lists(st.text('ab ,;"\n', min_size=1).map("x{}x".format), min_size=1, max_size=8))
def test_cells_come_back_as_the_csv_module_wrote_them(saved, cells):
    rows = [(str(number), cell, "1.5") for number, cell in enumerate(cells)]
    content = io.StringIO()
    csv.writer(content).writerows([("n", "text", "y"), *rows])
    batches = read_batches(saved(content.getvalue()), ReadOptions(), ["n", "text", "y"])
    assert pl.concat(batches).rows() == rows
