"""The target's cells as classes or amounts, and labels that are given apart from their table."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tercet.datasets.reading import type_table
from tercet.datasets.task import REGRESSION
from tercet.errors import DataError
from tercet.features import kinds
from tercet.features.sources import GivenTable
from tercet.features.typed import TypedColumn
from tercet.phrases import message
from tercet.tables import ReadOptions
from tercet.tables.formats.frames import as_series
from tercet.tables.formats.raw import RawTable
from tercet.tables.numbers import looks_like_number
from tercet.tables.series import column_cells

GLANCE = 200  # rows that say whether text is worth reading as numbers


def are_labels(target: Any) -> bool:
    """Whether `target` is the labels themselves, and not their column's name or number."""
    return not (target is None or np.isscalar(target))


def is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def as_column(labels: Any, n_rows: int) -> pl.Series:
    """An array, list or series of labels, in their own type."""
    name = getattr(labels, "name", None)
    if not hasattr(labels, "dtype") or np.ndim(labels) != 1:
        labels = np.array(labels, dtype=object)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise DataError(message("datasets.labels_shape", shape=labels.shape, rows=n_rows))
    cells = column_cells(labels if len(labels.shape) == 1 else labels[:, 0])
    if isinstance(labels, pl.Series) and labels.dtype in (pl.Enum, pl.Categorical):
        cells = labels.cast(pl.String)
    return as_series(cells).rename(name if isinstance(name, str) else "")


def matrix_as_frame(table: Any) -> pl.DataFrame | None:
    """A table without names, under those that a schema makes up for it. None for any other."""
    if is_file(table) or (source := GivenTable(table)).names is not None:
        return None
    return pl.DataFrame({f"x{n}": as_series(source.column(n)) for n in range(source.n_columns)})


def read_amounts(
    cells: pl.DataFrame, target: str, raw: RawTable, options: ReadOptions, task: str | None
) -> TypedColumn | None:
    """The target as numbers, if it holds numbers that could be amounts."""
    column = cells[target]
    if task == REGRESSION:
        options = replace(options, numeric=[target], categorical=())
    elif not _could_be_amounts(column):
        return None
    if column.dtype == pl.String and not options.decimal and column.str.contains("[.,]").any():
        options = replace(options, decimal=kinds.notation_of(cells.get_columns()).decimal)
    # Labels that were given apart from the table are not among its own names.
    amounts = type_table([column], replace(raw, names=cells.columns), options)[target]
    if task == REGRESSION and amounts.strays.count > amounts.values.count():
        raise DataError(message("targets.not_amounts", cell=amounts.strays.examples[0]))
    return amounts if amounts.values.dtype.is_numeric() else None


def _could_be_amounts(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    texts = column.drop_nulls().unique(maintain_order=True).head(GLANCE)
    return sum(map(looks_like_number, texts)) > max(2, len(texts) / 2)


def has_unit(cells: pl.Series) -> bool:
    """Whether numbers are written as quantities are: $45, 12 kg or 45,000."""
    if cells.dtype != pl.String:
        return False
    some = cells.drop_nulls().head(GLANCE).str.strip_chars()
    return 2 * some.cast(pl.Float64, strict=False).null_count() > len(some)


def in_own_type(classes: pl.Series, given: pl.Series) -> pl.Series:
    """Each class as the frame held it, so that a prediction equals the label that it matches."""
    if classes.dtype == given.dtype:
        return given if given.n_unique() == classes.n_unique() else classes
    first = classes.arg_unique()
    return classes.replace_strict(classes[first], given[first], return_dtype=given.dtype)
