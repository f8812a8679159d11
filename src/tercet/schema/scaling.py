"""From a coded matrix to the inputs of a network or an SVM."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tercet.arrays import (
    Array,
    Floats,
    Inputs,
    Ints,
    Sparse,
    flat_view,
    read_only,
    require,
    require_array,
)
from tercet.errors import DataError, ParameterError
from tercet.numerics.jit import kernel
from tercet.schema.columns import Schema

BLANK = -2  # in `Scaling.indicator_code`: the indicator is 1 where the cell is blank
LARGEST_INPUT = 1e30  # leaves room in float32 for the sums that follow
HEAVY_TAILS = 6.0  # a kurtosis above this is compressed by scale="log"; a normal's is 3
SHAPE_SAMPLE = 20_000  # rows enough to judge a column's shape


@dataclass(frozen=True, eq=False)
class Scaling:
    """Input `i` is made from the cell `x` of column `numeric[i]`:

        x = fill[i] if the cell is blank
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

    @property
    def width(self) -> int:
        return len(self.numeric) + len(self.indicator_column)

    @property
    def input_columns(self) -> Ints:
        """The table column behind each input."""
        return np.concatenate([self.numeric, self.indicator_column])

    def apply(self, matrix: Floats | Sparse, dtype: type) -> Inputs:
        if not isinstance(matrix, np.ndarray):
            return self._apply_sparse(matrix)
        columns, starts, slot_of = self._slot_table
        numbers: Array = np.empty((len(matrix), len(self.numeric)), dtype)
        slots = np.empty((len(matrix), len(columns)), np.int32)
        cells = flat_view(matrix)
        too_large = _scale_numbers(*cells, read_only(self.numeric), self._recipe, numbers)
        if too_large >= 0:
            raise DataError(
                f"Column {too_large + 1} contains infinity, or a value too large to compute with."
            )
        if len(columns):
            _find_slots(*cells, columns, starts, slot_of, slots)
        return Inputs(numbers, slots, self.width)

    def _apply_sparse(self, matrix: Sparse) -> Inputs:
        """Only for a scaling learned from sparse rows, which neither centres nor compresses."""
        numbers = matrix.copy()
        numbers.data = np.where(np.isnan(matrix.data), self.fill[matrix.indices], matrix.data)
        numbers.data *= self.factor[matrix.indices]
        if not (np.abs(numbers.data) <= LARGEST_INPUT).all():
            raise DataError("The table contains infinity, or a value too large to compute with.")
        return Inputs(numbers, np.empty((matrix.shape[0], 0), np.int32), self.width)

    @cached_property
    def keeps_zeros(self) -> bool:
        """Whether sparse rows stay sparse."""
        return not (self.center.any() or self.spread.any() or len(self.indicator_column))

    @cached_property
    def _recipe(self) -> Floats:
        return np.column_stack([self.fill, self.pivot, self.spread, self.center, self.factor])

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
        for values in (self.fill, self.pivot, self.spread, self.center, self.factor):
            require_array(values, np.float64, self.numeric.shape, "the scaling")
            require(np.isfinite(values).all(), "the scaling")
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
) -> int:
    """Returns a column that holds too large a value, or -1."""
    for row in range(len(out)):
        for i in range(len(columns)):
            x = cells[np.uintp(row * row_step + columns[i] * column_step)]
            if math.isnan(x):
                x = recipe[i, 0]
            if recipe[i, 2] > 0:
                u = (x - recipe[i, 1]) / recipe[i, 2]
                x = math.copysign(math.log1p(abs(u)), u)
            x = (x - recipe[i, 3]) * recipe[i, 4]
            if not abs(x) <= LARGEST_INPUT:
                return int(columns[i])
            out[row, i] = x
    return -1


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


