"""The splits of binary trees, listed in the order in which the kernels take them."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.numerics.jit import kernel

NONE = -1
LEFT, BOTH, RIGHT = 1, 0, -1  # the way that a row goes at a split

SPLIT = np.dtype(
    [
        ("left_share", np.float64),  # of the training weight that reached it
        ("cover", np.float64),  # the product of the shares of its column's branches above it
        ("node", np.int32),
        ("column", np.int32),
        ("depth", np.int32),
        ("left_leaf", np.int32),  # a node, or NONE if that child is a split too
        ("right_leaf", np.int32),
        ("parent", np.int32),  # this and `earlier` are places in the list, or NONE
        ("earlier", np.int32),  # the nearest split above it on the same column
        ("side", np.int8),  # of its parent: LEFT or RIGHT
        ("earlier_side", np.int8),
        ("n_columns", np.int32),  # that are tested down to here; at a root, on its fullest path
    ],
    align=True,
)


class BinaryNodes(NamedTuple):
    """One entry a node, for any number of trees."""

    column: Ints  # negative at a leaf
    left: Ints
    right: Ints
    left_share: Floats


def list_splits(nodes: BinaryNodes, roots: Ints, n_splits: int, reach: Floats) -> Array:
    """The SPLITs of some trees, each before its children. Sets each of their nodes' `reach`.

    A node's reach is its share of its tree's training weight.
    """
    splits = np.empty(n_splits, SPLIT)
    _list_splits(nodes, roots, np.empty((n_splits + 1, 2), np.int32), splits, reach)
    return splits


@kernel
def _list_splits(
    nodes: BinaryNodes, roots: Ints, waiting: Ints, splits: Array, reach: Floats
) -> None:
    place = 0
    for root in roots:
        reach[root], first = 1.0, place
        waiting[0, 0], waiting[0, 1], n_waiting = root, NONE, int(nodes.column[root] >= 0)
        while n_waiting:
            n_waiting -= 1
            node, parent, split = waiting[n_waiting, 0], waiting[n_waiting, 1], splits[place]
            split.node, split.column, split.parent = node, nodes.column[node], parent
            split.left_share = nodes.left_share[node]
            split.depth, split.n_columns, split.side = 0, 0, LEFT
            if parent != NONE:
                above = splits[parent]
                split.depth = above.depth + 1
                split.n_columns = above.n_columns if above.depth else 1
                split.side = LEFT if node == nodes.left[above.node] else RIGHT

            earlier, side = parent, split.side
            while earlier != NONE and splits[earlier].column != split.column:
                earlier, side = splits[earlier].parent, splits[earlier].side
            split.earlier, split.earlier_side, split.cover = earlier, side, 1.0
            if earlier == NONE:
                split.n_columns += 1
                splits[first].n_columns = max(splits[first].n_columns, split.n_columns)
            else:
                share = splits[earlier].left_share
                split.cover = splits[earlier].cover * (share if side == LEFT else 1 - share)

            left, right = nodes.left[node], nodes.right[node]
            reach[left] = reach[node] * split.left_share
            reach[right] = reach[node] - reach[left]
            split.left_leaf = left if nodes.column[left] < 0 else NONE
            split.right_leaf = right if nodes.column[right] < 0 else NONE
            for child in (right, left):
                if nodes.column[child] >= 0:
                    waiting[n_waiting, 0], waiting[n_waiting, 1] = child, place
                    n_waiting += 1
            place += 1
