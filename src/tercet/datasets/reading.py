"""From a table of cells to typed columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import polars as pl

from tercet.errors import ParameterError
from tercet.features import kinds
from tercet.features.kinds import Notation
from tercet.features.typed import TypedColumn
from tercet.phrases import Message, message
from tercet.tables.formats.opening import open_table, warn
from tercet.tables.formats.raw import RawTable
from tercet.tables.names import find_columns
from tercet.tables.options import ReadOptions


def read_table(source: Any, **options: Any) -> pl.DataFrame:
    """A file, "-" for standard input, or a built-in table, with each column in its proper type.

    The options are the fields of `ReadOptions`: names, header, sheet, separator, encoding,
    categorical, numeric, decimal and date_order.
    """
    known = [field.name for field in fields(ReadOptions)]
    if unknown := options.keys() - known:
        raise ParameterError(message("tables.no_option", option=min(unknown), known=known))
    settings = ReadOptions(**options)
    with open_table(source, settings) as raw:
        cells = raw.whole(find_columns(raw.names, settings.categorical))
    # Any column may yet be the target, but it is the last where NA is likely to be a class.
    typed = type_table(cells.get_columns(), raw, settings, raw.names[-1:])
    warn([*raw.notes, *stray_notes(typed)])
    return pl.DataFrame([column.values for column in typed.values()])


def type_table(
    columns: list[pl.Series], raw: RawTable, options: ReadOptions, labels: Sequence[str] = ()
) -> dict[str, TypedColumn]:
    categorical = find_columns(raw.names, options.categorical)
    numeric = find_columns(raw.names, options.numeric)
    told = Notation(options.decimal, options.date_order)
    notation = told.or_else(kinds.notation_of(columns)).or_else(Notation(raw.decimal))

    typed = {c.name: kinds.as_numbers(c, notation) for c in columns if c.name in numeric}
    typed |= {c.name: kinds.as_categories(c) for c in columns if c.name in categorical}
    typed |= kinds.infer_all([c for c in columns if c.name not in typed], notation, labels)
    return {column.name: typed[column.name] for column in columns}


def stray_notes(columns: Mapping[str, TypedColumn]) -> Iterator[Message]:
    strays = [
        message("features.cells", name=name, count=c.strays.count, cell=c.strays.examples[0])
        for name, c in columns.items()
        if c.strays.count
    ]
    if strays:
        yield message("features.strays", columns=strays)


def spelling_notes(columns: Mapping[str, TypedColumn]) -> Iterator[Message]:
    merged = [
        message("features.spelling", name=name, old=old, new=new)
        for name, column in columns.items()
        for old, new in column.merged.items()
    ]
    if merged:
        yield message("features.spellings", merged=merged)
