"""Rows around the data are left out alike in training and at prediction, and no real row is."""

import polars as pl
import pytest

from tercet import DataError, read_table
from tercet.datasets import load_dataset
from tercet.features.learning import learn_schema
from tercet.features.matching import expected_columns
from tercet.tables import ReadOptions
from tercet.tables.formats import text
from tercet.tables.formats.opening import open_table

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

GRADES = ["good", "poor", "fair"]


def lines(pattern, n_rows=30):
    def line(n):
        values = {"grade": GRADES[n % 3], "yes": "yes" if n % 2 else "no"}
        return pattern.format(n=n + 1, a=n % 7 + 1, b=n % 5 + 1, **values)

    return "".join(f"{line(n)}\n" for n in range(n_rows))


def predicted_rows(path, trained_on, used=True):
    """The cells that prediction reads, by a model that uses all of its columns or none."""
    dataset = load_dataset(trained_on)
    schema, _ = learn_schema(dataset.typed)
    schema = schema.pruned(pl.repeat(used, len(schema.columns), eager=True).to_numpy())
    expected = expected_columns(schema, dataset.labels.name, dataset.labels.unique().to_list())
    with open_table(path, ReadOptions(), expected) as raw:
        return pl.concat(raw.batches())


SURVEY = "{n}0,{yes},{a},{b},{a},{grade}"
IMPORT_IDS = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}","{""ImportId"":""QID3""}"\n'
Q = ["Q1", "Q2", "Q3"]
HEADS = {
    "questions": ("Q1,Q2,Q3\nHow old are you?,Your grade,Would you return?\n" + IMPORT_IDS, "", Q),
    "questions over text": (
        "Q1,Q2,Q3\nHow was it?,And now?,Would you return?\n",
        "{grade},{grade},{yes}",
        Q,
    ),
    "short labels, then settings": ("Q1,Q2,Q3\nAge,Grade,Return\n" + IMPORT_IDS, "", Q),
    "types": ("Q1,Q2,Q3\ncontinuous,discrete,discrete\n", "", Q),
    "translated names": ("Q1,Q2,Q3\n年龄,等级,是否回购\n", "{a},{b},{yes}", Q),
    "ruled line": ("Q1,Q2,Q3\n---,-----,---\n", "", Q),
    "no units": ("Q1,Q2,Q3\n-,,\n", "", Q),
    "dashes for units": ("Q1,Q2,Q3\n-,-,-\n", "", Q),
    "kinds of answer": ("Q1,Q2,Q3\n,Response,Response\n", "", Q),
    "roles": ("Q1,Q2,Q3\ncontinuous,discrete,discrete\nmeta,,class\n", "", Q),
    "made-up names": ("Column1,Column2,Column3\nQ1,Q2,Q3\n", "", Q),
    "a title that pandas read": ("Sales,Unnamed: 1,Unnamed: 2\nQ1,Q2,Q3\n", "", Q),
    "numbered columns": ("Q1,Q2,Q3,y\n(1),(2),(3),(4)\n", "{a},{b},{grade},{yes}", [*Q, "y"]),
    "two rows of names": (
        "ID,Do you cook?,Rank these,,,Gender\n,Response,Oven,Wok,Pan,Response\n",
        SURVEY,
        ["ID", "Do you cook?", "Rank these Oven", "Rank these Wok", "Rank these Pan", "Gender"],
    ),
    "two rows under a title": (
        "Survey\n\nID,Cook?,Rank,,,Gender\n,Response,Oven,Wok,Pan,Response\n",
        SURVEY,
        ["ID", "Cook?", "Rank Oven", "Rank Wok", "Rank Pan", "Gender"],
    ),
    "names that come again": (
        ",Before,,After,,\nid,w,h,w,h,label\n",
        "{n}0,{a},{b},{b},{a},{yes}",
        ["id", "Before w", "Before h", "After w", "After h", "label"],
    ),
    "years under groups": (
        "Grade,Sales,,Cost,,Kept\n,2023,2024,2023,2024,\n",
        "{grade},{a},{b},{b},{a},{yes}",
        ["Grade", "Sales 2023", "Sales 2024", "Cost 2023", "Cost 2024", "Kept"],
    ),
    "blank names": (
        "ID,Do you cook?,Rank these,,,Gender\n",
        SURVEY,
        ["ID", "Do you cook?", "Rank these", "column_4", "column_5", "Gender"],
    ),
    "mostly blank names": (
        "Rank,,,,,Gender\n",
        "{a},{b},{a},{b},{a},{grade}",
        ["Rank", "column_2", "column_3", "column_4", "column_5", "Gender"],
    ),
}


@pytest.mark.parametrize("way", HEADS)
def test_what_stands_above_the_data(saved, way):
    head, pattern, names = HEADS[way]
    pattern = pattern or "{a},{grade},{yes}"
    path = saved(head + lines(pattern))
    table = read_table(path)
    assert (table.columns, len(table)) == (names, 30)
    for n_rows in (30, 2):
        for used in (True, False):
            rows = predicted_rows(saved(head + lines(pattern, n_rows), "new.csv"), path, used)
            assert (rows.columns, len(rows)) == (names, n_rows)


def test_names_in_another_language_over_text_are_no_class(saved):
    path = saved("a,b,y\n等级,评价,是否回购\n" + lines("{grade},{grade},{yes}"))
    assert set(load_dataset(path).labels) == {"yes", "no"}


