"""Tuning: the options of each question race over a few splits, and clear losers drop out."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.errors import DivergenceError, ParameterError
from tercet.model import Model
from tercet.selection.learners import CLASS_WEIGHT, Learner, Question, Settings
from tercet.selection.metrics import Metric, standard_error
from tercet.selection.splitting import Split, Splitter
from tercet.trainers.training_set import TrainingSet

type Choice = tuple[int, ...]  # an option of each question; empty for the defaults

FEWEST_ROWS, FEWEST_A_CLASS = 30, 3  # below either, a search would only follow noise
USUAL_BREADTH = 200  # columns and classes; past it, a search takes fewer rows and splits
# In standard errors of a shortfall:
CLEARLY_BEHIND = 2.0
NEAR_ENOUGH = 0.25


class Effort(NamedTuple):
    folds: int  # for the reported scores of a small table
    inner_splits: int  # for tuning; each holds out a quarter
    row_factor: float  # on each learner's `tuning_rows`


EFFORTS = {
    "quick": Effort(3, 1, 0.4),
    "normal": Effort(5, 3, 1),
    "thorough": Effort(10, 4, 3),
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

    def questions(self, learner: Learner) -> list[Question]:
        return [*[CLASS_WEIGHT] * self.metric.balances_classes, *learner.questions]

    def settings(self, learner: Learner, choice: Choice, data: TrainingSet) -> Settings:
        """The estimator's parameters for a choice, when it is fitted to `data`."""
        return {
            name: value(data) if callable(value) else value
            for question, option in zip(self.questions(learner), choice, strict=False)
            for name, value in question[option].items()
        } | self.fixed

    def answers(self, model: Model, matrix: Floats, n_threads: int) -> Array:
        """What the metric reads: predicted classes, or probabilities."""
        if self.metric.needs_probabilities:
            return model.outputs_coded(matrix, n_threads)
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


def refit(
    problem: Problem,
    learner: Learner,
    choice: Choice,
    own: TrainingSet,
    rows: Array,
    n_threads: int,
) -> Model:
    """The model to keep, fitted on `rows`."""
    data = own if len(rows) == len(own.labels) else own.split(rows, rows[:0])[0]
    return fit_choice(problem, learner, choice, data, n_threads, to_keep=True)


class Finding(NamedTuple):
    """How far each option of one question fell short of the best, and the error in that."""

    shortfalls: Floats
    errors: Floats


def tune(problem: Problem, learner: Learner, rows: Array, n_threads: int) -> list[Finding]:
    """A finding for each question, from no row but `rows`; none if they are too few."""
    excess = max(1, (len(problem.data.schema.columns) + problem.data.n_classes) / USUAL_BREADTH)
    usual = min(learner.tuning_rows / excess, learner.most_rows(problem.data) / 10)
    rows = problem.splitter.sample(rows, int(usual * problem.effort.row_factor))
    splits = problem.splitter.folds(rows, 4)[: math.ceil(problem.effort.inner_splits / excess)]
    splits = [split for split in splits if np.ptp(problem.data.labels[split.train])]
    if len(rows) < max(FEWEST_ROWS, FEWEST_A_CLASS * problem.data.n_classes) or not splits:
        return []
    judge, questions = _Judge(problem, learner, splits, n_threads), problem.questions(learner)
    findings: list[Finding] = []
    for number, question in enumerate(questions):
        settled, still_open = choose([findings]), (0,) * (len(questions) - number - 1)
        entrants = [(*settled, option, *still_open) for option in range(len(question))]
        findings.append(_race(judge, entrants))
    return findings


def choose(searches: list[list[Finding]]) -> Choice:
    """For each question, the first option that is about as good as any, over all the searches."""
    choice = []
    for findings in zip(*filter(None, searches), strict=True):
        shortfalls, errors = np.mean(findings, axis=0)
        near_enough = shortfalls <= shortfalls.min() + NEAR_ENOUGH * errors + 1e-12
        choice.append(int(near_enough.argmax()))
    return tuple(choice)


def _race(judge: _Judge, entrants: list[Choice]) -> Finding:
    shortfalls, errors = np.zeros((2, len(entrants)))
    running = list(range(len(entrants)))
    for laps in range(1, len(judge.folds) + 1):
        merits = [judge.merits(entrants[number], laps) for number in running]
        leader = max(merits, key=np.mean)
        shortfalls[running] = [(leader - own).mean() for own in merits]
        errors[running] = [standard_error(leader - own) for own in merits]
        running = [n for n in running if shortfalls[n] <= CLEARLY_BEHIND * errors[n] + 1e-12]
        if len(running) == 1:
            break
    return Finding(shortfalls, errors)


class _Judge:
    """Scores choices on the inner splits. The same settings are never fitted twice to one."""

    def __init__(
        self, problem: Problem, learner: Learner, splits: list[Split], n_threads: int
    ) -> None:
        self.problem = replace(problem, fixed=learner.hasty | problem.fixed)
        self.learner, self.n_threads = learner, n_threads
        self.folds = [(*problem.data.split(*s), problem.data.labels[s.test]) for s in splits]

    def merits(self, choice: Choice, n_folds: int) -> Floats:
        """A value for each held-out row of the first `n_folds` splits; more is better."""
        merits = []
        for data, matrix, labels in self.folds[:n_folds]:
            settings = repr(self.problem.settings(self.learner, choice, data))
            merits.append(data.once(settings, partial(self._score, choice, data, matrix, labels)))
        return np.concatenate(merits)

    def _score(self, choice: Choice, data: TrainingSet, matrix: Floats, labels: Ints) -> Floats:
        try:
            model = fit_choice(self.problem, self.learner, choice, data, self.n_threads)
        except DivergenceError:
            return np.full(len(labels), -1e9)
        answers = self.problem.answers(model, matrix, self.n_threads)
        return self.problem.metric.merits(labels, answers)
