"""The steps that go over every row once for each tree: its gradient, and whether it is drawn."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats32, Longs
from tercet.ensemble.sums import Packing, packed_row
from tercet.numerics.hints import compile_apart, compile_as_written
from tercet.numerics.jit import subroutine
from tercet.numerics.simd import exp2, lanes, load, log, maximum, splat, store, total, where_above

BLOCK_ROWS = 256  # floats are summed a block at a time, and threads share out whole blocks
LINKS = ("identity", "logistic", "softmax")
IDENTITY, LOGISTIC, SOFTMAX = range(len(LINKS))
LOG2_E = 1 / math.log(2)
DITHER_STEPS = 2**16


class Residuals(NamedTuple):
    """A value for each row, padded to whole blocks."""

    targets: Floats32  # class codes, or amounts
    weights: Floats32  # 0 for a row that is held out
    scores: Floats32  # (scores, rows)
    log_totals: Floats32  # of the softmax, at the start of the round
    gradients: Floats32
    hessians: Floats32
    block_sums: Floats32  # (blocks, 2): of the gradients' sizes, and of the hessians


@subroutine
def find_gradients(rows: Residuals, link: int, which: int, start: int, stop: int) -> None:
    """The loss's derivatives by the score `which`."""
    compile_as_written()
    scores, zeros = rows.scores, splat(rows.scores, 0)
    own_class = 1 if link == LOGISTIC else which
    for block in range(start, stop, BLOCK_ROWS):
        gradient_sum = hessian_sum = zeros
        for row in range(block, block + BLOCK_ROWS, lanes(scores)):
            if link == SOFTMAX and which == 0:
                highest, exp_total = load(scores, (0, row)), zeros
                for other in range(1, len(scores)):
                    highest = maximum(highest, load(scores, (other, row)))
                for other in range(len(scores)):
                    exp_total += exp2((load(scores, (other, row)) - highest) * LOG2_E)
                store(rows.log_totals, row, highest + log(exp_total))
            expected, target = load(scores, (which, row)), load(rows.targets, row)
            weight = hessian = load(rows.weights, row)
            if link != IDENTITY:
                if link == LOGISTIC:
                    expected = 1 / (1 + exp2(expected * -LOG2_E))
                else:
                    expected = exp2((expected - load(rows.log_totals, row)) * LOG2_E)
                target = where_above((target - own_class) * (target - own_class), 0.5, zeros, 1)
                hessian = weight * maximum(expected * (1 - expected), 1e-7)
            gradient = weight * (expected - target)
            store(rows.gradients, row, gradient)
            store(rows.hessians, row, hessian)
            gradient_sum += maximum(gradient, 0 - gradient)
            hessian_sum += hessian
        rows.block_sums[block // BLOCK_ROWS, 0] = total(gradient_sum)
        rows.block_sums[block // BLOCK_ROWS, 1] = total(hessian_sum)


@subroutine
def draw_rows(
    gradients: Floats32,
    hessians: Floats32,
    units: tuple[float, float],
    packing: Packing,
    seed: int,
    drawn_chances: int,
    first_row: int,
    lots: Array,
    packed: Longs,
    order: Array,
) -> tuple[int, int]:
    """Pack a shard's rows and list the drawn ones first in `order`. Give their number and sums.

    Rounding to whole units is random, so that many small values do not all round down to 0.
    """
    compile_apart()
    per_gradient, per_hessian = np.float32(units[0]), np.float32(units[1])
    last_chance, n_drawn, sums = np.uint32(drawn_chances - 1), 0, 0
    for place in range(len(packed)):
        luck = np.uint32(lots[place] * np.uint32(seed | 1))
        dither = np.float32(np.int32(luck & (DITHER_STEPS - 1))) / np.float32(DITHER_STEPS)
        gradient = np.int32(np.floor(gradients[place] * per_gradient + dither))
        hessian = np.int32(hessians[place] * per_hessian + dither)
        is_drawn = (luck <= last_chance) & (hessians[place] > 0)
        packed[place] = packed_row(np.int64(gradient), np.int64(hessian), packing) * is_drawn
        n_drawn, sums, order[place] = n_drawn + is_drawn, sums + packed[place], first_row + place
    if n_drawn < len(packed):
        left, last = 0, len(packed) - 1
        for place in range(len(packed)):
            order[np.uint64(left)] = order[np.uint64(last - place + left)] = first_row + place
            left += packed[place] != 0
    return n_drawn, sums