@pytest.mark.parametrize(
    "first",
    [
        *("C1,average,refused,refused", "C1,new,lost,broken", "Ann,good,lost,broken"),
        *("Ann,new,refused,declined", "Ann,new,broken,broken", "Ann,new,<5,about 3"),
        *("Ann,new,,", "Ann,,,", ",,NA,NA", "Ann,new,-,-"),
    ],
)
def test_a_first_row_that_could_be_data_is_answered(saved, first):
    trained_on = saved("id,grade,a,b,y\n" + lines("C{n},{grade},{a},{b},{yes}"))
    path = saved(f"id,grade,a,b\n{first}\n" + lines("C{n}0,{grade},{a},{b}"), "new.csv")
    assert len(predicted_rows(path, trained_on)) == 31


# The 30 rows of a and b add up to 115 and 90, and their means are 3.83 and 3.
ENDS = {
    "Total,115,90": 30,
    "Total,120,95": 30,
    "Total (all regions):,115,90": 30,
    "合计,115,": 30,
    ",115,90": 30,
    "Mean,3.83,3": 30,
    "Total,115,90\nAverage,3.8,3.0\n\nSource: survey, 2024": 30,
    "This report is confidential and not to be passed on,,": 30,
    "* provisional": 30,
    "All,115,90": 30,
    "Mean,3.83,3\nSD,2.07,1.44\nMin,1,1\nMax,7,5\nCount,30,30": 30,
    "(30 rows)": 30,
    "Generated by: Ann, 2024-01-31\nCopyright 2024, Acme": 30,
    "Max,7,4": 31,
    "All,5,6": 31,
    "average,5,6": 31,
    "Total,5,3": 31,
    "Total Wine,2,1": 31,
    ",5,3": 31,
    "good,,": 31,
    "new,,": 31,
    "average,5,6\nTotal,120,96": 31,
}


@pytest.mark.parametrize("end", ENDS)
def test_what_stands_below_the_data(saved, monkeypatch, end):
    trained_on = saved("grade,a,b,y\n" + lines("{grade},{a},{b},{yes}"))
    path = saved("grade,a,b\n" + lines("{grade},{a},{b}") + end, "new.csv")
    assert len(read_table(path)) == ENDS[end]
    monkeypatch.setattr(text, "BLOCK", 40)
    assert len(predicted_rows(path, trained_on)) == ENDS[end]


@pytest.mark.parametrize("used", [True, False])
def test_a_known_category_is_no_total_even_where_the_numbers_agree(saved, used):
    trained_on = saved("grade,a,b,y\naverage,1,1,no\n" + lines("{grade},{a},{b},{yes}"))
    path = saved("grade,a,b\ngood,4,5\npoor,6,7\naverage,5,6\n", "new.csv")
    assert len(predicted_rows(path, trained_on, used)) == 3


def test_a_category_seen_only_far_above_is_no_total(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 200)
    path = saved("firm,a,b\nTotal,1,1\n" + lines("{grade},{a},{b}", 300) + "Total,9,9\n")
    with open_table(path, ReadOptions()) as raw:
        assert len(pl.concat(raw.batches())) == 302


HEADER, BODY = "grade,a,b,y\n", lines("{grade},{a},{b},{yes}")


@pytest.mark.parametrize(
    "between",
    [
        *("\ufeff" + HEADER, HEADER.upper(), '\ufeff"grade","a","b","y"\n'),
        *("Subtotal,115,90,\n", "North Total,115,90,\n", "小计,115,90,yes\n"),
    ],
)
def test_what_stands_between_the_parts_of_a_table(saved, between):
    clean = saved(HEADER + BODY * 3, "clean.csv")
    path = saved(HEADER + (BODY + between) * 3)
    assert read_table(path).equals(read_table(clean))
    assert len(predicted_rows(path, clean)) == 90


@pytest.mark.parametrize("row", ["Total,115,90,yes\n", "Total,5,3,\n", "Subtotal,200,200,\n"])
def test_a_row_that_only_looks_like_a_subtotal_stays(saved, row):
    assert len(read_table(saved(HEADER + BODY + row + BODY))) == 61


def test_parts_with_their_columns_in_different_orders_are_refused(saved):
    with pytest.raises(DataError, match="another order: 'grade', 'b', 'a', 'y'"):
        read_table(saved(HEADER + BODY + "grade,b,a,y\n" + BODY))


@pytest.mark.parametrize("names", ["A,B,C", "0,1,2"])
def test_values_that_are_also_names_are_data(saved, names):
    path = saved(f"{names}\n" + f"{names[::-1]}\n{names}\n" * 5)
    with open_table(path, ReadOptions(header=True)) as raw:
        assert len(pl.concat(raw.batches())) == 10


def test_notes_beside_the_table_are_left_out(saved):
    rows = (HEADER + BODY).splitlines()
    notes = ["Legend", "a: age", "b: children", *[""] * 28]
    path = saved("".join(f"{row},,{note}\n" for row, note in zip(rows, notes, strict=True)))
    clean = saved(HEADER + BODY, "clean.csv")
    assert read_table(path).equals(read_table(clean))
    assert predicted_rows(path, clean).shape == (30, 4)


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("Unnamed: 0,a,y", "{b},{a},{yes}"),
        (",,a,y", "{b},{a},{a},{yes}"),
        ("a,y,__index_level_0__", "{a},{yes},{b}"),
    ],
)
def test_an_index_that_pandas_left_in_a_text_file(saved, header, pattern):
    dataset = load_dataset(saved(f"{header}\n{lines(pattern)}"))
    assert (dataset.features.columns, dataset.labels.name) == (["a"], "y")


def test_lines_that_are_quoted_whole_are_named(tmp_path):
    (tmp_path / "t.csv").write_text('"a,b,y"\n"1,2,no"\n"3,""x,z"",yes"\n')
    with pytest.raises(DataError, match="in quotes"):
        read_table(tmp_path / "t.csv")
