"""The tests of a fitted tree, and how rows go down it, whatever its nodes predict."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Longs, flat_view, require, require_array
from tercet.runtime.threads import run_blocks
from tercet.tree import routing
from tercet.tree.checks import all_within, checked_codes, checked_counts
from tercet.tree.drafts import Fields, breadth_first
from tercet.tree.routing import BLEND, LEAF, MOVING, SHORTCUTS, STEP, NodeVisits, Router

BLOCK_ROWS = 4096  # a thread's task
_BATCH_ROWS = 32  # rows that go down together


class Branch(NamedTuple):
    child: int
    share: float  # of the node's training weight
    categories: tuple[int, ...]  # ascending codes; none under a numeric test


class Node(NamedTuple):
    """One node as plain Python values. A leaf has no column and no branches."""

    id: int
    column: int | None
    threshold: float | None  # None unless the test is numeric
    branches: tuple[Branch, ...]
    blank_branch: int | None  # a place in `branches`; None if a blank goes down all of them
    weight: float
    label: int  # the class that the node predicts; 0 in a regression tree


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeStructure(ABC):
    """A multiway tree in flat arrays, breadth first: the root is node 0.

    Node `i` owns the places `offsets[i]:offsets[i + 1]` of each ragged list, and its children
    are the nodes `child_offsets[i]:child_offsets[i + 1]`, one a branch.

    A row starts at the root, and at each test:

    - A number takes branch 0 if `value <= threshold` in float64, else branch 1. A threshold of
      infinity marks CART's test of blank (branch 1) against not blank (branch 0).
    - A category takes the branch that lists it. If none does, whether it is new or only never
      reached this node, the row stays, and this node answers as a leaf would. One branch of a
      CART test may list no category, and then takes only blanks.
    - A blank takes `blank_branch` (CART). If that is BLEND (ID3, C4.5) it takes every branch,
      and its probabilities are the sum of the branches', each times the branch's share.

    A row that stops at a node is answered with that node's row of `node_outputs`.
    """

    n_categories: Ints  # of each column; 0 if it is numeric
    column: Ints  # LEAF at a leaf
    threshold: Floats  # 0 unless the test is numeric
    blank_branch: Ints
    child_offsets: Ints
    category_offsets: Ints
    categories: Ints  # ascending within a node
    category_branches: Ints
    smoothing: float = 0.0  # see `_shrunk`

    has_probabilities: ClassVar[bool] = True

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """The training weight that reached each node."""

    @property
    @abstractmethod
    def impurities(self) -> Floats:
        """Each node's entropy in bits, Gini index or variance."""

    @property
    @abstractmethod
    def node_outputs(self) -> Floats:
        """What each node answers, smoothing included: nodes by classes, or nodes by one amount."""

    @property
    @abstractmethod
    def labels(self) -> Ints:
        """The place of each node's highest output."""

    @abstractmethod
    def losses(self, nodes: Ints, truths: Array) -> Array:
        """The error or squared error of each of these nodes, unsmoothed, on one row each."""

    @abstractmethod
    def _node_fields(self, nodes: Ints) -> Fields:
        """The subclass's own fields, for a tree of just these nodes."""

    @property
    def used_columns(self) -> Bools:
        return np.bincount(self.column + 1, minlength=len(self.n_categories) + 1)[1:] > 0

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    # Reading the tree.

    def __len__(self) -> int:
        """The number of stored nodes, which leaves out empty branches."""
        return len(self.column)

    def node(self, node: int) -> Node:
        weight, label = self.weights.item(node), self.labels.item(node)
        column = self.column.item(node)
        if column == LEAF:
            return Node(node, None, None, (), None, weight, label)
        first, stop = self.child_offsets[node : node + 2].tolist()
        threshold = None if self.n_categories.item(column) else self.threshold.item(node)
        listed = self._listed_categories(node, stop - first) if threshold is None else [(), ()]
        branches = tuple(map(Branch, range(first, stop), self.shares[first:stop].tolist(), listed))
        blank = self.blank_branch.item(node)
        return Node(
            node, column, threshold, branches, None if blank == BLEND else blank, weight, label
        )

    def _listed_categories(self, node: int, n_branches: int) -> list[tuple[int, ...]]:
        listed: list[list[int]] = [[] for _ in range(n_branches)]
        for place in range(self.category_offsets[node], self.category_offsets[node + 1]):
            listed[self.category_branches[place]].append(self.categories.item(place))
        return list(map(tuple, listed))

    def walk(self, start: int = 0) -> Iterator[tuple[Node, int]]:
        """Each node from `start` down, with its depth below `start`, in printing order."""
        waiting = [(start, 0)]
        while waiting:
            place, depth = waiting.pop()
            node = self.node(place)
            yield node, depth
            waiting.extend((branch.child, depth + 1) for branch in reversed(node.branches))

    def empty_branches(self, node: int) -> list[int]:
        """The categories that are shown as leaves of no weight. Only C4.5 has any."""
        return []

    @property
    def n_nodes(self) -> int:
        return len(self)

    @property
    def n_leaves(self) -> int:
        return self.n_nodes - int(np.count_nonzero(self.column != LEAF))

    @property
    def depth(self) -> int:
        return int(self.depths[-1])

    # Pruning.

    def with_leaves(self, leaves: Bools) -> Self:
        """The tree with the marked nodes as leaves."""
        if not (leaves & (self.column != LEAF)).any():
            return self
        nodes, tests = self._cut_back(leaves)
        return replace(self, **tests, **self._node_fields(nodes))

    def kept_nodes(self, leaves: Bools) -> Ints:
        """The nodes that `with_leaves` keeps, in their new order."""
        return self._cut_back(leaves)[0]

    def _cut_back(self, leaves: Bools) -> tuple[Ints, Fields]:
        steps = self.router.steps.view(np.uint8).copy().view(STEP)  # records are slow to copy
        steps["column"][leaves] = LEAF
        return breadth_first(self.router._replace(steps=steps))

    # One value a node.

    @cached_property
    def parents(self) -> Ints:
        """-1 for the root."""
        counts = np.diff(self.child_offsets, prepend=0)
        return np.repeat(np.arange(-1, len(self), dtype=np.int32), counts)

    @cached_property
    def _depth_offsets(self) -> list[int]:
        offsets = [0]
        while offsets[-1] < len(self):
            offsets.append(self.child_offsets.item(offsets[-1]))
        return offsets

    @cached_property
    def depths(self) -> Ints:
        counts = np.diff(self._depth_offsets)
        return np.arange(len(counts), dtype=np.int32).repeat(counts)

    @cached_property
    def shares(self) -> Floats:
        """A node's part of the weight of itself and its siblings."""
        families = self.parents + 1
        shares: Floats = self.weights / np.bincount(families, self.weights)[families]
        return shares

    @cached_property
    def decreases(self) -> Floats:
        """The impurity that a node's test removes, times the node's share of all weight."""
        costs = self.impurities * self.weights / self.weights[0]
        below = np.bincount(self.parents[1:], costs[1:], len(self))
        return np.where(self.column == LEAF, 0.0, np.maximum(costs - below, 0))

    def importances(self) -> Floats:
        """Each column's share of the impurity that the tree removes."""
        removed = np.bincount(self.column + 1, self.decreases, len(self.n_categories) + 1)[1:]
        return np.asarray(removed / (removed.sum() or 1.0))

    def _shrunk(self, means: Floats) -> Floats:
        """Smooth the nodes' own means, in place, from the root down.

        Each node counts `smoothing` imaginary rows that hold its parent's smoothed mean (the
        m-estimate), so a large node hardly moves and a small one leans on its ancestors.
        """
        pulls = (self.smoothing / (self.weights + self.smoothing))[:, None]
        for start, stop in pairwise(self._depth_offsets[1:]):
            own = means[start:stop]
            own += pulls[start:stop] * (means[self.parents[start:stop]] - own)
        return means

    # Predicting. The kernels get copies, which are writable however the tree was loaded.

    @cached_property
    def router(self) -> Router:
        steps = np.zeros(len(self), STEP)
        steps["threshold"], steps["column"] = self.threshold, self.column
        steps["blank_branch"] = self.blank_branch
        steps["first_child"] = self.child_offsets[:-1]
        steps["n_children"] = self.child_offsets[1:] - self.child_offsets[:-1]
        steps["first_category"] = self.category_offsets[:-1]
        steps["n_categories"] = self.category_offsets[1:] - self.category_offsets[:-1]
        if len(self.categories):
            low = (self.categories < SHORTCUTS) & (self.category_branches < SHORTCUTS)
            bits = (self.category_branches[low] + np.int64(1)) << 4 * self.categories[low]
            np.add.at(
                steps["shortcuts"], np.arange(len(self)).repeat(steps["n_categories"])[low], bits
            )
        return Router(steps, self.categories.copy(), self.category_branches.copy())

    def _stops(self, matrix: Floats, n_threads: int) -> tuple[Ints, bool]:
        """`find_stops` for every row, and whether any row blends."""
        cells, row_step, column_step = flat_view(matrix)
        router, stops, blended = self.router, np.empty(len(matrix), np.int32), []

        def find(start: int, stop: int) -> None:
            block, moving = cells[start * row_step :], np.empty(_BATCH_ROWS, MOVING)
            blended.append(
                routing.find_stops(router, block, row_step, column_step, stops[start:stop], moving)
            )

        # Each block costs a turn at the GIL, so a thread gets few.
        rows_each = -(-len(matrix) // n_threads)
        run_blocks(find, len(matrix), min(max(rows_each, BLOCK_ROWS), 16 * BLOCK_ROWS), n_threads)
        return stops, any(blended)

    def apply(self, matrix: Floats, n_threads: int = 1) -> Ints:
        """The last node that each row reaches whole: a leaf, unless the row stays or blends."""
        stops, _ = self._stops(matrix, n_threads)
        return np.where(stops < 0, ~stops, stops)

    def visits(self, matrix: Floats, n_threads: int = 1) -> tuple[Longs, NodeVisits]:
        """The nodes that rows reach, ascending: row `r` has `offsets[r]:offsets[r + 1]`."""
        cells, row_step, column_step = flat_view(matrix)
        router, lineage = self.router, routing.Lineage(self.parents, self.depths, self.shares)
        stops, _ = self._stops(matrix, n_threads)
        offsets = np.zeros(len(matrix) + 1, np.int64)

        def walk(start: int, stop: int, visits: NodeVisits, counting: bool = False) -> None:
            rows = (cells[start * row_step :], row_step, column_step, stops[start:stop])
            routing.list_visits(router, lineage, *rows, offsets[start:], visits, counting)

        walk(0, len(matrix), NodeVisits.empty(len(self)), counting=True)
        visits = NodeVisits.empty(offsets[-1])
        run_blocks(partial(walk, visits=visits), len(matrix), BLOCK_ROWS, n_threads)
        return offsets, visits

    def _check_tests(self, n_categories: Ints) -> None:
        """Refuse arrays that could make a kernel read out of bounds, loop or give NaN."""
        require_array(
            self.n_categories, np.int32, (len(n_categories),), "the tree's list of columns"
        )
        require(np.array_equal(self.n_categories, n_categories), "the tree's list of columns")
        require(type(self.smoothing) in (int, float) and 0 <= self.smoothing < 1e290, "smoothing")
        require_array(self.column, np.int32, (None,), "the list of tests")
        n_nodes = len(self)
        require(n_nodes and all_within(self.column, LEAF, len(n_categories)), "the list of tests")
        require_array(self.threshold, np.float64, (n_nodes,), "the list of thresholds")
        require((self.threshold > -np.inf).all(), "the list of thresholds")

        what = "the list of branches"
        n_children = checked_counts(self.child_offsets, n_nodes, 1, n_nodes, what)
        n_values = np.append(n_categories, 0)[self.column]  # none at a leaf
        most = np.where(self.column == LEAF, 0, np.where(n_values, n_nodes, 2))
        require(all_within(n_children, np.minimum(most, 2), most + 1), what)
        require((self.child_offsets[:-1] > np.arange(n_nodes)).all(), what)
        require_array(self.blank_branch, np.int32, (n_nodes,), what)
        require(all_within(self.blank_branch, BLEND, n_children), what)

        what = "the list of categories"
        counts = checked_codes(self.category_offsets, self.categories, n_values, what)
        require_array(self.category_branches, np.int32, self.categories.shape, what)
        require(all_within(self.category_branches, 0, n_children.repeat(counts)), what)
