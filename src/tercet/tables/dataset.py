"""A table made ready for learning: features, labels, and what was noticed on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tercet.tables.dates import parse_dates
from tercet.tables.numbers import parse_numbers
from tercet.tables.options import ReadOptions
from tercet.tables.sources import read_batches


@dataclass(frozen=True)
class Dataset:
    features: pl.DataFrame
    labels: pl.Series
    rows: NDArray[np.int64]
    notations: dict[str, str]
    table: pl.DataFrame
    notes: list[str]


def _typed(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        for parse in (parse_numbers, parse_dates):
            if not (parsed := parse(cells)).strays.count:
                return parsed.values
    return cells


def read_table(source: Any, **options: Any) -> pl.DataFrame:
    return pl.DataFrame(
        [_typed(c) for c in pl.concat(read_batches(source, ReadOptions(**options)))]
    )


def load_dataset(
    source: Any,
    target: str | int | None = None,
    ignore: Sequence[str | int] = (),
    options: ReadOptions = ReadOptions(),  # noqa: B008
    keep: Sequence[str | int] = (),
) -> Dataset:
    cells = pl.concat(read_batches(source, options))
    table = pl.DataFrame([_typed(column) for column in cells])
    labels = cells[target or cells.columns[-1]]
    if not (whole := labels.cast(pl.Int64, strict=False)).null_count():
        labels = whole
    features = table.drop(labels.name, *map(str, ignore), *map(str, keep))
    return Dataset(features, labels, np.arange(1, len(table) + 1), {}, table, [])
