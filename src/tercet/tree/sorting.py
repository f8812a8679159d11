"""The root's sorted columns: the only time that the grower sorts.

A *key* is a whole number that sorts as its float64 value does. With its lowest bits, the *tail*,
given over to the case, NumPy's vectorised sort orders values and cases together. The tail that was
lost is looked up again wherever it could decide the order.
"""

from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs, flat_view
from tercet.numerics.hints import compile_as_written, prefetch
from tercet.numerics.jit import inlined, kernel
from tercet.numerics.views import matrix
from tercet.runtime.threads import run_all
from tercet.tree.entries import BLANK_RANK, case_of, entry_of, rank_of
from tercet.tree.kernel_types import as_int64
from tercet.tree.shell_sort import shell_sort
from tercet.tree.sorted_columns import SortedColumns

_MAGNITUDE = 2**63 - 1
_INFINITY = 0x7FF << 52
_BLANK_KEY = 0xFFF << 51
_SAMPLE = 40  # cases that vote for a column's commonest value
_TILE = 128  # cases read together, so that a C-ordered matrix passes through the cache once
_SLICE_CELLS = 10_000_000  # Ctrl-C is heard between slices

_COLUMN = np.dtype(
    [
        ("common_key", np.int64),
        ("common_value", np.float64),
        ("lost_bits", np.int64),
        ("is_counted", np.int64),
    ]
)


class KeySource(NamedTuple):
    bits: Longs  # the matrix's cells
    row_step: int
    column_step: int
    case_row: Ints
    tail_mask: int
    columns: Array  # _COLUMN


