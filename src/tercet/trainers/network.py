"""The network's parameters, and how it becomes a model."""

import warnings
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, ClassVar

import numpy as np

from tercet.arrays import Array, Inputs
from tercet.errors import DataError, ParameterError, TercetWarning
from tercet.features import Scaling
from tercet.features.sources import dense
from tercet.model import Model, Predictor, Scaled
from tercet.network import Network
from tercet.network.descent import TrainingJob, examples_of
from tercet.network.layers import ACTIVATIONS, CLASS_OUTPUTS, Layers
from tercet.network.settings import (
    FOR_AMOUNTS,
    FOR_CLASSES,
    INITS,
    LOSSES,
    SCHEDULES,
    SOLVERS,
    NetworkSettings,
    TaskDefaults,
    automatic_settings,
    starting_layers,
)
from tercet.network.steps import LabelledInputs
from tercet.network.trace import NetworkTrace, trace
from tercet.network.training import train
from tercet.phrases import message
from tercet.runtime.threads import thread_count
from tercet.trainers.base import ClassifierTrainer, RegressorTrainer, Trainer
from tercet.trainers.parameters import check_choice, check_number, random_generator
from tercet.trainers.training_set import TrainingSet
from tercet.trainers.units import StandardUnits

AUTO = ("auto",)
LARGEST_TARGET = 1e15  # its square is finite in float32


