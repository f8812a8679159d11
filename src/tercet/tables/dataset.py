"""A table made ready for learning: typed features, labels, and what was noticed on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tercet.errors import DataError, ParameterError
from tercet.tables import findings, kinds, summary
from tercet.tables.formats.raw import RawTable
from tercet.tables.kinds import Notation, Typed
from tercet.tables.names import find_column, find_columns
from tercet.tables.notes import Note, note
from tercet.tables.numbers import EITHER_MARK
from tercet.tables.options import ReadOptions
from tercet.tables.relevance import why_identifier, why_useless
from tercet.tables.sources import open_table, warn


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pl.DataFrame  # every column of the labelled rows
    features: pl.DataFrame  # the columns to learn from
    labels: pl.Series
    rows: NDArray[np.int64]  # each row's number among the source's data rows, from 1
    n_unlabelled: int
    notations: dict[str, str]  # by column: its decimal mark or date order
    ignored: dict[str, str]  # by column: why it is no feature, as a key of notes.REASONS
    notes: list[Note]

    @cached_property
    def columns(self) -> list[summary.ColumnSummary]:
        """Every column but the target, described."""
        return [
            summary.summarise(column, self.ignored.get(column.name))
            for column in self.table
            if column.name != self.labels.name
        ]

    def to_dict(self) -> dict[str, Any]:
        return summary.as_dict(self)

    def __str__(self) -> str:
        return summary.as_text(self)


def read_table(source: Any, **options: Any) -> pl.DataFrame:
    """A file, "-" for standard input, or a built-in table, with each column in its proper type.

    The options are the fields of `ReadOptions`: names, header, sheet, separator, encoding,
    categorical, numeric, decimal and date_order.
    """
    known = [field.name for field in fields(ReadOptions)]
    if unknown := options.keys() - known:
        raise ParameterError(f"read_table has no option {min(unknown)!r}. It has {known}.")
    settings = ReadOptions(**options)
    with open_table(source, settings) as raw:
        cells = raw.whole(find_columns(raw.names, settings.categorical))
    # Any column may yet be the target, but it is the last where NA is likely to be a class.
    typed = _type_table(cells.get_columns(), raw, settings, raw.names[-1:])
    warn([*raw.notes, *findings.stray_notes(typed)])
    return pl.DataFrame([column.values for column in typed.values()])


def load_dataset(
    source: Any,
    target: str | int | None = None,
    ignore: Sequence[str | int] = (),
    options: ReadOptions = ReadOptions(),  # noqa: B008  (it is frozen)
    keep: Sequence[str | int] = (),
) -> Dataset:
    """`source` ready for learning. Columns in `keep` are typed in `table`, but are no features."""
    with open_table(source, options) as raw:
        kept, unwanted = find_columns(raw.names, keep), find_columns(raw.names, ignore)
        asked = kept | unwanted
        target = _find_target(target, raw.names, asked)
        cells = raw.whole({target, *find_columns(raw.names, options.categorical)})
    labels = _labels(cells[target])
    labelled = labels.values.is_not_null()
    if not labelled.all():
        cells = cells.filter(labelled)

    untyped = {target} | (unwanted - kept)
    typed = _type_table([c for c in cells if c.name not in untyped], raw, options)
    candidates = {name: column for name, column in typed.items() if name not in kept}
    declared = find_columns(raw.names, [*options.categorical, *options.numeric])
    set_aside = _set_aside(candidates, declared, len(labelled))
    used = {name: column for name, column in candidates.items() if name not in set_aside}

    classes = labels.values.drop_nulls()
    features = pl.DataFrame([column.values for column in used.values()])
    values = {name: column.values for name, column in typed.items()} | {target: classes}
    notes = list(raw.notes)
    if unlabelled := (np.flatnonzero(~labelled.to_numpy()) + 1).tolist():
        notes.append(note("unlabelled", count=len(unlabelled), rows=unlabelled))
    if set_aside:
        notes.append(note("set_aside", columns=list(set_aside.items())))
    notes += findings.stray_notes(used)
    notes += findings.spelling_notes(used | {target: labels})
    notes += findings.class_notes(classes)
    notes += findings.duplicate_notes(features, classes)
    notes += findings.leak_notes(features, classes)
    return Dataset(
        table=pl.DataFrame([values.get(column.name, column) for column in cells]),
        features=features,
        labels=classes,
        rows=np.flatnonzero(labelled.to_numpy()) + 1,
        n_unlabelled=len(unlabelled),
        notations={
            n: c.notation for n, c in used.items() if c.notation and c.notation != EITHER_MARK
        },
        ignored={name: "asked" for name in raw.names if name in asked} | set_aside,
        notes=notes,
    )


def _find_target(wanted: str | int | None, names: list[str], taken: set[str]) -> str:
    free = [name for name in names if name not in taken]
    if not free:
        raise DataError("The table has no column left to be the target.")
    target = free[-1] if wanted is None else find_column(names, wanted)
    if target in taken:
        raise ParameterError(f"Column {target!r} cannot be both the target and left out.")
    return target


def _labels(cells: pl.Series) -> Typed:
    if cells.is_empty():
        raise DataError("The table is empty: it has a header, but no rows.")
    labels = kinds.as_labels(cells)
    if why_useless(labels) not in (None, "constant"):
        raise DataError(f"The target {cells.name!r} has no labels. Name another with --target.")
    return labels


def _type_table(
    columns: list[pl.Series], raw: RawTable, options: ReadOptions, labels: Sequence[str] = ()
) -> dict[str, Typed]:
    categorical = find_columns(raw.names, options.categorical)
    numeric = find_columns(raw.names, options.numeric)
    told = Notation(options.decimal, options.date_order)
    notation = told.or_else(kinds.notation_of(columns)).or_else(Notation(raw.decimal))

    typed = {c.name: kinds.as_numbers(c, notation) for c in columns if c.name in numeric}
    typed |= {c.name: kinds.as_categories(c) for c in columns if c.name in categorical}
    typed |= kinds.infer_all([c for c in columns if c.name not in typed], notation, labels)
    return {column.name: typed[column.name] for column in columns}


def _set_aside(columns: dict[str, Typed], declared: set[str], n_rows: int) -> dict[str, str]:
    useless = {name: why for name, column in columns.items() if (why := why_useless(column))}
    identifiers = {
        name: why
        for name, column in columns.items()
        if name not in useless and name not in declared and (why := why_identifier(column, n_rows))
    }
    if len(useless) + len(identifiers) == len(columns):
        # With nothing else to learn from, 1, 2, 3, ... is the measurement that was meant.
        identifiers = {n: why for n, why in identifiers.items() if columns[n].n_categories}
    reasons = useless | identifiers
    return {name: reasons[name] for name in columns if name in reasons}
