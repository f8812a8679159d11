"""Each column's cases in order of value, kept in order from level to level.

An *entry* is `rank << 32 | case`. Ranks stand for values: equal, smaller or larger as they are,
with blanks last. A column's commonest value has rank 0 and no entries at all; its class weights
are found by subtraction. That makes indicator and mostly-zero columns nearly free, and an empty
list means that the column is constant at the node.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.tree.kernel_types import as_int64
from tercet.tree.levels import CLOSED, Moves
from tercet.tree.routing import BLEND, LEAF

CASE = 2**32 - 1  # the bits of an entry that hold its case
BLANK_RANK = 2**31 - 1


class SortedColumns(NamedTuple):
    entries: Longs
    bounds: Longs  # an open node's entries are `bounds[column, slot] : bounds[column, slot + 1]`
    common_row: Ints  # for each column, a row that holds its commonest value

    def for_children(self, n_open: int, n_copies: int) -> tuple[SortedColumns, int]:
        """Lists for `divide_columns` to fill, and the most entries that they can get.

        They reuse this memory, unless copies of blended cases could outgrow it.
        """
        entries, starts = self.entries, self.bounds[:, 0]
        sizes = self.bounds[:, -1] - starts + n_copies
        if n_copies:
            entries, starts = np.empty(sizes.sum(), np.int64), sizes.cumsum() - sizes
        bounds = np.empty((len(starts), n_open + 1), np.int64)
        bounds[:, 0] = starts
        return SortedColumns(entries, bounds, self.common_row), int(sizes.sum())


class Segment(NamedTuple):
    """One column at one node: entries below the commonest value, then above it, then blanks."""

    entries: Longs
    n_lower: int
    n_common: int  # cases without an entry
    n_blank: int


@inlined
def _count_below(entries: Longs, bound: int) -> int:
    """How many of the entries, of which there must be some, are less than `bound`."""
    if entries[len(entries) - 1] < bound:
        return len(entries)
    place, count = 0, len(entries) if entries[0] < bound else 0
    while count > 1:
        half = count >> 1
        place += half * (entries[np.uint32(place + half)] < bound)
        count -= half
    return place + count


@inlined
def segment_at(sorted_columns: SortedColumns, column: int, slot: int, n_cases: int) -> Segment:
    """A segment that is not empty."""
    entries = sorted_columns.entries[
        sorted_columns.bounds[column, slot] : sorted_columns.bounds[column, slot + 1]
    ]
    n_known, n_common = _count_below(entries, as_int64(BLANK_RANK << 32)), n_cases - len(entries)
    n_lower = _count_below(entries, as_int64(0)) if n_common else n_known
    return Segment(entries, n_lower, n_common, len(entries) - n_known)


@inlined
def row_at(segment: Segment, case_row: Ints, common_row: int, place: int) -> int:
    """A row that holds the value at `place` in the order of all the node's cases."""
    if place >= segment.n_lower + segment.n_common:
        return int(case_row[segment.entries[place - segment.n_common] & CASE])
    return common_row if place >= segment.n_lower else int(case_row[segment.entries[place] & CASE])


@inlined
def next_cell(
    entries: Longs, start: int, groups: Array, case_group: Ints, case_weight: Floats
) -> tuple[int, int, float]:
    """The stop, group and weight of the entries from `start` on that share a value and a class.

    Within a value the cases ascend, and so come class by class.
    """
    entry = entries[np.uint32(start)]
    group = np.uint32(case_group[entry & CASE])
    bound = (entry & ~CASE) + groups[group]["stop_case"]
    stop = start + 1
    if len(case_weight) == 0:
        while stop < len(entries) and entries[np.uint32(stop)] < bound:
            stop += 1
        return stop, as_int64(group), float(stop - start)
    weight = case_weight[entry & CASE]
    while stop < len(entries) and entries[np.uint32(stop)] < bound:
        weight += case_weight[entries[np.uint32(stop)] & CASE]
        stop += 1
    return stop, as_int64(group), weight


@inlined
def _copy(source: Longs, target: Longs) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inlined
def _divide_in_two(
    entries: Longs, new_case: Ints, children: Array, out: Longs, spare: Longs, ends: Longs
) -> None:
    """A stable partition with no branch to guess. `out` may start at or before `entries`."""
    left_open, right_open = children[0]["slot"] != CLOSED, children[1]["slot"] != CLOSED
    if not (left_open or right_open):
        return
    for place in range(len(entries)):  # in a loop of their own, the reads overlap
        entries[place] = entries[place] & ~CASE | np.uint32(new_case[entries[place] & CASE])
    n_left, first_right = 0, children[1]["first_case"]
    for place in range(len(entries)):
        entry = entries[place]
        out[np.uint64(n_left)] = spare[np.uint64(place - n_left)] = entry
        n_left += entry & CASE < first_right
    n_right, n_left = (len(entries) - n_left) * right_open, n_left * left_open
    _copy(spare[:n_right], out[n_left:])
    ends[0], ends[1] = n_left, n_left + n_right


@inlined
def _divide_in_many(entries: Longs, moves: Moves, children: Array, out: Longs, ends: Longs) -> None:
    """A stable counting sort by branch, which copies a blended case to every open child."""
    compile_as_written()
    n_blended = 0
    for branch in range(len(children)):
        ends[branch] = 0
    for place in range(len(entries)):
        branch = moves.branch[entries[place] & CASE]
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
        rank, case = entries[place] & ~CASE, entries[place] & CASE
        branch, new_case = moves.branch[case], moves.new_case[case]
        if branch == BLEND:
            for each in range(len(children)):
                if children[each]["slot"] != CLOSED:
                    out[ends[each]] = rank | moves.copies[new_case + each]
                    ends[each] += 1
        elif children[np.uint32(branch)]["slot"] != CLOSED:
            out[np.uint64(ends[np.uint32(branch)])] = rank | new_case
            ends[np.uint32(branch)] += 1


@kernel
def divide_columns(
    columns: Longs,
    sorted_columns: SortedColumns,
    parents: Array,
    moves: Moves,
    all_children: Array,
    divided: SortedColumns,
    spare: Longs,
    ends: Longs,
) -> None:
    """Hand each parent's entries to its open children, from `divided.bounds[column, 0]` on."""
    compile_as_written()
    for column in columns:
        bounds, n_filled, end = divided.bounds[column], 0, divided.bounds[column, 0]
        for slot in range(len(parents)):
            parent, start, stop = (
                parents[slot],
                sorted_columns.bounds[column, slot],
                sorted_columns.bounds[column, slot + 1],
            )
            if start == stop or parent["column"] == LEAF:
                continue
            entries, out = sorted_columns.entries[start:stop], divided.entries[end:]
            if len(entries) == parent["n_cases"] and entries[0] >> 32 == entries[-1] >> 32:
                continue  # constant from here down
            children = all_children[parent["first_child"] :][: parent["n_branches"]]
            if len(children) == 2 and parent["n_blended"] == 0:
                _divide_in_two(entries, moves.new_case, children, out, spare, ends)
            else:
                _copy(entries, spare)
                _divide_in_many(spare[: len(entries)], moves, children, out, ends)
            start = end
            for branch in range(len(children)):
                if children[branch]["slot"] != CLOSED:
                    while n_filled <= children[branch]["slot"]:
                        bounds[np.uint64(n_filled)] = end
                        n_filled += 1
                    end = start + ends[branch]
        for place in range(n_filled, len(bounds)):
            bounds[place] = end
