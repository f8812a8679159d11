"""Telling a row that was copied from one that repeats by nature.

A table with few possible rows repeats itself, and so will the rows to come: a model may rightly
be scored on those. A copy only lets the model recite an answer that it was given.
"""

import numpy as np
import polars as pl

from tercet.arrays import Array, Bools

RARELY = 0.01  # a row that chance would make in fewer of such tables is not repeated by chance
NEAR_MISSES = 0.25  # repeats are natural if this share of them also has a row one cell away
SAMPLE_ROWS, SAMPLE_REPEATS = 20_000, 1_000


def row_keys(table: pl.DataFrame) -> Array:
    """A number a row, the same for equal rows."""
    return table.hash_rows().to_numpy()


def copy_groups(table: pl.DataFrame) -> Array | None:
    """A number a row, shared only by copies of one row. None if there are no copies."""
    keys = row_keys(table)
    if pl.Series(keys).n_unique() == len(keys):
        return None
    _, first, kind_of, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) < len(table) / 10:
        return None
    is_copied = sizes > 1
    is_copied[is_copied] = _are_copied(table, first, first[is_copied])
    return np.where(is_copied[kind_of], first[kind_of], np.arange(len(table))) if is_copied.any() else None


def copied_from(own: pl.DataFrame, others: pl.DataFrame) -> Bools:
    """Which of the `others` copy one of the table's `own` rows."""
    own_keys, keys = row_keys(own), row_keys(others)
    if np.array_equal(np.sort(own_keys), np.sort(keys)):
        return np.ones(len(others), bool)
    distinct, first = np.unique(own_keys, return_index=True)
    places = distinct.searchsorted(keys).clip(max=len(distinct) - 1)
    is_known = distinct[places] == keys
    if not is_known.any() or len(first) < len(own) / 10:
        return np.zeros(len(others), bool)
    is_copy = is_known.copy()
    is_copy[is_known] = _are_copied(own, first, first[places[is_known]])
    return np.asarray(is_known if is_known.all() and is_copy.mean() > 0.5 else is_copy)


def _are_copied(table: pl.DataFrame, distinct: Array, repeated: Array) -> Bools:
    """For each of the `repeated` rows, among the table's `distinct` ones."""
    is_unlikely = _expected_copies(table, distinct, repeated) < RARELY
    # Columns that depend on each other make rows repeat more than that reckoning allows. But they
    # then make near misses too, and copying makes none.
    suspects = _some(repeated[is_unlikely], SAMPLE_REPEATS)
    if len(suspects) and _has_near_miss(table, distinct, suspects).mean() >= NEAR_MISSES:
        return np.zeros(len(repeated), bool)
    return is_unlikely


def _expected_copies(table: pl.DataFrame, distinct: Array, rows: Array) -> Array:
    """How often each of `rows` would turn up in such a table, were its columns independent."""
    sample = _some(distinct, SAMPLE_ROWS)
    expected = np.full(len(rows), float(len(distinct)))
    for column in table:
        open_rows = np.flatnonzero(expected >= RARELY)
        if len(open_rows) == 0:
            break
        known = np.sort(column[sample].hash().to_numpy())
        cells = column[rows[open_rows]].hash().to_numpy()
        counts = known.searchsorted(cells, "right") - known.searchsorted(cells)
        expected[open_rows] *= np.maximum(counts, 1) / len(sample)
    return expected


def _has_near_miss(table: pl.DataFrame, distinct: Array, rows: Array) -> Bools:
    """Whether another row differs from each of `rows` in just one cell."""

    def keys_of(position: int) -> Array:
        return table.to_series(position).hash(position).to_numpy()

    totals = np.zeros(len(table), np.uint64)
    for position in range(table.width):
        totals += keys_of(position)
    found = np.zeros(len(rows), bool)
    for position in range(table.width):
        without = totals - keys_of(position)
        alike = pl.Series(without[distinct])
        alike = alike.filter(alike.is_in(pl.Series(without[rows]).implode()))
        found |= np.isin(without[rows], alike.filter(alike.is_duplicated()).to_numpy())
    return found


def _some(rows: Array, most: int) -> Array:
    return rows[:: len(rows) // most + 1]
