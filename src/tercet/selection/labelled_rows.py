"""Rows whose answers are known, read by a model's own schema so that it can be scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.errors import DataError
from tercet.features import Schema
from tercet.phrases import message
from tercet.scoring.scorer import Tally, coded_batches
from tercet.tables import ReadOptions, find_column
from tercet.targets import Classes


@dataclass(frozen=True)
class LabelledRows:
    """Rows to score on."""

    table: pl.DataFrame  # with every column
    classes: Array  # the model's, then any others that these rows have
    labels: Ints  # positions in `classes`
    rows: Longs  # 1-based, among the data rows of their file
    groups: Array | None = None  # rows that share a number are not independent

    def take(self, positions: Array) -> LabelledRows:
        labels, rows = self.labels[positions], self.rows[positions]
        groups = None if self.groups is None else self.groups[positions]
        return LabelledRows(self.table[positions], self.classes, labels, rows, groups)


def read_labelled_rows(
    source: Any,
    schema: Schema,
    target_type: Classes,
    target: str | int | None,
    options: ReadOptions,
) -> tuple[LabelledRows, Floats, list[str]]:
    """The labelled rows of a file or frame, the same rows coded by `schema`, and notes."""
    tally = Tally()
    named = None if target is None else str(target)
    ((table, matrix),) = coded_batches(source, schema, named, options, tally, whole=True)
    classes = target_type.labels
    classes_found, labels = target_type.match(table[_target_column(table, schema, target)])
    labelled = np.flatnonzero(labels >= 0)
    if len(labelled) == 0:
        raise DataError("No row has a label, so there is nothing to score against.")
    others = classes_found[len(classes) :].tolist()
    if not (labels[labelled] < len(classes)).any():
        raise DataError(
            message("selection.no_known_label", others=others, classes=classes.tolist())
        )
    scored = LabelledRows(table, classes_found, labels, np.arange(1, len(table) + 1))
    notes = tally.notes()
    if unlabelled := (np.flatnonzero(labels < 0) + 1).tolist():
        scored, matrix = scored.take(labelled), matrix[labelled]
        notes.append(message("datasets.unlabelled", count=len(unlabelled), rows=unlabelled))
    if others:
        notes.append(message("selection.new_labels", labels=others))
    return scored, matrix, notes


def _target_column(table: pl.DataFrame, schema: Schema, target: str | int | None) -> str:
    if target is None and table.columns[-1] in schema.names:
        raise DataError("The table has no column of labels to score against. Use --target.")
    return table.columns[-1] if target is None else find_column(table.columns, target)
