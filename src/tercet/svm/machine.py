"""A fitted support vector machine, as plain arrays, and prediction from it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints, Longs, Sparse, require, require_array
from tercet.errors import ParameterError
from tercet.runtime.threads import run_all
from tercet.svm import voting
from tercet.svm.evaluation import Evaluator
from tercet.svm.kernels import KERNEL_NAMES, Kernel
from tercet.svm.matches import IN_DOUBT
from tercet.svm.rows import WIDE, Layout, as_matrix, as_sparse

MAX_DEGREE = 1000
LARGEST_VALUE = 1e150  # its square is finite
FLOAT32_FROM_VALUES = 2**21
BLOCK_VALUES = 2**21  # kernel values that one thread computes at a go
BLOCK_CELLS = 2**18  # inputs and decisions that it holds meanwhile


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """One two-class machine for each pair of classes, sharing their support vectors.

    Pairs (a, b), a < b, are numbered in the order (0, 1), (0, 2), ..., (1, 2), ... At a row x,

        decision[p] = intercept[p] + sum over class a's vectors s of dual_coef[b - 1, s] K(s, x)
                                   + sum over class b's vectors s of dual_coef[a, s] K(s, x)

    where K(s, x) is exp(-gamma |s - x|^2), s.x, (gamma s.x + coef0)^degree or
    tanh(gamma s.x + coef0). The pair votes for a if its decision is above 0, and otherwise for b.
    The label is the class with most votes, the first if several tie.

    Probabilities, once `slopes` and `offsets` are fitted:

        z[p] = slopes[p] * decision[p] + offsets[p], held within [-30, 30]
        strength[c] = 1 / (1 + sum over pairs (c, b) of exp(-z) + sum over pairs (a, c) of exp(z))
        strength[label] = max(strength[label], 1.001 * the largest strength of another class)
        probability[c] = strength[c] / the sum of the strengths
    """

    kernel: str
    gamma: float
    coef0: float
    degree: int
    width: int
    n_support: Longs  # (classes,): the vectors are grouped by class
    numbers: Floats  # (vectors, numeric inputs); if they are sparse, the CSR matrix's values
    slots: Ints  # (vectors, places), as in `Inputs`
    dual_coef: Floats  # (classes - 1, vectors)
    intercept: Floats  # (pairs,)
    slopes: Floats | None = None  # (pairs,)
    offsets: Floats | None = None  # (pairs,)
    sparse_columns: Longs | None = None
    sparse_starts: Longs | None = None
    sparse_width: int | None = None

    input_dtype: ClassVar[type] = np.float64
    takes_sparse: ClassVar[bool] = True

    @property
    def cost(self) -> float:
        return self.numbers.size + self.slots.size + self.dual_coef.size

    @property
    def has_probabilities(self) -> bool:
        return self.slopes is not None

    @property
    def n_classes(self) -> int:
        return len(self.n_support)

    @property
    def support_vectors(self) -> Inputs:
        if self.sparse_width is None:
            return Inputs(self.numbers, self.slots, self.width)
        from scipy.sparse import csr_array

        parts = (self.numbers, self.sparse_columns, self.sparse_starts)
        return Inputs(
            csr_array(parts, (len(self.slots), self.sparse_width)), self.slots, self.width
        )

    @property
    def pair_coefficients(self) -> Sparse:
        """`dual_coef` as a CSR array of (pairs, vectors)."""
        from scipy.sparse import csr_array

        rival, vector = np.nonzero(self.dual_coef)
        classes = np.repeat(np.arange(self.n_classes), self.n_support)
        pair = voting.pair_numbers(self.n_classes)[classes[vector], rival]
        shape = (len(self.intercept), len(self.slots))
        return csr_array((self.dual_coef[rival, vector], (pair, vector)), shape)

    @cached_property
    def hyperplanes(self) -> Floats | Sparse:
        """For a linear kernel, (pairs, width) weights: decision = hyperplanes @ x + intercept.

        They are a SciPy sparse array if the inputs are wide and mostly zero.
        """
        # A pair's coefficients sum to zero, so centring the vectors only removes rounding error.
        layout = Layout.choose(self.support_vectors, centred=True)
        planes = self.pair_coefficients @ as_matrix(layout.rows(self.support_vectors, np.float64))
        is_ready = isinstance(planes, np.ndarray) or layout.storage == WIDE
        return planes if is_ready else planes.toarray()

    def decisions(self, inputs: Inputs, n_threads: int) -> Floats:
        """(rows, pairs): above 0 where the pair votes for its first class."""
        return self._from_decisions(lambda decisions, _: decisions, inputs, n_threads)

    def own_decisions(self, inputs: Inputs, labels: Ints, n_threads: int) -> Floats:
        """(rows, classes - 1): those of the pairs that each row's label is in, by rising rival."""
        if self.kernel == "linear":
            pairs = voting.pair_numbers(self.n_classes)
            return self._from_decisions(
                lambda every, rows: np.take_along_axis(every, pairs[labels[rows]], axis=1),
                inputs,
                n_threads,
            )
        return self._by_blocks(
            lambda rows: self._exact.own_decisions(inputs.take(rows), labels[rows]),
            len(inputs),
            self.n_classes,
            n_threads,
        )

    def likeliest(self, inputs: Inputs, n_threads: int) -> Ints:
        if self.kernel == "linear":
            return self._from_decisions(
                lambda decisions, _: voting.winners(decisions, self.n_classes), inputs, n_threads
            )
        evaluator = self._rough if self._repays_float32(len(inputs)) else self._exact

        def winners(rows: slice) -> Ints:
            block = inputs.take(rows)
            found = evaluator.winners(block)
            if len(doubtful := np.flatnonzero(found == IN_DOUBT)):
                found[doubtful] = self._exact.winners(block.take(doubtful))
            return found

        return self._by_blocks(winners, len(inputs), 1, n_threads)

    def scores(self, inputs: Inputs, n_threads: int) -> Floats:
        """(rows, classes): larger is likelier. They need no calibration."""
        return self._from_decisions(
            lambda decisions, _: voting.scores(decisions, self.n_classes), inputs, n_threads
        )

    def outputs(self, inputs: Inputs, n_threads: int) -> Floats:
        slopes, offsets = self.slopes, self.offsets
        if slopes is None or offsets is None:
            raise ParameterError("This SVM has no probabilities. Fit it with probability=True.")

        def couple(decisions: Floats, _: slice) -> Floats:
            winners = voting.winners(decisions, self.n_classes)
            return voting.probabilities(slopes * decisions + offsets, winners, self.n_classes)

        return self._from_decisions(couple, inputs, n_threads)

    def _from_decisions(
        self, use: Callable[[Floats, slice], Array], inputs: Inputs, n_threads: int
    ) -> Array:
        """What `use` makes of every pair's decisions, given with the rows that they are for."""

        def work(rows: slice) -> Array:
            block = inputs.take(rows)
            if self.kernel == "linear":
                return use(_products(block, self.hyperplanes) + self.intercept, rows)
            return use(self._exact.decisions(block), rows)

        return self._by_blocks(work, len(inputs), len(self.intercept), n_threads)

    def _by_blocks(
        self, work: Callable[[slice], Array], n_rows: int, outputs: int, n_threads: int
    ) -> Array:
        """`work`, a block of rows at a time so that memory is bounded. A row has `outputs`."""
        n_vectors = max(len(self.slots), 1)
        size = BLOCK_CELLS // (self.slots.shape[1] + self.numbers.size // n_vectors + outputs) + 1
        if self.kernel != "linear":
            size = min(size, max(64, BLOCK_VALUES // n_vectors))
        if n_rows <= size:
            return work(slice(None))
        blocks = [slice(start, start + size) for start in range(0, n_rows, size)]
        return np.concatenate(run_all(work, blocks, n_threads))

    def _repays_float32(self, n_rows: int) -> bool:
        return (
            n_rows * len(self.slots) >= FLOAT32_FROM_VALUES
            and self.kernel == "rbf"
            and 1e-15 < self.gamma < 1e15
            and bool(self._rough.doubt.mean() < 0.1)
        )

    @cached_property
    def _exact(self) -> Evaluator:
        return self._evaluator(np.float64)

    @cached_property
    def _rough(self) -> Evaluator:
        with np.errstate(over="ignore", invalid="ignore"):  # the doubt is then too large to use
            return self._evaluator(np.float32)

    def _evaluator(self, precision: type) -> Evaluator:
        function = Kernel.named(self.kernel, self.gamma, self.coef0, self.degree)
        vectors = self.support_vectors, self.n_support
        return Evaluator(function, *vectors, self.dual_coef, self.intercept, precision)

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: what is derived from them is laid out for this processor."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def check(self, width: int, n_classes: int) -> None:
        """Refuse a loaded machine that does not fit its schema, or whose arrays disagree."""
        require(isinstance(self.kernel, str) and self.kernel in KERNEL_NAMES, "the SVM's kernel")
        for number in (self.gamma, self.coef0):
            require(type(number) in (int, float) and abs(number) < 1e300, "gamma or coef0")
        require(self.gamma >= 0, "gamma")
        require(type(self.degree) is int and 0 <= self.degree <= MAX_DEGREE, "the degree")
        require(type(self.width) is int and self.width == width, "the SVM's width")
        self._check_vectors()

        n_vectors, n_pairs = len(self.slots), n_classes * (n_classes - 1) // 2
        require_array(self.n_support, np.int64, (n_classes,), "n_support")
        require(n_pairs and _within(self.n_support, 0, n_vectors + 1), "n_support")
        require(self.n_support.sum() == n_vectors, "n_support")
        _require_numbers(self.dual_coef, (n_classes - 1, n_vectors), "dual_coef")
        _require_numbers(self.intercept, (n_pairs,), "the SVM's intercept")
        if self.slopes is not None or self.offsets is not None:
            _require_numbers(self.slopes, (n_pairs,), "the SVM's calibration")
            _require_numbers(self.offsets, (n_pairs,), "the SVM's calibration")

    def _check_vectors(self) -> None:
        what = "the table of support vectors"
        require_array(self.slots, np.int32, (None, None), what)
        if self.sparse_width is None:
            _require_numbers(self.numbers, (len(self.slots), None), what)
            n_numbers = self.numbers.shape[1]
        else:
            n_numbers, starts = self.sparse_width, np.asarray(self.sparse_starts)
            require(type(n_numbers) is int and n_numbers >= 0, what)
            _require_numbers(self.numbers, (None,), what)
            require_array(self.sparse_columns, np.int64, self.numbers.shape, what)
            require(_within(np.asarray(self.sparse_columns), 0, n_numbers), what)
            require_array(starts, np.int64, (len(self.slots) + 1,), what)
            require(starts[0] == 0 and starts[-1] == len(self.numbers), what)
            require((starts[1:] >= starts[:-1]).all(), what)
        require(n_numbers <= self.width, what)
        require(_within(self.slots[self.slots != -1], n_numbers, self.width), what)


def _products(inputs: Inputs, planes: Floats | Sparse) -> Floats:
    n_numbers = inputs.numbers.shape[1]
    if not isinstance(planes, np.ndarray):
        return np.ascontiguousarray((planes @ as_sparse(inputs, np.zeros(n_numbers)).T).toarray().T)
    products: Floats = np.ascontiguousarray(inputs.numbers @ planes[:, :n_numbers].T)
    for slot in inputs.slots.T:
        products += planes.T[slot] * (slot >= 0)[:, None]
    return products


def _within(values: Array, start: int, stop: int) -> bool:
    return bool(((values >= start) & (values < stop)).all())


def _require_numbers(array: Any, shape: tuple[int | None, ...], what: str) -> None:
    require_array(array, np.float64, shape, what)
    require((np.abs(array) < LARGEST_VALUE).all(), what)
