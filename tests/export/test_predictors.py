"""Every predictor, for classes and amounts, alone and in a blend, under each decision rule."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet.export import sql
from tercet.export.sql.dialects import DUCKDB
from tercet.model.predictor import Blend

pytestmark = pytest.mark.filterwarnings("ignore")

SETTINGS = {
    "CART": {"max_depth": 4},
    "Boost": {"max_iter": 8, "min_samples_leaf": 3, "max_leaf_nodes": 8},
    "Forest": {"n_estimators": 3},
    "Scorecard": {},
    "BPNN": {"hidden_layer_sizes": (4,), "max_iter": 10},
    "SVM": {},
}


@pytest.fixture(scope="module")
def table(mixed_table):
    """With a column whose categories are split into sets, and one with too many for that."""
    table, labels = mixed_table(500)
    random = np.random.default_rng(1)
    shops, towns = random.integers(7, size=500), random.integers(60, size=500)
    table["shop"], table["town"] = [f"s{x}" for x in shops], [f"t{x}" for x in towns]
    return table, (labels + (shops % 2) * (towns % 3 == 0) + table["size"].isna()).clip(0, 2)


@pytest.fixture(scope="module")
def asked(table):
    rows = table[0][-60:].copy()
    rows.iloc[:5, -2:], rows.iloc[3:8, -1:] = "unseen", None
    return rows


@pytest.fixture(scope="module")
def models(table):
    features, labels = table
    goals = {"two": labels > 0, "three": labels, "amount": 1e9 + 10 * labels + features["count"]}
    fitted = {}
    for task, goal in goals.items():
        for name, settings in SETTINGS.items():
            if name == "SVM" and task != "amount":
                settings = {"probability": True}
            learner = getattr(tercet, name + ("Regressor" if task == "amount" else "Classifier"))
            fitted[name, task] = learner(**settings).fit(features[:400], goal[:400]).model_
        members = [fitted[name, task] for name in (*SETTINGS, "Boost")]
        if task != "amount":
            members.append(tercet.C45Classifier().fit(features[:400], goal[:400]).model_)
        weights = np.arange(1.0, len(members) + 1)
        blend = Blend(
            tuple(member.predictor for member in members),
            weights / weights.sum(),
            tuple(member.learner for member in members),
        )
        whole = fitted["BPNN", task]  # its schema has the categories of every column
        fitted["blend", task] = replace(whole, learner="blend", predictor=blend)
    return fitted


@pytest.mark.parametrize("task", ["two", "three", "amount"])
@pytest.mark.parametrize("name", ["Boost", "Forest", "Scorecard", "blend"])
def test_ensembles_and_blends(models, name, task, asked, assert_agrees):
    assert_agrees(models[name, task], asked)


@pytest.mark.parametrize("name", ["CART", "BPNN", "SVM"])
def test_amounts_near_a_billion(models, name, asked, assert_agrees):
    assert_agrees(models[name, "amount"], asked)


@pytest.mark.parametrize("task", ["two", "three"])
@pytest.mark.parametrize("rule", [{"cost": {0: 9}}, {"positive": 0, "threshold": 0.15}], ids=str)
def test_the_decision_rule_travels(models, task, rule, asked, assert_agrees):
    model = models["Boost", task]
    deciding = model.deciding(**rule)
    assert (deciding.predict(asked) != model.predict(asked)).any()
    assert_agrees(deciding, asked)


@pytest.mark.parametrize("threshold", [0, 0.25, 1])
def test_a_probability_just_on_the_threshold_reaches_it(threshold, run):
    table = pd.DataFrame({"x": [0] * 4 + [1] * 4})
    model = tercet.CARTClassifier().fit(table, list("nnnyyyyy")).model_
    labels, _ = run(model.deciding("y", threshold=threshold), table[3:5])
    assert labels == ["y" if threshold < 1 else "n", "y"]


@pytest.mark.parametrize("name", ["Boost", "Forest", "Scorecard", "SVM"])
def test_a_model_that_learned_nothing(name, assert_agrees):
    table = pd.DataFrame({"x": [1.0] * 30})
    assert_agrees(getattr(tercet, f"{name}Regressor")().fit(table, [2.5] * 30).model_, table[:2])


@pytest.fixture(scope="module")
def large_ensemble(table):
    boost = tercet.BoostClassifier(max_iter=150, min_samples_leaf=1, learning_rate=0.01)
    noise = np.random.default_rng(2).integers(3, size=400)
    return boost.set_params(early_stopping=False).fit(table[0][:400], noise).model_


def test_an_ensemble_too_large_for_duckdb_to_plan_as_cases(large_ensemble, asked, assert_agrees):
    assert (large_ensemble.predictor.trees.column >= 0).sum() > DUCKDB.most_cases
    assert_agrees(large_ensemble, asked)


def test_sqlite_scans_no_table_of_an_ensembles_nodes(models, large_ensemble):
    """It builds no index there, so a row would take minutes."""
    for model in (large_ensemble, models["Forest", "three"]):
        assert "VALUES" not in sql.build(model).content
