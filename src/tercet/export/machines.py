"""A kernel machine restated in the dense arrays that every target stores."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.features.sources import dense
from tercet.svm import KernelMachine
from tercet.svm.rows import as_sparse


class Expansion(NamedTuple):
    """Each class sums its vectors' kernel values once for each rival class, by `weights`.

    The decision of the pair (a, b) is its intercept, plus a's sum `b - 1`, plus b's sum `a`.
    """

    vectors: Floats  # (vectors, inputs), grouped by class
    weights: Floats  # (vectors, classes - 1)
    counts: Longs  # of each class's vectors
    pairs: list[tuple[int, int]]

    @classmethod
    def of(cls, machine: KernelMachine) -> Expansion:
        pairs = list(combinations(range(machine.n_classes), 2))
        if machine.kernel != "linear":
            return cls(support_vectors(machine), machine.dual_coef.T, machine.n_support, pairs)
        # One hyperplane stands for all of a pair's vectors, and no training row is given away.
        weights = np.eye(machine.n_classes - 1)[[second - 1 for _, second in pairs]]
        return cls(dense(machine.hyperplanes), weights, np.arange(machine.n_classes)[::-1], pairs)

    @property
    def by_class(self) -> list[slice]:
        ends = np.cumsum(self.counts).tolist()
        return list(map(slice, [0, *ends], ends))


def support_vectors(machine: KernelMachine) -> Floats:
    """With their indicators spelled out."""
    inputs = machine.support_vectors
    return dense(as_sparse(inputs, np.zeros(inputs.numbers.shape[1])))
