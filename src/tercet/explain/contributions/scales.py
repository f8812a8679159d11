"""Contributions, and the ways from one scale to another that keep them adding up."""

from typing import Literal, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints

# "output" is a probability or an amount; "margin" is the decision value of an SVM without them.
type Scale = Literal["output", "log_odds", "margin"]


class Contributions(NamedTuple):
    """For each row, `baseline + parts.sum(axis=1)` is its answer on the `scale`."""

    baseline: Floats  # (rows,)
    parts: Floats  # (rows, columns)
    scale: Scale = "output"

    @property
    def totals(self) -> Floats:
        return np.asarray(self.baseline + self.parts.sum(axis=1))

    def as_outputs(self) -> Contributions:
        """Log odds become probabilities: each column keeps its share of the row's whole move."""
        if self.scale != "log_odds":
            return self
        start, end = self.baseline, self.totals
        # (p(end) - p(start)) / (end - start), in a form that stays exact as the two meet.
        high, low = np.maximum(start, end), np.minimum(start, end)
        slope = _probability(high) * _probability(-low) * _mean_decay(high - low)
        return Contributions(_probability(start), self.parts * slope[:, None])

    def stretched_to(self, totals: Floats) -> Contributions:
        """With what is missing from `totals` shared among the parts, by their sizes."""
        sizes, missing = np.abs(self.parts), totals - self.totals
        size = sizes.sum(axis=1)
        parts = self.parts + sizes * (missing / np.where(size > 0, size, np.inf))[:, None]
        return Contributions(self.baseline + np.where(size > 0, 0, missing), parts, self.scale)


def log_odds(scores: Floats, followed: Ints) -> Floats:
    """Of each row's followed class, from scores whose softmax gives the probabilities."""
    own = np.take_along_axis(scores, followed[:, None], axis=1)[:, 0]
    return np.asarray(own - np.logaddexp.reduce(_rivals(scores, followed), axis=1))


def score_weights(start: Floats, end: Floats, followed: Ints) -> Floats:
    """(rows, classes) `w`, such that the log odds move by exactly `(w * (end - start)).sum(1)`.

    The followed class has 1. Its rivals share -1 in proportion to the logarithmic mean of their
    shares of the rivals' probability at the two ends (the weights of Sato and Vartia's index).
    """
    is_rival = np.arange(start.shape[1]) != followed[:, None]
    first, last = (
        scores - np.logaddexp.reduce(_rivals(scores, followed), axis=1, keepdims=True)
        for scores in (start, end)
    )
    means = is_rival * np.exp(np.maximum(first, last).clip(max=0)) * _mean_decay(abs(first - last))
    return np.where(is_rival, -means / means.sum(axis=1, keepdims=True), 1.0)


def _rivals(scores: Floats, followed: Ints) -> Floats:
    return np.where(np.arange(scores.shape[1]) == followed[:, None], -np.inf, scores)


def _probability(log_odds: Floats) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _mean_decay(length: Floats) -> Array:
    """The mean of `exp(-x)` from 0 to `length`."""
    length = np.maximum(length, 1e-300)
    return np.asarray(-np.expm1(-length) / length)
