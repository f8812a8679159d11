import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import nan

from tercet import DataError, LimitError, ParameterError, TercetWarning
from tercet.features import encode
from tercet.features.learning import learn_schema
from tercet.trainers.training_set import TrainingSet

COLUMNS = {
    "size": [1.5, None, 3.0, 4.0],
    "colour": ["red", "blue", None, "red"],
    "day": [
        datetime.date(1970, 1, 2),
        None,
        datetime.date(1970, 2, 1),
        datetime.date(1969, 12, 31),
    ],
    "open": [True, False, True, None],
}
CODED = [[1.5, 1, 1, 1], [nan, 0, nan, 0], [3, nan, 31, 1], [4, 1, -1, nan]]
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
FORMS = {
    "polars": pl.DataFrame(COLUMNS),
    "pandas": pd.DataFrame(COLUMNS),
    "pandas, nullable": pd.DataFrame(COLUMNS).convert_dtypes().astype({"day": "datetime64[ns]"}),
    "pandas, category": pd.DataFrame(COLUMNS).astype({"colour": "category"}),
    "polars, lazy": pl.LazyFrame(COLUMNS),
    "record array": pd.DataFrame(COLUMNS).astype({"day": "datetime64[ns]"}).to_records(index=False),
    "arrow": pa.table(COLUMNS),
    "dict": COLUMNS,
    "records": [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
    "lists": ROWS,
    "objects": np.array(ROWS, dtype=object),
}


@pytest.mark.parametrize("learned_from", FORMS)
def test_every_form_of_a_table_is_coded_alike(learned_from):
    schema, matrix = learn_schema(FORMS[learned_from])
    assert [c.kind for c in schema.columns] == ["numeric", "categorical", "date", "categorical"]
    assert schema.columns[1].categories == ("blue", "red")
    np.testing.assert_array_equal(matrix, CODED)
    for table in FORMS.values():
        np.testing.assert_array_equal(encode(schema, table), CODED)


def test_long_polars_text_is_coded_like_short():
    schema, matrix = learn_schema(pl.concat([FORMS["polars"]] * 100))
    np.testing.assert_array_equal(matrix, CODED * 100)
    assert schema == learn_schema(FORMS["polars"])[0]


def test_columns_are_matched_by_name_and_a_missing_one_is_named():
    schema, _ = learn_schema({"a": [1, 2], "Total Due": [3, 4]})
    shuffled = pd.DataFrame({"extra": ["x"], "total due ": [9], "a": [7]})
    assert encode(schema, shuffled).tolist() == [[7, 9]]
    with pytest.raises(DataError, match="missing column 'Total Due'"):
        encode(schema, {"a": [1], "b": [2]})


def test_a_missing_column_does_not_borrow_its_namesake():
    schema, _ = learn_schema({"age": [1, 2], "Age": [3, 4]})
    with pytest.raises(DataError, match="'Age'"):
        encode(schema, {"age": [1]})


def test_unseen_values_are_counted_in_one_note():
    schema, _ = learn_schema({"a": ["monthly", "annual"], "b": ["x", "y"]})
    with pytest.warns(TercetWarning, match="3 unseen values") as caught:
        coded = encode(schema, {"a": ["Monthly ", "weekly", "weekly", "?"], "b": list("xyzx")})
    assert len(caught) == 1
    np.testing.assert_array_equal(coded, [[1, 0], [-1, 1], [-1, -1], [nan, 0]])


def test_whole_number_categories_match_however_they_are_typed():
    schema, _ = learn_schema([[1], [2]], "all")
    assert schema.columns[0].categories == (1, 2)
    for value in (2, 2.0, "2", "2.0", " 2"):
        assert encode(schema, [[value]]).tolist() == [[1]]


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        ([["1"], ["2"]], "categorical"),
        ([["007"], ["1.5"]], "categorical"),
        ([["1.5"], ["?"], ["2"]], "numeric"),
        ([[1], ["NA"], ["2"]], "numeric"),
        (np.array([[25, "a"], [31, "b"]]), "numeric"),
        ([[None], [None]], "numeric"),
    ],
)
def test_text_is_numeric_only_when_it_plainly_holds_measurements(table, kind):
    assert learn_schema(table)[0].columns[0].kind == kind


def test_text_in_a_numeric_column_is_parsed_at_prediction():
    schema, _ = learn_schema({"pay": [1.0, 2.0]})
    with pytest.warns(TercetWarning, match="no readable number.*1 in 'pay'"):
        coded = encode(schema, {"pay": ["$45,000.50", 7, "ask Bob", "NA"]})
    np.testing.assert_array_equal(coded.ravel(), [45000.5, 7, nan, nan])
    with pytest.raises(DataError, match="most of it is now text"):
        encode(schema, {"pay": ["red", "blue"]})


@pytest.mark.parametrize("declared", [["b"], "b", [1], [False, True], np.array([False, True])])
def test_categorical_features_by_name_position_or_mask(declared):
    schema, _ = learn_schema({"a": [1, 2], "b": [3, 4]}, declared)
    assert schema.n_categories.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("table", "labels", "error", "cause"),
    [
        (np.empty((0, 2)), [], DataError, "empty"),
        ([[1], [2]], [0], DataError, "2 rows but 1 labels"),
        ([[1], [np.inf]], [0, 1], DataError, "'x0' contains infinity"),
        ([[1], [2], [3]], [0.1, 0.2, 0.3], DataError, "continuous"),
        ([[1], [2]], ["a", None], DataError, "blank labels"),
        ([[1], [2, 3]], [0, 1], DataError, "differ in length"),
        (np.zeros((6000, 1)), range(6000), LimitError, "6,000 classes"),
        (np.zeros((2, 100_001)), [0, 1], LimitError, "100,001 columns"),
    ],
)
def test_an_unusable_table_names_the_cause(table, labels, error, cause):
    with pytest.raises(error, match=cause):
        TrainingSet.learn(table, np.array(labels))


def test_an_unknown_categorical_feature_is_named():
    with pytest.raises(ParameterError, match="'c'"):
        learn_schema({"a": [1]}, ["c"])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_a_split_equals_learning_from_the_kept_rows_alone(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "many": random.choice([*"bcdefghijklmnop", None], 30),
            "few": random.choice(["x", "y"], 30),
            "number": random.normal(size=30),
        }
    )
    labels = np.arange(30) % 2
    kept, held_out = np.split(random.permutation(30), [14])
    part, others = TrainingSet.learn(table, labels).split(kept, held_out)
    alone = TrainingSet.learn(table.iloc[kept], labels[kept])
    assert part.schema == alone.schema
    np.testing.assert_array_equal(part.matrix, alone.matrix)
    np.testing.assert_array_equal(others, encode(alone.schema, table.iloc[held_out]))


def test_idle_columns_are_named_and_a_rare_value_is_not_idle():
    matrix = np.zeros((5000, 4))
    matrix[:, 1], matrix[4321, 2], matrix[77, 3] = nan, 1, nan
    note = TrainingSet.learn(matrix, np.arange(5000) % 2).idle_columns_note()
    assert note.endswith(": 'x0', 'x1'.")
