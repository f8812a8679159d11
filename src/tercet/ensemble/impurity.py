"""The best split of one feature in a forest's tree, by the Gini index or by squared error.

Both are lowest where the sum over the two sides of `sum(S ** 2) / W` is highest. W is a side's
weight. For amounts S is its weighted sum, and for classes there is an S for the weight of each.

Most of a deep tree's nodes have few rows and few classes. So a node numbers only the classes that
it holds, and a search visits only the bins that it fills. Rows are summed as whole numbers, since
a run of additions to one bin is then twice as quick.

A node with many classes and few rows in each keeps no sum for each bin and class. It *chains* each
bin's rows together, and moves them across the cut one by one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.ensemble.bins import BLANK
from tercet.ensemble.chance import chance_below
from tercet.ensemble.lanes import FLAGS, nonzero_flags
from tercet.ensemble.splitting import BEST_CUT, insert_in_order
from tercet.numerics.jit import inlined

SIZE = 0  # the place of a bin's first sum, a weight and a count of rows; the others are its S
TOTAL_WEIGHT = 2**30  # the most that the rows' weights may add up to before they are rounded up
AMOUNT_UNITS = 2**31  # in an amount of 1, which is the largest
CHAINED_WIDTH = 12  # a node with no more totals never chains its rows
LINK_COST = 4  # of moving a row, in sums

# What a row adds to its bin: `size` to the first sum, and `amount` to the sum at `place`.
ENTRY = np.dtype([("size", np.int64), ("amount", np.int64), ("place", np.uint64)])


class Counts(NamedTuple):
    """One feature of one node. `is_filled` and `sums` are all 0 between searches."""

    is_filled: Array  # (256,) of uint8
    sums: Longs  # for each bin, as many as the node has totals
    right: Longs
    keys: Floats
    links: Ints  # for each of the node's rows, 1 + the one before it in its chain, or 0


@inlined
def size_of(weight: int) -> Any:
    return (weight << 32) + 1


@inlined
def weight_of(size: int) -> Any:
    return size >> 32


@inlined
def search_feature(
    bins: Array,
    step: int,
    rows: Array,
    entries: Array,
    totals: Longs,
    counts: Counts,
    sequence: Longs,
    n_bins: int,
    is_unordered: bool,
    least_rows: int,
    seed: int,
    random_cut: bool,
) -> tuple[float, int, int, int]:
    """Lay out the filled bins in `sequence`, and give the best cut in it.

    A row's bin is `bins[row * step]`. The result is the cut's worth, the number of bins on its
    left, the number of all, and the size of its left. The worth is -1 if no cut is allowed.
    """
    width, sums = len(totals), counts.sums
    is_chained = width > CHAINED_WIDTH and LINK_COST * len(rows) < n_bins * width
    is_chained &= not is_unordered
    if is_chained:  # a bin's second sum is then 1 + its last row
        width = 2
        for at in range(len(rows)):
            bin = bins[rows[at] * np.uint64(step)]
            counts.is_filled[bin], counts.links[at] = 1, sums[2 * bin + 1]
            sums[2 * bin] += entries[at].size
            sums[2 * bin + 1] = at + 1
    else:
        for at in range(len(rows)):
            bin, entry = bins[rows[at] * np.uint64(step)], entries[at]
            first = bin * np.uint64(width)
            counts.is_filled[bin] = 1
            sums[first] += entry.size
            sums[first + entry.place] += entry.amount

    length = 0
    for start in range(0, n_bins, FLAGS):
        filled = nonzero_flags(counts.is_filled, start)
        while filled:
            found = np.uint64(start + trailing_zeros(filled))
            sequence[np.uint64(length)], counts.is_filled[found] = found, 0
            filled, length = filled & (filled - 1), length + 1
    if is_unordered:  # by the mean amount, or by the share of one of the classes
        place = 1 + chance_below(seed, 1, width - 1)
        for at in range(length):
            cell = sequence[at] * width
            key = sums[cell + place] / weight_of(sums[cell + SIZE])
            insert_in_order(counts.keys, sequence, at, key, sequence[at])

    only = 1 + chance_below(seed, 0, length - 1) if random_cut else BEST_CUT
    best, n_left, left_size, blank_last = -1.0, 0, 0, 0
    has_blanks = sequence[0] == BLANK and not is_unordered and length > 2
    for skipped in range(1 + has_blanks):  # blanks go left with the lowest numbers, or else right
        kept = -1 if skipped < has_blanks else 0
        worth, count, size = _best_cut(
            sequence[skipped:length], entries, totals, counts, width, least_rows, only, kept
        )
        if worth > best:
            best, n_left, left_size, blank_last = worth, count, size, skipped
    if has_blanks:
        for place in range(width):
            sums[place] = 0
    if blank_last:
        for at in range(length):
            sequence[at] = sequence[at + 1] if at + 1 < length else BLANK
    return best, n_left, length, left_size


@inlined
def _best_cut(
    sequence: Longs,
    entries: Array,
    totals: Longs,
    counts: Counts,
    width: int,
    least_rows: int,
    only: int,
    kept: int,
) -> tuple[float, int, int]:
    """Move each bin of `sequence` to the left in turn. Only the bits `kept` stay in its sums."""
    sums, right, is_chained = counts.sums, counts.right, width < len(totals)
    chained_left = chained_right = 0  # the sums of squares
    for place in range(1, len(totals)):
        right[place] = totals[place]
        chained_right += totals[place] * totals[place]
    all_size, all_amount = totals[SIZE], totals[1]
    best: Any = 0
    n_left: Any = 0
    best_size = size = amount = 0
    for at in range(len(sequence)):
        cell = np.uint64(sequence[at] * width)
        size += _take(sums, cell, kept)
        second = _take(sums, cell + np.uint64(1), kept)
        if is_chained:
            while second:
                row = np.uint64(second - 1)
                own, moved = entries[row].place, entries[row].amount
                chained_left += moved * (2 * (totals[own] - right[own]) + moved)
                chained_right -= moved * (2 * right[own] - moved)
                right[own] -= moved
                second = counts.links[row]
            left_squares, right_squares = float(chained_left), float(chained_right)
        else:
            amount += second  # an amount's only S
            left_squares, right_squares = float(amount) ** 2, float(all_amount - amount) ** 2
            for place in range(2, width):
                right[place] -= _take(sums, cell + np.uint64(place), kept)
                left_squares += float(totals[place] - right[place]) ** 2
                right_squares += float(right[place]) ** 2
        left_weight, right_weight = float(weight_of(size)), float(weight_of(all_size - size))
        worth = (left_squares * right_weight + right_squares * left_weight) / (
            left_weight * right_weight
        )
        has_rows = min(np.int32(size), np.int32(all_size - size)) >= least_rows
        is_allowed = has_rows & ((only == BEST_CUT) | (only == at + 1))
        # The bits of positive floats are in the same order, and they compare without a branch.
        rank = (np.float64(worth).view(np.int64) + 1) * is_allowed
        is_better = -np.int64(rank > best)
        n_left ^= (n_left ^ (at + 1)) & is_better
        best_size ^= (best_size ^ size) & is_better
        best = max(best, rank)
    return np.int64(best - 1).view(np.float64) if best else -1.0, n_left, best_size


@inlined
def _take(sums: Longs, cell: Any, kept: int) -> Any:
    value = sums[cell]
    sums[cell] = value & kept
    return value
