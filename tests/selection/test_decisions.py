"""Costs, thresholds and metrics move the answer, and never the probabilities."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import tercet


def campaign(rows, seed=0):
    """About 12% buy. Also gives each row's true probability."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    chance = 1 / (1 + np.exp(2.6 - 1.2 * x[:, 0] - 0.6 * x[:, 1]))
    labels = np.where(random.random(rows) < chance, "buys", "passes")
    return pl.DataFrame(x).with_columns(y=labels), chance


@pytest.fixture(scope="module")
def model():
    return tercet.train(campaign(3000)[0], "scorecard").model


def test_the_figures_equal_scikit_learns(model):
    table, _ = campaign(1000, seed=1)
    buys, chance = table["y"] == "buys", model.predict_proba(table)[:, 0]
    figures = tercet.evaluate(model, table, cost={"buys": 10}).to_dict()
    assert (figures["positive"], figures["threshold"]) == ("buys", pytest.approx(1 / 11))
    assert figures["log_loss"] == pytest.approx(metrics.log_loss(buys, chance))
    assert figures["roc_auc"] == pytest.approx(metrics.roc_auc_score(buys, chance))
    precision = metrics.average_precision_score(buys, chance)
    assert figures["average_precision"] == pytest.approx(precision)
    (_, needless), (missed, _) = metrics.confusion_matrix(buys, chance > 1 / 11)
    assert figures["cost"] == 10 * missed + needless


def test_a_threshold_is_saved_and_can_be_replaced(tmp_path):
    table, _ = campaign(600)
    tercet.train(table, "boost", threshold=0.2).model.save(tmp_path / "m")
    model = tercet.load(tmp_path / "m")
    chance = model.predict_proba(table)[:, 0]
    assert ((model.predict(table) == "buys") == (chance >= 0.2)).all()
    other = model.deciding(positive="passes", threshold=0.6)
    assert ((other.predict(table) == "passes") == (1 - chance >= 0.6)).all()


def test_a_cost_gives_nearly_the_cheapest_answers_that_are_possible():
    fresh, chance = campaign(20_000, seed=1)
    best = tercet.compare(campaign(2500)[0], cost="buys=10", effort="quick").best
    expected_cost = np.where(best.predict(fresh) == "buys", 1 - chance, 10 * chance).mean()
    assert expected_cost < 1.05 * np.minimum(1 - chance, 10 * chance).mean()


@pytest.mark.parametrize("metric", ["balanced_accuracy", "f1_macro"])
@pytest.mark.parametrize("job", ["compare", "train"])
def test_a_balanced_metric_leaves_the_probabilities_true(metric, job, model):
    (table, _), (fresh, chance) = campaign(3000), campaign(10_000, seed=1)
    if job == "train":
        balanced = tercet.train(table, "scorecard", metric=metric).model
    else:
        balanced = tercet.compare(table, models="scorecard", metric=metric).best
    assert balanced.predict_proba(fresh)[:, 0].mean() == pytest.approx(chance.mean(), abs=0.015)
    plain, moved = (tercet.evaluate(own, fresh).score(metric) for own in (model, balanced))
    assert moved > plain + 0.02


def test_tuning_honours_weights():
    """The heavy rows follow one column, and the many light ones are noise."""
    random = np.random.default_rng(0)
    x, heavy = random.normal(size=(2000, 3)), np.arange(2000) % 10 == 0
    labels = np.where(heavy, x[:, 0] > 0, random.random(2000) < 0.5)
    result = tercet.compare(x, labels, models="cart", sample_weight=np.where(heavy, 1, 0.001))
    assert result.leader.evaluation.accuracy > 0.95
    assert (result.best.predict(x) == (x[:, 0] > 0)).mean() > 0.95
