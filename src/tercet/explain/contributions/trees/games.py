"""A tree or an ensemble as a game whose players are the columns."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.ensemble import FlatTrees
from tercet.ensemble.nodes import NO_SET, goes_right, is_past_cut
from tercet.explain.contributions.trees.quadrature import (
    ROWS,
    GaussRules,
    LeafValues,
    PathState,
    add_shapley_values,
    aligned_floats,
    point_counts,
)
from tercet.explain.contributions.trees.splits import BOTH, LEFT, RIGHT, BinaryNodes, list_splits
from tercet.numerics.jit import kernel
from tercet.tree import TreeStructure
from tercet.tree.routing import BLEND, LEAF, Router, child_for

GROUP_SPLITS = 8_192  # trees are taken in groups of about this size, whose `ways` stay in the cache
SPLIT_COST, POINT_COST = 27, 16  # operations for one row: at a split, and for each of its points
FEWEST_POINTS = 2  # exact where no more than four columns act together

type Route = Callable[[Array, Array], None]  # given SPLITs, it fills in the ways of ROWS rows


class TreeGame:
    """`router(rows)` gives the `Route` of ROWS coded rows."""

    def __init__(
        self,
        nodes: BinaryNodes,
        bounds: Ints,
        leaves: LeafValues,
        n_scores: int,
        router: Callable[[Floats], Route],
        budget: float = math.inf,
    ) -> None:
        """Tree t has the nodes from its root, `bounds[t]`, up to `bounds[t + 1]`.

        If exact values would take more operations a row than `budget`, fewer points are used.
        """
        self.leaves, self.router = leaves, router
        splits_before = (bounds - np.arange(len(bounds))) // 2
        _, firsts = np.unique(splits_before[:-1] // GROUP_SPLITS, return_index=True)
        reach = np.zeros(len(nodes.column))
        groups = [
            list_splits(nodes, bounds[a:b].copy(), splits_before[b] - splits_before[a], reach)
            for a, b in pairwise([*firsts, len(bounds) - 1])
        ]
        self.groups = [splits for splits in groups if len(splits)]
        points = np.concat([[1], *map(point_counts, self.groups)])
        while points.max() > FEWEST_POINTS and (SPLIT_COST + POINT_COST * points).sum() > budget:
            points = points.clip(max=points.max() - 1)
        self.rules = GaussRules.of_sizes(points)
        self.depth = max((splits["depth"].max() + 1 for splits in self.groups), default=1)
        masses = leaves.values * reach.repeat(np.diff(leaves.starts))
        self.expected = np.bincount(leaves.scores, masses, n_scores)  # with no column known

    def shapley_values(self, matrix: Floats, weights: Floats) -> Floats:
        """(rows, columns), of each row's sum of the scores times its `weights` (rows, scores)."""
        found = np.empty(matrix.shape)
        path = PathState.empty(self.depth, self.rules.points.shape[1])
        ways = np.empty((max(map(len, self.groups), default=0), ROWS), np.int8)
        parts, own_weights = (aligned_floats(each.shape[1], ROWS) for each in (matrix, weights))
        for first in range(0, len(matrix), ROWS):
            rows = np.arange(first, first + ROWS).clip(max=len(matrix) - 1)  # the last row repeats
            route, own_weights[:], parts[:] = self.router(matrix[rows]), weights[rows].T, 0
            for splits in self.groups:
                route(splits, ways)
                add_shapley_values(splits, ways, self.leaves, own_weights, self.rules, path, parts)
            found[rows] = parts.T
        return found


def affordable_trees(trees: FlatTrees, budget: float) -> int:
    """How many of the first trees have an estimate within `budget` operations a row."""
    costs = trees.roots[1:] / 2 * (SPLIT_COST + POINT_COST * (FEWEST_POINTS + 1))
    return int(np.count_nonzero(costs <= budget))


