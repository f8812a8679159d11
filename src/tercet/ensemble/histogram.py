"""A node's packed gradients, summed by feature and bin.

Each shard of rows fills a *tally* of its own. The tallies are then added up into a *histogram*,
whose cells are cumulative: a cell holds all that goes left if the cut comes after its bin. Only
the smaller of two siblings is tallied; the other is their parent's histogram less that one.
"""

import numpy as np

from tercet.arrays import Array, Ints, Longs
from tercet.ensemble.binning import ROW_BYTES
from tercet.ensemble.lanes import minus, plus, running_sums
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import lanes, load, splat, store

CELL_GROUP = 8  # a feature's cells are padded to a multiple of this: whole vectors
TALLY_PITCH = 256 + CELL_GROUP  # not a power of two, at which features would clash in the cache
CHUNK_ROWS = 2048  # their bins stay in the cache while each group of features is tallied


def cell_starts(n_bins: Ints) -> Longs:
    """Where each feature's cells begin in a histogram, and where the last one's end."""
    return np.cumulative_sum(n_bins + -n_bins % CELL_GROUP, dtype=np.int64, include_initial=True)


@subroutine
def tally_rows(by_row: Array, packed: Longs, rows: Array, starts: Longs, tally: Longs) -> None:
    """`tally[feature * TALLY_PITCH + bin]` becomes the sum over those of `rows` in that bin."""
    compile_as_written()
    for feature in range(len(starts) - 1):
        for cell in range(0, starts[feature + 1] - starts[feature], lanes(tally)):
            store(tally, feature * TALLY_PITCH + cell, splat(tally, 0))
    width = by_row.shape[1]
    for start in range(0, len(rows), CHUNK_ROWS):
        chunk = rows[start : start + CHUNK_ROWS]
        for first in range(0, width - ROW_BYTES, 2 * ROW_BYTES):
            cells = tally[first * TALLY_PITCH :]
            for row in chunk:
                sums, bins = packed[row], by_row[row, first:]
                _add_to_four(cells, bins, 0, sums)
                _add_to_four(cells, bins, ROW_BYTES, sums)
        if width % (2 * ROW_BYTES):
            cells = tally[(width - ROW_BYTES) * TALLY_PITCH :]
            for row in chunk:
                _add_to_four(cells, by_row[row, width - ROW_BYTES :], 0, packed[row])


@inlined
def _add_to_four(cells: Longs, bins: Array, first: int, sums: int) -> None:
    cells[first * TALLY_PITCH + bins[first]] += sums
    cells[(first + 1) * TALLY_PITCH + bins[first + 1]] += sums
    cells[(first + 2) * TALLY_PITCH + bins[first + 2]] += sums
    cells[(first + 3) * TALLY_PITCH + bins[first + 3]] += sums


@inlined
def accumulate(tallies: Longs, feature: int, cells: Longs) -> None:
    """One feature's cumulative cells, from every shard's tally."""
    running = splat(cells, 0)
    for cell in range(0, len(cells), lanes(cells)):
        sums = load(tallies, (0, feature * TALLY_PITCH + cell))
        for shard in range(1, len(tallies)):
            sums = plus(sums, load(tallies, (shard, feature * TALLY_PITCH + cell)))
        running = running_sums(sums, running)
        store(cells, cell, running)


@inlined
def subtract(cells: Longs, sibling: Longs) -> None:
    for cell in range(0, len(cells), lanes(cells)):
        store(cells, cell, minus(load(cells, cell), load(sibling, cell)))


@inlined
def total_of(tallies: Longs, n_bins: int) -> int:
    """The sum over a node's rows, from the bins of the first feature."""
    sums = 0
    for shard in range(len(tallies)):
        for bin in range(n_bins):
            sums += tallies[shard, bin]
    return sums
