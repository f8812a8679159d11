"""Inner products between rows and a panel's members."""

import numpy as np

from tercet.arrays import Array, Longs
from tercet.numerics.hints import compile_as_written, prefetch
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import Vector, lanes, load, multiply_add, splat, store
from tercet.numerics.views import matrix
from tercet.svm.rows import DENSE, STRIP_VECTORS, WIDE, PackedRows, Panel, column_of

type Triple = tuple[Vector, Vector, Vector]  # half a strip

BAND_COLUMNS = 128  # of half a strip: they stay in the first cache while every row passes over them


@subroutine
def inner_products(rows: PackedRows, chosen: Longs, panel: Panel, count: int, out: Array) -> None:
    """`out[line, member] = chosen[line] . member` for `count` members: whole strips."""
    compile_as_written()
    if rows.storage == WIDE:
        for line in range(len(chosen)):
            _one_row_by_columns(rows, chosen[line], panel, out[line])
        return
    in_fours = len(chosen) // 4 * 4 if rows.storage == DENSE else 0
    for at in range(0, count, STRIP_VECTORS * lanes(out)):
        if in_fours:
            _dense_rows_by_strip(rows, chosen[:in_fours], panel.values, at, out)
        for line in range(in_fours, len(chosen)):
            _one_row_by_strip(rows, chosen[line], panel.values, at, out, line)


@inlined
def _add_scaled(sums: Triple, scale: float, cells: Array, at: int) -> Triple:
    step = lanes(cells)
    return (
        multiply_add(scale, load(cells, at), sums[0]),
        multiply_add(scale, load(cells, at + step), sums[1]),
        multiply_add(scale, load(cells, at + 2 * step), sums[2]),
    )


@inlined
def _load_triple(out: Array, line: int, at: int) -> Triple:
    step = lanes(out)
    return load(out, (line, at)), load(out, (line, at + step)), load(out, (line, at + 2 * step))


@inlined
def _store_triple(out: Array, line: int, at: int, sums: Triple) -> None:
    store(out, (line, at), sums[0])
    store(out, (line, at + lanes(out)), sums[1])
    store(out, (line, at + 2 * lanes(out)), sums[2])


@inlined
def _one_row_by_strip(
    rows: PackedRows, row: int, cells: Array, at: int, out: Array, line: int
) -> None:
    """Inner products of one row with the strip whose first member is `at`."""
    strip, zero = STRIP_VECTORS * lanes(out), splat(out, 0.0)
    left = right = (zero, zero, zero)
    start = rows.starts[row]
    for entry in range(start, rows.starts[row + 1]):
        value = rows.values[np.uint64(entry)]
        cell = at * rows.width + column_of(rows, start, entry) * strip
        left = _add_scaled(left, value, cells, cell)
        right = _add_scaled(right, value, cells, cell + strip // 2)
    _store_triple(out, line, at, left)
    _store_triple(out, line, at + strip // 2, right)


@inlined
def _dense_rows_by_strip(
    rows: PackedRows, chosen: Longs, cells: Array, at: int, out: Array
) -> None:
    """The same for dense rows, four by half a strip at a time: twelve sums fill the registers."""
    strip, zero = STRIP_VECTORS * lanes(out), splat(out, 0.0)
    values, width = rows.values, rows.width
    by_vector = matrix(cells, 0, len(cells) // lanes(out), lanes(out), lanes(out))
    share = min(width, BAND_COLUMNS) * STRIP_VECTORS * 2 // len(chosen) + 1
    for first in range(0, max(width, 1), BAND_COLUMNS):
        stop = min(first + BAND_COLUMNS, width)
        ahead = (at * width + stop * strip) // lanes(out)
        for half in range(0, strip, strip // 2):
            for line in range(0, len(chosen), 4):
                for _ in range(share if width > BAND_COLUMNS else 0):  # fetch the next band
                    prefetch(by_vector, ahead, 0)
                    ahead += 1
                a, b = chosen[line] * width, chosen[line + 1] * width
                c, d = chosen[line + 2] * width, chosen[line + 3] * width
                sums_a = sums_b = sums_c = sums_d = (zero, zero, zero)
                if first:
                    sums_a = _load_triple(out, line, at + half)
                    sums_b = _load_triple(out, line + 1, at + half)
                    sums_c = _load_triple(out, line + 2, at + half)
                    sums_d = _load_triple(out, line + 3, at + half)
                for column in range(first, stop):
                    cell = at * width + column * strip + half
                    sums_a = _add_scaled(sums_a, values[np.uint64(a + column)], cells, cell)
                    sums_b = _add_scaled(sums_b, values[np.uint64(b + column)], cells, cell)
                    sums_c = _add_scaled(sums_c, values[np.uint64(c + column)], cells, cell)
                    sums_d = _add_scaled(sums_d, values[np.uint64(d + column)], cells, cell)
                _store_triple(out, line, at + half, sums_a)
                _store_triple(out, line + 1, at + half, sums_b)
                _store_triple(out, line + 2, at + half, sums_c)
                _store_triple(out, line + 3, at + half, sums_d)


@inlined
def _one_row_by_columns(rows: PackedRows, row: int, panel: Panel, out: Array) -> None:
    """Inner products in wide storage, visiting only the members that share a column."""
    for member in range(len(out)):
        out[member] = 0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        value, column = rows.values[entry], rows.columns[entry]
        for cell in range(np.uint64(panel.starts[column]), np.uint64(panel.starts[column + 1])):
            out[np.uint32(panel.members[cell])] += value * panel.values[cell]
