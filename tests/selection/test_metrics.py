from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from tercet.selection.metrics import METRICS, average_precision, is_clear, standard_error

REFERENCE = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1_macro": partial(metrics.f1_score, average="macro"),
    "roc_auc": partial(metrics.roc_auc_score, multi_class="ovr"),
    "log_loss": metrics.log_loss,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}


def draw(metric, rows, random):
    """Labels of three uneven classes, and a fair classifier's answers, with ties."""
    if metric.name in ("rmse", "mae", "r2"):
        amounts = 1e6 + 30 * random.normal(size=rows)
        return amounts, amounts + 20 * random.normal(size=rows)
    labels = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    weights = np.ceil(np.exp(np.eye(3)[labels] + random.normal(size=(rows, 3))))
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    return labels, probabilities if metric.needs_probabilities else probabilities.argmax(axis=1)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_scikit_learns(name, seed):
    labels, answers = draw(METRICS[name], 120, np.random.default_rng(seed))
    score = METRICS[name].row_values(labels, answers).mean()
    assert score == pytest.approx(REFERENCE[name](labels, answers))


@pytest.mark.parametrize("name", METRICS)
def test_intervals_cover_the_true_score_95_times_in_100(name):
    metric, random = METRICS[name], np.random.default_rng(0)
    truth = metric.row_values(*draw(metric, 200_000, random)).mean()
    intervals = [metric.interval(metric.row_values(*draw(metric, 300, random))) for _ in range(600)]
    assert 0.92 < np.mean([low <= truth <= high for low, high in intervals]) < 0.98


@pytest.mark.parametrize("right", [0, 17, 30])
def test_the_interval_of_an_accuracy_is_wilsons(right):
    values = (np.arange(30) < right).astype(float)
    expected = binomtest(right, 30).proportion_ci(method="wilson")
    assert METRICS["accuracy"].interval(values) == pytest.approx(tuple(expected), abs=1e-4)


def test_copies_within_a_group_add_no_certainty():
    values = np.random.default_rng(0).random(40)
    copied = standard_error(np.repeat(values, 5), groups=np.repeat(np.arange(40), 5))
    assert copied == pytest.approx(standard_error(values))


def test_a_class_the_model_never_saw_has_no_probability():
    losses = METRICS["log_loss"].row_values(np.array([0, 2]), np.full((2, 2), 0.5))
    assert losses == pytest.approx([np.log(2), -np.log(1e-15)])


@pytest.mark.parametrize("name", METRICS)
def test_weighted_scores_equal_scikit_learns(name):
    random = np.random.default_rng(0)
    (labels, answers), weights = draw(METRICS[name], 120, random), random.integers(0, 4, 120)
    score = METRICS[name].row_values(labels, answers, weights * 1.0).mean()
    assert score == pytest.approx(REFERENCE[name](labels, answers, sample_weight=weights))


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_equals_scikit_learns_with_ties(seed):
    labels, probabilities = draw(METRICS["roc_auc"], 120, np.random.default_rng(seed))
    expected = metrics.average_precision_score(labels == 2, probabilities[:, 2])
    assert average_precision(labels == 2, probabilities[:, 2]) == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_lead_is_clear_in_any_unit_but_never_from_a_few_rows(unit):
    assert is_clear(unit * (0.3 + np.random.default_rng(0).normal(size=200)))
    assert not is_clear(unit * np.repeat([1.0, 0.0], [4, 196]))
