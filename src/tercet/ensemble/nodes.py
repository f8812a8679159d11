"""A node as the kernels hold it, and the one rule that sends a row left or right."""

from typing import Any

import numpy as np

from tercet.arrays import Array
from tercet.ensemble.bins import BLANK
from tercet.numerics.jit import inlined

LEAF = -1  # as a feature
NO_SET = -1
SET_BYTES = 32  # a set of bins has a bit for each, in the order of `packbits(bitorder="little")`

NODE = np.dtype(
    [
        ("feature", np.int32),
        ("left", np.int32),
        ("set", np.int32),
        ("cut", np.uint8),
        ("blank_left", np.uint8),
    ],
    align=True,
)


@inlined
def holds(sets: Array, which: int, bin: int) -> Any:
    return (sets[which, bin // 8] >> (bin % 8)) & 1


@inlined
def include(sets: Array, which: int, bin: int) -> None:
    sets[which, bin // 8] |= 1 << (bin % 8)


@inlined
def is_past_cut(bin: int, cut: int, blank_left: int) -> Any:
    return (bin > cut) | ((bin == BLANK) & (blank_left == 0))


@inlined
def goes_right(node: Any, sets: Array, bin: int) -> Any:
    """For a row that has `bin` in the node's feature."""
    if node.set == NO_SET:
        return is_past_cut(bin, node.cut, node.blank_left)
    return holds(sets, node.set, bin) == 0
