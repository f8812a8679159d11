"""Turning new rows into a coded matrix by a saved schema, without inferring anything."""

import math
import re
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.arrays import UNSEEN, Array, Floats, Sparse
from tercet.errors import DataError, TercetWarning
from tercet.features.columns import KIND_OF_ARRAY, Column, Schema
from tercet.features.matching import match_columns
from tercet.features.quantities import require_same_scale
from tercet.features.sources import GivenTable
from tercet.features.surprises import ENOUGH_ROWS, Surprises
from tercet.features.values import (
    SECONDS_A_DAY,
    day_of,
    days,
    is_blank,
    is_date,
    is_number,
    is_time,
    plain,
    seconds,
    seconds_of,
)
from tercet.phrases import message
from tercet.runtime.forks import require_polars_threads
from tercet.tables.series import Cells, Distinct, distinct
from tercet.tables.spelling import means_blank

if TYPE_CHECKING:
    import polars as pl


def encode(
    schema: Schema, table: Any, surprises: Surprises | None = None, widen: bool = True
) -> Floats | Sparse:
    """`table` as a coded matrix. Surprises become warnings, unless the caller collects them.

    Without `widen`, float32 stays as it is, for a `Model` to convert a block at a time.
    """
    if (  # already coded; for one row, looking any further would cost more than the prediction
        type(table) is np.ndarray
        and schema.all_numeric
        and (table.dtype == np.float64 or (table.dtype == np.float32 and not widen))
        and table.shape[1:] == (len(schema.columns),)
        and table.flags.forc
    ):
        return table
    source = GivenTable(table)
    positions = match_columns(schema, source)
    found = Surprises() if surprises is None else surprises
    in_order = schema.all_numeric and positions == list(range(source.n_columns))
    matrix = source.numbers() if in_order else None
    if matrix is None:
        matrix = np.empty((source.n_rows, len(schema.columns)), order="F")
        columns = list(zip(schema.columns, map(source.column, positions), strict=True))
        _note_notation(columns, found)
        for index, (column, cells) in enumerate(columns):
            matrix[:, index] = encode_column(column, cells, found)
    elif isinstance(matrix, np.ndarray):
        for position in schema.scaled_columns:
            require_same_scale(schema.columns[position], matrix[:, position])
    if source.n_rows and isinstance(matrix, np.ndarray):
        _note_blank_columns(schema, matrix, found)
    if surprises is None:
        for sentence in found.notes():
            warnings.warn(sentence, TercetWarning, stacklevel=4)
    return matrix


def _note_blank_columns(schema: Schema, matrix: Floats, surprises: Surprises) -> None:
    surprises.n_rows += len(matrix)
    for position in schema.complete_columns:
        if math.isnan(matrix[0, position]) and np.isnan(matrix[:, position]).all():
            surprises.blank[schema.names[position]] += len(matrix)


def _note_notation(columns: list[tuple[Column, Cells]], surprises: Surprises) -> None:
    """A table may be saved again in another locale, and only some of its columns show it."""
    for kind in ("numeric", "date"):
        own = [(column, cells) for column, cells in columns if column.kind == kind]
        texts = [_texts(cells) for _, cells in own if not isinstance(cells, np.ndarray)]
        trained_on_several = len({column.notation for column, _ in own} - {None}) > 1
        settled = trained_on_several or surprises.notation.get(kind)
        if not settled and sum(len(text) > 0 for text in texts) > 1:
            import polars as pl

            from tercet.features.kinds import notation_of

            require_polars_threads()
            shown = notation_of([pl.Series(text, dtype=pl.String) for text in texts])
            surprises.notation[kind] = shown.decimal if kind == "numeric" else shown.date_order


def _texts(cells: pl.Series | Distinct) -> pl.Series | list[str]:
    if isinstance(cells, Distinct):
        return [value for value in cells.values if isinstance(value, str)]
    return cells


def encode_column(column: Column, cells: Cells, surprises: Surprises) -> Floats:
    if column.kind == "categorical":
        if not column.categories:  # it has no say in any prediction
            return np.full(len(cells.positions if isinstance(cells, Distinct) else cells), np.nan)
        return _encode_categories(column, distinct(cells), surprises)
    if isinstance(cells, np.ndarray):
        return _encode_array(column, cells, surprises)
    if isinstance(cells, Distinct):
        return _encode_objects(column, cells, surprises)
    return _encode_text(column, cells, surprises)


