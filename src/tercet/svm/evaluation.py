"""Support vectors laid out for evaluating a machine's decisions."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints, Longs
from tercet.numerics.aligned import aligned_zeros
from tercet.numerics.simd import lanes
from tercet.svm.decisions import PairMachines, Standings, find_decisions, find_winners
from tercet.svm.kernels import Kernel, float32_rounding, scratch_for
from tercet.svm.rows import PackedRows, RowLayout, panel_of
from tercet.svm.voting import class_pairs, pair_numbers


class DecisionEvaluator:
    """The pairs' decisions, in one precision."""

    def __init__(
        self,
        function: Kernel,
        vectors: Inputs,
        counts: Longs,
        dual_coef: Floats,
        intercept: Floats,
        precision: type,
    ) -> None:
        self.function, self.precision = function, precision
        self.layout = RowLayout.choose(vectors, function.allows_centring)
        rows = self.layout.rows(vectors, precision)

        # One run of the panel for each class, filled out to whole registers with weights of 0.
        filling = -counts % lanes(rows.values)
        bounds = np.concatenate([[0], np.cumsum(counts + filling)])
        places = np.arange(len(vectors)) + np.repeat(np.cumsum(filling) - filling, counts)
        chosen = np.zeros(bounds[-1], np.int64)
        chosen[places] = np.arange(len(vectors))
        panel = panel_of(rows, chosen)
        weights = aligned_zeros(len(dual_coef), len(panel.norms), dtype=precision)
        weights[:, places] = dual_coef
        pairs = (*class_pairs(len(counts)), pair_numbers(len(counts)))
        self.machines = PairMachines(panel, bounds, weights, intercept.copy(), *pairs)

    def decisions(self, inputs: Inputs, wanted: Longs) -> Floats:
        """Those of the `wanted` pairs: a line of them for each row, or one line for all."""
        decisions = np.empty((len(inputs), wanted.shape[1]))
        find_decisions(*self._arguments(inputs), wanted, decisions)
        return decisions

    def winners(self, inputs: Inputs) -> Ints:
        """IN_DOUBT where float32 cannot be sure."""
        doubt = self.doubt if self.precision is np.float32 else np.empty(0)
        standings = Standings(*np.empty((2, len(self.machines.pair_numbers)), np.int64))
        winners = np.empty(len(inputs), np.int32)
        find_winners(*self._arguments(inputs), doubt, standings, winners)
        return winners

    def _arguments(self, inputs: Inputs) -> tuple[Kernel, PackedRows, Longs, PairMachines, Array]:
        rows = self.layout.rows(inputs, self.precision)
        scratch = scratch_for(rows, self.machines.panel)
        return self.function, rows, np.arange(len(inputs)), self.machines, scratch

    @cached_property
    def doubt(self) -> Floats:
        """For each pair, more than float32 can put an RBF decision out: every error adding up."""
        panel, bounds, weights, *_, pairs = self.machines
        rounding = 8 * float32_rounding(self.function, panel.norms)
        with np.errstate(invalid="ignore"):
            by_class = [np.abs(weights[:, a:b]) @ rounding[a:b] for a, b in pairwise(bounds)]
        return np.bincount(pairs.ravel(), np.concatenate(by_class)).astype(np.float64)
