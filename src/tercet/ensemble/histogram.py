"""A node's packed gradients, summed by feature and bin.

Rows are added into a *tally*, which is then turned into a *histogram*, whose cells are cumulative:
a cell holds all that goes left if the cut comes after its bin. Only the smaller of two siblings is
tallied; the other is their parent's histogram less that one.
"""

import numpy as np

from tercet.arrays import Array, Ints, Longs
from tercet.ensemble.lanes import minus, plus, word_at
from tercet.numerics.aligned import LINE_BYTES
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import lanes, load, splat, store

CELL_GROUP = 8  # a feature's cells are padded to a multiple of this: whole vectors
TALLY_PITCH = 256 + CELL_GROUP  # not a power of two, at which features would clash in the cache
FEATURE_GROUP = 8  # tallied together: their cells fit the first-level cache
CHUNK_ROWS = 1024
SUMS = LINE_BYTES // FEATURE_GROUP  # a chunk has the bins of so many groups, and then the sums
CHUNK_SHAPE = (SUMS + 1, CHUNK_ROWS + CELL_GROUP)


def cell_starts(n_bins: Ints) -> Longs:
    """Where each feature's cells begin in a histogram, and where the last one's end."""
    return np.cumulative_sum(n_bins + -n_bins % CELL_GROUP, dtype=np.int64, include_initial=True)


@inlined
def clear(tally: Longs, starts: Longs, first: int, stop: int) -> None:
    for feature in range(first, stop):
        for cell in range(0, starts[feature + 1] - starts[feature], lanes(tally)):
            store(tally, (feature - first) * TALLY_PITCH + cell, splat(tally, 0))


@subroutine
def tally_rows(
    by_row: Array, packed: Longs, rows: Array, first: int, stop: int, tally: Longs, chunk: Longs
) -> None:
    """Add each of `rows` to `tally[(feature - first) * TALLY_PITCH + bin]`.

    The rows are first copied side by side, in a loop whose many fetches from memory can overlap.
    Features are taken in fours, so up to three past `stop` are tallied too, to no purpose.
    """
    compile_as_written()
    for start in range(0, len(rows), CHUNK_ROWS):
        some = rows[start : start + CHUNK_ROWS]
        for place in range(len(some)):
            chunk[SUMS, place] = packed[some[place]]
        for line in range(first, stop, LINE_BYTES):
            n_groups = min(stop - line + FEATURE_GROUP - 1, LINE_BYTES) // FEATURE_GROUP
            for place in range(len(some)):
                for group in range(n_groups):
                    feature = np.uint64(line + group * FEATURE_GROUP)
                    chunk[group, place] = word_at(by_row, some[place], feature)
            for group in range(n_groups):
                feature = line + group * FEATURE_GROUP
                cells = tally[(feature - first) * TALLY_PITCH :]
                if stop - feature > 4:
                    for place in range(len(some)):
                        bins, sums = chunk[group, place], chunk[SUMS, place]
                        _add_to_four(cells, bins, 0, sums)
                        _add_to_four(cells, bins, 4, sums)
                else:
                    for place in range(len(some)):
                        _add_to_four(cells, chunk[group, place], 0, chunk[SUMS, place])


@inlined
def _add_to_four(cells: Longs, bins: int, first: int, sums: int) -> None:
    """`bins` has a byte for each feature of the group."""
    cells[first * TALLY_PITCH + (bins >> 8 * first & 255)] += sums
    cells[(first + 1) * TALLY_PITCH + (bins >> 8 * (first + 1) & 255)] += sums
    cells[(first + 2) * TALLY_PITCH + (bins >> 8 * (first + 2) & 255)] += sums
    cells[(first + 3) * TALLY_PITCH + (bins >> 8 * (first + 3) & 255)] += sums


@inlined
def gather(tallies: Longs, start: int, cells: Longs) -> None:
    """One feature's sums over every shard's tally."""
    for cell in range(0, len(cells), lanes(cells)):
        sums = load(tallies, (0, start + cell))
        for shard in range(1, len(tallies)):
            sums = plus(sums, load(tallies, (shard, start + cell)))
        store(cells, cell, sums)


@inlined
def accumulate(sums: Longs, cells: Longs) -> None:
    running = 0
    for group in range(len(cells) // CELL_GROUP):
        for place in range(CELL_GROUP):
            cell = np.uint64(group * CELL_GROUP + place)
            running += sums[cell]
            cells[cell] = running


@inlined
def subtract(cells: Longs, sibling: Longs) -> None:
    for cell in range(0, len(cells), lanes(cells)):
        store(cells, cell, minus(load(cells, cell), load(sibling, cell)))
