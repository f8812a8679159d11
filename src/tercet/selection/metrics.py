"""The measures of a classifier, with their uncertainty.

A metric gives one value a row. Their mean is the score, and their scatter is the score's sampling
error (they are its linearisation, or influence values). That one form serves for an interval, for
telling two models apart on the same rows, and for dropping a poor candidate early.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.errors import ParameterError

Z = 1.96  # for 95% intervals
LEAST_PROBABILITY = 1e-15  # a pure leaf gives other classes 0, whose logarithm is infinite


def _accuracy(labels: Ints, predicted: Ints) -> Floats:
    return np.asarray(labels == predicted, dtype=np.float64)


def _balanced_accuracy(labels: Ints, predicted: Ints) -> Floats:
    right, counts = _accuracy(labels, predicted), np.bincount(labels)
    recalls = np.bincount(labels, right) / np.maximum(counts, 1)
    n_present = np.count_nonzero(counts)
    influence = (right - recalls[labels]) * len(labels) / counts[labels]
    return np.asarray((recalls.sum() + influence) / n_present)


def _f1_macro(labels: Ints, predicted: Ints) -> Floats:
    right = _accuracy(labels, predicted)
    mentions = np.bincount(np.concatenate([labels, predicted]))
    per_mention = 1 / np.maximum(mentions, 1)
    f1 = 2 * np.bincount(labels, right, len(mentions)) * per_mention
    influence = (2 * right - f1[labels]) * per_mention[labels] - (f1 * per_mention)[predicted]
    return np.asarray((f1.sum() + influence * len(labels)) / np.count_nonzero(mentions))


def _probability_of(labels: Ints | int, probabilities: Floats) -> Floats:
    """Each row's probability of a label. A class that the model never saw has none."""
    n_rows, n_classes = probabilities.shape
    given = probabilities[np.arange(n_rows), np.minimum(labels, n_classes - 1)]
    return np.where(labels < n_classes, given, 0.0)


def _roc_auc(labels: Ints, probabilities: Floats) -> Floats:
    """Each class against the rest, averaged. A row's value comes from DeLong's placements."""
    present = np.flatnonzero(np.bincount(labels))
    if len(present) < 2:
        return np.full(len(labels), 0.5)
    values = np.zeros(len(labels))
    for label in present.tolist():
        scores, members = _probability_of(label, probabilities), labels == label
        outranks = _share_below(scores[members], scores[~members])
        outranked = 1 - _share_below(scores[~members], scores[members])
        area = outranks.mean()
        values[members] += area + (outranks - area) / members.mean()
        values[~members] += area + (outranked - area) / (1 - members.mean())
    return values / len(present)


def _share_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` below it; a tie counts half."""
    ranked = np.sort(others)
    places = ranked.searchsorted(values, "left") + ranked.searchsorted(values, "right")
    return places / (2 * len(ranked))


def _log_loss(labels: Ints, probabilities: Floats) -> Floats:
    given = _probability_of(labels, probabilities)
    return -np.log(np.maximum(given, LEAST_PROBABILITY))


def standard_error(values: Floats, groups: Array | None = None) -> float:
    """Of the mean of `values`. The rows of one group are not independent, so they count as one."""
    deviations = values - values.mean()
    if groups is not None:
        deviations = np.bincount(groups, deviations)
    return math.sqrt(np.square(deviations).sum()) / len(values)


@dataclass(frozen=True)
class Metric:
    name: str
    row_values: Callable[[Ints, Array], Floats]  # of labels, and predictions or probabilities
    needs_probabilities: bool = False
    balances_classes: bool = False
    is_loss: bool = False  # lower is better, and there is no upper bound

    def merits(self, labels: Ints, answers: Array) -> Floats:
        """The row values, signed so that more is better."""
        values = self.row_values(labels, answers)
        return -values if self.is_loss else values

    def interval(self, values: Floats, groups: Array | None = None) -> tuple[float, float]:
        score, error = float(values.mean()), standard_error(values, groups)
        if self.is_loss:
            return max(0.0, score - Z * error), score + Z * error
        # Wilson's interval, for as many trials as would give this error. It stays between 0 and
        # 1, and has a width even when every row is right.
        score = min(max(score, 0.0), 1.0)
        units = len(values) if groups is None else len(np.unique(groups))
        trials = score * (1 - score) / error**2 if error > 1e-12 and 0 < score < 1 else units
        pull = Z**2 / trials
        middle = (score + pull / 2) / (1 + pull)
        half = math.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
        return max(0.0, min(score, middle - half)), min(1.0, max(score, middle + half))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", _accuracy),
        Metric("balanced_accuracy", _balanced_accuracy, balances_classes=True),
        Metric("f1_macro", _f1_macro, balances_classes=True),
        Metric("roc_auc", _roc_auc, needs_probabilities=True),
        Metric("log_loss", _log_loss, needs_probabilities=True, is_loss=True),
    )
}


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise ParameterError(f"There is no metric {name!r}. Choose from {', '.join(METRICS)}.")
    return METRICS[name]
