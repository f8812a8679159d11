"""The back-propagation network as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self, cast

from sklearn.utils.metaestimators import available_if

from tercet.arrays import Floats32
from tercet.errors import DataError, ParameterError
from tercet.estimators.base import TercetClassifier, as_column
from tercet.model import Model, Scaled
from tercet.network.layers import Network
from tercet.network.training import Moments, train_further
from tercet.targets import Classes
from tercet.trainers.network import BPNNTrainer
from tercet.trainers.training_set import TrainingSet


class BPNNClassifier(TercetClassifier, BPNNTrainer):
    """A multi-layer network, trained by back-propagation. docs/network.md lists its parameters.

    With the defaults, the batch size, the epochs, the learning rate and the regularisation are
    chosen from the table's size. Give `learning_rate_init` or another `solver`, and every "auto"
    falls back to the textbook's plain setting.
    """

    _moments: Moments | None = None  # kept from one partial_fit to the next

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        self._moments = None
        return super()._learn(data, n_threads)

    @available_if(lambda self: self.solver != "lbfgs")  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch over these rows. The first call fixes the categories, scales and classes."""
        if self.early_stopping or isinstance(self.class_weight, str):
            raise ParameterError(
                "partial_fit never sees all the rows, so it can neither stop early nor balance "
                "the classes. Set early_stopping=False, and give class_weight as a dict."
            )
        if hasattr(self, "model_"):
            if classes is not None and set(classes) != set(self.classes_):
                raise DataError(f"classes must stay as they were: {self.classes_.tolist()}.")
            data, start = self._more_rows(X, y, sample_weight), self._network
            scaling = cast(Scaled, self.model_.predictor).scaling
            job = self._job(data, self.model_.inputs(data.matrix), epochs_done=self.n_iter_)
        else:
            data = self.prepare(self._first_rows(X, y, classes, sample_weight))
            scaling, start, job = self._start(data, epochs_done=0)
        network, self._moments = train_further(start, self._moments, job)
        self.model_ = self._model(data, Scaled(scaling, network))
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

    def _first_rows(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> TrainingSet:
        if classes is None:
            raise ParameterError("classes must be passed on the first call to partial_fit.")
        data = self._rows(X, y, sample_weight)
        known, _ = Classes.learn(as_column(classes))
        found, labels = known.match(as_column(y))
        if len(found) > known.n_outputs or known.n_outputs < 2:
            raise DataError("classes must list two or more classes, and every label in y.")
        return replace(data, target_type=known, labels=labels)
