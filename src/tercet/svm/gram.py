"""What the problems of one fit share: the settings, the kernel, the rows and their precision."""

import threading
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Inputs
from tercet.errors import DataError
from tercet.phrases import message
from tercet.svm.kernels import LINEAR, Kernel, float32_rounding
from tercet.svm.linear import MAX_WIDTH
from tercet.svm.rows import PackedRows, RowLayout
from tercet.svm.support import LARGEST_VALUE

FLOAT32_FROM_ROWS = 400  # below this, float64 costs no more


@dataclass(frozen=True)
class SolverSettings:
    """As the estimators' parameters, with gamma a number."""

    C: float = 1.0
    kernel: str = "rbf"
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 3
    tol: float = 1e-3
    max_iter: int = -1
    cache_size: float = 200.0

    @property
    def cache_bytes(self) -> int:
        return int(self.cache_size * 2**20)

    def step_limit(self, n_rows: int) -> int:
        """The most steps for a pair of this many rows."""
        return self.max_iter if self.max_iter >= 0 else 1_000_000 + 500 * n_rows


def variance(inputs: Inputs) -> float:
    """The variance of all the inputs together, which sets gamma="scale"."""
    numbers = inputs.numbers
    stored = numbers.ravel() if isinstance(numbers, np.ndarray) else numbers.data
    cells, ones = max(len(inputs) * inputs.width, 1), np.count_nonzero(inputs.slots >= 0)
    mean = (stored.sum() + ones) / cells
    squares = ones * (1 - mean) ** 2 + (cells - len(stored) - ones) * mean**2
    for start in range(0, len(stored), 2**15):  # in pieces that stay in the processor's cache
        deviations = stored[start : start + 2**15] - mean
        squares += np.einsum("i,i", deviations, deviations)
    return float(squares / cells)


class GramMatrix:
    """The kernel values among the training rows. It holds what they are computed from."""

    def __init__(self, inputs: Inputs, settings: SolverSettings, n_threads: int) -> None:
        self.inputs, self.settings, self.n_threads = inputs, settings, n_threads
        self.function = Kernel.named(
            settings.kernel, settings.gamma, settings.coef0, settings.degree
        )
        self.layout = RowLayout.choose(inputs, self.function.allows_centring)
        self._rows: dict[type, PackedRows] = {}
        self._lock = threading.Lock()

        self.precision: type = np.float32 if self._suits_float32() else np.float64
        rows = self.rows(self.precision)
        self.rounding = float32_rounding(self.function, rows.norms)
        self.values_a_row = max(1, int(rows.starts[-1]) // len(inputs))
        if not self.rounding.max() < LARGEST_VALUE:
            raise DataError(message("svm.overflow", kernel=settings.kernel))

    def _suits_float32(self) -> bool:
        """Whether to start in float32. A pair whose multipliers grow large leaves it later."""
        settings = self.settings
        return bool(
            len(self.inputs) >= FLOAT32_FROM_ROWS
            and self.function.kind != LINEAR
            and settings.tol >= 1e-4
            and settings.C <= 1e5
            and 1e-15 < settings.gamma < 1e15
            and float32_rounding(self.function, self.rows(np.float32).norms).mean()
            < settings.tol / 10
        )

    @property
    def newton_rows(self) -> float:
        """The size of pair from which Newton's method, cubic in the width, is worth trying."""
        width = self.inputs.width
        return 2 * width if self.function.kind == LINEAR and width <= MAX_WIDTH else np.inf

    def rows(self, precision: type) -> PackedRows:
        with self._lock:
            if precision not in self._rows:
                self._rows[precision] = self.layout.rows(self.inputs, precision)
            return self._rows[precision]
