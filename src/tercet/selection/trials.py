"""One trial: tune a learner on a split's training rows, fit it there, and predict its test rows."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Ints
from tercet.errors import TercetError
from tercet.model import Model
from tercet.selection.learners import Learner
from tercet.selection.search import Finding, Problem, choose, fit_choice, tune
from tercet.selection.splitting import Split


@dataclass(frozen=True)
class Trial:
    predicted: Ints
    answers: Array  # what the metric reads: `predicted` again, or probabilities
    model: Model | None = None  # None where the majority class answered
    findings: list[Finding] = field(default_factory=list)
    fit_seconds: float = 0.0


class Failure(NamedTuple):
    reason: str


def majority_trial(problem: Problem, split: Split) -> Trial:
    """What can be said without looking at any column."""
    counts = np.bincount(problem.data.labels[split.train], minlength=problem.data.n_classes)
    shares = np.broadcast_to(counts / counts.sum(), (len(split.test), len(counts)))
    predicted = np.full(len(split.test), counts.argmax(), np.int32)
    return Trial(predicted, shares if problem.metric.needs_probabilities else predicted)


def run_trial(problem: Problem, job: tuple[Learner, Split], n_threads: int) -> Trial | Failure:
    learner, split = job
    if np.ptp(problem.data.labels[split.train]) == 0:
        return majority_trial(problem, split)
    try:
        findings = tune(problem, learner, split.train, n_threads)
        rows = problem.splitter.sample(split.train, learner.most_rows(problem.data))
        data, test = problem.data.split(rows, split.test)
        start = time.perf_counter()
        model = fit_choice(problem, learner, choose([findings]), data, n_threads)
        seconds = time.perf_counter() - start
        answers = problem.answers(model, test, n_threads)
        predicted = answers if answers.ndim == 1 else answers.argmax(axis=1).astype(np.int32)
        return Trial(predicted, answers, model, findings, seconds)
    except TercetError as error:
        return Failure(str(error))
    except Exception as error:  # out of memory, say: the other learners still count
        return Failure(f"{type(error).__name__}: {error}")
