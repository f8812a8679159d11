"""Choosing each node's test among its columns' candidates, and giving each case its branch."""

import numpy as np

from tercet.arrays import Array, Bools, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.tree.categories import COMMON, ContingencyTable, split_categories
from tercet.tree.criteria import J48_TOLERANCE, GrowthRule
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel
from tercet.tree.routing import BLEND, LEAF
from tercet.tree.search import NO_SPLIT, ClassTotals, SplitSearch
from tercet.tree.sorted_columns import BLANK_RANK, CASE, Segment, SortedColumns, row_at, segment_at

AVERAGE_SLACK = 1e-3  # C4.5 takes a gain this far below the average
DROPPED, ELIGIBLE = -1, 1  # a candidate's standing; it is 0 if the gain is below the average

# A category of a test: its node, a row that holds it, and its branch.
LISTED = np.dtype([("node", np.int32), ("row", np.int32), ("branch", np.int32)])


@inlined
def _by_gain(candidates: Array, slot: int, weight: float, rule: GrowthRule) -> int:
    tolerance = rule.tolerance * weight
    chosen, best = LEAF, NO_SPLIT
    for column in range(len(candidates)):
        if candidates[column, slot]["gain"] > best + tolerance:
            chosen, best = column, candidates[column, slot]["gain"]
    least = max(rule.min_gain * weight, rule.min_weighted_gain)
    return chosen if max(best, 0.0) + tolerance >= least else LEAF


@inlined
def _average_gain(candidates: Array, slot: int, weight: float, averaged: Bools) -> float:
    """C4.5's average, after dropping the numeric columns that do not earn their charge."""
    total, count = 0.0, 0
    for column in range(len(candidates)):
        candidate = candidates[column, slot]
        gain = candidate["gain"] - candidate["charge"]
        if candidate["n_below"] and gain < J48_TOLERANCE * weight:
            candidate["standing"] = DROPPED
        elif gain != NO_SPLIT and averaged[column]:
            total += gain
            count += 1
    return total / count if count else np.inf


@inlined
def _by_gain_ratio(candidates: Array, slot: int, least_gain: float) -> int:
    chosen, best = LEAF, 0.0
    for column in range(len(candidates)):
        candidate = candidates[column, slot]
        gain, information = candidate["gain"] - candidate["charge"], candidate["split_information"]
        if gain >= least_gain and candidate["standing"] != DROPPED:
            candidate["standing"] = ELIGIBLE
            if gain > (best + J48_TOLERANCE) * information:
                chosen, best = column, gain / information
    return chosen


@inlined
def _send_all(node: Record, branch: int, branches: Ints) -> None:
    own = branches[node["first_case"] : node["first_case"] + node["n_cases"]]
    for case in range(len(own)):
        own[case] = branch


@inlined
def _send(entries: Longs, branch: int, branches: Ints) -> None:
    compile_as_written()
    for place in range(len(entries)):
        branches[entries[place] & CASE] = branch


@inlined
def _apply_cut(segment: Segment, cut: Record, node: Record, multiway: bool, branches: Ints) -> None:
    compile_as_written()
    n_below, n_listed = as_int64(cut["n_below"]), len(segment.entries) - segment.n_blank
    common_branch = as_int64(n_below <= segment.n_lower)
    start = 0 if common_branch else n_below - segment.n_common
    stop = n_below if common_branch else n_listed
    _send_all(node, common_branch, branches)
    _send(segment.entries[start:stop], 1 - common_branch, branches)
    node["n_branches"] = 2
    if multiway:
        node["n_blended"] = segment.n_blank
    elif segment.n_blank:
        node["blank_branch"] = 1 - cut["blanks_left"]
    _send(segment.entries[n_listed:], as_int64(node["blank_branch"]), branches)


@kernel
def choose_tests(
    sorted_columns: SortedColumns,
    level: TreeLevel,
    rule: GrowthRule,
    search: SplitSearch,
    is_numeric: Bools,
    averaged: Bools,
    branches: Ints,
    unfinished: Ints,
) -> int:
    """Set each open node's column, and complete the nodes whose column is numeric.

    The places of the others are listed in `unfinished`, and counted.
    """
    compile_as_written()
    n_unfinished = 0
    for slot in range(len(search.open_nodes)):
        node = level.nodes[search.open_nodes[slot]]
        if rule.gain_ratio:
            average = _average_gain(search.candidates, slot, node["weight"], averaged)
            column = _by_gain_ratio(
                search.candidates, slot, average - AVERAGE_SLACK * node["weight"]
            )
            search.average_gain[slot] = average
        else:
            column = _by_gain(search.candidates, slot, node["weight"], rule)
        node["column"] = column
        if column == LEAF:
            continue
        if not is_numeric[column]:
            unfinished[n_unfinished] = search.open_nodes[slot]
            n_unfinished += 1
            continue
        segment = segment_at(sorted_columns, column, slot, as_int64(node["n_cases"]))
        cut, common_row = search.candidates[column, slot], sorted_columns.common_row[column]
        node["row_below"] = row_at(segment, level.case_row, common_row, cut["n_below"] - 1)
        node["row_above"] = row_at(segment, level.case_row, common_row, as_int64(cut["n_below"]))
        _apply_cut(segment, cut, node, rule.multiway, branches)
    return n_unfinished


@kernel
def apply_categories(
    sorted_columns: SortedColumns,
    level: TreeLevel,
    rule: GrowthRule,
    places: Ints,
    table: ContingencyTable,
    totals: ClassTotals,
    branches: Ints,
    listed: Array,
) -> int:
    """Complete the nodes at these places, list their categories, and count those."""
    compile_as_written()
    n_listed = 0
    for own_place in places:
        node = level.nodes[own_place]
        column, slot = as_int64(node["column"]), as_int64(node["slot"])
        _, _, count = split_categories(
            sorted_columns, column, slot, level, node, rule, table, totals
        )
        entries = sorted_columns.entries[sorted_columns.bounds[column, slot] :]
        for place in range(count):
            if table.categories[place]["first_entry"] == COMMON:
                _send_all(node, as_int64(table.categories[place]["branch"]), branches)
        for place in range(count):
            category, row = table.categories[place], sorted_columns.common_row[column]
            branch, first = as_int64(category["branch"]), category["first_entry"]
            node["n_branches"] = max(node["n_branches"], branch + 1)
            if first != COMMON:
                _send(entries[first : first + category["n_cases"]], branch, branches)
                row = level.case_row[entries[first] & CASE]
                if entries[first] >> 32 == BLANK_RANK:
                    node["blank_branch"] = branch
                    node["n_blended"] = category["n_cases"] if branch == BLEND else 0
                    continue
            item = listed[n_listed]
            item["node"], item["row"], item["branch"] = own_place, row, branch
            n_listed += 1
    return n_listed
