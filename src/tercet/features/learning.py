"""Learning a schema from the training table."""

import re
import sys
import warnings
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet import limits
from tercet.arrays import Array, Floats, Sparse
from tercet.errors import DataError, ParameterError, TercetWarning
from tercet.features.columns import KIND_OF_ARRAY, Column, Schema
from tercet.features.encoding import encode_column
from tercet.features.sources import GivenTable
from tercet.features.surprises import Surprises
from tercet.features.values import is_blank, is_date, is_number, is_time, plain
from tercet.phrases import message
from tercet.runtime.forks import require_polars_threads
from tercet.tables.series import LARGEST_EXACT, Cells, Distinct, column_cells, distinct
from tercet.tables.spelling import means_blank, merge_spellings

if TYPE_CHECKING:
    from tercet.features.typed import TypedTable

FEW_TEXTS = 10  # so few rows that real categories may well all differ
_HAS_DIGIT = re.compile(r"\d")


def learn_schema(table: Any, categorical: Any = None) -> tuple[Schema, Floats | Sparse]:
    """The schema of a `TypedTable` or of a program's own table, and the table as a coded matrix."""
    typed = sys.modules.get("tercet.features.typed")  # it needs Polars, and an array does not
    if typed and isinstance(table, typed.TypedTable):
        return _learn_typed(table)
    source = GivenTable(table)
    _require_cells(source)
    named = source.names is not None and not source.is_numbered
    names = (named and source.names) or [f"x{position}" for position in range(source.n_columns)]
    declared = _declared_positions(categorical, names)

    matrix = None if declared else source.numbers()
    if matrix is None or isinstance(matrix, np.ndarray):
        limits.COLUMNS.check(source.n_columns, limits.TABLE)
    if matrix is not None and not _may_have_lost_digits(matrix):
        return Schema(tuple(Column(name, "numeric") for name in names), named), matrix

    columns, unique = [], {}
    matrix = np.empty((source.n_rows, source.n_columns), order="F")
    for position, name in enumerate(names):
        cells, is_declared = source.column(position), position in declared
        cells = cells if isinstance(cells, np.ndarray) else distinct(cells)
        is_declared |= isinstance(cells, Distinct) and cells.declared
        column = None if is_declared else _measure_in(name, cells, source.lost_its_types)
        column, matrix[:, position] = _coded(column or Column(name, "categorical"), cells)
        if not is_declared and _names_its_rows(column, matrix[:, position]):
            unique[position] = name
        columns.append(column)
    if 0 < len(unique) < len(names):  # with nothing else to learn from, they are what was meant
        for position, name in unique.items():
            columns[position], matrix[:, position] = Column(name, "categorical"), np.nan
        note = message("features.unique_text", count=len(unique), columns=list(unique.values()))
        warnings.warn(note, TercetWarning, stacklevel=5)
    return Schema(tuple(columns), named), matrix


def _learn_typed(table: TypedTable) -> tuple[Schema, Floats | Sparse]:
    source = GivenTable(table.frame)
    _require_cells(source)
    columns = [typed.column for typed in table.columns.values()]
    if (matrix := source.numbers()) is None:
        matrix = np.empty((source.n_rows, source.n_columns), order="F")
        for position, values in enumerate(table.frame):
            columns[position], matrix[:, position] = _coded(columns[position], column_cells(values))
    return Schema(tuple(columns), table.named, tuple(table.source_names)), matrix


def _require_cells(source: GivenTable) -> None:
    if source.n_rows == 0:
        raise DataError(message("features.no_rows"))
    if source.n_columns == 0:
        raise DataError(message("features.no_columns", rows=source.n_rows))


def _may_have_lost_digits(matrix: Floats | Sparse) -> bool:
    if not isinstance(matrix, np.ndarray):
        return False
    return bool((np.abs(matrix[:: len(matrix) // 8 + 1]) > LARGEST_EXACT).any())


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
            facts = {"entry": entry, "last": len(names) - 1}
            raise ParameterError(message("features.bad_categorical", **facts))
    return {position_of[entry] for entry in entries}


def _measure_in(name: str, cells: Array | Distinct, untyped: bool) -> Column | None:
    """The column, if it holds no categories. Values that have a type of their own keep it."""
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "iu" and _collide_as_floats(cells):
            return None
        return Column(name, KIND_OF_ARRAY.get(cells.dtype.kind, "numeric"))
    present = [value for value in cells.values if not is_blank(value)]
    if all(map(is_number, present)):
        return (
            None if _collide_as_floats(np.array(present)) else Column(name, "numeric", notation=".")
        )
    if all(map(is_date, present)):
        return Column(name, "date")
    if all(map(is_time, present)):
        return Column(name, "time")
    texts = [value for value in present if isinstance(value, str) and not means_blank(value)]
    has_numbers = any(map(is_number, present))
    if not texts:
        return Column(name, "numeric", notation=".") if has_numbers else None
    if not has_numbers and not any(map(_HAS_DIGIT.search, texts)):
        return None  # plain words, for which Polars need not be loaded
    # Whole numbers given as text stay categories: `astype(str)` is how people say so.
    if not (untyped or has_numbers) and all(
        text.strip().lstrip("+-").isdecimal() for text in texts
    ):
        return None
    return _measure_in_text(name, cells)


def _measure_in_text(name: str, cells: Distinct) -> Column | None:
    from tercet.features.kinds import Notation, as_measures
    from tercet.tables.formats.frames import as_series

    require_polars_threads()
    try:
        typed = as_measures(as_series(cells).cast(str).rename(name), Notation("."))
    except DataError:  # an estimator has no option that could settle 03/04/2024
        return None
    return replace(typed.column, span=None, complete=False) if typed else None


def _collide_as_floats(numbers: Array) -> bool:
    if not len(numbers) or not numbers.max() > LARGEST_EXACT:
        return False
    return len(set(numbers.tolist())) > len(set(numbers.astype(np.float64).tolist()))


def _names_its_rows(column: Column, codes: Floats) -> bool:
    if len(column.categories) < 0.9 * FEW_TEXTS or not isinstance(column.categories[0], str):
        return False
    n_filled = np.count_nonzero(codes >= 0)
    share = 0.7 if n_filled >= 100 else 0.9
    return bool(n_filled >= FEW_TEXTS and len(column.categories) >= share * n_filled)


def _coded(column: Column, cells: Cells) -> tuple[Column, Floats]:
    """The column with what only its values can say, and the values coded."""
    if column.kind == "categorical":
        return _with_categories(column, distinct(cells))
    coded = encode_column(replace(column, span=None), cells, Surprises())
    if column.kind == "date":
        column = replace(column, timed=bool((coded % 1 > 0).any()))
    return column, coded


def _with_categories(column: Column, cells: Distinct) -> tuple[Column, Floats]:
    limits.CATEGORIES.check(len(cells.values), message("features.column", name=column.name))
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
    column = replace(column, categories=categories)
    codes = column.vocabulary.exact
    return column, cells.spread([np.nan if value is None else codes[value] for value in values])
