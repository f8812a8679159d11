"""The five learners as a search sees them: what to tune, and how many rows each can take."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tercet.errors import ParameterError
from tercet.estimators.base import TercetClassifier
from tercet.estimators.network import BPNNClassifier
from tercet.estimators.svm import SVMClassifier
from tercet.estimators.trees import C45Classifier, CARTClassifier, ID3Classifier
from tercet.schema import TrainingSet

Settings: TypeAlias = dict[str, Any]


class Axis(NamedTuple):
    """A parameter's values to try, in order. A search begins at `start`."""

    name: str
    values: tuple[Any, ...]
    start: Any
    reach: int = 1  # how many places a search looks to each side
    # Turns a value into the parameter, where that depends on the rows. The values then carry over
    # from a sample to the whole table.
    resolve: Callable[[Any, TrainingSet], Any] | None = None


@dataclass(frozen=True)
class Learner:
    estimator: type[TercetClassifier]
    axes: tuple[Axis, ...]
    tuning_rows: int  # the most that a search of normal effort uses
    most_rows: Callable[[TrainingSet], int]  # that one fit takes in reasonable time

    @property
    def name(self) -> str:
        return self.estimator.learner

    def build(self, settings: Mapping[str, Any], seed: int, n_threads: int) -> TercetClassifier:
        estimator = self.estimator(n_jobs=n_threads)  # type: ignore[call-arg]
        known = vars(estimator)
        if unknown := sorted(settings.keys() - known.keys()):
            raise ParameterError(
                f"{self.name} has no setting {unknown[0]!r}. It has {', '.join(sorted(known))}."
            )
        known.update({"random_state": seed} if "random_state" in known else {}, **settings)
        return estimator


def _per_row(cost: float, data: TrainingSet) -> float:
    return float(f"{cost / len(data.labels):.2g}")


def _times_usual_gamma(multiple: float, data: TrainingSet) -> float:
    """Each column adds about 2 to a squared distance, whether it is standardised or one-hot."""
    return float(f"{multiple / len(data.schema.columns):.2g}")


def _class_weights(power: float, data: TrainingSet) -> Any:
    if power in (0, 1):
        return "balanced" if power else None
    counts = np.maximum(np.bincount(data.labels, minlength=data.n_classes), 1)
    weights = counts**-power * counts.sum() / (counts ** (1 - power)).sum()
    return dict(zip(data.classes.tolist(), weights.round(3).tolist(), strict=True))


def _rows_within_memory(data: TrainingSet) -> int:
    return 50_000_000 // len(data.schema.columns)


def _rows_for_kernel(data: TrainingSet) -> int:
    """A kernel machine's time grows with the square of the rows, times the inputs' width."""
    width = int(np.clip(data.schema.n_categories, 1, 100).sum())
    return int(round(50_000 * math.sqrt(min(1, 128 / width)), -3))


CLASS_WEIGHT = Axis("class_weight", (0, 0.5, 1), 0.5, resolve=_class_weights)
_SCALE = Axis("scale", (True, "log"), True)

# In order of how easily people read them.
LEARNERS = {
    learner.name: learner
    for learner in (
        Learner(
            C45Classifier,
            (
                Axis("confidence", (0.001, 0.01, 0.1, 0.25, 0.5), 0.25, reach=4),
                Axis("min_cases", (1, 2, 5, 15), 2),
            ),
            100_000,
            _rows_within_memory,
        ),
        Learner(
            CARTClassifier,
            (
                Axis("ccp_alpha", (0, 0.5, 1, 2, 3, 5, 8, 13, 25), 2, reach=8, resolve=_per_row),
                Axis("criterion", ("gini", "entropy"), "gini"),
            ),
            100_000,
            _rows_within_memory,
        ),
        Learner(
            ID3Classifier,
            (Axis("max_depth", (1, 2, 3, 4, 6, 8, 11, 15, None), None, reach=8),),
            100_000,
            _rows_within_memory,
        ),
        Learner(
            SVMClassifier,
            (
                _SCALE,
                Axis("C", (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000), 3),
                Axis("gamma", (0.03, 0.1, 0.3, 1, 2, 4, 8, 16), 1, resolve=_times_usual_gamma),
            ),
            5_000,
            _rows_for_kernel,
        ),
        Learner(
            BPNNClassifier,
            (_SCALE,),
            10_000,
            _rows_within_memory,
        ),
    )
}


def learner_named(name: str) -> Learner:
    key = name.strip().lower().replace(".", "")
    if key not in LEARNERS:
        raise ParameterError(f"There is no model {name!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[key]
