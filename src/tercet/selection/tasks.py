"""All that differs between choosing a model for classes and choosing one for an amount."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import ParameterError
from tercet.model import Model
from tercet.model.intervals import Intervals
from tercet.model.predictor import LEARNER_NAMES
from tercet.phrases import message
from tercet.selection import learners
from tercet.selection.amount_evaluation import AmountEvaluation
from tercet.selection.class_evaluation import ClassEvaluation
from tercet.selection.evaluation import Evaluation
from tercet.selection.intervals import learn_intervals
from tercet.selection.learner import Learner
from tercet.selection.metrics import LEAST_PROBABILITY, METRICS, Metric, probability_of
from tercet.trainers.training_set import TrainingSet

BASELINE, BLEND = "baseline", "blend"


@dataclass(frozen=True)
class Task:
    name: str
    learners: dict[str, Learner]  # in order of how easily people read them
    partners: dict[str, Learner]  # fitted only so that a blend can take them
    metrics: tuple[str, ...]  # the default first
    evaluation: type[Evaluation]
    baseline: Callable[[Array, Floats, int], Floats]  # the outputs if no column is read
    # A blend is judged by `loss(weighted mean of its members' evidence)`, one value a row.
    evidence: Callable[[Array, Floats], Floats]
    loss: Callable[[Floats], Floats]
    intervals: Callable[[Model, TrainingSet, Floats, int], Intervals | None] | None = None

    def metric_named(self, name: str | None) -> Metric:
        if name is not None and name not in self.metrics:
            facts = {"name": name, "task": message(f"selection.task.{self.name}")}
            raise ParameterError(message("selection.no_metric", known=[*self.metrics], **facts))
        return METRICS[name or self.metrics[0]]

    def learner_named(self, name: str) -> Learner:
        if (key := learner_key(name)) not in self.learners:
            facts = {"name": key, "known": [*self.learners, BLEND]}
            raise ParameterError(message("selection.classes_only", **facts))
        return self.learners[key]


def learner_key(name: str) -> str:
    """A learner's name as Tercet writes it, whatever the task."""
    if (key := name.strip().lower().replace(".", "")) not in LEARNER_NAMES:
        raise ParameterError(message("selection.no_model", name=name, known=[*LEARNER_NAMES]))
    return key


def _class_shares(labels: Array, weights: Floats, n_classes: int) -> Floats:
    counts = np.bincount(labels, weights, n_classes)
    return np.asarray(counts / counts.sum())


def _mean_amount(amounts: Array, weights: Floats, _: int) -> Floats:
    return np.array([np.average(amounts, weights=weights)])


CLASSIFICATION = Task(
    "classification",
    learners.CLASSIFIERS,
    learners.CLASSIFIER_PARTNERS,
    ("log_loss", "accuracy", "balanced_accuracy", "f1_macro", "roc_auc"),
    ClassEvaluation,
    baseline=_class_shares,
    evidence=probability_of,
    loss=lambda probability: -np.log(np.maximum(probability, LEAST_PROBABILITY)),
)
REGRESSION = Task(
    "regression",
    learners.REGRESSORS,
    learners.REGRESSOR_PARTNERS,
    ("rmse", "mae", "r2"),
    AmountEvaluation,
    baseline=_mean_amount,
    evidence=lambda amounts, outputs: amounts - outputs[:, 0],
    loss=np.square,
    intervals=learn_intervals,
)
TASKS = {task.name: task for task in (CLASSIFICATION, REGRESSION)}
