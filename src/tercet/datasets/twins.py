"""Rows that are copies but for a little rounding or noise in every number.

Among unrelated rows, a wider circle around one holds more of the others: at least in proportion to
its radius. Twins show as a range of radii over which the circle gains hardly any.
"""

import numpy as np
import polars as pl

from tercet.arrays import Array, Floats
from tercet.datasets.entities import FEW_ROWS, HUNDREDS, first_linked
from tercet.datasets.likeness import CodedLabels, some_rows

FEWEST_COLUMNS, MOST_COLUMNS = 3, 12  # of measurements
MEASURED = 0.25  # the share of a measurement's values that are different
MARKS = 21  # quantiles of a column, between which its numbers are interpolated
SAMPLE_ROWS, SLAB_ROWS, PROBES = 500, 2_000, 100
WIDER, GAIN = 3, 1.2  # a circle this much wider holds no more than this many times the rows
FEWEST_TWINS, ALIKE = 0.15, 0.7  # the share of the rows that have a twin, and their likeness


def twin_groups(features: pl.DataFrame, labels: CodedLabels) -> Array | None:
    """For each row, the first of its twins. None unless many have one, with a like label."""
    numbers = [c for c in features if c.dtype.is_float() and not c.has_nulls()][:MOST_COLUMNS]
    if len(numbers) < FEWEST_COLUMNS or len(features) < HUNDREDS:
        return None
    table = pl.DataFrame(numbers)
    sample = np.sort(table[some_rows(len(table), SAMPLE_ROWS)].to_numpy(), axis=0)
    is_measured = np.mean(np.diff(sample, axis=0) > 0, axis=0) >= MEASURED
    if is_measured.sum() < FEWEST_COLUMNS:
        return None
    table = table[:, np.flatnonzero(is_measured).tolist()]
    marks = sample[np.linspace(0, len(sample) - 1, MARKS, dtype=int)].T[is_measured]

    slab = _slab(table.to_series(), marks[0])
    radius = _radius_of_twins(_as_quantiles(table[slab], marks), slab, labels)
    if radius is None:
        return None
    from scipy.spatial import KDTree  # slow to load, and seldom needed

    points = _as_quantiles(table, marks)
    distances, nearest = KDTree(points).query(points, FEW_ROWS, distance_upper_bound=radius)
    is_twin = distances < np.inf
    return first_linked(len(table), np.nonzero(is_twin)[0], nearest[is_twin])


def _as_quantiles(table: pl.DataFrame, marks: Floats) -> Floats:
    """So that no long tail crowds the other rows together."""
    shares = np.linspace(0, 1, MARKS)
    columns = zip(table.to_numpy().T, marks, strict=True)
    return np.column_stack([np.interp(values, own, shares) for values, own in columns])


def _slab(column: pl.Series, marks: Floats) -> Array:
    """Some rows, with like values in one column: a random sample would part the twins."""
    if len(column) <= SLAB_ROWS:
        return np.arange(len(column))
    width = SLAB_ROWS / len(column)
    low, high = np.interp([0.5 - width / 2, 0.5 + width / 2], np.linspace(0, 1, MARKS), marks)
    return column.is_between(low, high).arg_true().head(2 * SLAB_ROWS).to_numpy()


def _radius_of_twins(points: Floats, rows: Array, labels: CodedLabels) -> float | None:
    if len(points) < HUNDREDS:
        return None
    probes = some_rows(len(points), PROBES)
    lengths = (points**2).sum(axis=1)
    squares = lengths[probes, None] + lengths - 2 * points[probes] @ points.T
    squares[squares < 1e-13] = np.inf  # a row itself, and its exact copies
    most = FEW_ROWS * len(probes)
    nearest = np.sort(np.partition(squares, most, axis=None)[:most])
    counts = np.arange(1, most + 1)
    wider_counts = nearest.searchsorted(WIDER**2 * nearest, "right")
    is_gap = (wider_counts <= GAIN * counts) & (wider_counts < most)
    if not is_gap.any():
        return None
    square = WIDER**2 * nearest[is_gap][-1] / 2  # well within the gap
    ones, others = np.nonzero(squares <= square)
    are_many = len(np.unique(ones)) >= FEWEST_TWINS * len(probes)
    if are_many and labels.agreement(rows[probes[ones]], rows[others]) >= ALIKE:
        return float(np.sqrt(square))
    return None
