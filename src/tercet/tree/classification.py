"""The fitted tree for classes, which ID3, C4.5 and CART share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tercet.arrays import Array, Floats, Ints, flat_view, require, require_array
from tercet.runtime.threads import run_blocks
from tercet.tree import routing
from tercet.tree.checks import checked_codes
from tercet.tree.drafts import Fields, class_lists
from tercet.tree.routing import LEAF, TIE, NodeProbabilities, NodeVisits
from tercet.tree.structure import BLOCK_ROWS, TreeStructure

MAJORITY_LEAD = 0.01  # see `Tree.node_outputs`


@dataclass(frozen=True, eq=False, kw_only=True)
class Tree(TreeStructure):
    """A tree whose nodes hold the training weight of each class.

    Without smoothing, a node's probabilities are its class weights over their sum. The predicted
    class is the first whose probability is at least `1 - TIE` times the highest; such ties are
    returned as equal.
    """

    criterion: str  # "entropy" or "gini"
    has_empty_branches: bool  # C4.5: each category that a test does not list counts as a leaf
    n_classes: int
    class_offsets: Ints
    classes: Ints  # those with weight at the node, ascending
    class_weights: Floats

    @property
    def cost(self) -> float:
        return self.depth + self.n_classes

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

    def losses(self, nodes: Ints, truths: Array) -> Array:
        return np.asarray(self.labels[nodes] != truths)

    def _node_fields(self, nodes: Ints) -> Fields:
        starts, stops = self.class_offsets[nodes], self.class_offsets[nodes + 1]
        return class_lists(starts, stops - starts, self.classes, self.class_weights)

    def favouring(self, label: int | None) -> Tree:
        """The tree with this class just ahead wherever it ties for the most weight."""
        if label is None:
            return self
        weights, offsets = self.class_weights, self.class_offsets
        is_top = weights >= _by_node(np.maximum, weights, offsets) * (1 - TIE)
        is_tied = is_top & (_by_node(np.add, is_top.astype(np.int32), offsets) > 1)
        lead = 4 * TIE * (is_tied & (self.classes == label))
        return replace(self, class_weights=weights * (1 + lead))

    # One value a node.

    @cached_property
    def weights(self) -> Floats:
        return np.add.reduceat(self.class_weights, self.class_offsets[:-1])

    @cached_property
    def errors(self) -> Floats:
        """The training weight that is not of the node's commonest class."""
        return self.weights - np.maximum.reduceat(self.class_weights, self.class_offsets[:-1])

    @cached_property
    def labels(self) -> Ints:
        """Each node's majority class, whatever the smoothing."""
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
    def _probabilities(self) -> Floats:
        shares = self.class_weights / _by_node(np.add, self.class_weights, self.class_offsets)
        highest = _by_node(np.maximum, shares, self.class_offsets)
        return np.where(shares >= highest * (1 - TIE), highest, shares)

    @cached_property
    def node_outputs(self) -> Floats:
        """Each node's probability of each class.

        Smoothing never changes a node's class, so that its rule stays true: a majority that the
        ancestors would outvote is put just ahead. Its lead is a small part of its smoothed
        probability, which keeps such nodes in order among themselves.
        """
        nodes = np.arange(len(self))
        outputs = np.zeros((len(self), self.n_classes))
        outputs[nodes.repeat(np.diff(self.class_offsets)), self.classes] = self._probabilities
        if not self.smoothing:
            return outputs
        majority = self._shrunk(outputs)[nodes, self.labels]
        outputs[nodes, self.labels] = 0.0
        just_ahead = outputs.max(axis=1) * (1 + 2 * TIE) + MAJORITY_LEAD * majority
        outputs[nodes, self.labels] = np.maximum(majority, just_ahead)
        outputs /= outputs.sum(axis=1, keepdims=True)
        return outputs

    # Predicting.

    @cached_property
    def _node_probabilities(self) -> NodeProbabilities:
        """Without smoothing, most nodes have few of the classes, and list only those."""
        if not self.smoothing:
            offsets, classes = self.class_offsets.astype(np.int64), self.classes.copy()
            return NodeProbabilities(offsets, classes, self._probabilities, self.shares)
        offsets = np.arange(len(self) + 1) * self.n_classes
        classes = np.tile(np.arange(self.n_classes, dtype=np.int32), len(self))
        return NodeProbabilities(offsets, classes, self.node_outputs.ravel(), self.shares)

    def _probabilities_from(
        self, matrix: Floats, stops: Ints, blended: bool, n_threads: int
    ) -> Floats:
        cells, row_step, column_step = flat_view(matrix)
        router, answers, out = (
            self.router,
            self._node_probabilities,
            np.zeros((len(matrix), self.n_classes)),
        )

        def fill(start: int, stop: int) -> None:
            ends, part = stops[start:stop], out[start:stop]
            routing.copy_probabilities(answers, ends, part)
            if blended:
                block, visits = cells[start * row_step :], NodeVisits.empty(len(self))
                routing.blend_probabilities(
                    router, answers, block, row_step, column_step, ends, visits, part
                )

        run_blocks(fill, len(matrix), BLOCK_ROWS, n_threads if blended else 1)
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
                probabilities = self._probabilities_from(matrix[some], stops[some], True, 1)
                labels[some] = probabilities.argmax(axis=1)

            run_blocks(blend, len(rows), BLOCK_ROWS // 4, n_threads)
        return labels

    def check(self, n_categories: Ints, n_classes: int) -> None:
        self._check_tests(n_categories)
        require(self.criterion in ("entropy", "gini"), "the tree's criterion")
        require(isinstance(self.has_empty_branches, bool), "the tree's kind")
        require(
            type(self.n_classes) is int and self.n_classes == n_classes, "the number of classes"
        )
        what = "the list of class weights"
        checked_codes(self.class_offsets, self.classes, np.full(len(self), n_classes), what)
        require_array(self.class_weights, np.float64, self.classes.shape, what)
        require(((self.class_weights > 0) & (self.class_weights < 1e290)).all(), what)


def impurities_of(class_weights: Floats, offsets: Array, entropy: bool) -> Floats:
    """The entropy or Gini index of each run of class weights."""
    shares = class_weights / _by_node(np.add, class_weights, offsets)
    surprise = np.log2(1 / np.maximum(shares, 1e-300)) if entropy else 1 - shares
    return np.add.reduceat(shares * surprise, offsets[:-1])


def _by_node(reduction: np.ufunc, values: Floats, offsets: Array) -> Array:
    """Reduce each node's `values`, and repeat the result beside each of them."""
    return np.repeat(reduction.reduceat(values, offsets[:-1]), offsets[1:] - offsets[:-1])
