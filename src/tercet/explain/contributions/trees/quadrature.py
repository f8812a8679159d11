"""Exact Shapley values of binary trees, by quadrature, for many rows at once.

The game is TreeSHAP's (Lundberg and others, 2020): at a split on a known column a row goes its own
way, and at one on an unknown column it goes both ways, by their shares of the training weight.

Let each column be known with chance t. A column's Shapley value is the integral, over t from 0 to
1, of the slope of the tree's expected answer in that column's own t (Owen, 1972). At a split, the
chance of going left is

    left_share + pull * known(t),    known(t) = t / (t + (1 - t) * cover)

`known` is the chance that the split's column is known, given that the row has come this far. The
`pull` is `1 - left_share` if the row's own way is left, and `-left_share` if it is right. It is 0
if the row would have turned off at an earlier split on that column, which must then be unknown.
So a split adds to its column's slope

    the chance of reaching it * pull * known'(t) * (the left value - the right value)

With d columns on a path, the slopes add up to a polynomial of degree d - 1, which Gauss and
Legendre's rule integrates exactly from d / 2 values of t. One pass down and up the tree finds them.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.explain.contributions.trees.splits import BOTH, LEFT, NONE
from tercet.numerics.aligned import aligned_zeros
from tercet.numerics.jit import inlined, kernel
from tercet.numerics.simd import lanes, load_like, multiply_add, store, wide_zero

ROWS = 64  # that go through a tree together

aligned_floats = partial(aligned_zeros, dtype=np.float64)


class LeafValues(NamedTuple):
    """Leaf n adds `values[i]` to the score `scores[i]`, for i in `starts[n]:starts[n + 1]`."""

    starts: Ints
    scores: Ints
    values: Floats


class GaussRules(NamedTuple):
    """Row n of each holds the rule that has n points between 0 and 1."""

    points: Floats
    weights: Floats

    @classmethod
    def of_sizes(cls, sizes: Array) -> GaussRules:
        points, weights = np.zeros((2, sizes.max() + 1, sizes.max()))
        for size in np.unique(sizes):
            x, w = np.polynomial.legendre.leggauss(size)
            points[size, :size], weights[size, :size] = (x + 1) / 2, w / 2
        return cls(points, weights)


class PathState(NamedTuple):
    """What is held for each split on the path from the root to the current one."""

    split: Ints  # (depth,)
    pull: Floats  # (depth, ROWS)
    known: Floats  # (depth, points)
    slope: Floats  # (depth, points): of `known`, times the point's weight
    reach: Floats  # (depth, points, ROWS)
    value: Floats  # (depth + 1, 2, points, ROWS): of a left and a right child at that depth

    @classmethod
    def empty(cls, depth: int, n_points: int) -> PathState:
        reach = aligned_floats(depth, n_points, ROWS)
        reach[0] = 1
        known, slope = np.empty((2, depth, n_points))
        return cls(
            np.empty(depth, np.int32),
            aligned_floats(depth, ROWS),
            known,
            slope,
            reach,
            aligned_floats(depth + 1, 2, n_points, ROWS),
        )


def point_counts(splits: Array) -> Array:
    """For each split, the number of points that its tree needs."""
    roots = np.flatnonzero(splits["depth"] == 0)
    return np.repeat((splits["n_columns"][roots] + 1) // 2, np.diff(roots, append=len(splits)))


@inlined
def _descend(splits: Array, path: PathState, depth: int, n_points: int) -> None:
    """Work out the chance of reaching the split at `depth`, from its parent's."""
    side, share = splits[path.split[depth]].side, splits[path.split[depth - 1]].left_share
    share = share if side == LEFT else 1 - share
    like = wide_zero(path.reach, 2)
    for point in range(n_points):
        known = side * path.known[depth - 1, point]
        for row in range(0, ROWS, 2 * lanes(path.reach)):
            chance = multiply_add(load_like(like, path.pull, (depth - 1, row)), known, share)
            reach = load_like(like, path.reach, (depth - 1, point, row))
            store(path.reach, (depth, point, row), reach * chance)


