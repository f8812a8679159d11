"""Nothing personal travels in a model or a report."""

import zipfile

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.datasets import load_dataset

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=600)
TABLE = pl.DataFrame({"x": X, "y": X + RANDOM.normal(size=600) > 0})
DIGITS = RANDOM.integers(10**8, 10**9, 600)


def with_column(name, cell, n_values=600):
    numbers = DIGITS[np.arange(600) % n_values].tolist()
    return TABLE.with_columns(pl.Series(name, map(cell, numbers)))


@pytest.mark.parametrize("n_values", [30, 600])
@pytest.mark.parametrize(
    ("name", "cell", "reason"),
    [
        ("a", "p{}@example.org".format, "email"),
        ("a", "Ann Lee <p{}@mail.example.cn>".format, "email"),
        ("a", lambda n: 13 * 10**9 + n, "phone"),
        ("a", "13{}".format, "phone"),
        ("a", "07{}".format, "phone"),
        ("a", "+44 7{}".format, "phone"),
        ("a", lambda n: f"(212) 555-{n % 10_000:04}", "phone"),
        ("Home Phone", lambda n: n // 100, "phone"),
        ("手机号", lambda n: 5 * 10**9 + n, "phone"),
        ("a", lambda n: f"123-45-{n % 10_000:04}", "personal"),
        ("a", lambda n: f"11010519900307{n % 1000:03}X", "personal"),
        ("a", lambda n: f"10.0.{n % 251}.{n % 241}", "personal"),
        ("card_number", lambda n: 4 * 10**15 + n, "personal"),
        ("Surname", "Mac{:x}".format, "personal"),
        ("home address", "{} High Street".format, "personal"),
    ],
)
def test_personal_columns_are_set_aside(name, cell, reason, n_values):
    table = with_column(name, cell, n_values)
    assert load_dataset(table, "y").ignored == {name: reason}
    assert name in load_dataset(table, "y", keep=name).features


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("revenue", lambda n: 13 * 10**9 + n),
        ("a", lambda n: n * (n % 97)),
        ("a", lambda n: 10**9 + n % 1000),
        ("a", lambda n: 1_700_000_000_000 + n),
        ("phone", lambda n: ["yes", "no"][n % 2]),
        ("mobile", lambda n: n % 900),
        ("a", lambda n: ["gmail.com", "qq.com"][n % 2]),
        ("a", lambda n: ["100-199", "1000-1999", "20000-29999"][n % 3]),
    ],
)
def test_their_lookalikes_stay(name, cell):
    assert not load_dataset(with_column(name, cell), "y").ignored


def test_long_numbers_that_predict_are_measurements():
    table = TABLE.with_columns(a=(5e9 + 1e8 * X).round(), x=RANDOM.normal(size=600))
    assert not load_dataset(table, "y").ignored


def test_no_address_or_number_is_in_the_model_or_the_report(tmp_path):
    table = with_column("email", "p{}@example.org".format, 219).with_columns(a=13 * 10**9 + DIGITS)
    result = tercet.train(table, "cart", "y")
    result.model.save(tmp_path / "model")
    result.report(tmp_path / "page.html")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        saved = archive.read("model.json").decode()
    for text in (saved, (tmp_path / "page.html").read_text("utf-8"), str(result.to_dict())):
        assert "@example" not in text
        assert not any(f"13{n}" in text.replace(",", "") for n in DIGITS)


def test_the_categories_of_an_unused_column_are_not_saved(tmp_path):
    table = with_column("team", "secret{}".format, 8)
    model = tercet.train(table, "cart", "y", settings={"max_depth": 1}).model
    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())


def test_a_pandas_index_is_set_aside(tmp_path):
    frame = TABLE.to_pandas()
    frame[frame["x"] > -0.5].to_parquet(tmp_path / "filtered.parquet")
    dataset = load_dataset(tmp_path / "filtered.parquet")
    assert (dataset.labels.name, dataset.features.columns) == ("y", ["x"])
