"""What the search of one level finds, and the room that it needs."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.jit import inlined
from tercet.tree.criteria import GrowthRule
from tercet.tree.kernel_types import Record

NO_SPLIT = -math.inf  # in place of a gain

# A column's best test at a node.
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
    """Arrays by slot. `to_beat` and `perfect` only save work, so threads may race to set them."""

    open_nodes: Ints
    candidates: Array  # CANDIDATE, by column and slot
    to_beat: Floats  # the best gain so far
    perfect: Ints  # a column that leaves no impurity, and so beats every later one
    average_gain: Floats  # for C4.5
    # Under an exhaustive rule, each cut's gain: by column, side of the blanks and last case below.
    tried: Floats

    @classmethod
    def start(cls, open_nodes: Ints, n_columns: int, n_tried: int) -> SplitSearch:
        to_beat, perfect = np.zeros(len(open_nodes)), np.empty_like(open_nodes)
        perfect.fill(n_columns)
        candidates = np.empty((n_columns, len(open_nodes)), CANDIDATE)
        tried = np.full((n_columns, 2, n_tried), NO_SPLIT)
        return cls(open_nodes, candidates, to_beat, perfect, np.empty(len(open_nodes)), tried)


class ClassTotals(NamedTuple):
    """Room for a weight for each of a node's classes."""

    left: Floats
    blank: Floats
    total: Floats


@inlined
def begin(search: SplitSearch, bounds: Longs, column: int, slot: int) -> bool:
    """Clear a candidate, and say whether the column varies at the node and could still win."""
    candidate = search.candidates[column, slot]
    candidate["gain"], candidate["charge"] = NO_SPLIT, 0.0
    candidate["n_below"] = candidate["standing"] = 0
    return bool(bounds[column, slot] < bounds[column, slot + 1] and column < search.perfect[slot])


@inlined
def announce(search: SplitSearch, column: int, node: Record, rule: GrowthRule) -> None:
    """Let the node's other columns know what they have to beat."""
    slot = node["slot"]
    gain = search.candidates[column, slot]["gain"]
    if gain > search.to_beat[slot] and not (rule.gain_ratio or rule.exhaustive):
        search.to_beat[slot] = gain
        if gain >= node["impurity"] - 0.01 * rule.tolerance * node["weight"]:
            search.perfect[slot] = column
