from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris

import tercet
from tercet import ModelFileError, ScorecardClassifier, ScorecardRegressor


def applicants(n_rows=3000):
    """Only being over 40 and living in the north matter."""
    rng = np.random.default_rng(0)
    age, region = rng.integers(18, 70, n_rows), rng.choice(["north", "south", "east"], n_rows)
    table = pl.DataFrame({"age": age, "region": region, "noise": rng.normal(size=n_rows)})
    return table, 3.0 * (age > 40) + 2.0 * (region == "north") - 2, rng


def test_it_finds_the_true_ranges_and_drops_a_column_that_says_nothing():
    table, truth, rng = applicants()
    model = ScorecardRegressor().fit(table, truth + rng.normal(0, 0.5, len(truth)))
    age, region = model.model_.fitted.tables
    assert (age.column, region.column) == (0, 1)
    assert 40.5 in age.edges and len(age.edges) <= 4
    assert np.abs(model.predict(table) - truth).max() < 0.15


def test_whole_points_add_up_and_twenty_double_the_odds():
    table, truth, rng = applicants()
    model = ScorecardClassifier().fit(table, truth + rng.logistic(size=len(truth)) > 0)
    card, regions = model.model_.fitted, model.model_.schema.columns[1].categories
    for row in table[:20].rows():
        total = card.base[0]
        for one in card.tables:
            cell = row[one.column]
            if one.column == 1:
                total += one.points[one.category_lines[regions.index(cell)], 0]
            else:
                total += one.points[sum(cell > one.edges), 0]
        no, yes = model.predict_proba(pl.DataFrame([row], table.schema, orient="row"))[0]
        assert total == round(total) and yes / no == pytest.approx(2 ** (total / 20))


@pytest.mark.parametrize(
    ("low", "high", "edge"),
    [
        (1.7, 1.9, 1.8),
        (0.1, 0.2, 0.15),
        (5.06, 5.07, 5.065),
        (1234, 1777, 1500),
        (-0.3, 4, 0),
        (np.float32(1.7), np.float32(1.8), 1.75),
        (1.0, np.nextafter(1, 2), 1.0),
    ],
)
def test_an_edge_is_the_shortest_decimal_between_two_values(low, high, edge):
    model = ScorecardRegressor().fit(np.array([[low], [high]] * 30, float), [0.0, 1.0] * 30)
    assert model.model_.fitted.tables[0].edges.tolist() == [edge]


@pytest.mark.parametrize(
    "damage",
    [{"column": 9}, {"edges": np.array([np.nan])}, {"category_lines": np.zeros(3, np.int32)}],
)
def test_a_damaged_table_is_refused_on_loading(damage, tmp_path):
    model = ScorecardClassifier().fit(*load_iris(return_X_y=True)).model_
    card = replace(model.predictor, tables=(replace(model.predictor.tables[0], **damage),))
    replace(model, predictor=card).save(tmp_path / "card.tercet")
    with pytest.raises(ModelFileError):
        tercet.load(tmp_path / "card.tercet")
