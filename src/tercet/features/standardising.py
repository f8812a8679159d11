"""Learning a `Scaling` from the training rows."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Sparse, flat_view, read_only
from tercet.errors import DataError, ParameterError
from tercet.features.columns import Schema
from tercet.features.scaling import BLANK, Scaling
from tercet.numerics.jit import kernel
from tercet.phrases import message

HEAVY_TAILS = 6.0  # a kurtosis above this calls for a closer look; a normal's is 3
SHAPE_SAMPLE = 20_000  # rows enough to judge a column's shape
WILD_SHARE = 0.1  # the most of a column's cells, at each end, that can be wild
WILD_GAP = 5.0  # the gap that sets wild cells apart, in ranges of the cells before it
FEWEST_VALUES = 5  # distinct ones, which make a range that a gap can be measured against
MARGIN = 0.5  # how far a new value may lie beyond a column's range, as a share of that range


class Moments(NamedTuple):
    """Of each column's cells that are not blank."""

    mean: Floats
    deviation: Floats
    least: Floats
    most: Floats
    has_heavy_tails: Bools
    has_blanks: Bools  # beside values: a wholly blank column has nothing to tell them from


def learn_scaling(
    schema: Schema, matrix: Floats | Sparse, weights: Floats | None, scale: bool | str
) -> Scaling:
    """`scale` is False, True (standardise) or "log" (compress heavy tails, then standardise).

    Unless it is False, wild values are held in first, since one would flatten all the others.
    """
    if not isinstance(scale, bool | np.bool_) and scale != "log":
        raise ParameterError(message("scaling.bad_scale", given=scale))
    if weights is None:
        weights = np.ones(matrix.shape[0])
    elif not weights.all():
        matrix, weights = matrix[weights > 0], weights[weights > 0]
    if not isinstance(matrix, np.ndarray):
        return _learn_sparse_scaling(matrix, weights, scale)
    numeric = np.flatnonzero(schema.n_categories == 0).astype(np.int32)
    moments = _moments(matrix, weights)
    indicators = _indicators(schema, moments.has_blanks)
    center, deviation = moments.mean[numeric], moments.deviation[numeric]
    low, high = _widened(moments.least[numeric], moments.most[numeric])
    fill, (pivot, spread) = center.copy(), np.zeros((2, len(numeric)))
    for i in np.flatnonzero(moments.has_heavy_tails[numeric]) if scale else ():
        cells, is_heavy = matrix[:, numeric[i]], True
        ordered = np.sort(cells)[: np.count_nonzero(cells == cells)]
        if fences := _fences_against_wild(ordered):
            low[i], high[i] = fences
            cells, ordered = cells.clip(*fences), ordered.clip(*fences)
            center[i], deviation[i], is_heavy = _column_moments(cells, weights)
            fill[i] = center[i]
        if scale == "log" and is_heavy:
            pivot[i], spread[i] = _compression(ordered)
        if spread[i]:
            u = (cells - pivot[i]) / spread[i]
            center[i], deviation[i], _ = _column_moments(np.copysign(np.log1p(abs(u)), u), weights)
            fill[i] = pivot[i]
    if not np.isfinite(deviation).all():
        raise DataError(message("scaling.too_large"))
    # A constant column gets the factor 0: whatever it holds later, nothing was learned of it.
    factor = 1 / np.where(deviation > 0, deviation, np.inf)
    if not scale:
        center, factor = np.zeros_like(center), np.ones_like(factor)
    recipe = (numeric, fill, pivot, spread, center, factor, *indicators, matrix.shape[1])
    return Scaling(*recipe, low, high) if scale else Scaling(*recipe)


@np.errstate(over="ignore", invalid="ignore")
def _moments(matrix: Floats, weights: Floats) -> Moments:
    origin, least, most, known, *powers = sums = np.zeros((8, matrix.shape[1]))
    _sum_powers(*flat_view(matrix), read_only(weights), sums)
    first, second, third, fourth = np.array(powers) / np.where(known > 0, known, 1)
    variance = np.maximum(second - first**2, 0)
    tails = fourth - first * (4 * third - first * (6 * second - 3 * first**2))
    has_heavy_tails = ~(tails - HEAVY_TAILS * variance**2 <= 0)  # also if the powers overflow
    has_blanks = (known > 0) & (known < weights.cumsum()[-1])  # summed in the kernel's order
    return Moments(origin + first, np.sqrt(variance), least, most, has_heavy_tails, has_blanks)


def _column_moments(cells: Floats, weights: Floats) -> tuple[float, float, bool]:
    moments = _moments(cells[:, None], weights)
    return moments.mean[0], moments.deviation[0], moments.has_heavy_tails[0]


