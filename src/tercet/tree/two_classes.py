"""The sweep at a node with two classes, or with amounts (see `levels`).

Such a node's cases are of the second class from some number `second` on, so an entry's class needs
no look-up. Let `excess` be the near side's weight of that class beyond its due. Chi-square is then
a multiple of `excess^2 / (near weight * far weight)`; it is proportional to the Gini gain and
bounds the information gain, so a cut where it is below a *bar* need not be scored.
"""

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.numerics.jit import inlined
from tercet.tree.criteria import GrowthRule, impurity, term
from tercet.tree.entries import case_of, rank_of
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel, weight_of
from tercet.tree.sweeps import BLOCK, CutCases, Sweep, ends_value, entry_at, offer_cut


@inlined
def _is_second(entry: int, second: int) -> int:
    """1 or 0, from a sign bit: a comparison would be a branch that cannot be guessed."""
    return (second - 1 - case_of(entry)) >> 63 & 1


@inlined
def _second_part(entry: int, second: int, fractions: Floats | None) -> float:
    """How much of a case is of the second class."""
    if fractions is None:
        return _is_second(entry, second)
    return float(fractions[case_of(entry)])


@inlined
def _sum_second(
    entries: Longs, start: int, count: int, second: int, fractions: Floats | None
) -> float:
    if fractions is None:
        n_second = 0
        for place in range(count):
            n_second += _is_second(entries[np.uint64(start + place)], second)
        return np.float64(n_second)
    part = fractions[case_of(entries[np.uint64(start + count - 1)])] if count & 1 else 0.0
    for pair in range(count >> 1):  # each addition to `part` must wait for the one before
        a, b = entries[np.uint64(start + 2 * pair)], entries[np.uint64(start + 2 * pair + 1)]
        part += fractions[case_of(a)] + fractions[case_of(b)]
    return np.float64(part)


@inlined
def weigh(
    entries: Longs, start: int, count: int, level: TreeLevel, second: int
) -> tuple[float, float]:
    """The weight of `count` entries from `start` on, and the part that is of the second class."""
    if len(level.case_weight) == 0:
        return np.float64(count), _sum_second(entries, start, count, second, level.case_fraction)
    both = part = 0.0
    for place in range(count):
        entry = entries[np.uint64(start + place)]
        both += level.case_weight[case_of(entry)]
        part += level.case_weight[case_of(entry)] * _second_part(entry, second, level.case_fraction)
    return both, part


@inlined
def _weigh_next(
    sweep: Sweep, n_moved: int, count: int, level: TreeLevel, second: int
) -> tuple[float, float]:
    start = n_moved if sweep.step == 1 else len(sweep.entries) - n_moved - count
    return weigh(sweep.entries, start, count, level, second)


@inlined
def _gain(
    near: float, near_second: float, excess: float, cases: CutCases, rule: GrowthRule
) -> float:
    far, far_second = cases.weight - near, cases.class_weights[1] - near_second
    if not rule.entropy:  # rounding can swamp a side that weighs next to nothing
        return 2 * excess / near * excess * (cases.weight / far) if far > 0 else 0.0
    near_terms = term(rule, near - near_second) + term(rule, near_second)
    far_terms = term(rule, far - far_second) + term(rule, far_second)
    return cases.impurity - impurity(rule, near, near_terms) - impurity(rule, far, far_terms)


@inlined
def sweep_two_classes(
    sweep: Sweep,
    cases: CutCases,
    blank: Floats,
    level: TreeLevel,
    second: int,
    rule: GrowthRule,
    useful: float,
    best: Record,
) -> float:
    """Offer each cut that gains at least `useful`, and return what is useful after them."""
    total, share, bar_per_gain = cases.weight, cases.second_share, cases.bar_per_gain
    bar = max(useful, 0.0) * bar_per_gain
    near, near_second = (blank[0] + blank[1], blank[1]) if sweep.n_blanks_near else (0.0, 0.0)
    n_moved, last_rank = as_int64(0), rank_of(entry_at(sweep, len(sweep.entries) - 1))
    while n_moved < sweep.n_moves:
        rank, n_left = rank_of(entry_at(sweep, n_moved)), sweep.n_moves - n_moved
        if rank == last_rank:  # no cut lies before the last entry
            both, part = _weigh_next(sweep, n_moved, n_left - 1, level, second)
            n_moved, near, near_second = sweep.n_moves - 1, near + both, near_second + part
        elif n_left > BLOCK:
            # The excess is greatest if all of the block's entries of one class come first.
            both, part = _weigh_next(sweep, n_moved, as_int64(BLOCK), level, second)
            excess = near_second - share * near
            most = max(excess + (1 - share) * part, share * (both - part) - excess)
            least = min(near * (total - near), (near + both) * (total - near - both))
            if most * most < bar * least or rank == rank_of(entry_at(sweep, n_moved + BLOCK)):
                n_moved, near, near_second = n_moved + BLOCK, near + both, near_second + part
                continue
        stop = min(n_moved + BLOCK, sweep.n_moves)
        while n_moved < stop:
            entry = entry_at(sweep, n_moved)
            weight = weight_of(level.case_weight, case_of(entry))
            near += weight
            near_second += weight * _second_part(entry, second, level.case_fraction)
            n_moved += 1
            excess = near_second - share * near
            if excess * excess >= bar * near * (total - near) and ends_value(sweep, n_moved, entry):
                gain = _gain(near, near_second, excess, cases, rule)
                useful = max(useful, offer_cut(sweep, n_moved, near, gain, cases, rule, best))
                bar = max(useful, 0.0) * bar_per_gain
    return useful
