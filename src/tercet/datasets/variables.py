"""A table with one column for each thing that it records, however many it uses to say it."""

from itertools import compress

import numpy as np
import polars as pl

from tercet.arrays import Array, Bools

SAMPLE_ROWS = 2_000
ROWS_A_VALUE = 4  # with fewer, a column determines the others just by telling the rows apart
MOST_COLUMNS = 100  # that are compared with each other


def as_variables(table: pl.DataFrame, distinct: Array) -> pl.DataFrame:
    """Dummy columns become one, and a column that follows from another is left out.

    `distinct` lists the table's different rows.
    """
    rows = distinct[:: len(distinct) // SAMPLE_ROWS + 1]
    joined = [
        table[names].hash_rows().rename(names[0]) if len(names) > 1 else table[names[0]]
        for names in _blocks(table[rows])
    ]
    is_implied = _are_implied(pl.DataFrame(joined[:MOST_COLUMNS])[rows])
    return pl.DataFrame([*compress(joined, ~is_implied), *joined[MOST_COLUMNS:]])


def _blocks(sample: pl.DataFrame) -> list[list[str]]:
    """Each column alone, but for neighbours that hold 0 and 1 and are never 1 together."""
    blocks: list[list[str]] = []
    taken: Bools | None = None
    for column in sample:
        is_one = _ones(column)
        if is_one is not None and taken is not None and not (taken & is_one).any():
            blocks[-1].append(column.name)
            taken = taken | is_one
        else:
            blocks.append([column.name])
            taken = is_one
    return blocks


def _ones(column: pl.Series) -> Bools | None:
    """Where a column of 0 and 1 is 1."""
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        return None
    values = column.to_numpy()
    return values == 1 if ((values == 0) | (values == 1)).all() else None


def _are_implied(sample: pl.DataFrame) -> Bools:
    """Such as a name beside its code, or a county beside a town."""
    keys = sample.select(pl.all().hash()).to_numpy()
    is_implied = np.zeros(sample.width, bool)
    for position, own in enumerate(keys.T):
        _, first, value_of = np.unique(own, return_index=True, return_inverse=True)
        if not is_implied[position] and len(first) <= len(own) / ROWS_A_VALUE:
            is_implied |= (keys == keys[first[value_of]]).all(axis=0)
            is_implied[position] = False
    return is_implied
