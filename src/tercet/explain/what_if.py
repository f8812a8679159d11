"""Asking a model about rows with cells changed."""

from collections.abc import Iterator

import numpy as np

from tercet.arrays import Array, Bools, Floats
from tercet.model import Model

BATCH_CELLS = 2_000_000
BUDGET = 2e10  # operations for one question. Work is counted, not timed, so that results repeat.
CELL_COST = 150  # of copying and scaling one cell, in operations


def affordable_rows(model: Model) -> int:
    """How many changed rows the model can be asked about."""
    return int(BUDGET / (model.predictor.cost + CELL_COST * len(model.schema.columns)))


def answers_of(model: Model, matrix: Floats) -> Floats:
    """The model's outputs. An SVM without probabilities gives 1 for its class, and 0 for others."""
    if model.predictor.has_probabilities:
        return model.outputs_coded(matrix)
    return np.asarray(np.eye(model.target_type.n_outputs)[model.predict_coded(matrix)])


def row_blocks(n_rows: int, cells_a_row: int, most: int = BATCH_CELLS) -> Iterator[slice]:
    size = min(max(BATCH_CELLS // cells_a_row, 1), most)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def differs(cells: Floats, others: Floats) -> Bools:
    """Whether each cell is other than its counterpart. Two blanks are the same."""
    return np.asarray((cells != others) & ~(np.isnan(cells) & np.isnan(others)))


def with_column(matrix: Floats, column: int, cells: Floats) -> tuple[Array, Floats]:
    """The rows that change when a column is given `cells`, and what they become."""
    rows = np.flatnonzero(differs(matrix[:, column], cells))
    changed = matrix[rows]
    changed[:, column] = cells[rows]
    return rows, changed
