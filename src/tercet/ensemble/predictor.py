"""Adding up what the trees say about each row.

Rows are binned a block at a time. Small trees are then *replayed*: each split in turn is put to
all the rows at once, as comparisons of bytes. Deep trees, and a handful of rows, are *walked*.
Either way a row's leaves are added in the order of the trees, so the sums are the same.
"""

import math

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.ensemble.lanes import common_bits, minus, plus, where_at_most, where_equal
from tercet.ensemble.nodes import LEAF, NARROW_BYTES, NO_SET, goes_right
from tercet.ensemble.trees import FlatTrees
from tercet.numerics.aligned import LINE_BYTES, aligned_empty
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.numerics.simd import Vector, lanes, load, splat, store
from tercet.runtime.threads import run_blocks

FEWEST_REPLAYED = 32  # rows
REPLAYED_ROWS = 2048  # in a block, whose bins and places stay in the cache
WALKED_ROWS = 8192  # in a block: so many, since each block brings every tree into the cache
THREAD_STEPS = 50_000  # rows times trees, to repay a further thread
WALKS = 512  # that take their steps in turn, so that none waits for its next node
_FEW_ROWS = np.arange(FEWEST_REPLAYED)


def sum_trees(trees: FlatTrees, matrix: Floats, n_threads: int) -> Floats:
    """(rows, scores): the sum of the leaves that each row reaches."""
    n_rows = len(matrix)
    scores = np.zeros((n_rows, trees.n_scores))
    if n_rows < FEWEST_REPLAYED:
        add_leaves(trees, trees.roots, trees.binning.apply(matrix), _FEW_ROWS[:n_rows], scores)
        return scores

    def add_block(start: int, stop: int) -> None:
        rows = matrix[start:stop]
        if trees.are_small:
            scores[start:stop] = _replayed(trees, rows).T
        else:
            bins = trees.binning.apply(rows)
            add_leaves(trees, trees.roots, bins, np.arange(len(rows)), scores[start:stop])

    most = REPLAYED_ROWS if trees.are_small else WALKED_ROWS
    n_threads = max(1, min(n_threads, n_rows * len(trees) // THREAD_STEPS))
    n_blocks = n_threads * math.ceil(n_rows / (n_threads * most))
    run_blocks(add_block, n_rows, 64 * math.ceil(n_rows / (64 * n_blocks)), n_threads)
    return scores


def _replayed(trees: FlatTrees, matrix: Floats) -> Floats:
    """(scores, rows). The bytes are padded to whole vectors."""
    n_features, length = len(trees.binning.columns), len(matrix) + -len(matrix) % LINE_BYTES
    room = aligned_empty(1 + n_features * (1 + NARROW_BYTES), length, dtype=np.uint8)
    bins = trees.binning.apply(matrix, out=room[1 : 1 + n_features])
    singletons = room[1 + n_features :].reshape(n_features, NARROW_BYTES, length)
    sums = np.zeros((trees.n_scores, len(matrix)))
    tests = (trees.roots, trees.nodes, trees.splits, trees.sets, trees.features_with_sets)
    _replay(bins, *tests, *trees.leaf_values, room[0], singletons, sums)
    return sums


def add_leaves(trees: FlatTrees, roots: Ints, bins: Array, rows: Longs, scores: Floats) -> None:
    """Add the leaves of some trees to some of the binned rows. `roots` ends with one too many."""
    leaves, walks = (
        (trees.value_starts, trees.value_scores, trees.values),
        np.empty((3, WALKS), np.uint32),
    )
    _walk(bins, rows, roots, trees.nodes, trees.sets, *leaves, walks, scores)


@kernel
def _replay(
    bins: Array,
    roots: Ints,
    nodes: Array,
    splits: Longs,
    sets: Array,
    features_with_sets: Longs,
    tree_scores: Ints,
    node_values: Floats,
    places: Array,
    singletons: Array,
    sums: Floats,
) -> None:
    """`places` holds the node that each row has reached, counted from the root.

    For a feature that is split into sets, `singletons` holds each row's bin as a set of its own.
    """
    for feature in features_with_sets:
        for byte in range(NARROW_BYTES):
            column, bits = bins[feature], singletons[feature, byte]
            for row in range(len(places)):
                bits[row] = (column[row] >> 3 == byte) << (column[row] & 7)
    for tree in range(len(tree_scores)):
        root = roots[tree]
        for row in range(0, len(places), lanes(places)):
            store(places, row, splat(places, 0))
        # A tree has one more leaf than it has splits.
        for at in splits[(root - tree) // 2 : (roots[tree + 1] - tree - 1) // 2]:
            node = nodes[at]
            here, left = at - root, splat(places, node.left - root)
            right = plus(left, 1)
            if node.set == NO_SET:
                column, first_left = bins[node.feature], 1 - node.blank_left
                last_left = node.cut - first_left  # as in `partition`
                for row in range(0, len(places), lanes(places)):
                    cells = minus(load(column, row), first_left)
                    _move(places, row, here, where_at_most(cells, last_left, left, right))
            else:
                bits, members = singletons[node.feature], sets[node.set]
                a, b, c, d = members[0], members[1], members[2], members[3]
                for row in range(0, len(places), lanes(places)):
                    shared = common_bits(load(bits, (0, row)), a)
                    shared = plus(shared, common_bits(load(bits, (1, row)), b))
                    shared = plus(shared, common_bits(load(bits, (2, row)), c))
                    shared = plus(shared, common_bits(load(bits, (3, row)), d))
                    _move(places, row, here, where_equal(shared, 0, right, left))
        own, values = sums[tree_scores[tree]], node_values[root:]
        for row in range(len(own)):
            own[row] += values[places[row]]


@inlined
def _move(places: Array, row: int, here: int, children: Vector) -> None:
    reached = load(places, row)
    store(places, row, where_equal(reached, here, children, reached))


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
    while tree < len(roots) - 1 and len(rows):
        n_walks = n_going = 0
        while n_walks < WALKS and tree < len(roots) - 1:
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
