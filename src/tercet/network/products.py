"""Small matrix products.

A table's layers are so small that BLAS would spend as long packing its operands as multiplying
them. Here nothing is packed: a tile of the result stays in registers while it is summed.
"""

from typing import Any

import numpy as np

from tercet.arrays import Floats32, Ints
from tercet.network.layout import LANES, PAIR
from tercet.numerics import simd
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import Vector, add_neighbours, load_like, multiply_add

TILE_VECTORS = 4 if LANES == 16 else 2  # six rows of them fit AVX-512's 32 registers, or AVX2's 16


@subroutine
def add_product(base: Floats32, a: Floats32, b: Floats32, out: Floats32) -> None:
    """`out = base + a @ b`. `a` may have any strides; the rows of the others are whole vectors."""
    compile_as_written()
    whole = b.shape[1] // (TILE_VECTORS * LANES) * (TILE_VECTORS * LANES)
    for column in range(0, whole, TILE_VECTORS * LANES):
        _add_strip(base, a, b, out, column, simd.wide_zero(b, TILE_VECTORS))
    if b.shape[1] - whole >= PAIR:
        _add_strip(base, a, b, out, whole, simd.wide_zero(b, 2))
    if b.shape[1] % PAIR:
        _add_strip(base, a, b, out, b.shape[1] - LANES, simd.wide_zero(b, 1))


@inlined
def _add_strip(
    base: Floats32, a: Floats32, b: Floats32, out: Floats32, column: int, strip: Vector
) -> None:
    """The columns from `column` that fill `strip`."""
    compile_as_written()
    last = len(a) - 1
    in_sixes = (len(a) + 1) // 6 * 6  # a tile that is one row short does its last row twice
    for r in range(0, in_sixes, 6):
        rows = (
            _row(r, last),
            _row(r + 1, last),
            _row(r + 2, last),
            _row(r + 3, last),
            _row(r + 4, last),
            _row(r + 5, last),
        )
        _add_tile(base, a, b, out, rows, column, strip)
    for r in range(in_sixes, len(a), 2):
        _add_low_tile(base, a, b, out, (_row(r, last), _row(r + 1, last)), column, strip)


@inlined
def _row(wanted: int, last: int) -> Any:
    """Unsigned, so that no index is tested for counting from the end."""
    return np.uintp(min(wanted, last))


@inlined
def _add_tile(
    base: Floats32,
    a: Floats32,
    b: Floats32,
    out: Floats32,
    rows: tuple[int, ...],
    column: int,
    strip: Vector,
) -> None:
    """Six rows of a strip."""
    compile_as_written()
    r0, r1, r2, r3, r4, r5 = rows
    sum0 = load_like(strip, base, (r0, column))
    sum1 = load_like(strip, base, (r1, column))
    sum2 = load_like(strip, base, (r2, column))
    sum3 = load_like(strip, base, (r3, column))
    sum4 = load_like(strip, base, (r4, column))
    sum5 = load_like(strip, base, (r5, column))
    for k in range(a.shape[1]):
        factors = load_like(strip, b, (k, column))
        sum0 = multiply_add(a[r0, k], factors, sum0)
        sum1 = multiply_add(a[r1, k], factors, sum1)
        sum2 = multiply_add(a[r2, k], factors, sum2)
        sum3 = multiply_add(a[r3, k], factors, sum3)
        sum4 = multiply_add(a[r4, k], factors, sum4)
        sum5 = multiply_add(a[r5, k], factors, sum5)
    simd.store(out, (r0, column), sum0)
    simd.store(out, (r1, column), sum1)
    simd.store(out, (r2, column), sum2)
    simd.store(out, (r3, column), sum3)
    simd.store(out, (r4, column), sum4)
    simd.store(out, (r5, column), sum5)


@inlined
def _add_low_tile(
    base: Floats32,
    a: Floats32,
    b: Floats32,
    out: Floats32,
    rows: tuple[int, int],
    column: int,
    strip: Vector,
) -> None:
    """The same for two rows: those left over, or all that an output layer has."""
    compile_as_written()
    r0, r1 = rows
    sum0, sum1 = load_like(strip, base, (r0, column)), load_like(strip, base, (r1, column))
    for k in range(a.shape[1]):
        factors = load_like(strip, b, (k, column))
        sum0, sum1 = multiply_add(a[r0, k], factors, sum0), multiply_add(a[r1, k], factors, sum1)
    simd.store(out, (r0, column), sum0)
    simd.store(out, (r1, column), sum1)


