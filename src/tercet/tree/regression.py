"""The fitted tree for amounts."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from tercet.arrays import Array, Floats, Ints, require, require_array
from tercet.tree.drafts import Fields
from tercet.tree.routing import BLEND, LEAF
from tercet.tree.structure import TreeStructure


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionTree(TreeStructure):
    """A CART tree whose nodes hold the mean of their training amounts. No blank is blended."""

    node_weights: Floats
    means: Floats
    variances: Floats

    criterion: ClassVar[str] = "squared_error"

    @property
    def weights(self) -> Floats:
        return self.node_weights

    @property
    def impurities(self) -> Floats:
        return self.variances

    @cached_property
    def node_outputs(self) -> Floats:
        """Each node's amount, as one column."""
        means = self.means[:, None]
        return self._shrunk(means.copy()) if self.smoothing else means

    @cached_property
    def labels(self) -> Ints:
        return np.zeros(len(self), np.int32)

    @property
    def cost(self) -> float:
        return self.depth + 1

    def losses(self, nodes: Ints, truths: Array) -> Array:
        return np.square(self.means[nodes] - truths)

    def _node_fields(self, nodes: Ints) -> Fields:
        return {
            "node_weights": self.node_weights[nodes],
            "means": self.means[nodes],
            "variances": self.variances[nodes],
        }

    def outputs(self, matrix: Floats, n_threads: int = 1) -> Floats:
        return self.node_outputs.take(self._stops(matrix, n_threads)[0], axis=0)

    def likeliest(self, matrix: Floats, n_threads: int = 1) -> Ints:
        return np.zeros(len(matrix), np.int32)

    def check(self, n_categories: Ints, n_outputs: int) -> None:
        self._check_tests(n_categories)
        require(n_outputs == 1, "the tree's kind")
        require((self.blank_branch[self.column != LEAF] != BLEND).all(), "the list of branches")
        what = "the list of amounts"
        for values in (self.node_weights, self.means, self.variances):
            require_array(values, np.float64, (len(self),), what)
            require((abs(values) < 1e290).all(), what)
        require((self.node_weights > 0).all() and (self.variances >= 0).all(), what)
