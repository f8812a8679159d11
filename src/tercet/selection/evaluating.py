"""Scoring a model on a table of labelled rows."""

from typing import Any

from tercet.model import Model
from tercet.selection.evaluation import Evaluation
from tercet.selection.labelled_rows import read_labelled_rows
from tercet.selection.tasks import TASKS
from tercet.tables import ReadOptions


def evaluate(
    model: Model,
    table: Any,
    target: str | int | None = None,
    *,
    positive: Any = None,
    cost: Any = None,
    threshold: float | None = None,
    **read: Any,
) -> Evaluation:
    """Score a model on a file or frame. `target` defaults to the column it learned to predict."""
    model = model.deciding(positive, cost, threshold)
    scored, matrix, notes = read_labelled_rows(
        table,
        model.schema,
        model.target_type,
        target or model.target,
        ReadOptions(**read),
        model.profile,
    )
    outputs, predicted = model.answers_coded(matrix)
    evaluation = TASKS[model.task].evaluation(
        model.learner, model.target_type, scored, predicted, outputs, [(model, slice(None))], notes
    )
    notes += evaluation.remarks()
    return evaluation
