"""A table made ready for learning: typed features, labels, and what was noticed on the way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tercet.arrays import Array
from tercet.datasets import findings, summary
from tercet.datasets.labels import (
    are_labels,
    as_column,
    has_unit,
    in_own_type,
    is_file,
    matrix_as_frame,
    read_amounts,
)
from tercet.datasets.reading import spelling_notes, stray_notes, type_table
from tercet.datasets.relevance import why_useless
from tercet.datasets.screening import Wishes, screen
from tercet.datasets.task import CLASSIFICATION, REGRESSION, check_task, task_of
from tercet.errors import DataError, ParameterError
from tercet.features import Column, kinds
from tercet.features.typed import TypedColumn, TypedTable
from tercet.phrases import Message, message
from tercet.tables.formats.opening import open_table
from tercet.tables.formats.raw import RawTable, with_cause
from tercet.tables.names import find_column, find_columns
from tercet.tables.options import ReadOptions

ColumnName = str | int  # or a number from 1
MOST_IGNORED = 20  # columns that are read all the same, in case they tell groups or the time


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pl.DataFrame  # every column of the labelled rows
    typed: TypedTable  # the columns to learn from, and how they were written
    labels: pl.Series  # classes or amounts
    task: str  # "classification" or "regression"
    group: str | None  # the column whose rows stay together in a split
    time: str | None  # the column by which rows are scored forwards
    groups: Array | None  # a number a row, shared by a group's rows and by copies
    times: Array | None  # a number a row, in time's order
    rows: NDArray[np.int64]  # each row's number among the source's data rows, from 1
    n_unlabelled: int
    target_column: Column  # how the labels were written
    ignored: dict[str, str]  # by column: why it is no feature, as a phrase under [reason]
    notes: list[Message]

    @property
    def features(self) -> pl.DataFrame:
        return self.typed.frame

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

    def to_text(self, lang: str = "en") -> str:
        return summary.as_text(self, lang)

    def __str__(self) -> str:
        return self.to_text()


def load_dataset(
    source: Any,
    target: Any = None,
    ignore: Sequence[ColumnName] | str = (),
    options: ReadOptions = ReadOptions(),  # noqa: B008  (it is frozen)
    *,
    keep: Sequence[ColumnName] | str = (),
    task: str | None = None,
    group: ColumnName | None = None,
    time: ColumnName | None = None,
) -> Dataset:
    """`source` ready for learning. `target` is a column, or the labels themselves.

    Columns in `keep` are never set aside. `group` and `time` name a column, or are "none"; by
    default they follow from the table.
    """
    check_task(task)
    matrix = matrix_as_frame(source) if are_labels(target) else None
    with open_table(source if matrix is None else matrix, options) as raw:
        finds = {"finds_group": group is None, "finds_time": time is None}
        group, time = _splitting_column(group, raw.names), _splitting_column(time, raw.names)
        kept = set(raw.names) if matrix is not None else _columns(raw.names, keep)
        unwanted, splitting = (
            _columns(raw.names, ignore),
            {n for n in (group, time) if n is not None},
        )
        asked = unwanted | (splitting - kept)
        cells, target, given = _with_target(source, raw, target, asked, options)
    cells, labels, task, labelled, typed = _typed(
        cells, target, given, unwanted - splitting, raw, options, task
    )
    declared = find_columns(raw.names, [*options.categorical, *options.numeric])
    wishes = Wishes(asked, kept, declared, group, time, **finds)
    screened = typed | _typed_if_possible(cells, unwanted - splitting, raw, options)
    found = screen(screened, labels.values, task == REGRESSION, wishes, raw.index, len(labelled))
    set_aside = found.set_aside
    used = {name: c for name, c in typed.items() if name not in asked and name not in set_aside}

    values = {name: column.values for name, column in typed.items()} | {target: labels.values}
    notes = list(raw.notes)
    if unlabelled := (np.flatnonzero(~labelled.to_numpy()) + 1).tolist():
        notes.append(message("datasets.unlabelled", count=len(unlabelled), rows=unlabelled))
    if set_aside:
        notes.append(findings.set_aside_note(set_aside))
    notes += stray_notes(used | {target: labels})
    notes += spelling_notes(used | {target: labels})
    notes += found.notes
    if task == CLASSIFICATION:
        notes += findings.class_notes(labels.values)
    return Dataset(
        table=pl.DataFrame([values.get(column.name, column) for column in cells]),
        typed=TypedTable(used, raw.names, named=matrix is None),
        labels=labels.values,
        task=task,
        group=found.group,
        time=found.time,
        groups=found.groups,
        times=found.times,
        rows=np.flatnonzero(labelled.to_numpy()) + 1,
        n_unlabelled=len(unlabelled),
        target_column=labels.column,
        ignored={name: "asked" for name in raw.names if name in asked} | set_aside,
        notes=notes,
    )


def _columns(names: list[str], wanted: Sequence[ColumnName] | str) -> set[str]:
    return find_columns(names, [wanted] if isinstance(wanted, str | int) else wanted)


def _splitting_column(wanted: ColumnName | None, names: list[str]) -> str | None:
    if wanted is None or (str(wanted).lower() == "none" and wanted not in names):
        return None
    return find_column(names, wanted)


def _with_target(
    source: Any, raw: RawTable, target: Any, taken: set[str], options: ReadOptions
) -> tuple[pl.DataFrame, str, pl.Series | None]:
    """The cells with the target among them, its name, and its labels if they have a type."""
    as_typed = find_columns(raw.names, options.categorical)
    if are_labels(target):
        cells = raw.whole(as_typed)
        given = as_column(target, len(cells))
        name = given.name or next(n for k in count(1) if (n := "y" * k) not in raw.names)
        return cells.with_columns(given.rename(name)), name, given
    name = _find_target(target, raw, taken)
    cells = raw.whole({name, *as_typed})
    if is_file(source):
        return cells, name, None
    is_own = name in list(getattr(source, "columns", ())) and hasattr(source, "shape")
    return cells, name, as_column(source[name] if is_own else cells[name], len(cells))


def _find_target(wanted: ColumnName | None, raw: RawTable, taken: set[str]) -> str:
    free = [name for name in raw.names if name not in taken and name not in raw.index]
    if not free:
        raise DataError(message("datasets.no_target"))
    target = free[-1] if wanted is None else find_column(raw.names, wanted)
    if target in taken:
        raise ParameterError(message("datasets.target_left_out", target=target))
    return target


def _typed(
    cells: pl.DataFrame,
    target: str,
    given: pl.Series | None,
    unread: set[str],
    raw: RawTable,
    options: ReadOptions,
    task: str | None,
) -> tuple[pl.DataFrame, TypedColumn, str, pl.Series, dict[str, TypedColumn]]:
    if cells.is_empty():
        raise DataError(message("datasets.no_rows"))
    if target in find_columns(raw.names, options.categorical):
        task = task or CLASSIFICATION
    if target in find_columns(raw.names, options.numeric):
        task = task or REGRESSION
    amounts = None if task == CLASSIFICATION else read_amounts(cells, target, raw, options, task)
    labels = amounts or kinds.as_labels(cells[target])
    if why_useless(labels) not in (None, "constant"):
        raise with_cause(DataError(message("datasets.no_labels", target=target)), raw)
    labelled = labels.values.is_not_null()
    rows = cells if labelled.all() else cells.filter(labelled)
    typed = type_table([c for c in rows if c.name not in {target, *unread}], raw, options)
    if amounts and not task:
        usable = (c.values for c in typed.values() if not why_useless(c))
        if task_of(amounts.values.drop_nulls(), usable, has_unit(cells[target])) != REGRESSION:
            if amounts.strays.count or not labelled.all():
                return _typed(cells, target, given, unread, raw, options, CLASSIFICATION)
            amounts, labels = None, kinds.as_labels(cells[target])
    values = labels.values.drop_nulls()
    if not amounts and given is not None:
        values = in_own_type(values, given.filter(labelled))
    task = REGRESSION if amounts else CLASSIFICATION
    return rows, replace(labels, values=values), task, labelled, typed


def _typed_if_possible(
    cells: pl.DataFrame, ignored: set[str], raw: RawTable, options: ReadOptions
) -> dict[str, TypedColumn]:
    """Leaving out a customer's ID does not make that customer's rows independent."""
    typed: dict[str, TypedColumn] = {}
    for column in [column for column in cells if column.name in ignored][:MOST_IGNORED]:
        with suppress(DataError):
            typed |= type_table([column], raw, options)
    return typed
