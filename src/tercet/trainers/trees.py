"""The parameters of ID3, C4.5 and CART, and how each becomes a model."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from tercet.errors import DataError, ParameterError
from tercet.model import Model
from tercet.phrases import message
from tercet.trainers.base import ClassifierTrainer, RegressorTrainer, Trainer
from tercet.trainers.parameters import check_choice, check_number, random_generator
from tercet.trainers.training_set import TrainingSet
from tercet.tree.algorithms import C45, CART, ID3, Judge, RegressionCART, TreeAlgorithm, grow, prune
from tercet.tree.pruning import holdout_errors
from tercet.tree.trace import Trace, trace
from tercet.tree.training_rows import TrainingRows


@dataclass(kw_only=True, eq=False, repr=False)
class TreeTrainer(Trainer):
    max_depth: int | None = None
    prefer: Any = None
    reduced_error: str | None = None
    keep_ties: bool = False
    validation_fraction: float = 0.25
    random_state: Any = 0
    smoothing: float = 0.0

    @abstractmethod
    def _algorithm(self, data: TrainingSet) -> TreeAlgorithm:
        """The parameters, as the grower and the pruning take them."""

    @abstractmethod
    def _tree_rows(self, data: TrainingSet) -> TrainingRows: ...

    def _check_parameters(self) -> None:
        check_number("max_depth", self.max_depth, least=1, whole=True, also=(None,))
        check_choice("reduced_error", self.reduced_error, None, "pre", "post")
        check_choice("keep_ties", self.keep_ties, True, False)
        check_number("validation_fraction", self.validation_fraction, above=0, below=1)
        check_number("smoothing", self.smoothing, least=0, below=1e100)

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        training, holdout = self._training_and_holdout(data)
        algorithm = self._algorithm(data)
        if holdout and not data.validation:
            grown = grow(algorithm, training, n_threads)
        else:  # a search over pruning and smoothing grows one tree
            key = (algorithm.unpruned(), data.weights_key)
            grown = data.once(key, lambda: grow(algorithm, training, n_threads))
        tree = prune(algorithm, grown, training)
        for judge in self._pruning_on(holdout).values():
            tree = tree.with_leaves(judge(tree).leaves)
        if self.smoothing:
            tree = replace(tree, smoothing=float(self.smoothing))
        return self._model(data, tree)  # type: ignore[arg-type]

    def trace(self, data: TrainingSet, max_nodes: int = 500) -> Trace:
        """The steps that `fit` takes on `data`: at the first `max_nodes` nodes, then in pruning."""
        data = self.prepare(data)
        data.require_learnable()
        training, holdout = self._training_and_holdout(data)
        return trace(self._algorithm(data), training, max_nodes, self._pruning_on(holdout), holdout)

    def _pruning_on(self, holdout: TrainingRows | None) -> dict[str, Judge]:
        """Rows that the user gave for validation are used even without `reduced_error`."""
        if holdout is None:
            return {}
        when = self.reduced_error or "post"
        judge = partial(holdout_errors, holdout=holdout, when=when, keep_ties=self.keep_ties)
        return {f"reduced_error_{when}": judge}

    def _training_and_holdout(self, data: TrainingSet) -> tuple[TrainingRows, TrainingRows | None]:
        """The rows to grow the tree on, and those held out to prune it."""
        training = self._tree_rows(data)
        if not 1e-100 < training.total_weight < 1e100:  # their squares must be numbers too
            raise DataError(message("trees.extreme_weights", total=training.total_weight))
        if data.validation:
            return training, self._tree_rows(self._validation_rows(data, data.validation))
        if self.reduced_error is None:
            return training, None
        shuffled = random_generator(self.random_state).permutation(training.rows)
        return training.split(shuffled, self.validation_fraction)

    def _validation_rows(self, data: TrainingSet, validation: TrainingSet) -> TrainingSet:
        return self.prepare(validation)

    def _shared_settings(self, data: TrainingSet) -> dict[str, Any]:
        """The fields of `TreeAlgorithm`."""
        wanted = () if self.prefer is None else np.atleast_1d(np.array(self.prefer, object))
        preferred = tuple(_column_position(column, data.schema.names) for column in wanted)
        return {"max_depth": self.max_depth, "preferred": preferred}


@dataclass(kw_only=True, eq=False, repr=False)
class ClassificationTreeTrainer(TreeTrainer, ClassifierTrainer):
    prefer_class: Any = None

    def _tree_rows(self, data: TrainingSet) -> TrainingRows:
        n_categories = data.schema.n_categories
        return TrainingRows(data.matrix, n_categories, data.labels, data.n_classes, data.weights)

    def _validation_rows(self, data: TrainingSet, validation: TrainingSet) -> TrainingSet:
        """A class weighs what it does in training, even if its share of these rows differs."""
        by_class = dict(zip(data.classes.tolist(), data.class_weights.tolist(), strict=True))
        return replace(self.prepare(validation), class_weight=by_class)

    def _shared_settings(self, data: TrainingSet) -> dict[str, Any]:
        if self.prefer_class is None:
            return super()._shared_settings(data)
        (label,) = data.target_type.code(np.array([self.prefer_class], object)).tolist()
        if not 0 <= label < data.n_classes:
            known = data.classes.tolist()
            raise ParameterError(message("trees.no_class", given=self.prefer_class, known=known))
        return super()._shared_settings(data) | {"preferred_class": label}


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Trainer(ClassificationTreeTrainer):
    learner = "id3"

    min_gain: float = 0.0
    min_weight_fraction_leaf: float = 0.0

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("min_gain", self.min_gain, least=0)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, least=0, most=0.5)

    def _algorithm(self, data: TrainingSet) -> ID3:
        return ID3(
            **self._shared_settings(data),
            min_gain=self.min_gain,
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
        )


@dataclass(kw_only=True, eq=False, repr=False)
class C45Trainer(ClassificationTreeTrainer):
    learner = "c45"

    confidence: float = 0.25
    min_cases: float = 2
    prune: bool = True
    collapse: bool = True
    threshold_penalty: bool = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("confidence", self.confidence, above=0, most=0.5)
        check_number("min_cases", self.min_cases, least=1e-4)
        check_choice("prune", self.prune, True, False)
        check_choice("collapse", self.collapse, True, False)
        check_choice("threshold_penalty", self.threshold_penalty, True, False)

    def _tree_rows(self, data: TrainingSet) -> TrainingRows:
        """Weights that are all below 1, as boosting's are, cannot be numbers of rows."""
        rows, weights = super()._tree_rows(data), data.weights
        if weights is None or not 0 < weights.max() < 1:
            return rows
        return replace(rows, weights=weights / weights[weights > 0].mean())

    def _algorithm(self, data: TrainingSet) -> C45:
        pessimistic = self.prune and self.reduced_error is None and not data.validation
        return C45(
            **self._shared_settings(data),
            min_cases=self.min_cases,
            confidence=self.confidence if pessimistic else None,
            threshold_penalty=self.threshold_penalty,
            collapse=self.collapse,
        )


