"""Tuning: a walk over a learner's grid, in which each neighbour races the best point so far."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import DivergenceError, ParameterError
from tercet.model import Model
from tercet.schema import TrainingSet
from tercet.selection.learners import CLASS_WEIGHT, Axis, Learner, Settings
from tercet.selection.metrics import Metric, standard_error
from tercet.selection.splitting import Split, Splitter

Choice: TypeAlias = dict[str, Any]  # a value on each axis

FEWEST_ROWS = 30  # below this, a search would only follow noise


class Effort(NamedTuple):
    folds: int  # for the reported scores of a small table
    inner_folds: int  # for tuning
    row_factor: float  # on each learner's `tuning_rows`
    rounds: int  # of moves along every axis


EFFORTS = {
    "quick": Effort(3, 1, 0.4, 1),
    "normal": Effort(5, 3, 1, 3),
    "thorough": Effort(10, 5, 3, 6),
}


def effort_named(name: str) -> Effort:
    if name not in EFFORTS:
        raise ParameterError(f"There is no effort {name!r}. Choose from {', '.join(EFFORTS)}.")
    return EFFORTS[name]


@dataclass(frozen=True)
class Problem:
    """All that the jobs of one comparison share."""

    data: TrainingSet
    splitter: Splitter
    metric: Metric
    effort: Effort
    fixed: Settings = field(default_factory=dict)  # given by the user, and so not searched

    def axes(self, learner: Learner) -> list[Axis]:
        axes = [*learner.axes, *[CLASS_WEIGHT] * self.metric.balances_classes]
        return [axis for axis in axes if axis.name not in self.fixed]

    def settings(self, learner: Learner, choice: Choice, data: TrainingSet) -> Settings:
        """The estimator's parameters for a choice, when it is fitted to `data`."""
        chosen = {
            axis.name: axis.resolve(choice[axis.name], data) if axis.resolve else choice[axis.name]
            for axis in self.axes(learner)
            if axis.name in choice
        }
        return chosen | self.fixed

    def answers(self, model: Model, matrix: Floats, n_threads: int) -> Array:
        """What the metric reads: predicted classes, or probabilities."""
        if self.metric.needs_probabilities:
            return model.predict_proba_coded(matrix, n_threads)
        return model.predict_coded(matrix, n_threads)


def fit_choice(
    problem: Problem,
    learner: Learner,
    choice: Choice,
    data: TrainingSet,
    n_threads: int,
    to_keep: bool = False,
) -> Model:
    """Fit with a choice. An SVM's probabilities cost time, so only those needed are fitted."""
    settings = problem.settings(learner, choice, data)
    if learner.name == "svm":
        settings.setdefault("probability", to_keep or problem.metric.needs_probabilities)
    return learner.build(settings, problem.splitter.seed, n_threads).fit_encoded(data).model_


def tune(problem: Problem, learner: Learner, rows: Array, n_threads: int) -> Choice:
    """The best point found, using no row but `rows`. Empty, for the defaults, if they are few."""
    rows = problem.splitter.sample(rows, int(learner.tuning_rows * problem.effort.row_factor))
    splits = problem.splitter.folds(rows, 4)[: problem.effort.inner_folds]
    splits = [split for split in splits if np.ptp(problem.data.labels[split.train])]
    if len(rows) < FEWEST_ROWS or not splits:
        return {}
    race, axes = _Race(problem, learner, splits, n_threads), problem.axes(learner)
    best = {axis.name: axis.start for axis in axes}
    for _ in range(problem.effort.rounds):
        before = best
        for axis in axes:
            for challenger in _neighbours(best, axis):
                if race.beats(challenger, best):
                    best = challenger
        if best == before:
            break
    return best


def _neighbours(point: Choice, axis: Axis) -> Iterator[Choice]:
    place = axis.values.index(point[axis.name])
    for other, value in enumerate(axis.values):
        if 0 < abs(other - place) <= axis.reach:
            yield point | {axis.name: value}


def consensus(axes: list[Axis], choices: list[Choice]) -> Choice:
    """The median of several searches on each axis, which is steadier than any one of them."""
    agreed = {}
    for axis in axes:
        places = [axis.values.index(choice[axis.name]) for choice in choices if choice]
        if places:
            middle = np.median(places)
            toward_start = math.floor if axis.values.index(axis.start) < middle else math.ceil
            agreed[axis.name] = axis.values[toward_start(middle)]
    return agreed


class _Race:
    """Scores points split by split, each at most once, and only as far as a verdict needs."""

    def __init__(
        self, problem: Problem, learner: Learner, splits: list[Split], n_threads: int
    ) -> None:
        self.problem, self.learner, self.n_threads = problem, learner, n_threads
        self.folds = [(*problem.data.split(*split), split.test) for split in splits]
        self.merits: dict[tuple[Any, ...], Floats] = {}

    def beats(self, challenger: Choice, champion: Choice) -> bool:
        leads = np.empty(0)
        for fold in range(len(self.folds)):
            lead = self._merits(challenger, fold) - self._merits(champion, fold)
            leads = np.concatenate([leads, lead])
            if leads.mean() < -standard_error(leads):
                return False
        return bool(leads.mean() > 1e-12)

    def _merits(self, point: Choice, fold: int) -> Floats:
        key = (fold, *point.values())
        if key not in self.merits:
            data, matrix, rows = self.folds[fold]
            metric = self.problem.metric
            try:
                model = fit_choice(self.problem, self.learner, point, data, self.n_threads)
            except DivergenceError:
                self.merits[key] = np.full(len(rows), -1e9)
            else:
                answers = self.problem.answers(model, matrix, self.n_threads)
                self.merits[key] = metric.merits(self.problem.data.labels[rows], answers)
        return self.merits[key]
