"""A node's packed gradients, summed by feature and bin.

Rows are added into a *tally*, which is then turned into a *histogram*, whose cells are cumulative:
a cell holds all that goes left if the cut comes after its bin. Only the smaller of two siblings is
tallied; the other is their parent's histogram less that one.
"""

from typing import Any

import numpy as np

from tercet.arrays import Array, Ints, Longs
from tercet.ensemble.lanes import minus, plus
from tercet.numerics.aligned import LINE_BYTES
from tercet.numerics.hints import compile_as_written, prefetch
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import lanes, load, splat, store

CELL_GROUP = 8  # a feature's cells are padded to a multiple of this: whole vectors
TALLY_PITCH = 256 + CELL_GROUP  # not a power of two, at which features would clash in the cache
FEATURE_GROUP = 8  # tallied together: their cells fit the first-level cache
CHUNK_ROWS = 256  # whose bins stay in that cache too, from one group to the next
CACHED_BYTES = 2**20  # the rows of a larger table are fetched ahead
AHEAD = 24  # rows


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
    by_row: Array, packed: Longs, rows: Array, first: int, stop: int, tally: Longs
) -> None:
    """Add each of `rows` to `tally[(feature - first) * TALLY_PITCH + bin]`.

    Features are taken in pairs, so the one at `stop` may be tallied too, to no purpose.
    """
    compile_as_written()
    is_large = by_row.size > CACHED_BYTES
    for start in range(0, len(rows), CHUNK_ROWS):
        some, coming = rows[start : start + CHUNK_ROWS], rows[start + AHEAD :]
        for group in range(first, stop, FEATURE_GROUP):
            cells, size = tally[(group - first) * TALLY_PITCH :], stop - group
            n_fetched = len(coming) * (is_large and (group - first) % LINE_BYTES == 0)
            for place in range(len(some)):
                if place < n_fetched:
                    prefetch(by_row, coming[place], group)
                    prefetch(packed[:, None], coming[place], 0)
                row, feature = some[place], np.uint64(group)
                sums = packed[row]
                _add_to_pair(cells, by_row, row, feature, 0, sums)
                if size > 2:
                    _add_to_pair(cells, by_row, row, feature, 2, sums)
                    if size > 4:
                        _add_to_pair(cells, by_row, row, feature, 4, sums)
                        if size > 6:
                            _add_to_pair(cells, by_row, row, feature, 6, sums)


@inlined
def _add_to_pair(cells: Longs, by_row: Array, row: int, group: Any, at: int, sums: int) -> None:
    one, other = by_row[row, group + np.uint64(at)], by_row[row, group + np.uint64(at + 1)]
    cells[at * TALLY_PITCH + one] += sums
    cells[(at + 1) * TALLY_PITCH + other] += sums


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
