"""A range around each predicted amount, from the errors made on held-out rows."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats, Ints, require, require_array
from tercet.errors import ParameterError
from tercet.features.values import is_number
from tercet.model.predictor import Predictor
from tercet.phrases import message


@dataclass(frozen=True, eq=False)
class Intervals:
    """A row's error is taken to be its usual size times a ratio that is alike for all rows."""

    log_size: Predictor  # the logarithm of the error's usual size, from the row's columns
    ratios: Floats  # held-out errors over their usual sizes, at evenly spaced quantiles

    def around(self, amounts: Floats, matrix: Floats, level: float, n_threads: int) -> Floats:
        """(rows, 2): the low and the high end. The prediction is always between them."""
        if not (is_number(level) and 0 < level < 1):
            raise ParameterError(message("model.bad_interval", level=level))
        shares = np.linspace(0, 1, len(self.ratios))
        low, high = np.interp([(1 - level) / 2, (1 + level) / 2], shares, self.ratios)
        sizes = np.exp(self.log_size.outputs(matrix, n_threads))
        return np.asarray(amounts[:, None] + sizes * [min(low, 0), max(high, 0)])

    def check(self, n_categories: Ints) -> None:
        require_array(self.ratios, np.float64, (None,), "Intervals.ratios")
        require(len(self.ratios) > 1 and np.isfinite(self.ratios).all(), "Intervals.ratios")
        require((np.diff(self.ratios) >= 0).all(), "Intervals.ratios")
        self.log_size.check(n_categories, 1)
