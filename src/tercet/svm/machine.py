"""A fitted support vector machine, as plain arrays, and prediction from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints, Longs, Sparse, require, require_array
from tercet.errors import ParameterError
from tercet.numerics.simd import lanes
from tercet.runtime.threads import run_all
from tercet.svm import voting
from tercet.svm.kernels import KERNEL_NAMES, Expansion, Kernel, add_sums
from tercet.svm.rows import WIDE, Layout, aligned, as_matrix, as_sparse, panel_of

MAX_DEGREE = 1000
LARGEST_VALUE = 1e150  # its square is finite
BLOCK_VALUES = 2**22  # kernel values that one thread computes at a go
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
        vectors = as_matrix(self._layout.rows(self.support_vectors, np.float64))
        planes = self.pair_coefficients @ vectors
        is_ready = isinstance(planes, np.ndarray) or self._layout.storage == WIDE
        return planes if is_ready else planes.toarray()

    def decisions(self, inputs: Inputs, n_threads: int) -> Floats:
        """(rows, pairs): above 0 where the pair votes for its first class."""
        return self._by_blocks(lambda decisions, _: decisions, inputs, n_threads)

    def predict(self, inputs: Inputs, n_threads: int) -> Ints:
        return self._by_blocks(voting.winners, inputs, n_threads)

    def scores(self, inputs: Inputs, n_threads: int) -> Floats:
        """(rows, classes): larger is likelier. They need no calibration."""
        return self._by_blocks(voting.scores, inputs, n_threads)

    def predict_proba(self, inputs: Inputs, n_threads: int) -> Floats:
        slopes, offsets = self.slopes, self.offsets
        if slopes is None or offsets is None:
            raise ParameterError("This SVM has no probabilities. Fit it with probability=True.")

        def couple(decisions: Floats, n_classes: int) -> Floats:
            winners = voting.winners(decisions, n_classes)
            return voting.probabilities(slopes * decisions + offsets, winners, n_classes)

        return self._by_blocks(couple, inputs, n_threads)

    def _by_blocks(
        self, finish: Callable[[Floats, int], Array], inputs: Inputs, n_threads: int
    ) -> Array:
        """`finish(decisions, n_classes)`, a block of rows at a time so that memory is bounded."""
        block = self._block_rows
        if len(inputs) <= block:
            return finish(self._decide(inputs), self.n_classes)

        def finish_block(start: int) -> Array:
            return finish(self._decide(inputs.take(slice(start, start + block))), self.n_classes)

        return np.concatenate(run_all(finish_block, range(0, len(inputs), block), n_threads))

    def _decide(self, inputs: Inputs) -> Floats:
        if self.kernel == "linear":
            return _products(inputs, self.hyperplanes) + self.intercept
        decisions = np.empty((len(inputs), len(self.intercept)))
        decisions[:] = self.intercept
        rows = self._layout.rows(inputs, np.float64)
        add_sums(self._function, rows, np.arange(len(inputs)), self._expansion, decisions)
        return decisions

    @cached_property
    def _block_rows(self) -> int:
        inputs = self.slots.shape[1] + self.numbers.size // max(len(self.slots), 1)
        rows = BLOCK_CELLS // (inputs + len(self.intercept))
        if self.kernel != "linear":
            rows = min(rows, max(64, BLOCK_VALUES // max(len(self.slots), 1)))
        return max(rows, 1)

    @cached_property
    def _function(self) -> Kernel:
        return Kernel.named(self.kernel, self.gamma, self.coef0, self.degree)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.choose(self.support_vectors, self._function.allows_centring)

    @cached_property
    def _expansion(self) -> Expansion:
        """One run of the panel for each class, filled out to whole vectors with weights of 0."""
        rows = self._layout.rows(self.support_vectors, np.float64)
        filling = -self.n_support % lanes(rows.values)
        bounds = np.concatenate([[0], np.cumsum(self.n_support + filling)])
        vectors = np.arange(len(self.slots))
        places = vectors + np.repeat(np.cumsum(filling) - filling, self.n_support)
        chosen = np.zeros(bounds[-1], np.int64)
        chosen[places] = vectors
        shape = (self.n_classes - 1, len(chosen))
        weights = aligned(math.prod(shape), rows.values).reshape(shape)
        weights[:] = 0
        weights[:, places] = self.dual_coef
        return Expansion(
            panel_of(rows, chosen), weights, bounds, voting.pair_numbers(self.n_classes)
        )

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
