"""The best split of one feature, from its cumulative cells.

A leaf with gradient G and hessian H takes Newton's step -G / (H + l2), which lowers the loss in
proportion to G² / (H + l2). A split's gain is its two sides' sum of that, less the node's own.
Everything here is in the units of the packed sums.
"""

from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.ensemble.bins import BLANK
from tercet.ensemble.chance import chance_below
from tercet.ensemble.lanes import bit_fields, largest
from tercet.ensemble.nodes import SET_BYTES, put_in_set
from tercet.ensemble.sums import Packing, count_of, gradient_of, hessian_of
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import lanes, maximum, multiply_add, total, where_above

BEST_CUT = -1  # in place of a seed for a random one
OVERREAD = 16  # cells past the end of a histogram that a vector may load
_BIN_NUMBERS = np.arange(OVERREAD, dtype=np.int64)

SPLIT = np.dtype(
    [
        ("worth", np.float64),
        *((name, np.int64) for name in ("feature", "left")),
        *((name, np.int32) for name in ("cut", "blank_left")),
    ]
)


class Terms(NamedTuple):
    """What the splits of one node are judged by."""

    packing: Packing
    l2: float
    category_l2: float
    least_rows: int
    least_hessian: int
    ample_hessian: int  # so much that it must come from at least `least_rows`
    sums: int  # the node's
    low: float  # the bounds that monotone constraints put on its steps
    high: float


@inlined
def step_of(sums: int, terms: Terms) -> Any:
    step = -gradient_of(sums, terms.packing) / (hessian_of(sums, terms.packing) + terms.l2)
    return min(max(step, terms.low), terms.high)


@inlined
def worth_of(sums: int, step: float, terms: Terms) -> Any:
    """Twice what `step` takes off the loss: G² / (H + l2), unless a bound has shortened it."""
    curvature = hessian_of(sums, terms.packing) + terms.l2
    return -step * (2 * gradient_of(sums, terms.packing) + curvature * step)


@inlined
def _is_enough(sums: int, terms: Terms) -> Any:
    hessian = hessian_of(sums, terms.packing)
    has_rows = count_of(sums, terms.packing) >= terms.least_rows
    return (has_rows & (hessian >= terms.least_hessian)) | (hessian >= terms.ample_hessian)


@inlined
def find_cut(
    cells: Longs, terms: Terms, feature: int, direction: int, seed: int, best: Any
) -> None:
    """Put the feature's best cut in the record `best`, if it is better than the one there.

    With a `direction`, the steps must rise (1) or fall (-1).
    """
    blanks = cells[BLANK]
    is_bounded = direction != 0 or terms.low > -np.inf or terms.high < np.inf
    for blank_left in range(1, -1 if blanks else 0, -1):
        moved = 0 if blank_left else blanks
        first, stop = _allowed_cuts(cells, moved, terms)
        if first < stop and seed != BEST_CUT:
            first += chance_below(seed, 0, stop - first)
            stop = first + 1
        elif first + 1 < stop and not is_bounded:
            first = _scan(cells, moved, first, stop, terms)
            stop = first + 1
        for cut in range(first, stop):
            left = cells[cut] - moved
            left_step, right_step = step_of(left, terms), step_of(terms.sums - left, terms)
            worth = worth_of(left, left_step, terms) + worth_of(
                terms.sums - left, right_step, terms
            )
            if worth > best.worth and direction * (right_step - left_step) >= 0:
                best.worth, best.feature, best.left = worth, feature, left
                best.cut, best.blank_left = cut, blank_left


@inlined
def _allowed_cuts(cells: Longs, moved: int, terms: Terms) -> tuple[int, int]:
    """The range of cuts that leave enough on each side, by two bisections."""
    first = stop = -1  # the last cut known to leave too little on the left; enough on the right
    size = len(cells)
    while size > 1:
        half = size // 2
        first += half * (not _is_enough(cells[np.uint64(first + half)] - moved, terms))
        stop += half * _is_enough(terms.sums + moved - cells[np.uint64(stop + half)], terms)
        size -= half
    return first + 1, stop + 1


@inlined
def _scan(cells: Longs, moved: int, first: int, stop: int, terms: Terms) -> int:
    """The first of the cuts with the highest gain. Each lane keeps the best that it has met.

    With curvatures a and b on the two sides, the gain goes as d² / (a b), where d is how far the
    left side's gradient is from its share, a / (a + b), of the node's. The upper half of a cell
    stands for its gradient: the few bits of the hessian there come to less than one unit.
    """
    packing, cuts = terms.packing, bit_fields(_BIN_NUMBERS, 0, 0, -1) + first
    left_rest = terms.l2 - hessian_of(moved, packing)
    both = hessian_of(terms.sums, packing) + 2 * terms.l2
    slope, hessian_mask = -(terms.sums >> 32) / both, (1 << packing.hessian_bits) - 1
    best, best_cuts = cuts * 0 - 1, cuts
    for cut in range(first, stop, 2 * lanes(cells)):
        left = bit_fields(cells, cut, packing.count_bits, hessian_mask) + left_rest
        excess = multiply_add(left, slope, bit_fields(cells, cut, 32, -1) - (moved >> 32))
        gain = where_above(stop, cuts, excess * excess / (left * (both - left)), 0)
        best_cuts = maximum(where_above(gain, best, cuts, 0), best_cuts)
        best, cuts = maximum(gain, best), cuts + 2 * lanes(cells)
    lowest = largest(where_above(largest(best), best, -np.inf, 0 - best_cuts))
    return int(total(0 - lowest)) // (2 * lanes(cells))


@subroutine
def sort_categories(cells: Longs, terms: Terms, keys: Floats, bins: Array, ordered: Longs) -> int:
    """Lay out the bins that hold rows as a numeric feature, in the order of their steps.

    The best split into two sets is a cut in that order. `ordered` gets cumulative cells after an
    empty blank one, `bins` the bin behind each, and their number is returned.
    """
    compile_as_written()
    count, before = 1, 0
    for bin in range(len(cells)):
        sums, before = cells[bin] - before, cells[bin]
        if sums:
            curvature = hessian_of(sums, terms.packing) + terms.category_l2
            key = gradient_of(sums, terms.packing) / curvature
            insert_in_order(keys[1:], bins[1:], count - 1, key, bin)
            count += 1
    ordered[0] = 0
    for place in range(1, count):
        bin = bins[place]
        ordered[place] = ordered[place - 1] + cells[bin] - (cells[bin - 1] if bin else 0)
    return count


@inlined
def insert_in_order(keys: Floats, bins: Array, count: int, key: float, bin: int) -> None:
    """One step of an insertion sort, after the `count` bins that are in order already."""
    place = count
    while place > 0 and keys[place - 1] > key:
        keys[place], bins[place] = keys[place - 1], bins[place - 1]
        place -= 1
    keys[place], bins[place] = key, bin


@inlined
def fill_set(members: Array, bins: Array, n_left: int, left_is_larger: bool) -> None:
    """The first `n_left` of `bins` go left. Those that the node lacks join the larger side."""
    for byte in range(SET_BYTES):
        members[byte] = 255 * left_is_larger
    for place in range(len(bins)):
        put_in_set(members, bins[place], place < n_left)
