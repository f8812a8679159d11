"""ID3, C4.5 and CART: each is a rule for the grower, and a way to prune what it grows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from tercet.arrays import Array, Bools, Ints
from tercet.tree.classification import Tree
from tercet.tree.criteria import (
    J48_TOLERANCE,
    MOST_COPIES,
    MOST_COPIES_A_CASE,
    NO_LIMIT,
    GrowthRule,
    x_log_x_table,
)
from tercet.tree.drafts import Fields, breadth_first, class_lists, offsets_of
from tercet.tree.grower import Grower, Watcher
from tercet.tree.pessimistic import prune_pessimistic
from tercet.tree.pruning import PruningCosts, best_first, cost_complexity, training_errors
from tercet.tree.regression import RegressionTree
from tercet.tree.routing import LEAF
from tercet.tree.structure import TreeStructure
from tercet.tree.training_rows import TrainingRows

type Judge = Callable[[Any], PruningCosts]  # of a tree's nodes


@dataclass(frozen=True)
class TreeAlgorithm(ABC):
    max_depth: int | None = None
    preferred: tuple[int, ...] = ()  # columns that win tied gains, in this order
    preferred_class: int | None = None  # wins where classes tie

    @abstractmethod
    def rule(self, training: TrainingRows) -> GrowthRule: ...

    def unpruned(self) -> Self:
        """The settings that `grow` reads: equal ones grow the same tree."""
        return self

    def trimming(self) -> dict[str, Judge]:
        """What is cut back as part of growing, by the name of its method."""
        return {}

    def pruning(self) -> dict[str, Judge]:
        return {}

    def averaged_columns(self, training: TrainingRows) -> Bools:
        return np.ones(len(training.n_categories), np.bool_)

    def fitted(
        self, training: TrainingRows, tests: Fields, nodes: Ints, summaries: Array, groups: Array
    ) -> TreeStructure:
        """The tree with these tests, whose nodes are at these places in the grower's history."""
        counts, rule = summaries["n_groups"], self.rule(training)
        classes = (offsets_of(counts)[nodes], counts[nodes], groups["label"], groups["weight"])
        return Tree(
            criterion="entropy" if rule.entropy else "gini",
            has_empty_branches=rule.gain_ratio,
            n_classes=int(training.n_classes),
            n_categories=training.n_categories,
            **tests,
            **class_lists(*classes),
        ).favouring(self.preferred_class)


@dataclass(frozen=True)
class ID3(TreeAlgorithm):
    min_gain: float = 0.0
    min_weight_fraction_leaf: float = 0.0

    def rule(self, training: TrainingRows) -> GrowthRule:
        # Fractions of blank rows would keep nodes impure, and the tree growing, almost without end.
        row = 1.0 if training.weights is None else min(1.0, training.weights[training.rows].min())
        copies_a_row = max(MOST_COPIES / len(training.rows), MOST_COPIES_A_CASE)
        return GrowthRule(
            x_log_x_table(),
            entropy=True,
            multiway=True,
            max_depth=_limit(self.max_depth),
            min_split_weight=float(row) * (1 - 1e-9),
            min_case_weight=float(row) / copies_a_row,
            min_errors=float(row) * (0.1 - 1e-9),
            min_branch_weight=_part_of(training, self.min_weight_fraction_leaf),
            min_gain=float(self.min_gain),
        )


@dataclass(frozen=True)
class C45(TreeAlgorithm):
    min_cases: float = 2
    confidence: float | None = 0.25  # None: no pruning by estimated errors
    threshold_penalty: bool = True
    collapse: bool = True

    def unpruned(self) -> Self:
        return replace(self, confidence=None)

    def rule(self, training: TrainingRows) -> GrowthRule:
        return GrowthRule(
            x_log_x_table(),
            entropy=True,
            multiway=True,
            gain_ratio=True,
            threshold_penalty=bool(self.threshold_penalty),
            n_classes=int(training.n_classes),
            tolerance=J48_TOLERANCE,
            max_depth=_limit(self.max_depth),
            min_split_weight=2 * float(self.min_cases) - J48_TOLERANCE,
            min_errors=J48_TOLERANCE,
            min_branch_weight=float(self.min_cases) - J48_TOLERANCE,
        )

    def trimming(self) -> dict[str, Judge]:
        """Even J48's unpruned tree has been collapsed."""
        return {"collapse": training_errors} if self.collapse else {}

    def averaged_columns(self, training: TrainingRows) -> Bools:
        """Not those with very many categories, unless all are such."""
        n_values = training.n_categories.copy()
        if len(training.rows) < len(training.labels):
            for column in np.flatnonzero(n_values):
                codes = training.matrix[training.rows, column]
                n_values[column] = len(np.unique(codes[~np.isnan(codes)]))
        few: Bools = (training.n_categories == 0) | (
            n_values < 0.3 * training.total_weight - J48_TOLERANCE
        )
        return few if few.any() else ~few

    def fitted(
        self, training: TrainingRows, tests: Fields, nodes: Ints, summaries: Array, groups: Array
    ) -> TreeStructure:
        """A threshold is the largest value in the training column that is not above the cut."""
        columns, thresholds = tests["column"], tests["threshold"]
        for column in set(columns.tolist()) - {LEAF}:
            if training.n_categories[column] == 0:
                cuts, values = columns == column, training.matrix[:, column]
                values = np.sort(values if training.weights is None else values[training.rows])
                thresholds[cuts] = values[values.searchsorted(thresholds[cuts], "right") - 1]
        return super().fitted(training, tests, nodes, summaries, groups)