@dataclass(kw_only=True, eq=False, repr=False)
class BinaryTreeTrainer(TreeTrainer):
    """What CART takes, for classes and for amounts."""

    learner = "cart"

    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0

    def _check_parameters(self) -> None:
        super()._check_parameters()
        _check_rows("min_samples_split", self.min_samples_split, least=2)
        _check_rows("min_samples_leaf", self.min_samples_leaf, least=1)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, least=0, most=0.5)
        check_number("max_leaf_nodes", self.max_leaf_nodes, least=2, whole=True, also=(None,))
        check_number("min_impurity_decrease", self.min_impurity_decrease, least=0)
        check_number("ccp_alpha", self.ccp_alpha, least=0)

    def _cart_settings(self, data: TrainingSet) -> dict[str, Any]:
        return self._shared_settings(data) | {
            "min_samples_split": _as_rows(self.min_samples_split, len(data.labels)),
            "min_samples_leaf": _as_rows(self.min_samples_leaf, len(data.labels)),
            "min_weight_fraction_leaf": self.min_weight_fraction_leaf,
            "min_impurity_decrease": self.min_impurity_decrease,
            "max_leaf_nodes": self.max_leaf_nodes,
            "ccp_alpha": self.ccp_alpha,
        }


@dataclass(kw_only=True, eq=False, repr=False)
class CARTTrainer(BinaryTreeTrainer, ClassificationTreeTrainer):
    criterion: str = "gini"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("criterion", self.criterion, "gini", "entropy", "log_loss")

    def _algorithm(self, data: TrainingSet) -> CART:
        criterion = "gini" if self.criterion == "gini" else "entropy"
        return CART(**self._cart_settings(data), criterion=criterion)


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressionTrainer(BinaryTreeTrainer, RegressorTrainer):
    criterion: str = "squared_error"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("criterion", self.criterion, "squared_error")

    def _tree_rows(self, data: TrainingSet) -> TrainingRows:
        n_categories = data.schema.n_categories
        return TrainingRows.of_amounts(data.matrix, n_categories, data.labels, data.weights)

    def _algorithm(self, data: TrainingSet) -> RegressionCART:
        return RegressionCART(**self._cart_settings(data))


def _column_position(column: Any, names: list[str]) -> int:
    """A column is given by its name, or by its position from 0."""
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    if str(column) not in names:
        raise ParameterError(message("trees.no_column", given=column, known=names))
    return names.index(str(column))


def _check_rows(name: str, value: Any, least: int) -> None:
    """A number of rows, or a fraction of them."""
    if isinstance(value, float | np.floating):
        check_number(message("trees.as_fraction", name=name), value, above=0, most=1)
    else:
        check_number(name, value, least=least, whole=True)


def _as_rows(value: float, n_rows: int) -> int:
    return min(int(value), n_rows + 1) if isinstance(value, Integral) else ceil(value * n_rows)
