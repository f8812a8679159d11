"""The three tree estimators."""

from abc import abstractmethod
from dataclasses import replace
from math import ceil
from numbers import Integral
from typing import Any, Self, cast

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.utils import Bunch, check_random_state

from tercet.arrays import Floats, Ints, Sparse
from tercet.errors import DataError
from tercet.estimators.base import TercetClassifier
from tercet.estimators.parameters import check_choice, check_number
from tercet.model import Model
from tercet.runtime.threads import thread_count
from tercet.schema import TrainingSet
from tercet.tree import Tree
from tercet.tree.examples import Examples
from tercet.tree.learners import C45, CART, ID3, Learner, grow, prune
from tercet.tree.pruning import cost_complexity_path, prune_reduced_error
from tercet.tree.trace import Trace, trace


def _examples_of(data: TrainingSet) -> Examples:
    return Examples(
        data.matrix, data.schema.n_categories, data.labels, data.n_classes, data.weights
    )


class _TreeClassifier(TercetClassifier):
    max_depth: int | None
    reduced_error: str | None
    validation_fraction: float
    random_state: Any

    @abstractmethod
    def _tree_learner(self, examples: Examples) -> Learner:
        """The parameters, as the learners take them."""

    def _check_parameters(self) -> None:
        check_number("max_depth", self.max_depth, least=1, whole=True, also=(None,))
        check_choice("reduced_error", self.reduced_error, None, "pre", "post")
        check_number("validation_fraction", self.validation_fraction, above=0, below=1)

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        examples, holdout = self._examples(data)
        learner = self._tree_learner(examples)
        if holdout:
            grown = grow(learner, examples, n_threads)
        else:  # a search over the strength of pruning grows one tree
            key = (learner.unpruned(), repr(self.class_weight))
            grown = data.once(key, lambda: grow(learner, examples, n_threads))
        tree = prune(learner, grown, examples)
        if holdout and self.reduced_error:
            tree = prune_reduced_error(tree, holdout, self.reduced_error)
        return self._model(data, tree)

    def trace(self, data: TrainingSet, max_nodes: int = 500) -> Trace:
        """The steps that `fit` takes on `data`: at the first `max_nodes` nodes, then in pruning."""
        data = self.prepare(data)
        data.require_two_classes()
        examples, holdout = self._examples(data)
        return trace(
            self._tree_learner(examples), examples, max_nodes, holdout, self.reduced_error or "post"
        )

    def _examples(self, data: TrainingSet) -> tuple[Examples, Examples | None]:
        """The rows to grow the tree on, and those held out to prune it."""
        examples = self._rescaled(_examples_of(data))
        if not 1e-100 < examples.total_weight < 1e100:  # their squares must be numbers too
            raise DataError(
                f"The weights add up to {examples.total_weight:g}. Scale them nearer to 1."
            )
        if self.reduced_error is None:
            return examples, None
        shuffled = check_random_state(self.random_state).permutation(examples.rows)
        return examples.split(shuffled, self.validation_fraction)

    def _rescaled(self, examples: Examples) -> Examples:
        return examples

    def prune_on(self, X: Any, y: Any, sample_weight: Any = None, *, when: str = "post") -> Self:
        """Reduced-error pruning of the fitted tree, on held-out rows of your own."""
        check_choice("when", when, "pre", "post")
        tree, holdout = self.tree_, _examples_of(self._more_rows(X, y, sample_weight))
        self.model_ = replace(self.model_, fitted=prune_reduced_error(tree, holdout, when))
        return self

    def apply(self, X: Any) -> Ints:
        """Each row's leaf, or the node where it meets a new category or a blank is shared out."""
        return self.tree_.apply(self._matrix(X), thread_count(self.n_jobs))

    def decision_path(self, X: Any) -> Sparse:
        """A sparse matrix of rows by nodes, with 1 at every node that the row reaches."""
        offsets, visits = self.tree_.visits(self._matrix(X))
        ones, shape = np.ones(len(visits.nodes), np.int64), (len(offsets) - 1, len(self.tree_))
        return csr_matrix((ones, visits.nodes, offsets), shape)

    def _matrix(self, X: Any) -> Floats:
        return cast(Floats, self._fitted_model().inputs(self._coded(X)))

    @property
    def tree_(self) -> Tree:
        return cast(Tree, self._fitted_model().fitted)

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


