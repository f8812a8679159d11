"""What the trainers share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from tercet.features.sources import dense
from tercet.model import Model, Predictor
from tercet.runtime.threads import thread_count
from tercet.targets import Amount, Classes, TargetType
from tercet.trainers.training_set import TrainingSet


@dataclass(kw_only=True, eq=False, repr=False)
class Trainer(ABC):
    """A subclass adds its parameters as fields, and supplies `_check_parameters` and `_learn`."""

    learner: ClassVar[str]  # its name on the command line and in model files
    predicts: ClassVar[type[TargetType]]
    keeps_sparse: ClassVar[bool] = False  # otherwise a sparse table is made dense

    categorical_features: Any = None
    n_jobs: int | None = None

    @abstractmethod
    def _check_parameters(self) -> None: ...

    @abstractmethod
    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        """Fit, set the learner's own attributes, and return `self._model(...)`."""

    def fit_encoded(self, data: TrainingSet) -> Self:
        """Set `model_`. The rows are already coded, so that many fits can share that work."""
        data = self.prepare(data)
        data.require_learnable()
        self.model_ = self._learn(data, thread_count(self.n_jobs))
        return self

    def prepare(self, data: TrainingSet) -> TrainingSet:
        """Check the parameters, and give the rows as this learner will learn from them."""
        self._check_parameters()
        matrix = data.matrix if self.keeps_sparse else dense(data.matrix)
        return replace(data, matrix=matrix)

    def _model(self, data: TrainingSet, predictor: Predictor) -> Model:
        settings = self._settings()
        return Model(self.learner, data.schema, data.target_type, predictor, settings, data.target)

    def _settings(self) -> dict[str, Any]:
        """The parameters that shape the model and can be written down briefly."""
        settings = {}
        for name in sorted(field.name for field in fields(self)):
            value = getattr(self, name)
            parts = list(value) if isinstance(value, list | tuple) else [value]
            parts = [part.item() if isinstance(part, np.generic) else part for part in parts]
            simple = all(isinstance(part, str | int | float | None) for part in parts)
            if simple and name not in ("n_jobs", "verbose"):
                settings[name] = parts if isinstance(value, list | tuple) else parts[0]
        return settings


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifierTrainer(Trainer):
    predicts = Classes

    class_weight: Any = None

    def prepare(self, data: TrainingSet) -> TrainingSet:
        return replace(super().prepare(data), class_weight=self.class_weight)


@dataclass(kw_only=True, eq=False, repr=False)
class RegressorTrainer(Trainer):
    predicts = Amount
