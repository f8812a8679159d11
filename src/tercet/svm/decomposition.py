"""Solving a dual problem that is too large, or too hard, for one working set.

Each round selects a working set, computes its kernel block, optimises it, and passes the change on
to the other rows' gradients. Rows that look settled are *shelved*: their gradients go stale until
the rest are solved.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs, Sparse
from tercet.numerics.aligned import aligned_empty
from tercet.svm.blocks import BLOCK_LINES, fill_cache, kernel_sums
from tercet.svm.dual import DualProblem
from tercet.svm.gram import GramMatrix
from tercet.svm.kernels import LINEAR
from tercet.svm.linear import ProximalNewton
from tercet.svm.rows import PackedRows, as_matrix, padded, panel_of
from tercet.svm.selection import Slopes, unsettled, working_set
from tercet.svm.smo import WorkingSet, optimise

COSTLY_VALUES = 256  # in a row
SETTLED_SHARE = 0.3  # of the active rows, from which shelving them pays
EARLY_GAP, EARLY_CHECK = 2.0, 1.5  # rows shelved above the one gap come back at the other
ROUND_PROGRESS = 0.2  # a round aims for this share of its opening gap
ROUND_STEPS = 40_000
ROUND_VISITS = 2**28  # steps times members: keeps a round short enough for Ctrl-C
BLOCK_ROUNDING = 100  # times tol: see `_block_precision`


class Shelf(NamedTuple):
    members: Longs
    beta: Floats  # everyone's, when these members' gradients were last right
    due: float  # the gap at which to look at them again


class Decomposition:
    """A problem being solved, from `beta` on, of which `steps` steps are already spent.

    A *member* is a position among the problem's rows; see `smo` for the other terms.
    """

    def __init__(
        self, gram: GramMatrix, dual: DualProblem, beta: Floats, steps: int, cache_bytes: int
    ) -> None:
        self.gram, self.dual, self.beta, self.cache_bytes = gram, dual, beta, cache_bytes
        self.chosen, self.targets, self.lower, self.upper, self.epsilon = dual
        self.steps, self.max_steps = steps, gram.settings.step_limit(len(beta))
        self.precision, self.gap = gram.precision, math.inf
        self._level = 0.0  # the last working set's bias
        self._random = np.random.default_rng(0)
        self._space: Array = np.empty(0)  # for the cache, kept from round to round

    def rounds(self) -> Iterator[float]:
        """Solve the problem, yielding the gap after each short spell of work."""
        tol = self.gram.settings.tol
        if len(self.beta) >= self.gram.newton_rows and self.steps < self.max_steps:
            newton = ProximalNewton(self._matrix, self.dual)
            for gap in islice(newton.steps(tol), self.max_steps - self.steps):
                self.steps += 1
                yield gap
            self.beta = newton.feasible_beta()
        self._start_afresh()
        while True:
            slopes = self._slopes()
            self.gap = slopes.gap
            finished = not self.gap >= tol or self.steps >= self.max_steps
            if self.precision is np.float32 and self._rounding > max(self.gap, tol) / 2:
                self.precision = np.float64
                self._start_afresh()
            elif self.shelves and (finished or self.gap < self._due()):
                self._unshelve()
            elif finished:
                return
            else:
                is_costly = self.gram.values_a_row >= COSTLY_VALUES
                self._optimise(
                    working_set(self._shelve(slopes), self._room(), is_costly, self._random)
                )
            yield self.gap

    def bias(self) -> float:
        rising, falling, _ = self._slopes()
        free = rising[rising == falling]
        return float(free.mean() if len(free) else (rising.max() + falling.min()) / 2)

    def _start_afresh(self) -> None:
        self.gradient = self.targets.copy()
        self.active = np.arange(len(self.chosen))
        self.shelves: list[Shelf] = []
        self._follow(self.active, self.beta, self.active)
        self._measure_rounding()

    def _measure_rounding(self) -> None:
        """Estimate how far float32 puts the gradient out."""
        support = np.flatnonzero(self.beta != 0)
        errors = self.beta[support] * self.gram.rounding[self.chosen[support]]
        self._rounding = float(np.hypot.reduce(errors, initial=0))

    def _slopes(self) -> Slopes:
        beta, gradient = self.beta[self.active], self.gradient[self.active]
        rising = falling = gradient
        if self.epsilon:
            above, below = gradient - self.epsilon, gradient + self.epsilon
            rising, falling = np.where(beta < 0, below, above), np.where(beta > 0, above, below)
        return Slopes(
            np.where(beta < self.upper[self.active], rising, -np.inf),
            np.where(beta > self.lower[self.active], falling, np.inf),
            self._level,
        )

    def _shelve(self, slopes: Slopes) -> Slopes:
        """Set the settled members aside, once they are many. Returns the slopes of the rest."""
        keep = unsettled(slopes)
        if np.count_nonzero(keep) > (1 - SETTLED_SHARE) * len(keep):
            return slopes
        # While the gap is wide, shelving is a guess, and not worth solving the rest exactly for.
        due = EARLY_CHECK if slopes.gap > EARLY_GAP else 0.0
        self.shelves.append(Shelf(self.active[~keep], self.beta.copy(), due))
        self.active = self.active[keep]
        return Slopes(slopes.rising[keep], slopes.falling[keep], slopes.level)

    def _due(self) -> float:
        return max((shelf.due for shelf in self.shelves), default=0.0)

    def _unshelve(self) -> None:
        shelf = self.shelves.pop()
        self._follow(np.arange(len(self.beta)), self.beta - shelf.beta, shelf.members)
        self.active = np.concatenate([self.active, shelf.members])

    def _optimise(self, places: Longs) -> None:
        """One round, on these places in `active`."""
        members, size, tol = self.active[places], len(places), self.gram.settings.tol
        rows = self.gram.rows(self._block_precision())
        work = self._working_set(rows, members)
        # A little under tol, so that rounding cannot leave the set solved and the whole not.
        target = 0.9 * max(tol, self._due())
        if size < len(self.active):
            target = max(target, ROUND_PROGRESS * self.gap)
        allowed = max(ROUND_STEPS, size * self.gram.values_a_row // 4)
        allowed = min(allowed, ROUND_VISITS // size, self.max_steps - self.steps)
        outcome = optimise(self.gram.function, rows, work, size, target, allowed)
        self.steps += max(1, outcome.steps)
        self._level = outcome.bias if math.isfinite(outcome.bias) else self._level

        change = work.beta[:size] - self.beta[members]
        self.beta[members], stale = work.beta[:size], self.active
        if rows.values.dtype == self.precision:
            self.gradient[members], stale = work.gradient[:size], np.delete(stale, places)
        self._follow(members, change, stale)
        self._measure_rounding()
        while outcome.steps == allowed and self.shelves:  # a check is cheap beside such a round
            self._unshelve()

    def _block_precision(self) -> type:
        """A round's change is small beside beta, so its block can stay in float32 for longer."""
        is_safe = self._rounding < BLOCK_ROUNDING * self.gram.settings.tol
        return self.gram.precision if is_safe else self.precision

    def _room(self) -> int:
        """The most members whose block, with its padding, fits the cache."""
        side = int((self.cache_bytes / np.dtype(self._block_precision()).itemsize) ** 0.5)
        return max(side - side % BLOCK_LINES, 16)

    def _working_set(self, rows: PackedRows, members: Longs) -> WorkingSet:
        chosen, count = self.chosen[members], padded(len(members), rows.values)
        if self._space.dtype != rows.values.dtype or len(self._space) < count * count:
            self._space = np.empty(0)  # let go of the old block first
            side = min(2 * count, max(count, self._room()))
            self._space = aligned_empty(side * side, dtype=rows.values.dtype)
        work = WorkingSet.empty(panel_of(rows, chosen), self._space, self.epsilon)
        fill_cache(self.gram, rows, chosen, work)
        work.set_state(
            self.beta[members], self.lower[members], self.upper[members], self.gradient[members]
        )
        return work

    def _follow(self, members: Longs, change: Floats, stale: Longs) -> None:
        """Bring the `stale` gradients up to date with a change in the members' beta."""
        moved = np.flatnonzero(change != 0)
        if not len(moved) or not len(stale):
            return
        if self.gram.function.kind == LINEAR:
            w = self._matrix.T @ np.bincount(members, change, len(self.beta))
            self.gradient[stale] -= (self._matrix @ w)[stale]
        else:
            rows, sources = self.gram.rows(self.precision), self.chosen[members[moved]]
            self.gradient[stale] -= kernel_sums(
                self.gram, rows, sources, change[moved], self.chosen[stale]
            )

    @cached_property
    def _matrix(self) -> Array | Sparse:
        """The members' rows, for a linear kernel."""
        return as_matrix(self.gram.rows(np.float64))[self.chosen]
