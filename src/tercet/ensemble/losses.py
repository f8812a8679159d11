"""What boosting lowers. Scores are laid out (scores, rows) here, and are float32.

With `expected` as the link's output, every loss has the gradient `expected - target`.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tercet.arrays import Array, Floats
from tercet.ensemble.links import Link, link_for, score_count

RAREST_SHARE = 1e-9  # of a class that no training row has


@dataclass(frozen=True)
class SquaredError:
    """Amounts are learned in standard units, which float32 holds well even near 1e9."""

    center: float
    spread: float

    link: ClassVar[Link] = "identity"
    n_scores: ClassVar[int] = 1
    largest_step: ClassVar[float] = np.inf
    largest_curvature: ClassVar[float] = 1.0
    step_share: ClassVar[float] = 1.0

    def targets(self, labels: Array) -> Array:
        return np.asarray((labels - self.center) / self.spread)

    def start(self, targets: Array, weights: Array) -> Floats:
        return np.array([np.average(targets.astype(np.float64), weights=weights)])

    def each_row(self, scores: Array, targets: Array) -> Array:
        return np.asarray((scores[0] - targets) ** 2 / 2)


@dataclass(frozen=True)
class LogLoss:
    n_classes: int

    center: ClassVar[float] = 0.0
    spread: ClassVar[float] = 1.0
    largest_step: ClassVar[float] = 4.0  # Newton's step is wild where a probability is near 0
    largest_curvature: ClassVar[float] = 0.25

    @property
    def link(self) -> Link:
        return link_for(self.n_classes)

    @property
    def n_scores(self) -> int:
        return score_count(self.n_classes)

    @property
    def step_share(self) -> float:
        """Friedman's (K - 1) / K: the K scores move at once, so whole steps would overshoot."""
        return 1.0 if self.n_classes == 2 else 1 - 1 / self.n_classes

    def targets(self, labels: Array) -> Array:
        return labels

    def start(self, targets: Array, weights: Array) -> Floats:
        totals = np.bincount(targets.astype(np.intp), weights, self.n_classes)
        logs: Floats = np.log(np.maximum(totals / totals.sum(), RAREST_SHARE))
        return logs[1:] - logs[0] if self.n_classes == 2 else logs - logs.max()

    def each_row(self, scores: Array, targets: Array) -> Array:
        if self.n_classes == 2:
            against = scores[0] * (1 - 2 * targets)
            return np.asarray(np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))
        scores = scores - scores.max(axis=0)
        own = scores[targets.astype(np.intp), np.arange(len(targets))]
        return np.asarray(np.log(np.exp(scores).sum(axis=0)) - own)


type Loss = SquaredError | LogLoss


def loss_for(labels: Array, weights: Floats | None, n_outputs: int) -> Loss:
    if n_outputs > 1:
        return LogLoss(n_outputs)
    center = float(np.average(labels, weights=weights))
    return SquaredError(center, float(np.abs(labels - center).max()) or 1.0)