def learn_scaling(
    schema: Schema, matrix: Floats | Sparse, weights: Floats | None, scale: bool | str
) -> Scaling:
    """`scale` is False, True (standardise) or "log" (compress heavy tails, then standardise)."""
    if not isinstance(scale, bool | np.bool_) and scale != "log":
        raise ParameterError(f"scale must be True, False or 'log', not {scale!r}.")
    if not isinstance(matrix, np.ndarray):
        return _learn_sparse_scaling(matrix, weights, scale)
    if weights is not None:
        matrix, weights = matrix[weights > 0], weights[weights > 0]
    numeric = np.flatnonzero(schema.n_categories == 0).astype(np.int32)
    has_blanks = np.isnan(matrix).any(axis=0) & ~np.isnan(matrix).all(axis=0)
    recipes = np.zeros((5, len(numeric)))
    block = max(1, 2**20 // len(matrix))  # columns at a time, to bound the temporary arrays
    for start in range(0, len(numeric), block):
        cells = np.ascontiguousarray(matrix[:, numeric[start : start + block]].T)
        recipes[:, start : start + block] = _learn_numbers(cells, weights, scale)
    return Scaling(numeric, *recipes, *_indicators(schema, has_blanks))


def _learn_numbers(cells: Floats, weights: Floats | None, scale: bool | str) -> list[Floats]:
    """Fill, pivot, spread, center and factor for each column; `cells` holds one column a row."""
    fill, deviation = _moments(cells, weights)
    center, zeros = fill, np.zeros(len(cells))
    pivot, spread = zeros.copy(), zeros.copy()
    if not scale:
        return [fill, pivot, spread, zeros, zeros + 1]
    if scale == "log":
        for i in np.flatnonzero(deviation):
            pivot[i], spread[i] = _compression(cells[i], fill[i], deviation[i])
            if spread[i] > 0:
                u = (cells[i] - pivot[i]) / spread[i]
                cells[i] = np.copysign(np.log1p(np.abs(u)), u)
        fill = np.where(spread > 0, pivot, fill)
        center, deviation = _moments(cells, weights)
    # A constant column gets the factor 0: whatever it holds later, nothing was learned of it.
    return [fill, pivot, spread, center, 1 / np.where(deviation > 0, deviation, np.inf)]


def _moments(cells: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each row of `cells`, without its blanks."""
    blank = np.isnan(cells)
    # Measured from one of its own values, a constant column has a deviation of exactly 0.
    origin = np.nan_to_num(cells[np.arange(len(cells)), blank.argmin(axis=1)])
    offsets = cells - origin[:, None]
    offsets[blank] = 0
    weighted = offsets if weights is None else offsets * weights
    total = np.count_nonzero(~blank, axis=1) if weights is None else (~blank * weights).sum(axis=1)
    total = np.where(total > 0, total, 1)
    mean = weighted.sum(axis=1) / total
    variance = np.einsum("ij,ij->i", weighted, offsets) / total - mean**2
    if not np.isfinite(variance).all():
        raise DataError("The table holds values too large to compute with.")
    return origin + mean, np.sqrt(np.maximum(variance, 0))


def _compression(cells: Floats, mean: float, deviation: float) -> tuple[float, float]:
    """The pivot and spread of a heavy-tailed column's signed logarithm; (0, 0) for any other."""
    known = cells[~np.isnan(cells)]
    if np.mean(np.square(np.square((known - mean) / deviation))) <= HEAVY_TAILS:
        return 0.0, 0.0
    known = np.sort(known)[:: len(known) // SHAPE_SAMPLE + 1]
    pivot = known[len(known) // 2]
    # Cells at the pivot are left out, so that a column of mostly zeros has a spread too.
    distances = np.sort(np.abs(known[known != pivot] - pivot))
    return (pivot, distances[len(distances) // 4]) if len(distances) else (0.0, 0.0)


def _indicators(schema: Schema, has_blanks: Array) -> tuple[Ints, Ints]:
    pairs = []
    for position, column in enumerate(schema.columns):
        # One indicator says all there is to say of a boolean, as in a table of 0 and 1.
        codes = [code for code, value in enumerate(column.categories) if value is not False]
        pairs += [(position, code) for code in codes + [BLANK] * bool(has_blanks[position])]
    columns, codes_array = np.array(pairs, dtype=np.int32).reshape(-1, 2).T.copy()
    return columns, codes_array


def _learn_sparse_scaling(matrix: Sparse, weights: Floats | None, scale: bool | str) -> Scaling:
    """Centring or compressing would fill in the zeros, so sparse columns are only divided."""
    from sklearn.utils.sparsefuncs import mean_variance_axis

    if scale == "log":
        raise ParameterError("scale='log' needs a dense table. Use scale=True for a sparse one.")
    mean, variance = map(np.nan_to_num, mean_variance_axis(matrix, axis=0, weights=weights))
    zeros, none = np.zeros_like(mean), np.empty(0, np.int32)
    varies = variance > 1e-14 * mean**2
    factor = 1 / np.sqrt(np.where(varies, variance, np.inf)) if scale else zeros + 1
    return Scaling(
        np.arange(len(mean), dtype=np.int32), mean, zeros, zeros, zeros, factor, none, none
    )
