"""Kernel values between rows and a panel's members, and weighted sums of them."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel, subroutine
from tercet.numerics.simd import (
    Vector,
    exp2,
    lanes,
    load,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
    tanh,
    total,
)
from tercet.svm.rows import DENSE, STRIP_VECTORS, WIDE, PackedRows, Panel, aligned, column_of

KERNEL_NAMES = ("rbf", "linear", "poly", "sigmoid")
RBF, LINEAR, POLY, SIGMOID = range(4)

LOG2_E = math.log2(math.e)
ROWS_AT_ONCE = 32  # enough to repay fetching a strip, few enough for their values to stay in cache

type Triple = tuple[Vector, Vector, Vector]  # half a strip


class Kernel(NamedTuple):
    kind: int
    gamma: float
    coef0: float
    degree: int

    @classmethod
    def named(cls, name: str, gamma: float, coef0: float, degree: int) -> Kernel:
        return cls(KERNEL_NAMES.index(name), float(gamma), float(coef0), int(degree))

    @property
    def allows_centring(self) -> bool:
        """Whether moving the origin leaves the multipliers as they are."""
        return self.kind in (RBF, LINEAR)


def float32_rounding(function: Kernel, norms: Array) -> Floats:
    """About how far float32 puts out the kernel values of rows with these squared lengths."""
    kind, gamma, coef0, degree = function
    size = norms.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        if kind == POLY:
            size = degree * (gamma * size + abs(coef0)) ** degree
        elif kind != LINEAR:
            size = 1 + 2 * gamma * size
    return 2.0**-24 * size


class Expansion(NamedTuple):
    """Weighted sums of kernel values, taken over runs of a panel's members.

    Run `r` is the members from `bounds[r]` to `bounds[r + 1]`, a whole number of vectors. Weighted
    by `weights[w]`, it goes into sum number `targets[r, w]`.
    """

    panel: Panel
    weights: Array
    bounds: Longs
    targets: Longs


@inlined
def _add_scaled(sums: Triple, scale: float, cells: Array, at: int) -> Triple:
    step = lanes(cells)
    return (
        multiply_add(scale, load(cells, at), sums[0]),
        multiply_add(scale, load(cells, at + step), sums[1]),
        multiply_add(scale, load(cells, at + 2 * step), sums[2]),
    )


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
def _four_rows_by_strip(
    rows: PackedRows, chosen: Longs, cells: Array, at: int, out: Array, line: int
) -> None:
    """The same for four dense rows, half a strip at a time: twelve sums fill the registers."""
    strip, zero = STRIP_VECTORS * lanes(out), splat(out, 0.0)
    values, width = rows.values, rows.width
    a, b = chosen[line] * width, chosen[line + 1] * width
    c, d = chosen[line + 2] * width, chosen[line + 3] * width
    for half in range(0, strip, strip // 2):
        sums_a = sums_b = sums_c = sums_d = (zero, zero, zero)
        for column in range(width):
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


@subroutine
def apply_kernel(function: Kernel, products: Array, norm: float, norms: Array, count: int) -> None:
    """Turn inner products into kernel values. `norm` and `norms` are the squared lengths."""
    compile_as_written()
    if function.kind == RBF:
        scale = function.gamma * LOG2_E
        for at in range(0, count, lanes(products)):
            lengths = multiply_add(load(norms, at), -scale, -scale * norm)
            power = multiply_add(load(products, at), 2 * scale, lengths)
            # Lengths that overflow give NaN, which stands for a great distance.
            store(products, at, exp2(minimum(maximum(power, -1e4), 0.0)))
    elif function.kind != LINEAR:
        for at in range(0, count, lanes(products)):
            base = multiply_add(load(products, at), function.gamma, function.coef0)
            if function.kind == SIGMOID:
                value = tanh(base)
            else:
                value, degree = splat(products, 1.0), function.degree
                while degree:
                    if degree & 1:
                        value *= base
                    base *= base
                    degree >>= 1
            store(products, at, value)


@kernel
def kernel_values(
    function: Kernel, rows: PackedRows, chosen: Longs, panel: Panel, count: int, out: Array
) -> None:
    """`out[line, member] = K(chosen[line], member)` for `count` members: whole strips."""
    compile_as_written()
    if rows.storage != WIDE:
        in_fours = len(chosen) // 4 * 4 if rows.storage == DENSE else 0
        for at in range(0, count, STRIP_VECTORS * lanes(out)):
            for line in range(0, in_fours, 4):
                _four_rows_by_strip(rows, chosen, panel.values, at, out, line)
            for line in range(in_fours, len(chosen)):
                _one_row_by_strip(rows, chosen[line], panel.values, at, out, line)
    for line in range(len(chosen)):
        if rows.storage == WIDE:
            _one_row_by_columns(rows, chosen[line], panel, out[line])
        apply_kernel(function, out[line], rows.norms[chosen[line]], panel.norms, count)


def scratch_for(n_rows: int, expansion: Expansion) -> Array:
    """Room for the kernel values of as many rows as are taken at once."""
    lines, count = min(n_rows, ROWS_AT_ONCE), len(expansion.panel.norms)
    return aligned(lines * count, expansion.weights).reshape(lines, count)


@inlined
def run_sum(expansion: Expansion, values: Array, run: int, weighting: int) -> float:
    """One run of a row's kernel values, under one line of weights."""
    even = odd = splat(values, 0.0)  # two sums, so that neither waits
    for at in range(expansion.bounds[run], expansion.bounds[run + 1], lanes(values)):
        weight = load(expansion.weights, (weighting, at))
        even, odd = odd, multiply_add(load(values, at), weight, even)
    return float(total(even + odd))


def add_sums(
    function: Kernel, rows: PackedRows, chosen: Longs, expansion: Expansion, sums: Floats
) -> None:
    """Add to `sums[line]` the expansion's value at row `chosen[line]`."""
    _add_sums(function, rows, chosen, expansion, scratch_for(len(chosen), expansion), sums)


@kernel
def _add_sums(
    function: Kernel,
    rows: PackedRows,
    chosen: Longs,
    expansion: Expansion,
    scratch: Array,
    sums: Floats,
) -> None:
    compile_as_written()
    targets = expansion.targets
    for first in range(0, len(chosen), ROWS_AT_ONCE):
        some = chosen[first : first + ROWS_AT_ONCE]
        kernel_values(function, rows, some, expansion.panel, scratch.shape[1], scratch)
        for run in range(len(targets)):
            for line in range(len(some)):
                for weighting in range(len(expansion.weights)):
                    part = run_sum(expansion, scratch[line], run, weighting)
                    sums[first + line, targets[run, weighting]] += part
