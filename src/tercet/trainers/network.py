"""The network's parameters, and how it becomes a model."""

import warnings
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np

from tercet.arrays import Inputs
from tercet.errors import ParameterError, TercetWarning
from tercet.features import Scaling
from tercet.model import Model, Scaled
from tercet.network.descent import Job, examples_of
from tercet.network.layers import ACTIVATIONS, CLASS_OUTPUTS, Network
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
from tercet.network.training import train
from tercet.phrases import message
from tercet.runtime.threads import thread_count
from tercet.trainers.base import ClassifierTrainer
from tercet.trainers.parameters import check_choice, check_number, random_generator
from tercet.trainers.training_set import TrainingSet

AUTO = ("auto",)


@dataclass(eq=False, repr=False)
class BPNNTrainer(ClassifierTrainer):
    learner = "bpnn"

    hidden_layer_sizes: Any = (192,)
    activation: str = "relu"
    _: KW_ONLY
    output: str = "softmax"
    loss: str = "cross_entropy"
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
    weight_decay: float | str = "auto"
    dropout: float | str = "auto"
    label_smoothing: float = 0.0
    init: Any = "glorot"
    scale: bool | str = True
    random_state: Any = 0
    verbose: int = 0

    def _check_parameters(self) -> None:
        for units in self._hidden_layer_sizes():
            check_number("Each of hidden_layer_sizes", units, least=1, whole=True)
        check_choice("activation", self.activation, *ACTIVATIONS, "logistic")
        check_choice("output", self.output, *CLASS_OUTPUTS)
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
        return self._model(data, Scaled(scaling, network))

    def trace(self, data: TrainingSet, n_updates: int = 2) -> tuple[Scaling, Trace]:
        """The first updates that a fit to `data` makes, and the scaling behind their inputs."""
        data = self.prepare(data)
        data.require_learnable()
        scaling, start, job = self._start(data)
        return scaling, trace(start, job, n_updates)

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

    def _job(self, data: TrainingSet, inputs: Inputs, epochs_done: int | None) -> Job:
        """`epochs_done` is None unless the rows come by `partial_fit`."""
        given = {field.name: getattr(self, field.name) for field in fields(Settings)}
        given["hidden_layer_sizes"] = self._hidden_layer_sizes()
        given["activation"] = "sigmoid" if self.activation == "logistic" else self.activation
        examples = examples_of(inputs, data.labels, data.weights)
        settings = automatic_settings(given, inputs, data.weights, epochs_done is not None)
        random = random_generator(self.random_state, epochs_done or 0)
        return Job(settings, examples, random, thread_count(self.n_jobs))

    def _hidden_layer_sizes(self) -> tuple[Any, ...]:
        sizes = self.hidden_layer_sizes
        return tuple(sizes) if np.iterable(sizes) and not isinstance(sizes, str) else (sizes,)
