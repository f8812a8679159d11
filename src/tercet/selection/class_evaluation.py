"""How a classifier did: its figures, its confusion matrix and its mistakes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Longs
from tercet.phrases import Phrases, message, worded
from tercet.runtime.terminal import printable, text_table
from tercet.selection.evaluation import ROWS_LISTED, Evaluation
from tercet.selection.metrics import METRICS, Metric, average_precision, probability_of
from tercet.targets import Classes

CLASSES_TABULATED = 30  # a larger confusion matrix is left to JSON


class ClassFigures(NamedTuple):
    label: Any
    precision: float
    recall: float
    f1: float
    rows: int


@dataclass(frozen=True, eq=False, repr=False)
class ClassEvaluation(Evaluation):
    target_type: Classes

    @property
    def accuracy(self) -> float:
        return self.score("accuracy")

    @property
    def balanced_accuracy(self) -> float:
        return self.score("balanced_accuracy")

    @property
    def log_loss(self) -> float | None:
        return None if self.outputs is None else self.score("log_loss")

    @cached_property
    def roc_auc(self) -> float | None:
        """None if the rows have only one class, since there is then nothing to rank."""
        can_rank = self.outputs is not None and np.ptp(self.scored.labels) > 0
        return self.score("roc_auc") if can_rank else None

    @cached_property
    def average_precision(self) -> float | None:
        """Of the positive class or, if there is none, the mean over the classes."""
        labels, positive = self.scored.labels, self.target_type.decision.positive
        wanted = [label for label in np.unique(labels).tolist() if positive in (None, label)]
        if self.outputs is None or not wanted:
            return None
        figures = [average_precision(labels == c, probability_of(c, self.outputs)) for c in wanted]
        return float(np.mean(figures))

    @property
    def cost(self) -> float:
        """Of all the mistakes. Each costs 1, unless its row's class was given a cost."""
        costs = np.ones(len(self.scored.classes))
        costs[: self.target_type.n_outputs] = self.target_type.decision.costs or 1
        return float(costs[self.scored.labels[self.mistakes]].sum())

    @property
    def scores(self) -> dict[str, float | None]:
        return {
            "accuracy": self.accuracy,
            "balanced_accuracy": self.balanced_accuracy,
            "f1_macro": self.score("f1_macro"),
            "log_loss": self.log_loss,
            "roc_auc": self.roc_auc,
            "average_precision": self.average_precision,
            "cost": self.cost,
            "cost_per_row": self.cost / len(self.predicted),
        }

    @property
    def headline(self) -> list[Metric]:
        has_auc = self.target_type.n_outputs == 2 and self.roc_auc is not None
        return [METRICS["accuracy"], METRICS["roc_auc" if has_auc else "balanced_accuracy"]]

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
        return list(self.scored.classes[np.setdiff1d(self.scored.labels, self.predicted)].tolist())

    def remarks(self) -> list[str]:
        missed = self.never_predicted
        note = message("selection.never_predicts", learner=self.learner, labels=missed)
        return [note] if missed else []

    @classmethod
    def unscored(cls) -> dict[str, Any]:
        figures = ("accuracy", "balanced_accuracy", "log_loss", "roc_auc", "average_precision")
        return dict.fromkeys(figures) | {"confusion": [], "misclassified": []}

    def _details(self) -> dict[str, Any]:
        classes, decision = self.scored.classes.tolist(), self.target_type.decision
        return {
            "classes": classes,
            "positive": None if decision.positive is None else classes[decision.positive],
            "threshold": decision.cut if self.target_type.n_outputs == 2 else decision.threshold,
            "per_class": [figures._asdict() for figures in self.per_class],
            "confusion": self.confusion.tolist(),
            "misclassified": self.misclassified,
        }

    def to_text(self, lang: str = "en") -> str:
        say, classes = Phrases(lang, "selection"), self.scored.classes
        titles = [say(f"column.{name}") for name in ClassFigures._fields]
        figures = [(c.label, *(f"{x:.3f}" for x in c[1:4]), f"{c.rows:,}") for c in self.per_class]
        sections = ["\n".join(self._summary(say)), text_table(titles, figures, "<>")]
        if len(classes) <= CLASSES_TABULATED:
            rows = [(label, *row) for label, row in zip(classes, self.confusion, strict=True)]
            matrix = text_table((say("column.actual_by_predicted"), *classes), rows, "<>")
            sections.append(f"{say('evaluation.confusion')}\n{matrix}")
        if wrong := len(self.mistakes):
            first = self.mistakes[:ROWS_LISTED]
            actual, said = classes[self.scored.labels[first]], classes[self.predicted[first]]
            titles = [say(f"column.{name}") for name in ("row", "actual", "predicted")]
            table = text_table(
                titles, zip(self.scored.rows[first], actual, said, strict=True), "><"
            )
            key = "evaluation.first_mistakes" if wrong > ROWS_LISTED else "evaluation.mistakes"
            sections.append(f"{say(key, shown=ROWS_LISTED, count=wrong)}\n{table}")
        return "\n\n".join(sections)

    def _summary(self, say: Phrases) -> list[str]:
        total, (low, high), scores = len(self.predicted), self.interval, self.scores
        right, decision = total - len(self.mistakes), self.target_type.decision
        lines = [
            say("evaluation.right", learner=self.learner, right=right, total=total),
            say("evaluation.accuracy", low=low, high=high, **scores),
        ]
        ranking = [
            say("figure", name=say(f"metric.{name}"), figure=f"{scores[name]:.3f}")
            for name in ("log_loss", "roc_auc", "average_precision")
            if scores[name] is not None
        ]
        if ranking:
            lines.append(say("figures", figures=ranking))
        if decision.costs:
            lines.append(say("evaluation.cost", **scores))
        if rule := self.target_type.rule():
            lines.append(printable(worded(rule, say.lang)))
        return lines
