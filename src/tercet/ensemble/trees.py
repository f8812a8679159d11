"""Many binary trees in one set of flat arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, require, require_array
from tercet.ensemble.bins import BLANK, Binning
from tercet.ensemble.nodes import LEAF, NARROW_BINS, NO_SET, NODE, SET_BYTES

LARGEST_VALUE = 1e150


@dataclass(frozen=True, eq=False)
class FlatTrees:
    """Trees whose leaves add to a row's *scores*. Most arrays have one entry a node.

    In terms of the coded matrix, a node with `column[node] >= 0` sends a row to `left[node]` or
    to `left[node] + 1`. The row goes left

    - if its cell is blank or an unseen category: when `blank_left[node]`;
    - in a numeric column: when `cell <= threshold[node]`;
    - in a categorical column: when the cell is among `left_categories(node)`.

    A node's children come after it and within its tree. A leaf adds `values[i]` to the score
    `value_scores[i]`, for each `i` from `value_starts[leaf]` up to `value_starts[leaf + 1]`.
    """

    n_columns: int
    n_scores: int
    binning: Binning
    roots: Ints  # (trees + 1,): tree t has the nodes from roots[t] up to roots[t + 1]
    feature: Ints  # LEAF at a leaf
    left: Ints  # a leaf's is itself
    cut: Array  # uint8: the last bin that goes left, unless the node has a set
    blank_left: Bools
    set: Ints  # the node's row in `sets`, or NO_SET
    sets: Array  # (sets, SET_BYTES) of uint8: the bins that go left, the blank one included
    weight: Floats  # of the training rows that reached the node: above 0, and its children's sum
    value_starts: Ints  # (nodes + 1,); only leaves have values
    value_scores: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.roots) - 1

    @cached_property
    def column(self) -> Ints:
        """The column of the coded matrix that each node tests, or -1 at a leaf."""
        return np.append(self.binning.columns, np.int32(LEAF))[self.feature]

    @cached_property
    def threshold(self) -> Floats:
        """NaN unless the column is numeric; -inf where blanks go left and every number right."""
        numeric = np.append(~self.binning.is_categorical, False)[self.feature]
        cuts, thresholds = self.cut[numeric].astype(np.intp), np.full(len(numeric), np.nan)
        edges = self.binning.edges[self.feature[numeric], cuts - 1]
        thresholds[numeric] = np.where(cuts == BLANK, -np.inf, edges)
        return thresholds

    def left_bins(self, node: int) -> Bools:
        """Whether each of the 256 bins of the node's feature goes left."""
        if self.set[node] != NO_SET:
            return np.unpackbits(self.sets[self.set[node]], bitorder="little").view(np.bool_)
        goes_left: Bools = np.arange(8 * SET_BYTES) <= self.cut[node]
        goes_left[BLANK] = self.blank_left[node]
        return goes_left

    def left_categories(self, node: int) -> Array:
        """The codes of the categories that go left, ascending."""
        bins = self.binning.bins_of_categories(self.feature[node])
        return np.flatnonzero(self.left_bins(node)[bins])

    def tree_values(self, tree: int) -> tuple[Ints, Floats]:
        """The scores that a tree adds to, and (its nodes, those scores) of what each leaf adds."""
        starts = self.value_starts[self.roots[tree] : self.roots[tree + 1] + 1]
        entries = slice(starts[0], starts[-1])
        scores, places = np.unique(self.value_scores[entries], return_inverse=True)
        table = np.zeros((len(starts) - 1, len(scores)))
        np.add.at(
            table, (np.repeat(range(len(table)), np.diff(starts)), places), self.values[entries]
        )
        return scores, table

    @cached_property
    def nodes(self) -> Array:
        """The nodes as records, for `nodes.goes_right`."""
        nodes = np.empty(len(self.feature), NODE)
        for name in NODE.names or ():
            nodes[name] = getattr(self, name)
        return nodes

    @cached_property
    def splits(self) -> Array:
        """The nodes that are not leaves."""
        return np.flatnonzero(self.feature != LEAF)

    @cached_property
    def features_with_sets(self) -> Array:
        return np.flatnonzero(np.bincount(self.feature[self.set != NO_SET]))

    @cached_property
    def are_small(self) -> bool:
        """Whether each tree has one score, narrow sets, and nodes that a byte can number."""
        if len(self.values) != np.count_nonzero(self.feature == LEAF):
            return False
        of_trees = np.repeat(self.leaf_values[0], np.diff(self.value_starts[self.roots]))
        with_sets = np.zeros(len(self.binning.columns), np.bool_)
        with_sets[self.features_with_sets] = True
        bins = self.binning.category_bins[with_sets.repeat(np.diff(self.binning.category_starts))]
        is_narrow = (np.diff(self.roots) <= 256).all() and (bins < NARROW_BINS).all()
        return bool(is_narrow and (of_trees == self.value_scores).all())

    @cached_property
    def leaf_values(self) -> tuple[Ints, Floats]:
        """If they are small: the score of each tree, and what each node adds to it as a leaf."""
        values = np.append(self.values, 0)[self.value_starts[:-1]]
        return self.value_scores[self.value_starts[self.roots[:-1]]], values

    @property
    def used_columns(self) -> Bools:
        return np.isin(np.arange(self.n_columns), self.binning.columns)

    @property
    def cost(self) -> float:
        """A few operations for each test that an average training row meets, and each value."""
        shares = self.weight / np.repeat(self.weight[self.roots[:-1]], np.diff(self.roots))
        return float(shares @ np.where(self.feature == LEAF, np.diff(self.value_starts), 4))

    def check(self, n_categories: Ints, n_scores: int) -> None:
        sizes = (self.n_columns, self.n_scores)
        require(sizes == (len(n_categories), n_scores), "FlatTrees")
        require(all(type(size) is int for size in sizes), "FlatTrees")
        require(isinstance(self.binning, Binning), "FlatTrees.binning")
        self.binning.check(n_categories)
        require_array(self.feature, np.int32, (None,), "FlatTrees.feature")
        kinds = {"left": np.int32, "set": np.int32, "cut": np.uint8, "blank_left": np.bool_}
        for name, dtype in (kinds | {"weight": np.float64}).items():
            require_array(getattr(self, name), dtype, self.feature.shape, f"FlatTrees.{name}")
        require(((self.weight > 0) & (self.weight < np.inf)).all(), "FlatTrees.weight")
        self._check_links()
        self._check_tests()
        self._check_values()

    def _check_links(self) -> None:
        """Every node but a root has one parent, which comes before it in the same tree."""
        n_nodes, is_split = len(self.feature), self.feature != LEAF
        require_array(self.roots, np.int32, (None,), "FlatTrees.roots")
        require(_ascends(self.roots, n_nodes) and np.diff(self.roots).all(), "FlatTrees.roots")
        own, ends = np.arange(n_nodes), np.repeat(self.roots[1:], np.diff(self.roots))
        inside = (own < self.left) & (self.left < ends - 1)
        require(np.where(is_split, inside, self.left == own).all(), "FlatTrees.left")
        reached = np.concatenate([self.roots[:-1], self.left[is_split], self.left[is_split] + 1])
        require((np.bincount(reached, minlength=n_nodes) == 1).all(), "FlatTrees.left")

    def _check_tests(self) -> None:
        require(_within(self.feature, LEAF, len(self.binning.columns)), "FlatTrees.feature")
        require_array(self.sets, np.uint8, (None, SET_BYTES), "FlatTrees.sets")
        require(_within(self.set, NO_SET, len(self.sets)), "FlatTrees.set")
        has_set = self.set != NO_SET
        categorical = np.append(self.binning.is_categorical, False)[self.feature]
        require(categorical[has_set].all(), "FlatTrees.set")
        holds_blank = self.sets[self.set[has_set], 0] % 2
        require((holds_blank == self.blank_left[has_set]).all(), "FlatTrees.sets")
        numeric = ~categorical & (self.feature != LEAF)
        has_left = has_set | (self.cut > BLANK) | self.blank_left
        require(has_left[self.feature != LEAF].all(), "FlatTrees.cut")
        require((self.cut[numeric] < self.binning.edges.shape[1]).all(), "FlatTrees.cut")

    def _check_values(self) -> None:
        require_array(self.values, np.float64, (None,), "FlatTrees.values")
        require((np.abs(self.values) < LARGEST_VALUE).all(), "FlatTrees.values")
        require_array(self.value_scores, np.int32, self.values.shape, "FlatTrees.value_scores")
        require(_within(self.value_scores, 0, self.n_scores), "FlatTrees.value_scores")
        starts = self.value_starts
        require_array(starts, np.int32, (len(self.feature) + 1,), "FlatTrees.value_starts")
        require(_ascends(starts, len(self.values)), "FlatTrees.value_starts")
        require(((np.diff(starts) > 0) == (self.feature == LEAF)).all(), "FlatTrees.value_starts")


def _within(indices: Ints, least: int, stop: int) -> bool:
    return bool(((least <= indices) & (indices < stop)).all())


def _ascends(starts: Ints, last: int) -> bool:
    """Whether `starts` runs from 0 to `last` and never falls."""
    spans = starts[:1].tolist() == [0] and starts[-1] == last
    return bool(spans and (starts[:-1] <= starts[1:]).all())
