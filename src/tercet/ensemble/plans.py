"""Which sequences of trees a fit grows when the user leaves that open.

No one size of tree suits every table: noisy ones want little more than a sum of single columns,
and exact ones want deep trees. So a sequence begins with small trees, and goes on to larger ones
only for as long as they help on its held-out rows. Sequences that differ in their trees and in
the rows that they hold out make different errors, and their mean is better than any of them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tercet.arrays import Array
from tercet.ensemble.booster import TreeRules
from tercet.ensemble.boosting import NO_ROWS, Stage, Team
from tercet.ensemble.lesson import Lesson

_SAMPLED = TreeRules(min_samples_leaf=5, l2_regularization=3.0, subsample=0.8, splitter="random")
_STUMPS = replace(_SAMPLED, learning_rate=0.25, max_leaf_nodes=2)
_SHRUBS = replace(_SAMPLED, learning_rate=0.1, max_leaf_nodes=8)
_SHARP = replace(
    _SAMPLED, learning_rate=0.07, l2_regularization=10.0, max_features=0.5, splitter="best"
)
_SMOOTH = replace(_SAMPLED, learning_rate=0.08, l2_regularization=20.0, max_leaf_nodes=64)
_UNLIKE_STAGES = (
    (Stage(_STUMPS, 300, 30, 1e-3), Stage(_SHARP, 500, 32)),
    (Stage(_SHRUBS, 300, 30, 2e-3), Stage(_SMOOTH, 500, 32)),
)
# The best cuts find a column's large steps, random cuts its slopes, and the best cuts what is left.
_SLOPES = replace(_STUMPS, learning_rate=0.35, max_features=0.25)
_STEPS = replace(_SLOPES, splitter="best")
_CARD_STAGES = (
    Stage(_STEPS, 300, 12, 8e-3),
    Stage(_SLOPES, 600, 40, 5e-4),
    Stage(_STEPS, 600, 32, 2e-4),
)
_ALONE = replace(_SHARP, max_leaf_nodes=127)
# One class among many has little curvature for a penalty to weigh against, and few rows to cut by.
_AMONG_MANY = replace(_ALONE, l2_regularization=1.0, max_features=1.0, splitter="random")
MANY_CLASSES = 20

# What a fit may spend. Work is counted in cells of the table, once for each tree.
MOST_WORK = 16_000_000_000
MOST_TREES = 12_000
ROW_CELLS = 10  # what the rest of a tree's work on a row comes to
FEWEST_ROUNDS = 5
TEAM_ROUNDS = 300  # a sequence is added only if each can still have so many
CARD_ROUNDS = 1500  # the same, for a scorecard
FULL_ROUNDS = 800  # the same, for more than four sequences
HIGHEST_RATE = 0.5

SMALL_TABLE = 20_000  # rows
AMPLE_HELD_OUT = 20_000  # rows
FEWEST_HELD_OUT = 8  # rows, for a team to stop by
UNSTOPPED_ROUNDS = 30  # of each stage, where there are fewer


def folds_of(lesson: Lesson, n_folds: int, n_wanted: int, rng: np.random.Generator) -> list[Array]:
    """The rows that each of `n_wanted` sequences holds out: the user's, or else a fold each.

    Folds are alike in their labels. The only row of a class is in none.
    """
    if len(lesson.validation):
        return [lesson.validation] * n_wanted
    labels = lesson.labels
    rows = rng.permutation(len(labels))
    if lesson.loss.link != "identity":
        rows = rows[np.bincount(labels)[labels[rows]] > 1]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return [np.sort(rows[(fold + n_folds // 2) % n_folds :: n_folds]) for fold in range(n_wanted)]


def affordable_rounds(lesson: Lesson) -> int:
    """For all sequences together, within the limits on time and on the model's size."""
    n_features, n_rows = lesson.table.by_feature.shape
    n_trees = min(MOST_TREES, MOST_WORK // (n_rows * (n_features + ROW_CELLS)))
    return max(FEWEST_ROUNDS, n_trees // lesson.loss.n_scores)


def boosting_teams(lesson: Lesson, n_members: int | None, rng: np.random.Generator) -> list[Team]:
    rounds = affordable_rounds(lesson)
    if n_members is None:
        n_members = max(1, min(4, rounds // TEAM_ROUNDS // 2 * 2))
        if lesson.n_training < SMALL_TABLE:  # where luck in the held-out rows matters most
            n_members = max(n_members, min(8, rounds // FULL_ROUNDS // 2 * 2))
    folds = _held_out(lesson, n_members, rng)
    unlike = _UNLIKE_STAGES if n_members > 1 else [[Stage(_lone_rules(lesson), 1000, 20)]]
    return [
        _team(lesson, stages, folds[place :: len(unlike)], rounds // n_members)
        for place, stages in enumerate(unlike)
    ]


def scorecard_team(lesson: Lesson, rng: np.random.Generator) -> Team:
    rounds = 2 * affordable_rounds(lesson)  # a stump is less work than a tree
    n_members = max(1, min(4, rounds // CARD_ROUNDS // 2 * 2))
    return _team(lesson, _CARD_STAGES, _held_out(lesson, n_members, rng, 4), rounds // n_members)


def _held_out(
    lesson: Lesson, n_members: int, rng: np.random.Generator, n_folds: int = 8
) -> list[Array]:
    n_folds = max(n_folds, n_members, lesson.n_training // AMPLE_HELD_OUT)
    return folds_of(lesson, n_folds, n_members, rng)


def _lone_rules(lesson: Lesson) -> TreeRules:
    """With few rounds to spend, a tree has to be as large as the rows for its score allow."""
    leaves = lesson.n_training // lesson.loss.n_scores // 20
    rules = _AMONG_MANY if lesson.loss.n_scores > MANY_CLASSES else _ALONE
    return replace(rules, max_leaf_nodes=min(max(leaves, 8), 127))


def _team(lesson: Lesson, stages: Sequence[Stage], folds: list[Array], rounds: int) -> Team:
    """With fewer `rounds` than the stages would like, each round takes a longer step."""
    share = min(1.0, rounds / sum(stage.max_rounds for stage in stages))
    can_stop = len(lesson.validation) > 0 or sum(map(len, folds)) >= FEWEST_HELD_OUT
    fitted = []
    for rules, max_rounds, patience, least_gain in stages:
        rules = replace(
            rules,
            learning_rate=min(rules.learning_rate / share**0.5, HIGHEST_RATE)
            / lesson.loss.step_share,
            min_samples_leaf=min(rules.min_samples_leaf, 1 + lesson.n_training // 30),
        )
        max_rounds = max(1, int(max_rounds * share))
        if can_stop:
            fitted.append(Stage(rules, max_rounds, max(4, int(patience * share**0.5)), least_gain))
        else:
            fitted.append(Stage(rules, min(max_rounds, UNSTOPPED_ROUNDS)))
    return Team(fitted, folds if can_stop else [NO_ROWS])
