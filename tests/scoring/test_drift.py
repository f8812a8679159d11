import json
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import tercet
from tercet.cli import app
from tercet.features import encode
from tercet.features.profile import Profile
from tercet.scoring.scorer import Scorer
from tercet.scoring.shifts import column_shifts
from tercet.selection.preparation import prepare
from tercet.tables import ReadOptions
from tercet.tables.formats import text


def customers(n_rows, seed, year=2023):
    random = np.random.default_rng(seed)
    balance = np.exp(random.normal(7, 1, n_rows)).round(2)
    return pl.DataFrame(
        {
            "day": np.datetime64(f"{year}-01-01") + random.integers(0, 365, n_rows),
            "fiscal_year": year - random.integers(0, 2, n_rows),
            "month": random.choice(["Jan", "Feb", "Mar"] if year == 2023 else ["Apr"], n_rows),
            "balance": balance,
            "arrears": balance * (random.random(n_rows) < 0.1),
            "active": random.integers(0, 2, n_rows),
            "plan": random.choice(["basic", "plus", "gold"], n_rows, p=[0.6, 0.3, 0.1]),
            "y": np.where(random.random(n_rows) < np.where(balance > 3000, 0.8, 0.1), "a", "b"),
        }
    )


@pytest.fixture(scope="module")
def model():
    table = customers(2000, 0)
    fitted = tercet.train(table, "cart", settings={"max_depth": 6}, test_size=0).model
    matrix = encode(fitted.schema, table)
    profile = Profile.learn(fitted.schema, matrix, fitted.outputs_coded(matrix))
    return replace(fitted, profile=profile)


def test_the_bins_are_those_of_a_histogram(model):
    table = customers(500, 1).with_columns(pl.col("balance").shift(7))
    counts = model.profile.count(model.schema, encode(model.schema, table))
    balance, plan = map(model.schema.names.index, ("balance", "plan"))
    edges = [-np.inf, *model.profile.marks[balance], np.inf]
    assert counts[balance].tolist() == [*np.histogram(table["balance"][7:], edges)[0], 0, 7]
    assert counts[plan, :3].tolist() == np.unique(table["plan"], return_counts=True)[1].tolist()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (pl.col("balance") * 100, "above"),
        (pl.col("balance") / 100, "below"),
        (pl.col("arrears") * 100, "above"),
        (pl.col("active") * 100, "above"),
        (pl.col("balance").shift(150), "30% of the rows are blank"),
        (pl.col("plan").replace("basic", "gold"), "'gold'"),
        (pl.col("plan").replace("plus", "Platinum"), "never saw"),
        (pl.col("day").dt.offset_by("-50y"), "before 20"),
    ],
)
def test_a_changed_column_is_named(model, change, words):
    found = tercet.drift(model, customers(500, 1).with_columns(change))
    assert found.shifted == [change.meta.output_name()]
    assert words in str(found).splitlines()[3]


def test_the_scores_shift_with_the_column_that_drives_them(model):
    assert not tercet.drift(model, customers(500, 1)).scores.shifted
    scores = tercet.drift(model, customers(500, 1).with_columns(pl.col("balance") * 100)).scores
    assert (scores.label, scores.shifted) == ("a", True)
    assert scores.now > 2 * scores.training


@pytest.mark.parametrize("n_rows", [0, 1, 5, 30, 60, 400])
def test_like_rows_raise_no_alarm_though_time_has_moved_on(model, n_rows):
    for seed in range(1, 9):
        found = tercet.drift(model, customers(n_rows, seed, year=2025))
        assert found.shifted == []
        assert not (found.scores and found.scores.shifted)


def test_half_of_each_field_table_is_like_the_other(shared):
    for path in (shared / "data/field").glob("*/*.csv.gz"):
        table = pl.read_csv(path, infer_schema_length=None).sample(fraction=1, shuffle=True, seed=0)
        half = min(len(table) // 2, 3000)
        found = prepare(table[:half], None, (), ReadOptions(), seed=0, test=table[half : 2 * half])
        schema = found.own.schema
        profile = Profile.learn(schema, found.own.matrix)
        counts = profile.count(schema, found.data.matrix[half:])
        assert [c.name for c in column_shifts(profile, schema, counts) if c.shifted] == []


def test_predict_notes_a_shift_once_over_batches_and_parts(model, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 500)
    (parts := tmp_path / "parts").mkdir()
    for n in range(3):
        customers(20, n).with_columns(pl.col("balance") * 100).write_csv(parts / f"{n}.csv")
    (note,) = Scorer(model).write(parts, tmp_path / "out.csv", n_jobs=1)
    assert "'balance'" in note
    assert tercet.drift(model, parts).shifted == ["balance"]
    assert Scorer(model).write(parts / "0.csv", tmp_path / "out.csv") == []


def test_the_command_and_the_saved_profile(model, tmp_path):
    model.save(path := tmp_path / "m.tercet")
    customers(300, 1).with_columns(pl.col("balance") * 100).write_csv(tmp_path / "new.csv")
    printed = CliRunner().invoke(app, ["drift", str(path), str(tmp_path / "new.csv"), "--json"])
    found = json.loads(printed.stdout)
    assert [c["name"] for c in found["columns"] if c["shifted"]] == ["balance"]
    assert found["notes"] == []
    assert not set(model.profile.marks[3]) & set(customers(2000, 0)["balance"])
    with zipfile.ZipFile(path) as archive:
        assert sum(m.file_size for m in archive.infolist() if "profile" in m.filename) < 3000


def test_a_missing_or_damaged_profile_is_named(model, tmp_path):
    with pytest.raises(tercet.ParameterError, match="no profile"):
        tercet.drift(replace(model, profile=None), customers(50, 1))
    profile = model.profile
    for damage in ({"marks": profile.marks + 9}, {"counts": profile.counts * 0}, {"clocks": 1}):
        replace(model, profile=replace(profile, **damage)).save(tmp_path / "m.tercet")
        with pytest.raises(tercet.ModelFileError, match="Profile"):
            tercet.load(tmp_path / "m.tercet")


def test_a_column_whose_categories_were_not_kept_is_listed_as_unused():
    stump = tercet.train(customers(2000, 0), "cart", settings={"max_depth": 1}).model
    result = tercet.drift(stump, customers(500, 1))
    assert [column.name for column in result.columns] == stump.schema.names
    assert result.columns[-1].psi is None and not result.shifted and not result.notes
    assert "does not use" in result.to_text()


@pytest.mark.parametrize(
    ("lost", "fault"),
    [(pl.lit(None, pl.String), "blank in every row"), (pl.col("sex").str.head(1), "other values")],
)
def test_a_lost_column_is_refused_by_predict_and_reported_by_drift(lost, fault):
    table = pl.DataFrame({"sex": ["male", "female"] * 50, "x": 1, "y": ["a", "b"] * 50})
    model, new = tercet.train(table, "cart").model, table.with_columns(sex=lost)
    with pytest.raises(tercet.DataError, match=fault):
        tercet.predict(model, new)
    assert tercet.drift(model, new).shifted == ["sex"]


def test_later_months_are_no_renaming():
    table = pl.DataFrame({"month": ["Jan", "Feb"] * 50, "y": ["a", "b"] * 50})
    later = pl.DataFrame({"month": ["Mar", "Apr"] * 50})
    with pytest.warns(tercet.TercetWarning, match="unseen"):
        assert len(tercet.predict(tercet.train(table, "cart").model, later)) == 100
