"""The rows that a tree learns from, or is pruned on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tercet.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class TrainingRows:
    matrix: Floats  # coded; see `tercet.arrays`
    n_categories: Ints  # of each column; 0 if it is numeric
    labels: Ints
    n_classes: int
    weights: Floats | None = None  # a row of weight 0 is as good as absent
    amounts: Floats | None = None  # for a regression tree, whose rows are all of one class

    @classmethod
    def of_amounts(
        cls, matrix: Floats, n_categories: Ints, amounts: Floats, weights: Floats | None = None
    ) -> TrainingRows:
        labels = np.zeros(len(amounts), np.int32)
        return cls(matrix, n_categories, labels, 1, weights, np.array(amounts, np.float64))

    @cached_property
    def rows(self) -> Ints:
        """The rows that have weight, class by class."""
        rows = self.labels.astype(np.uint16).argsort(kind="stable").astype(np.int32)
        return rows if self.weights is None else rows[self.weights[rows] > 0]

    @cached_property
    def total_weight(self) -> float:
        return float(len(self.labels) if self.weights is None else self.weights.sum())

    @property
    def truths(self) -> Array:
        """Each row's class or amount."""
        return self.labels if self.amounts is None else self.amounts

    def take(self, rows: Array | slice) -> TrainingRows:
        weights, amounts = (None if a is None else a[rows] for a in (self.weights, self.amounts))
        matrix, labels = self.matrix[rows], self.labels[rows]
        return replace(self, matrix=matrix, labels=labels, weights=weights, amounts=amounts)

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
        return replace(self, weights=weights * ~held), self.take(held)
