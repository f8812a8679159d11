"""What a report is about: the three kinds of result, in one form."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from tercet.arrays import Array
from tercet.datasets import Dataset
from tercet.explain import Importance, importance_metric
from tercet.model import Model
from tercet.report.importance import clearly_important, held_out_importances
from tercet.selection.evaluation import Evaluation
from tercet.selection.metrics import Metric

if TYPE_CHECKING:
    from tercet.selection.comparison import Comparison
    from tercet.selection.training import Training

LEADING_SHARE = 0.03  # of the first column's importance

type Result = Comparison | Training | Evaluation


@dataclass(frozen=True)
class Subject:
    kind: str  # compare, train or evaluate
    model: Model  # the one that the user keeps
    metric: Metric  # the one that ranks
    evaluations: list[Evaluation]  # one a learner, best first; none if no rows were scored
    notes: list[str]
    dataset: Dataset | None = None
    comparison: Comparison | None = None
    trained_rows: int | None = None

    @property
    def evaluation(self) -> Evaluation:
        """Of the model that the user keeps."""
        return self.evaluations[0]

    @property
    def scored_on(self) -> str:
        """The key of the phrases that say which rows were scored, and by which model."""
        if self.comparison is None:
            return self.kind
        return self.comparison.scheme.kind.replace(" ", "_").replace("-", "_")

    @cached_property
    def importances(self) -> list[Importance]:
        return held_out_importances(self.evaluation, self.metric) if self.evaluations else []

    @cached_property
    def ranked_columns(self) -> list[str]:
        """Those that the model reads, the most important first."""
        used = list(compress(self.model.schema.names, self.model.predictor.used_columns))
        importance = {found.column: found.mean for found in self.importances}
        return sorted(used, key=lambda name: -importance.get(name, 0))

    @cached_property
    def leading_columns(self) -> list[str]:
        """Those that it clearly leans on. The cells of no other column are shown."""
        clear = clearly_important(self.importances)
        names = [found.column for found in clear if found.mean >= LEADING_SHARE * clear[0].mean]
        return [name for name in names if name in self.ranked_columns]


def subject_of(result: Result) -> Subject:
    if isinstance(result, Evaluation):
        return _of_evaluation(result)
    # Not imported sooner: it brings every learner, which evaluating a saved model does without.
    from tercet.selection.comparison import Comparison

    return _of_comparison(result) if isinstance(result, Comparison) else _of_training(result)


def _of_evaluation(result: Evaluation) -> Subject:
    model, notes = result.parts[0][0], _without(result.notes, result.remarks())
    return Subject("evaluate", model, importance_metric(model), [result], notes)


def _of_training(result: Training) -> Subject:
    scored = result.evaluation
    return Subject(
        "train",
        result.model,
        result.metric
        if result.model.predictor.has_probabilities
        else importance_metric(result.model),
        [scored] if scored else [],
        _without(result.notes, scored.remarks() if scored else []),
        result.dataset,
        trained_rows=result.trained_rows,
    )


def _of_comparison(result: Comparison) -> Subject:
    evaluations = [standing.evaluation for standing in result.learners]
    notes = _without(result.notes, result.remarks())
    return Subject(
        "compare", result.best, result.metric, evaluations, notes, result.dataset, result
    )


def _without(notes: list[str], worded_anew: list[str]) -> list[str]:
    return [note for note in notes if note not in worded_anew]


def sample(n_rows: int, most: int) -> Array:
    """Up to `most` positions, in order, and the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False))
