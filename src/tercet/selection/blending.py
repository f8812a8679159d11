"""A blend's weights, from its candidates' predictions for held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tercet.arrays import Array, Bools, Floats
from tercet.selection.metrics import is_clear

PICKS = 20  # so a weight is a multiple of 5%
MOST_MEMBERS = 4
MOST_ROWS = 20_000  # more would not move a weight by one pick


@dataclass(frozen=True)
class Candidates:
    """What each candidate said of each held-out row."""

    evidence: Floats  # (candidates, rows); see `Task.evidence`
    row_weights: Floats
    loss: Callable[[Floats], Floats]
    holds_rows: Bools  # by candidate: whether it is an SVM, which stores training rows

    def on(self, rows: Array) -> Self:
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        return replace(self, evidence=self.evidence[:, rows], row_weights=self.row_weights[rows])

    def weights(self) -> Floats:
        """One for each candidate. Those that hold rows get any only if they clearly help."""
        with_all = self._greedy(np.ones(len(self.evidence), np.bool_))
        if not with_all[self.holds_rows].any() or self.holds_rows.all():
            return with_all
        without = self._greedy(~self.holds_rows)
        lead = self._losses(without @ self.evidence) - self._losses(with_all @ self.evidence)
        return with_all if is_clear(lead) else without

    def _greedy(self, allowed: Bools) -> Floats:
        """Caruana's ensemble selection: add, again and again, whichever helps the mean most."""
        picks, total = np.zeros(len(allowed)), np.zeros(self.evidence.shape[1])
        for count in range(1, PICKS + 1):
            is_full = np.count_nonzero(picks) == MOST_MEMBERS
            choices = np.flatnonzero(picks if is_full else allowed)
            best = choices[self._losses((total + self.evidence[choices]) / count).sum(1).argmin()]
            picks[best] += 1
            total += self.evidence[best]
        return picks / PICKS

    def _losses(self, evidence: Floats) -> Floats:
        return self.loss(evidence) * self.row_weights
