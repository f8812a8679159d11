"""The task follows from the target, and labels keep the type that they were given in."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from tercet import DataError, ParameterError
from tercet.datasets import load_dataset
from tercet.selection.preparation import prepare
from tercet.tables import ReadOptions

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=2000)
CODES = RANDOM.integers(1, 101, 2000)
UNEVEN_CODES = RANDOM.choice(30, 2000, p=RANDOM.dirichlet(np.ones(30) * 2)) + 1
AGES = RANDOM.integers(18, 66, 2000)


def prepared(table, target=None, **options):
    return prepare(table, target, (), ReadOptions(), seed=0, **options)


@pytest.mark.parametrize(
    ("name", "y", "x", "task"),
    [
        ("y", X * 3, X, "regression"),
        ("y", (X * 4).round() / 2, X, "regression"),
        ("y", np.exp(X + 11).astype(int), X, "regression"),
        ("y", np.random.default_rng(1).poisson(np.exp(1 + X / 2)), X, "regression"),
        ("y", np.random.default_rng(1).poisson(9, 2000), X, "regression"),
        ("y", AGES, AGES + 9 * X, "regression"),
        ("age", AGES, X, "regression"),
        ("score", CODES, CODES + 9 * X, "regression"),
        ("y", [f"${n},000" for n in CODES], X, "regression"),
        ("y", [150_000, 98_000, 230_000, 310_000], X[:4], "regression"),
        ("y", CODES, X, "classification"),
        ("y", CODES, CODES + X, "classification"),
        ("y", UNEVEN_CODES, X, "classification"),
        ("y", AGES, np.random.default_rng(1).normal(size=99)[AGES] + X / 9, "classification"),
        ("zip", CODES * 731 + 10_000, X, "classification"),
        ("y", CODES % 7, CODES % 7 + X, "classification"),
        ("y", [f"{n:03}" for n in CODES], X, "classification"),
        ("y", [0.5, 1.5] * 1000, X, "classification"),
        ("y", [0, 1, 2], X[:3], "classification"),
    ],
)
def test_the_task_follows_from_the_target(name, y, x, task):
    dataset = load_dataset(pl.DataFrame({"x": x, name: y}))
    assert dataset.task == task
    assert task in str(dataset).splitlines()[0]


def test_an_unclear_target_asks_and_the_option_settles_it():
    table = pl.DataFrame({"x": X, "y": AGES})
    with pytest.raises(DataError, match="--task regression or --task classification"):
        load_dataset(table)
    assert prepared(table, task="classification").data.n_classes == 48
    assert prepared(table, task="regression").data.labels.tolist() == AGES.tolist()
    with pytest.raises(ParameterError, match="classification or regression"):
        load_dataset(table, task="ranking")
    with pytest.raises(DataError, match="must hold numbers"):
        load_dataset("iris", task="regression")


def test_public_tables_get_their_task(shared):
    for path in (shared / "data").rglob("*.csv*"):
        expected = "regression" if path.parent.name == "amounts" else "classification"
        assert load_dataset(path).task == expected, path.name


def test_amounts_are_read_as_any_other_number(tmp_path):
    rows = [f"{n},5;{n + 10}.000" for n in range(30)]
    (path := tmp_path / "prices.csv").write_text("\n".join(["x;price", *rows, "3,5;ask"]))
    found = prepared(path, test=pl.DataFrame({"x": [0.1, 0.2], "price": ["45.000", None]}))
    assert found.own.labels.tolist() == list(range(10_000, 40_000, 1000))
    assert found.dataset.n_unlabelled == 1
    assert found.labelled(found.test_split.test).labels.tolist() == [45_000]


def test_every_fold_gets_small_and_large_amounts():
    found = prepared(pl.DataFrame({"x": X[::-1], "y": np.exp(X)}))
    for _, test in found.splitter.folds(found.own_rows, 5):
        assert (X[test] > np.quantile(X, 0.9)).sum() == 40


@pytest.mark.parametrize("labels", [["1", "2"], [1, 2], [False, True], [0.0, 1.0], ["a", "b"]])
@pytest.mark.parametrize(
    "given",
    [
        lambda x, y: (pl.DataFrame({"x": x, "y": y}), None),
        lambda x, y: (pd.DataFrame({"x": x, "y": pd.Categorical(y)}), "y"),
        lambda x, y: (pd.DataFrame({"x": x, "y": pd.Series(y, dtype=object)}), "y"),
        lambda x, y: (x[:, None], np.array(y)),
        lambda x, y: (pd.DataFrame({"y": x}), y),
    ],
)
def test_labels_come_back_in_their_own_type(labels, given):
    assert repr(prepared(*given(X[:20], labels * 10)).data.classes.tolist()) == repr(labels)


def test_a_matrix_keeps_every_column_and_takes_other_rows_in_pairs():
    matrix, y = np.c_[np.arange(300), np.ones(300), X[:300]], (X[:300] > 0).astype(int)
    other = (matrix[:9] + 0.5, y[:9])
    found = prepared(matrix, y, test=other, validation=other)
    assert np.array_equal(found.own.matrix, matrix)
    assert not found.own.schema.named
    assert np.array_equal(found.own.validation.matrix, other[0])
    assert found.data.labels[300:].tolist() == y[:9].tolist()
    with pytest.raises(DataError, match="one label for each row"):
        prepared(matrix, y[:5])


def test_a_target_of_many_times_asks_for_a_number():
    waits = [f"0{n % 9}:{10 + n % 50}:00" for n in range(200)]
    table = pl.DataFrame({"x": np.sin(np.arange(200)), "wait": waits})
    with pytest.raises(tercet.DataError, match="dates or times"):
        tercet.train(table, "cart")
