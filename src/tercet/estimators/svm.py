"""The support vector machine as a scikit-learn estimator."""

from abc import abstractmethod
from typing import Any, ClassVar, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from tercet.arrays import Array, Floats, Longs, Sparse
from tercet.errors import TercetWarning
from tercet.estimators.base import TercetClassifier, TercetEstimator, TercetRegressor
from tercet.model.predictor import Rescaled
from tercet.phrases import message
from tercet.runtime.threads import thread_count
from tercet.svm.machine import KernelMachine
from tercet.svm.rows import as_sparse
from tercet.trainers.svm import SVMRegressionTrainer, SVMTrainer


class UnconvergedWarning(TercetWarning, ConvergenceWarning):  # type: ignore[misc]
    """A filter for either Tercet's notes or scikit-learn's catches it."""


class SupportVectorEstimator(TercetEstimator):
    """The fitted attributes that the two tasks share."""

    unconverged_warning: ClassVar[type[Warning]] = UnconvergedWarning

    @property
    def _machine(self) -> Any:
        return self._fitted_model().fitted

    @property
    @abstractmethod
    def _factor(self) -> float:
        """From the machine's coefficients to scikit-learn's."""

    @property
    def support_vectors_(self) -> Array | Sparse:
        vectors = self._machine.support_vectors
        matrix = as_sparse(vectors, np.zeros(vectors.numbers.shape[1]))
        return matrix.toarray() if isinstance(vectors.numbers, np.ndarray) else matrix

    @property
    def dual_coef_(self) -> Floats:
        return np.asarray(self._factor * self._machine.dual_coef)

    @property
    def coef_(self) -> Floats | Sparse:
        if self._machine.kernel != "linear":
            raise AttributeError(message("svm.no_coef"))
        return self._factor * self._machine.hyperplanes


class SVMClassifier(SupportVectorEstimator, TercetClassifier, SVMTrainer):
    """A kernel support vector machine, fitted by SMO, one class against one.

    Parameters and fitted attributes mean what they do in `sklearn.svm.SVC`. With `scale=False` on
    numeric input it solves the same problem; with `scale=True` numeric columns are standardised
    first, and the support vectors and `coef_` are in those units.
    """

    def decision_function(self, X: Any) -> Floats:
        """One column a class ("ovr") or a pair ("ovo"); for two classes, the second's margin."""
        machine: KernelMachine = self._machine
        n_threads = thread_count(self.n_jobs)
        inputs = self.model_.inputs(self._coded(X))
        if machine.n_classes == 2:
            return -machine.decisions(inputs, n_threads)[:, 0]
        if self.decision_function_shape == "ovo":
            return machine.decisions(inputs, n_threads)
        return machine.scores(inputs, n_threads)

    def _offers_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError(message("svm.no_predict_proba"))
        return True

    @available_if(_offers_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class. The predicted class always has the largest."""
        return super().predict_proba(X)

    @property
    def _factor(self) -> float:
        """scikit-learn turns a two-class machine round, so that the second class is positive."""
        return -1 if self._machine.n_classes == 2 else 1

    @property
    def n_support_(self) -> Longs:
        return np.asarray(self._machine.n_support)

    @property
    def intercept_(self) -> Floats:
        return np.asarray(self._factor * self._machine.intercept)


class SVMRegressor(SupportVectorEstimator, TercetRegressor, SVMRegressionTrainer):
    """Epsilon support vector regression, fitted by SMO.

    Parameters and fitted attributes mean what they do in `sklearn.svm.SVR`, but `C` and `epsilon`
    default to values that follow the target's standard deviation, and `tol` is a share of it.
    """

    @property
    def _rescaled(self) -> Rescaled:
        return cast(Rescaled, self._fitted_model().predictor)

    @property
    def _factor(self) -> float:
        return self._rescaled.spread

    @property
    def n_support_(self) -> Longs:
        return np.array([len(self._machine.slots)])

    @property
    def intercept_(self) -> Floats:
        return np.asarray(self._rescaled.center + self._factor * self._machine.intercept)
