"""Gradient boosting: one plain sequence of trees, or the mean of several that stop early."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.ensemble.booster import Booster, Lesson, TreeRules
from tercet.ensemble.drafts import Draft, assemble, joined
from tercet.ensemble.fitted import BoostedTrees
from tercet.ensemble.links import link_for
from tercet.ensemble.losses import IDENTITY
from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.threads import run_all

CALL_CELLS = 50_000_000  # trees times the table's cells, in one call that Ctrl-C must wait for
CHECK_RATE = 0.4  # the held-out loss is measured whenever the learning rates add up to this
NO_ROWS = np.empty(0, np.intp)


class Team(NamedTuple):
    """Members with the same rules. They stop together, by the loss on their held-out rows."""

    rules: TreeRules
    held_out: Sequence[Array]  # for each member; one with no rows only follows the others
    max_rounds: int
    patience: int = 0  # rounds without a lower loss, after which they stop; 0 for never
    tol: float = 0.0


class Member(NamedTuple):
    start: Floats
    draft: Draft
    n_rounds: int


def boost(lesson: Lesson, teams: Sequence[Team], seed: int, n_threads: int) -> list[Member]:
    """Grow every team."""
    with progress.task(message("ensemble.boosting"), None) as task:
        sizes = [len(team.held_out) for team in teams]
        side_by_side = min(n_threads, len(teams))

        def grow(place: int) -> list[Member]:
            threads = n_threads // side_by_side
            return _grow_team(lesson, teams[place], seed + 7919 * sum(sizes[:place]), threads, task)

        return [
            member for team in run_all(grow, range(len(teams)), side_by_side) for member in team
        ]


def _grow_team(
    lesson: Lesson, team: Team, seed: int, n_threads: int, task: progress.ProgressBar
) -> list[Member]:
    side_by_side = min(n_threads, len(team.held_out))
    boosters = [
        Booster(lesson, team.rules, rows, seed + 7919 * place, n_threads // side_by_side)
        for place, rows in enumerate(team.held_out)
    ]
    n_scores, weights = lesson.loss.n_scores, lesson.stopping_weights
    call_trees = max(1, CALL_CELLS // (lesson.table.by_row.size + 50_000))
    stride = (
        math.ceil(CHECK_RATE / team.rules.learning_rate)
        if team.patience
        else call_trees // n_scores
    )
    stride = max(1, min(stride, team.patience or stride))
    drafts: list[list[Draft]] = [[] for _ in boosters]
    held_weight = sum(
        len(rows) if weights is None else weights[rows].sum() for rows in team.held_out
    )

    def advance(place: int, n_rounds: int) -> float:
        booster, rows = boosters[place], team.held_out[place]
        for done in range(0, n_rounds * n_scores, call_trees):
            drafts[place].append(booster.grow(min(call_trees, n_rounds * n_scores - done)))
            task.update(rounds, message("ensemble.rounds", count=rounds))
        if len(rows) == 0:
            return 0.0
        losses = lesson.loss.each_row(booster.rows.scores[:, rows], booster.rows.targets[rows])
        return float(
            (losses.sum(dtype=np.float64) if weights is None else (losses * weights[rows]).sum())
            / held_weight
        )

    rounds, best_loss, best_rounds, n_kept = 0, np.inf, 0, 0
    while rounds < team.max_rounds and not 0 < team.patience <= rounds - best_rounds:
        n_rounds = min(stride, team.max_rounds - rounds)
        loss = sum(
            run_all(lambda place, n=n_rounds: advance(place, n), range(len(boosters)), side_by_side)
        )
        rounds += n_rounds
        if not team.patience or loss < best_loss * (1 - team.tol):
            best_loss, best_rounds, n_kept = loss, rounds, len(drafts[0])
    return [
        Member(booster.start, joined(grown[:n_kept]), best_rounds)
        for booster, grown in zip(boosters, drafts, strict=True)
    ]


def mean_of(members: Sequence[Member], lesson: Lesson) -> BoostedTrees:
    """One model whose scores are the mean of the members'."""
    loss, draft = lesson.loss, joined([member.draft for member in members])
    draft = draft._replace(values=draft.values * (loss.spread / len(members)))
    trees, gains = assemble(draft, lesson.table, loss.n_scores)
    baseline = loss.center + loss.spread * np.mean([member.start for member in members], axis=0)
    link = link_for(1 if loss.link == IDENTITY else max(2, loss.n_scores))
    return BoostedTrees(trees, gains, baseline, link, max(member.n_rounds for member in members))
