"""The root's lists: the only time that the grower sorts a column, or reads the matrix.

A *key* is a whole number that sorts as its float64 value does. With its lowest bits given over to
the case, NumPy's vectorised sort orders values and cases together; those bits are looked up again
wherever they could decide the order.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs, flat_view
from tercet.numerics.hints import compile_as_written, prefetch
from tercet.numerics.jit import inlined, kernel, subroutine
from tercet.numerics.views import matrix
from tercet.runtime.threads import run_blocks
from tercet.tree.sorted_columns import BLANK_RANK, CASE, SortedColumns

_MAGNITUDE = 2**63 - 1
_INFINITY = 0x7FF << 52
_BLANK_KEY = 0xFFF << 51
_SAMPLE = 40  # cases that vote for a column's commonest value
_TILE = 128  # cases read together, so that a C-ordered matrix passes through the cache once
_FEW_ENTRIES = 200  # NumPy sorts these as quickly as they can be counted
_SLICE_CELLS = 10_000_000  # Ctrl-C is heard between slices

_COLUMN = np.dtype([("common_key", np.int64), ("lost_bits", np.int64)])


class KeySource(NamedTuple):
    bits: Longs  # the matrix's cells
    row_step: int
    column_step: int
    case_row: Ints
    case_bits: int
    columns: Array  # _COLUMN

    @classmethod
    def of(cls, table: Floats, case_row: Ints) -> KeySource:
        cells, row_step, column_step = flat_view(table)
        case_bits, columns = len(case_row).bit_length(), np.zeros(table.shape[1], _COLUMN)
        return cls(cells.view(np.int64), row_step, column_step, case_row, case_bits, columns)


def gather_keys(source: KeySource, n_threads: int) -> SortedColumns:
    """Lists of the keys of all but each column's commonest value, not yet sorted."""
    n_cases, n_columns = len(source.case_row), len(source.columns)
    bounds = (np.arange(n_columns) * n_cases).repeat(2).reshape(-1, 2)
    sorted_columns = SortedColumns(
        np.empty(n_columns * n_cases, np.int64), bounds, np.zeros(n_columns, np.int32)
    )

    def gather(start: int, stop: int) -> None:
        tile, step = np.empty(_TILE, np.int64), _SLICE_CELLS // (stop - start) + 1
        for first in range(0, n_cases, step):
            _gather_keys(
                source, start, stop, first, min(first + step, n_cases), sorted_columns, tile
            )

    run_blocks(gather, n_columns, -(-n_columns // n_threads), n_threads)
    return sorted_columns


def sort_columns(
    source: KeySource, columns: Longs, sorted_columns: SortedColumns, spare: Longs
) -> None:
    """Turn these columns' keys into sorted entries."""
    counts = np.empty(len(source.case_row) + 1, np.int32)
    for column in columns.tolist():
        entries = sorted_columns.entries[
            sorted_columns.bounds[column, 0] : sorted_columns.bounds[column, 1]
        ]
        if len(entries) < _FEW_ENTRIES or not _rank_whole_numbers(
            source, column, entries, spare, counts
        ):
            entries.sort()
            _rank_sorted_keys(source, column, entries)


@subroutine
def shell_sort(values: Longs) -> None:
    compile_as_written()
    gap = len(values)
    while gap > 1:
        gap = max(gap * 4 // 9, 1) | 1
        for start in range(gap, len(values)):
            place, value = start, values[start]
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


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
def _value_of(key: int) -> float:
    magnitude = float(np.int64(abs(key)).view(np.float64))
    return -magnitude if key < 0 else magnitude


@inlined
def _elect_commonest(source: KeySource, column: int, common_row: Ints, sample: Longs) -> None:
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
            common_row[column] = source.case_row[case]


@kernel
def _gather_keys(
    source: KeySource,
    first_column: int,
    stop_column: int,
    first_case: int,
    stop_case: int,
    sorted_columns: SortedColumns,
    tile: Longs,
) -> None:
    low_bits = (1 << source.case_bits) - 1
    rows = matrix(source.bits, 0, len(source.case_row), source.row_step, source.row_step)
    for first in range(first_case, stop_case, _TILE):
        size = min(_TILE, stop_case - first)
        for column in range(first_column, stop_column):
            if first == 0:
                _elect_commonest(source, column, sorted_columns.common_row, tile)
            if source.column_step == 1 and (column - first_column) % 8 == 0:  # a new cache line
                for case in range(first + size, min(first + size + _TILE, stop_case)):
                    prefetch(rows, source.case_row[np.uint32(case)], column + 7)
            for place in range(size):  # in a loop of their own, the reads overlap
                tile[place] = _bits_at(source, column, first + place)
            seen = 0
            for place in range(size):
                tile[place] = _key_of(tile[place])
                seen |= tile[place]
            end, common = sorted_columns.bounds[column, 1], source.columns[column]["common_key"]
            for place in range(size):
                key = tile[place]
                sorted_columns.entries[np.uint64(end)] = key & ~low_bits | first + place
                end += key != common
            sorted_columns.bounds[column, 1] = end
            source.columns[column]["lost_bits"] |= seen & low_bits


@kernel
def _rank_whole_numbers(
    source: KeySource, column: int, keys: Longs, spare: Longs, counts: Ints
) -> bool:
    """Turn keys into sorted entries by counting, if the values are whole and close together."""
    compile_as_written()
    common, low_bits = _value_of(source.columns[column]["common_key"]), (1 << source.case_bits) - 1
    if source.columns[column]["lost_bits"] or not abs(common) < 2**31 or common != int(common):
        return False
    lowest = highest = 0
    for place in range(len(keys)):
        key, rank = keys[place] & ~low_bits, BLANK_RANK
        if key != _BLANK_KEY:
            value = _value_of(key)
            if abs(value - common) > len(counts) or value != int(value):
                return False
            rank = int(value) - int(common)
            lowest, highest = min(lowest, rank), max(highest, rank)
        spare[place] = rank << 32 | keys[place] & low_bits
    blanks = highest - lowest + 1  # their place in `counts`
    if blanks >= len(counts):
        return False
    for bucket in range(blanks + 1):
        counts[bucket] = 0
    for place in range(len(keys)):
        counts[np.uint32(min((spare[place] >> 32) - lowest, blanks))] += 1
    start = 0
    for bucket in range(blanks + 1):
        counts[bucket], start = start, start + counts[bucket]
    for place in range(len(keys)):
        own = np.uint32(min((spare[place] >> 32) - lowest, blanks))
        keys[np.uint32(counts[own])] = spare[place]
        counts[own] += 1
    return True


@kernel
def _rank_sorted_keys(source: KeySource, column: int, keys: Longs) -> None:
    """Turn keys, sorted but for their lost bits, into sorted entries."""
    compile_as_written()
    common, low_bits = source.columns[column]["common_key"], (1 << source.case_bits) - 1
    has_lost_bits = source.columns[column]["lost_bits"] != 0
    start = stop = rank = n_lower_ranks = 0
    while start < len(keys):
        top = keys[start] & ~low_bits
        while stop < len(keys) and keys[stop] & ~low_bits == top:
            stop += 1
        run = keys[start:stop]
        in_doubt = has_lost_bits and (len(run) > 1 or top == common & ~low_bits)
        in_order = True
        for place in range(len(run)):
            run[place] = case = run[place] & low_bits
            if in_doubt:
                run[place] |= (_key_of(_bits_at(source, column, case)) & low_bits) << 32
                in_order &= run[place] >> 32 == run[0] >> 32
        if not in_order:
            shell_sort(run)
        previous = -1
        for place in range(len(run)):
            low = run[place] >> 32
            rank += low != previous
            previous = low
            if top | low < common:
                n_lower_ranks = rank
            run[place] = (BLANK_RANK if top == _BLANK_KEY else rank) << 32 | run[place] & CASE
        start = stop
    for place in range(len(keys)):  # leave rank 0 to the commonest value
        rank = keys[place] >> 32
        if rank != BLANK_RANK:
            keys[place] -= (n_lower_ranks + (rank <= n_lower_ranks)) << 32
