"""A score is what new rows will get: copies, entities, time, and columns that hold the answer."""

import datetime
import itertools

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.datasets import load_dataset


@pytest.fixture
def random():
    return np.random.default_rng(0)


def noise(random, n_rows, n_columns=4):
    return pl.DataFrame(random.normal(size=(n_rows, n_columns)).round(6))


def coin(random, n_rows):
    return random.choice(["no", "yes"], n_rows)


def days(count):
    first = datetime.date(2020, 1, 1)
    return pl.date_range(first, first + datetime.timedelta(count - 1), eager=True)


def accuracy(table, **options):
    return tercet.train(table, "cart", test_size=0.4, refit=False, **options).evaluation.accuracy


def notes_of(dataset):
    return {note.key.partition(".")[2]: note.values for note in dataset.notes}


# Copies


def test_copies_stay_on_one_side(random):
    table = noise(random, 300).with_columns(y=coin(random, 300))
    twice = pl.concat([table, table])
    assert accuracy(twice) < 0.6 < 0.7 < accuracy(twice, group="none")
    leader = tercet.compare(twice, models="cart,id3", effort="quick").leader
    assert leader.evaluation.accuracy < 0.6


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.select("column_0", "y"),
        lambda table: table.with_row_index("id"),
        lambda table: table.with_columns(source=np.arange(900) // 300),
        lambda table: table.with_columns(spent=np.random.default_rng(1).random(900)),
        lambda table: table.with_columns(sent=days(900).shuffle(0)),
        lambda table: table.with_columns(y=pl.col("column_0").hash() % 10_000 / 7),
    ],
)
def test_copies_are_found_in_any_company(random, change):
    table = noise(random, 300).with_columns(y=coin(random, 300))
    dataset = load_dataset(change(pl.concat([table] * 3)), "y")
    assert dataset.groups.tolist() == list(range(300)) * 3
    assert notes_of(dataset)["copies"]["count"] == 600


def test_an_oversampled_rare_class_is_copies(random):
    table = noise(random, 20_000).with_columns(y=np.arange(20_000) < 20)
    assert notes_of(load_dataset(pl.concat([table, table[:20]])))["copies"]["count"] == 20


def test_rows_that_repeat_by_nature_are_no_copies(random):
    few = pl.DataFrame(random.integers(0, 3, (2000, 5))).with_columns(y=coin(random, 2000))
    answers = random.random((3000, 1)) + random.normal(0, 0.1, (3000, 30)) > 0.5
    alike = pl.DataFrame(answers).with_columns(y=coin(random, 3000))
    assert load_dataset(few).groups is None
    assert load_dataset(alike).groups is None


