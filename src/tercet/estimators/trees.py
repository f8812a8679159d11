"""The tree estimators."""

from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.utils import Bunch

from tercet.arrays import Floats, Ints, Sparse
from tercet.estimators.base import TercetClassifier, TercetEstimator, TercetRegressor
from tercet.runtime.threads import thread_count
from tercet.trainers.parameters import check_choice
from tercet.trainers.trees import (
    BinaryTreeTrainer,
    C45Trainer,
    CARTRegressionTrainer,
    CARTTrainer,
    ID3Trainer,
    TreeTrainer,
)
from tercet.tree import TreeStructure
from tercet.tree.algorithms import grow
from tercet.tree.pruning import cost_complexity_path, holdout_errors


class _TreeEstimator(TercetEstimator):
    def prune_on(self, X: Any, y: Any, sample_weight: Any = None, *, when: str = "post") -> Self:
        """Reduced-error pruning of the fitted tree, on held-out rows of your own."""
        check_choice("when", when, "pre", "post")
        tree, trainer = self.tree_, cast(TreeTrainer, self)
        holdout = trainer._tree_rows(self._more_rows(X, y, sample_weight))
        pruned: Any = tree.with_leaves(
            holdout_errors(tree, holdout, when, trainer.keep_ties).leaves
        )
        self.model_ = replace(self.model_, predictor=pruned)
        return self

    def apply(self, X: Any) -> Ints:
        """Each row's leaf, or the node where it meets a new category or a blank is shared out."""
        return self.tree_.apply(self._matrix(X), thread_count(self.n_jobs))

    def decision_path(self, X: Any) -> Sparse:
        """A sparse matrix of rows by nodes, with 1 at every node that the row reaches."""
        offsets, visits = self.tree_.visits(self._matrix(X), thread_count(self.n_jobs))
        ones, shape = np.ones(len(visits.nodes), np.int64), (len(offsets) - 1, len(self.tree_))
        return csr_matrix((ones, visits.nodes, offsets), shape)

    def _matrix(self, X: Any) -> Floats:
        return cast(Floats, self._fitted_model().inputs(self._coded(X)))

    @property
    def tree_(self) -> TreeStructure:
        return cast(TreeStructure, self._fitted_model().fitted)

    @property
    def n_nodes_(self) -> int:
        return self.tree_.n_nodes

    @property
    def feature_importances_(self) -> Floats:
        return self.tree_.importances()

    def get_n_leaves(self) -> int:
        return self.tree_.n_leaves

    def get_depth(self) -> int:
        return self.tree_.depth


class ID3Classifier(_TreeEstimator, TercetClassifier, ID3Trainer):
    """Quinlan's ID3: information gain, a branch for each category, midpoint cuts for numbers.

    `min_gain` is the least gain, in bits, for which a node is split. docs/trees.md describes the
    parameters that the trees share.
    """


class C45Classifier(_TreeEstimator, TercetClassifier, C45Trainer):
    """Quinlan's C4.5, as Weka's J48 builds it: gain ratio, fractional blanks, pessimistic pruning.

    A lower `confidence` prunes more. At least two branches of a test must weigh `min_cases`, so
    sample weights count as numbers of rows.
    """


class _CARTEstimator(_TreeEstimator):
    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """`ccp_alphas` at which the unpruned tree shrinks, and its leaves' `impurities` at each."""
        trainer, data = cast(BinaryTreeTrainer, self), self.prepare(self._rows(X, y, sample_weight))
        training, _ = trainer._training_and_holdout(data)
        tree = grow(trainer._algorithm(data), training, thread_count(self.n_jobs))
        alphas, impurities = cost_complexity_path(tree)
        return Bunch(ccp_alphas=alphas, impurities=impurities)


class CARTClassifier(_CARTEstimator, TercetClassifier, CARTTrainer):
    """Breiman's CART: two branches a test, subsets of categories, a learned side for blanks.

    The growth limits and `ccp_alpha` mean what they do in scikit-learn's DecisionTreeClassifier.
    """


class CARTRegressor(_CARTEstimator, TercetRegressor, CARTRegressionTrainer):
    """CART for an amount: each test removes the most squared error, and a leaf gives its mean.

    The growth limits and `ccp_alpha` mean what they do in scikit-learn's DecisionTreeRegressor.
    """
