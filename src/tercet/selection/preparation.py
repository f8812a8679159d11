"""From the user's table and options to a `Problem`, and the rows that it will be scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from tercet.arrays import Array
from tercet.datasets import Dataset, load_dataset
from tercet.datasets.findings import set_aside_note
from tercet.errors import DataError, ParameterError
from tercet.phrases import message
from tercet.selection.labelled_rows import LabelledRows, read_labelled_rows
from tercet.selection.splitting import Split, Splitter
from tercet.tables import ReadOptions, find_column
from tercet.trainers.training_set import TrainingSet

ColumnName = str | int  # or a number from 1


@dataclass(frozen=True)
class PreparedTable:
    """A table ready to learn from."""

    dataset: Dataset
    own: TrainingSet
    data: TrainingSet  # `own`, and then the rows of a test file, if there is one
    splitter: Splitter
    group: str | None
    time: str | None
    notes: list[str]
    test: LabelledRows | None = None

    @property
    def own_rows(self) -> Array:
        return np.arange(len(self.dataset.rows))

    @property
    def test_split(self) -> Split:
        return Split(self.own_rows, np.arange(len(self.dataset.rows), len(self.data.labels)))

    def require_splits(self, splits: list[Split]) -> list[Split]:
        if not splits:
            column = self.time or self.group
            cause = f"{column!r} has too few distinct values" if column else "they are too few"
            raise DataError(
                f"No rows can be held out for scoring: {cause}. To fit a model without scoring it, "
                "use train with --test-size 0."
            )
        return splits

    def labelled(self, positions: Array) -> LabelledRows:
        if self.test is not None:
            return self.test.take(positions - len(self.dataset.rows))
        table, rows, groups = self.dataset.table, self.dataset.rows, self.splitter.groups
        own = LabelledRows(table, self.data.classes, self.data.labels, rows, groups)
        return own.take(positions)


def prepare(
    table: Any,
    target: ColumnName | None,
    ignore: Sequence[ColumnName] | str,
    options: ReadOptions,
    *,
    seed: int,
    test: Any,
    group: ColumnName | None,
    time: ColumnName | None,
) -> PreparedTable:
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise ParameterError(f"The seed must be a whole number from 0 to {2**32 - 1}.")
    kept = [column for column in (group, time) if column is not None]
    ignore = [ignore] if isinstance(ignore, str) else ignore
    dataset = load_dataset(table, target, ignore, options, keep=kept)
    _require_features(dataset)
    data = TrainingSet.learn(dataset.features, dataset.labels)
    data.require_learnable()
    columns = [replace(c, notation=dataset.notations.get(c.name)) for c in data.schema.columns]
    data = replace(data, schema=replace(data.schema, columns=tuple(columns)))
    group, time = (c if c is None else find_column(dataset.table.columns, c) for c in (group, time))
    splitter = Splitter(
        data.labels,
        groups=None if group is None else _groups(dataset.table[group]),
        times=None if time is None else _times(dataset.table[time]),
        seed=seed,
    )
    notes = list(dataset.notes)
    if test is None:
        return PreparedTable(dataset, data, data, splitter, group, time, notes)
    scored, matrix, found = read_labelled_rows(
        test, data.schema, data.target_type, data.target, options
    )
    labels = np.concatenate([data.labels, scored.labels])
    both = TrainingSet(
        data.schema,
        np.concatenate([data.matrix, matrix]),
        data.target_type,
        labels,
        target=data.target,
    )
    notes += [message("datasets.in_test", found=one) for one in found]
    return PreparedTable(dataset, data, both, splitter, group, time, notes, scored)


def _require_features(dataset: Dataset) -> None:
    if dataset.features.width:
        return
    remedy = "If it should have several, give its --separator."
    if dataset.ignored:
        remedy = set_aside_note(dataset.ignored)
    if "id" in dataset.ignored.values():
        remedy += " To keep one that is no ID, give it to --categorical."
    raise DataError(f"The table has no column to learn {dataset.labels.name!r} from. {remedy}")


def _groups(column: pl.Series) -> Array:
    """A number a row, the same within a group. A row with no group is a group of its own."""
    ranks = column.rank("dense").cast(pl.Int64).fill_null(-1).to_numpy()
    return np.where(ranks < 0, len(ranks) + 1 + np.arange(len(ranks)), ranks)


def _times(column: pl.Series) -> Array:
    if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
        raise DataError(f"The time column {column.name!r} must hold dates or numbers, not text.")
    if column.null_count():
        raise DataError(
            f"The time column {column.name!r} is blank in {column.null_count():,} rows, which "
            "cannot be put in order. Fill them in or leave them out."
        )
    return column.to_physical().to_numpy()