def test_copies_join_the_groups_that_were_named(random):
    table = noise(random, 300).with_columns(y=coin(random, 300))
    twice = pl.concat([table, table]).with_columns(ward=np.arange(600) // 10)
    groups = load_dataset(twice, "y", group="ward").groups
    assert (groups[:300] == groups[300:]).all() and len(set(groups)) == 30


def test_test_rows_that_copy_training_rows_are_left_out(random):
    table = noise(random, 400).with_columns(y=coin(random, 400))
    result = tercet.train(table[:300], "cart", test=table[250:])
    assert result.evaluation.scored.rows.tolist() == list(range(51, 151))
    assert any("50 test rows" in note for note in result.notes)
    for test in (table, table[:40], table.reverse()):
        with pytest.raises(tercet.DataError, match="Every test row is a copy"):
            tercet.compare(table, test=test)
    assert tercet.train(table, "cart", test=table, group="none").evaluation.accuracy == 1


def test_test_rows_of_few_possible_kinds_are_copies_only_if_training_has_no_repeats(random):
    grid = pl.DataFrame(list(itertools.product(range(4), repeat=4)), orient="row")
    grid = grid.with_columns(y=pl.col("column_0") > pl.col("column_1"))
    drawn = grid.sample(1500, with_replacement=True, seed=0)
    assert len(tercet.train(drawn[:1200], "cart", test=drawn[1200:]).evaluation.predicted) == 300
    with pytest.raises(tercet.DataError, match="Every test row is a copy"):
        tercet.train(grid, "cart", test=grid[::4])


def test_evaluating_on_the_training_rows_is_noted(random):
    table = noise(random, 600).with_columns(y=coin(random, 600))
    model = tercet.train(table[:300], "cart").model
    for rows, is_noted in ((table[:300].reverse(), True), (table[300:], False)):
        notes = tercet.evaluate(model, rows).notes
        assert any("learned from" in note for note in notes) == is_noted


# People and things


def visits(random, n_people=400, each=4):
    """Each row's person, and a table whose labels are random by person."""
    person = random.permutation(np.repeat(np.arange(n_people), each))
    return person, noise(random, len(person)).with_columns(y=coin(random, n_people)[person])


def test_a_customers_rows_stay_together(random):
    person, table = visits(random)
    table = table.with_columns(
        customer_id=pl.Series([f"C{n}" for n in person]),
        email=pl.Series([f"user{n}@example.org" for n in person]),
        income=random.normal(50_000, 9_000, 400)[person],
    )
    dataset = load_dataset(table, "y")
    assert dataset.ignored == {"customer_id": "entity", "email": "email"}
    assert dataset.group == "customer_id"
    assert accuracy(table, target="y") < 0.58
    assert accuracy(table, target="y", keep="customer_id", group="none") > 0.8
    assert load_dataset(table, "y", ["customer_id", "email", "income"]).group == "customer_id"


@pytest.mark.parametrize(
    ("name", "cell", "n_people", "each"),
    [
        ("CustomerID", lambda n: 1000 + 7 * n, 400, 4),
        ("ref", "K-{}x".format, 400, 2),
        ("患者编号", int, 300, 5),
        ("subject", int, 25, 40),
        ("device", "dev{}".format, 60, 8),
        ("session_id", "s{}".format, 60, 40),
        ("account", lambda n: "guest" if n < 100 else f"a{n}", 400, 4),
    ],
)
def test_other_names_of_people_and_things(random, name, cell, n_people, each):
    person, table = visits(random, n_people, each)
    dataset = load_dataset(table.with_columns(pl.Series(name, map(cell, person.tolist()))), "y")
    assert dataset.group == name and name in dataset.ignored
    assert np.bincount(dataset.groups).max() == each


@pytest.mark.parametrize("are_amounts", [False, True])
def test_a_number_that_gives_a_person_away_groups_the_rows_and_stays(random, are_amounts):
    person, table = visits(random)
    if are_amounts:
        table = table.with_columns(y=random.normal(size=400)[person] + random.normal(0, 0.3, 1600))
    dataset = load_dataset(table.with_columns(income=random.lognormal(size=400)[person]), "y")
    assert dataset.group == "income" and not dataset.ignored


@pytest.mark.parametrize(
    ("name", "cell", "count", "each"),
    [
        ("store_id", "S{}".format, 30, 50),
        ("store_id", int, 30, 4),
        ("product", "P{}".format, 300, 25),
        ("city", "Town {}x".format, 400, 4),
    ],
)
def test_a_category_is_learned_from(random, name, cell, count, each):
    value, table = visits(random, count, each)
    dataset = load_dataset(table.with_columns(pl.Series(name, map(cell, value.tolist()))), "y")
    assert dataset.groups is None and not dataset.ignored


@pytest.mark.parametrize(("count", "each", "is_grouped"), [(400, 4, True), (30, 20, False)])
def test_people_are_known_by_their_lasting_columns_and_shops_are_not(
    random, count, each, is_grouped
):
    person, table = visits(random, count, each)
    lasting = {name: random.integers(0, 40, count)[person] for name in ("a", "b", "c", "d")}
    groups = load_dataset(table.with_columns(**lasting), "y").groups
    assert len(set(groups)) == count if is_grouped else groups is None


def test_uneven_numbers_that_never_tie_are_an_id(random):
    table = noise(random, 1000).with_columns(ref=random.integers(1, 9, 1000).cumsum())
    assert load_dataset(table.with_columns(y=np.sort(coin(random, 1000)))).ignored == {"ref": "id"}


def test_a_rounded_measurement_that_predicts_well_is_no_fingerprint(random):
    table = noise(random, 2000).with_columns(x=random.integers(0, 500, 2000))
    assert load_dataset(table.with_columns(y=pl.col("x") // 50 % 2)).groups is None


# Time


def spells(random, n_days=1500, length=30):
    labels = np.repeat(coin(random, n_days // length), length)
    return noise(random, n_days).with_columns(date=days(n_days), y=labels)


def test_labels_that_hold_for_weeks_are_scored_forwards(random):
    table = spells(random).with_columns(level=random.normal(size=1500).cumsum())
    dataset = load_dataset(table, "y")
    assert dataset.time == "date" and dataset.ignored == {"date": "time"}
    assert accuracy(table, target="y") < 0.65 < 0.85 < accuracy(table, target="y", time="none")
    assert "date" in load_dataset(table, "y", keep="date").features
    assert load_dataset(table, "y", ignore="date").time == "date"


@pytest.mark.parametrize(
    ("change", "time"),
    [
        (lambda table: table.reverse(), "date"),
        (lambda table: table.sample(fraction=1, shuffle=True, seed=0), "date"),
        (lambda table: table.sample(fraction=0.6, shuffle=True, seed=0), "date"),
        (lambda table: table.sort("y", "date"), "date"),
        (lambda table: table.with_columns(table["date"].clone().scatter([5, 900], None)), "date"),
        (lambda table: table.with_columns(y=table["column_0"].cum_sum()), "date"),
        (lambda table: table.drop("date").with_row_index("day"), "day"),
        (lambda table: table.with_columns(x=table["date"].dt.epoch("ms")).drop("date"), "x"),
        (lambda table: table.with_columns(pl.col("date").dt.strftime("%G-W%V")), "date"),
        (lambda table: table.with_columns(ts=table["date"].dt.epoch("s")).drop("date"), "ts"),
        (
            lambda table: table.with_columns(
                year=table["date"].dt.year(), month=table["date"].dt.month()
            ).drop("date"),
            "year",
        ),
    ],
)
def test_time_however_it_is_written(random, change, time):
    assert load_dataset(change(spells(random)), "y").time == time


@pytest.mark.parametrize("order", [["shop", "date"], ["date", "shop"]])
def test_several_series_in_one_table(random, order):
    shops = [spells(random, 300).with_columns(shop=pl.lit(f"s{n}")) for n in range(20)]
    assert load_dataset(pl.concat(shops).sort(order), "y").time == "date"


def test_the_interval_of_a_forward_score_allows_for_the_spells(random):
    table = spells(random).with_columns(pl.col(pl.Float64).cum_sum())
    evaluation = tercet.compare(table, "y", models="cart", effort="quick").leader.evaluation
    low, high = evaluation.interval
    assert high - low > 2 * (2 * 1.96 * 0.5 / np.sqrt(len(evaluation.predicted)))


def test_a_first_stretch_with_one_class_is_only_learned_from(random):
    table = spells(random).with_columns(
        y=pl.when(pl.row_index() < 500).then(pl.lit("no")).otherwise("y")
    )
    comparison = tercet.compare(table, "y", models="cart,svm")
    assert not comparison.failures and comparison.scheme.time == "date"


def test_readings_without_a_clock_are_in_the_order_of_their_rows(random):
    table = spells(random).drop("date").with_columns(pl.col(pl.Float64).cum_sum())
    assert load_dataset(table).times.tolist() == list(range(1500))


def test_a_date_that_is_only_a_column_leaves_the_folds_random(random):
    unrelated = spells(random, length=1)
    joined = unrelated.sample(700, shuffle=True, seed=0)
    joined = joined.with_columns(y=pl.col("date") > datetime.date(2021, 6, 1))
    by_label = unrelated.with_columns(pl.col("y").sort(), pl.col("date").shuffle(0))
    shops = [spells(random, 300, 300).with_columns(shop=pl.lit(f"s{n}")) for n in range(10)]
    for table in (unrelated, joined, by_label, pl.concat(shops)):
        dataset = load_dataset(table, "y")
        assert dataset.times is None and "date" in dataset.features


def test_customers_who_are_followed_through_time_are_grouped(random):
    person = np.tile(np.arange(200), 12)
    table = noise(random, 2400).with_columns(
        customer_id=person,
        month=days(12).gather(np.arange(2400) // 200),
        y=coin(random, 200)[person],
    )
    dataset = load_dataset(table)
    assert (dataset.group, dataset.time) == ("customer_id", None)


# Columns that hold the answer


@pytest.mark.parametrize(("n_rows", "n_positive"), [(200, 60), (100_000, 20)])
def test_a_column_that_gives_the_class_away_is_set_aside(random, n_rows, n_positive):
    gone = random.permutation(n_rows) < n_positive
    table = noise(random, n_rows, 2).with_columns(
        status=np.where(gone, "closed", "open"),
        flag=~gone,
        left_on=pl.Series(np.where(gone, random.random(n_rows), np.nan)).fill_nan(None),
        next_bill=pl.Series(np.where(gone, np.nan, random.random(n_rows))).fill_nan(None),
        refund=np.where(gone, random.random(n_rows), 0),
        days=np.where(gone, random.random(n_rows), -1),
        reason=np.where(gone, random.choice(["price", "moved"], n_rows), "none"),
        score=gone + random.random(n_rows),
        y=gone,
    )
    dataset = load_dataset(table)
    assert dataset.features.columns == ["column_0", "column_1", "score"]
    assert notes_of(dataset)["leak"]["columns"] == ["score"]
    assert "status" in load_dataset(table, keep="status").features


def test_with_more_classes(random):
    y = random.integers(0, 3, 300)
    table = noise(random, 300).with_columns(
        grade=np.array(["c", "a", "b"])[y],
        resit=pl.Series(np.where(y == 2, random.random(300), np.nan)).fill_nan(None),
        feathers=y == 1,
        y=y,
    )
    assert load_dataset(table).ignored == {"grade": "target", "resit": "blank_for_a_class"}


def test_a_good_column_a_lone_one_and_one_in_a_small_table_stay(random):
    y = random.random(1000) < 0.4
    table = noise(random, 1000).with_columns(good=y ^ (np.arange(1000) < 10), copy=y, y=y)
    assert not load_dataset(table.drop("copy")).ignored
    assert not load_dataset(table.select("copy", "y")).ignored
    assert not load_dataset(table[100:120]).ignored


def test_an_amount_in_another_form_is_set_aside(random):
    price = random.lognormal(12, 0.5, 500).round()
    table = noise(random, 500).with_columns(
        cents=100 * price,
        log_price=np.log(price),
        thousands=(price / 1000).round(),
        per_dollar=1 / price,
        valuation=price * random.normal(1, 0.02, 500),
        price=price,
    )
    dataset = load_dataset(table)
    assert set(dataset.ignored) == {"cents", "log_price", "thousands", "per_dollar"}
    assert notes_of(dataset)["leak"]["columns"] == ["valuation"]


def test_no_public_table_loses_a_column_or_is_split_by_group_or_time(shared):
    folders = ("field", "real", "textbook", "as-published")
    for path in (path for name in folders for path in (shared / name).rglob("*.*")):
        if path.suffix != ".md":
            dataset = load_dataset(path)
            assert set(dataset.ignored.values()) <= {
                "constant",
                "empty",
                "row_number",
                "id",
                "index",
            }
            assert dataset.group is None and dataset.times is None, path.name
