"""Adding up what the trees say about each row.

Rows are binned a block at a time. Small trees are then *replayed*: each split in turn is put to
all the rows at once, as comparisons of bytes. Deep trees, and a handful of rows, are *walked*.
Either way a row's leaves are added in the order of the trees, so the sums are the same.
"""

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.ensemble.nodes import LEAF, NARROW_BINS, NO_SET, goes_right
from tercet.ensemble.trees import FlatTrees
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import kernel
from tercet.runtime.threads import run_blocks

FEWEST_REPLAYED = 32  # rows
REPLAYED_ROWS = 2048  # in a block, whose bins and places stay in the cache
WALKED_ROWS = 8192  # in a block: so many, since each block brings every tree into the cache
THREAD_STEPS = 200_000  # rows times trees, to repay a further thread
WALKS = 512  # that take their steps in turn, so that none waits for its next node


def sum_trees(trees: FlatTrees, matrix: Floats, n_threads: int) -> Floats:
    """(rows, scores): the sum of the leaves that each row reaches."""
    n_rows = len(matrix)
    scores = np.zeros((n_rows, trees.n_scores))
    replays = n_rows >= FEWEST_REPLAYED and trees.are_small

    def add_block(start: int, stop: int) -> None:
        bins = trees.binning.apply(matrix[start:stop])
        if replays:
            sums, places = (
                np.zeros((trees.n_scores, stop - start)),
                np.empty(stop - start, np.uint8),
            )
            _replay(bins, trees.roots, trees.nodes, trees.sets, *trees.leaf_values, places, sums)
            scores[start:stop] = sums.T
        else:
            add_leaves(trees, trees.roots[:-1], bins, np.arange(stop - start), scores[start:stop])

    share = max(-(-n_rows // n_threads), THREAD_STEPS // (len(trees) + 1), FEWEST_REPLAYED)
    run_blocks(add_block, n_rows, min(share, REPLAYED_ROWS if replays else WALKED_ROWS), n_threads)
    return scores


def add_leaves(trees: FlatTrees, roots: Ints, bins: Array, rows: Longs, scores: Floats) -> None:
    """Add the leaves of the trees at `roots` to the scores of some of the binned rows."""
    leaves = (trees.value_starts, trees.value_scores, trees.values)
    _walk(
        bins, rows, roots, trees.nodes, trees.sets, *leaves, np.empty((3, WALKS), np.uint32), scores
    )


@kernel
def _replay(
    bins: Array,
    roots: Ints,
    nodes: Array,
    sets: Array,
    tree_scores: Ints,
    node_values: Floats,
    places: Array,
    sums: Floats,
) -> None:
    """`places` holds the node that each row has reached, counted from the root."""
    for tree in range(len(tree_scores)):
        root = roots[tree]
        for row in range(len(places)):
            places[row] = 0
        for at in range(root, roots[tree + 1]):
            node = nodes[at]
            if node.feature == LEAF:
                continue
            column, here, left = bins[node.feature], np.uint8(at - root), np.uint8(node.left - root)
            if node.set == NO_SET:
                first_left, last_left = np.uint8(1 - node.blank_left), node.cut
                for row in range(len(places)):
                    is_right = (column[row] < first_left) | (column[row] > last_left)
                    child = np.uint8(left + is_right)
                    places[row] = max(places[row], np.uint8(child * (places[row] == here)))
            else:
                others = np.uint32(0)
                for byte in range(NARROW_BINS // 8):
                    others = np.uint32(others | (255 - sets[node.set, byte]) << (8 * byte))
                for row in range(len(places)):
                    is_right = (others & np.uint32(1 << (column[row] % NARROW_BINS))) != 0
                    child = np.uint8(left + is_right)
                    places[row] = max(places[row], np.uint8(child * (places[row] == here)))
        own, values = sums[tree_scores[tree]], node_values[root:]
        for row in range(len(places)):
            own[row] += values[places[row]]


@kernel
def _walk(
    bins: Array,
    rows: Longs,
    roots: Ints,
    nodes: Array,
    sets: Array,
    value_starts: Ints,
    value_scores: Ints,
    values: Floats,
    walks: Array,
    scores: Floats,
) -> None:
    """There is a walk for each tree and row. `going` lists those that are not yet at a leaf."""
    compile_as_written()
    reached, row_of, going = walks[0], walks[1], walks[2]
    tree = place = 0
    while tree < len(roots) and len(rows):
        n_walks = n_going = 0
        while n_walks < WALKS and tree < len(roots):
            reached[n_walks], row_of[n_walks], going[n_going] = roots[tree], rows[place], n_walks
            n_going += nodes[roots[tree]].feature != LEAF
            n_walks, place = n_walks + 1, place + 1
            if place == len(rows):
                tree, place = tree + 1, 0
        while n_going:
            n_left = 0
            for walk in going[:n_going]:
                node = nodes[reached[walk]]
                bin = bins[np.uint32(node.feature), row_of[walk]]
                child = np.uint32(node.left + goes_right(node, sets, bin))
                reached[walk], going[np.uint64(n_left)] = child, walk
                n_left += nodes[child].feature != LEAF
            n_going = n_left
        for walk in range(n_walks):
            leaf = reached[walk]
            for entry in range(value_starts[leaf], value_starts[leaf + 1]):
                scores[row_of[walk], value_scores[entry]] += values[entry]
