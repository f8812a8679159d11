"""The numbers behind the plots, against independent answers."""

import dataclasses
import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

import tercet
from tercet.report.ranking import Ranking
from tercet.report.sections.regions import Plane, _date_ticks, support_vectors


@pytest.mark.parametrize("distinct_scores", [1, 3, 1000])
def test_curves_match_scikit_learn(distinct_scores):
    random = np.random.default_rng(distinct_scores)
    scores = random.integers(distinct_scores, size=300) / distinct_scores
    members = random.random(300) < 0.1 + 0.5 * scores
    found = Ranking.of(scores, members)
    alarms, recall, _ = roc_curve(members, scores, drop_intermediate=False)
    np.testing.assert_allclose([found.false_alarms, found.recall], [alarms, recall])
    assert found.roc_auc == pytest.approx(roc_auc_score(members, scores))
    assert found.average_precision == pytest.approx(average_precision_score(members, scores))


@pytest.mark.parametrize("learner", ["cart", "bpnn", "svm"])
@pytest.mark.parametrize("cut", [-0.5, 0.5])
def test_curves_are_of_the_rarer_class_and_the_right_way_up(learner, cut, page_of):
    x = np.random.default_rng(0).normal(size=300)
    result = tercet.train(pl.DataFrame({"x": x, "y": np.where(x > cut, "high", "low")}), learner)
    text = page_of(result).sections["curves"]
    assert ("“high”" if cut > 0 else "“low”") in text
    roc_area, precision_area = map(float, re.findall(r"\b\d\.\d{3}\b", text))
    assert min(roc_area, precision_area) > 0.9


@pytest.mark.parametrize("scale", [False, True, "log"])
def test_support_vectors_are_drawn_where_their_rows_are(scale):
    random = np.random.default_rng(0)
    a, b = random.lognormal(0, 1.5, 200), random.normal(50, 2, 200)
    table = pl.DataFrame({"kind": random.choice(["p", "q"], 200), "a": a, "b": b})
    machine = tercet.SVMClassifier(scale=scale).fit(table, a > b - 49)
    expected = np.column_stack([b, a])[machine.support_]
    np.testing.assert_allclose(support_vectors(machine.model_, [2, 1]), expected, 1e-4, 1e-4)


def test_regions_hold_other_columns_at_their_typical_values():
    random = np.random.default_rng(0)
    x, y = random.random((2, 400))
    kind = random.choice(["rare", "usual"], 400, p=[0.3, 0.7])
    table = pl.DataFrame({"x": x, "kind": kind, "y": y})
    model = tercet.CARTClassifier().fit(table, (kind == "usual") & (x > 0.5)).model_
    dots = np.column_stack([x, y])
    plane = Plane([0, 2], np.array([[0.0, 0.0], [1.0, 1.0]]), table, dots, np.zeros(400, int))
    grid = plane.grid(model)
    middle = len(grid) // 2
    assert not grid[:, : middle - 3].any() and grid[:, middle + 3 :].all()
    # A small class, all of one kind, weighs as much as the large one.
    rare_class = ((kind == "rare") & (y > 0.8)).astype(int)
    assert dataclasses.replace(plane, labels=rare_class).typical_row(model)[1] == 0


def test_regions_are_not_drawn_over_a_column_and_its_copy(page_of):
    minutes, calls = np.random.default_rng(0).normal(size=(2, 600))
    table = pl.DataFrame({"minutes": minutes, "charge": 0.17 * minutes, "calls": calls})
    result = tercet.train(table.with_columns(leaves=minutes + 0.3 * calls > 0), "svm")
    assert "“calls”" in page_of(result).sections["regions"]


@pytest.mark.parametrize(
    ("first", "last", "names"),
    [
        ("2021-06-01", "2024-02-01", ["2022", "2023", "2024"]),
        ("2024-01-15", "2024-07-02", ["2024-02", "2024-04", "2024-06"]),
        ("2024-02-27", "2024-03-01", ["2024-02-28", "2024-02-29", "2024-03-01"]),
    ],
)
def test_date_ticks_fall_on_round_dates(first, last, names):
    ends = np.array([first, last], "datetime64[D]").astype(float)
    places, found = _date_ticks(*ends)
    assert found == names
    assert places.tolist() == np.array(names, "datetime64[D]").astype(float).tolist()
