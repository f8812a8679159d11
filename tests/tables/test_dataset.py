import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris

from tercet import DataError, ParameterError, read_table
from tercet.datasets import load_dataset
from tercet.tables import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

SHUFFLED = np.random.default_rng(0).permutation(120).tolist()


def dataset_of(cells, name="x", **options):
    """`cells` as text, beside an ordinary column and labels."""
    n_rows = len(cells)
    columns = {
        name: [cell if cell is None else str(cell) for cell in cells],
        "other": np.arange(n_rows) % 3,
        "y": np.arange(n_rows) % 2,
    }
    return load_dataset(pl.DataFrame(columns), options=ReadOptions(**options))


def notes_of(dataset):
    return {note.key.partition(".")[2]: note.values for note in dataset.notes}


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", [1, 2, "oops", 4, 2], "numeric"),
        ("x", [*range(5, 100, 3), "<5", "<5", "refused"], "numeric"),
        ("x", ["NA"] * 500 + [1.5, 2.5], "numeric"),
        ("x", [*range(10, 80, 2), "05"], "numeric"),
        ("price", [n * 1013 for n in SHUFFLED], "numeric"),
        ("body mass index", list(range(15, 45, 2)), "numeric"),
        ("year", list(range(1950, 2020)), "numeric"),
        ("store_id", [1, 2, 3] * 40, "numeric"),
        ("doors", [2, 3, 4, "5more"] * 9, "categorical"),
        ("x", ["1st", "2nd", "3rd"] * 9, "categorical"),
        ("x", ["3G", "4G", "5G"] * 9, "categorical"),
        ("x", ["10-19", "20-29", "0-9"] * 9, "categorical"),
        ("x", ["1.2.10", "1.3.11"] * 9, "categorical"),
        ("x", ["007", "010", "123"] * 9, "categorical"),
        ("zip", [35004, 99501] * 200 + ["06001"], "categorical"),
        ("x", ["yes", None] * 9, "categorical"),
        ("x", [f"2024-01-{day:02}" for day in range(1, 29)], "date"),
        ("x", range(1, 31), "row_number"),
        ("x", SHUFFLED, "row_number"),
        ("编号", range(1, 6), "row_number"),
        ("CustomerId", [n * 1013 for n in SHUFFLED], "id"),
        ("x", [f"C{n}" for n in SHUFFLED], "id"),
        ("x", [10**22 + n for n in SHUFFLED], "id"),
        ("x", [f"Customer {n} rang to say that all is well" for n in SHUFFLED], "free_text"),
        ("x", ["a", "a "] * 9, "constant"),
        ("x", [None, "", "?"], "empty"),
    ],
)
def test_column_kinds(name, cells, kind):
    column = dataset_of(list(cells), name).columns[0]
    assert (column.why_ignored or column.kind) == kind


def test_the_whole_column_decides(saved):
    table = read_table(saved("x,y\n" + "1,0.5\n" * 30_000 + "1.5,oops\n2,2.5\n"))
    assert table.tail(2).rows() == [(1.5, None), (2, 2.5)]


def test_one_column_settles_the_notation_of_another(saved):
    path = saved("a;b;c;d;y\n1.234;0,5;03/04/2024;31/01/2024;p\n7;1,5;05/06/2024;01/02/2024;q\n")
    dataset = load_dataset(path)
    assert (dataset.features["a"][0], dataset.features["c"][0].month) == (1234, 4)
    notations = {name: column.notation for name, column in dataset.typed.columns.items()}
    assert notations == {"a": ",", "b": ",", "c": "dmy", "d": "dmy"}


def test_an_ignored_column_is_not_read(saved):
    path = saved("day,x,y\n03/04/2024,1,a\n05/06/2024,5,b\n")
    assert load_dataset(path, ignore=["day"]).features.columns == ["x"]


