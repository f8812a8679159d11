"""Predicting an amount from files: its range, its largest rows, its reasons and its drift."""

import io
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import tercet
from tercet.cli import app
from tercet.features import encode
from tercet.features.profile import Profile
from tercet.model.intervals import Intervals


def houses(n_rows, seed):
    random = np.random.default_rng(seed)
    area = random.uniform(40, 200, n_rows).round(1)
    price = (3000 * area * random.lognormal(0, 0.1, n_rows)).round()
    return pl.DataFrame({"area": area, "rooms": random.integers(1, 6, n_rows), "price": price})


@pytest.fixture(scope="module")
def model():
    table = houses(1000, 0)
    features, prices = table.drop("price"), table["price"].to_numpy()
    fitted = tercet.CARTRegressor(max_depth=5).fit(features, prices).model_
    sizes = tercet.CARTRegressor(max_depth=2).fit(features, np.log(prices)).model_.predictor
    matrix = encode(fitted.schema, features)
    profile = Profile.learn(fitted.schema, matrix, fitted.outputs_coded(matrix))
    intervals = Intervals(sizes, np.linspace(-0.2, 0.2, 5))
    return replace(fitted, target="price", intervals=intervals, profile=profile)


@pytest.fixture
def run(model, tmp_path):
    model.save(tmp_path / "m.tercet")

    def run(command, table, *options):
        words = [command, str(tmp_path / "m.tercet"), "-", *options]
        return CliRunner().invoke(app, words, table.write_csv(), catch_exceptions=False)

    return run


def test_the_command_gives_the_models_amounts_and_ranges(model, run):
    new = houses(200, 1)
    result = run("predict", new, "--interval", "0.9")
    scored = pl.read_csv(io.StringIO(result.stdout))
    assert scored.columns == [*new.columns, "prediction", "low", "high"] and not result.stderr
    assert np.array_equal(scored["prediction"], model.predict(new))
    assert np.array_equal(scored["low", "high"].to_numpy(), model.predict_interval(new, 0.9))


def test_the_top_rows_are_the_largest_with_their_own_ranges_and_reasons(model):
    options = {"interval": 0.8, "explain": True, "lang": "zh"}
    every = tercet.predict(model, houses(200, 1), **options)
    top = tercet.predict(model, houses(200, 1), top=30, **options)
    assert top.equals(every.sort("prediction", descending=True, maintain_order=True)[:30])
    assert top["explanation"].to_list() == model.explain(top, "zh")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"proba": True}, "amount"), ({"threshold": 0.2}, "amount"), ({"interval": 90}, "90")],
)
def test_options_that_do_not_suit_an_amount(model, options, cause):
    with pytest.raises(tercet.ParameterError, match=cause):
        tercet.predict(model, houses(5, 1), **options)


def test_an_area_in_another_unit_is_noticed(run):
    feet = houses(200, 1).with_columns(pl.col("area") * 10.76)
    found = json.loads(run("drift", feet, "--json").stdout)
    assert [column["shifted"] for column in found["columns"]] == [True, False]
    assert found["scores"]["shifted"] and found["scores"]["now"] > found["scores"]["training"]
    assert "'area'" in run("predict", feet).stderr
