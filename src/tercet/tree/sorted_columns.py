"""Each column's cases in order of value, kept in order from level to level.

A column's commonest value has rank 0 and no entries at all; its class weights are found by
subtraction. That makes indicator and mostly-zero columns nearly free, and a column with no entries
at a node is constant there.
"""

from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.entries import BLANK_RANK, case_of, count_below, entry_of, rank_of
from tercet.tree.kernel_types import as_int64
from tercet.tree.levels import CLOSED
from tercet.tree.moving import Moves
from tercet.tree.routing import BLEND, LEAF


class SortedColumns(NamedTuple):
    entries: Longs
    bounds: Longs  # an open node's entries are `bounds[slot, column] : bounds[slot + 1, column]`


class Segment(NamedTuple):
    """One column at one node: entries below the commonest value, then above it, then blanks."""

    entries: Longs
    n_lower: int
    n_common: int  # cases without an entry
    n_blank: int


@inlined
def _span_at(sorted_columns: SortedColumns, slot: int, column: int) -> tuple[Any, Any]:
    bounds, row, place = sorted_columns.bounds, np.uint32(slot), np.uint32(column)
    return np.uint64(bounds[row, place]), np.uint64(bounds[np.uint32(slot + 1), place])


@inlined
def segment_at(sorted_columns: SortedColumns, slot: int, column: int, n_cases: int) -> Segment:
    """A segment that is not empty."""
    start, stop = _span_at(sorted_columns, slot, column)
    entries = sorted_columns.entries[start:stop]
    n_known, n_common = count_below(entries, as_int64(BLANK_RANK)), n_cases - len(entries)
    n_lower = count_below(entries, as_int64(0)) if n_common else 0
    return Segment(entries, n_lower, n_common, len(entries) - n_known)


@inlined
def list_varying(sorted_columns: SortedColumns, slot: int, columns: Longs, out: Longs) -> int:
    """List and count the columns with entries at a node, which spares the processor a guess."""
    starts, stops, count = sorted_columns.bounds[slot], sorted_columns.bounds[slot + 1], 0
    for place in range(len(columns)):
        out[np.uint32(count)] = column = np.uint32(columns[place])
        count += starts[column] < stops[column]
    return count


@inlined
def _copy(source: Longs, target: Longs, count: int) -> None:
    for place in range(np.uint32(count)):
        target[place] = source[place]


@inlined
def _renumbered(entry: int, new_case: Ints) -> int:
    return entry_of(rank_of(entry), as_int64(np.uint32(new_case[case_of(entry)])))


@inlined
def _deal(entry: int, place: int, n_left: int, first_right: int, left: Longs, right: Longs) -> int:
    """Write the entry to both sides, and count it on its own: there is no branch to guess."""
    left[np.uint64(n_left)] = right[np.uint64(place - n_left)] = entry
    return n_left + (case_of(entry) < first_right)


@inlined
def _partition(entries: Longs, new_case: Ints, first_right: int, left: Longs, right: Longs) -> int:
    """Stable. `left` may start at or before `entries`. See `kernel_types` for why by fours."""
    compile_as_written()
    place = n_left = as_int64(0)
    while place + 4 <= len(entries):
        a = _renumbered(entries[np.uint64(place)], new_case)
        b = _renumbered(entries[np.uint64(place + 1)], new_case)
        c = _renumbered(entries[np.uint64(place + 2)], new_case)
        d = _renumbered(entries[np.uint64(place + 3)], new_case)
        n_left = _deal(a, place, n_left, first_right, left, right)
        n_left = _deal(b, place + 1, n_left, first_right, left, right)
        n_left = _deal(c, place + 2, n_left, first_right, left, right)
        n_left = _deal(d, place + 3, n_left, first_right, left, right)
        place += 4
    while place < len(entries):
        entry = _renumbered(entries[np.uint64(place)], new_case)
        n_left, place = _deal(entry, place, n_left, first_right, left, right), place + 1
    return n_left


