"""Learning a `Scaling` from the training rows."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Sparse, flat_view, read_only
from tercet.errors import DataError, ParameterError
from tercet.features.columns import Schema
from tercet.features.scaling import BLANK, TOO_LARGE, Scaling
from tercet.numerics.jit import kernel

HEAVY_TAILS = 6.0  # a kurtosis above this is compressed by scale="log"; a normal's is 3
SHAPE_SAMPLE = 20_000  # rows enough to judge a column's shape


class Moments(NamedTuple):
    """Of each column's cells that are not blank."""

    mean: Floats
    deviation: Floats
    has_blanks: Bools  # beside values: a wholly blank column has nothing to tell them from


def learn_scaling(
    schema: Schema, matrix: Floats | Sparse, weights: Floats | None, scale: bool | str
) -> Scaling:
    """`scale` is False, True (standardise) or "log" (compress heavy tails, then standardise)."""
    if not isinstance(scale, bool | np.bool_) and scale != "log":
        raise ParameterError(f"scale must be True, False or 'log', not {scale!r}.")
    if not isinstance(matrix, np.ndarray):
        return _learn_sparse_scaling(matrix, weights, scale)
    if weights is None:
        weights = np.ones(len(matrix))
    elif not weights.all():
        matrix, weights = matrix[weights > 0], weights[weights > 0]
    numeric = np.flatnonzero(schema.n_categories == 0).astype(np.int32)
    moments = _moments(matrix, weights)
    fill, center, deviation = (
        moments.mean[numeric],
        moments.mean[numeric],
        moments.deviation[numeric],
    )
    pivot, spread = np.zeros((2, len(numeric)))
    for i in np.flatnonzero(deviation) if scale == "log" else ():
        cells = matrix[:, numeric[i]]
        if compression := _compression((cells - center[i]) / deviation[i], cells):
            pivot[i], spread[i] = compression
            u = (cells - pivot[i]) / spread[i]
            compressed = _moments(np.copysign(np.log1p(np.abs(u)), u)[:, None], weights)
            fill[i], center[i], deviation[i] = pivot[i], *compressed.mean, *compressed.deviation
    # A constant column gets the factor 0: whatever it holds later, nothing was learned of it.
    factor = 1 / np.where(deviation > 0, deviation, np.inf)
    if not scale:
        center, factor = np.zeros_like(center), np.ones_like(factor)
    indicators = _indicators(schema, moments.has_blanks)
    return Scaling(numeric, fill, pivot, spread, center, factor, *indicators)


def _moments(matrix: Floats, weights: Floats) -> Moments:
    origin, known, first, second = sums = np.zeros((4, matrix.shape[1]))
    _sum_powers(*flat_view(matrix), read_only(weights), *sums)
    total = np.where(known > 0, known, 1)
    if not np.isfinite(second).all():
        raise DataError(TOO_LARGE)
    variance = np.maximum(second / total - (first / total) ** 2, 0)
    has_blanks = (known > 0) & (known < weights.cumsum()[-1])  # summed in the kernel's order
    return Moments(origin + first / total, np.sqrt(variance), has_blanks)


@kernel
def _sum_powers(
    cells: Floats,
    row_step: int,
    column_step: int,
    weights: Floats,
    origin: Floats,
    known: Floats,
    first: Floats,
    second: Floats,
) -> None:
    """Weighted sums of each column's distances from its first value, and of their squares.

    Measured from there, an offset column loses no precision and a constant one sums to exactly 0.
    """
    for column in range(len(origin)):
        for row in range(len(weights)):
            cell = cells[row * row_step + column * column_step]
            if not math.isnan(cell):
                origin[column] = cell
                break
    for row in range(len(weights)):
        row_weight = weights[row]
        for column in range(len(origin)):
            x = cells[np.uintp(row * row_step + column * column_step)]
            weight, distance = row_weight, x - origin[column]
            if math.isnan(x):
                weight = distance = 0.0
            known[column] += weight
            first[column] += weight * distance
            second[column] += weight * distance * distance


def _compression(standardised: Floats, cells: Floats) -> tuple[float, float] | None:
    """The pivot and spread of a column's signed logarithm, if its tails are heavy."""
    known = ~np.isnan(cells)
    if np.square(np.square(standardised[known])).mean() <= HEAVY_TAILS:
        return None
    sample = np.sort(cells[known])[:: len(cells) // SHAPE_SAMPLE + 1]
    pivot = sample[len(sample) // 2]
    # Cells at the pivot are left out, so that a column of mostly zeros has a spread too.
    distances = np.sort(np.abs(sample[sample != pivot] - pivot))
    return (pivot, distances[len(distances) // 4]) if len(distances) else None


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