def sort_columns(table: Floats, case_row: Ints, n_threads: int) -> tuple[SortedColumns, Floats]:
    """The sorted entries of a root with these rows, and each column's commonest value."""
    n_cases, n_columns = len(case_row), table.shape[1]
    cells, row_step, column_step = flat_view(table)
    bits, columns = cells.view(np.int64), np.zeros(n_columns, _COLUMN)
    tail_mask = (1 << n_cases.bit_length()) - 1
    source = KeySource(bits, row_step, column_step, case_row, tail_mask, columns)
    pitch = (n_cases + 7) & ~7 | 8  # an odd number of cache lines, so that columns do not collide
    bounds = np.empty((2, n_columns), np.int64)
    bounds[:] = np.arange(0, n_columns * pitch, pitch)
    root = SortedColumns(np.empty(n_columns * pitch, np.int64), bounds)

    def sort(first: int) -> None:
        stop = min(first + width, n_columns)
        spare = np.empty(n_cases + _TILE, np.int64)
        _gather_keys(source, first, stop, root, spare)
        if not columns["lost_bits"][first:stop].all():  # whole numbers lose none
            _count_columns(source, first, stop, root, spare, np.empty(n_cases + 1, np.int32))
        uncounted = np.flatnonzero(columns["is_counted"][first:stop] == 0) + first
        if len(uncounted):
            for start, end in bounds.T[uncounted].tolist():
                root.entries[start:end].sort()
            _rank_sorted_columns(source, uncounted, root)

    # A task reads whole cache lines of a C-ordered matrix, if there are columns enough.
    n_tasks = n_threads * -(-n_columns // (n_threads * max(_SLICE_CELLS // n_cases, 8)))
    width = -(-n_columns // n_tasks)
    run_all(sort, range(0, n_columns, width), n_threads)
    return root, columns["common_value"].copy()


@inlined
def _bits_at(source: KeySource, column: int, case: int) -> int:
    row = source.case_row[np.uint32(case)]
    return int(source.bits[np.uint64(row * source.row_step + column * source.column_step)])


@inlined
def _key_of(bits: int) -> int:
    magnitude = bits & _MAGNITUDE
    if magnitude > _INFINITY:
        return _BLANK_KEY
    return -magnitude if bits < 0 else magnitude


@inlined
def _head_of(key: int, tail_mask: int) -> int:
    return key & ~tail_mask


@inlined
def _tail_of(key: int, tail_mask: int) -> int:
    return key & tail_mask


@inlined
def _value_of(key: int) -> float:
    magnitude = float(np.int64(abs(key)).view(np.float64))
    return -magnitude if key < 0 else magnitude


@inlined
def _elect_commonest(source: KeySource, column: int, sample: Longs) -> None:
    """Any value would do: the choice changes the speed, and not the tree."""
    compile_as_written()
    n_cases, most = len(source.case_row), 0
    size = min(n_cases, _SAMPLE)
    source.columns[column]["common_key"] = _BLANK_KEY + 1  # no value's key
    for place in range(size):
        case = place * n_cases // size
        key = sample[place] = _key_of(_bits_at(source, column, case))
        votes = 1
        for earlier in range(place):
            votes += sample[earlier] == key
        if votes > most and key != _BLANK_KEY:
            most, source.columns[column]["common_key"] = votes, key
            source.columns[column]["common_value"] = _value_of(key)


@kernel
def _gather_keys(
    source: KeySource, first_column: int, stop_column: int, root: SortedColumns, tile: Longs
) -> None:
    """List the keys, but for each column's commonest."""
    n_cases, mask = len(source.case_row), source.tail_mask
    rows = matrix(source.bits, 0, n_cases, source.row_step, source.row_step)
    for first in range(0, n_cases, _TILE):
        size = min(_TILE, n_cases - first)
        for column in range(first_column, stop_column):
            if first == 0:
                _elect_commonest(source, column, tile)
            if source.column_step == 1 and (column - first_column) % 8 == 0:  # a new cache line
                for case in range(first + size, min(first + size + _TILE, n_cases)):
                    prefetch(rows, source.case_row[np.uint32(case)], column + 7)
            for place in range(size):  # in a loop of their own, the reads overlap
                tile[place] = _bits_at(source, column, first + place)
            seen = as_int64(0)
            for place in range(size):
                tile[place] = _key_of(tile[place])
                seen |= tile[place]
            end, common = root.bounds[1, column], source.columns[column]["common_key"]
            for place in range(size):
                key = tile[place]
                root.entries[np.uint64(end)] = _head_of(key, mask) | first + place
                end += key != common
            root.bounds[1, column] = end
            source.columns[column]["lost_bits"] |= _tail_of(seen, mask)


@kernel
def _count_columns(
    source: KeySource,
    first_column: int,
    stop_column: int,
    root: SortedColumns,
    spare: Longs,
    counts: Ints,
) -> None:
    """Sort by counting where that works."""
    for column in range(first_column, stop_column):
        keys = root.entries[root.bounds[0, column] : root.bounds[1, column]]
        is_counted = _rank_whole_numbers(source, column, keys, spare, counts)
        source.columns[column]["is_counted"] = is_counted


@inlined
def _rank_whole_numbers(
    source: KeySource, column: int, keys: Longs, spare: Longs, counts: Ints
) -> bool:
    """Turn keys into sorted entries by counting, if the values are whole and close together."""
    common, mask = _value_of(source.columns[column]["common_key"]), source.tail_mask
    if source.columns[column]["lost_bits"] or not abs(common) < 2**31 or common != int(common):
        return False
    lowest, highest, n_misfits, reach = BLANK_RANK, -BLANK_RANK, 0, float(len(counts))
    for place in range(len(keys)):  # with no branch, so that it is vectorised
        key = _head_of(keys[place], mask)
        value = common if key == _BLANK_KEY else _value_of(key)
        offset: Any = np.int32(min(max(value - common, -reach), reach))
        n_misfits += common + offset != value
        lowest, highest = min(lowest, offset), max(highest, offset)
        rank = BLANK_RANK if key == _BLANK_KEY else as_int64(offset)
        spare[place] = entry_of(rank, _tail_of(keys[place], mask))
    if lowest >= highest and n_misfits == 0:  # one value, as in a column of 0 and 1
        for place in range(len(keys)):
            keys[place] = spare[place]
        return True
    blanks = highest - lowest + 1  # their place in `counts`
    if n_misfits or blanks >= len(counts):
        return False
    for bucket in range(blanks + 1):
        counts[bucket] = 0
    for place in range(len(keys)):
        counts[np.uint32(min(rank_of(spare[place]) - lowest, blanks))] += 1
    start = 0
    for bucket in range(blanks + 1):
        counts[bucket], start = start, start + counts[bucket]
    for place in range(len(keys)):
        own = np.uint32(min(rank_of(spare[place]) - lowest, blanks))
        keys[np.uint32(counts[own])] = spare[place]
        counts[own] += 1
    return True


@inlined
def _rank_sorted_keys(source: KeySource, column: int, keys: Longs) -> None:
    """Turn keys, sorted but for their lost bits, into sorted entries."""
    compile_as_written()
    common, mask = source.columns[column]["common_key"], source.tail_mask
    has_lost_bits = source.columns[column]["lost_bits"] != 0
    start = stop = rank = n_lower_ranks = 0
    while start < len(keys):
        head = _head_of(keys[start], mask)
        while stop < len(keys) and _head_of(keys[stop], mask) == head:
            stop += 1
        run = keys[start:stop]
        in_doubt = has_lost_bits and (len(run) > 1 or head == _head_of(common, mask))
        in_order = True
        for place in range(len(run)):
            run[place] = case = _tail_of(run[place], mask)
            if in_doubt:
                run[place] = entry_of(_tail_of(_key_of(_bits_at(source, column, case)), mask), case)
                in_order &= rank_of(run[place]) == rank_of(run[0])
        if not in_order:
            shell_sort(run)
        previous = -1
        for place in range(len(run)):
            tail = rank_of(run[place])
            rank += tail != previous
            previous = tail
            if head | tail < common:
                n_lower_ranks = rank
            run[place] = entry_of(BLANK_RANK if head == _BLANK_KEY else rank, case_of(run[place]))
        start = stop
    for place in range(len(keys)):  # leave rank 0 to the commonest value
        rank = rank_of(keys[place])
        if rank != BLANK_RANK:
            rank -= n_lower_ranks + (rank <= n_lower_ranks)
            keys[place] = entry_of(rank, case_of(keys[place]))


@kernel
def _rank_sorted_columns(source: KeySource, columns: Longs, root: SortedColumns) -> None:
    for column in columns:
        keys = root.entries[root.bounds[0, column] : root.bounds[1, column]]
        _rank_sorted_keys(source, column, keys)
