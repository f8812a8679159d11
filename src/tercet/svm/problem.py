"""What every pair of classes shares: the settings, the kernel, the rows and their precision."""

import threading
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats, Inputs
from tercet.errors import DataError
from tercet.svm.kernels import LINEAR, POLY, RBF, Kernel
from tercet.svm.linear import MAX_WIDTH
from tercet.svm.machine import LARGEST_VALUE
from tercet.svm.rows import Layout, Rows

FLOAT32_ROUNDING = 2.0**-24
FLOAT32_FROM_ROWS = 400  # below this, float64 costs no more


@dataclass(frozen=True)
class Settings:
    """As `SVMClassifier`'s parameters, with gamma a number."""

    C: float = 1.0
    kernel: str = "rbf"
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 3
    tol: float = 1e-3
    max_iter: int = -1
    cache_size: float = 200.0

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


class Problem:
    def __init__(self, inputs: Inputs, settings: Settings, n_threads: int) -> None:
        self.inputs, self.settings, self.n_threads = inputs, settings, n_threads
        self.function = Kernel.named(
            settings.kernel, settings.gamma, settings.coef0, settings.degree
        )
        self.layout = Layout.choose(inputs, self.function.allows_centring)
        self._rows: dict[type, Rows] = {}
        self._lock = threading.Lock()

        self.precision: type = np.float64
        if (
            len(inputs) >= FLOAT32_FROM_ROWS
            and settings.tol >= 1e-4
            and settings.kernel != "linear"
        ):
            self.rounding = self._float32_rounding(np.float32)
            if self.rounding.mean() < settings.tol / 10 and 1e-15 < settings.gamma < 1e15:
                self.precision = np.float32
        if self.precision is np.float64:
            self.rounding = self._float32_rounding(np.float64)
            if not self.rounding.max() < LARGEST_VALUE:
                raise DataError(
                    f"The {settings.kernel} kernel overflows on values this large. "
                    "Use scale=True, or a smaller gamma or degree."
                )
        rows = self.rows(self.precision)
        self.values_a_row = max(1, int(rows.starts[-1]) // len(inputs))

    @property
    def suits_newton(self) -> bool:
        return self.function.kind == LINEAR and self.inputs.width <= MAX_WIDTH

    def rows(self, precision: type) -> Rows:
        with self._lock:
            if precision not in self._rows:
                self._rows[precision] = self.layout.rows(self.inputs, precision)
            return self._rows[precision]

    def _float32_rounding(self, precision: type) -> Floats:
        """For each row, about how far float32 would put its kernel values out."""
        kind, gamma, coef0, degree = self.function
        with np.errstate(over="ignore", invalid="ignore"):
            norms = self.rows(precision).norms.astype(np.float64)
            if kind == LINEAR:
                size = norms
            elif kind == POLY:
                size = degree * (gamma * norms + abs(coef0)) ** degree
            else:
                size = 1 + gamma * norms * (2 if kind == RBF else 1)
        return FLOAT32_ROUNDING * size
