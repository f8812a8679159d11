"""The back-propagation network as a scikit-learn estimator."""

import warnings
from dataclasses import fields, replace
from typing import Any, Self, cast

import numpy as np
from sklearn.utils.metaestimators import available_if

from tercet.arrays import Floats32, Inputs
from tercet.errors import DataError, ParameterError, TercetWarning
from tercet.estimators.base import TercetClassifier, _as_column
from tercet.estimators.parameters import check_choice, check_number
from tercet.model import Model
from tercet.network.descent import Job, examples_of
from tercet.network.layers import ACTIVATIONS, OUTPUTS, Network
from tercet.network.settings import (
    INITS,
    LOSSES,
    SCHEDULES,
    SOLVERS,
    Settings,
    automatic_settings,
    starting_network,
)
from tercet.network.trace import Trace, trace
from tercet.network.training import Moments, train, train_further
from tercet.runtime.threads import thread_count
from tercet.schema import Scaling, TrainingSet
from tercet.schema.labels import learn_classes, match_labels

AUTO = ("auto",)


class BPNNClassifier(TercetClassifier):
    """A multi-layer network, trained by back-propagation. docs/network.md lists its parameters.

    With the defaults, the batch size, the epochs, the learning rate and the regularisation are
    chosen from the table's size. Give `learning_rate_init` or another `solver`, and every "auto"
    falls back to the textbook's plain setting.
    """

    learner = "bpnn"
    _moments: Moments | None = None  # kept from one partial_fit to the next

    def __init__(
        self,
        hidden_layer_sizes: Any = (192,),
        activation: str = "relu",
        *,
        output: str = "softmax",
        loss: str = "cross_entropy",
        solver: str = "adam",
        learning_rate_init: float | str = "auto",
        learning_rate: str = "auto",
        momentum: float = 0.0,
        beta_2: float | str = "auto",
        batch_size: int | str = "auto",
        shuffle: bool = True,
        max_iter: int | str = "auto",
        tol: float = 0.0,
        n_iter_no_change: int = 10,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        alpha: float | str = "auto",
        weight_decay: float | str = "auto",
        dropout: float | str = "auto",
        label_smoothing: float = 0.0,
        init: Any = "glorot",
        scale: bool | str = True,
        class_weight: Any = None,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.output = output
        self.loss = loss
        self.solver = solver
        self.learning_rate_init = learning_rate_init
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.beta_2 = beta_2
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.max_iter = max_iter
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.alpha = alpha
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.label_smoothing = label_smoothing
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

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
            scaling = self.model_.scaling
            job = self._job(data, self.model_.inputs(data.matrix), epochs_done=self.n_iter_)
        else:
            data = self.prepare(self._first_rows(X, y, classes, sample_weight))
            scaling, start, job = self._start(data, epochs_done=0)
        network, self._moments = train_further(start, self._moments, job)
        self.model_ = self._model(data, network, scaling)
        return self

    def trace(self, data: TrainingSet, n_updates: int = 2) -> tuple[Scaling, Trace]:
        """The first updates that a fit to `data` makes, and the scaling behind their inputs."""
        data = self.prepare(data)
        data.require_two_classes()
        scaling, start, job = self._start(data)
        return scaling, trace(start, job, n_updates)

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

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        scaling, start, job = self._start(data)
        network, monitor = train(start, job._replace(n_threads=n_threads))
        if self.tol and len(monitor.curve) == job.settings.max_iter and not monitor.stalled:
            warnings.warn(
                f"The network had not converged after max_iter={len(monitor.curve)} epochs. Raise "
                "max_iter, or set tol=0 to ask for just that many.",
                TercetWarning,
                stacklevel=4,
            )
        self.validation_loss_curve_ = monitor.validation_curve
        self._moments = None
        return self._model(data, network, scaling)

    def _start(
        self, data: TrainingSet, epochs_done: int | None = None
    ) -> tuple[Scaling, Network, Job]:
        scaling, inputs = data.scaled(self.scale, Network.input_dtype)
        job = self._job(data, inputs, epochs_done)
        return (
            scaling,
            starting_network(job.settings, inputs.width, data.n_classes, job.random),
            job,
        )

    def _first_rows(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> TrainingSet:
        if classes is None:
            raise ParameterError("classes must be passed on the first call to partial_fit.")
        data = TrainingSet.learn(X, _as_column(y), sample_weight, self.categorical_features)
        known, _ = learn_classes(_as_column(classes))
        found, labels = match_labels(_as_column(y), known)
        if len(found) > len(known) or len(known) < 2:
            raise DataError("classes must list two or more classes, and every label in y.")
        return replace(data, classes=known, labels=labels)

    def _job(self, data: TrainingSet, inputs: Inputs, epochs_done: int | None) -> Job:
        """`epochs_done` is None unless the rows come by `partial_fit`."""
        given = {field.name: getattr(self, field.name) for field in fields(Settings)}
        given["hidden_layer_sizes"] = self._hidden_layer_sizes()
        given["activation"] = "sigmoid" if self.activation == "logistic" else self.activation
        examples = examples_of(inputs, data.labels, data.weights)
        settings = automatic_settings(given, inputs, data.weights, epochs_done is not None)
        return Job(settings, examples, self._random(epochs_done or 0), thread_count(self.n_jobs))

    def _hidden_layer_sizes(self) -> tuple[Any, ...]:
        sizes = self.hidden_layer_sizes
        return tuple(sizes) if np.iterable(sizes) and not isinstance(sizes, str) else (sizes,)

    def _random(self, epochs_done: int) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState | np.random.Generator):
            seed = int.from_bytes(seed.bytes(8))
        check_number("random_state", seed, least=0, whole=True, also=(None,))
        return np.random.default_rng(None if seed is None else [seed, epochs_done])

    def _check_parameters(self) -> None:
        for units in self._hidden_layer_sizes():
            check_number("Each of hidden_layer_sizes", units, least=1, whole=True)
        check_choice("activation", self.activation, *ACTIVATIONS, "logistic")
        check_choice("output", self.output, *OUTPUTS)
        check_choice("loss", self.loss, *LOSSES)
        check_choice("solver", self.solver, *SOLVERS)
        check_choice("learning_rate", self.learning_rate, *AUTO, *SCHEDULES)
        check_choice("scale", self.scale, True, False, "log")
        for name in ("shuffle", "early_stopping"):
            check_choice(name, getattr(self, name), True, False)
        for name in ("batch_size", "max_iter"):
            check_number(name, getattr(self, name), least=1, whole=True, also=AUTO)
        for name in ("beta_2", "dropout"):
            check_number(name, getattr(self, name), least=0, below=1, also=AUTO)
        check_number("learning_rate_init", self.learning_rate_init, above=0, also=AUTO)
        for name in ("momentum", "label_smoothing"):
            check_number(name, getattr(self, name), least=0, below=1)
        check_number("tol", self.tol, least=0)
        check_number("n_iter_no_change", self.n_iter_no_change, least=1, whole=True)
        check_number("validation_fraction", self.validation_fraction, above=0, below=1)
        for name in ("alpha", "weight_decay"):
            check_number(name, getattr(self, name), least=0, also=AUTO)
        if not isinstance(self.verbose, bool):
            check_number("verbose", self.verbose, least=0, whole=True)
        if np.isscalar(self.init):
            check_number("init", self.init, least=0, also=INITS)
        if self.solver == "lbfgs" and {self.dropout, self.weight_decay} - {0, "auto"}:
            raise ParameterError(
                "L-BFGS minimises one fixed loss, so it takes neither dropout nor weight_decay. "
                "Use alpha, or another solver."
            )
