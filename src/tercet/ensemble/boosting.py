"""Gradient boosting: one plain sequence of trees, or the mean of several that stop early."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.ensemble.booster import Booster, TreeRules
from tercet.ensemble.drafts import Draft, assemble, joined
from tercet.ensemble.fitted import BoostedTrees
from tercet.ensemble.lesson import Lesson
from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.threads import run_all

CALL_CELLS = 200_000_000  # trees times the table's cells, in one call that Ctrl-C must wait for
CHECKS = 4  # of the held-out loss, within a stage's patience
NO_ROWS = np.empty(0, np.intp)


class Stage(NamedTuple):
    """Rounds with the same rules. A round has a tree for each score."""

    rules: TreeRules
    max_rounds: int
    patience: int = 0  # rounds without a lower held-out loss that end the stage; 0 for never
    least_gain: float = 0.0  # a loss counts as lower only by this share


class Team(NamedTuple):
    """Sequences that go through the same stages, and stop together by their held-out rows."""

    stages: Sequence[Stage]
    held_out: Sequence[Array]  # for each sequence; one with no rows only follows the others


class TeamMember(NamedTuple):
    """A finished sequence."""

    start: Floats
    draft: Draft
    n_rounds: int
    held_out: Array


def boost(lesson: Lesson, teams: Sequence[Team], seed: int, n_threads: int) -> list[TeamMember]:
    stages = [stage for team in teams for stage in team.stages]
    total = None if any(s.patience for s in stages) else sum(s.max_rounds for s in stages)
    seeds = count(seed, 7919)
    with progress.task(message("ensemble.boosting"), total) as task:
        growers = (_TeamGrower(lesson, team.held_out, seeds, n_threads, task) for team in teams)
        return [member for team in teams for member in next(growers).grow(team.stages)]


class _TeamGrower:
    def __init__(
        self,
        lesson: Lesson,
        held_out: Sequence[Array],
        seeds: Iterator[int],
        n_threads: int,
        task: progress.ProgressBar,
    ) -> None:
        self.lesson, self.held_out, self.seeds, self.task = lesson, held_out, seeds, task
        self.side_by_side = min(n_threads, len(held_out))
        self.threads_each = n_threads // self.side_by_side
        self.starts = [lesson.start(rows) for rows in held_out]
        self.residuals = [*map(lesson.residuals, held_out, self.starts)]
        self.drafts: list[list[Draft]] = []  # for each call, one from each sequence
        self.n_rounds, self.loss = 0, np.inf

    def grow(self, stages: Sequence[Stage]) -> list[TeamMember]:
        for place, stage in enumerate(stages, 1):
            self._run(stage, is_last=place == len(stages))
        drafts = map(joined, zip(*self.drafts, strict=True))
        return [*map(TeamMember, self.starts, drafts, repeat(self.n_rounds), self.held_out)]

    def _run(self, stage: Stage, is_last: bool) -> None:
        """Add the stage's trees, and then go back to the round with the lowest held-out loss."""
        boosters = [
            Booster(self.lesson, stage.rules, rows, next(self.seeds), self.threads_each)
            for rows in self.residuals
        ]
        stride = max(1, stage.patience // CHECKS) if stage.patience else stage.max_rounds
        rounds, last_round = self.n_rounds, self.n_rounds + stage.max_rounds
        n_kept, kept_scores = len(self.drafts), [] if is_last else self._scores()
        while rounds < last_round and not 0 < stage.patience <= rounds - self.n_rounds:
            first, rounds = rounds, min(rounds + stride, last_round)
            self._add_rounds(boosters, first, rounds)
            loss = sum(map(self.lesson.held_out_loss, self.residuals, self.held_out))
            if not stage.patience or loss < self.loss * (1 - stage.least_gain):
                self.loss, self.n_rounds = loss, rounds
                n_kept, kept_scores = len(self.drafts), [] if is_last else self._scores()
        del self.drafts[n_kept:]
        for rows, scores in zip(self.residuals, kept_scores, strict=False):
            rows.scores[:] = scores

    def _add_rounds(self, boosters: list[Booster], first: int, stop: int) -> None:
        n_scores = self.lesson.loss.n_scores
        call_trees = max(1, CALL_CELLS // (self.lesson.table.by_row.size + 200_000))
        for tree in range(first * n_scores, stop * n_scores, call_trees):
            n_trees = min(call_trees, stop * n_scores - tree)
            grow = partial(Booster.grow, n_trees=n_trees)
            self.drafts.append(run_all(grow, boosters, self.side_by_side))
            done = (tree + n_trees) // n_scores
            self.task.update(done, message("ensemble.rounds", count=done))

    def _scores(self) -> list[Array]:
        return [rows.scores.copy() for rows in self.residuals]


def mean_of(members: Sequence[TeamMember], lesson: Lesson) -> BoostedTrees:
    """One model whose scores are the mean of the members'."""
    loss = lesson.loss
    trees, gains = assemble([member.draft for member in members], lesson.table, loss.n_scores)
    trees = replace(trees, values=trees.values * (loss.spread / len(members)))
    baseline = loss.center + loss.spread * np.mean([member.start for member in members], axis=0)
    n_rounds = max(member.n_rounds for member in members)
    return BoostedTrees(trees, gains, baseline, loss.link, n_rounds)
