"""What a report is about: the three kinds of result, in one form."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tercet.arrays import Array
from tercet.datasets import Dataset
from tercet.model import Model
from tercet.selection.evaluation import Evaluation

if TYPE_CHECKING:
    from tercet.selection.comparison import Comparison
    from tercet.selection.training import Training

type Result = "Comparison | Training | Evaluation"


@dataclass(frozen=True)
class Subject:
    kind: str  # compare, train or evaluate
    target: str | None
    classes: Array
    evaluations: list[Evaluation]  # one a learner, best first; none if no rows were scored
    # One of each fitted shape, best first. A comparison lends those of its first split, since
    # fitting them again on all rows can take longer than the rest of the report.
    models: list[Model]
    notes: list[str]
    dataset: Dataset | None = None
    comparison: Comparison | None = None
    trained_rows: int | None = None

    @property
    def evaluation(self) -> Evaluation | None:
        return self.evaluations[0] if self.evaluations else None

    @property
    def scored_on(self) -> str:
        """The key of the phrases that say which rows were scored, and by which model."""
        if self.comparison is None:
            return self.kind
        return self.comparison.scheme.kind.replace(" ", "_").replace("-", "_")


def subject_of(result: Result) -> Subject:
    if isinstance(result, Evaluation):
        return _of_evaluation(result)
    # Not imported sooner: it brings every learner, which evaluating a saved model does without.
    from tercet.selection.comparison import Comparison

    return _of_comparison(result) if isinstance(result, Comparison) else _of_training(result)


def _of_evaluation(result: Evaluation) -> Subject:
    models = [model for model, _ in result.parts[:1]]
    target = models[0].target if models else None
    notes = _without(result.notes, result.remarks())
    return Subject("evaluate", target, result.scored.classes, [result], models, notes)


def _of_training(result: Training) -> Subject:
    scored = result.evaluation
    return Subject(
        "train",
        result.dataset.labels.name,
        scored.scored.classes if scored else result.model.classes,
        [scored] if scored else [],
        [result.model],
        _without(result.notes, scored.remarks() if scored else []),
        result.dataset,
        trained_rows=result.trained_rows,
    )


def _of_comparison(result: Comparison) -> Subject:
    evaluations = [standing.evaluation for standing in result.learners]
    by_shape: dict[type, Model] = {}
    for evaluation in evaluations:
        for model, _ in evaluation.parts:
            by_shape.setdefault(type(model.fitted), model)
    return Subject(
        "compare",
        result.dataset.labels.name,
        evaluations[0].scored.classes,
        evaluations,
        list(by_shape.values()),
        _without(result.notes, result.verdict_notes()),
        result.dataset,
        result,
    )


def _without(notes: list[str], worded_anew: list[str]) -> list[str]:
    return [note for note in notes if note not in worded_anew]


def sample(n_rows: int, most: int) -> Array:
    """Up to `most` positions, in order, and the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False))
