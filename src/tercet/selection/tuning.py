"""Tuning a learner: the options of each grid race over inner splits, and the slow drop out."""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import DivergenceError
from tercet.selection.learner import Breadth, Choice, Learner
from tercet.selection.metrics import METRICS, standard_error
from tercet.selection.search import Search
from tercet.selection.splitting import Split
from tercet.trainers.training_set import TrainingSet

FEWEST_ROWS, FEWEST_A_CLASS = 30, 3  # below either, a search would only follow noise
USUAL_BREADTH = 200  # columns and classes; past it, a search takes fewer rows and splits
ENOUGH_JUDGED = 500  # held-out rows, at normal effort; no further split is fitted
# In standard errors of a shortfall:
CLEARLY_BEHIND = 2.0
NEAR_ENOUGH = 0.25


class Shortfalls(NamedTuple):
    """How far each option of one grid fell short of the best, and the error in that."""

    means: Floats
    errors: Floats


def tune(
    search: Search, learner: Learner, rows: Array, n_threads: int, breadth: Breadth = Breadth.FULL
) -> list[Shortfalls]:
    """The outcome of each grid, from no row but `rows`; none if they are too few."""
    data, effort = search.data, search.effort
    grids = learner.grids_at(breadth)
    excess = max(1, (len(data.schema.columns) + data.n_outputs) / USUAL_BREADTH)
    usual = min(learner.tuning_rows / excess, learner.most_rows(data) / 10)
    rows = search.splitter.sample(rows, int(usual * effort.row_factor))
    if not grids or len(rows) < max(FEWEST_ROWS, FEWEST_A_CLASS * data.n_outputs):
        return []
    enough = 4 * ENOUGH_JUDGED * effort.row_factor / len(rows)
    most = 1 if breadth is Breadth.GLANCE else effort.inner_splits / excess
    count = math.ceil(min(most, enough))
    splits = search.splitter.folds(rows, 4)[-count:]  # in time, the last has most to learn from
    if not (splits := [split for split in splits if np.ptp(data.labels[split.train])]):
        return []
    judge = _Judge(search, learner, splits, n_threads)
    races: list[Shortfalls] = []
    for number, grid in enumerate(grids):
        settled, still_open = choose([races]), (0,) * (len(grids) - number - 1)
        entrants = [(*settled, option, *still_open) for option in range(len(grid))]
        races.append(_race(judge, entrants))
    return races


def choose(searches: list[list[Shortfalls]]) -> Choice:
    """For each grid, the first option that is about as good as any, over all the searches."""
    choice = []
    for races in zip(*filter(None, searches), strict=True):
        shortfalls, errors = np.mean(races, axis=0)
        near_enough = shortfalls <= shortfalls.min() + NEAR_ENOUGH * errors
        choice.append(int(near_enough.argmax()))
    return tuple(choice)


def _race(judge: _Judge, entrants: list[Choice]) -> Shortfalls:
    shortfalls, errors = np.zeros((2, len(entrants)))
    running = list(range(len(entrants)))
    for laps in range(1, len(judge.splits) + 1):
        if len(running) == 1:
            break
        merits = [judge.merits(entrants[number], laps) for number in running]
        leader = max(merits, key=np.mean)
        rounding = 1e-12 * abs(leader.mean())
        shortfalls[running] = [max((leader - own).mean() - rounding, 0) for own in merits]
        errors[running] = [standard_error(leader - own) for own in merits]
        running = [n for n in running if shortfalls[n] <= CLEARLY_BEHIND * errors[n]]
    return Shortfalls(shortfalls, errors)


class _Judge:
    """Scores choices on the inner splits. The same settings are never fitted twice to one."""

    def __init__(
        self, search: Search, learner: Learner, splits: list[Split], n_threads: int
    ) -> None:
        self.search = replace(search, fixed=learner.hasty | search.fixed)
        self.learner, self.n_threads = learner, n_threads
        self.splits = splits

    @cached_property
    def folds(self) -> list[tuple[TrainingSet, Floats, Array]]:
        return [(*self.search.data.split(*split), split.test) for split in self.splits]

    def merits(self, choice: Choice, n_folds: int) -> Floats:
        """A value for each held-out row of the first `n_folds` splits; more is better."""
        merits = []
        for data, matrix, rows in self.folds[:n_folds]:
            settings = repr(self.search.settings(self.learner, choice, data))
            merits.append(data.once(settings, partial(self._score, choice, data, matrix, rows)))
        return np.concatenate(merits)

    def _score(self, choice: Choice, data: TrainingSet, matrix: Floats, rows: Array) -> Floats:
        search, metric = self.search, self.search.metric
        try:
            model = search.fit(self.learner, choice, data, self.n_threads)
        except DivergenceError:
            return np.full(len(rows), -1e120)
        outputs, answers = model.answers_coded(matrix, self.n_threads)
        if outputs is None:  # the user asked for an SVM without probabilities
            metric = METRICS["accuracy"] if metric.needs_probabilities else metric
        elif metric.needs_probabilities:
            answers = search.as_weighed(outputs)
        else:
            answers = search.decided(outputs).decide(outputs)
        values = metric.row_values(search.data.labels[rows], answers, search.weights(rows))
        return metric.merits(values)
