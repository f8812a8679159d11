"""What the search of one level finds, and the scratch arrays that it needs."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.numerics.jit import inlined
from tercet.tree.criteria import GrowthRule
from tercet.tree.kernel_types import Record

NO_SPLIT = -math.inf  # in place of a gain

# A column's best test at a node. Without a gain, the other fields mean nothing.
CANDIDATE = np.dtype(
    [
        ("gain", np.float64),  # times the node's weight, as are the charge and split information
        ("charge", np.float64),  # what C4.5 takes off the gain for the cuts that it tried
        ("split_information", np.float64),
        ("left_weight", np.float64),
        ("n_below", np.int32),  # cases with a value below the cut; 0 if there is none
        ("blanks_left", np.int16),
        ("standing", np.int16),  # in C4.5's choice
    ]
)


class SplitSearch(NamedTuple):
    candidates: Array  # CANDIDATE, by slot and column
    # Under an exhaustive rule, each cut's gain: by column, side of the blanks and last case below.
    tried: Floats


class SearchScratch(NamedTuple):
    """One thread's working arrays. The first five hold a weight for each of a node's classes."""

    near: Floats  # on the side that a sweep moves cases to
    blank: Floats
    known: Floats
    total: Floats
    reached: Floats  # see `many_classes`; zero between uses
    varying: Longs  # a place for each column
    spare: Longs  # for each row
    ends: Longs  # for each branch

    @classmethod
    def empty(cls, n_rows: int, n_columns: int, n_classes: int, n_branches: int) -> SearchScratch:
        near, blank, known, total, reached = np.zeros((5, n_classes + 16))  # a cache line apart
        places = np.empty(n_columns + n_rows + n_branches, np.int64)
        varying, spare, ends = places[:n_columns], places[n_columns:], places[-n_branches:]
        return cls(near, blank, known, total, reached, varying, spare, ends)


@inlined
def clear_gains(candidates: Array, columns: Longs) -> None:
    for place in range(len(columns)):
        candidates[np.uint32(columns[place])]["gain"] = NO_SPLIT


@inlined
def gain_to_beat(so_far: float, gain: float, node: Record, rule: GrowthRule) -> float:
    """The gain that a later column needs to matter, since it loses a tie.

    Once that is more than the node's impurity, no further column need be searched.
    """
    if rule.gain_ratio or rule.exhaustive:
        return NO_SPLIT
    return float(max(so_far, gain + node["tolerance"] / 2))