@dataclass(frozen=True)
class CART(TreeAlgorithm):
    criterion: str = "gini"
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    ccp_alpha: float = 0.0

    def unpruned(self) -> Self:
        return replace(self, ccp_alpha=0.0)

    def rule(self, training: TrainingRows) -> GrowthRule:
        return GrowthRule(
            x_log_x_table(),
            entropy=self.criterion == "entropy",
            multiway=False,
            max_depth=min(_limit(self.max_depth), _limit(self.max_leaf_nodes) - 1),
            min_split_rows=int(max(self.min_samples_split, 2 * self.min_samples_leaf)),
            min_branch_rows=int(self.min_samples_leaf),
            min_branch_weight=_part_of(training, self.min_weight_fraction_leaf),
            min_weighted_gain=float(self.min_impurity_decrease * training.total_weight),
        )

    def trimming(self) -> dict[str, Judge]:
        most = self.max_leaf_nodes
        return {"best_first": partial(best_first, max_leaves=most)} if most else {}

    def pruning(self) -> dict[str, Judge]:
        """As in scikit-learn, a `ccp_alpha` of 0 prunes nothing."""
        alpha = self.ccp_alpha
        return {"cost_complexity": partial(cost_complexity, alpha=alpha)} if alpha else {}


@dataclass(frozen=True)
class RegressionCART(CART):
    criterion: str = "squared_error"

    def fitted(
        self, training: TrainingRows, tests: Fields, nodes: Ints, summaries: Array, groups: Array
    ) -> TreeStructure:
        return RegressionTree(
            n_categories=training.n_categories,
            node_weights=summaries["weight"][nodes],
            means=summaries["mean"][nodes],
            variances=summaries["variance"][nodes],
            **tests,
        )


def _limit(most: int | None) -> int:
    return min(int(most or NO_LIMIT), NO_LIMIT)


def _part_of(training: TrainingRows, fraction: float) -> float:
    """A least weight that rounding cannot put out of reach."""
    return float((fraction - 1e-12) * training.total_weight)


def grow_whole(
    algorithm: TreeAlgorithm, training: TrainingRows, n_threads: int, watch: Watcher | None = None
) -> TreeStructure:
    """Every split that the rule makes. With `watch`, every cut is scored and shown to it."""
    rule = algorithm.rule(training)._replace(exhaustive=watch is not None)
    columns = dict.fromkeys((*algorithm.preferred, *range(len(training.n_categories))))
    tie_order, averaged = np.fromiter(columns, np.int64), algorithm.averaged_columns(training)
    router, summaries, groups = Grower(training, rule, tie_order, averaged, n_threads, watch).grow()
    nodes, tests = breadth_first(router)
    return algorithm.fitted(training, tests, nodes, summaries, groups)


def grow(algorithm: TreeAlgorithm, training: TrainingRows, n_threads: int = 1) -> TreeStructure:
    """The unpruned tree."""
    tree = grow_whole(algorithm, training, n_threads)
    for judge in algorithm.trimming().values():
        tree = tree.with_leaves(judge(tree).leaves)
    return tree


def prune(algorithm: TreeAlgorithm, tree: TreeStructure, training: TrainingRows) -> TreeStructure:
    """Prune what `grow` gave. One grown tree serves any `confidence` or `ccp_alpha`."""
    if isinstance(algorithm, C45) and isinstance(tree, Tree) and algorithm.confidence:
        tree, _ = prune_pessimistic(tree, training, algorithm.confidence)
        return tree.favouring(algorithm.preferred_class)
    for judge in algorithm.pruning().values():
        tree = tree.with_leaves(judge(tree).leaves)
    return tree
