"""Adding up what the trees say about each row.

Rows are binned a block at a time. Small trees are then *replayed*: each split in turn is put to
all the rows at once, as comparisons of bytes. Deep trees, and a handful of rows, are *walked*.
"""


import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.ensemble.nodes import LEAF, goes_right
from tercet.ensemble.trees import FlatTrees
from tercet.numerics.jit import kernel
from tercet.runtime.threads import run_blocks

WALKED_ROWS = 8192  # in a block: so many, since each block brings every tree into the cache
LANES = 64  # rows or trees that are walked in step, so that none waits for its next node


def sum_trees(trees: FlatTrees, matrix: Floats, n_threads: int) -> Floats:
    """(rows, scores): the sum of the leaves that each row reaches."""
    scores = np.zeros((len(matrix), trees.n_scores))

    def walk(start: int, stop: int) -> None:
        bins = trees.binning.apply(matrix[start:stop])
        _walk(
            bins,
            np.arange(stop - start),
            trees.roots[:-1],
            *_arrays(trees),
            np.empty((3, LANES), np.uint32),
            scores[start:stop],
        )

    run_blocks(walk, len(matrix), WALKED_ROWS, n_threads)
    return scores


def add_tree(trees: FlatTrees, tree: int, bins: Array, rows: Array, scores: Floats) -> None:
    """Add one tree's leaves to the scores of some of the binned rows."""
    _walk(
        bins,
        rows,
        trees.roots[tree : tree + 1],
        *_arrays(trees),
        np.empty((3, LANES), np.uint32),
        scores,
    )


def _arrays(trees: FlatTrees) -> tuple[Array, ...]:
    return trees.nodes, trees.sets, trees.value_starts, trees.value_scores, trees.values


@kernel
def _walk(
    bins: Array,
    rows: Array,
    roots: Ints,
    nodes: Array,
    sets: Array,
    starts: Ints,
    to: Ints,
    values: Floats,
    lanes: Array,
    scores: Floats,
) -> None:
    for root in roots:
        for row in rows:
            at = root
            while nodes[at].feature != LEAF:
                node = nodes[at]
                at = node.left + goes_right(node, sets, bins[node.feature, row])
            for entry in range(starts[at], starts[at + 1]):
                scores[row, to[entry]] += values[entry]
