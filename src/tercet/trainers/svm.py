"""The SVM's parameters, and how it becomes a model."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tercet.arrays import Inputs
from tercet.errors import TercetWarning
from tercet.model import Model, Scaled
from tercet.phrases import message
from tercet.runtime.progress import shown
from tercet.svm.gram import SolverSettings, variance
from tercet.svm.kernels import KERNEL_NAMES
from tercet.svm.support import MAX_DEGREE
from tercet.svm.trace import PairTrace, trace
from tercet.svm.training import FittedMachine, fit_amounts, fit_classes
from tercet.trainers.base import ClassifierTrainer, RegressorTrainer, Trainer
from tercet.trainers.parameters import check_choice, check_number
from tercet.trainers.training_set import TrainingSet
from tercet.trainers.units import StandardUnits

LARGEST_C = 1e100
USUAL_C, USUAL_EPSILON = 1.0, 0.1  # for "auto", in standard deviations of the amount


@dataclass(kw_only=True, eq=False, repr=False)
class SupportVectorTrainer(Trainer):
    """What the two tasks share."""

    learner = "svm"
    keeps_sparse = True
    unconverged_warning: ClassVar[type[Warning]] = TercetWarning

    kernel: str = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    cache_size: float = 200
    max_iter: int = -1
    scale: bool | str = True
    verbose: bool = False

    def _check_parameters(self) -> None:
        check_choice("kernel", self.kernel, *KERNEL_NAMES)
        check_number("degree", self.degree, least=0, most=MAX_DEGREE, whole=True)
        check_number("gamma", self.gamma, least=0, also=("scale", "auto"))
        check_number("coef0", self.coef0)
        check_number("tol", self.tol, above=0)
        check_number("cache_size", self.cache_size, above=0)
        check_number("max_iter", self.max_iter, least=-1, most=2**62, whole=True)
        check_choice("scale", self.scale, True, False, "log")

    def _solver_settings(self, data: TrainingSet, inputs: Inputs, bound: float) -> SolverSettings:
        if self.gamma == "scale" and self.kernel != "linear":
            spread = data.once(("variance", self.scale), lambda: variance(inputs))
            gamma = 1 / (inputs.width * spread) if spread > 1e-290 else 1.0
        else:
            gamma = 1 / max(inputs.width, 1) if isinstance(self.gamma, str) else self.gamma
        return SolverSettings(
            C=float(bound),
            kernel=str(self.kernel),
            gamma=float(gamma),
            coef0=float(self.coef0),
            degree=int(self.degree),
            tol=float(self.tol),
            max_iter=int(self.max_iter),
            cache_size=float(self.cache_size),
        )

    def _record(self, result: FittedMachine[Any]) -> None:
        self.support_ = result.support.astype(np.int32)
        self.fit_status_ = int(not result.gap < self.tol)
        if self.fit_status_:
            figures = {"steps": int(result.steps.max()), "gap": result.gap, "tol": self.tol}
            text = message(
                "svm.unconverged" if self.scale else "svm.unconverged_unscaled", **figures
            )
            warnings.warn(text, self.unconverged_warning, stacklevel=5)


@dataclass(kw_only=True, eq=False, repr=False)
class SVMTrainer(SupportVectorTrainer, ClassifierTrainer):
    C: float = 1.0
    probability: bool = False
    decision_function_shape: str = "ovr"

    def _check_parameters(self) -> None:
        check_number("C", self.C, above=0, most=LARGEST_C)
        super()._check_parameters()
        check_choice("probability", self.probability, True, False)
        check_choice("decision_function_shape", self.decision_function_shape, "ovr", "ovo")

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        scaling, inputs = data.scaled(self.scale, np.float64)
        task = (inputs, data.labels, data.n_classes, data.weights)
        settings = self._solver_settings(data, inputs, self.C)
        with shown(bool(self.verbose)):
            result = fit_classes(*task, settings, probability=self.probability, n_threads=n_threads)
        self.n_iter_, self.class_weight_ = result.steps, data.class_weights
        self._record(result)
        return self._model(data, Scaled(scaling, result.machine))

    def trace(self, data: TrainingSet, max_steps: int = 50) -> list[PairTrace]:
        """For each pair of classes, the solver's first steps and its solution."""
        data = self.prepare(data)
        data.require_learnable()
        _, inputs = data.scaled(self.scale, np.float64)
        settings = self._solver_settings(data, inputs, self.C)
        return trace(inputs, data.labels, data.n_classes, data.weights, settings, max_steps)


@dataclass(kw_only=True, eq=False, repr=False)
class SVMRegressionTrainer(SupportVectorTrainer, RegressorTrainer):
    C: float | str = "auto"
    epsilon: float | str = "auto"
    relative: bool = False  # whether a given C and epsilon are in standard deviations too

    def _check_parameters(self) -> None:
        check_number("C", self.C, above=0, most=LARGEST_C, also=("auto",))
        check_number("epsilon", self.epsilon, least=0, most=LARGEST_C, also=("auto",))
        check_choice("relative", self.relative, True, False)
        super()._check_parameters()

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        # Dividing the amounts, C and epsilon by one number divides the solution by it.
        units = StandardUnits.learn(data)
        unit = 1.0 if self.relative else units.unit
        bound = USUAL_C if isinstance(self.C, str) else min(self.C / unit, LARGEST_C)
        epsilon = USUAL_EPSILON if isinstance(self.epsilon, str) else self.epsilon / unit
        scaling, inputs = data.scaled(self.scale, np.float64)
        amounts, settings = units.apply(data.labels), self._solver_settings(data, inputs, bound)
        widest = float(np.abs(amounts).max())  # a tube this wide already holds every row
        with shown(bool(self.verbose)):
            task = (inputs, amounts, data.weights, settings, min(float(epsilon), widest))
            result = fit_amounts(*task, n_threads)
        self.n_iter_ = int(result.steps[0])
        self._record(result)
        return self._model(data, units.undone(Scaled(scaling, result.machine)))
