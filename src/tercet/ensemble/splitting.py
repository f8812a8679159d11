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
from tercet.numerics.simd import lanes, load, splat, total, where_above

BEST_CUT = -1  # in place of a seed for a random one
OVERREAD = 16  # cells past the end of a histogram that a vector may load
_BIN_NUMBERS = np.arange(256 + OVERREAD, dtype=np.float32)

SPLIT = np.dtype(
    [("worth", np.float64), ("left", np.int64), ("cut", np.int32), ("blank_left", np.int32)]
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


@subroutine
def find_cut(cells: Longs, terms: Terms, direction: int, seed: int, found: Array, at: int) -> None:
    """Put the best cut in `found[at]`. With a `direction`, the steps must rise (1) or fall (-1)."""
    compile_as_written()
    best, blanks = found[at], cells[BLANK]
    best.worth = -np.inf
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
                best.worth, best.left, best.cut, best.blank_left = worth, left, cut, blank_left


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
    """The first of the cuts with the highest gain. Each lane keeps the best that it has met."""
    packing, numbers = terms.packing, _BIN_NUMBERS
    gradient_shift, hessian_mask = (
        packing.count_bits + packing.hessian_bits,
        2**packing.hessian_bits - 1,
    )
    moved_gradient, gradient = gradient_of(moved, packing), gradient_of(terms.sums, packing)
    left_rest = terms.l2 - hessian_of(moved, packing)
    right_most = terms.l2 + hessian_of(moved, packing) + hessian_of(terms.sums, packing)
    best, best_cuts = splat(numbers, -1), splat(numbers, first)
    for cut in range(first, stop, lanes(numbers)):
        left = bit_fields(cells, cut, gradient_shift, -1) - moved_gradient
        hessians = bit_fields(cells, cut, packing.count_bits, hessian_mask)
        right, left_curve, right_curve = (
            gradient - left,
            hessians + left_rest,
            right_most - hessians,
        )
        worth = (left * left * right_curve + right * right * left_curve) / (
            left_curve * right_curve
        )
        cuts = load(numbers, cut)
        worth = where_above(stop, cuts, worth, -1)
        best_cuts = where_above(worth, best, cuts, best_cuts)
        best = where_above(worth, best, worth, best)
    lowest = largest(where_above(largest(best), best, -np.inf, 0 - best_cuts))
    return int(total(0 - lowest)) // lanes(numbers)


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
