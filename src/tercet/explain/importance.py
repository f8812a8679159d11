"""Permutation importance: the accuracy that a model loses when one column is shuffled."""

from functools import singledispatch
from itertools import compress
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Sparse
from tercet.errors import DataError
from tercet.explain.what_if import one_cell_changed
from tercet.features.sources import dense
from tercet.model import Model
from tercet.network import Network
from tercet.svm import KernelMachine
from tercet.tree import Tree

SHUFFLES = 5
FEWEST_ROWS, MOST_ROWS = 100, 5_000  # in one shuffle
FEWEST_COLUMNS, SCREENING_ROWS = 20, 500
BUDGET = 2e10  # multiply-adds in all. Work is counted, not timed, so that results repeat.
CELL_COST = 150  # of copying and scaling one cell, in multiply-adds
KERNEL_COST = 20  # of one kernel value, besides its inner product


class Importance(NamedTuple):
    column: str
    mean: float  # the fall in accuracy
    spread: float  # its standard deviation over the shuffles


def permutation_importance(
    model: Model, matrix: Floats | Sparse, label_codes: Ints, seed: int = 0
) -> list[Importance]:
    """Every column, the most important first. Give coded rows that the model did not learn from.

    A row whose code is -1 has no label and is passed over. On a large table each shuffle takes
    its own sample of the rows, so the spread includes the error of sampling. If the columns are
    too many even so, those that vary least with the predictions are left out of the list.
    """
    if len(label_codes) != matrix.shape[0]:
        raise DataError(f"There are {matrix.shape[0]:,} rows but {len(label_codes):,} labels.")
    labelled = np.flatnonzero(label_codes >= 0)
    if len(labelled) < 2:
        raise DataError("Importances need at least two rows with a label.")
    read, model_cost = _reading(model.fitted, matrix.shape[1])
    affordable = BUDGET / SHUFFLES / (model_cost + CELL_COST * matrix.shape[1])  # rows x columns
    most_columns = max(int(affordable / FEWEST_ROWS), FEWEST_COLUMNS)
    random, is_listed = np.random.default_rng(seed), np.ones(matrix.shape[1], np.bool_)
    if len(read) > most_columns:
        sample = dense(matrix[random.permutation(labelled)[:SCREENING_ROWS]])
        ranked = read[np.argsort(-_association(model, sample)[read], kind="stable")]
        read, is_listed[ranked[most_columns:]] = ranked[:most_columns], False

    size = int(np.clip(affordable / max(len(read), 1), FEWEST_ROWS, MOST_ROWS))
    falls = np.empty((SHUFFLES, matrix.shape[1]))
    for shuffle in range(SHUFFLES):
        rows = random.permutation(labelled)[:size]
        sample = dense(matrix[rows])
        shuffled = sample.copy()
        shuffled[:, read] = random.permuted(sample[:, read], axis=0)
        falls[shuffle] = _falls(model, sample, shuffled, label_codes[rows])
    found = map(Importance, model.schema.names, falls.mean(0).tolist(), falls.std(0).tolist())
    return sorted(compress(found, is_listed), key=lambda importance: -importance.mean)


def _association(model: Model, matrix: Floats) -> Array:
    """The share of each column's variance that lies between the predicted classes."""
    predicted, known = model.predict_coded(matrix), ~np.isnan(matrix)
    means = np.nansum(matrix, axis=0) / known.sum(axis=0).clip(1)
    centred = np.where(known, matrix - means, 0)
    groups = (centred[predicted == label] for label in np.unique(predicted))
    between = sum(group.sum(axis=0) ** 2 / len(group) for group in groups)
    return np.asarray(between / (centred**2).sum(axis=0).clip(1e-300))


def _falls(model: Model, matrix: Floats, shuffled: Floats, labels: Ints) -> Array:
    was_right = (model.predict_coded(matrix) == labels).astype(np.float64)
    lost = np.zeros(matrix.shape[1])
    for rows, columns, changed in one_cell_changed(matrix, shuffled):
        is_right = model.predict_coded(changed) == labels[rows]
        lost += np.bincount(columns, was_right[rows] - is_right, len(lost))
    return lost / len(matrix)


@singledispatch
def _reading(fitted: object, n_columns: int) -> tuple[Array, float]:
    """The columns that a model reads, and its work on one row in multiply-adds."""
    raise NotImplementedError


@_reading.register
def _(tree: Tree, n_columns: int) -> tuple[Array, float]:
    return np.unique(tree.column[tree.column >= 0]), CELL_COST * tree.depth


@_reading.register
def _(network: Network, n_columns: int) -> tuple[Array, float]:
    return np.arange(n_columns), len(network.weights)


@_reading.register
def _(machine: KernelMachine, n_columns: int) -> tuple[Array, float]:
    if machine.kernel == "linear":
        return np.arange(n_columns), machine.width * len(machine.intercept)
    per_vector = machine.width + machine.n_classes + KERNEL_COST
    return np.arange(n_columns), int(machine.n_support.sum()) * per_vector
