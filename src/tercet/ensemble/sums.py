"""A gradient, a hessian and a count of rows in one int64, so that one addition sums all three.

The gradient is in the highest bits and the count in the lowest. Gradient and hessian are whole
numbers of units, which are chosen for each tree so that the sums over all rows fit. Whole numbers
add up alike in any order, so the result does not depend on the threads.

On a tall table the count has too few bits for a large node, and wraps around. It is only needed
to tell whether a side has enough rows, and a large hessian tells that as well.
"""

from typing import Any, NamedTuple

from tercet.numerics.jit import inlined

FIELD_BITS = 30  # the most for a hessian; a gradient has two more, one of them for its sign
TALL_COUNT_BITS = 12


class Packing(NamedTuple):
    count_bits: int
    hessian_bits: int
    gradient_bits: int


def packing_for(n_rows: int, min_samples_leaf: int) -> Packing:
    needed = max(TALL_COUNT_BITS, min_samples_leaf.bit_length() + 1)
    count_bits = n_rows.bit_length() if n_rows < 2**14 else min(n_rows.bit_length(), needed)
    hessian_bits = min(FIELD_BITS, (62 - count_bits) // 2)
    return Packing(count_bits, hessian_bits, hessian_bits + 2)


@inlined
def packed_row(gradient: Any, hessian: Any, packing: Packing) -> Any:
    return (((gradient << packing.hessian_bits) + hessian) << packing.count_bits) + 1


@inlined
def gradient_of(sums: int, packing: Packing) -> Any:
    return sums >> (packing.count_bits + packing.hessian_bits)


@inlined
def hessian_of(sums: int, packing: Packing) -> Any:
    return (sums >> packing.count_bits) & ((1 << packing.hessian_bits) - 1)


@inlined
def count_of(sums: int, packing: Packing) -> Any:
    return sums & ((1 << packing.count_bits) - 1)
