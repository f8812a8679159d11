"""How a model did on labelled rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.features import Surprises, encode
from tercet.model import Model
from tercet.phrases import message
from tercet.runtime.terminal import text_table
from tercet.selection.labelled_rows import LabelledRows, read_labelled_rows
from tercet.selection.metrics import METRICS
from tercet.selection.reportable import Reportable
from tercet.tables import ReadOptions

ROWS_LISTED = 20  # misclassified ones, in the text
CLASSES_TABULATED = 30  # a larger confusion matrix is left to JSON


class ClassFigures(NamedTuple):
    label: Any
    precision: float
    recall: float
    f1: float
    rows: int


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Reportable):
    """Predictions beside the truth, on rows that the predicting models did not learn from."""

    learner: str
    scored: LabelledRows
    predicted: Ints
    parts: list[tuple[Model, slice]]  # which model predicted which rows: one a fold
    notes: list[str] = field(default_factory=list)

    def score(self, metric: str) -> float:
        """Accuracy, balanced_accuracy or f1_macro."""
        return float(METRICS[metric].row_values(self.scored.labels, self.predicted).mean())

    @property
    def accuracy(self) -> float:
        return self.score("accuracy")

    @property
    def balanced_accuracy(self) -> float:
        return self.score("balanced_accuracy")

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the accuracy."""
        metric = METRICS["accuracy"]
        values = metric.row_values(self.scored.labels, self.predicted)
        return metric.interval(values, self.scored.groups)

    @cached_property
    def confusion(self) -> Longs:
        """Counts by actual class (rows) and predicted class (columns)."""
        size = len(self.scored.classes)
        cells = self.scored.labels.astype(np.int64) * size + self.predicted
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    @property
    def per_class(self) -> list[ClassFigures]:
        right, actual, said = np.diag(self.confusion), self.confusion.sum(1), self.confusion.sum(0)
        columns = (
            self.scored.classes,
            right / np.maximum(said, 1),
            right / np.maximum(actual, 1),
            2 * right / np.maximum(actual + said, 1),
            actual,
        )
        return list(map(ClassFigures, *(column.tolist() for column in columns)))

    @cached_property
    def mistakes(self) -> Array:
        """The positions in `scored` of the misclassified rows, in their file's order."""
        wrong = np.flatnonzero(self.scored.labels != self.predicted)
        return wrong[np.argsort(self.scored.rows[wrong])]

    @property
    def misclassified(self) -> list[int]:
        """1-based data rows."""
        return list(map(int, self.scored.rows[self.mistakes]))

    @property
    def never_predicted(self) -> list[Any]:
        missed = self.confusion.any(axis=1) & ~self.confusion.any(axis=0)
        return list(self.scored.classes[missed].tolist())

    def never_predicted_notes(self) -> list[str]:
        missed = self.never_predicted
        return [message("selection.never_predicts", learner=self.learner, labels=missed)] * bool(
            missed
        )

    def held_out(self) -> Iterator[tuple[Model, Floats, Ints]]:
        """Each fold's model, with the rows that it was scored on (coded) and their labels."""
        for model, part in self.parts:
            matrix = encode(model.schema, self.scored.table[part], Surprises())
            yield model, matrix, self.scored.labels[part]

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.learner,
            "rows": len(self.predicted),
            "accuracy": self.accuracy,
            "accuracy_interval": self.interval,
            "balanced_accuracy": self.balanced_accuracy,
            "f1_macro": self.score("f1_macro"),
            "classes": self.scored.classes.tolist(),
            "per_class": [figures._asdict() for figures in self.per_class],
            "confusion": self.confusion.tolist(),
            "misclassified": self.misclassified,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        total, wrong = len(self.predicted), len(self.mistakes)
        low, high = self.interval
        classes = self.scored.classes
        sections = [
            f"{self.learner}: {total - wrong:,} of {total:,} rows right\n"
            f"accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), "
            f"balanced accuracy {self.balanced_accuracy:.1%}",
            text_table(
                ("class", "precision", "recall", "f1", "rows"),
                [(c.label, *(f"{x:.3f}" for x in c[1:4]), f"{c.rows:,}") for c in self.per_class],
                "<>",
            ),
        ]
        if len(classes) <= CLASSES_TABULATED:
            rows = [(label, *row) for label, row in zip(classes, self.confusion, strict=True)]
            matrix = text_table(("actual \\ predicted", *classes), rows, "<>")
            sections.append(f"Confusion matrix\n{matrix}")
        if wrong:
            first = self.mistakes[:ROWS_LISTED]
            actual, said = classes[self.scored.labels[first]], classes[self.predicted[first]]
            listed = zip(self.scored.rows[first], actual, said, strict=True)
            which = f" (the first {ROWS_LISTED} of {wrong:,})" * (wrong > ROWS_LISTED)
            mistakes = text_table(("row", "actual", "predicted"), listed, "><")
            sections.append(f"Misclassified rows{which}\n{mistakes}")
        return "\n\n".join(sections)


def evaluate(model: Model, table: Any, target: str | int | None = None, **read: Any) -> Evaluation:
    """Score a model on a file or frame. `target` defaults to the column it learned to predict."""
    scored, matrix, notes = read_labelled_rows(
        table, model.schema, model.target_type, target or model.target, ReadOptions(**read)
    )
    predicted = model.predict_coded(matrix)
    evaluation = Evaluation(model.learner, scored, predicted, [(model, slice(None))], notes)
    notes += evaluation.never_predicted_notes()
    return evaluation