def ensemble_game(trees: FlatTrees, n_trees: int, budget: float) -> TreeGame:
    """Of the sum of the first `n_trees`."""
    left, right = trees.left.copy(), trees.left + (trees.column != LEAF)
    nodes = BinaryNodes(trees.column, left, right, trees.weight[left] / trees.weight)
    leaves = LeafValues(trees.value_starts.copy(), trees.value_scores.copy(), trees.values.copy())
    sets = trees.sets.copy()

    def router(rows: Floats) -> Route:
        bins = trees.binning.apply(rows)
        return lambda splits, ways: _route_bins(splits, trees.nodes, sets, bins, ways)

    return TreeGame(nodes, trees.roots[: n_trees + 1], leaves, trees.n_scores, router, budget)


@kernel
def _route_bins(splits: Array, nodes: Array, sets: Array, bins: Array, ways: Array) -> None:
    for place in range(len(splits)):
        node, way = nodes[splits[place].node], ways[place]
        own_bins, cut, blank_left = bins[node.feature], node.cut, node.blank_left
        if node.set == NO_SET:  # a loop of its own, which is vectorised
            for row in range(ROWS):
                way[row] = RIGHT if is_past_cut(own_bins[row], cut, blank_left) else LEFT
        else:
            for row in range(ROWS):
                way[row] = LEFT + (RIGHT - LEFT) * goes_right(node, sets, own_bins[row])


def tree_game(tree: TreeStructure) -> TreeGame:
    """A test on categories becomes several splits, each of which halves its branches.

    One more branch, of no training weight, is for a row that stays at the test.
    """
    left = tree.child_offsets[:-1].clip(max=len(tree) - 1)
    # For each node: the tree's own node that it stands for, its children, its left share, and the
    # first of the tree's own nodes that a row reaches by going right.
    table = np.column_stack([np.arange(len(tree)), left, left + 1, tree.shares[left], left + 1])
    rows, is_leaf = table.tolist(), (tree.column == LEAF).tolist()

    def new_node(source: int, leaf: bool) -> int:
        rows.append([source, 0, 0, 0.0, 0])
        is_leaf.append(leaf)
        return len(rows) - 1

    tests_categories = (tree.column != LEAF) & (tree.n_categories[tree.column] > 0)
    for test in np.flatnonzero(tests_categories).tolist():
        children = range(tree.child_offsets[test], tree.child_offsets[test + 1])
        stay = new_node(test, leaf=True), 0.0
        waiting = [(test, [stay, *((child, tree.shares.item(child)) for child in children)])]
        while waiting:
            node, branches = waiting.pop()
            halves = branches[: len(branches) // 2], branches[len(branches) // 2 :]
            pair = [half[0][0] if len(half) == 1 else new_node(test, leaf=False) for half in halves]
            waiting += [each for each in zip(pair, halves, strict=True) if len(each[1]) > 1]
            on_left, on_right = (sum(share for _, share in half) for half in halves)
            rows[node][1:] = *pair, on_left / (on_left + on_right), halves[1][0][0]

    table = np.array(rows).T
    source, left, right, pivot = table[[0, 1, 2, 4]].astype(np.int32, order="C")
    column = np.where(is_leaf, np.int32(LEAF), tree.column[source])
    outputs = tree.node_outputs[source[column == LEAF]]
    counts = np.zeros(len(column), np.int32)
    counts[column == LEAF] = np.count_nonzero(outputs, axis=1)
    starts = np.cumulative_sum(counts, dtype=np.int32, include_initial=True)
    leaves = LeafValues(starts, outputs.nonzero()[1].astype(np.int32), outputs[outputs != 0])

    def router(rows: Floats) -> Route:
        cells = rows.T.copy()
        return lambda splits, ways: _route_cells(splits, tree.router, source, pivot, cells, ways)

    nodes, bounds = BinaryNodes(column, left, right, table[3].copy()), [0, len(column)]
    return TreeGame(nodes, np.array(bounds, np.int32), leaves, outputs.shape[1], router)


@kernel
def _route_cells(
    splits: Array, router: Router, source: Ints, pivot: Ints, cells: Floats, ways: Array
) -> None:
    for place in range(len(splits)):
        node, own_cells = splits[place].node, cells[splits[place].column]
        for row in range(ROWS):
            child = child_for(router, source[node], own_cells[row])
            ways[place, row] = BOTH if child == BLEND else LEFT if child < pivot[node] else RIGHT