@subroutine
def add_looked_up(slots: Ints, weights: Floats32, sums: Floats32) -> None:
    """`sums += indicators @ weights`, where `slots` lists each row's indicators that are 1."""
    compile_as_written()
    pair = simd.wide_zero(sums, 2)
    for column in range(0, sums.shape[1], PAIR):
        for row in range(len(sums)):
            total = load_like(pair, sums, (row, column))
            for place in range(slots.shape[1]):
                if slots[row, place] >= 0:
                    total += load_like(pair, weights, (slots[row, place], column))
            simd.store(sums, (row, column), total)


@subroutine
def add_scattered(slots: Ints, deltas: Floats32, gradient: Floats32) -> None:
    """`gradient += indicators.T @ deltas`."""
    compile_as_written()
    pair = simd.wide_zero(deltas, 2)
    for column in range(0, deltas.shape[1], PAIR):
        for row in range(len(deltas)):
            delta = load_like(pair, deltas, (row, column))
            for place in range(slots.shape[1]):
                cell = (slots[row, place], column)
                if cell[0] >= 0:
                    simd.store(gradient, cell, load_like(pair, gradient, cell) + delta)


@subroutine
def add_rows(rows: Floats32, out: Floats32) -> None:
    """`out[0] += rows.sum(axis=0)`."""
    compile_as_written()
    pair = simd.wide_zero(rows, 2)
    for column in range(0, rows.shape[1], PAIR):
        total = load_like(pair, out, (0, column))
        for row in range(len(rows)):
            total += load_like(pair, rows, (row, column))
        simd.store(out, (0, column), total)


@subroutine
def set_dots(biases: Floats32, weights: Floats32, rows: Floats32, out: Floats32) -> None:
    """`out = weights @ rows.T + biases.T`. `rows` is read up to whole vectors, both ways."""
    compile_as_written()
    for row in range(0, len(rows), LANES):
        for unit in range(len(weights)):
            dots = simd.splat(rows, 0)
            for first in range(row, row + LANES, 8):  # once or twice
                earlier = dots
                dots = add_neighbours(
                    _four_dots(weights, unit, rows, first),
                    _four_dots(weights, unit, rows, first + 4),
                )
            dots = dots if LANES == 8 else add_neighbours(earlier, dots)
            simd.store(out, (unit, row), dots + biases[0, unit])


@inlined
def _four_dots(weights: Floats32, unit: int, rows: Floats32, first: int) -> Vector:
    """Each quarter of the result adds up to one row's inner product with the unit's weights."""
    compile_as_written()
    sum0 = sum1 = sum2 = sum3 = simd.splat(rows, 0)
    for column in range(0, rows.shape[1], LANES):
        factors = simd.load(weights, (unit, column))
        sum0 = multiply_add(simd.load(rows, (first, column)), factors, sum0)
        sum1 = multiply_add(simd.load(rows, (first + 1, column)), factors, sum1)
        sum2 = multiply_add(simd.load(rows, (first + 2, column)), factors, sum2)
        sum3 = multiply_add(simd.load(rows, (first + 3, column)), factors, sum3)
    return add_neighbours(add_neighbours(sum0, sum1), add_neighbours(sum2, sum3))


@subroutine
def transpose(source: Floats32, target: Floats32) -> None:
    """`target = source.T`, both read and written up to whole vectors, both ways."""
    compile_as_written()
    for row in range(0, source.shape[0], LANES):
        for column in range(0, source.shape[1], LANES):
            simd.transpose_block(source, (row, column), target, (column, row))


@subroutine
def clear(flat: Floats32, start: int, stop: int) -> None:
    """Zero whole vectors."""
    compile_as_written()
    for index in range(start, stop, LANES):
        simd.store(flat, index, simd.splat(flat, 0))
