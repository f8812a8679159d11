"""ID3, C4.5 and CART: each is a rule for the grower, and a last touch to what it grows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tercet.arrays import Bools
from tercet.tree.classification import Tree
from tercet.tree.criteria import J48_TOLERANCE, Rule, x_log_x_table
from tercet.tree.drafts import Kind, finish
from tercet.tree.examples import Examples
from tercet.tree.grower import Grower, Watcher
from tercet.tree.pessimistic import prune_pessimistic
from tercet.tree.pruning import best_first, prune_cost_complexity, training_errors, with_leaves
from tercet.tree.routing import LEAF


@dataclass(frozen=True)
class Learner(ABC):
    max_depth: int | None = None

    @abstractmethod
    def rule(self, examples: Examples) -> Rule: ...

    @property
    def depth_limit(self) -> int | None:
        return self.max_depth

    def unpruned(self) -> Self:
        """The settings that `grow` reads: equal ones grow the same tree."""
        return self


@dataclass(frozen=True)
class ID3(Learner):
    min_gain: float = 0.0
    min_weight_fraction_leaf: float = 0.0

    def rule(self, examples: Examples) -> Rule:
        # Fractions of blank rows would keep nodes impure, and the tree growing, almost without end.
        row = 1.0 if examples.weights is None else min(1.0, examples.weights[examples.rows].min())
        return Rule(
            x_log_x_table(),
            entropy=True,
            multiway=True,
            min_split_weight=float(row) * (1 - 1e-9),
            min_errors=float(row) * (0.1 - 1e-9),
            min_branch_weight=_part_of(examples, self.min_weight_fraction_leaf),
            min_gain=float(self.min_gain),
        )


@dataclass(frozen=True)
class C45(Learner):
    min_cases: float = 2
    confidence: float | None = 0.25  # None: no pruning

    def unpruned(self) -> Self:
        return replace(self, confidence=None)

    def rule(self, examples: Examples) -> Rule:
        return Rule(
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
class CART(Learner):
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

    def rule(self, examples: Examples) -> Rule:
        return Rule(
            x_log_x_table(),
            entropy=self.criterion == "entropy",
            multiway=False,
            min_split_rows=int(max(self.min_samples_split, 2 * self.min_samples_leaf)),
            min_branch_rows=int(self.min_samples_leaf),
            min_branch_weight=_part_of(examples, self.min_weight_fraction_leaf),
            min_weighted_gain=float(self.min_impurity_decrease * examples.total_weight),
        )


def _part_of(examples: Examples, fraction: float) -> float:
    """A least weight that rounding cannot put out of reach."""
    return float((fraction - 1e-12) * examples.total_weight)


def grow_whole(
    learner: Learner, examples: Examples, n_threads: int, watch: Watcher | None = None
) -> Tree:
    """Every split that the rule makes. With `watch`, every cut is scored and shown to it."""
    rule = learner.rule(examples)._replace(exhaustive=watch is not None)
    averaged = averaged_columns(examples) if rule.gain_ratio else None
    draft = Grower(examples, rule, learner.depth_limit, n_threads, averaged, watch).grow()
    criterion = "entropy" if rule.entropy else "gini"
    tree = finish(
        draft, Kind(criterion, rule.gain_ratio, int(examples.n_classes), examples.n_categories)
    )
    return _with_training_thresholds(tree, examples) if rule.gain_ratio else tree


def grow(learner: Learner, examples: Examples, n_threads: int = 1) -> Tree:
    """The unpruned tree. C4.5's has been collapsed, as J48's unpruned tree has."""
    tree = grow_whole(learner, examples, n_threads)
    if isinstance(learner, C45):
        return with_leaves(tree, training_errors(tree).leaves)
    if isinstance(learner, CART) and learner.max_leaf_nodes:
        return with_leaves(tree, best_first(tree, learner.max_leaf_nodes).leaves)
    return tree


def prune(learner: Learner, tree: Tree, examples: Examples) -> Tree:
    """Prune what `grow` gave. One grown tree serves any `confidence` or `ccp_alpha`."""
    if isinstance(learner, C45) and learner.confidence:
        return prune_pessimistic(tree, examples, learner.confidence)
    if isinstance(learner, CART):
        return prune_cost_complexity(tree, learner.ccp_alpha)
    return tree


def averaged_columns(examples: Examples) -> Bools:
    """The columns in C4.5's average gain: not those with very many categories, unless all are."""
    n_values = examples.n_categories.copy()
    if len(examples.rows) < len(examples.labels):
        for column in np.flatnonzero(n_values):
            codes = examples.matrix[examples.rows, column]
            n_values[column] = len(np.unique(codes[~np.isnan(codes)]))
    few: Bools = (examples.n_categories == 0) | (
        n_values < 0.3 * examples.total_weight - J48_TOLERANCE
    )
    return few if few.any() else ~few


def _with_training_thresholds(tree: Tree, examples: Examples) -> Tree:
    """C4.5's thresholds: the largest value in the training column that is not above the cut."""
    thresholds = tree.threshold.copy()
    for column in set(tree.column.tolist()) - {LEAF}:
        if tree.n_categories[column] == 0:
            nodes, values = tree.column == column, examples.matrix[:, column]
            values = np.sort(values if examples.weights is None else values[examples.weights > 0])
            thresholds[nodes] = values[values.searchsorted(thresholds[nodes], "right") - 1]
    return replace(tree, threshold=thresholds)
