"""What a fitted SVM is for either task: weighted sums of kernel values with its support vectors."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints, Longs, Sparse, require, require_array
from tercet.runtime.threads import run_all
from tercet.svm import voting
from tercet.svm.evaluation import DecisionEvaluator
from tercet.svm.kernels import KERNEL_COST, KERNEL_NAMES, MOST_AT_ONCE, Kernel
from tercet.svm.rows import WIDE, RowLayout, as_matrix, as_sparse

MAX_DEGREE = 1000
KERNEL_VALUE_COST = 40  # in operations
LARGEST_VALUE = 1e150  # its square is finite
LEAST_PRODUCTS, MOST_PRODUCTS = 2**23, 2**25  # multiplications that one thread does at a go
BLOCK_CELLS = 2**18  # inputs and decisions that it holds meanwhile
FEWEST_ROWS = 8  # in a block, and a multiple of the four that the products take together


@dataclass(frozen=True, eq=False, kw_only=True)
class SupportVectorModel(ABC):
    """For a support vector s and a row x, the kernel K(s, x) is one of:

    rbf       exp(-gamma |s - x|^2)
    linear    s.x
    poly      (gamma s.x + coef0)^degree
    sigmoid   tanh(gamma s.x + coef0)
    """

    kernel: str
    gamma: float
    coef0: float
    degree: int
    width: int
    numbers: Floats  # (vectors, numeric inputs); if they are sparse, the CSR matrix's values
    slots: Ints  # (vectors, places), as in `Inputs`
    dual_coef: Floats  # (classes - 1, vectors), or (1, vectors) for an amount
    intercept: Floats  # one for each decision: (pairs,), or (1,) for an amount
    sparse_columns: Longs | None = None
    sparse_starts: Longs | None = None
    sparse_width: int | None = None

    input_dtype: ClassVar[type] = np.float64
    takes_sparse: ClassVar[bool] = True

    @property
    def cost(self) -> float:
        if self.kernel == "linear":
            return self.width * len(self.intercept)
        products = self.numbers.size + self.slots.size + self.dual_coef.size
        return 2 * products + KERNEL_VALUE_COST * len(self.slots)  # float64 counts twice

    @property
    @abstractmethod
    def group_sizes(self) -> Longs:
        """The vectors come in groups, and each pair of groups makes one decision."""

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
        groups = np.repeat(np.arange(len(self.group_sizes)), self.group_sizes)
        pair = voting.pair_numbers(len(self.group_sizes))[groups[vector], rival]
        shape = (len(self.intercept), len(self.slots))
        return csr_array((self.dual_coef[rival, vector], (pair, vector)), shape)

    @cached_property
    def hyperplanes(self) -> Floats | Sparse:
        """For a linear kernel, (pairs, width) weights: decision = hyperplanes @ x + intercept.

        They are a SciPy sparse array if the inputs are wide and mostly zero.
        """
        # A pair's coefficients sum to zero, so centring the vectors only removes rounding error.
        layout = RowLayout.choose(self.support_vectors, centred=True)
        planes = self.pair_coefficients @ as_matrix(layout.rows(self.support_vectors, np.float64))
        is_ready = isinstance(planes, np.ndarray) or layout.storage == WIDE
        return planes if is_ready else planes.toarray()

    def decisions(self, inputs: Inputs, n_threads: int) -> Floats:
        """(rows, pairs): above 0 where the pair votes for its first class."""
        return self._from_decisions(lambda decisions, _: decisions, inputs, n_threads)

    def _from_decisions(
        self, use: Callable[[Floats, slice], Array], inputs: Inputs, n_threads: int
    ) -> Array:
        """What `use` makes of every pair's decisions, given with the rows that they are for."""
        every_pair = np.arange(len(self.intercept))[None]

        def work(rows: slice) -> Array:
            block = inputs.take(rows)
            if self.kernel == "linear":
                return use(_products(block, self.hyperplanes) + self.intercept, rows)
            return use(self._exact.decisions(block, every_pair), rows)

        return self._by_blocks(work, len(inputs), len(self.intercept), n_threads)

    def _by_blocks(
        self, work: Callable[[slice], Array], n_rows: int, outputs: int, n_threads: int
    ) -> Array:
        """`work`, a block of rows at a time so that memory is bounded. A row has `outputs`."""
        n_vectors = max(len(self.slots), 1)
        values_a_row = self.slots.shape[1] + self.numbers.size // n_vectors
        size = BLOCK_CELLS // (values_a_row + outputs)
        if self.kernel != "linear":
            products = n_vectors * (values_a_row + KERNEL_COST)
            share = min(max(n_rows * products // 16, LEAST_PRODUCTS), MOST_PRODUCTS)
            size = min(size, max(MOST_AT_ONCE, share // products))
        size = max(size - size % FEWEST_ROWS, FEWEST_ROWS)
        if n_rows <= size:
            return work(slice(None))
        blocks = [slice(start, start + size) for start in range(0, n_rows, size)]
        return np.concatenate(run_all(work, blocks, n_threads))

    @cached_property
    def _exact(self) -> DecisionEvaluator:
        return self._evaluator(np.float64)

    def _evaluator(self, precision: type) -> DecisionEvaluator:
        function = Kernel.named(self.kernel, self.gamma, self.coef0, self.degree)
        vectors = self.support_vectors, self.group_sizes
        return DecisionEvaluator(function, *vectors, self.dual_coef, self.intercept, precision)

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: what is derived from them is laid out for this processor."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _check_sums(self, width: int, n_groups: int) -> None:
        require(isinstance(self.kernel, str) and self.kernel in KERNEL_NAMES, "the SVM's kernel")
        for number in (self.gamma, self.coef0):
            require(type(number) in (int, float) and abs(number) < 1e300, "gamma or coef0")
        require(self.gamma >= 0, "gamma")
        require(type(self.degree) is int and 0 <= self.degree <= MAX_DEGREE, "the degree")
        require(type(self.width) is int and self.width == width, "the SVM's width")
        self._check_vectors()
        require_numbers(self.dual_coef, (n_groups - 1, len(self.slots)), "dual_coef")
        require_numbers(self.intercept, (math.comb(n_groups, 2),), "the SVM's intercept")

    def _check_vectors(self) -> None:
        what = "the table of support vectors"
        require_array(self.slots, np.int32, (None, None), what)
        if self.sparse_width is None:
            require_numbers(self.numbers, (len(self.slots), None), what)
            n_numbers = self.numbers.shape[1]
        else:
            n_numbers, starts = self.sparse_width, np.asarray(self.sparse_starts)
            require(type(n_numbers) is int and n_numbers >= 0, what)
            require_numbers(self.numbers, (None,), what)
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


def require_numbers(array: Any, shape: tuple[int | None, ...], what: str) -> None:
    require_array(array, np.float64, shape, what)
    require((np.abs(array) < LARGEST_VALUE).all(), what)
