"""Less usual ways in which a table flatters a score, and their innocent lookalikes."""

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.datasets import load_dataset


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(params=["classes", "amounts"])
def draw(request, random):
    """Labels that nothing can predict."""
    if request.param == "classes":
        return lambda count: random.choice(["no", "yes"], count)
    return lambda count: random.lognormal(4, 1, count).round(2)


def noise(random, n_rows):
    return {f"x{n}": random.normal(size=n_rows).round(6) for n in range(4)}


def load(*parts):
    return load_dataset(pl.DataFrame({name: cells for p in parts for name, cells in p.items()}))


def same_groups(found, expected):
    pairs = set(zip(found, expected, strict=True))
    return len(pairs) == len(set(found)) == len(set(expected))


@pytest.mark.parametrize(
    ("n_rows", "n_copies", "jitter"), [(60, 30, 0), (300, 3, 1e-3), (3000, 2, 1e-4)]
)
def test_copies_however_many_and_with_noise(random, draw, n_rows, n_copies, jitter):
    rows = np.tile(np.arange(n_rows), n_copies)
    moved = {
        k: x[rows] + random.normal(0, jitter, len(rows)) for k, x in noise(random, n_rows).items()
    }
    groups = load(moved, {"y": draw(n_rows)[rows]}).groups
    assert (groups[rows] == groups).all()
    assert len(set(groups)) > 0.98 * n_rows


def test_columns_that_move_together_make_no_twins(random):
    x = random.lognormal(0, 2, 1000)
    assert load({"a": x, "b": 2 * x, "c": x**2, "y": x > 1}).groups is None


