"""`compare` as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from tercet.arrays import Floats, Sparse
from tercet.errors import DataError
from tercet.estimators.base import ModelClassifier, ModelEstimator, as_column
from tercet.features.sources import dense
from tercet.phrases import message
from tercet.selection.comparing import compare
from tercet.targets import Amount, Classes, TargetType
from tercet.trainers.training_set import TrainingSet


@dataclass(kw_only=True, eq=False, repr=False)
class AutoEstimator(ModelEstimator):
    """The parameters are `compare`'s, with `random_state` for its `seed`."""

    predicts: ClassVar[type[TargetType]]

    models: Sequence[str] | str | None = None
    metric: str | None = None
    effort: str = "normal"
    group: str | int | None = None
    time: str | int | None = None
    ignore: Sequence[str | int] | str = ()
    keep: Sequence[str | int] | str = ()
    random_state: int | None = 0
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Compare the learners on these rows, and keep the best as `model_`."""
        labels = as_column(y)
        if len(labels) == 1:
            raise DataError(message("selection.one_sample"))
        if hasattr(X, "columns"):
            self.predicts.learn(labels)  # refuses a blank label, whose row `compare` would skip
            names = list(map(str, X.columns))
        else:
            given = TrainingSet.learn(X, labels, sample_weight, predicts=self.predicts)
            given.require_learnable()
            names = given.schema.names
            X = dense(given.matrix) if given.schema.all_numeric and not given.schema.named else X
        options = {field.name: getattr(self, field.name) for field in fields(self)}
        options["seed"] = options.pop("random_state") or 0
        result = compare(X, labels, task=self.predicts.task, sample_weight=sample_weight, **options)
        self.model_, self.leaderboard_, self.notes_ = result.best, result.leaderboard, result.notes
        self._given_names = names  # the model knows only those that were not set aside
        return self

    def _column_names(self) -> list[str]:
        self._fitted_model()
        return self._given_names

    def _coded(self, X: Any, widen: bool = False) -> Floats | Sparse:
        names = self._column_names()
        has_set_aside = len(names) > len(self.model_.schema.columns)
        if has_set_aside and isinstance(X, np.ndarray) and X.shape[1:] == (len(names),):
            X = dict(zip(names, X.T, strict=True))
        return super()._coded(X, widen)


@dataclass(kw_only=True, eq=False, repr=False)
class AutoClassifier(ModelClassifier, AutoEstimator):
    """The best classifier that `compare` finds. It has `model_`, `leaderboard_` and `notes_`."""

    predicts = Classes

    positive: Any = None
    cost: Any = None
    threshold: float | None = None


class AutoRegressor(RegressorMixin, AutoEstimator):  # type: ignore[misc]
    """The best regressor that `compare` finds. It has `model_`, `leaderboard_` and `notes_`."""

    predicts = Amount

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """(rows, 2): for each row, a range that holds the true amount with this probability."""
        return self._fitted_model().interval_coded(dense(self._coded(X)), level, self.n_jobs)
