"""One trial: tune a learner on a split's training rows, fit it there, and predict its test rows."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.errors import TercetError
from tercet.model import Model
from tercet.phrases import Message
from tercet.selection.learner import Breadth, Learner
from tercet.selection.search import Search
from tercet.selection.splitting import Split
from tercet.selection.tuning import Shortfalls, choose, tune


class TrialPlan(NamedTuple):
    learner: Learner
    split: Split
    breadth: Breadth


@dataclass(frozen=True)
class Trial:
    outputs: Floats
    model: Model | None = None  # None where the baseline answered
    races: list[Shortfalls] = field(default_factory=list)
    fit_seconds: float = 0.0


class Failure(NamedTuple):
    reason: str


def baseline_trial(search: Search, split: Split) -> Trial:
    """What can be said without looking at any column."""
    data, rows = search.data, split.train
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    outputs = search.task.baseline(data.labels[rows], weights, data.n_outputs)
    return Trial(np.broadcast_to(outputs, (len(split.test), len(outputs))))


def run_trial(search: Search, plan: TrialPlan, n_threads: int) -> Trial | Failure:
    learner, split, breadth = plan
    if np.ptp(search.data.labels[split.train]) == 0:
        return baseline_trial(search, split)
    try:
        races = tune(search, learner, split.train, n_threads, breadth)
        # The categories are those of the whole split, so that a blend's members code rows alike.
        sample = search.splitter.sample(split.train, learner.most_rows(search.data))
        data, test = search.data.split(split.train, split.test, sample)
        start = time.perf_counter()
        model = search.fit(learner, choose([races]), data, n_threads)
        seconds = time.perf_counter() - start
        return Trial(model.outputs_coded(test, n_threads), model, races, seconds)
    except TercetError as error:
        return Failure(error.args[0] if isinstance(error.args[0], Message) else str(error))
    except Exception as error:  # out of memory, say: the other learners still count
        return Failure(f"{type(error).__name__}: {error}")
