"""The fitted tree that ID3, C4.5 and CART share."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Longs, flat_view
from tercet.runtime.threads import run_blocks
from tercet.tree import routing
from tercet.tree.checks import check_tree
from tercet.tree.routing import BLEND, LEAF, MOVING, SHORTCUTS, STEP, TIE, Answers, Router, Visits

_BLOCK_ROWS = 4096  # a thread's task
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
    label: int  # the class that the node predicts


@dataclass(frozen=True, eq=False)
class Tree:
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

    A node's probabilities are its class weights over their sum. The predicted class is the first
    whose probability is at least `1 - TIE` times the highest; such ties are returned as equal.
    """

    criterion: str  # "entropy" or "gini"
    has_empty_branches: bool  # C4.5: each category that a test does not list counts as a leaf
    n_classes: int
    n_categories: Ints  # of each column; 0 if it is numeric
    column: Ints  # LEAF at a leaf
    threshold: Floats  # 0 unless the test is numeric
    blank_branch: Ints
    child_offsets: Ints
    category_offsets: Ints
    categories: Ints  # ascending within a node
    category_branches: Ints
    class_offsets: Ints
    classes: Ints  # those with weight at the node, ascending
    class_weights: Floats

    has_probabilities: ClassVar[bool] = True

    @property
    def used_columns(self) -> Bools:
        return np.bincount(self.column + 1, minlength=len(self.n_categories) + 1)[1:] > 0

    @property
    def cost(self) -> float:
        return self.depth + self.n_classes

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

    def distribution(self, node: int) -> Floats:
        """The training weight of every class at a node."""
        places = slice(self.class_offsets.item(node), self.class_offsets.item(node + 1))
        weights = np.zeros(self.n_classes)
        weights.put(self.classes[places], self.class_weights[places])
        return weights

    def empty_branches(self, node: int) -> list[int]:
        """The categories that C4.5 shows as leaves of no weight, with this node's class."""
        if not self.has_empty_branches or self.column[node] == LEAF:
            return []
        listed = self.categories[self.category_offsets[node] : self.category_offsets[node + 1]]
        return sorted(set(range(self.n_categories[self.column[node]])) - set(listed.tolist()))

    @property
    def n_nodes(self) -> int:
        """Empty branches count, as they do in J48."""
        if not self.has_empty_branches:
            return len(self)
        possible = self.n_categories[self.column[self.column != LEAF]].sum(dtype=np.int64)
        return len(self) + int(possible) - len(self.categories)

    @property
    def n_leaves(self) -> int:
        return self.n_nodes - int(np.count_nonzero(self.column != LEAF))

    @property
    def depth(self) -> int:
        return int(self.depths[-1])

    # One value a node.

    @cached_property
    def parents(self) -> Ints:
        """-1 for the root."""
        counts = np.diff(self.child_offsets, prepend=0)
        return np.repeat(np.arange(-1, len(self), dtype=np.int32), counts)

    @cached_property
    def depths(self) -> Ints:
        starts = [0]
        while starts[-1] < len(self):
            starts.append(int(self.child_offsets[starts[-1]]))
        return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))

    @cached_property
    def weights(self) -> Floats:
        return np.add.reduceat(self.class_weights, self.class_offsets[:-1])

    @cached_property
    def errors(self) -> Floats:
        """The training weight that is not of the node's commonest class."""
        return self.weights - np.maximum.reduceat(self.class_weights, self.class_offsets[:-1])

    @cached_property
    def shares(self) -> Floats:
        """A node's part of the weight of itself and its siblings."""
        families = self.parents + 1
        shares: Floats = self.weights / np.bincount(families, self.weights)[families]
        return shares

    @cached_property
    def labels(self) -> Ints:
        highest = self._probabilities == _by_node(
            np.maximum, self._probabilities, self.class_offsets
        )
        candidates = np.where(highest, self.classes, np.int32(self.n_classes))
        return np.minimum.reduceat(candidates, self.class_offsets[:-1])

    @cached_property
    def impurities(self) -> Floats:
        """Entropy in bits, or the Gini index."""
        return impurities_of(self.class_weights, self.class_offsets, self.criterion == "entropy")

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

    @cached_property
    def _probabilities(self) -> Floats:
        shares = self.class_weights / _by_node(np.add, self.class_weights, self.class_offsets)
        highest = _by_node(np.maximum, shares, self.class_offsets)
        return np.where(shares >= highest * (1 - TIE), highest, shares)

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

    @cached_property
    def _answers(self) -> Answers:
        offsets, classes = self.class_offsets.copy(), self.classes.copy()
        return Answers(offsets, classes, self._probabilities, self.shares)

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
        run_blocks(find, len(matrix), min(max(rows_each, _BLOCK_ROWS), 16 * _BLOCK_ROWS), n_threads)
        return stops, any(blended)

    def _probabilities_from(
        self, matrix: Floats, stops: Ints, blended: bool, n_threads: int
    ) -> Floats:
        cells, row_step, column_step = flat_view(matrix)
        router, answers, out = self.router, self._answers, np.zeros((len(matrix), self.n_classes))

        def fill(start: int, stop: int) -> None:
            ends, part = stops[start:stop], out[start:stop]
            routing.copy_probabilities(answers, ends, part)
            if blended:
                block, visits = cells[start * row_step :], Visits.empty(len(self))
                routing.blend_probabilities(
                    router, answers, block, row_step, column_step, ends, visits, part
                )

        run_blocks(fill, len(matrix), _BLOCK_ROWS, n_threads if blended else 1)
        return out

    def outputs(self, matrix: Floats, n_threads: int = 1) -> Floats:
        return self._probabilities_from(matrix, *self._stops(matrix, n_threads), n_threads)

    def likeliest(self, matrix: Floats, n_threads: int = 1) -> Ints:
        stops, blended = self._stops(matrix, n_threads)
        labels = self.labels.take(stops)
        if blended:
            rows = np.flatnonzero(stops < 0)

            def blend(start: int, stop: int) -> None:
                some = rows[start:stop]
                labels[some] = self._probabilities_from(matrix[some], stops[some], True, 1).argmax(
                    1
                )

            run_blocks(blend, len(rows), _BLOCK_ROWS // 4, n_threads)
        return labels

    def apply(self, matrix: Floats, n_threads: int = 1) -> Ints:
        """The last node that each row reaches whole: a leaf, unless the row stays or blends."""
        stops, _ = self._stops(matrix, n_threads)
        return np.where(stops < 0, ~stops, stops)

    def visits(self, matrix: Floats, n_threads: int = 1) -> tuple[Longs, Visits]:
        """The nodes that rows reach, ascending: row `r` has `offsets[r]:offsets[r + 1]`."""
        cells, row_step, column_step = flat_view(matrix)
        router, lineage = self.router, routing.Lineage(self.parents, self.depths, self.shares)
        stops, _ = self._stops(matrix, n_threads)
        offsets = np.zeros(len(matrix) + 1, np.int64)

        def walk(start: int, stop: int, visits: Visits, counting: bool = False) -> None:
            rows = (cells[start * row_step :], row_step, column_step, stops[start:stop])
            routing.list_visits(router, lineage, *rows, offsets[start:], visits, counting)

        walk(0, len(matrix), Visits.empty(len(self)), counting=True)
        visits = Visits.empty(offsets[-1])
        run_blocks(partial(walk, visits=visits), len(matrix), _BLOCK_ROWS, n_threads)
        return offsets, visits

    def check(self, n_categories: Ints, n_classes: int) -> None:
        """Refuse arrays that could make a kernel read out of bounds, loop or give NaN."""
        check_tree(self, n_categories, n_classes)


def impurities_of(class_weights: Floats, offsets: Array, entropy: bool) -> Floats:
    """The entropy or Gini index of each run of class weights."""
    shares = class_weights / _by_node(np.add, class_weights, offsets)
    surprise = np.log2(1 / np.maximum(shares, 1e-300)) if entropy else 1 - shares
    return np.add.reduceat(shares * surprise, offsets[:-1])


def _by_node(reduction: np.ufunc, values: Floats, offsets: Array) -> Array:
    """Reduce each node's `values`, and repeat the result beside each of them."""
    return np.repeat(reduction.reduceat(values, offsets[:-1]), offsets[1:] - offsets[:-1])
