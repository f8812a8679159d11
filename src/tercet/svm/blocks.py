"""Large batches of kernel values, shared between threads."""

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.numerics.aligned import aligned_zeros
from tercet.runtime.threads import run_blocks
from tercet.svm.gram import GramMatrix
from tercet.svm.kernels import KERNEL_COST, add_sums, kernel_values, scratch_for
from tercet.svm.rows import DENSE, PackedRows, padded, panel_of
from tercet.svm.smo import WorkingSet

BLOCK_LINES = 96  # whole strips, whatever the vectors' width
MIRROR_WIDTH = 64  # from here on, copying a kernel value costs less than computing it
PANEL_MEMBERS = 1536  # few enough to stay in the processor's cache
TASK_PRODUCTS = 2**23  # multiplications that are worth handing to a thread


def fill_cache(gram: GramMatrix, rows: PackedRows, chosen: Longs, work: WorkingSet) -> None:
    """Compute the whole kernel block of the working set, whose members are the `chosen` rows."""
    size, cache = len(chosen), work.cache
    work.chosen[:size], work.lines[:size] = chosen, np.arange(size)
    mirrored = rows.storage == DENSE and rows.width >= MIRROR_WIDTH

    def fill(start: int, stop: int) -> None:
        count = padded(stop if mirrored else size, cache)
        kernel_values(gram.function, rows, chosen[start:stop], work.panel, count, cache[start:])
        if mirrored:
            cache[:start, start:stop] = cache[start:stop, :start].T
            cache[start:stop, size:] = 0

    run_blocks(fill, size, BLOCK_LINES, gram.n_threads if size > _task_rows(gram, size) else 1)


def kernel_sums(
    gram: GramMatrix, rows: PackedRows, sources: Longs, weights: Floats, targets: Longs
) -> Floats:
    """For each target row, the weighted sum of its kernel values with the source rows."""
    sums = np.zeros(len(targets))

    def add_part(part: Longs) -> None:
        panel = panel_of(rows, sources[part])
        count = len(panel.norms)
        lined_up = aligned_zeros(count, dtype=rows.values.dtype)
        lined_up[: len(part)] = weights[part]

        def add(start: int, stop: int) -> None:
            some, scratch = targets[start:stop], scratch_for(rows, panel)
            add_sums(gram.function, rows, some, panel, lined_up, scratch, sums[start:stop])

        run_blocks(add, len(targets), _task_rows(gram, count), gram.n_threads)

    for part in np.array_split(np.arange(len(sources)), -(-len(sources) // PANEL_MEMBERS)):
        add_part(part)
    return sums


def _task_rows(gram: GramMatrix, n_members: int) -> int:
    products = n_members * (gram.values_a_row + KERNEL_COST)
    return BLOCK_LINES * (1 + TASK_PRODUCTS // (BLOCK_LINES * products))