def _encode_categories(column: Column, cells: Distinct, surprises: Surprises) -> Floats:
    def code_of(value: Any) -> float:
        if is_blank(value):
            return np.nan
        value = plain(value)
        if (code := column.vocabulary.find(value)) is not None:
            return code
        return np.nan if means_blank(str(value)) else UNSEEN

    codes = [code_of(value) for value in cells.values]
    coded = cells.spread(codes)
    if UNSEEN in codes:
        _require_some_words(column, cells, coded)
        surprises.unseen[column.name] += int(np.count_nonzero(coded == UNSEEN))
        surprises.n_new_values[column.name] = codes.count(UNSEEN)
        surprises.examples.setdefault(column.name, plain(cells.values[codes.index(UNSEEN)]))
    return coded


def _require_some_words(column: Column, cells: Distinct, coded: Floats) -> None:
    """New categories may come, but not a column of numbers in the place of words."""
    if (coded >= 0).any() or np.count_nonzero(coded == UNSEEN) < ENOUGH_ROWS:
        return
    texts = [str(value) for value in cells.values if not is_blank(value)]
    were_words = not any(re.search(r"\d", str(known)) for known in column.categories)
    if were_words and all(re.fullmatch(r"[-\d.,]+", text) or means_blank(text) for text in texts):
        facts = {"name": column.name, "known": list(column.categories), "cell": texts[0]}
        raise DataError(message("features.now_numbers", **facts))


def _encode_array(column: Column, cells: Array, surprises: Surprises) -> Floats:
    match column.kind, cells.dtype.kind:
        case "date", "M":
            return days(cells)
        case "time", "m":
            return seconds(cells)
        case "numeric", "m":  # a format-1 model learned its durations as numbers of days
            return seconds(cells) / SECONDS_A_DAY
        case "numeric", "f" | "i" | "u":
            numbers = cells.astype(np.float64, copy=False)
            require_same_scale(column, numbers)
            return numbers
        case "date", "f" | "i" | "u" if _may_be_serials(cells):
            return _encode_objects(column, distinct(cells), surprises)
    if np.isnan(cells).all():
        return np.full(len(cells), np.nan)
    then, now = column.kind, KIND_OF_ARRAY.get(cells.dtype.kind, "numeric")
    held = {"then": message(f"features.held.{then}"), "now": message(f"features.held.{now}")}
    raise DataError(message("features.other_kind", name=column.name, **held))


def _may_be_serials(numbers: Array) -> bool:
    """Whether they are dates as a spreadsheet counts them, or as in 20240131."""
    return not (numbers < 10_000).any() and not (numbers > 29991231).any()


def _encode_objects(column: Column, cells: Distinct, surprises: Surprises) -> Floats:
    coded = np.full(len(cells.values), np.nan)
    texts: dict[int, str] = {}
    for position, value in enumerate(cells.values):
        if is_blank(value):
            continue
        if column.kind == "date" and is_date(value):
            coded[position] = day_of(value)
        elif column.kind == "time" and is_time(value):
            coded[position] = seconds_of(value)
        elif column.kind == "numeric" and (is_number(value) or isinstance(value, bool)):
            coded[position] = value
        else:
            texts[position] = str(plain(value))
    by_row = cells.spread(coded)
    if texts:
        import polars as pl

        surprises.readable[column.name] += int(np.count_nonzero(~np.isnan(by_row)))
        require_polars_threads()
        text = pl.Series(column.name, [*map(texts.get, range(len(coded))), None], dtype=pl.String)
        parsed = _encode_text(column, text.gather(cells.positions), surprises)
        by_row = np.where(np.isnan(by_row), parsed, by_row)
    return by_row


def _encode_text(column: Column, cells: pl.Series, surprises: Surprises) -> Floats:
    from tercet.features.parsing import parse_batch

    require_polars_threads()
    parsed = parse_batch(column, cells, surprises)
    if parsed.unit or parsed.scaled:
        column = replace(column, span=None)  # the cells say their own size
    return _encode_array(column, parsed.values.to_numpy(), surprises)
