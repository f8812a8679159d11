import numpy as np
import polars as pl
import pytest
from sklearn.inspection import partial_dependence

import tercet
from tercet.explain import column_effects
from tercet.features import encode


@pytest.fixture(scope="module")
def known():
    """A table whose every column has an effect of the shape that it is named for, and its model."""
    random = np.random.default_rng(0)
    rises, falls, peaks, dips, flat = random.uniform(-2, 2, size=(5, 900))
    plan = random.choice(["basic", "gold", "plus"], 900, p=[0.2, 0.3, 0.5])
    amount = 50 + 2 * rises - falls - peaks**2 + dips**2 + 3 * (plan == "gold") - (plan == "basic")
    columns = {"rises": rises, "falls": falls, "peaks": peaks, "dips": dips, "flat": flat}
    table = pl.DataFrame(columns | {"varies": plan})
    return table, amount, tercet.BoostRegressor(max_iter=150).fit(table, amount).model_


def test_each_shape_is_named(known):
    table, amount, model = known
    effects = column_effects(model, encode(model.schema, table), amount)
    assert [effect.direction for effect in effects] == table.columns
    plan = effects[-1]
    assert plan.values == ["plus", "gold", "basic"]
    assert "highest where varies is gold" in plan.sentence and "where it is basic" in plan.sentence
    assert plan.observed == pytest.approx(
        [amount[table["varies"] == p].mean() for p in plan.values]
    )


def test_a_numbers_values_ascend_and_every_row_is_counted(known):
    table, _, model = known
    with_blanks = table.with_columns(pl.when(pl.col("flat") < 1).then("rises"))
    effects = model.effects(with_blanks)
    assert effects.columns == ["column", "value", "prediction", "rows"]
    assert set(effects.group_by("column").agg(pl.sum("rows"))["rows"]) == {len(table)}
    *numbers, last = effects.filter(column="rises")["value"]
    assert last == "blank" and list(map(float, numbers)) == sorted(map(float, numbers))


def test_effects_are_scikit_learns_partial_dependence():
    random = np.random.default_rng(0)
    X = random.integers(6, size=(400, 3)).astype(float)
    y = X[:, 0] * X[:, 1] + random.normal(size=400) > 12
    tree = tercet.CARTClassifier(max_depth=4).fit(X, y)
    effects = tree.model_.effects(X)
    for column in range(3):
        expected = partial_dependence(tree, X, [column], method="brute")["average"][0]
        assert effects.filter(column=f"x{column}")["prediction"].to_numpy() == pytest.approx(
            expected
        )
