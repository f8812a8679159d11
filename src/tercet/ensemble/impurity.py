"""The best split of one feature in a forest's tree, by the Gini index or by squared error.

Both are lowest where the sum over the two sides of `sum(S ** 2) / W` is highest. W is a side's
weight. For amounts S is its weighted sum, and for classes there is an S for the weight of each.

Most of a deep tree's nodes have few rows and few classes. So a node numbers only the classes that
it holds, and a search visits only the bins that it fills.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.ensemble.bins import BLANK
from tercet.ensemble.chance import chance_below
from tercet.ensemble.lanes import FLAGS, nonzero_flags
from tercet.ensemble.splitting import BEST_CUT, insert_in_order
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine

WEIGHT = 0  # a bin's first sum; the others are its S

# What a row adds to its bin: `weight` to the first sum, and `amount` to the sum at `place`.
ENTRY = np.dtype([("weight", np.float64), ("amount", np.float64), ("place", np.uint64)])


class Counts(NamedTuple):
    """One feature of one node. `rows` and `sums` are all 0 between searches."""

    rows: Ints  # (256,)
    sums: Floats  # for each bin, as many as the node has totals
    left: Floats
    keys: Floats


@subroutine
def search_feature(
    bins: Array,
    step: int,
    rows: Array,
    entries: Array,
    totals: Floats,
    counts: Counts,
    sequence: Longs,
    n_bins: int,
    is_unordered: bool,
    least_rows: int,
    seed: int,
    random_cut: bool,
) -> tuple[float, int, int, float]:
    """Lay out the filled bins in `sequence`, and give the best cut in it.

    A row's bin is `bins[row * step]`. The result is the cut's worth, the number of bins on its
    left, the number of all, and the weight on its left. The worth is -1 if no cut is allowed.
    """
    compile_as_written()
    width, sums = len(totals), counts.sums
    for at in range(len(rows)):
        bin, entry = bins[rows[at] * np.uint64(step)], entries[at]
        first = bin * np.uint64(width)
        counts.rows[bin] += 1
        sums[first] += entry.weight
        sums[first + entry.place] += entry.amount

    length = 0
    for start in range(0, n_bins, FLAGS):
        filled = nonzero_flags(counts.rows, start)
        while filled:
            sequence[np.uint64(length)] = start + trailing_zeros(filled)
            filled, length = filled & (filled - 1), length + 1
    if is_unordered:  # by the mean amount, or by the share of one of the classes
        place = 1 + chance_below(seed, 1, width - 1)
        for at in range(length):
            bin = sequence[at]
            key = sums[bin * width + place] / sums[bin * width + WEIGHT]
            insert_in_order(counts.keys, sequence, at, key, bin)

    only = 1 + chance_below(seed, 0, length - 1) if random_cut else BEST_CUT
    best, n_left, blank_last, left_weight = -1.0, 0, 0, 0.0
    has_blanks = counts.rows[BLANK] > 0 and not is_unordered and length > 2
    for skipped in range(1 + has_blanks):  # blanks go left with the lowest numbers, or else right
        worth, count = _best_cut(
            sequence[skipped:length], totals, counts, len(rows), least_rows, only
        )
        if worth > best:
            best, n_left, blank_last = worth, count, skipped
    for at in range(length):
        bin = sequence[at]
        counts.rows[np.uint64(bin)] = 0
        left_weight += sums[np.uint64(bin * width + WEIGHT)] * (0 <= at - blank_last < n_left)
        for place in range(width):
            sums[np.uint64(bin * width + place)] = 0
        if blank_last:
            sequence[at] = sequence[at + 1] if at + 1 < length else BLANK
    return best, n_left, length, left_weight


@inlined
def _best_cut(
    sequence: Longs, totals: Floats, counts: Counts, n_rows: int, least_rows: int, only: int
) -> tuple[float, int]:
    width, sums, left = len(totals), counts.sums, counts.left
    for place in range(1, width):
        left[place] = 0
    best, n_left, left_rows, left_weight, left_first = -1.0, 0, 0, 0.0, 0.0
    for at in range(len(sequence)):
        bin = np.uint64(sequence[at])
        left_rows += counts.rows[bin]
        if n_rows - left_rows < least_rows:
            break
        cell = sums[bin * np.uint64(width) :]
        left_weight += cell[WEIGHT]
        left_first += cell[1]  # the only S of an amount, kept out of the loop
        left_squares, right_squares = left_first**2, (totals[1] - left_first) ** 2
        for place in range(2, width):
            left[place] += cell[place]
            left_squares += left[place] ** 2
            right_squares += (totals[place] - left[place]) ** 2
        right_weight = totals[WEIGHT] - left_weight
        worth = (left_squares * right_weight + right_squares * left_weight) / (
            left_weight * right_weight
        )
        is_allowed = (
            (left_rows >= least_rows) & (right_weight > 0) & ((only == BEST_CUT) | (only == at + 1))
        )
        is_better = is_allowed & (worth > best)
        best, n_left = worth if is_better else best, at + 1 if is_better else n_left
    return best, n_left
