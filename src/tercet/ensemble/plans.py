"""Which sequences of trees a fit grows, and the rows that each one stops by."""

import numpy as np

from tercet.arrays import Array
from tercet.ensemble.binning import Examples
from tercet.ensemble.booster import TreeRules
from tercet.ensemble.boosting import NO_ROWS, Team

MOST_ROUNDS = 2000


def folds_of(examples: Examples, n_folds: int, rng: np.random.Generator) -> list[Array]:
    """Disjoint sets of rows, alike in their labels. The only row of a class is in none."""
    labels = examples.labels
    rows = rng.permutation(len(labels))
    if examples.n_outputs > 1:
        rows = rows[np.bincount(labels)[labels[rows]] > 1]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return [np.sort(rows[(fold + n_folds // 2) % n_folds :: n_folds]) for fold in range(n_folds)]


def default_teams(examples: Examples, validation: Array, rng: np.random.Generator) -> list[Team]:
    folds = [validation] * 3 if len(validation) else folds_of(examples, 5, rng)
    least = min(10, max(1, len(examples.labels) // 50))
    common = {
        "learning_rate": 0.05,
        "l2_regularization": 3.0,
        "max_features": 0.5,
        "subsample": 0.8,
        "min_samples_leaf": least,
    }
    unlike = [
        TreeRules(**common),
        TreeRules(max_depth=4, **common),
        TreeRules(splitter="random", **common),
    ]
    return [
        Team(rules, [rows], MOST_ROUNDS, 50) if len(rows) else Team(rules, [NO_ROWS], 100)
        for rules, rows in zip(unlike, folds, strict=False)
    ]


def stump_team(examples: Examples, validation: Array, rng: np.random.Generator) -> Team:
    folds = [validation] if len(validation) else folds_of(examples, 4, rng)
    least = min(10, max(1, len(examples.labels) // 50))
    rules = TreeRules(0.15, 2, 1, least, 3.0, 0.5, 0.8)
    return Team(rules, folds, MOST_ROUNDS, 50) if len(folds[0]) else Team(rules, [NO_ROWS], 100)
