"""The rows that a tree learns from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tercet.arrays import Floats, Ints


@dataclass(frozen=True)
class TrainingRows:
    matrix: Floats  # coded; see `tercet.arrays`
    n_categories: Ints  # of each column; 0 if it is numeric
    labels: Ints
    n_classes: int
    weights: Floats | None = None  # a row of weight 0 is as good as absent

    @cached_property
    def rows(self) -> Ints:
        """The rows that have weight, class by class."""
        rows = self.labels.astype(np.uint16).argsort(kind="stable").astype(np.int32)
        return rows if self.weights is None else rows[self.weights[rows] > 0]

    @cached_property
    def total_weight(self) -> float:
        return float(len(self.labels) if self.weights is None else self.weights.sum())

    def split(self, shuffled: Ints, fraction: float) -> tuple[TrainingRows, TrainingRows | None]:
        """The rest, and the first `fraction` of each class in `shuffled`, but never all of it."""
        rows = shuffled[self.labels[shuffled].argsort(kind="stable")]
        labels = self.labels[rows]
        counts = np.bincount(labels)
        quotas = np.minimum(np.rint(counts * fraction), counts - 1)
        held = np.zeros(len(self.labels), np.bool_)
        held[rows] = np.arange(len(rows)) - (counts.cumsum() - counts)[labels] < quotas[labels]
        if not held.any():
            return self, None
        weights = np.ones(len(held)) if self.weights is None else self.weights
        holdout = TrainingRows(
            self.matrix[held], self.n_categories, self.labels[held], self.n_classes, weights[held]
        )
        return replace(self, weights=weights * ~held), holdout