@inlined
def _leaf_value(
    leaves: LeafValues, leaf: int, weights: Floats, path: PathState, depth: int, side: int
) -> None:
    """A leaf's value is the same at every point, so it is written at the first alone."""
    for row in range(0, ROWS, 2 * lanes(weights)):
        value = wide_zero(weights, 2)
        for entry in range(np.uint32(leaves.starts[leaf]), np.uint32(leaves.starts[leaf + 1])):
            weight = load_like(value, weights, (leaves.scores[entry], row))
            value = multiply_add(weight, leaves.values[entry], value)
        store(path.value, (depth, side, 0, row), value)


@inlined
def _ascend(
    split: Any,  # a SPLIT, whose fields Numba makes attributes
    leaves: LeafValues,
    weights: Floats,
    path: PathState,
    n_points: int,
    parts: Floats,
) -> None:
    """Credit a split's column, and hand its value to its parent."""
    depth: Any = np.uint32(split.depth)
    share, own_side = split.left_share, int(split.side != LEFT)
    left_varies, right_varies = split.left_leaf == NONE, split.right_leaf == NONE
    if not left_varies:
        _leaf_value(leaves, split.left_leaf, weights, path, depth + 1, 0)
    if not right_varies:
        _leaf_value(leaves, split.right_leaf, weights, path, depth + 1, 1)
    for row in range(0, ROWS, 2 * lanes(parts)):
        credit = wide_zero(parts, 2)
        pull = load_like(credit, path.pull, (depth, row))
        for point in range(np.uint32(n_points)):
            right = load_like(pull, path.value, (depth + 1, 1, point * right_varies, row))
            gap = load_like(pull, path.value, (depth + 1, 0, point * left_varies, row)) - right
            chance = multiply_add(pull, path.known[depth, point], share)
            store(path.value, (depth, own_side, point, row), multiply_add(chance, gap, right))
            reach = load_like(pull, path.reach, (depth, point, row))
            credit = multiply_add(reach * gap, path.slope[depth, point], credit)
        so_far = load_like(pull, parts, (split.column, row))
        store(parts, (split.column, row), multiply_add(credit, pull, so_far))


@kernel
def add_shapley_values(
    splits: Array,
    ways: Array,
    leaves: LeafValues,
    weights: Floats,
    rules: GaussRules,
    path: PathState,
    parts: Floats,
) -> None:
    """Add to `parts` (columns, ROWS) the values of each row's weighted sum of the scores.

    `ways` (splits, ROWS) holds the way that each row would go at each split, and is overwritten.
    `weights` is (scores, ROWS). A tree that needs more points than `rules` has gets an estimate.
    """
    n_open = n_points = 0
    for place in range(len(splits) + 1):
        depth = splits[place].depth if place < len(splits) else 0
        while n_open > depth:
            n_open -= 1
            _ascend(splits[path.split[n_open]], leaves, weights, path, n_points, parts)
        if place == len(splits):
            break
        split, path.split[depth], n_open = splits[place], place, depth + 1
        if depth == 0:
            n_points = min((split.n_columns + 1) // 2, rules.points.shape[1])
        else:
            _descend(splits, path, depth, n_points)

        way, pull, share = ways[place], path.pull[depth], split.left_share
        if split.earlier != NONE:
            earlier_way, side = ways[split.earlier], split.earlier_side
            for row in range(ROWS):
                way[row] *= earlier_way[row] == side
        for row in range(ROWS):
            pull[row] = 1 - share if way[row] == LEFT else 0.0 if way[row] == BOTH else -share
        for point in range(n_points):
            t = rules.points[n_points, point]
            inverse = 1 / (t + (1 - t) * split.cover)
            path.known[depth, point] = t * inverse
            path.slope[depth, point] = rules.weights[n_points, point] * split.cover * inverse**2
