"""Scoring a model on a table of labelled rows."""

from typing import Any

from tercet.arrays import Floats
from tercet.model import Model
from tercet.selection.evaluation import Evaluation
from tercet.selection.labelled_rows import LabelledRows, read_labelled_rows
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
        table, model.schema, model.target_type, target or model.target, ReadOptions(**read)
    )
    evaluation = evaluate_coded(model, scored, matrix, notes)
    notes += evaluation.remarks()
    return evaluation


def evaluate_coded(
    model: Model, scored: LabelledRows, matrix: Floats, notes: list[str], n_jobs: int | None = None
) -> Evaluation:
    outputs, predicted = model.answers_coded(matrix, n_jobs)
    parts = [(model, slice(None))]
    evaluation = TASKS[model.task].evaluation
    return evaluation(model.learner, model.target_type, scored, predicted, outputs, parts, notes)
