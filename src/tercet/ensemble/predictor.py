"""Adding up what the trees say about each row."""

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.ensemble.nodes import LEAF, goes_right
from tercet.ensemble.trees import FlatTrees
from tercet.numerics.jit import kernel


def sum_trees(trees: FlatTrees, matrix: Floats, n_threads: int) -> Floats:
    """(rows, scores): the sum of the leaves that each row reaches."""
    scores = np.zeros((len(matrix), trees.n_scores))
    leaves = (trees.value_starts, trees.value_scores, trees.values)
    _walk(trees.binning.apply(matrix), trees.roots, trees.nodes, trees.sets, *leaves, scores)
    return scores


@kernel
def _walk(
    bins: Array,
    roots: Ints,
    nodes: Array,
    sets: Array,
    starts: Ints,
    to: Ints,
    values: Floats,
    scores: Floats,
) -> None:
    for root in roots[:-1]:
        for row in range(len(scores)):
            at = root
            while nodes[at].feature != LEAF:
                node = nodes[at]
                at = node.left + goes_right(node, sets, bins[node.feature, row])
            for entry in range(starts[at], starts[at + 1]):
                scores[row, to[entry]] += values[entry]
