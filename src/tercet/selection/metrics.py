"""The measures of a model, with their uncertainty.

A metric gives one value a row. Their mean is the score, and their scatter is the score's sampling
error (they are its linearisation, or influence values). That one form serves for an interval, for
telling two models apart on the same rows, and for dropping a poor candidate early.

Each function below takes weights whose mean is 1. It gives the score and each row's influence.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tercet.arrays import Array, Floats, Ints

Z = 1.96  # for 95% intervals
LEAST_PROBABILITY = 1e-15  # a pure leaf gives other classes 0, whose logarithm is infinite

type Estimate = tuple[float, Floats]


def _mean(values: Array, weights: Floats) -> Estimate:
    mean = float(np.mean(values * weights))
    return mean, values - mean


def _accuracy(labels: Ints, predicted: Ints, weights: Floats) -> Estimate:
    return _mean(labels == predicted, weights)


def _balanced_accuracy(labels: Ints, predicted: Ints, weights: Floats) -> Estimate:
    right, counts = labels == predicted, np.bincount(labels, weights)
    per_row, n_present = _reciprocal(counts), np.count_nonzero(counts)
    recalls = np.bincount(labels, right * weights) * per_row
    influence = (right - recalls[labels]) * per_row[labels] * len(labels)
    return recalls.sum() / n_present, influence / n_present


def _f1_macro(labels: Ints, predicted: Ints, weights: Floats) -> Estimate:
    right = labels == predicted
    mentions = np.bincount(np.concatenate([labels, predicted]), np.tile(weights, 2))
    per_mention, n_present = _reciprocal(mentions), np.count_nonzero(mentions)
    f1 = 2 * np.bincount(labels, right * weights, len(mentions)) * per_mention
    influence = (2 * right - f1[labels]) * per_mention[labels] - (f1 * per_mention)[predicted]
    return f1.sum() / n_present, influence * len(labels) / n_present


def _reciprocal(counts: Array) -> Floats:
    return 1 / np.where(counts > 0, counts, np.inf)


def probability_of(labels: Ints | int, probabilities: Floats) -> Floats:
    """Each row's probability of a label. A class that the model never saw has none."""
    n_rows, n_classes = probabilities.shape
    given = probabilities[np.arange(n_rows), np.minimum(labels, n_classes - 1)]
    return np.where(labels < n_classes, given, 0.0)


def _roc_auc(labels: Ints, probabilities: Floats, weights: Floats) -> Estimate:
    """Each class against the rest, averaged. A row's influence comes from DeLong's placements."""
    present = np.flatnonzero(np.bincount(labels, weights))
    total, influence = 0.0, np.zeros(len(labels))
    if len(present) < 2:
        return 0.5, influence
    for label in present.tolist():
        scores, members = probability_of(label, probabilities), labels == label
        own, others = weights * members, weights * ~members
        order = np.argsort(scores)
        runs = np.empty(len(order), np.intp)  # rows with equal scores share a run
        runs[order] = np.cumsum(np.diff(scores[order], prepend=-1) > 0) - 1
        outranks, outranked = _share_below(runs, others), 1 - _share_below(runs, own)
        area = float(np.mean(outranks * own) / own.mean())
        total += area
        influence += np.where(
            members, (outranks - area) / own.mean(), (outranked - area) / others.mean()
        )
    return total / len(present), influence / len(present)


def _share_below(runs: Array, weights: Floats) -> Floats:
    """For each row, the share of the weight that has a lower score; a tie counts half."""
    in_run = np.bincount(runs, weights / weights.sum())
    return np.asarray((np.cumsum(in_run) - in_run / 2)[runs])


def average_precision(members: Array, scores: Floats) -> float:
    """The mean, over the members, of their share among the rows that score at least as high."""
    own = np.sort(scores[members])
    found = len(own) - own.searchsorted(own)
    return float(np.mean(found / (len(scores) - np.sort(scores).searchsorted(own))))


