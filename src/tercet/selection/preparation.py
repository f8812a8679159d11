"""From the user's table and options to a `TrainingSet`, and the rows that it will be scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from tercet.arrays import Array, Floats
from tercet.datasets import Dataset, load_dataset
from tercet.datasets.copies import copied_from
from tercet.datasets.dataset import ColumnName
from tercet.datasets.findings import set_aside_note
from tercet.datasets.task import REGRESSION, refuse_moments
from tercet.errors import DataError, ParameterError
from tercet.phrases import message
from tercet.selection.labelled_rows import LabelledRows, classes_of, read_labelled_rows
from tercet.selection.splitting import Split, Splitter, quantile_strata
from tercet.tables import ReadOptions
from tercet.targets import Amount, Classes
from tercet.trainers.training_set import TrainingSet

__all__ = ["ColumnName", "PreparedTable", "prepare"]


@dataclass(frozen=True)
class PreparedTable:
    """A table ready to learn from."""

    dataset: Dataset
    own: TrainingSet
    data: TrainingSet  # `own`, and then the rows of a test file, if there is one
    splitter: Splitter
    notes: list[str]
    test: LabelledRows | None = None

    @property
    def group(self) -> str | None:
        return None if self.test else self.dataset.group

    @property
    def time(self) -> str | None:
        return None if self.test else self.dataset.time

    @property
    def own_rows(self) -> Array:
        return np.arange(len(self.dataset.rows))

    @property
    def test_split(self) -> Split:
        return Split(self.own_rows, np.arange(len(self.dataset.rows), len(self.data.labels)))

    def require_splits(self, splits: list[Split]) -> list[Split]:
        if not splits:
            column = self.dataset.time or self.dataset.group
            cause = message(f"datasets.too_few_{'values' if column else 'rows'}", column=column)
            raise DataError(message("datasets.no_splits", cause=cause))
        return splits

    def labelled(self, positions: Array) -> LabelledRows:
        if self.test is not None:
            return self.test.take(positions - len(self.dataset.rows))
        classes = classes_of(self.data.target_type)
        every = LabelledRows(self.dataset.table, classes, self.data.labels, self.dataset.rows)
        return replace(every.take(positions), groups=self.splitter.dependent(positions))


def prepare(
    table: Any,
    target: Any,
    ignore: Sequence[ColumnName] | str,
    options: ReadOptions,
    *,
    seed: int,
    test: Any = None,
    group: ColumnName | None = None,
    time: ColumnName | None = None,
    keep: Sequence[ColumnName] | str = (),
    task: str | None = None,
    validation: Any = None,
) -> PreparedTable:
    """`target` is a column or the labels. `test` and `validation` are tables or (X, y) pairs."""
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise ParameterError(message("datasets.bad_seed", most=2**32 - 1))
    dataset = load_dataset(
        table, target, ignore, options, keep=keep, task=task, group=group, time=time
    )
    if task is None:
        refuse_moments(dataset.labels)
    own, notes = _training_set(dataset), list(dataset.notes)
    splitter = Splitter(
        quantile_strata(own.labels) if dataset.task == REGRESSION else own.labels,
        groups=dataset.groups,
        times=dataset.times,
        seed=seed,
    )
    if validation is not None:
        rows, matrix, found = _read_like(own, validation, options)
        own.target_type.require_known(rows.labels)
        own = replace(own, validation=_with_rows(own, matrix, rows.labels))
        notes += [message("datasets.in_validation", found=one) for one in found]
    if test is None:
        return PreparedTable(dataset, own, own, splitter, notes)
    scored, matrix, found = _read_like(own, test, options)
    if group is None or dataset.group is not None:  # unless the user said "none"
        is_copy = copied_from(own.matrix, own.labels, matrix, scored.labels)
        if is_copy.all():
            raise DataError(message("datasets.test_is_training"))
        if is_copy.any():
            scored, matrix = scored.take(np.flatnonzero(~is_copy)), matrix[~is_copy]
            notes.append(message("datasets.test_copies", count=int(is_copy.sum())))
    both = _with_rows(
        own, np.concatenate([own.matrix, matrix]), np.concatenate([own.labels, scored.labels])
    )
    notes += [message("datasets.in_test", found=one) for one in found]
    return PreparedTable(dataset, own, both, splitter, notes, scored)


def _training_set(dataset: Dataset) -> TrainingSet:
    _require_features(dataset)
    predicts = Amount if dataset.task == REGRESSION else Classes
    data = TrainingSet.learn(dataset.typed, dataset.labels, predicts=predicts)
    data.require_learnable()
    return replace(data, target_type=Amount(dataset.target_column)) if predicts is Amount else data


def _read_like(
    data: TrainingSet, source: Any, options: ReadOptions
) -> tuple[LabelledRows, Floats, list[str]]:
    is_pair = isinstance(source, tuple) and len(source) == 2
    table, target = source if is_pair else (source, data.target)
    return read_labelled_rows(table, data.schema, data.target_type, target, options)


def _with_rows(data: TrainingSet, matrix: Floats, labels: Array) -> TrainingSet:
    return replace(data, matrix=matrix, labels=labels, _done={})


def _require_features(dataset: Dataset) -> None:
    if dataset.features.width:
        return
    remedy = message("datasets.give_separator")
    if dataset.ignored:
        remedy = set_aside_note(dataset.ignored)
    raise DataError(message("datasets.no_features", target=dataset.labels.name, remedy=remedy))