class ID3Classifier(_TreeClassifier):
    """Quinlan's ID3: information gain, a branch for each category, midpoint cuts for numbers.

    `min_gain` is the least gain, in bits, for which a node is split. docs/trees.md describes the
    parameters that the three trees share.
    """

    learner = "id3"

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_gain: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        reduced_error: str | None = None,
        validation_fraction: float = 0.25,
        random_state: Any = 0,
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.min_gain = min_gain
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.reduced_error = reduced_error
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("min_gain", self.min_gain, least=0)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, least=0, most=0.5)

    def _tree_learner(self, examples: Examples) -> ID3:
        return ID3(self.max_depth, self.min_gain, self.min_weight_fraction_leaf)


class C45Classifier(_TreeClassifier):
    """Quinlan's C4.5, as Weka's J48 builds it: gain ratio, fractional blanks, pessimistic pruning.

    A lower `confidence` prunes more. At least two branches of a test must weigh `min_cases`, so
    sample weights count as numbers of rows.
    """

    learner = "c45"

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_cases: float = 2,
        prune: bool = True,
        max_depth: int | None = None,
        reduced_error: str | None = None,
        validation_fraction: float = 0.25,
        random_state: Any = 0,
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_cases = min_cases
        self.prune = prune
        self.max_depth = max_depth
        self.reduced_error = reduced_error
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("confidence", self.confidence, above=0, most=0.5)
        check_number("min_cases", self.min_cases, least=1e-4)
        check_choice("prune", self.prune, True, False)

    def _rescaled(self, examples: Examples) -> Examples:
        """Weights that are all below 1, as boosting's are, cannot be numbers of rows."""
        weights = examples.weights
        if weights is None or weights.max() >= 1:
            return examples
        return replace(examples, weights=weights / weights[weights > 0].mean())

    def _tree_learner(self, examples: Examples) -> C45:
        pessimistic = self.prune and self.reduced_error is None
        return C45(self.max_depth, self.min_cases, self.confidence if pessimistic else None)


class CARTClassifier(_TreeClassifier):
    """Breiman's CART: two branches a test, subsets of categories, a learned side for blanks.

    The growth limits and `ccp_alpha` mean what they do in scikit-learn's DecisionTreeClassifier.
    """

    learner = "cart"

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        reduced_error: str | None = None,
        validation_fraction: float = 0.25,
        random_state: Any = 0,
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.reduced_error = reduced_error
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("criterion", self.criterion, "gini", "entropy", "log_loss")
        _check_rows("min_samples_split", self.min_samples_split, least=2)
        _check_rows("min_samples_leaf", self.min_samples_leaf, least=1)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, least=0, most=0.5)
        check_number("max_leaf_nodes", self.max_leaf_nodes, least=2, whole=True, also=(None,))
        check_number("min_impurity_decrease", self.min_impurity_decrease, least=0)
        check_number("ccp_alpha", self.ccp_alpha, least=0)

    def _tree_learner(self, examples: Examples) -> CART:
        return CART(
            self.max_depth,
            "gini" if self.criterion == "gini" else "entropy",
            _as_rows(self.min_samples_split, len(examples.labels)),
            _as_rows(self.min_samples_leaf, len(examples.labels)),
            self.min_weight_fraction_leaf,
            self.min_impurity_decrease,
            self.max_leaf_nodes,
            self.ccp_alpha,
        )

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """`ccp_alphas` at which the unpruned tree shrinks, and its leaves' `impurities` at each."""
        data = self.prepare(TrainingSet.learn(X, y, sample_weight, self.categorical_features))
        examples, _ = self._examples(data)
        tree = grow(self._tree_learner(examples), examples, thread_count(self.n_jobs))
        alphas, impurities = cost_complexity_path(tree)
        return Bunch(ccp_alphas=alphas, impurities=impurities)


def _check_rows(name: str, value: Any, least: int) -> None:
    """A number of rows, or a fraction of them."""
    if isinstance(value, float | np.floating):
        check_number(f"{name}, as a fraction,", value, above=0, most=1)
    else:
        check_number(name, value, least=least, whole=True)


def _as_rows(value: float, n_rows: int) -> int:
    return min(int(value), n_rows + 1) if isinstance(value, Integral) else ceil(value * n_rows)
