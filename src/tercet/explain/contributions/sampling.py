"""Shapley values of any function of a row, estimated from a few orders of the columns.

A walk starts at a typical row and gives it the explained row's cells one by one. Each column is
credited with the change that its cell makes. Every order is also walked backwards, which makes the
estimate exact where no more than two columns act together.
"""

from collections.abc import Callable

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.explain.what_if import CELL_COST, differs, row_blocks
from tercet.features import Scaling
from tercet.model import Model

MOST_TYPICAL_ROWS = 16

type Answer = Callable[[Floats, Ints], Floats]  # of coded rows, and the output followed in each


def walk_cost(cost: float, n_columns: int) -> float:
    """Of one order, there and back, for a function that takes `cost` operations a row."""
    return 2 * n_columns * (cost + CELL_COST * n_columns)


def typical_rows(scaling: Scaling, model: Model, count: int, seed: int) -> Floats:
    """Each number is the one that fills its blanks, and the categories take turns."""
    random, turns = np.random.default_rng(seed), (np.arange(count) + 0.5) / count
    rows = np.full((count, len(model.schema.columns)), np.nan)
    rows[:, scaling.numeric] = scaling.fill
    for column in np.flatnonzero(model.schema.n_categories).tolist():
        codes, counts = _usual_categories(model, column)
        rows[:, column] = random.permuted(codes[counts.cumsum().searchsorted(turns * counts.sum())])
    return rows


def _usual_categories(model: Model, column: int) -> tuple[Array, Array]:
    """The commonest codes and their training rows; all alike if the model has not counted them."""
    if model.profile is not None and (n_marks := np.isfinite(model.profile.marks[column]).sum()):
        return model.profile.marks[column, :n_marks], model.profile.counts[column, :n_marks]
    return np.arange(model.schema.n_categories[column]), np.ones(model.schema.n_categories[column])


def sampled_shapley(
    answer: Answer, matrix: Floats, followed: Ints, starts: Floats, seed: int
) -> tuple[Floats, Floats]:
    """The baselines and the parts, from one order for each typical row in `starts`.

    Every row is given the same orders.
    """
    n_rows, n_columns = matrix.shape
    baseline, parts, at_end = np.zeros(n_rows), np.zeros(matrix.shape), answer(matrix, followed)
    outputs, output_of_row = np.unique(followed, return_inverse=True)
    random = np.random.default_rng(seed)
    for start in starts:
        at_start = answer(np.tile(start, (len(outputs), 1)), outputs)[output_of_row]
        baseline += at_start / len(starts)
        order, is_atypical = random.permutation(n_columns), differs(matrix, start)
        for way in (order, order[::-1]):
            rows, steps = np.nonzero(is_atypical[:, way])  # a typical cell changes nothing
            is_first, is_last = np.diff(rows, prepend=-1) != 0, np.diff(rows, append=-1) != 0
            after, turns, on_the_way = at_end[rows], np.argsort(way), np.flatnonzero(~is_last)
            for block in row_blocks(len(on_the_way), n_columns):
                some = on_the_way[block]
                mixed = np.where(turns <= steps[some, None], matrix[rows[some]], start)
                after[some] = answer(mixed, followed[rows[some]])
            parts[rows, way[steps]] += after - np.where(is_first, at_start[rows], np.roll(after, 1))
    return baseline, parts / (2 * len(starts))
