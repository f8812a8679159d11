"""What every sequence of one boosting fit learns from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tercet.arrays import Array, Floats, Floats32, Ints
from tercet.ensemble.binning import BinnedRows, Examples
from tercet.ensemble.gradients import BLOCK_ROWS, Residuals
from tercet.ensemble.losses import Loss
from tercet.numerics.aligned import LINE_BYTES, aligned_zeros


@dataclass(frozen=True, eq=False)
class Lesson:
    """The training rows come first. Any after them are the user's rows to stop by."""

    table: BinnedRows
    loss: Loss
    labels: Array
    weights: Floats | None
    n_training: int
    directions: Ints  # for each column: 1 or -1 where the scores must rise or fall with it, or 0

    def with_validation(self, rows: Examples) -> Lesson:
        bins = np.hstack([self.table.by_feature, self.table.binning.apply(rows.matrix)])
        own = np.ones(self.n_training) if self.weights is None else self.weights
        added = np.ones(len(rows.labels)) if rows.weights is None else rows.weights
        return replace(
            self,
            table=replace(self.table, by_feature=bins),
            labels=np.append(self.labels, rows.labels),
            weights=np.append(own, added),
        )

    @property
    def validation(self) -> Array:
        return np.arange(self.n_training, len(self.labels))

    @cached_property
    def targets(self) -> Floats32:
        return self.loss.targets(self.labels).astype(np.float32)

    @cached_property
    def lots(self) -> Array:
        """A random number for each row. Each tree scrambles them anew, by one multiplication."""
        return np.random.default_rng(0).integers(2**32, size=len(self.labels), dtype=np.uint32)

    @cached_property
    def unit_weight(self) -> float:
        """The kernels count in rows of the mean weight, so that float32 holds any weights."""
        return 1.0 if self.weights is None else float(self.weights[: self.n_training].mean())

    @cached_property
    def node_weights(self) -> Floats:
        """What each row adds to the weights of its nodes; empty if that is 1.

        They are multiples of one power of two, so that their sums are exact in any order.
        """
        if self.weights is None:
            return np.empty(0)
        grain = 2.0 ** (np.ceil(np.log2(self.weights.sum())) - 50)
        weights: Floats = np.ceil(self.weights / grain) * grain
        weights[self.n_training :] = 0
        return weights

    def start(self, held_out: Array) -> Floats:
        """The best scores without any tree."""
        return self.loss.start(self.loss.targets(self.labels), self._learning_weights(held_out))

    def residuals(self, held_out: Array, start: Floats) -> Residuals:
        n_rows = len(self.labels)
        n_blocks = -(-n_rows // BLOCK_ROWS)
        length = n_blocks * BLOCK_ROWS + LINE_BYTES  # so that the arrays do not clash in the cache
        targets, weights, log_totals, gradients, hessians = aligned_zeros(5, length)
        targets[:n_rows] = self.targets
        weights[:n_rows] = self._learning_weights(held_out)
        scores = aligned_zeros(len(start), length)
        scores[:] = start[:, None]
        block_sums = aligned_zeros(n_blocks, 2)
        return Residuals(targets, weights, scores, log_totals, gradients, hessians, block_sums)

    def held_out_loss(self, rows: Residuals, held_out: Array) -> float:
        return self.loss_of(rows.scores.take(held_out, axis=1), held_out)

    def loss_of(self, scores: Array, rows: Array) -> float:
        """The sum over some rows, from their `scores` as (scores, rows)."""
        losses = self.loss.each_row(scores, self.targets[rows])
        if self.weights is not None:
            losses = losses * (self.weights[rows] / self.unit_weight)
        return float(losses.sum(dtype=np.float64))

    def _learning_weights(self, held_out: Array) -> Floats:
        given = self.weights
        weights = np.ones(len(self.labels)) if given is None else given / self.unit_weight
        weights[held_out] = weights[self.n_training :] = 0
        return weights
