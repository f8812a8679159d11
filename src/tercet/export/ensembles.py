"""Boosted trees and a forest restated as trees whose leaves add up, and a scorecard as tests."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tercet.arrays import Array, Floats
from tercet.ensemble import FlatTrees, PointsTable
from tercet.ensemble.bins import BLANK
from tercet.ensemble.nodes import NO_SET
from tercet.export.splits import BinarySplit, BinaryTrees, CellTest

type LeafValues = tuple[tuple[int, float], ...]  # each score that a leaf adds to, and how much


class Feature(NamedTuple):
    """What a split asks about: a column's number, or the group that its category is in."""

    column: int
    groups: dict[int, int] | None  # by code; a category that is not listed counts as blank
    has_sets: bool  # whether its splits list groups, or have thresholds


@dataclass(frozen=True)
class TreeSum(BinaryTrees):
    """A row's scores are `start` plus its leaf in each tree. Every tree has a split.

    A split's column is a position in `features`, and its categories are groups. So a column of
    thousands of categories is spelled out once, and not in every split.
    """

    features: list[Feature]
    leaves: list[LeafValues]
    start: Floats  # (scores,)

    @classmethod
    def of(cls, trees: FlatTrees, baseline: Floats | float = 0.0) -> Self:
        is_split = trees.column >= 0
        entries = list(zip(trees.value_scores.tolist(), trees.values.tolist(), strict=True))
        leaves: dict[LeafValues, int] = {}
        places = ~(np.cumsum(is_split) - 1)
        places[~is_split] = [
            leaves.setdefault(tuple(entries[start:stop]), len(leaves))
            for start, stop in pairwise(np.unique(trees.value_starts).tolist())
        ]
        roots, listed = places[trees.roots[:-1]], list(leaves)
        start = np.zeros(trees.n_scores) + baseline
        for leaf in roots[roots >= 0]:
            for score, value in listed[leaf]:
                start[score] += value
        features = _features(trees)
        splits = _splits(trees, features, places)
        return cls(splits, roots[roots < 0].tolist(), features, listed, start)

    @cached_property
    def tree_scores(self) -> list[int] | None:
        """The score that each tree adds to, unless some tree adds to several."""
        bounds = [*(~root for root in self.roots), len(self.splits)]
        scores: list[int] = []
        for first, stop in pairwise(bounds):  # a tree's splits follow its root in the list
            ends = (place for split in self.splits[first:stop] for place in (split.yes, split.no))
            own = {score for end in ends if end >= 0 for score, _ in self.leaves[end]}
            if len(own) > 1:
                return None
            scores += own
        return scores

    def amount_at(self, leaf: int) -> float:
        """What a leaf adds, in a tree that has one score."""
        return sum(value for _, value in self.leaves[leaf])


def _features(trees: FlatTrees) -> list[Feature]:
    with_sets = set(trees.feature[trees.set != NO_SET].tolist())
    features = []
    for feature, column in enumerate(trees.binning.columns.tolist()):
        bins = trees.binning.bins_of_categories(feature).tolist()
        groups = {code: group for code, group in enumerate(bins) if group != BLANK}
        features.append(Feature(column, groups if bins else None, feature in with_sets))
    return features


def _splits(trees: FlatTrees, features: list[Feature], places: Array) -> list[BinarySplit]:
    nodes = np.flatnonzero(trees.column >= 0)
    thresholds = np.where(np.isnan(trees.threshold), trees.cut, trees.threshold)[nodes]
    yes, no = places[trees.left[nodes]], places[trees.left[nodes] + 1]
    # No number is at most minus infinity. Turned round, such a split asks whether there is one.
    turned = thresholds == -np.inf
    yes[turned], no[turned], thresholds[turned] = no[turned], yes[turned], np.inf
    blank_shares = (trees.blank_left[nodes] != turned).astype(float)
    groups = [np.unique(list((feature.groups or {}).values())).astype(int) for feature in features]
    fields = (nodes, trees.feature[nodes], thresholds, blank_shares, yes, no)
    splits = []
    for node, at, threshold, *ways in zip(*(field.tolist() for field in fields), strict=True):
        if features[at].has_sets:
            passing = groups[at][trees.left_bins(node)[groups[at]]]
            splits.append(BinarySplit(at, None, tuple(passing.tolist()), *ways))
        else:
            splits.append(BinarySplit(at, threshold, (), *ways))
    return splits


def line_tests(table: PointsTable) -> dict[int, CellTest]:
    """A cell's line is the first whose test it passes, or else the last line of the table."""
    if not len(table.category_lines):
        tests = [CellTest(table.column, "<=", edge, (), False) for edge in table.edges.tolist()]
        return dict(enumerate([*tests, CellTest(table.column, "filled")]))
    groups = (np.flatnonzero(table.category_lines == x) for x in range(len(table.points) - 1))
    return {
        line: CellTest(table.column, "in", categories=tuple(codes.tolist()))
        for line, codes in enumerate(groups)
        if len(codes)
    }
