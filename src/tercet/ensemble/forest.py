"""A random forest: deep trees that differ by their draws of the rows and the features."""

import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.ensemble.binning import BinnedRows, Examples
from tercet.ensemble.chance import CHANCES
from tercet.ensemble.deep_trees import NEAR_ROWS, SPAN, Scratch, Stand, count_draws, grow_deep_trees
from tercet.ensemble.drafts import Draft, assemble, new_notebook, tear_out
from tercet.ensemble.fitted import Forest
from tercet.ensemble.impurity import ENTRY, TOTAL_WEIGHT, Counts
from tercet.ensemble.losses import loss_for
from tercet.ensemble.predictor import add_leaves
from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.threads import run_all

CALL_ROWS = 30_000  # trees times rows, in one compiled call


@dataclass(frozen=True)
class ForestRules:
    n_trees: int
    n_tried: int  # features, for each split
    n_draws: int  # rows, with replacement, for each tree; 0 for every row once
    min_samples_leaf: int = 1
    max_depth: int | None = None
    random_cuts: bool = False
    adds_prior: bool = False  # one more tree: a single leaf that holds all the rows


def tree_seeds(seed: int, n_trees: int) -> Longs:
    return np.random.default_rng(seed).integers(2**32, size=n_trees)


def grow_forest(
    examples: Examples, table: BinnedRows, rules: ForestRules, seeds: Longs, n_threads: int
) -> Forest:
    n_rows, n_outputs = len(examples.labels), examples.n_outputs
    loss = loss_for(examples.labels, examples.weights, n_outputs)
    given = examples.weights
    stand = Stand(
        by_feature=table.by_feature,
        by_row=table.by_row.ravel() if n_rows > NEAR_ROWS else np.empty(0, np.uint8),
        n_bins=table.n_bins,
        is_unordered=table.is_unordered,
        labels=np.array(loss.targets(examples.labels), np.float64),
        **_row_weights(None if rules.n_draws else given, n_rows),
        odds=_odds(examples),
        n_outputs=n_outputs,
        n_draws=rules.n_draws,
        n_tried=rules.n_tried,
        least_rows=min(int(rules.min_samples_leaf), n_rows),
        max_depth=min(int(rules.max_depth or n_rows), n_rows),
        random_cuts=rules.random_cuts,
    )
    batch, own = max(1, min(CALL_ROWS // n_rows, len(seeds) // n_threads)), threading.local()
    most_nodes = 2 * min(n_rows // stand.least_rows, 2 ** min(stand.max_depth, 31))
    finished: list[int] = []

    with progress.task(message("ensemble.forest"), len(seeds)) as task:

        def grow(start: int, stand: Stand = stand) -> Draft:
            if not hasattr(own, "book"):
                own.scratch, own.counts = _scratch(stand, most_nodes)
                own.book = new_notebook(batch * most_nodes, batch * n_rows)
            grow_deep_trees(seeds[start : start + batch], stand, own.scratch, own.counts, own.book)
            finished.append(start)
            task.update(len(finished) * batch)
            return tear_out(own.book)

        drafts = run_all(grow, range(0, len(seeds), batch), n_threads)
        if rules.adds_prior:
            root_only = stand._replace(max_depth=0, n_draws=0, **_row_weights(given, n_rows))
            drafts.append(grow(len(seeds) - 1, root_only))
    trees, gains = assemble(drafts, table, n_outputs, n_threads)
    values = loss.center + loss.spread * trees.values
    node_weights = trees.weight if given is None else trees.weight * given.mean()
    return Forest(replace(trees, values=values, weight=node_weights), gains / (gains.sum() or 1))


def _row_weights(given: Floats | None, n_rows: int) -> dict[str, Any]:
    """The fields of `Stand` that weigh its rows."""
    weights, whole = np.ones(n_rows), np.ones(n_rows)
    if given is not None:
        weights, whole = given / given.mean(), np.ceil(given / given.sum() * TOTAL_WEIGHT)
    return {"weights": weights, "whole_weights": whole.clip(1).astype(np.int32)}


def _odds(examples: Examples) -> Floats:
    """As in scikit-learn, a heavier row is drawn more often, and then every draw counts alike."""
    weights = examples.weights
    return np.empty(0) if weights is None else weights.cumsum() / weights.sum() * CHANCES


def _scratch(stand: Stand, most_nodes: int) -> tuple[Scratch, Counts]:
    (n_features, n_rows), width = stand.by_feature.shape, stand.n_outputs + 1
    scratch = Scratch(
        draws=np.empty(n_rows, np.int32),
        order=np.empty((2, n_rows), np.uint32),
        spans=np.empty(most_nodes, SPAN),
        waiting=np.empty(most_nodes, np.int32),
        features=np.empty(n_features, np.int32),
        entries=np.empty(n_rows, ENTRY),
        totals=np.empty(width, np.int64),
        sums=np.empty(width),
        places=np.zeros(width, np.int32),
        classes=np.zeros(width, np.int32),
        sequences=np.empty((2, 256), np.int64),
    )
    return scratch, Counts(
        np.zeros(256, np.uint8),
        np.zeros(256 * width, np.int64),
        np.empty(width, np.int64),
        np.empty(256),
        np.empty(n_rows, np.int32),
    )


def out_of_bag(forest: Forest, examples: Examples, seeds: Longs, n_threads: int) -> Floats:
    """Each training row's outputs by the trees that did not draw it; NaN if all did."""
    trees, n_rows = forest.trees, len(examples.labels)
    bins = trees.binning.apply(examples.matrix, n_threads)
    odds, draws = _odds(examples), np.empty(n_rows, np.int32)
    sums, votes = np.zeros((n_rows, trees.n_scores)), np.zeros((n_rows, 1))
    for tree, seed in enumerate(seeds.tolist()):
        count_draws(seed, n_rows, odds, draws)
        rows: Array = np.flatnonzero(draws == 0)
        add_leaves(trees, trees.roots[tree : tree + 2], bins, rows, sums)
        votes[rows] += 1
    return sums / np.where(votes > 0, votes, np.nan)
