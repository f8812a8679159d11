"""What the estimators share: from the user's table to a `Model`, and back to answers."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d
from sklearn.utils.metaestimators import available_if

from tercet.arrays import Array, Floats, Sparse
from tercet.errors import DataError, TercetWarning
from tercet.features import encode
from tercet.model import Model
from tercet.phrases import message
from tercet.trainers.base import Trainer
from tercet.trainers.training_set import TrainingSet


class ModelEstimator(BaseEstimator):  # type: ignore[misc]
    """scikit-learn's protocol for predicting, for whatever sets `model_`."""

    model_: Model
    n_jobs: int | None

    def _fitted_model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(message("training.not_fitted", name=type(self).__name__)) from None

    def _coded(self, X: Any, widen: bool = False) -> Floats | Sparse:
        """With `widen`, the rows are to be learned from, so even an unused column counts."""
        model = self._fitted_model()
        try:
            return encode(model.schema if widen else model.pruned_schema, X, widen=widen)
        except DataError as error:  # scikit-learn's own wording names the estimator
            wording = str(error).replace("but the model is", f"but {type(self).__name__} is")
            raise DataError(wording) from None

    def predict(self, X: Any) -> Array:
        """Each row's class or amount."""
        model = self._fitted_model()
        return model.target_type.decode(model.predict_coded(self._coded(X), self.n_jobs))

    def _column_names(self) -> list[str]:
        return self._fitted_model().schema.names

    @property
    def n_features_in_(self) -> int:
        return len(self._column_names())

    @property
    def feature_names_in_(self) -> Array:
        if not self._fitted_model().schema.named:
            raise AttributeError(message("training.no_names"))
        return np.array(self._column_names(), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


class ModelClassifier(ClassifierMixin, ModelEstimator):  # type: ignore[misc]
    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class, in the order of `classes_`."""
        return self._fitted_model().outputs_coded(self._coded(X), self.n_jobs)

    @available_if(lambda self: hasattr(self, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @property
    def classes_(self) -> Array:
        return self._fitted_model().classes


class TercetEstimator(ModelEstimator, Trainer):
    """scikit-learn's protocol for fitting, for any trainer."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table of numbers, text, dates and blanks."""
        data = self._rows(X, y, sample_weight)
        self.fit_encoded(replace(data, schema=data.schema.noting_blanks(data.matrix)))
        self.model_ = self.model_.pruned()  # so that it is the model that a save would hold
        if note := data.idle_columns_note():
            warnings.warn(note, TercetWarning, stacklevel=2)
        return self

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        labels, categorical = as_column(y), self.categorical_features
        return TrainingSet.learn(X, labels, sample_weight, categorical, self.predicts)

    def _more_rows(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Further training rows, coded by the schema and target of the fitted model."""
        model = self.model_
        labels: Array = model.target_type.code(as_column(y))
        model.target_type.require_known(labels)
        matrix = self._coded(X, widen=True)
        data = TrainingSet(model.schema, matrix, model.target_type, labels, target=model.target)
        return self.prepare(data.checked(sample_weight))


class TercetClassifier(ModelClassifier, TercetEstimator):
    pass


class TercetRegressor(RegressorMixin, TercetEstimator):  # type: ignore[misc]
    pass


def as_column(y: Any) -> Any:
    if y is None:
        raise DataError(message("training.no_y"))
    if hasattr(y, "to_list") and len(y.shape) == 1:  # a pandas or Polars series
        return y
    column = np.asarray(y)
    if isinstance(y, list | tuple) and column.dtype.kind == "U":
        column = np.array(y, dtype=object)  # as text, NaN would be the label "nan"
    return column if column.ndim == 1 else column_or_1d(column, warn=True)