def _log_loss(labels: Ints, probabilities: Floats, weights: Floats) -> Estimate:
    given = probability_of(labels, probabilities)
    return _mean(-np.log(np.maximum(given, LEAST_PROBABILITY)), weights)


def _rmse(amounts: Floats, predicted: Floats, weights: Floats) -> Estimate:
    square, influence = _mean(np.square(amounts - predicted), weights)
    return math.sqrt(square), influence / (2 * math.sqrt(square) or 1)


def _mae(amounts: Floats, predicted: Floats, weights: Floats) -> Estimate:
    return _mean(np.abs(amounts - predicted), weights)


def _r2(amounts: Floats, predicted: Floats, weights: Floats) -> Estimate:
    left, left_influence = _mean(np.square(amounts - predicted), weights)
    whole, whole_influence = _mean(np.square(_mean(amounts, weights)[1]), weights)
    if np.ptp(amounts) == 0:  # as in scikit-learn
        return float(left == 0), np.zeros(len(amounts))
    return 1 - left / whole, (left / whole * whole_influence - left_influence) / whole


def standard_error(values: Floats, groups: Array | None = None) -> float:
    """Of the mean of `values`. The rows of one group are not independent, so they count as one."""
    deviations = values - values.mean()
    if groups is not None:
        deviations = np.bincount(groups, deviations)
    return math.sqrt(np.square(deviations).sum()) / len(values)


def is_clear(lead: Floats, groups: Array | None = None, errors: float = Z) -> bool:
    """Whether the mean of one model's lead over another is more than so many standard errors.

    Its best row does not count, so that a handful of rows cannot settle it. For accuracy that is
    McNemar's continuity correction.
    """
    return bool(
        lead.mean() - max(lead.max(), 0) / len(lead) > errors * standard_error(lead, groups)
    )


@dataclass(frozen=True)
class Metric:
    name: str
    estimate: Callable[[Array, Array, Floats], Estimate]
    # A share lies between 0 and 1. A loss is 0 at best. A score is 1 at best.
    scale: Literal["share", "loss", "score"]
    style: str  # how a figure is written, as `format` takes it
    needs_probabilities: bool = False  # otherwise it reads the predicted classes or amounts

    @property
    def is_loss(self) -> bool:
        return self.scale == "loss"

    def row_values(self, labels: Array, answers: Array, weights: Floats | None = None) -> Floats:
        if weights is None or not weights.any():
            weights = np.ones(len(labels))
        weights = weights / weights.mean()
        score, influence = self.estimate(labels, answers, weights)
        return np.asarray(score + weights * influence)

    def measure(
        self, labels: Array, outputs: Floats, predicted: Array, weights: Floats | None = None
    ) -> Floats:
        """`row_values` of whichever this metric reads: a predictor's outputs, or its answers."""
        return self.row_values(labels, outputs if self.needs_probabilities else predicted, weights)

    def merits(self, values: Floats) -> Floats:
        """Row values, signed so that more is better."""
        return -values if self.is_loss else values

    def written(self, figure: float) -> str:
        is_large = self.style.endswith("g") and 1000 <= abs(figure) < 1e15
        return format(figure, "z,.0f" if is_large else f"z{self.style}")

    def interval(self, values: Floats, groups: Array | None = None) -> tuple[float, float]:
        score, error = float(values.mean()), standard_error(values, groups)
        if self.scale == "loss":
            return max(0.0, score - Z * error), score + Z * error
        if self.scale == "score":
            return score - Z * error, min(1.0, score + Z * error)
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
        Metric("log_loss", _log_loss, "loss", ".3f", needs_probabilities=True),
        Metric("accuracy", _accuracy, "share", ".1%"),
        Metric("balanced_accuracy", _balanced_accuracy, "share", ".1%"),
        Metric("f1_macro", _f1_macro, "share", ".1%"),
        Metric("roc_auc", _roc_auc, "share", ".3f", needs_probabilities=True),
        Metric("rmse", _rmse, "loss", "#.4g"),
        Metric("mae", _mae, "loss", "#.4g"),
        Metric("r2", _r2, "score", ".3f"),
    )
}
