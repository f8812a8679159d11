"""From a coded matrix to the inputs of a network or an SVM."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tercet.arrays import (
    Array,
    Bools,
    Floats,
    Inputs,
    Ints,
    Sparse,
    flat_view,
    read_only,
    require,
    require_array,
)
from tercet.errors import DataError
from tercet.numerics.jit import inlined, kernel
from tercet.phrases import message

BLANK = -2  # in `Scaling.indicator_code`: the indicator is 1 where the cell is blank
LARGEST_INPUT = 1e30  # leaves room in float32 for the sums that follow
FILL, PIVOT, SPREAD, CENTER, FACTOR, LOW, HIGH = range(7)  # the lines of a recipe


@dataclass(frozen=True, eq=False)
class Scaling:
    """Input `i` is made from the cell `x` of column `numeric[i]`:

        x = fill[i] if the cell is blank
        x = min(max(x, low[i]), high[i]), unless `low` and `high` are None
        x = sign(u) * ln(1 + |u|), with u = (x - pivot[i]) / spread[i], only if spread[i] > 0
        input = (x - center[i]) * factor[i]

    Indicators follow the numbers. Indicator `j` is 1 where column `indicator_column[j]` holds the
    category `indicator_code[j]`, or is blank if that code is `BLANK`. An unseen category sets none.
    """

    numeric: Ints
    fill: Floats
    pivot: Floats
    spread: Floats
    center: Floats
    factor: Floats
    indicator_column: Ints  # ascending
    indicator_code: Ints
    n_columns: int
    low: Floats | None = None  # with `high`, the fences that hold in a wild value
    high: Floats | None = None

    @property
    def width(self) -> int:
        return len(self.numeric) + len(self.indicator_column)

    @property
    def used_columns(self) -> Bools:
        """Every column gives a number or sets an indicator, but for one that only holds False."""
        columns = np.concatenate([self.numeric, self.indicator_column])
        return np.bincount(columns, minlength=self.n_columns) > 0

    def apply(self, matrix: Floats | Sparse, dtype: type) -> Inputs:
        if not isinstance(matrix, np.ndarray):
            return self._apply_sparse(matrix)
        columns, starts, slot_of = self._slot_table
        numbers: Array = np.empty((len(matrix), len(self.numeric)), dtype)
        slots = np.empty((len(matrix), len(columns)), np.int32)
        cells = flat_view(matrix)
        if not _scale_numbers(*cells, read_only(self.numeric), self._recipe, numbers):
            raise DataError(message("scaling.too_large"))
        if len(columns):
            _find_slots(*cells, columns, starts, slot_of, slots)
        return Inputs(numbers, slots, self.width)

    def _apply_sparse(self, matrix: Sparse) -> Inputs:
        """Only for a scaling learned from sparse rows, which neither centres nor compresses."""
        numbers, columns = matrix.copy(), matrix.indices
        low, high = self._recipe[-2:]
        cells = np.where(np.isnan(matrix.data), self.fill[columns], matrix.data)
        numbers.data = cells.clip(low[columns], high[columns]) * self.factor[columns]
        if np.isinf(cells).any() or not (np.abs(numbers.data) <= LARGEST_INPUT).all():
            raise DataError(message("scaling.too_large"))
        return Inputs(numbers, np.empty((matrix.shape[0], 0), np.int32), self.width)

    @cached_property
    def keeps_zeros(self) -> bool:
        """Whether sparse rows stay sparse."""
        low, high = self._recipe[-2:]
        moves_zeros = (self.center != 0) | (self.spread != 0) | (low > 0) | (high < 0)
        return not (moves_zeros.any() or len(self.indicator_column))

    @cached_property
    def _recipe(self) -> Floats:
        endless = np.full(len(self.numeric), np.inf)
        fences = (-endless, endless) if self.low is None else (self.low, self.high)
        return np.array([self.fill, self.pivot, self.spread, self.center, self.factor, *fences])

    @cached_property
    def _slot_table(self) -> tuple[Ints, Array, Ints]:
        """The columns that set indicators; `slot_of[starts[c] + code - BLANK]` is the input set."""
        columns, owner = np.unique(self.indicator_column, return_inverse=True)
        sizes = np.zeros(len(columns), np.int64)
        np.maximum.at(sizes, owner, self.indicator_code - BLANK + 1)
        starts = np.concatenate([[0], np.cumsum(sizes)])
        slot_of = np.full(starts[-1], -1, np.int32)
        places = starts[owner] + self.indicator_code - BLANK
        slot_of[places] = np.arange(len(self.numeric), self.width)
        return columns, starts, slot_of

    def check(self, n_categories: Ints) -> None:
        require_array(self.numeric, np.int32, (None,), "the scaled columns")
        require(np.array_equal(self.numeric, np.flatnonzero(n_categories == 0)), "the scaling")
        require(type(self.n_columns) is int and self.n_columns == len(n_categories), "the scaling")
        fences = () if self.low is None and self.high is None else (self.low, self.high)
        for values in (self.fill, self.pivot, self.spread, self.center, self.factor, *fences):
            require_array(values, np.float64, self.numeric.shape, "the scaling")
            require(np.isfinite(np.asarray(values)).all(), "the scaling")
        require((self._recipe[-2] <= self._recipe[-1]).all(), "the scaling")
        columns, codes = self.indicator_column, self.indicator_code
        require_array(columns, np.int32, (None,), "the indicators")
        require_array(codes, np.int32, columns.shape, "the indicators")
        require(((columns >= 0) & (columns < len(n_categories))).all(), "the indicators")
        require((np.diff(columns) >= 0).all(), "the indicators")
        known = (codes >= 0) & (codes < n_categories[columns])
        require((known | (codes == BLANK)).all(), "the indicators")


@kernel
def _scale_numbers(
    cells: Floats, row_step: int, column_step: int, columns: Ints, recipe: Floats, out: Array
) -> bool:
    """Returns whether every input is small enough to compute with."""
    is_plain = column_step == 1
    for i in range(len(columns)):
        is_plain &= columns[i] == i and not recipe[SPREAD, i] > 0
    in_range = True
    for row in range(len(out)):
        if is_plain:  # the usual case, in a loop that LLVM can vectorise
            line = cells[row * row_step :]
            for i in range(len(columns)):
                out[row, i] = x = _scaled(line[i], recipe, i, 0.0)
                in_range &= abs(x) <= LARGEST_INPUT
        else:
            for i in range(len(columns)):
                cell = cells[np.uintp(row * row_step + columns[i] * column_step)]
                out[row, i] = x = _scaled(cell, recipe, i, recipe[SPREAD, i])
                in_range &= abs(x) <= LARGEST_INPUT
    return in_range


@inlined
def _scaled(cell: float, recipe: Floats, i: int, spread: float) -> float:
    """Input `i`. An infinite cell stays so, whatever the fences, and is refused."""
    fill = recipe[FILL, i]
    x = min(max(fill if math.isnan(cell) else cell, recipe[LOW, i]), recipe[HIGH, i])
    if spread > 0:
        u = (x - recipe[PIVOT, i]) / spread
        x = math.copysign(math.log1p(abs(u)), u)
    x = (x - recipe[CENTER, i]) * recipe[FACTOR, i]
    return cell if abs(cell) == math.inf else float(x)


@kernel
def _find_slots(
    cells: Floats,
    row_step: int,
    column_step: int,
    columns: Ints,
    starts: Array,
    slot_of: Ints,
    out: Ints,
) -> None:
    for row in range(len(out)):
        for c in range(len(columns)):
            x = cells[row * row_step + columns[c] * column_step]
            size = starts[c + 1] - starts[c]
            if math.isnan(x):
                out[row, c] = slot_of[starts[c]]
            elif 0 <= x < size + BLANK:
                out[row, c] = slot_of[starts[c] + int(x) - BLANK]
            else:
                out[row, c] = -1
