"""Small matrix products.

A table's layers are so small that BLAS would spend as long packing its operands as multiplying
them. Here nothing is packed: a tile of the result stays in registers while it is summed.
"""

from tercet.arrays import Floats32, Ints
from tercet.network.layout import LANES, PAIR
from tercet.numerics import simd
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import Vector, load_like, multiply_add


@subroutine
def add_product(base: Floats32, a: Floats32, b: Floats32, out: Floats32) -> None:
    """`out = base + a @ b`. `a` may have any strides; the rows of the others are whole vectors."""
    compile_as_written()
    last = len(a) - 1
    for r in range(0, len(a), 6):
        # A short final tile does its last row several times over.
        rows = (
            r,
            min(r + 1, last),
            min(r + 2, last),
            min(r + 3, last),
            min(r + 4, last),
            min(r + 5, last),
        )
        for column in range(0, b.shape[1] - LANES, PAIR):
            _add_tile(base, a, b, out, rows, column, simd.splat_pair(b, 0))
        if b.shape[1] % PAIR:
            _add_tile(base, a, b, out, rows, b.shape[1] - LANES, simd.splat(b, 0))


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
    """The columns from `column` that fill `strip`. Six rows of two vectors fit 16 registers."""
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


@subroutine
def add_looked_up(slots: Ints, weights: Floats32, sums: Floats32) -> None:
    """`sums += indicators @ weights`, where `slots` lists each row's indicators that are 1."""
    compile_as_written()
    pair = simd.splat_pair(sums, 0)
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
    pair = simd.splat_pair(deltas, 0)
    for column in range(0, deltas.shape[1], PAIR):
        for row in range(len(deltas)):
            delta = load_like(pair, deltas, (row, column))
            for place in range(slots.shape[1]):
                cell = (slots[row, place], column)
                if cell[0] >= 0:
                    simd.store(gradient, cell, load_like(pair, gradient, cell) + delta)


@subroutine
def add_rows(base: Floats32, rows: Floats32, out: Floats32) -> None:
    """`out[0] = base[0] + rows.sum(axis=0)`."""
    compile_as_written()
    pair = simd.splat_pair(rows, 0)
    for column in range(0, rows.shape[1], PAIR):
        total = load_like(pair, base, (0, column))
        for row in range(len(rows)):
            total += load_like(pair, rows, (row, column))
        simd.store(out, (0, column), total)


@subroutine
def transpose(source: Floats32, target: Floats32) -> None:
    """Put `source.T` in the first rows and columns of `target`."""
    compile_as_written()
    in_vectors = len(source) // LANES * LANES
    for row in range(0, in_vectors, LANES):
        for column in range(source.shape[1]):
            simd.store(target, (column, row), simd.load_down(source, (row, column)))
    for row in range(in_vectors, len(source)):
        for column in range(source.shape[1]):
            target[column, row] = source[row, column]
