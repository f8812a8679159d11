"""Impurity, and the rule that makes the one grower ID3, C4.5 or CART.

Impurities and gains in the kernels are multiplied by the weight that they describe, so those of
a node's branches simply add up. Entropy is in bits.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.numerics.jit import inlined

J48_TOLERANCE = 1e-6
NO_LIMIT = 2**62
# Sharing out blanks may copy rows this often in all, or this often each, whichever is more.
MOST_COPIES, MOST_COPIES_A_CASE = 2**20, 32


class GrowthRule(NamedTuple):
    """How to score and limit splits. Numba compiles again if a field changes its type."""

    x_log_x: Floats  # from `x_log_x_table`
    entropy: bool  # else Gini
    multiway: bool  # a branch a category and blanks shared out; else two branches, as in CART
    gain_ratio: bool = False  # C4.5's choice of column, and its least weight beside a cut
    threshold_penalty: bool = False  # C4.5's charge for the numeric cuts that it tries
    n_classes: int = 2  # in the whole table, for C4.5
    exhaustive: bool = False  # score even the cuts that cannot win, to show them
    tolerance: float = 1e-10  # gains closer than this, for each unit of weight, are equal
    max_depth: int = NO_LIMIT
    min_split_rows: int = 2
    min_split_weight: float = 0.0
    min_case_weight: float = 0.0  # on average, at a node that is split
    min_errors: float = 0.0  # a node that gets less weight than this wrong counts as pure
    min_branch_rows: int = 1
    min_branch_weight: float = 0.0
    min_gain: float = 0.0
    min_weighted_gain: float = 0.0


@cache
def x_log_x_table() -> Floats:
    counts = np.arange(2.0**16)
    table: Floats = counts * np.log2(np.maximum(counts, 1))
    return table


@inlined
def x_log_x(table: Floats, weight: float) -> float:
    whole = np.uint64(np.int64(min(max(weight, 0.0), len(table) - 1.0)))
    if np.int64(whole) == weight:
        return float(table[whole])
    return weight * math.log2(weight) if weight > 0 else 0.0


@inlined
def term(rule: GrowthRule, class_weight: float) -> float:
    """One class's part in `impurity`."""
    return x_log_x(rule.x_log_x, class_weight) if rule.entropy else class_weight * class_weight


@inlined
def impurity(rule: GrowthRule, weight: float, terms: float) -> float:
    """Weighted impurity, from the sum of the classes' terms."""
    if rule.entropy:
        return x_log_x(rule.x_log_x, weight) - terms
    # Rounding can swamp a side that weighs next to nothing.
    return min(max(weight - terms / weight, 0.0), weight) if weight > 0 else 0.0