@kernel
def _sum_powers(
    cells: Floats, row_step: int, column_step: int, weights: Floats, sums: Floats
) -> None:
    """Each column's range, and weighted sums of the powers of its distances from its first value.

    Measured from there, an offset column loses no precision and a constant one sums to exactly 0.
    """
    origin, least, most, known = sums[0], sums[1], sums[2], sums[3]
    first, second, third, fourth = sums[4], sums[5], sums[6], sums[7]
    for column in range(len(origin)):
        for row in range(len(weights)):
            cell = cells[row * row_step + column * column_step]
            if not math.isnan(cell):
                origin[column] = least[column] = most[column] = cell
                break
    for row in range(len(weights)):
        row_weight = weights[row]
        for column in range(len(origin)):
            x, weight = cells[np.uintp(row * row_step + column * column_step)], row_weight
            if math.isnan(x):
                x, weight = origin[column], 0.0
            distance = x - origin[column]
            square = distance * distance
            least[column], most[column] = min(least[column], x), max(most[column], x)
            known[column] += weight
            first[column] += weight * distance
            second[column] += weight * square
            third[column] += weight * square * distance
            fourth[column] += weight * square * square


@np.errstate(over="ignore")
def _widened(least: Floats, most: Floats) -> tuple[Floats, Floats]:
    margin = MARGIN * (most - least)
    return np.nan_to_num(least - margin), np.nan_to_num(most + margin)


@np.errstate(over="ignore")
def _fences_against_wild(ordered: Floats) -> tuple[float, float] | None:
    """A sorted column's fences, if a wide gap parts a few of its cells from all the others.

    On such a side the fence is the last ordinary cell. A long tail that has no gap is left alone.
    """
    n_outer = max(1, int(WILD_SHARE * len(ordered)))
    values = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    bottom, top = np.searchsorted(values, ordered[[n_outer, -1 - n_outer]])
    first = -_last_ordinary(-values[::-1], len(values) - 1 - top, top - bottom)
    last = _last_ordinary(values, bottom, top - bottom)
    if first == values[0] and last == values[-1]:
        return None
    low, high = _widened(np.array(first), np.array(last))
    return first if first > values[0] else float(low), last if last < values[-1] else float(high)


def _last_ordinary(values: Floats, start: int, n_inner: int) -> float:
    """Of rising distinct values, the one before the first wide gap past the inner ones."""
    outer = values[start + max(n_inner, FEWEST_VALUES - 1) :]
    before_gaps = outer[:-1][np.diff(outer) > WILD_GAP * (outer[:-1] - values[start])]
    return float(before_gaps[0] if len(before_gaps) else values[-1])


def _compression(ordered: Floats) -> tuple[float, float]:
    """The pivot and spread of a sorted column's signed logarithm."""
    sample = ordered[:: len(ordered) // SHAPE_SAMPLE + 1]
    pivot = sample[len(sample) // 2]
    # Cells at the pivot are left out, so that a column of mostly zeros has a spread too.
    distances = np.sort(np.abs(sample[sample != pivot] - pivot))
    return (pivot, distances[len(distances) // 4]) if len(distances) else (0.0, 0.0)


def _indicators(schema: Schema, has_blanks: Array) -> tuple[Ints, Ints]:
    pairs = []
    for position, column in enumerate(schema.columns):
        # One indicator says all there is to say of a boolean, as in a table of 0 and 1.
        codes = [code for code, value in enumerate(column.categories) if value is not False]
        pairs += [(position, code) for code in codes + [BLANK] * bool(has_blanks[position])]
    columns, codes_array = np.array(pairs, dtype=np.int32).reshape(-1, 2).T.copy()
    return columns, codes_array


def _learn_sparse_scaling(matrix: Sparse, weights: Floats, scale: bool | str) -> Scaling:
    """Centring or compressing would fill in the zeros, so sparse columns are only divided."""
    from sklearn.utils.sparsefuncs import mean_variance_axis

    if scale == "log":
        raise ParameterError(message("scaling.log_needs_dense"))
    mean, variance = map(np.nan_to_num, mean_variance_axis(matrix, axis=0, weights=weights))
    zeros, none = np.zeros_like(mean), np.empty(0, np.int32)
    varies = variance > 1e-14 * mean**2
    factor = 1 / np.sqrt(np.where(varies, variance, np.inf)) if scale else zeros + 1
    return Scaling(
        np.arange(len(mean), dtype=np.int32),
        mean,
        zeros,
        zeros,
        zeros,
        factor,
        none,
        none,
        len(mean),
    )
