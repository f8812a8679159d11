"""Boosted trees and a forest, as predictors. Each serves classes and amounts."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tercet.arrays import Bools, Floats, Ints, require, require_array
from tercet.ensemble.links import Link, likeliest_of, link_for, outputs_of, score_count
from tercet.ensemble.predictor import sum_trees
from tercet.ensemble.trees import LARGEST_VALUE, FlatTrees


@dataclass(frozen=True, eq=False)
class _Ensemble:
    trees: FlatTrees
    gains: Floats  # for each column, in proportion to what its splits took off the training loss

    has_probabilities: ClassVar[bool] = True

    @property
    def used_columns(self) -> Bools:
        return self.trees.used_columns

    @property
    def cost(self) -> float:
        return self.trees.cost

    def _check_trees(self, n_categories: Ints, n_scores: int) -> None:
        require(isinstance(self.trees, FlatTrees), "the trees")
        self.trees.check(n_categories, n_scores)
        require_array(self.gains, np.float64, (len(n_categories),), "the gains")
        require(np.isfinite(self.gains).all(), "the gains")


@dataclass(frozen=True, eq=False)
class BoostedTrees(_Ensemble):
    """A row's scores are `baseline` plus its leaf in every tree; `link` makes them outputs.

    The learning rate is already in the leaves. There may be no tree at all.
    """

    baseline: Floats  # (scores,)
    link: Link
    n_rounds: int  # of boosting; with several members, the most that one had

    def scores(self, matrix: Floats, n_threads: int = 1) -> Floats:
        scores = sum_trees(self.trees, matrix, n_threads)
        scores += self.baseline
        return scores

    def outputs(self, matrix: Floats, n_threads: int = 1) -> Floats:
        return outputs_of(self.scores(matrix, n_threads), self.link)

    def likeliest(self, matrix: Floats, n_threads: int = 1) -> Ints:
        return likeliest_of(self.scores(matrix, n_threads), self.link)

    def check(self, n_categories: Ints, n_outputs: int) -> None:
        self._check_trees(n_categories, score_count(n_outputs))
        require(self.link == link_for(n_outputs), "BoostedTrees.link")
        require_array(self.baseline, np.float64, (self.trees.n_scores,), "BoostedTrees.baseline")
        require((np.abs(self.baseline) < LARGEST_VALUE).all(), "BoostedTrees.baseline")
        require(type(self.n_rounds) is int, "BoostedTrees.n_rounds")


@dataclass(frozen=True, eq=False)
class Forest(_Ensemble):
    """A row's outputs are the sum of its leaves, divided by the number of trees.

    There is a score for each output. A leaf holds an amount, or the shares of the classes in it.
    """

    oob_score: float | None = None  # accuracy or R², each row judged by the trees that lacked it

    def outputs(self, matrix: Floats, n_threads: int = 1) -> Floats:
        sums = sum_trees(self.trees, matrix, n_threads)
        sums /= len(self.trees)
        return sums

    def likeliest(self, matrix: Floats, n_threads: int = 1) -> Ints:
        return np.asarray(self.outputs(matrix, n_threads).argmax(axis=1), np.int32)

    def check(self, n_categories: Ints, n_outputs: int) -> None:
        self._check_trees(n_categories, n_outputs)
        require(len(self.trees) > 0, "Forest.trees")
        require(isinstance(self.oob_score, float | None), "Forest.oob_score")
        if n_outputs > 1:
            values, starts = self.trees.values, np.unique(self.trees.value_starts)[:-1]
            totals = np.add.reduceat(values, starts)
            require((values >= 0).all() and np.allclose(totals, 1), "Forest.values")
