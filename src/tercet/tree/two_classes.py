"""Passing over hopeless cuts at a node with two classes.

Such a node's cases are of the second class from some number `second` on, so an entry's class needs
no look-up. Let `excess` be the left side's weight of that class beyond its due. Chi-square is then
a multiple of `excess^2 / (left weight * right weight)`; it is proportional to the Gini gain and
bounds the information gain, so a cut where it is below a *bar* need not be scored.
"""

import math

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.numerics.jit import inlined
from tercet.tree.kernel_types import as_int64
from tercet.tree.levels import weight_of
from tercet.tree.search import ClassTotals
from tercet.tree.sorted_columns import CASE

_BLOCK = 16  # entries whose cuts are ruled out together


@inlined
def _is_second(entry: int, second: int) -> int:
    """1 or 0, by arithmetic: a comparison would become a branch that cannot be guessed."""
    return (second - 1 - (entry & CASE)) >> 63 & 1


@inlined
def weigh(entries: Longs, count: int, case_weight: Floats, second: int) -> tuple[float, float]:
    """The weight of the first `count` entries, and of those among them of the second class."""
    if len(case_weight) == 0:
        n_second = 0
        for place in range(count):
            n_second += _is_second(entries[place], second)
        return np.float64(count), np.float64(n_second)
    both = part = 0.0
    for place in range(count):
        both += case_weight[entries[place] & CASE]
        part += case_weight[entries[place] & CASE] * _is_second(entries[place], second)
    return both, part


@inlined
def skip_cuts(
    entries: Longs,
    place: int,
    case_weight: Floats,
    second: int,
    totals: ClassTotals,
    gain: float,
    entropy: bool,
) -> int:
    """Move entries to the left up to the next cut that could reach `gain`; return its place."""
    total = totals.total[0] + totals.total[1]
    share = totals.total[1] / total
    bar = max(gain, 0.0) / total * (math.log(2) * share * (1 - share) if entropy else 0.5)
    left, left_second = totals.left[0] + totals.left[1], totals.left[1]
    next_block = place
    while True:
        if place == next_block and place + _BLOCK < len(entries):
            # The excess is greatest if all of the block's entries of one class come first.
            block, next_block = entries[np.uint32(place) :], place + _BLOCK
            both, part = weigh(block, as_int64(_BLOCK), case_weight, second)
            excess = left_second - share * left
            most = max(excess + (1 - share) * part, share * (both - part) - excess)
            least = min(left * (total - left), (left + both) * (total - left - both))
            if most * most < bar * least or block[0] >> 32 == block[_BLOCK] >> 32:
                place, left, left_second = next_block, left + both, left_second + part
                continue
        entry = entries[np.uint32(place)]
        weight = weight_of(case_weight, entry & CASE)
        left += weight
        left_second += weight * _is_second(entry, second)
        place += 1
        if place == len(entries):
            break
        excess = left_second - share * left
        passes = excess * excess >= bar * left * (total - left)
        if passes and entries[np.uint32(place)] >> 32 != entry >> 32:
            break
    totals.left[0], totals.left[1] = left - left_second, left_second
    return place
