"""Permutation importance: how much worse a model scores when one column is shuffled."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Sparse
from tercet.errors import DataError, ParameterError
from tercet.explain.what_if import affordable_rows, answers_of, with_column
from tercet.features.sources import dense
from tercet.model import Model
from tercet.phrases import message
from tercet.selection.metrics import Metric
from tercet.selection.tasks import TASKS

SHUFFLES = 5
FEWEST_ROWS, MOST_ROWS = 100, 5_000  # in one shuffle
FEWEST_COLUMNS, SCREENING_ROWS = 20, 500


class Importance(NamedTuple):
    column: str
    mean: float  # how much worse the metric gets: a rise in a loss, or a fall in a score
    spread: float  # its standard deviation over the shuffles


def importance_metric(model: Model, name: str | None = None) -> Metric:
    """The metric of that name, or else the usual one for the model's kind of answer."""
    if model.predictor.has_probabilities:
        return TASKS[model.task].metric_named(name)
    metric = TASKS[model.task].metric_named(name or "accuracy")
    if metric.needs_probabilities:
        raise ParameterError(message("model.no_probabilities"))
    return metric


def permutation_importance(
    model: Model, matrix: Floats | Sparse, labels: Array, seed: int = 0, metric: str | None = None
) -> list[Importance]:
    """Every column, the most important first. Give coded rows that the model did not learn from.

    A row without a label is passed over. On a large table each shuffle takes its own sample of
    the rows, so the spread includes the error of sampling. If the columns are too many even so,
    those that vary least with the model's answers are left out of the list.
    """
    n_rows, n_columns = matrix.shape
    if len(labels) != n_rows:
        raise DataError(message("explain.error.label_count", rows=n_rows, labels=len(labels)))
    labelled = np.flatnonzero(~np.isnan(labels) if labels.dtype.kind == "f" else labels >= 0)
    if len(labelled) < 2:
        raise DataError(message("explain.error.too_few_labels"))
    measure = importance_metric(model, metric)
    used, affordable = np.flatnonzero(model.predictor.used_columns), affordable_rows(model)
    most_columns = max(affordable // (SHUFFLES * FEWEST_ROWS), FEWEST_COLUMNS)
    random, is_listed = np.random.default_rng(seed), np.ones(n_columns, np.bool_)
    if len(used) > most_columns:
        sample = dense(matrix[random.permutation(labelled)[:SCREENING_ROWS]])
        ranked = used[np.argsort(-_association(model, sample)[used], kind="stable")]
        used, is_listed[ranked[most_columns:]] = ranked[:most_columns], False

    size = np.clip(affordable // (SHUFFLES * len(used) or 1), FEWEST_ROWS, MOST_ROWS)
    losses = np.zeros((SHUFFLES, n_columns))
    for shuffle in range(SHUFFLES):
        rows = random.permutation(labelled)[:size]
        sample = dense(matrix[rows])
        answers = answers_of(model, sample)
        merit = _merit(model, measure, labels[rows], answers)
        for column in map(int, used):
            changed_rows, changed = with_column(sample, column, random.permuted(sample[:, column]))
            if len(changed_rows):
                after = answers.copy()
                after[changed_rows] = answers_of(model, changed)
                losses[shuffle, column] = merit - _merit(model, measure, labels[rows], after)
    found = map(Importance, model.schema.names, losses.mean(0).tolist(), losses.std(0).tolist())
    return sorted(compress(found, is_listed), key=lambda importance: -importance.mean)


def _merit(model: Model, metric: Metric, labels: Array, answers: Floats) -> float:
    """The score, signed so that more is better."""
    values = metric.measure(labels, answers, model.target_type.decide(answers))
    return float(metric.merits(values).mean())


def _association(model: Model, matrix: Floats) -> Array:
    """Each column's highest squared correlation with one of the model's outputs, in proportion."""
    answers, known = answers_of(model, matrix), ~np.isnan(matrix)
    means = np.nansum(matrix, axis=0) / known.sum(axis=0).clip(1)
    centred = np.where(known, matrix - means, 0)
    products = (answers - answers.mean(axis=0)).T @ centred
    return np.asarray((products**2).max(axis=0) / (centred**2).sum(axis=0).clip(1e-300))