def test_a_declared_kind_wins_and_keeps_the_column():
    assert dataset_of([1, "2.0", 2], categorical=["x"]).features["x"].to_list() == ["1", "2", "2"]
    assert dataset_of(["007", "010"], numeric=[1]).features["x"].to_list() == [7, 10]
    assert "x" in dataset_of(SHUFFLED, numeric="x").features


def test_a_lone_counting_column_is_a_measurement():
    table = pl.DataFrame({"x": range(5000), "y": np.arange(5000) % 2})
    assert load_dataset(table).features.columns == ["x"]


@pytest.mark.parametrize(
    ("cells", "n_blank"),
    [
        (["male", "female", "NA", "?", "-"], 3),
        (["EU", "AS", "NA"], 0),
        (["None", "Mild", "NA"], 0),
        (["+", "-", "++"], 0),
        (["yes", "-"], 0),
    ],
)
def test_blanks_among_categories(cells, n_blank):
    assert dataset_of(cells).columns[0].missing == n_blank


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        (["None", "NA", "Mild"], ["None", "NA", "Mild"]),
        (["1", " 2", "NA", "?"], [1, 2]),
        (["+1", "-1"], ["+1", "-1"]),
        (["1.50", "2.0"] * 2, ["1.50", "2.0"] * 2),
        (["1.50", "2.0", "2.7"], [1.5, 2, 2.7]),
        (["1", "1.0", "1", "0"], [1, 1, 1, 0]),
        (["007", "010"], ["007", "010"]),
        (["TRUE", "FALSE", "true", "TRUE"], ["TRUE", "FALSE", "TRUE", "TRUE"]),
        (["+", "-"], ["+", "-"]),
    ],
)
def test_labels_stay_as_typed(saved, typed, labels):
    path = saved("x,y\n" + "".join(f"{n}.5,{label}\n" for n, label in enumerate(typed)))
    assert load_dataset(path).labels.to_list() == labels


def test_rows_without_a_label_are_left_out_and_counted(saved):
    dataset = load_dataset(saved("y,g,x\na,1,5\n,2,6\nb,3,9\n"), target=1, group="G")
    assert dataset.rows.tolist() == [1, 3]
    assert dataset.table.rows() == [("a", 1, 5), ("b", 3, 9)]
    assert dataset.features.columns == ["x"]
    assert notes_of(dataset)["unlabelled"] == {"count": 1, "rows": [2]}


def test_unusable_targets(saved):
    with pytest.raises(DataError, match="no rows"):
        load_dataset(saved("x,y\n"))
    with pytest.raises(DataError, match="'y' has no labels"):
        load_dataset(saved("x,y\n1,\n2,\n"))
    with pytest.raises(ParameterError, match="both"):
        load_dataset("iris", "species", ["species"])


def test_findings():
    random = np.random.default_rng(0)
    gone = np.arange(1000) < 100
    table = pl.DataFrame(
        {
            "noise": random.normal(size=1000),
            "strong": gone + random.normal(size=1000) / 3,
            "copy": np.where(gone, "Y", "N"),
            "score": gone + random.random(1000),
            "left_on": np.where(gone, random.random(1000), np.nan),
            "y": np.where(gone, "gone", "stays"),
        }
    )
    notes = notes_of(load_dataset(pl.concat([table, table[500:530]])))
    assert notes.keys() == {"imbalance", "copies", "leak", "set_aside"}
    assert notes["leak"]["columns"] == ["score"]
    assert [column.values["name"] for column in notes["set_aside"]["columns"]] == [
        "copy",
        "left_on",
    ]
    assert notes["copies"]["count"] == 30


def test_built_in_tables():
    iris = load_dataset("iris")
    assert np.array_equal(iris.features.to_numpy(), load_iris().data)
    assert iris.labels.to_list() == load_iris().target_names[load_iris().target].tolist()
    assert load_dataset("lenses").to_dict()["classes"] == {"no lenses": 15, "soft": 5, "hard": 4}
    assert [column.kind for column in load_dataset("fish").columns] == ["categorical"] * 2
