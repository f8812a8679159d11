"""An SVM restated in the dense arrays that every target stores."""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.features.sources import dense
from tercet.svm import SupportVectorModel
from tercet.svm.rows import as_sparse


class KernelExpansion(NamedTuple):
    """Each class sums its vectors' kernel values once for each rival class, by `weights`.

    The decision of the pair (a, b) is its intercept, plus a's sum `b - 1`, plus b's sum `a`.
    A machine for amounts is one pair, whose first class has all the vectors.
    """

    vectors: Floats  # (vectors, inputs), grouped by class; there is at least one
    weights: Floats  # (vectors, classes - 1)
    counts: Longs  # of each class's vectors
    pairs: list[tuple[int, int]]

    @classmethod
    def of(cls, machine: SupportVectorModel) -> Self:
        n_classes = len(machine.group_sizes)
        pairs = list(combinations(range(n_classes), 2))
        if not machine.group_sizes.any():
            counts = np.eye(n_classes, dtype=np.int64)[0]
            return cls(np.zeros((1, machine.width)), np.zeros((1, n_classes - 1)), counts, pairs)
        if machine.kernel != "linear":
            return cls(support_vectors(machine), machine.dual_coef.T, machine.group_sizes, pairs)
        # One hyperplane stands for all of a pair's vectors, and no training row is given away.
        weights = np.eye(n_classes - 1)[[second - 1 for _, second in pairs]]
        return cls(dense(machine.hyperplanes), weights, np.arange(n_classes)[::-1], pairs)

    @property
    def by_class(self) -> list[slice]:
        ends = np.cumsum(self.counts).tolist()
        return list(map(slice, [0, *ends], ends))


def support_vectors(machine: SupportVectorModel) -> Floats:
    """With their indicators spelled out."""
    inputs = machine.support_vectors
    return dense(as_sparse(inputs, np.zeros(inputs.numbers.shape[1])))
