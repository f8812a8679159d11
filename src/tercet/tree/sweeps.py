"""What the sweeps over a numeric column share.

A sweep starts at one end of a node's sorted entries and moves them, a value at a time, from the
*far* side of the cut to the *near* side. It ends at the column's commonest value, which has no
entries, so a column takes one sweep from the top and perhaps one from the bottom.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.numerics.jit import inlined
from tercet.tree.criteria import GrowthRule
from tercet.tree.entries import rank_of
from tercet.tree.kernel_types import Record

BLOCK = 16  # entries that a sweep takes together


class CutCases(NamedTuple):
    """What a cut divides: all of a node's cases in CART, and otherwise those with a value."""

    class_weights: Floats
    n_cases: int
    weight: float
    terms: float  # see `criteria.impurity`
    impurity: float
    min_weight: float  # of a side
    tolerance: float
    second_share: float  # this and the next are for `two_classes`
    bar_per_gain: float


class Sweep(NamedTuple):
    entries: Longs
    step: int  # 1 from the bottom, -1 from the top
    n_moves: int  # the last entry stays if no cases lie beyond it
    n_below: int  # cases with a value below the cut, at the start
    n_blanks_near: int  # cases on the near side, at the start
    blanks_left: bool
    tried: Floats  # see `SplitSearch`


@inlined
def place_of(sweep: Sweep, n_moved: int) -> int:
    """Of the next entry to move."""
    return (0 if sweep.step == 1 else len(sweep.entries) - 1) + sweep.step * n_moved


@inlined
def entry_at(sweep: Sweep, n_moved: int) -> int:
    return int(sweep.entries[np.uint32(place_of(sweep, n_moved))])


@inlined
def ends_value(sweep: Sweep, n_moved: int, last_moved: int) -> bool:
    """Whether the next entry has another value, so that a cut can lie before it."""
    return n_moved == len(sweep.entries) or rank_of(entry_at(sweep, n_moved)) != rank_of(last_moved)


@inlined
def offer_cut(
    sweep: Sweep,
    n_moved: int,
    near_weight: float,
    gain: float,
    cases: CutCases,
    rule: GrowthRule,
    best: Record,
) -> float:
    """Keep the cut if it is allowed and the best so far; of equals, the lowest.

    Returns the least gain that is still worth offering.
    """
    n_near, far_weight = sweep.n_blanks_near + n_moved, cases.weight - near_weight
    n_below, lead = sweep.n_below + sweep.step * n_moved, gain - best["gain"]
    if (
        n_moved <= sweep.n_moves
        and min(n_near, cases.n_cases - n_near) >= rule.min_branch_rows
        and min(near_weight, far_weight) >= cases.min_weight
    ):
        if lead > cases.tolerance or (lead >= -cases.tolerance and n_below < best["n_below"]):
            best["gain"], best["n_below"], best["blanks_left"] = gain, n_below, sweep.blanks_left
            best["left_weight"] = near_weight if sweep.step == 1 else far_weight
        if rule.exhaustive:
            sweep.tried[n_below - 1] = gain
    return -np.inf if rule.exhaustive else float(best["gain"] - cases.tolerance)
