"""Kernel values between rows and a panel's members, and weighted sums of them."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.numerics.aligned import aligned_empty
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel, subroutine
from tercet.numerics.simd import (
    Vector,
    exp2_unchecked,
    lanes,
    load,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
    tanh,
    total,
    where_above,
)
from tercet.svm.products import inner_products
from tercet.svm.rows import PackedRows, Panel

KERNEL_NAMES = ("rbf", "linear", "poly", "sigmoid")
RBF, LINEAR, POLY, SIGMOID = range(4)

LOG2_E = math.log2(math.e)
LEAST_POWER = -90.0  # of 2, for an RBF value: times a small weight, it is still no denormal
KERNEL_COST = 16  # of turning an inner product into a kernel value, in multiplications
FEWEST_AT_ONCE, MOST_AT_ONCE = 32, 96  # rows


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


@inlined
def _kernel_of(function: Kernel, products: Vector, norm: float, norms: Vector) -> Vector:
    """Kernel values from inner products. `norm` and `norms` are the squared lengths."""
    compile_as_written()
    if function.kind == RBF:
        scale = function.gamma * LOG2_E
        power = multiply_add(products, 2 * scale, multiply_add(norms, -scale, -scale * norm))
        # Lengths that overflow give NaN, which stands for a great distance.
        return exp2_unchecked(minimum(maximum(power, LEAST_POWER), 0.0))
    if function.kind == LINEAR:
        return products
    base = multiply_add(products, function.gamma, function.coef0)
    if function.kind == SIGMOID:
        return tanh(base)
    value, degree = where_above(base, base, 1.0, 1.0), function.degree
    while degree:
        if degree & 1:
            value *= base
        base *= base
        degree >>= 1
    return value


@subroutine
def apply_kernel(function: Kernel, products: Array, norm: float, norms: Array, count: int) -> None:
    """Turn a row's inner products into kernel values."""
    compile_as_written()
    for at in range(0, count, lanes(products)):
        store(products, at, _kernel_of(function, load(products, at), norm, load(norms, at)))


@kernel
def kernel_values(
    function: Kernel, rows: PackedRows, chosen: Longs, panel: Panel, count: int, out: Array
) -> None:
    """`out[line, member] = K(chosen[line], member)` for `count` members: whole strips."""
    compile_as_written()
    inner_products(rows, chosen, panel, count, out)
    for line in range(len(chosen)):
        apply_kernel(function, out[line], rows.norms[chosen[line]], panel.norms, count)


def scratch_for(rows: PackedRows, panel: Panel) -> Array:
    """Space for the kernel values of as many rows as are taken at once.

    Many rows repay fetching a wide panel. With a narrow one, few keep their values in cache.
    """
    lines = min(max(FEWEST_AT_ONCE, rows.width // 4 * 4), MOST_AT_ONCE, max(len(rows.norms), 1))
    return aligned_empty(lines, len(panel.norms), dtype=panel.norms.dtype)


@kernel
def add_sums(
    function: Kernel,
    rows: PackedRows,
    chosen: Longs,
    panel: Panel,
    weights: Array,
    scratch: Array,
    sums: Floats,
) -> None:
    """Add to `sums[line]` the weighted sum of row `chosen[line]`'s kernel values."""
    compile_as_written()
    for first in range(0, len(chosen), len(scratch)):
        some = chosen[first : first + len(scratch)]
        inner_products(rows, some, panel, len(weights), scratch)
        for line in range(len(some)):
            norm, summed = rows.norms[some[line]], splat(weights, 0.0)
            for at in range(0, len(weights), lanes(weights)):
                values = _kernel_of(
                    function, load(scratch, (line, at)), norm, load(panel.norms, at)
                )
                summed = multiply_add(values, load(weights, at), summed)
            sums[first + line] += total(summed)
