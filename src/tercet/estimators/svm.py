"""The support vector machine as a scikit-learn estimator."""

import warnings
from typing import Any, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from tercet.arrays import Array, Floats, Inputs, Longs, Sparse
from tercet.errors import TercetWarning
from tercet.estimators.base import TercetClassifier
from tercet.estimators.parameters import check_choice, check_number
from tercet.model import Model
from tercet.runtime.progress import shown
from tercet.runtime.threads import thread_count
from tercet.schema import TrainingSet
from tercet.svm.kernels import KERNEL_NAMES
from tercet.svm.machine import MAX_DEGREE, KernelMachine
from tercet.svm.problem import Settings, variance
from tercet.svm.rows import as_sparse
from tercet.svm.trace import PairTrace, trace
from tercet.svm.training import fit


class UnconvergedWarning(TercetWarning, ConvergenceWarning):  # type: ignore[misc]
    """A filter for either Tercet's notes or scikit-learn's catches it."""


class SVMClassifier(TercetClassifier):
    """A kernel support vector machine, fitted by SMO, one class against one.

    Parameters and fitted attributes mean what they do in `sklearn.svm.SVC`. With `scale=False` on
    numeric input it solves the same problem; with `scale=True` numeric columns are standardised
    first, and the support vectors and `coef_` are in those units.
    """

    learner = "svm"
    keeps_sparse = True

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        scale: bool | str = True,
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.scale = scale
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.verbose = verbose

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
            remedy = "Lower C" if self.scale else "Use scale=True, lower C"
            warnings.warn(
                f"The SVM had not converged after {result.steps.max():,} steps: its gap is "
                f"{result.gap:.3g}, and tol is {self.tol:g}. {remedy}, or raise tol or max_iter.",
                UnconvergedWarning,
                stacklevel=4,
            )
        return self._model(data, result.machine, scaling)

    def trace(self, data: TrainingSet, max_steps: int = 50) -> list[PairTrace]:
        """For each pair of classes, the solver's first steps and its solution."""
        data = self.prepare(data)
        data.require_two_classes()
        _, inputs = data.scaled(self.scale, np.float64)
        settings = self._solver_settings(data, inputs)
        return trace(inputs, data.labels, data.n_classes, data.weights, settings, max_steps)

    def decision_function(self, X: Any) -> Floats:
        """One column a class ("ovr") or a pair ("ovo"); for two classes, the second's margin."""
        machine, n_threads = self._machine, thread_count(self.n_jobs)
        inputs = self.model_.inputs(self._coded(X))
        if machine.n_classes == 2:
            return -machine.decisions(inputs, n_threads)[:, 0]
        if self.decision_function_shape == "ovo":
            return machine.decisions(inputs, n_threads)
        return machine.scores(inputs, n_threads)

    def _offers_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("predict_proba needs SVMClassifier(probability=True).")
        return True

    @available_if(_offers_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class. The predicted class always has the largest."""
        return super().predict_proba(X)

    @property
    def _machine(self) -> KernelMachine:
        return cast(KernelMachine, self._fitted_model().fitted)

    @property
    def _sign(self) -> int:
        """scikit-learn turns a two-class machine round, so that the second class is positive."""
        return -1 if self._machine.n_classes == 2 else 1

    @property
    def n_support_(self) -> Longs:
        return self._machine.n_support

    @property
    def support_vectors_(self) -> Array | Sparse:
        vectors = self._machine.support_vectors
        matrix = as_sparse(vectors, np.zeros(vectors.numbers.shape[1]))
        return matrix.toarray() if isinstance(vectors.numbers, np.ndarray) else matrix

    @property
    def dual_coef_(self) -> Floats:
        return self._sign * self._machine.dual_coef

    @property
    def intercept_(self) -> Floats:
        return self._sign * self._machine.intercept

    @property
    def coef_(self) -> Floats | Sparse:
        if self._machine.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel.")
        return self._sign * self._machine.hyperplanes
