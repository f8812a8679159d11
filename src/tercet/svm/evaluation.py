"""Support vectors laid out for evaluating a machine's decisions."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from tercet.arrays import Floats, Inputs, Longs
from tercet.numerics.simd import lanes
from tercet.svm.kernels import Expansion, Kernel, add_sums, float32_rounding
from tercet.svm.rows import Layout, aligned, panel_of
from tercet.svm.voting import pair_numbers


class Evaluator:
    """Each pair's sum of coefficients times kernel values, in one precision."""

    def __init__(
        self, function: Kernel, vectors: Inputs, counts: Longs, dual_coef: Floats, precision: type
    ) -> None:
        self.function, self.precision = function, precision
        self.layout = Layout.choose(vectors, function.allows_centring)
        rows = self.layout.rows(vectors, precision)

        # One run of the panel for each class, filled out to whole registers with weights of 0.
        filling = -counts % lanes(rows.values)
        bounds = np.concatenate([[0], np.cumsum(counts + filling)])
        places = np.arange(len(vectors)) + np.repeat(np.cumsum(filling) - filling, counts)
        chosen = np.zeros(bounds[-1], np.int64)
        chosen[places] = np.arange(len(vectors))
        panel = panel_of(rows, chosen)
        shape = (len(dual_coef), len(panel.norms))
        weights = aligned(shape[0] * shape[1], rows.values).reshape(shape)
        weights[:] = 0
        weights[:, places] = dual_coef
        self.expansion = Expansion(panel, weights, bounds, pair_numbers(len(counts)))

    def decisions(self, inputs: Inputs, intercept: Floats) -> Floats:
        decisions = intercept[None].repeat(len(inputs), axis=0)
        rows = self.layout.rows(inputs, self.precision)
        add_sums(self.function, rows, np.arange(len(inputs)), self.expansion, decisions)
        return decisions

    @cached_property
    def doubt(self) -> Floats:
        """For each pair, more than float32 can put an RBF decision out: every error adding up."""
        panel, weights, bounds, targets = self.expansion
        with np.errstate(invalid="ignore"):
            errors = 8 * np.abs(weights) * float32_rounding(self.function, panel.norms)
        by_class = [errors[:, start:stop].sum(axis=1) for start, stop in pairwise(bounds)]
        return np.bincount(targets.ravel(), np.concatenate(by_class)).astype(np.float64)
