"""Rows whose answers are known, read by a model's own schema so that it can be scored."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tercet.arrays import Array, Floats, Longs
from tercet.datasets.labels import are_labels, as_column, matrix_as_frame
from tercet.errors import DataError
from tercet.features import Schema
from tercet.features.profile import Profile
from tercet.phrases import message
from tercet.scoring.batches import Tally, coded_batches
from tercet.tables import ReadOptions, find_column
from tercet.targets import Classes, TargetType


@dataclass(frozen=True)
class LabelledRows:
    """Rows to score on."""

    table: pl.DataFrame  # with every column
    classes: Array  # the model's, then any others that these rows have; empty for amounts
    labels: Array  # positions in `classes`, or amounts
    rows: Longs  # 1-based, among the data rows of their file
    groups: Array | None = None  # rows that share a number are not independent

    def take(self, positions: Array) -> LabelledRows:
        labels, rows = self.labels[positions], self.rows[positions]
        groups = None if self.groups is None else self.groups[positions]
        return LabelledRows(self.table[positions], self.classes, labels, rows, groups)


def classes_of(target_type: TargetType) -> Array:
    return target_type.labels if isinstance(target_type, Classes) else np.empty(0)


def read_labelled_rows(
    source: Any,
    schema: Schema,
    target_type: TargetType,
    target: Any,
    options: ReadOptions,
    profile: Profile | None = None,
) -> tuple[LabelledRows, Floats, list[str]]:
    """The labelled rows of a file or frame, the same rows coded by `schema`, and notes.

    `target` is the labels' column, or the labels themselves. A shift from `profile` is noted.
    """
    named = None if target is None or are_labels(target) else str(target)
    if are_labels(target) and (frame := matrix_as_frame(source)) is not None:
        source, schema = frame, replace(schema, named=False)
    tally = Tally(schema, profile)
    ((table, matrix),) = coded_batches(source, named, options, tally, whole=True)
    if are_labels(target):
        cells = as_column(target, len(table))
    else:
        cells = table[_target_column(table, schema, target)]
    labels: Array
    if isinstance(target_type, Classes):
        classes, labels = target_type.match(cells)
        is_labelled = labels >= 0
    else:
        classes, labels = classes_of(target_type), target_type.code(cells, tally.surprises)
        is_labelled = np.isfinite(labels)
    notes = tally.notes()
    if not is_labelled.any():
        raise DataError(message("scoring.no_labels"))
    scored = LabelledRows(table, classes, labels, np.arange(1, len(table) + 1))
    if unlabelled := (np.flatnonzero(~is_labelled) + 1).tolist():
        scored, matrix = scored.take(np.flatnonzero(is_labelled)), matrix[is_labelled]
        notes.append(message("datasets.unlabelled", count=len(unlabelled), rows=unlabelled))
    if profile is not None and profile.describes(schema, matrix):
        notes.append(message("scoring.training_rows"))
    known = classes_of(target_type).tolist()
    if others := classes[len(known) :].tolist():
        if (scored.labels >= len(known)).all():
            raise DataError(message("selection.no_known_label", others=others, classes=known))
        notes.append(message("selection.new_labels", labels=others))
    return scored, matrix, notes


def _target_column(table: pl.DataFrame, schema: Schema, target: str | int | None) -> str:
    if target is None and table.columns[-1] in schema.names:
        raise DataError(message("scoring.no_target"))
    return table.columns[-1] if target is None else find_column(table.columns, target)
