"""A node as the kernels hold it, and the one rule that sends a row left or right."""

from typing import Any

import numpy as np

from tercet.arrays import Array
from tercet.ensemble.bins import BLANK
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine

LEAF = -1  # as a feature
NO_SET = -1
SET_BYTES = 32  # a set of bins has a bit for each, in the order of `packbits(bitorder="little")`
NARROW_BYTES = 4
NARROW_BINS = 8 * NARROW_BYTES  # a feature has no more bins if it is split into sets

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
def put_in_set(members: Array, bin: int, is_member: bool) -> None:
    bit = 1 << (bin % 8)
    members[bin // 8] = (members[bin // 8] & ~bit) | (bit * is_member)


@inlined
def is_past_cut(bin: int, cut: int, blank_left: int) -> Any:
    return (bin > cut) | ((bin == BLANK) & (blank_left == 0))


@inlined
def goes_right(node: Any, sets: Array, bin: int) -> Any:
    """For a row that has `bin` in the node's feature."""
    if node.set == NO_SET:
        return is_past_cut(bin, node.cut, node.blank_left)
    return holds(sets, node.set, bin) == 0


@subroutine
def partition(nodes: Array, at: int, sets: Array, bins: Array, rows: Array, parted: Array) -> Any:
    """Copy `rows` to `parted`, those that go left at a node first, and return their number.

    Each row is written to both ends, and the wrong copy is overwritten, so nothing branches.
    """
    compile_as_written()
    which, cut, blank_left = nodes[at].set, nodes[at].cut, nodes[at].blank_left
    column = bins[nodes[at].feature]
    left: Any = 0
    last = len(rows) - 1
    if which == NO_SET:
        first_left = np.uint8(1 - blank_left)  # taking it away wraps a blank around to the right
        last_left = np.uint8(cut - first_left)
        for place in range(len(rows)):
            parted[np.uint64(left)] = parted[np.uint64(last - place + left)] = row = rows[place]
            left += np.uint8(column[row] - first_left) <= last_left
    else:
        members = 0
        for byte in range(NARROW_BYTES):
            members |= sets[which, byte] << 8 * byte
        for place in range(len(rows)):
            parted[np.uint64(left)] = parted[np.uint64(last - place + left)] = row = rows[place]
            left += members >> column[row] & 1
    return left
