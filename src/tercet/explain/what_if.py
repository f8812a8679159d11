"""Asking a model about rows with one cell changed."""

from collections.abc import Iterator

import numpy as np

from tercet.arrays import Array, Floats

BATCH_CELLS = 2_000_000


def row_blocks(n_rows: int, cells_a_row: int) -> Iterator[slice]:
    size = max(BATCH_CELLS // cells_a_row, 1)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def one_cell_changed(matrix: Floats, others: Floats) -> Iterator[tuple[Array, Array, Floats]]:
    """Batches of `(rows, columns, changed)`, over every cell in which `others` differs.

    `changed[i]` is row `rows[i]` of `matrix`, with its cell `columns[i]` taken from `others`.
    """
    others = np.broadcast_to(others, matrix.shape)
    all_rows, all_columns = np.nonzero((matrix != others) & ~(np.isnan(matrix) & np.isnan(others)))
    for batch in row_blocks(len(all_rows), matrix.shape[1]):
        rows, columns = all_rows[batch], all_columns[batch]
        changed = matrix[rows]
        changed[np.arange(len(rows)), columns] = others[rows, columns]
        yield rows, columns, changed
