"""The table that was learned from: its classes and its columns."""

from typing import NamedTuple

import numpy as np

from tercet.datasets import Dataset
from tercet.datasets.findings import value_counts
from tercet.datasets.summary import ColumnSummary
from tercet.explain.drawing.scene import class_colour
from tercet.report.subject import Subject
from tercet.report.words import Words, clipped
from tercet.targets import Classes, Decision

MOST_CLASSES, MOST_COLUMNS = 10, 60


class ClassSize(NamedTuple):
    colour: str
    label: str
    rows: int
    share: float


class ColumnLine(NamedTuple):
    name: str
    kind: str
    blanks: int
    values: str


class Data(NamedTuple):
    summary: str
    classes: list[ClassSize]  # the largest
    more_classes: int
    columns: list[ColumnLine]  # the first
    n_columns: int


def data(subject: Subject, say: Words) -> Data | None:
    dataset = subject.dataset
    if dataset is None:
        return None
    counts = np.bincount(Classes(subject.classes, Decision()).code(dataset.labels))
    n_rows, n_classes = len(dataset.rows), int(np.count_nonzero(counts))
    largest = np.argsort(-counts, kind="stable")[: min(n_classes, MOST_CLASSES)].tolist()
    sizes = [
        ClassSize(class_colour(c), clipped(subject.classes[c]), counts[c], counts[c] / n_rows)
        for c in largest
    ]
    summary = say(
        "data.summary",
        rows=n_rows,
        count=dataset.features.width,
        target=say.quoted(dataset.labels.name),
        classes=n_classes,
    )
    lines = [_line(column, dataset, say) for column in dataset.columns[:MOST_COLUMNS]]
    return Data(summary, sizes, n_classes - len(sizes), lines, len(dataset.columns))


def _line(column: ColumnSummary, dataset: Dataset, say: Words) -> ColumnLine:
    """A column that was set aside may hold names or IDs, so its values are never shown."""
    cells = dataset.table[column.name]
    if column.why_ignored:
        values = say(f"reason.{column.why_ignored}")
    elif column.kind == "categorical":
        values = say.listed(clipped(value, 24) for value in value_counts(cells))
    else:
        form = "{:.7g}" if column.kind == "numeric" else "{!s}"
        values = say("board.range", low=form.format(cells.min()), high=form.format(cells.max()))
    return ColumnLine(clipped(column.name), say(f"kind.{column.kind}"), column.missing, values)
