"""The fitted machines for classes and for an amount, as plain arrays, and prediction from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from tercet.arrays import Floats, Inputs, Ints, Longs, require, require_array
from tercet.errors import ParameterError
from tercet.phrases import message
from tercet.svm import voting
from tercet.svm.decisions import IN_DOUBT
from tercet.svm.evaluation import DecisionEvaluator
from tercet.svm.support import SupportVectorModel, require_numbers

FLOAT32_FROM_VALUES = 2**21


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionMachine(SupportVectorModel):
    """At a row x, the amount is intercept[0] + sum over the vectors s of dual_coef[0, s] K(s, x).

    There may be no vectors at all, if every amount was within epsilon of one value.
    """

    has_probabilities: ClassVar[bool] = True

    @property
    def group_sizes(self) -> Longs:
        return np.array([len(self.slots), 0])

    def outputs(self, inputs: Inputs, n_threads: int) -> Floats:
        return self.decisions(inputs, n_threads)

    def likeliest(self, inputs: Inputs, n_threads: int) -> Ints:
        return np.zeros(len(inputs), np.int32)

    def check(self, width: int, n_outputs: int) -> None:
        """Refuse a loaded machine that does not fit its schema, or whose arrays disagree."""
        require(n_outputs == 1, "the SVM's target")
        self._check_sums(width, n_groups=2)


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelMachine(SupportVectorModel):
    """One two-class machine for each pair of classes, sharing their support vectors.

    Pairs (a, b), a < b, are numbered in the order (0, 1), (0, 2), ..., (1, 2), ... At a row x,

        decision[p] = intercept[p] + sum over class a's vectors s of dual_coef[b - 1, s] K(s, x)
                                   + sum over class b's vectors s of dual_coef[a, s] K(s, x)

    The pair votes for a if its decision is above 0, and otherwise for b.
    The label is the class with most votes, the first if several tie.

    Probabilities, once `slopes` and `offsets` are fitted:

        z[p] = slopes[p] * decision[p] + offsets[p], held within [-30, 30]
        strength[c] = 1 / (1 + sum over pairs (c, b) of exp(-z) + sum over pairs (a, c) of exp(z))
        strength[label] = max(strength[label], 1.001 * the largest strength of another class)
        probability[c] = strength[c] / the sum of the strengths
    """

    n_support: Longs  # (classes,): the vectors are grouped by class
    slopes: Floats | None = None  # (pairs,)
    offsets: Floats | None = None  # (pairs,)

    @property
    def has_probabilities(self) -> bool:
        return self.slopes is not None

    @property
    def n_classes(self) -> int:
        return len(self.n_support)

    @property
    def group_sizes(self) -> Longs:
        return self.n_support

    def own_decisions(self, inputs: Inputs, labels: Ints, n_threads: int) -> Floats:
        """(rows, classes - 1): those of the pairs that each row's label is in, by rising rival."""
        pairs = voting.pair_numbers(self.n_classes)
        if self.kernel == "linear":
            return self._from_decisions(
                lambda every, rows: np.take_along_axis(every, pairs[labels[rows]], axis=1),
                inputs,
                n_threads,
            )
        return self._by_blocks(
            lambda rows: self._exact.decisions(inputs.take(rows), pairs[labels[rows]]),
            len(inputs),
            self.n_classes,
            n_threads,
        )

    def likeliest(self, inputs: Inputs, n_threads: int) -> Ints:
        if self.kernel == "linear":
            return self._from_decisions(
                lambda decisions, _: voting.winners(decisions, self.n_classes), inputs, n_threads
            )
        if not self._repays_float32(len(inputs)):
            return self._winners(self._exact, inputs, n_threads)
        found = self._winners(self._rough, inputs, n_threads)
        if len(doubtful := np.flatnonzero(found == IN_DOUBT)):
            found[doubtful] = self._winners(self._exact, inputs.take(doubtful), n_threads)
        return found

    def _winners(self, evaluator: DecisionEvaluator, inputs: Inputs, n_threads: int) -> Ints:
        return self._by_blocks(
            lambda rows: evaluator.winners(inputs.take(rows)), len(inputs), 1, n_threads
        )

    def scores(self, inputs: Inputs, n_threads: int) -> Floats:
        """(rows, classes): larger is likelier. They need no calibration."""
        return self._from_decisions(
            lambda decisions, _: voting.scores(decisions, self.n_classes), inputs, n_threads
        )

    def outputs(self, inputs: Inputs, n_threads: int) -> Floats:
        slopes, offsets = self.slopes, self.offsets
        if slopes is None or offsets is None:
            raise ParameterError(message("svm.no_probabilities"))

        def couple(decisions: Floats, _: slice) -> Floats:
            return voting.probabilities(decisions, slopes, offsets, self.n_classes)

        return self._from_decisions(couple, inputs, n_threads)

    def _repays_float32(self, n_rows: int) -> bool:
        return (
            n_rows * len(self.slots) >= FLOAT32_FROM_VALUES
            and self.kernel == "rbf"
            and 1e-15 < self.gamma < 1e15
            and bool(self._rough.doubt.mean() < 0.1)
        )

    @cached_property
    def _rough(self) -> DecisionEvaluator:
        with np.errstate(over="ignore", invalid="ignore"):  # the doubt is then too large to use
            return self._evaluator(np.float32)

    def check(self, width: int, n_classes: int) -> None:
        """Refuse a loaded machine that does not fit its schema, or whose arrays disagree."""
        require(n_classes >= 2, "the SVM's target")
        self._check_sums(width, n_classes)
        counts, n_vectors = self.n_support, len(self.slots)
        require_array(counts, np.int64, (n_classes,), "n_support")
        require(0 <= counts.min() <= counts.max() <= n_vectors == counts.sum(), "n_support")
        if self.slopes is not None or self.offsets is not None:
            require_numbers(self.slopes, self.intercept.shape, "the SVM's calibration")
            require_numbers(self.offsets, self.intercept.shape, "the SVM's calibration")
