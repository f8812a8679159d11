"""What `show` gives for the models that are not a single tree of classes."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.explain import to_html
from tercet.model.predictor import Blend


def words_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def buyers():
    random = np.random.default_rng(0)
    age, plan = random.integers(18, 70, 1500), random.choice(["<b>", "gold", "plus"], 1500)
    score = (age - 55) / 8 + 2 * (plan == "gold") + random.logistic(size=1500)
    return pl.DataFrame({"age": age, "plan": plan, "score": score})


def total_by_hand(text, row):
    """From the printed tables alone."""
    total = float(re.search(r"Start with (\S+) points", text)[1])
    for table in text.split("\n\n"):
        (column, *_), *lines = (re.split(r" {2,}", line) for line in table.splitlines())
        for label, points, *_ in lines * (column in row):
            cell, bounds = row[column], re.findall(r"(>|<=) ([\d.]+)", label)
            within = [(cell > float(bound)) == (sign == ">") for sign, bound in bounds]
            total += float(points) * (all(within) if bounds else cell in label.split(", "))
    return total


def test_a_scorecard_adds_up_by_hand(fit, buyers):
    rows = buyers[:100].drop("score")
    amounts = fit(tercet.ScorecardRegressor(), buyers)
    totals = [total_by_hand(amounts.to_text(), row) for row in rows.to_dicts()]
    assert totals == pytest.approx(amounts.predict(rows))

    labelled = buyers.with_columns(score=pl.col("score") > 1)
    for positive in (True, False):
        classes = fit(tercet.ScorecardClassifier(), labelled).deciding(positive, threshold=0.3)
        text = classes.to_text()
        totals = np.array([total_by_hand(text, row) for row in rows.to_dicts()])
        least = int(re.search(rf"is {positive} if the total is (\S+) or more", text)[1])
        assert np.array_equal(totals >= least, classes.predict(rows) == positive)
        doubling = float(re.search(r"double with every (\S+) points", text)[1])
        expected = classes.predict_proba(rows)[:, int(positive)]
        assert 1 / (1 + 2 ** (-totals / doubling)) == pytest.approx(expected)


def test_a_small_network_is_drawn_with_its_weights(fit):
    network = tercet.BPNNClassifier(hidden_layer_sizes=(10,))
    drawn = words_in(fit(network, "iris").to_svg())
    for weights, biases in zip(network.coefs_, network.intercepts_, strict=True):
        assert {f"{value:z.2f}" for value in (*weights.ravel(), *biases)} <= set(drawn)
    with pytest.raises(tercet.ParameterError, match="no drawing"):
        fit(tercet.BPNNClassifier(hidden_layer_sizes=(40,)), "iris").to_svg()


def test_a_leaf_gives_the_positive_rate_beside_the_usual_one(fit):
    table = pl.DataFrame({"called": [0] * 400 + [1] * 100})
    table = table.with_columns(buys=pl.Series(["yes"] * 9 + ["no"] * 450 + ["yes"] * 41))
    drawn = words_in(fit(tercet.CARTClassifier(), table).to_svg())
    assert {"41% yes", "4.1 × the usual"} <= set(drawn)


def test_a_regression_trees_rules_give_its_amounts(fit, buyers):
    model = fit(tercet.CARTRegressor(max_depth=3), buyers)
    rules = model.rules()
    assert [rules[place].label for place in rules.match(buyers)] == model.predict(buyers).tolist()
    covered = buyers["score"].filter(rules[0].matches(buyers))
    assert (rules[0].rows, rules[0].deviation) == pytest.approx((len(covered), covered.std(0)))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_view_keeps_markup_as_text(fit, buyers, lang):
    estimators = [
        tercet.CARTRegressor(max_depth=3),
        tercet.BoostRegressor(max_iter=5),
        tercet.ForestRegressor(n_estimators=2),
        tercet.ScorecardRegressor(),
        tercet.BPNNRegressor(hidden_layer_sizes=(3,)),
    ]
    models = [fit(estimator, buyers.rename({"age": "<script>"})) for estimator in estimators]
    for model in models:
        assert any("<script>" in text for text in words_in(model.to_svg(lang)))
        assert "<script>" in model.to_text(lang) and "&lt;script&gt;" in to_html(model, lang)
    members = tuple(model.predictor for model in models[:2])
    blend = Blend(members, np.array([0.25, 0.75]), ("cart", "boost"))
    model = replace(models[0], learner="blend", predictor=blend)
    assert {"25%", "75%"} <= set(words_in(model.to_svg(lang))) and "75%" in model.to_text(lang)
