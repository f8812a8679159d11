"""A pair too large, or too hard, to solve as one working set.

Each round takes the free rows and the worst violators as a working set, computes their kernel
block, optimises them, and passes the change on to the other rows' gradients. Rows that look
settled are *shelved*: their gradients go stale until the rest are solved.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from tercet.arrays import Array, Floats, Longs, Sparse
from tercet.runtime.threads import run_blocks
from tercet.svm.kernels import LINEAR, Expansion, add_sums, kernel_values
from tercet.svm.linear import ProximalNewton
from tercet.svm.pairs import Pairs
from tercet.svm.problem import Problem
from tercet.svm.rows import DENSE, Panel, Rows, aligned, as_matrix, padded, panel_of
from tercet.svm.smo import WorkingSet, optimise

BLOCK_LINES = 96  # whole strips, whatever the vectors' width
MIRROR_WIDTH = 64  # from here on, copying a kernel value costs less than computing it
COSTLY_VALUES = 256
NEWCOMERS = 512  # violators that join the working set in a round
PANEL_MEMBERS = 1536
TASK_PRODUCTS = 2**26  # multiplications that are worth handing to a thread
ROUND_VISITS = 2**28  # steps times members: keeps a round short enough for Ctrl-C
SHELF = 0.7
INNER = 0.1
CLEARANCE = 0.3
MOST_CLEARANCE = 0.5
SAMPLING = 2
STEPS_A_MEMBER = 8
BLOCK_ROUNDING = 100


@dataclass
class Shelf:
    members: Longs
    beta: Floats  # everyone's, when these members' gradients were last right


class Decomposition:
    """The state of one pair. A *member* is a position in `chosen`; see `smo` for the terms."""

    def __init__(self, problem: Problem, pairs: Pairs, pair: int, cache_bytes: int) -> None:
        self.problem, self.cache_bytes = problem, cache_bytes
        self.lines, self.places, self.labels = pairs.members(pair)
        self.chosen, self.beta = pairs.order[self.places], pairs.beta[self.lines, self.places]
        ends = self.labels * pairs.bounds[self.places]
        self.lower, self.upper = np.minimum(ends, 0), np.maximum(ends, 0)
        self.steps, self.max_steps = int(pairs.steps[pair]), problem.settings.step_limit(len(ends))
        self.precision, self.gap = problem.precision, np.inf
        self.level = 0.0  # the last working set's bias: gradients are judged against it
        self.may_shelve, self.random = False, np.random.default_rng(0)
        self._space: Array = np.empty(0)

    def rounds(self) -> Iterator[float]:
        """Solve the pair, yielding the gap after each short spell of work."""
        tol = self.problem.settings.tol
        if self.problem.suits_newton and self.steps < self.max_steps:
            newton = ProximalNewton(self._matrix, self.labels, self.lower, self.upper)
            for gap in islice(newton.steps(tol), self.max_steps - self.steps):
                self.steps += 1
                yield gap
            self.beta = newton.feasible_beta()
        self._start_afresh()
        while True:
            rising, falling = self._slopes(self.active)
            self.gap = rising.max() - falling.min()
            finished = not self.gap >= tol or self.steps >= self.max_steps
            if self.precision is np.float32 and self._rounding() > max(self.gap, tol) / 2:
                self.precision = np.float64
                self._start_afresh()
            elif finished and self.shelves:
                self._unshelve()
            elif finished:
                return
            else:
                self._optimise(self._select(*self._shelve(rising, falling)))
            yield self.gap

    def bias(self) -> float:
        is_free = (self.beta > self.lower) & (self.beta < self.upper)
        if is_free.any():
            return float(self.gradient[is_free].mean())
        rising, falling = self._slopes(self.active)
        return float(rising.max() + falling.min()) / 2

    def _start_afresh(self) -> None:
        self.gradient = self.labels.copy()
        self.active = np.arange(len(self.chosen))
        self.shelves: list[Shelf] = []
        self._follow(self.active, self.beta, self.active)

    def _rounding(self) -> float:
        """About how far float32 has put the gradient out."""
        support = np.flatnonzero(self.beta != 0)
        errors = self.beta[support] * self.problem.rounding[self.chosen[support]]
        return float(np.square(errors).sum() ** 0.5)

    def _slopes(self, members: Longs) -> tuple[Floats, Floats]:
        """The gradient where beta can rise (else -inf), and where it can fall (else inf)."""
        beta, gradient = self.beta[members], self.gradient[members]
        return (
            np.where(beta < self.upper[members], gradient, -np.inf),
            np.where(beta > self.lower[members], gradient, np.inf),
        )

    def _shelve(self, rising: Floats, falling: Floats) -> tuple[Floats, Floats]:
        """Set aside the members that are well clear of violating, once they are many."""
        clearance = min(CLEARANCE * self.gap, MOST_CLEARANCE)
        keep = (rising >= self.level - clearance) | (falling <= self.level + clearance)
        keep[[rising.argmax(), falling.argmin()]] = True
        if np.count_nonzero(keep) > SHELF * len(keep) or not self.may_shelve:
            return rising, falling
        self.shelves.append(Shelf(self.active[~keep], self.beta.copy()))
        self.active = self.active[keep]
        return rising[keep], falling[keep]

    def _unshelve(self) -> None:
        shelf = self.shelves.pop()
        self._follow(np.arange(len(self.beta)), self.beta - shelf.beta, shelf.members)
        self.active = np.concatenate([self.active, shelf.members])

    def _select(self, rising: Floats, falling: Floats) -> Longs:
        """The free members, then the worst violators from each end, as places in `active`."""
        free = np.flatnonzero(np.isfinite(rising) & np.isfinite(falling))
        room = self._room()
        size = min(room, len(free) + NEWCOMERS)
        # Where rows are costly and most become support vectors, compute each value only once.
        is_costly = self.problem.values_a_row >= COSTLY_VALUES and len(free) > NEWCOMERS / 2
        if len(rising) <= room and (is_costly or len(rising) <= 1.5 * size):
            return np.arange(len(rising))
        is_chosen = np.zeros(len(rising), bool)
        each_end = min(NEWCOMERS, room // 2) // 2
        is_chosen[self._sample(free, size - 2 * each_end)] = True
        for violation in (rising - self.level, self.level - falling):
            worst = violation.argmax()
            violation[is_chosen] = -np.inf
            candidates = np.flatnonzero(violation > 0)
            if len(candidates) < SAMPLING * each_end:
                candidates = np.argpartition(-violation, each_end)[: each_end - 1]
            is_chosen[self._sample(candidates, each_end - 1)] = is_chosen[worst] = True
        return np.flatnonzero(is_chosen)

    def _sample(self, places: Longs, count: int) -> Longs:
        return places if len(places) <= count else self.random.choice(places, count, replace=False)

    def _optimise(self, places: Longs) -> None:
        members, size, tol = self.active[places], len(places), self.problem.settings.tol
        rows = self.problem.rows(self._block_precision())
        work = self._working_set(rows, self.chosen[members])
        work.beta[:size], work.gradient[:size] = self.beta[members], self.gradient[members]
        work.lower[:size], work.upper[:size] = self.lower[members], self.upper[members]

        target = max(0.9 * tol, INNER * self.gap if size < len(self.active) else 0)
        allowed = min(
            size * (STEPS_A_MEMBER + self.problem.values_a_row // 4), ROUND_VISITS // size
        )
        allowed = min(max(allowed, 20_000), self.max_steps - self.steps)
        outcome = optimise(self.problem.function, rows, work, size, target, allowed)
        self.steps += max(1, outcome.steps)
        self.level = outcome.bias if math.isfinite(outcome.bias) else self.level
        self.may_shelve = True

        change = work.beta[:size] - self.beta[members]
        self.beta[members], others = work.beta[:size], self.active
        if rows.values.dtype == self.precision:
            self.gradient[members], others = work.gradient[:size], np.delete(others, places)
        self._follow(members, change, others)
        while outcome.steps == allowed and self.shelves:  # cheap beside such a round
            self._unshelve()

    def _block_precision(self) -> type:
        """A round's change is small beside beta, so its block can stay in float32 for longer."""
        is_safe = self._rounding() < BLOCK_ROUNDING * self.problem.settings.tol
        return self.problem.precision if is_safe else self.precision

    def _working_set(self, rows: Rows, chosen: Longs) -> WorkingSet:
        """A working set with its whole kernel block in the cache."""
        size, count = len(chosen), padded(len(chosen), rows.values)
        if self._space.dtype != rows.values.dtype or len(self._space) < count * count:
            self._space = np.empty(0)  # let go of the old block first
            self._space = aligned(min(2 * count, max(count, self._room())) ** 2, rows.values)
        work = WorkingSet.empty(panel_of(rows, chosen), self._space)
        work.chosen[:size], work.lines[:size] = chosen, np.arange(size)
        function, cache = self.problem.function, work.cache
        mirrored = rows.storage == DENSE and rows.width >= MIRROR_WIDTH

        def fill(start: int, stop: int) -> None:
            across = padded(stop, cache) if mirrored else count
            kernel_values(function, rows, chosen[start:stop], work.panel, across, cache[start:])
            if mirrored:
                cache[:start, start:stop] = cache[start:stop, :start].T
                cache[start:stop, size:] = 0

        n_threads = self.problem.n_threads if size > self._task_rows(size) else 1
        run_blocks(fill, size, BLOCK_LINES, n_threads)
        return work

    def _room(self) -> int:
        """The most members whose block, with its padding, fits the cache."""
        side = int((self.cache_bytes / np.dtype(self._block_precision()).itemsize) ** 0.5)
        return max(side - side % BLOCK_LINES, 16)

    def _task_rows(self, n_members: int) -> int:
        return 32 * (1 + TASK_PRODUCTS // (32 * n_members * (self.problem.values_a_row + 16)))

    def _follow(self, members: Longs, change: Floats, others: Longs) -> None:
        """Bring the gradients of `others` up to date with a change in the members' beta."""
        moved = np.flatnonzero(change)
        if not len(moved) or not len(others):
            return
        if self.problem.function.kind == LINEAR:
            w = self._matrix.T @ np.bincount(members, change, len(self.beta))
            self.gradient[others] -= (self._matrix @ w)[others]
            return
        rows = self.problem.rows(self.precision)
        for part in np.array_split(moved, -(-len(moved) // PANEL_MEMBERS)):
            expansion = _expansion(panel_of(rows, self.chosen[members[part]]), change[part])
            self.gradient[others] -= self._evaluate(expansion, rows, self.chosen[others])

    def _evaluate(self, expansion: Expansion, rows: Rows, chosen: Longs) -> Floats:
        sums = np.zeros((len(chosen), 1))

        def add(start: int, stop: int) -> None:
            add_sums(self.problem.function, rows, chosen[start:stop], expansion, sums[start:stop])

        block = self._task_rows(len(expansion.panel.norms))
        run_blocks(add, len(chosen), block, self.problem.n_threads)
        return sums[:, 0]

    @cached_property
    def _matrix(self) -> Array | Sparse:
        """The members' rows, for a linear kernel."""
        return as_matrix(self.problem.rows(np.float64))[self.chosen]


def _expansion(panel: Panel, coefficients: Floats) -> Expansion:
    count = len(panel.norms)
    weights = aligned(count, panel.norms)
    weights[: len(coefficients)], weights[len(coefficients) :] = coefficients, 0
    return Expansion(panel, weights[None], np.array([0, count]), np.zeros((1, 1), np.int64))
