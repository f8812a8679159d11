"""The five learners as a search sees them: what to tune, and how many rows each can take."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from tercet.errors import ParameterError
from tercet.network.settings import SMALL_TABLE
from tercet.trainers.base import Trainer
from tercet.trainers.network import BPNNTrainer
from tercet.trainers.svm import SVMTrainer
from tercet.trainers.training_set import TrainingSet
from tercet.trainers.trees import C45Trainer, CARTTrainer, ID3Trainer

type Settings = dict[str, Any]


# One question for a search: the settings that answer it, with the plainest or cheapest first. A
# value may be a function of the rows, so that a choice carries over from a sample to the whole.
type Question = Sequence[Settings]


@dataclass(frozen=True)
class Learner:
    trainer: type[Trainer]
    questions: tuple[
        Question, ...
    ]  # settled in turn, the later ones standing at their first option
    tuning_rows: int  # the most that a search of normal effort uses
    most_rows: Callable[[TrainingSet], int]  # that one fit takes in reasonable time
    hasty: Settings = field(default_factory=dict)  # good enough to rank candidates, and quicker

    @property
    def name(self) -> str:
        return self.trainer.learner

    def build(self, settings: Mapping[str, Any], seed: int, n_threads: int) -> Trainer:
        trainer = self.trainer(n_jobs=n_threads)
        known = vars(trainer)
        if unknown := sorted(settings.keys() - known.keys()):
            raise ParameterError(
                f"{self.name} has no setting {unknown[0]!r}. It has {', '.join(sorted(known))}."
            )
        if settings.get("categorical_features") is not None:
            raise ParameterError(
                "A column's kind is settled as the table is read. In place of "
                "categorical_features, use --categorical (in Python, categorical=)."
            )
        known.update({"random_state": seed} if "random_state" in known else {}, **settings)
        return trainer


def _per_row(cost: float, data: TrainingSet) -> float:
    return float(f"{cost / len(data.labels):.2g}")


def _times_usual_gamma(multiple: float, data: TrainingSet) -> float:
    """Each column adds about 2 to a squared distance, whether it is standardised or one-hot."""
    return float(f"{multiple / len(data.schema.columns):.2g}")


def _log_if_it_matters(data: TrainingSet) -> bool | str:
    return "log" if data.scaling("log").spread.any() else True


def _hidden_layers(multiples: tuple[float, ...], data: TrainingSet) -> tuple[int, ...]:
    usual = min(max(len(data.labels) / 2, 48), 192)
    return tuple(16 * math.ceil(multiple * usual / 16) for multiple in multiples)


def _less_for_more_rows(penalty: float, data: TrainingSet) -> float:
    return float(f"{penalty * min(1, SMALL_TABLE / len(data.labels)):.2g}")


def _class_weights(power: float, data: TrainingSet) -> Any:
    if power in (0, 1):
        return "balanced" if power else None
    counts = np.maximum(np.bincount(data.labels, minlength=data.n_classes), 1)
    weights = counts**-power * counts.sum() / (counts ** (1 - power)).sum()
    return dict(zip(data.classes.tolist(), weights.round(3).tolist(), strict=True))


def _rows_within_memory(data: TrainingSet) -> int:
    return 50_000_000 // len(data.schema.columns)


def _rows_for_kernel(data: TrainingSet) -> int:
    """A kernel machine's time grows with the square of the rows, times inputs and classes."""
    width = int(np.clip(data.schema.n_categories, 1, 100).sum()) + data.n_classes
    return int(round(50_000 * math.sqrt(min(1, 128 / width)), -3))


CLASS_WEIGHT = [{"class_weight": partial(_class_weights, power)} for power in (0.5, 1, 0)]
_SCALE: Question = [{"scale": _log_if_it_matters}, {"scale": True}]

_C45_PRUNING = [
    {"confidence": confidence, "min_cases": cases}
    for cases, confidences in {
        15: [0.1],
        5: [0.01, 0.25],
        2: [0.01, 0.1, 0.25],
        1: [0.25, 0.5],
    }.items()
    for confidence in confidences
]
_CART_PRUNING = [
    {"ccp_alpha": partial(_per_row, cost * unit), "criterion": criterion}
    for cost in (12, 6, 4, 2.5, 1.5, 0.8, 0)
    for criterion, unit in (("gini", 1), ("entropy", 2.5))
]
_ID3_DEPTH = [{"max_depth": depth} for depth in (1, 2, 3, 4, 6, 9, None)]
# The good settings lie on a slant, where a smoother kernel goes with a larger C.
_SVM_KERNEL = [
    {"C": penalty, "gamma": partial(_times_usual_gamma, multiple)}
    for penalty, multiples in {
        1: [1, 0.3, 2.5],
        3: [1, 0.3, 0.05, 6],
        10: [1, 2.5],
        30: [0.3, 0.05, 1],
        300: [0.3, 0.08, 1],
    }.items()
    for multiple in multiples
]
_NETWORK_PENALTY = [{"alpha": partial(_less_for_more_rows, a)} for a in (0.03, 0.3, 2, 0.003)]
_NETWORK_SIZE = [
    {"hidden_layer_sizes": partial(_hidden_layers, multiples)}
    for multiples in ((1,), (0.25,), (0.66, 0.66))
]

# In order of how easily people read them.
LEARNERS = {
    learner.name: learner
    for learner in (
        Learner(C45Trainer, (_C45_PRUNING,), 100_000, _rows_within_memory),
        Learner(CARTTrainer, (_CART_PRUNING,), 100_000, _rows_within_memory),
        Learner(ID3Trainer, (_ID3_DEPTH,), 100_000, _rows_within_memory),
        Learner(SVMTrainer, (_SVM_KERNEL, _SCALE), 5_000, _rows_for_kernel, {"tol": 0.05}),
        Learner(
            BPNNTrainer, (_NETWORK_PENALTY, _SCALE, _NETWORK_SIZE), 10_000, _rows_within_memory
        ),
    )
}


def learner_named(name: str) -> Learner:
    key = name.strip().lower().replace(".", "")
    if key not in LEARNERS:
        raise ParameterError(f"There is no model {name!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[key]