@inlined
def _divide_in_many(entries: Longs, moves: Moves, children: Array, out: Longs, ends: Longs) -> None:
    """A stable counting sort by branch, which copies a blended case to every open child."""
    compile_as_written()
    n_blended = 0
    for branch in range(len(children)):
        ends[branch] = 0
    for place in range(len(entries)):
        branch = moves.branch[case_of(entries[place])]
        if branch == BLEND:
            n_blended += 1
        else:
            ends[np.uint32(branch)] += 1
    start = 0
    for branch in range(len(children)):
        count = 0 if children[branch]["slot"] == CLOSED else ends[branch] + n_blended
        ends[branch] = start
        start += count
    for place in range(len(entries)):
        rank, case = rank_of(entries[place]), case_of(entries[place])
        branch, new_case = moves.branch[case], as_int64(moves.new_case[case])
        if branch == BLEND:
            for each in range(len(children)):
                if children[each]["slot"] != CLOSED:
                    out[ends[each]] = entry_of(rank, as_int64(moves.copies[new_case + each]))
                    ends[each] += 1
        elif children[np.uint32(branch)]["slot"] != CLOSED:
            out[np.uint64(ends[np.uint32(branch)])] = entry_of(rank, new_case)
            ends[np.uint32(branch)] += 1


@inlined
def place_columns(above: SortedColumns, n_open: int, n_copies: int, divided: SortedColumns) -> None:
    """Each column is divided where it lies, unless copies of blended cases could outgrow that."""
    compile_as_written()
    start = 0
    for column in range(above.bounds.shape[1]):
        divided.bounds[0, column] = start if n_copies else above.bounds[0, column]
        start += above.bounds[n_open, column] - above.bounds[0, column] + n_copies


@subroutine
def divide_columns(
    columns: Longs,
    above: SortedColumns,
    nodes: Array,
    open_nodes: Ints,
    moves: Moves,
    all_children: Array,
    divided: SortedColumns,
    spare: Longs,
    varying: Longs,
    ends: Longs,
) -> None:
    """Hand each parent's entries to its open children."""
    compile_as_written()
    first_slot = 0  # of the next open child
    for slot in range(len(open_nodes)):
        parent = nodes[open_nodes[slot]]
        if parent["column"] == LEAF:
            continue
        children = all_children[parent["first_child"] :][: parent["n_branches"]]
        starts, n_open = divided.bounds[first_slot], 0
        for branch in range(len(children)):
            if children[branch]["slot"] != CLOSED:
                n_open += 1
                stops = divided.bounds[first_slot + n_open]
                for place in range(len(columns)):
                    stops[np.uint32(columns[place])] = starts[np.uint32(columns[place])]
        if n_open == 0:
            continue
        n_cases, first_right = parent["n_cases"], as_int64(children[1]["first_case"])
        left_open, right_open = children[0]["slot"] != CLOSED, children[1]["slot"] != CLOSED
        in_two = len(children) == 2 and parent["n_blended"] == 0
        middles, stops = divided.bounds[first_slot + 1], divided.bounds[first_slot + n_open]
        for column in varying[: list_varying(above, slot, columns, varying)]:
            first, stop = _span_at(above, slot, column)
            entries, start = above.entries[first:stop], starts[np.uint32(column)]
            if len(entries) == n_cases and rank_of(entries[0]) == rank_of(entries[n_cases - 1]):
                continue  # constant from here down
            out = divided.entries[np.uint64(start) :]
            if in_two:
                n_left = _partition(entries, moves.new_case, first_right, out, spare)
                n_right, n_left = (len(entries) - n_left) * right_open, n_left * left_open
                _copy(spare, out[np.uint64(n_left) :], n_right)
                middles[np.uint32(column)] = start + n_left
                stops[np.uint32(column)] = start + n_left + n_right
                continue
            _copy(entries, spare, len(entries))
            _divide_in_many(spare[: len(entries)], moves, children, out, ends)
            for branch in range(len(children)):
                if children[branch]["slot"] != CLOSED:
                    divided.bounds[children[branch]["slot"] + 1, column] = start + ends[branch]
        first_slot += n_open
