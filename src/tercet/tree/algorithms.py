"""ID3, C4.5 and CART: each is a rule for the grower, and a last touch to what it grows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tercet.arrays import Bools
from tercet.tree.classification import Tree
from tercet.tree.criteria import J48_TOLERANCE, GrowthRule, x_log_x_table
from tercet.tree.drafts import Kind, finish
from tercet.tree.grower import Grower, Watcher
from tercet.tree.pessimistic import prune_pessimistic
from tercet.tree.pruning import best_first, prune_cost_complexity, training_errors, with_leaves
from tercet.tree.routing import LEAF
from tercet.tree.training_rows import TrainingRows


@dataclass(frozen=True)
class TreeAlgorithm(ABC):
    max_depth: int | None = None

    @abstractmethod
    def rule(self, training: TrainingRows) -> GrowthRule: ...

    @property
    def depth_limit(self) -> int | None:
        return self.max_depth

    def unpruned(self) -> Self:
        """The settings that `grow` reads: equal ones grow the same tree."""
        return self


@dataclass(frozen=True)
class ID3(TreeAlgorithm):
    min_gain: float = 0.0
    min_weight_fraction_leaf: float = 0.0

    def rule(self, training: TrainingRows) -> GrowthRule:
        # Fractions of blank rows would keep nodes impure, and the tree growing, almost without end.
        row = 1.0 if training.weights is None else min(1.0, training.weights[training.rows].min())
        return GrowthRule(
            x_log_x_table(),
            entropy=True,
            multiway=True,
            min_split_weight=float(row) * (1 - 1e-9),
            min_errors=float(row) * (0.1 - 1e-9),
            min_branch_weight=_part_of(training, self.min_weight_fraction_leaf),
            min_gain=float(self.min_gain),
        )


@dataclass(frozen=True)
class C45(TreeAlgorithm):
    min_cases: float = 2
    confidence: float | None = 0.25  # None: no pruning

    def unpruned(self) -> Self:
        return replace(self, confidence=None)

    def rule(self, training: TrainingRows) -> GrowthRule:
        return GrowthRule(
            x_log_x_table(),
            entropy=True,
            multiway=True,
            gain_ratio=True,
            tolerance=J48_TOLERANCE,
            min_split_weight=2 * self.min_cases - J48_TOLERANCE,
            min_errors=J48_TOLERANCE,
            min_branch_weight=self.min_cases - J48_TOLERANCE,
        )


@dataclass(frozen=True)
class CART(TreeAlgorithm):
    criterion: str = "gini"
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    ccp_alpha: float = 0.0

    @property
    def depth_limit(self) -> int | None:
        if self.max_leaf_nodes is None:
            return self.max_depth
        return min(self.max_depth or self.max_leaf_nodes, self.max_leaf_nodes - 1)

    def unpruned(self) -> Self:
        return replace(self, ccp_alpha=0.0)

    def rule(self, training: TrainingRows) -> GrowthRule:
        return GrowthRule(
            x_log_x_table(),
            entropy=self.criterion == "entropy",
            multiway=False,
            min_split_rows=int(max(self.min_samples_split, 2 * self.min_samples_leaf)),
            min_branch_rows=int(self.min_samples_leaf),
            min_branch_weight=_part_of(training, self.min_weight_fraction_leaf),
            min_weighted_gain=float(self.min_impurity_decrease * training.total_weight),
        )


def _part_of(training: TrainingRows, fraction: float) -> float:
    """A least weight that rounding cannot put out of reach."""
    return float((fraction - 1e-12) * training.total_weight)


def grow_whole(
    algorithm: TreeAlgorithm, training: TrainingRows, n_threads: int, watch: Watcher | None = None
) -> Tree:
    """Every split that the rule makes. With `watch`, every cut is scored and shown to it."""
    rule = algorithm.rule(training)._replace(exhaustive=watch is not None)
    averaged = averaged_columns(training) if rule.gain_ratio else None
    draft = Grower(training, rule, algorithm.depth_limit, n_threads, averaged, watch).grow()
    criterion = "entropy" if rule.entropy else "gini"
    tree = finish(
        draft, Kind(criterion, rule.gain_ratio, int(training.n_classes), training.n_categories)
    )
    return _with_training_thresholds(tree, training) if rule.gain_ratio else tree


def grow(algorithm: TreeAlgorithm, training: TrainingRows, n_threads: int = 1) -> Tree:
    """The unpruned tree. C4.5's has been collapsed, as J48's unpruned tree has."""
    tree = grow_whole(algorithm, training, n_threads)
    if isinstance(algorithm, C45):
        return with_leaves(tree, training_errors(tree).leaves)
    if isinstance(algorithm, CART) and algorithm.max_leaf_nodes:
        return with_leaves(tree, best_first(tree, algorithm.max_leaf_nodes).leaves)
    return tree


def prune(algorithm: TreeAlgorithm, tree: Tree, training: TrainingRows) -> Tree:
    """Prune what `grow` gave. One grown tree serves any `confidence` or `ccp_alpha`."""
    if isinstance(algorithm, C45) and algorithm.confidence:
        return prune_pessimistic(tree, training, algorithm.confidence)
    if isinstance(algorithm, CART):
        return prune_cost_complexity(tree, algorithm.ccp_alpha)
    return tree


def averaged_columns(training: TrainingRows) -> Bools:
    """The columns in C4.5's average gain: not those with very many categories, unless all are."""
    n_values = training.n_categories.copy()
    if len(training.rows) < len(training.labels):
        for column in np.flatnonzero(n_values):
            codes = training.matrix[training.rows, column]
            n_values[column] = len(np.unique(codes[~np.isnan(codes)]))
    few: Bools = (training.n_categories == 0) | (
        n_values < 0.3 * training.total_weight - J48_TOLERANCE
    )
    return few if few.any() else ~few


def _with_training_thresholds(tree: Tree, training: TrainingRows) -> Tree:
    """C4.5's thresholds: the largest value in the training column that is not above the cut."""
    thresholds = tree.threshold.copy()
    for column in set(tree.column.tolist()) - {LEAF}:
        if tree.n_categories[column] == 0:
            nodes, values = tree.column == column, training.matrix[:, column]
            values = np.sort(values if training.weights is None else values[training.weights > 0])
            thresholds[nodes] = values[values.searchsorted(thresholds[nodes], "right") - 1]
    return replace(tree, threshold=thresholds)
