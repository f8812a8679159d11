"""Which rows of a large problem to work on next, and which to set aside."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Floats, Longs

NEWCOMERS = 512  # violators that join a working set, at least
PLENTY = 4  # violators for each place, from which a sample serves better than the worst


class Slopes(NamedTuple):
    """Some rows' slopes, and the level that all free rows reach at the solution."""

    rising: Floats  # -inf where beta cannot rise
    falling: Floats  # inf where beta cannot fall
    level: float

    @property
    def gap(self) -> float:
        return float(self.rising.max() - self.falling.min())


def unsettled(slopes: Slopes) -> Bools:
    """The rows that violate, or might before long."""
    rising, falling, level = slopes
    clearance = min(slopes.gap / 2, 1.0)
    is_unsettled = (rising >= level - clearance) | (falling <= level + clearance)
    is_unsettled[[rising.argmax(), falling.argmin()]] = True
    return is_unsettled


def working_set(slopes: Slopes, room: int, is_costly: bool, random: np.random.Generator) -> Longs:
    """At most `room` rows: free ones, and violators from each end, always with the worst pair."""
    rising, falling, level = slopes
    is_free = rising == falling
    free = np.flatnonzero(is_free)
    waiting = int(np.count_nonzero(((rising > level) | (falling < level)) & ~is_free))
    newcomers, carried = max(NEWCOMERS, min(len(free) // 2, waiting)), len(free)
    # Where kernel values are costly and many rows are free, compute each value only once.
    wants_all = len(rising) <= 1.5 * (carried + newcomers) or (
        is_costly and carried > NEWCOMERS / 2
    )
    if wants_all and len(rising) <= room:
        return np.arange(len(rising))

    if len(free) and waiting > max(2 * NEWCOMERS, len(free)):
        newcomers, carried = 2 * NEWCOMERS, NEWCOMERS  # too early to polish the free rows
    each_end = min(newcomers, room // 2, len(rising)) // 2

    def sample(rows: Longs, count: int) -> Longs:
        return rows if len(rows) <= count else random.choice(rows, count, replace=False)

    is_chosen = np.zeros(len(rising), bool)
    is_chosen[sample(free, min(carried, room - 2 * each_end))] = True
    for violation in (rising - level, level - falling):
        is_chosen[violation.argmax()] = True
        violation[is_chosen] = -np.inf
        # The worst violators are mostly noise: a set of them alone swings the boundary to and fro.
        candidates = np.flatnonzero(violation > 0)
        if len(candidates) < PLENTY * each_end:
            candidates = _largest(violation, each_end - 1)
        is_chosen[sample(candidates, each_end - 1)] = True
    return np.flatnonzero(is_chosen)


def _largest(values: Floats, count: int) -> Longs:
    """Where the `count` largest finite values are."""
    finite = np.flatnonzero(np.isfinite(values))
    if len(finite) <= count:
        return finite
    return finite[np.argpartition(-values[finite], count)[:count]]
