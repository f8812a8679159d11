"""Where a model goes wrong: by class, and row by row."""

from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array
from tercet.report.words import Words, clipped, share
from tercet.selection.evaluation import ClassFigures, Evaluation

MOST_IN_A_MATRIX, MOST_IN_A_TABLE = 30, 10  # classes
MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 100, 5, 32


class Cell(NamedTuple):
    rows: int
    share: float  # of the rows of the actual class


class Confusion(NamedTuple):
    learner: str
    labels: list[str]
    cells: list[list[Cell]]  # by actual class, then by predicted


class MixUp(NamedTuple):
    actual: str
    predicted: str
    rows: int


class ByClass(NamedTuple):
    summary: str
    figures: list[ClassFigures]  # all of them in order, or else the hardest
    n_classes: int
    mix_ups: list[MixUp]


class WrongRow(NamedTuple):
    number: int
    actual: str
    predicted: str
    cells: list[str]


class WrongRows(NamedTuple):
    total: int
    columns: list[str]
    rows: list[WrongRow]


def confusion(evaluation: Evaluation) -> Confusion | None:
    if len(evaluation.scored.classes) > MOST_IN_A_MATRIX:
        return None
    counts = evaluation.confusion
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = [list(map(Cell, *row)) for row in zip(counts.tolist(), shares.tolist(), strict=True)]
    return Confusion(evaluation.learner, list(map(clipped, evaluation.scored.classes)), cells)


def by_class(evaluation: Evaluation, say: Words) -> ByClass:
    figures, weakest = evaluation.per_class, weakest_classes(evaluation)
    shown = weakest[:MOST_IN_A_TABLE] if len(weakest) > MOST_IN_A_TABLE else np.sort(weakest)
    mix_ups, hardest = _mix_ups(evaluation), figures[weakest[0]]
    if mix_ups:
        summary = say(
            "mistakes.summary",
            label=say.quoted(hardest.label),
            recall=share(hardest.recall),
            actual=say.quoted(mix_ups[0].actual),
            predicted=say.quoted(mix_ups[0].predicted),
            count=mix_ups[0].rows,
        )
    else:
        summary = say("mistakes.none")
    return ByClass(summary, [figures[c] for c in shown], len(weakest), mix_ups)


def weakest_classes(evaluation: Evaluation) -> Array:
    """The classes that have scored rows, the lowest recall first."""
    sizes = evaluation.confusion.sum(axis=1)
    present = np.flatnonzero(sizes)
    recalls = np.diag(evaluation.confusion)[present] / sizes[present]
    return present[np.argsort(recalls, kind="stable")]


def _mix_ups(evaluation: Evaluation) -> list[MixUp]:
    wrong, classes = evaluation.mistakes, evaluation.scored.classes
    codes = evaluation.scored.labels[wrong].astype(np.int64) * len(classes)
    pairs, counts = np.unique(codes + evaluation.predicted[wrong], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_IN_A_TABLE]
    actual, predicted = np.divmod(pairs[commonest], len(classes))
    names = (map(clipped, classes[codes]) for codes in (actual, predicted))
    return list(map(MixUp, *names, counts[commonest].tolist()))


def wrong_rows(evaluation: Evaluation, ranked_columns: list[str]) -> WrongRows:
    """Only columns that the model reads are shown, so names and IDs stay out of the page."""
    first = evaluation.mistakes[:MOST_ROWS]
    wrong = evaluation.scored.take(first)
    columns = [name for name in ranked_columns[:MOST_COLUMNS] if name in wrong.table]
    cells = [list(map(_cell_text, wrong.table[name])) for name in columns]
    rows = [
        WrongRow(number, clipped(actual), clipped(predicted), row)
        for number, actual, predicted, *row in zip(
            wrong.rows.tolist(),
            wrong.classes[wrong.labels],
            wrong.classes[evaluation.predicted[first]],
            *cells,
            strict=True,
        )
    ]
    return WrongRows(len(evaluation.mistakes), columns, rows)


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.12g}" if isinstance(value, float) else clipped(value, LONGEST_CELL)