def test_a_coarse_table_written_twice_is_copies_and_a_replicated_design_is_not(random, draw):
    coarse = pl.DataFrame({"a": random.integers(0, 50, 200), "b": random.integers(0, 90, 200)})
    design = pl.DataFrame({"a": np.arange(200) // 20, "b": np.arange(200) % 20})
    twice = [pl.concat([table.with_columns(y=draw(200))] * 2) for table in (coarse, design)]
    assert [load_dataset(table).groups is None for table in twice] == [False, True]


@pytest.mark.parametrize("name", ["hash", "loan_no", "mrn"])
def test_hundreds_of_things_whose_labels_never_change(random, draw, name):
    thing = random.permutation(np.repeat(np.arange(200), 20))
    names = [f"h{n}" for n in thing] if name == "hash" else 5000 + 3 * thing
    found = load({name: names}, noise(random, 4000), {"y": draw(200)[thing]})
    assert same_groups(found.groups, thing)
    assert found.ignored == {name: "entity"}


def test_a_birthday_gives_a_person_away(random, draw):
    person = np.repeat(np.arange(400), 4)
    born = np.datetime64("1950-01-01") + random.choice(15_000, 400, replace=False)
    found = load({"dob": born[person]}, noise(random, 1600), {"y": draw(400)[person]})
    assert same_groups(found.groups, person)


DAYS = pl.Series(np.datetime64("2019-01-01") + np.arange(1500))
CLOCKS = {
    "meter": {"km": np.arange(1500) ** 1.1},
    "gaps": {"date": DAYS.clone().scatter(np.arange(1, 1500, 3), None)},
    "month": {"year": DAYS.dt.year(), "month": DAYS.dt.strftime("%b")},
    "week": {"week": [f"Week {n // 20 + 1}" for n in range(1500)]},
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_spells_along_any_clock_are_scored_forwards(random, draw, clock):
    found = load(CLOCKS[clock], noise(random, 1500), {"y": np.repeat(draw(50), 30)})
    assert (np.diff(found.times) >= 0).all()


def test_faint_spells_in_a_file_in_date_order(random, draw):
    y = np.where(random.random(1500) < 0.55, draw(1500), np.repeat(draw(50), 30))
    assert load({"date": DAYS}, noise(random, 1500), {"y": y}).time == "date"


@pytest.mark.parametrize("waves", [0.5, 1, 2, 3, 5, 6])
def test_a_table_sorted_by_a_measurement_is_no_log(random, waves):
    x = np.sort(random.random(1500))
    y = np.sin(2 * np.pi * waves * x) + random.normal(0, 0.1, 1500)
    for labels in (y, y > 0):
        found = load({"x": x}, noise(random, 1500), {"y": labels})
        assert (found.times, found.ignored) == (None, {})


def test_a_column_for_each_class_is_the_target_and_a_lone_one_is_a_trait(random):
    y = random.choice(list("abc"), 300)
    flags = {f"is_{label}": y == label for label in "abc"}
    assert load(noise(random, 300), flags, {"y": y}).ignored == dict.fromkeys(flags, "target")
    assert load(noise(random, 300), {"milk": y == "a", "y": y}).ignored == {}


def test_a_far_date_that_stands_for_a_blank(random):
    left = random.random(1500) < 0.3
    until = np.where(left, random.permutation(DAYS.to_numpy()), np.datetime64("9999-12-31"))
    found = load(noise(random, 1500), {"until": until, "y": left})
    assert found.ignored == {"until": "blank_for_a_class"}


def test_columns_made_from_an_amount(random):
    y = random.lognormal(4, 1, 1000).round(2)
    made = {
        "band": np.array(list("CAEBD"))[np.digitize(y, [20, 40, 80, 160])],
        "dear": y > 100,
        "partly": pl.Series(np.where(random.random(1000) < 0.7, np.nan, y)).fill_nan(None),
    }
    assert load(noise(random, 1000), made, {"y": y}).ignored == dict.fromkeys(made, "target")
    paid = random.random(1000) < 0.4
    when = pl.Series(np.where(paid, random.random(1000), np.nan)).fill_nan(None)
    found = load(noise(random, 1000), {"when": when, "y": y * paid})
    assert found.ignored == {"when": "blank_for_zero"}


@pytest.mark.parametrize("scatter", [0.1, 1, 5])
def test_a_cause_that_parts_the_amounts_stays(random, scatter):
    plan = random.integers(0, 3, 1000)
    y = 10 * plan + random.normal(0, scatter, 1000)
    assert load(noise(random, 1000), {"plan": plan, "y": y}).ignored == {}


@pytest.mark.parametrize(
    "spell_out",
    [pl.DataFrame.to_dummies, lambda t: t.with_columns((-pl.all()).cast(str).name.suffix(" name"))],
)
def test_redundant_columns_do_not_turn_repeats_into_copies(random, draw, spell_out):
    few = spell_out(pl.DataFrame(random.integers(0, 4, (1000, 5)))).with_columns(y=draw(1000))
    many = spell_out(pl.DataFrame(random.integers(0, 5, (300, 9)))).with_columns(y=draw(300))
    assert load_dataset(few).groups is None
    assert load_dataset(pl.concat([many, many[:100]])).groups is not None


@pytest.mark.parametrize("write", [int, "job {}".format])
def test_many_categories_with_strong_effects_are_learned_from(random, write):
    job = random.permutation(np.repeat(np.arange(150), 16))
    y = random.normal(size=150)[job] + random.normal(0, 0.2, len(job))
    found = load({"job": list(map(write, job))}, noise(random, len(job)), {"y": y})
    assert (found.groups, found.ignored) == (None, {})


@pytest.mark.parametrize("leak", ["copies", "customers", "spells"])
def test_amounts_that_nothing_predicts_are_scored_so(random, leak):
    rows = np.repeat(np.arange(50), 30) if leak == "spells" else np.repeat(np.arange(375), 4)
    columns = {
        "copies": {name: x[rows] for name, x in noise(random, 375).items()},
        "customers": {"customer_id": [f"C{n}" for n in rows], **noise(random, 1500)},
        "spells": {"date": DAYS, "level": random.normal(size=1500).cumsum()},
    }[leak]
    table = pl.DataFrame(columns | {"y": random.normal(size=375)[rows]})
    assert tercet.train(table, "cart").evaluation.r2 < 0.1
    careless = {"group": "none", "time": "none", "keep": table.columns[0]}
    assert tercet.train(table, "cart", **careless).evaluation.r2 > 0.2
