"""The parameters of ID3, C4.5 and CART, and how each becomes a model."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from tercet.errors import DataError
from tercet.model import Model
from tercet.trainers.base import ClassifierTrainer
from tercet.trainers.parameters import check_choice, check_number, random_generator
from tercet.trainers.training_set import TrainingSet
from tercet.tree.algorithms import C45, CART, ID3, TreeAlgorithm, grow, prune
from tercet.tree.pruning import prune_reduced_error
from tercet.tree.trace import Trace, trace
from tercet.tree.training_rows import TrainingRows


def training_rows_of(data: TrainingSet) -> TrainingRows:
    return TrainingRows(
        data.matrix, data.schema.n_categories, data.labels, data.n_classes, data.weights
    )


@dataclass(kw_only=True, eq=False, repr=False)
class TreeTrainer(ClassifierTrainer):
    max_depth: int | None = None
    reduced_error: str | None = None
    validation_fraction: float = 0.25
    random_state: Any = 0
    smoothing: float = 0.0

    @abstractmethod
    def _algorithm(self, training: TrainingRows) -> TreeAlgorithm:
        """The parameters, as the learners take them."""

    def _check_parameters(self) -> None:
        check_number("max_depth", self.max_depth, least=1, whole=True, also=(None,))
        check_choice("reduced_error", self.reduced_error, None, "pre", "post")
        check_number("validation_fraction", self.validation_fraction, above=0, below=1)
        check_number("smoothing", self.smoothing, least=0, below=1e100)

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        training, holdout = self._training_rows(data)
        algorithm = self._algorithm(training)
        if holdout:
            grown = grow(algorithm, training, n_threads)
        else:  # a search over the strength of pruning grows one tree
            key = (algorithm.unpruned(), data.weights_key)
            grown = data.once(key, lambda: grow(algorithm, training, n_threads))
        tree = prune(algorithm, grown, training)
        if holdout and self.reduced_error:
            tree = prune_reduced_error(tree, holdout, self.reduced_error)
        return self._model(data, replace(tree, smoothing=float(self.smoothing)))

    def trace(self, data: TrainingSet, max_nodes: int = 500) -> Trace:
        """The steps that `fit` takes on `data`: at the first `max_nodes` nodes, then in pruning."""
        data = self.prepare(data)
        data.require_learnable()
        training, holdout = self._training_rows(data)
        return trace(
            self._algorithm(training), training, max_nodes, holdout, self.reduced_error or "post"
        )

    def _training_rows(self, data: TrainingSet) -> tuple[TrainingRows, TrainingRows | None]:
        """The rows to grow the tree on, and those held out to prune it."""
        training = self._rescaled(training_rows_of(data))
        if not 1e-100 < training.total_weight < 1e100:  # their squares must be numbers too
            raise DataError(
                f"The weights add up to {training.total_weight:g}. Scale them nearer to 1."
            )
        if self.reduced_error is None:
            return training, None
        shuffled = random_generator(self.random_state).permutation(training.rows)
        return training.split(shuffled, self.validation_fraction)

    def _rescaled(self, training: TrainingRows) -> TrainingRows:
        return training


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Trainer(TreeTrainer):
    learner = "id3"

    min_gain: float = 0.0
    min_weight_fraction_leaf: float = 0.0

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("min_gain", self.min_gain, least=0)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, least=0, most=0.5)

    def _algorithm(self, training: TrainingRows) -> ID3:
        return ID3(self.max_depth, self.min_gain, self.min_weight_fraction_leaf)


@dataclass(kw_only=True, eq=False, repr=False)
class C45Trainer(TreeTrainer):
    learner = "c45"

    confidence: float = 0.25
    min_cases: float = 2
    prune: bool = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("confidence", self.confidence, above=0, most=0.5)
        check_number("min_cases", self.min_cases, least=1e-4)
        check_choice("prune", self.prune, True, False)

    def _rescaled(self, training: TrainingRows) -> TrainingRows:
        """Weights that are all below 1, as boosting's are, cannot be numbers of rows."""
        weights = training.weights
        if weights is None or weights.max() >= 1:
            return training
        return replace(training, weights=weights / weights[weights > 0].mean())

    def _algorithm(self, training: TrainingRows) -> C45:
        pessimistic = self.prune and self.reduced_error is None
        return C45(self.max_depth, self.min_cases, self.confidence if pessimistic else None)


@dataclass(kw_only=True, eq=False, repr=False)
class CARTTrainer(TreeTrainer):
    learner = "cart"

    criterion: str = "gini"
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("criterion", self.criterion, "gini", "entropy", "log_loss")
        _check_rows("min_samples_split", self.min_samples_split, least=2)
        _check_rows("min_samples_leaf", self.min_samples_leaf, least=1)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, least=0, most=0.5)
        check_number("max_leaf_nodes", self.max_leaf_nodes, least=2, whole=True, also=(None,))
        check_number("min_impurity_decrease", self.min_impurity_decrease, least=0)
        check_number("ccp_alpha", self.ccp_alpha, least=0)

    def _algorithm(self, training: TrainingRows) -> CART:
        return CART(
            self.max_depth,
            "gini" if self.criterion == "gini" else "entropy",
            _as_rows(self.min_samples_split, len(training.labels)),
            _as_rows(self.min_samples_leaf, len(training.labels)),
            self.min_weight_fraction_leaf,
            self.min_impurity_decrease,
            self.max_leaf_nodes,
            self.ccp_alpha,
        )


def _check_rows(name: str, value: Any, least: int) -> None:
    """A number of rows, or a fraction of them."""
    if isinstance(value, float | np.floating):
        check_number(f"{name}, as a fraction,", value, above=0, most=1)
    else:
        check_number(name, value, least=least, whole=True)


def _as_rows(value: float, n_rows: int) -> int:
    return min(int(value), n_rows + 1) if isinstance(value, Integral) else ceil(value * n_rows)
