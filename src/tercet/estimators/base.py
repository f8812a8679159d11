"""What the five estimators share: from the user's table to a `Model`, and back to labels."""

import inspect
import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d

from tercet.arrays import Array, Floats, Sparse
from tercet.errors import DataError, TercetWarning
from tercet.model import Model
from tercet.model.model import Fitted
from tercet.runtime.threads import thread_count
from tercet.schema import Scaling, TrainingSet, encode
from tercet.schema.labels import match_labels
from tercet.schema.sources import dense


class TercetClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A subclass supplies `__init__`, `_check_parameters` and `_learn`."""

    learner: ClassVar[str]  # its name on the command line and in model files
    keeps_sparse: ClassVar[bool] = False  # otherwise a sparse table is made dense

    class_weight: Any
    categorical_features: Any
    n_jobs: int | None
    model_: Model

    @abstractmethod
    def _check_parameters(self) -> None: ...

    @abstractmethod
    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        """Fit, set the learner's own attributes, and return `self._model(...)`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table of numbers, text, dates and blanks."""
        data = TrainingSet.learn(X, _as_column(y), sample_weight, self.categorical_features)
        self.fit_encoded(data)
        if note := data.idle_columns_note():
            warnings.warn(note, TercetWarning, stacklevel=2)
        return self

    def fit_encoded(self, data: TrainingSet) -> Self:
        """As `fit`, on rows that are already coded, so that many fits can share that work."""
        data = self.prepare(data)
        data.require_two_classes()
        self.model_ = self._learn(data, thread_count(self.n_jobs))
        return self

    def prepare(self, data: TrainingSet) -> TrainingSet:
        """Check the parameters, and give the rows as this estimator will learn from them."""
        self._check_parameters()
        matrix = data.matrix if self.keeps_sparse else dense(data.matrix)
        return replace(data, matrix=matrix, class_weight=self.class_weight)

    def _more_rows(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Further training rows, coded by the schema and classes of the fitted model."""
        model = self.model_
        classes, labels = match_labels(_as_column(y), model.classes)
        if len(classes) > len(model.classes) or (labels < 0).any():
            raise DataError(f"y has blanks, or labels other than {model.classes.tolist()}.")
        data = TrainingSet(model.schema, self._coded(X), classes, labels, target=model.target)
        return self.prepare(data.checked(sample_weight))

    def _model(self, data: TrainingSet, fitted: Fitted, scaling: Scaling | None = None) -> Model:
        return Model(
            self.learner, data.schema, data.classes, fitted, scaling, self._settings(), data.target
        )

    def _settings(self) -> dict[str, Any]:
        """The parameters that shape the model and can be written down briefly."""
        settings = {}
        for name in self._parameter_names():
            value = getattr(self, name)
            parts = list(value) if isinstance(value, list | tuple) else [value]
            parts = [part.item() if isinstance(part, np.generic) else part for part in parts]
            simple = all(isinstance(part, str | int | float | None) for part in parts)
            if simple and name not in ("n_jobs", "verbose"):
                settings[name] = parts if isinstance(value, list | tuple) else parts[0]
        return settings

    @classmethod
    @cache
    def _parameter_names(cls) -> list[str]:
        return sorted(inspect.signature(cls).parameters)

    def _fitted_model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit first."
            ) from None

    def _coded(self, X: Any) -> Floats | Sparse:
        try:
            return encode(self._fitted_model().schema, X)
        except DataError as error:  # scikit-learn's own wording names the estimator
            wording = str(error).replace("but the model is", f"but {type(self).__name__} is")
            raise DataError(wording) from None

    def predict(self, X: Any) -> Array:
        """Each row's class."""
        model = self._fitted_model()
        return model.classes[model.predict_coded(self._coded(X), self.n_jobs)]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class, in the order of `classes_`."""
        return self._fitted_model().predict_proba_coded(self._coded(X), self.n_jobs)

    @property
    def classes_(self) -> Array:
        return self._fitted_model().classes

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted_model().schema.columns)

    @property
    def feature_names_in_(self) -> Array:
        schema = self._fitted_model().schema
        if not schema.named:
            raise AttributeError("The training table's columns had no names.")
        return np.array(schema.names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


def _as_column(y: Any) -> Any:
    if y is None:
        raise DataError("fit requires y to be passed, but the target y is None.")
    if hasattr(y, "to_list") and len(y.shape) == 1:  # a pandas or Polars series
        return y
    column = np.asarray(y)
    if isinstance(y, list | tuple) and column.dtype.kind == "U":
        column = np.array(y, dtype=object)  # as text, NaN would be the label "nan"
    return column if column.ndim == 1 else column_or_1d(column, warn=True)