@dataclass(eq=False, repr=False)
class NetworkTrainer(Trainer):
    """What the two tasks share."""

    learner = "bpnn"
    defaults: ClassVar[TaskDefaults]

    hidden_layer_sizes: Any = (192,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    learning_rate_init: float | str = "auto"
    learning_rate: str = "auto"
    momentum: float = 0.0
    beta_2: float | str = "auto"
    batch_size: int | str = "auto"
    shuffle: bool = True
    max_iter: int | str = "auto"
    tol: float = 0.0
    n_iter_no_change: int = 10
    early_stopping: bool = False
    validation_fraction: float = 0.1
    alpha: float | str = "auto"
    group_lasso: float | str = "auto"
    weight_decay: float | str = "auto"
    dropout: float | str = "auto"
    init: Any = "glorot"
    scale: bool | str = True
    random_state: Any = 0
    verbose: int = 0

    def _check_parameters(self) -> None:
        for units in self._hidden_layer_sizes():
            check_number(message("network.each_size"), units, least=1, whole=True)
        check_choice("activation", self.activation, *ACTIVATIONS, "logistic")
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
        check_number("momentum", self.momentum, least=0, below=1)
        check_number("tol", self.tol, least=0)
        check_number("n_iter_no_change", self.n_iter_no_change, least=1, whole=True)
        check_number("validation_fraction", self.validation_fraction, above=0, below=1)
        for name in ("alpha", "group_lasso", "weight_decay"):
            check_number(name, getattr(self, name), least=0, also=AUTO)
        if not isinstance(self.verbose, bool):
            check_number("verbose", self.verbose, least=0, whole=True)
        if np.isscalar(self.init):
            check_number("init", self.init, least=0, also=INITS)
        if self.solver == "lbfgs" and {self.dropout, self.weight_decay} - {0, "auto"}:
            raise ParameterError(message("network.lbfgs_is_plain"))
        if self.group_lasso not in (0, "auto") and not self._hidden_layer_sizes():
            raise ParameterError(message("network.lasso_needs_layer"))

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        scaling, start, job = self._start(data)
        network, monitor = train(start, job._replace(n_threads=n_threads))
        if self.tol and len(monitor.curve) == job.settings.max_iter and not monitor.stalled:
            text = message("network.unconverged", epochs=len(monitor.curve))
            warnings.warn(text, TercetWarning, stacklevel=4)
        if self.early_stopping and monitor.validation_loss is None:
            text = message("network.no_early_stopping", rows=len(job.examples.order))
            warnings.warn(text, TercetWarning, stacklevel=4)
        self.validation_loss_curve_ = monitor.validation_curve
        return self._model(data, self._predictor(scaling, network))

    def trace(self, data: TrainingSet, n_updates: int = 2) -> tuple[Scaling, NetworkTrace]:
        """The first updates that a fit to `data` makes, and the scaling behind their inputs."""
        data = self.prepare(data)
        data.require_learnable()
        scaling, start, job = self._start(data)
        return scaling, trace(start, job, n_updates)

    def _start(
        self, data: TrainingSet, epochs_done: int | None = None
    ) -> tuple[Scaling, Layers, TrainingJob]:
        scaling = data.scaling(self.scale)
        job = self._job(data, data.scaled(self.scale, Network.input_dtype)[1], epochs_done)
        if data.validation is not None:
            job = job._replace(validation=self._validation(data, data.validation, scaling))
        start = starting_layers(job.settings, scaling.width, data.n_outputs, job.random)
        return scaling, start, job

    def _job(self, data: TrainingSet, inputs: Inputs, epochs_done: int | None) -> TrainingJob:
        """`epochs_done` is None unless the rows come by `partial_fit`."""
        given = {each.name: getattr(self, each.name) for each in fields(NetworkSettings)}
        given["hidden_layer_sizes"] = self._hidden_layer_sizes()
        given["activation"] = "sigmoid" if self.activation == "logistic" else self.activation
        examples = examples_of(inputs, self._targets(data), data.weights)
        streaming = epochs_done is not None
        settings = automatic_settings(
            given, inputs, data.n_outputs, data.weights, self.defaults, streaming
        )
        random = random_generator(self.random_state, epochs_done or 0)
        return TrainingJob(settings, examples, random, thread_count(self.n_jobs))

    def _validation(self, data: TrainingSet, own: TrainingSet, scaling: Scaling) -> LabelledInputs:
        """The user's `own` validation rows, whose classes weigh what they do in training."""
        weights = own.sample_weight
        if data.class_weight is not None:
            weights = data.class_weights[own.labels] * (1.0 if weights is None else weights)
        inputs = scaling.apply(dense(own.matrix), Network.input_dtype)
        return examples_of(inputs, self._targets(own), weights)

    def _targets(self, data: TrainingSet) -> Array:
        return data.labels

    def _predictor(self, scaling: Scaling, network: Network) -> Predictor:
        return Scaled(scaling, network)

    def _hidden_layer_sizes(self) -> tuple[Any, ...]:
        sizes = self.hidden_layer_sizes
        return tuple(sizes) if np.iterable(sizes) and not isinstance(sizes, str) else (sizes,)


@dataclass(kw_only=True, eq=False, repr=False)
class BPNNTrainer(NetworkTrainer, ClassifierTrainer):
    defaults = FOR_CLASSES

    output: str = "softmax"
    loss: str = "cross_entropy"
    label_smoothing: float = 0.0

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("output", self.output, *CLASS_OUTPUTS)
        check_choice("loss", self.loss, *LOSSES)
        check_number("label_smoothing", self.label_smoothing, least=0, below=1)


@dataclass(kw_only=True, eq=False, repr=False)
class BPNNRegressionTrainer(NetworkTrainer, RegressorTrainer):
    defaults = FOR_AMOUNTS
    output: ClassVar[str] = "linear"
    loss: ClassVar[str] = "squared_error"
    label_smoothing: ClassVar[float] = 0.0

    hidden_layer_sizes: Any = field(default=(64, 64), kw_only=False)
    scale_target: bool = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("scale_target", self.scale_target, True, False)

    def _start(
        self, data: TrainingSet, epochs_done: int | None = None
    ) -> tuple[Scaling, Layers, TrainingJob]:
        units = StandardUnits.learn(data) if self.scale_target else StandardUnits()
        # The first part of a stream may be constant where the later ones are not.
        self.target_units_ = units if epochs_done is None else units._replace(spread=units.unit)
        return super()._start(data, epochs_done)

    def _targets(self, data: TrainingSet) -> Array:
        targets = self.target_units_.apply(data.labels)
        if data.weights is not None:
            targets[data.weights == 0] = 0
        if np.abs(targets).max() > LARGEST_TARGET:
            raise DataError(message("network.target_too_large"))
        return targets

    def _predictor(self, scaling: Scaling, network: Network) -> Predictor:
        return self.target_units_.undone(Scaled(scaling, network))
