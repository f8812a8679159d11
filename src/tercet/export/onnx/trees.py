"""One tree as a loop, and a sum of trees as ONNX's own TreeEnsemble."""

import math
from typing import NamedTuple

import numpy as np
from onnx import numpy_helper

from tercet.arrays import Array
from tercet.export.ensembles import Feature, TreeSum
from tercet.export.onnx.graph import OnnxGraph, Tensor, declared
from tercet.export.splits import BinaryTree
from tercet.tree import TIE, TreeStructure

_AT_MOST, _MEMBER = 0, 6  # two of TreeEnsemble's modes


class RowParts(NamedTuple):
    """Parts of rows on their way down a tree."""

    rows: Tensor
    places: Tensor
    shares: Tensor

    def only(self, mask: Tensor) -> RowParts:
        return RowParts(*(tensor.only(mask) for tensor in self))


def tree_outputs(tree: TreeStructure, matrix: Tensor) -> Tensor:
    """A loop takes all rows down one split a turn. TreeEnsemble could not blend blanks."""
    binary, graph = BinaryTree.of(tree), matrix.graph
    size = matrix.apply("Shape", end=1)
    rows = graph.add("Range", 0, size.apply("Squeeze"), 1)
    visits = RowParts(
        rows, graph.add("Expand", binary.roots[0], size), graph.add("Expand", 1.0, size)
    )
    totals = graph.add("Expand", 0.0, size.apply("Concat", binary.leaves.shape[1:], axis=0))

    body = OnnxGraph(outer=graph)
    body.input(np.int64, [])  # the turn
    body.input(np.bool_, [])  # whether to go on
    types = [(np.int64, [None]), (np.int64, [None]), (np.float64, [None])]
    types.append((np.float64, [None, None]))
    *before, sums = (body.input(*kind) for kind in types)
    moving = RowParts(*before)
    at_split = moving.places.apply("Less", 0)
    sums = _add_leaves(sums, moving.only(at_split.apply("Not")), binary)
    moving = moving.only(at_split)
    if binary.splits:
        moving = _step_down(moving, binary, matrix, tree.n_categories)
    more = moving.rows.apply("Size").apply("Greater", 0)
    results = zip([more, *moving, sums], [(np.bool_, []), *types], strict=True)
    loop = body.finish("one split down", [declared(tensor, *kind) for tensor, kind in results])

    totals = graph.add_many("Loop", [None, True, *visits, totals], 4, body=loop)[-1]
    if not binary.blends:
        return totals
    best = totals.apply("ReduceMax", [1])
    return totals.apply("GreaterOrEqual", best * (1 - TIE)).where(best, totals)


def _add_leaves(totals: Tensor, visits: RowParts, binary: BinaryTree) -> Tensor:
    parts = visits.places.pick(binary.leaves) * visits.shares.apply("Unsqueeze", [1])
    rows = visits.rows.apply("Unsqueeze", [1]).apply("Expand", parts.apply("Shape"))
    return totals.apply("ScatterElements", rows, parts, reduction="add")


def _step_down(
    visits: RowParts, binary: BinaryTree, matrix: Tensor, n_categories: Array
) -> RowParts:
    columns, thresholds, categories, blank_shares, yes, no = zip(*binary.splits, strict=True)
    numbers = -visits.places - 1
    flat = matrix.apply("Reshape", [-1])
    cells = (visits.rows * len(n_categories) + numbers.pick(columns)).pick(flat)
    limits = numbers.pick([math.nan if limit is None else limit for limit in thresholds])
    passed = cells.apply("LessOrEqual", limits).as_doubles()
    stride = float(n_categories.max() + 1)  # a split and a code make one key
    members = {n * stride + code: 1.0 for n, codes in enumerate(categories) for code in codes}
    if members:
        listed = (numbers.as_doubles() * stride + cells).look_up(members, 0)
        passed = limits.apply("IsNaN").where(listed, passed)
    passed = cells.apply("IsNaN").where(numbers.pick(blank_shares), passed)
    onward = visits.shares * passed
    both = RowParts(
        visits.rows.apply("Concat", visits.rows, axis=0),
        numbers.pick(yes).apply("Concat", numbers.pick(no), axis=0),
        onward.apply("Concat", visits.shares - onward, axis=0),
    )
    return both.only(both.shares.apply("Greater", 0.0))


def tree_sum(trees: TreeSum, matrix: Tensor) -> Tensor:
    """The scores. A leaf of TreeEnsemble adds to one output, so one with more gives its number."""
    if not trees.splits:
        return repeated(trees.start, matrix)
    graph, n_trees = matrix.graph, len(trees.roots)
    features = graph.add("Concat", *(_feature(one, matrix) for one in trees.features), axis=1)
    if trees.tree_scores is not None:
        amounts = np.array([trees.amount_at(leaf) for leaf in range(len(trees.leaves))])
        scores = _ensemble(trees, features, trees.tree_scores, len(trees.start), amounts)
        return scores + trees.start
    values = np.zeros((len(trees.leaves), len(trees.start)))
    for leaf, own in enumerate(trees.leaves):
        for score, value in own:
            values[leaf, score] += value
    numbers = np.arange(len(values), dtype=float)
    leaves = _ensemble(trees, features, list(range(n_trees)), n_trees, numbers).as_integers()
    return leaves.pick(values).apply("ReduceSum", [1], keepdims=0) + trees.start


def repeated(row: Array, matrix: Tensor) -> Tensor:
    """`row` for each row of the matrix."""
    return matrix.graph.add("Expand", row, matrix.columns([0]).apply("Shape"))


def _feature(feature: Feature, matrix: Tensor) -> Tensor:
    cells = matrix.columns([feature.column])
    if feature.groups is None:
        return cells
    groups = {float(code): group for code, group in feature.groups.items()}
    return cells.look_up({-1.0: math.nan} | groups, math.nan)


def _ensemble(
    trees: TreeSum, features: Tensor, targets: list[int], n_targets: int, amounts: Array
) -> Tensor:
    """Each tree adds the amount of its leaf to its own target."""
    asked, thresholds, sets, blank_shares, yes, no = zip(*trees.splits, strict=True)
    roots, places = ~np.array(trees.roots), np.array([yes, no])
    is_leaf = places >= 0
    onward = np.where(is_leaf, np.cumsum(is_leaf).reshape(places.shape) - 1, ~places)
    owners = np.repeat(targets, np.diff(roots, append=len(asked)))
    limits = np.array(thresholds, float)  # NaN for a set, and an empty set passes no number
    has_members = np.array(list(map(bool, sets)))
    members = [x for groups in sets if groups for x in (*groups, math.nan)]
    tensors = {
        "nodes_modes": np.where(has_members, _MEMBER, _AT_MOST).astype(np.uint8),
        "nodes_splits": np.where(np.isnan(limits), -1.0, limits),
        "leaf_weights": amounts[places[is_leaf]],
    } | ({"membership_values": np.array(members)} if members else {})
    return features.apply(
        "TreeEnsemble",
        domain="ai.onnx.ml",
        n_targets=n_targets,
        tree_roots=roots.tolist(),
        nodes_featureids=asked,
        nodes_missing_value_tracks_true=list(map(int, blank_shares)),
        nodes_truenodeids=onward[0].tolist(),
        nodes_falsenodeids=onward[1].tolist(),
        nodes_trueleafs=is_leaf[0].astype(int).tolist(),
        nodes_falseleafs=is_leaf[1].astype(int).tolist(),
        leaf_targetids=np.tile(owners, (2, 1))[is_leaf].tolist(),
        **{name: numpy_helper.from_array(array) for name, array in tensors.items()},
    )
