"""A table made ready for learning: typed features, labels, and what was noticed on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tercet.datasets import findings, summary
from tercet.datasets.reading import spelling_notes, stray_notes, type_table
from tercet.datasets.relevance import why_identifier, why_useless
from tercet.errors import DataError, ParameterError
from tercet.phrases import Message, message
from tercet.tables import kinds
from tercet.tables.kinds import Typed
from tercet.tables.names import find_column, find_columns
from tercet.tables.numbers import EITHER_MARK
from tercet.tables.options import ReadOptions
from tercet.tables.sources import open_table


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pl.DataFrame  # every column of the labelled rows
    features: pl.DataFrame  # the columns to learn from
    labels: pl.Series
    rows: NDArray[np.int64]  # each row's number among the source's data rows, from 1
    n_unlabelled: int
    notations: dict[str, str]  # by column: its decimal mark or date order
    ignored: dict[str, str]  # by column: why it is no feature, as a phrase under [reason]
    notes: list[Message]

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
    typed = type_table([c for c in cells if c.name not in untyped], raw, options)
    candidates = {name: column for name, column in typed.items() if name not in kept}
    declared = find_columns(raw.names, [*options.categorical, *options.numeric])
    set_aside = _set_aside(candidates, declared, len(labelled))
    used = {name: column for name, column in candidates.items() if name not in set_aside}

    classes = labels.values.drop_nulls()
    features = pl.DataFrame([column.values for column in used.values()])
    values = {name: column.values for name, column in typed.items()} | {target: classes}
    notes = list(raw.notes)
    if unlabelled := (np.flatnonzero(~labelled.to_numpy()) + 1).tolist():
        notes.append(message("datasets.unlabelled", count=len(unlabelled), rows=unlabelled))
    if set_aside:
        notes.append(findings.set_aside_note(set_aside))
    notes += stray_notes(used)
    notes += spelling_notes(used | {target: labels})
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
