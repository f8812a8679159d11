"""Learning a schema from the training table."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from tercet import limits
from tercet.arrays import Floats, Sparse
from tercet.errors import DataError, ParameterError
from tercet.features.columns import Column, Schema
from tercet.features.encoding import Surprises, encode_column
from tercet.features.sources import Cells, Distinct, Source, distinct
from tercet.features.values import is_blank, is_date, is_number, plain
from tercet.tables.spelling import means_blank, merge_spellings

# No leading zero, so that codes such as 007 stay text.
_PLAIN_NUMBER = re.compile(r"\s*[-+]?(0|[1-9]\d*)(?P<fraction>\.\d+)?([eE][-+]?\d+)?\s*")


def learn_schema(table: Any, categorical: Any = None) -> tuple[Schema, Floats | Sparse]:
    """The schema of `table`, and the table as a coded matrix."""
    source = Source(table)
    if source.n_rows == 0:
        raise DataError("The table is empty: it has no rows to learn from.")
    if source.n_columns == 0:
        raise DataError(
            f"The table has 0 feature(s) (shape=({source.n_rows}, 0)) while a minimum of 1 is "
            "required. Give at least one column besides the target."
        )
    names = source.names or [f"x{position}" for position in range(source.n_columns)]
    declared = _declared_positions(categorical, names)

    matrix = None if declared else source.numbers()
    if matrix is None or isinstance(matrix, np.ndarray):
        limits.COLUMNS.check(source.n_columns, "The table")
    if matrix is not None:
        columns = [Column(name, "numeric") for name in names]
    else:
        columns = []
        matrix = np.empty((source.n_rows, source.n_columns), order="F")
        for position, name in enumerate(names):
            column, matrix[:, position] = _learn_column(
                name, source.column(position), position in declared, source.lost_its_types
            )
            columns.append(column)
    return Schema(tuple(columns), named=source.names is not None), matrix


def _declared_positions(categorical: Any, names: list[str]) -> set[int]:
    """`categorical_features` as positions: "all", or names, positions or a mask."""
    if categorical is None or (isinstance(categorical, str) and categorical == "from_dtype"):
        return set()
    if isinstance(categorical, str) and categorical == "all":
        return set(range(len(names)))
    entries: list[Any] = [categorical] if np.isscalar(categorical) else list(categorical)
    if len(entries) == len(names) and all(isinstance(e, bool | np.bool_) for e in entries):
        return set(np.flatnonzero(entries).tolist())
    position_of: dict[object, int] = {name: position for position, name in enumerate(names)}
    position_of |= {position: position for position in range(len(names))}
    for entry in entries:
        if isinstance(entry, bool | np.bool_) or entry not in position_of:
            raise ParameterError(
                f"categorical_features holds {entry!r}, which is not a column. Give names, "
                f"positions from 0 to {len(names) - 1}, one True or False a column, or 'all'."
            )
    return {position_of[entry] for entry in entries}


def _learn_column(name: str, cells: Cells, declared: bool, untyped: bool) -> tuple[Column, Floats]:
    if isinstance(cells, np.ndarray) and not declared:
        column = Column(name, "date" if cells.dtype.kind == "M" else "numeric")
    else:
        cells = distinct(cells)
        present = [value for value in cells.values if not is_blank(value)]
        if declared or cells.declared:
            return _learn_categories(name, cells)
        if present and all(map(is_date, present)):
            column = Column(name, "date")
        elif _are_numbers(present, untyped):
            column = Column(name, "numeric", notation=".")
        else:
            return _learn_categories(name, cells)
    coded = encode_column(column, cells, Surprises())
    if column.kind == "date":
        column = replace(column, timed=bool((coded % 1 > 0).any()))
    return column, coded


def _are_numbers(values: list[Any], untyped: bool) -> bool:
    """Whole numbers given as text stay categories: `astype(str)` is how people say so."""
    measured = False
    for value in values:
        if is_number(value):
            measured = True
        elif not isinstance(value, str):
            return False
        elif number := _PLAIN_NUMBER.fullmatch(value):
            measured = measured or untyped or number["fraction"] is not None
        elif not means_blank(value):
            return False
    return measured or not values


def _learn_categories(name: str, cells: Distinct) -> tuple[Column, Floats]:
    limits.CATEGORIES.check(len(cells.values), f"Column {name!r}")
    values = [None if is_blank(value) else plain(value) for value in cells.values]
    types = {type(value) for value in values if value is not None}
    if types == {int, float}:
        values = [value if value is None else float(value) for value in values]
    elif str in types or len(types) > 1:
        counts: Counter[str] = Counter()
        for value, count in zip(values, cells.counts(), strict=True):
            if value is not None:
                counts[str(value)] += count
        spelling = merge_spellings(counts)
        values = [value if value is None else spelling[str(value)] for value in values]
    categories = tuple(sorted({value for value in values if value is not None}))
    column = Column(name, "categorical", categories)
    codes = column.vocabulary.exact
    return column, cells.spread([np.nan if value is None else codes[value] for value in values])
