"""The SVM's parameters, and how it becomes a model."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tercet.arrays import Inputs
from tercet.errors import TercetWarning
from tercet.model import Model, Scaled
from tercet.phrases import message
from tercet.runtime.progress import shown
from tercet.svm.kernels import KERNEL_NAMES
from tercet.svm.problem import Settings, variance
from tercet.svm.support import MAX_DEGREE
from tercet.svm.trace import PairTrace, trace
from tercet.svm.training import fit
from tercet.trainers.base import ClassifierTrainer
from tercet.trainers.parameters import check_choice, check_number
from tercet.trainers.training_set import TrainingSet


@dataclass(kw_only=True, eq=False, repr=False)
class SVMTrainer(ClassifierTrainer):
    learner = "svm"
    keeps_sparse = True
    unconverged_warning: ClassVar[type[Warning]] = TercetWarning

    C: float = 1.0
    kernel: str = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    probability: bool = False
    tol: float = 1e-3
    cache_size: float = 200
    max_iter: int = -1
    decision_function_shape: str = "ovr"
    scale: bool | str = True
    verbose: bool = False

    def _check_parameters(self) -> None:
        check_number("C", self.C, above=0, most=1e100)
        check_choice("kernel", self.kernel, *KERNEL_NAMES)
        check_number("degree", self.degree, least=0, most=MAX_DEGREE, whole=True)
        check_number("gamma", self.gamma, least=0, also=("scale", "auto"))
        check_number("coef0", self.coef0)
        check_choice("probability", self.probability, True, False)
        check_number("tol", self.tol, above=0)
        check_number("cache_size", self.cache_size, above=0)
        check_number("max_iter", self.max_iter, least=-1, most=2**62, whole=True)
        check_choice("decision_function_shape", self.decision_function_shape, "ovr", "ovo")
        check_choice("scale", self.scale, True, False, "log")

    def _solver_settings(self, data: TrainingSet, inputs: Inputs) -> Settings:
        if self.gamma == "scale" and self.kernel != "linear":
            spread = data.once(("variance", self.scale), lambda: variance(inputs))
            gamma = 1 / (inputs.width * spread) if spread > 1e-290 else 1.0
        else:
            gamma = 1 / max(inputs.width, 1) if isinstance(self.gamma, str) else self.gamma
        return Settings(
            C=float(self.C),
            kernel=str(self.kernel),
            gamma=float(gamma),
            coef0=float(self.coef0),
            degree=int(self.degree),
            tol=float(self.tol),
            max_iter=int(self.max_iter),
            cache_size=float(self.cache_size),
        )

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        scaling, inputs = data.scaled(self.scale, np.float64)
        task = (inputs, data.labels, data.n_classes, data.weights)
        settings = self._solver_settings(data, inputs)
        with shown(bool(self.verbose)):
            result = fit(*task, settings, probability=self.probability, n_threads=n_threads)
        self.support_ = result.support.astype(np.int32)
        self.n_iter_ = result.steps
        self.class_weight_ = data.class_weights
        self.fit_status_ = int(not result.gap < self.tol)
        if self.fit_status_:
            figures = {"steps": int(result.steps.max()), "gap": result.gap, "tol": self.tol}
            text = message(
                "svm.unconverged" if self.scale else "svm.unconverged_unscaled", **figures
            )
            warnings.warn(text, self.unconverged_warning, stacklevel=4)
        return self._model(data, Scaled(scaling, result.machine))

    def trace(self, data: TrainingSet, max_steps: int = 50) -> list[PairTrace]:
        """For each pair of classes, the solver's first steps and its solution."""
        data = self.prepare(data)
        data.require_learnable()
        _, inputs = data.scaled(self.scale, np.float64)
        settings = self._solver_settings(data, inputs)
        return trace(inputs, data.labels, data.n_classes, data.weights, settings, max_steps)
