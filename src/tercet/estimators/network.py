"""The back-propagation network as scikit-learn estimators."""

from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from sklearn.utils.metaestimators import available_if

from tercet.arrays import Floats32
from tercet.errors import DataError, ParameterError
from tercet.estimators.base import TercetClassifier, TercetEstimator, TercetRegressor, as_column
from tercet.features import Scaling
from tercet.model import Model
from tercet.network import Network
from tercet.network.descent import TrainingJob
from tercet.network.training import OptimiserState, train_further
from tercet.phrases import message
from tercet.targets import Classes
from tercet.trainers.network import BPNNRegressionTrainer, BPNNTrainer, NetworkTrainer
from tercet.trainers.training_set import TrainingSet


def _takes_parts(estimator: NetworkTrainer) -> bool:
    return estimator.solver != "lbfgs"


class NetworkEstimator(TercetEstimator, NetworkTrainer):
    """The fitted attributes and the training by parts that the two tasks share."""

    _optimiser_state: OptimiserState | None = None  # kept from one partial_fit to the next

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        self._optimiser_state = None
        return super()._learn(data, n_threads)

    def _first_epoch(self, data: TrainingSet) -> Self:
        data = self.prepare(data)
        scaling, layers, job = self._start(data, epochs_done=0)
        return self._epoch(data, scaling, Network(**vars(layers), loss_curve=np.empty(0)), job)

    def _next_epoch(self, X: Any, y: Any, sample_weight: Any) -> Self:
        data = self._more_rows(X, y, sample_weight)
        job = self._job(data, self.model_.inputs(data.matrix), epochs_done=self.n_iter_)
        return self._epoch(data, cast(Scaling, self.model_.scaling), self._network, job)

    def _epoch(self, data: TrainingSet, scaling: Scaling, start: Network, job: TrainingJob) -> Self:
        if self.early_stopping or isinstance(data.class_weight, str):
            raise ParameterError(message("network.parts_are_partial"))
        network, self._optimiser_state = train_further(start, self._optimiser_state, job)
        self.model_ = self._model(data, self._predictor(scaling, network))
        return self

    @property
    def coefs_(self) -> list[Floats32]:
        return self._network.layer_weights

    @property
    def intercepts_(self) -> list[Floats32]:
        return self._network.layer_biases

    @property
    def loss_curve_(self) -> list[float]:
        return cast(list[float], self._network.loss_curve.tolist())

    @property
    def loss_(self) -> float:
        return float(self._network.loss_curve[-1])

    @property
    def n_iter_(self) -> int:
        return len(self._network.loss_curve)

    @property
    def _network(self) -> Network:
        return cast(Network, self._fitted_model().fitted)


class BPNNClassifier(NetworkEstimator, TercetClassifier, BPNNTrainer):
    """A multi-layer network, trained by back-propagation. docs/network.md lists its parameters.

    With the defaults, the batch size, the epochs, the learning rate and the regularisation are
    chosen from the table's size. Give `learning_rate_init` or another `solver`, and every "auto"
    falls back to the textbook's plain setting.
    """

    @available_if(_takes_parts)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch over these rows. The first call fixes the categories, scales and classes."""
        if not hasattr(self, "model_"):
            return self._first_epoch(self._first_rows(X, y, classes, sample_weight))
        if classes is not None and set(classes) != set(self.classes_):
            raise DataError(message("network.classes_changed", known=self.classes_.tolist()))
        return self._next_epoch(X, y, sample_weight)

    def _first_rows(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> TrainingSet:
        if classes is None:
            raise ParameterError(message("network.needs_classes"))
        data = self._rows(X, y, sample_weight)
        known, _ = Classes.learn(as_column(classes))
        found, labels = known.match(as_column(y))
        if len(found) > known.n_outputs or known.n_outputs < 2:
            raise DataError(message("network.bad_classes"))
        return replace(data, target_type=known, labels=labels)


class BPNNRegressor(NetworkEstimator, TercetRegressor, BPNNRegressionTrainer):
    """A multi-layer network with one linear output, trained on half the squared error.

    Its parameters are `BPNNClassifier`'s. It learns the target in standard units, unless
    `scale_target=False`, so the weights and the losses are in those units too.
    """

    @available_if(_takes_parts)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One epoch over these rows. The first call fixes the categories and the scales."""
        if hasattr(self, "model_"):
            return self._next_epoch(X, y, sample_weight)
        return self._first_epoch(self._rows(X, y, sample_weight))
