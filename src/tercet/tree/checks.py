"""The checks on a tree that was read from a file."""

from typing import TYPE_CHECKING

import numpy as np

from tercet.arrays import Array, Ints, Longs, require, require_array
from tercet.tree.routing import BLEND, LEAF

if TYPE_CHECKING:
    from tercet.tree.structure import Tree


def check_tree(tree: Tree, n_categories: Ints, n_classes: int) -> None:
    require(tree.criterion in ("entropy", "gini"), "the tree's criterion")
    require(isinstance(tree.has_empty_branches, bool), "the tree's kind")
    require(type(tree.n_classes) is int and tree.n_classes == n_classes, "the number of classes")
    require_array(tree.n_categories, np.int32, (len(n_categories),), "the tree's list of columns")
    require(np.array_equal(tree.n_categories, n_categories), "the tree's list of columns")
    require_array(tree.column, np.int32, (None,), "the list of tests")
    n_nodes = len(tree.column)
    require(n_nodes and _within(tree.column, LEAF, len(n_categories)), "the list of tests")
    require_array(tree.threshold, np.float64, (n_nodes,), "the list of thresholds")
    require((tree.threshold > -np.inf).all(), "the list of thresholds")

    what = "the list of branches"
    n_children = _counts(tree.child_offsets, n_nodes, 1, n_nodes, what)
    n_values = np.append(n_categories, 0)[tree.column]  # none at a leaf
    most = np.where(tree.column == LEAF, 0, np.where(n_values, n_nodes, 2))
    require(_within(n_children, np.minimum(most, 2), most + 1), what)
    require((tree.child_offsets[:-1] > np.arange(n_nodes)).all(), what)
    require_array(tree.blank_branch, np.int32, (n_nodes,), what)
    require(_within(tree.blank_branch, BLEND, n_children), what)

    what = "the list of categories"
    counts = _check_codes(tree.category_offsets, tree.categories, n_values, what)
    require_array(tree.category_branches, np.int32, tree.categories.shape, what)
    require(_within(tree.category_branches, 0, n_children.repeat(counts)), what)

    what = "the list of class weights"
    _check_codes(tree.class_offsets, tree.classes, np.full(n_nodes, n_classes), what)
    require_array(tree.class_weights, np.float64, tree.classes.shape, what)
    require(((tree.class_weights > 0) & (tree.class_weights < 1e290)).all(), what)


def _counts(offsets: Ints, n_nodes: int, first: int, last: int, what: str) -> Longs:
    """Each node's number of places, if the offsets rise from `first` to `last`."""
    require_array(offsets, np.int32, (n_nodes + 1,), what)
    counts: Longs = np.subtract(offsets[1:], offsets[:-1], dtype=np.int64)
    require(offsets[0] == first and offsets[-1] == last and (counts >= 0).all(), what)
    return counts


def _check_codes(offsets: Ints, codes: Ints, limits: Array, what: str) -> Longs:
    """A node lists ascending codes below its limit, and at least one unless that is 0."""
    require_array(codes, np.int32, (None,), what)
    counts = _counts(offsets, len(limits), 0, len(codes), what)
    owners = np.arange(len(limits)).repeat(counts)
    require(((counts > 0) == (limits > 0)).all() and _within(codes, 0, limits[owners]), what)
    require(((np.diff(codes) > 0) | (np.diff(owners) > 0)).all(), what)
    return counts


def _within(values: Array, low: Array | int, stop: Array | int) -> bool:
    return bool(((values >= low) & (values < stop)).all())
