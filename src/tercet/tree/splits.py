"""Choosing each node's test among its columns' candidates, and giving each case its branch."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.categories import COMMON, ContingencyTable, split_categories
from tercet.tree.criteria import J48_TOLERANCE, GrowthRule
from tercet.tree.entries import BLANK_RANK, case_of, rank_of
from tercet.tree.history import HistoryPage
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel
from tercet.tree.routing import BLEND, LEAF, TIE
from tercet.tree.search import NO_SPLIT, SearchScratch
from tercet.tree.sorted_columns import Segment, SortedColumns, segment_at

AVERAGE_SLACK = 1e-3  # C4.5 takes a gain this far below the average
DROPPED, BELOW_AVERAGE, ELIGIBLE = range(3)  # a candidate's standing


class CodedColumns(NamedTuple):
    cells: Floats  # see `flat_view`
    row_step: int
    column_step: int
    common_values: Floats
    tie_order: Longs  # the columns; of equal gains, the first wins
    is_numeric: Bools
    averaged: Bools  # whether a column counts in C4.5's average gain


@inlined
def _by_gain(candidates: Array, node: Record, rule: GrowthRule, tie_order: Longs) -> int:
    chosen, best, tolerance = LEAF, NO_SPLIT, node["tolerance"]
    for column in tie_order:
        if candidates[np.uint32(column)]["gain"] > best + tolerance:
            chosen, best = column, candidates[np.uint32(column)]["gain"]
    least = max(rule.min_gain * node["weight"], rule.min_weighted_gain)
    return chosen if (max(best, 0.0) + tolerance) * node["unit"] >= least else LEAF


@inlined
def _average_gain(candidates: Array, weight: float, averaged: Bools) -> float:
    """C4.5's average, after dropping the numeric columns that do not earn their charge."""
    total, count = 0.0, 0
    for column in range(len(candidates)):
        candidate = candidates[column]
        candidate["standing"] = DROPPED
        if candidate["gain"] == NO_SPLIT:
            continue
        gain = candidate["gain"] - candidate["charge"]
        if candidate["n_below"] == 0 or gain >= J48_TOLERANCE * weight:
            candidate["standing"] = BELOW_AVERAGE
            total += gain * averaged[column]
            count += averaged[column]
    return total / count if count else np.inf


@inlined
def _by_gain_ratio(candidates: Array, least_gain: float, tie_order: Longs) -> int:
    chosen, best = LEAF, 0.0
    for column in tie_order:
        candidate = candidates[np.uint32(column)]
        gain, information = candidate["gain"] - candidate["charge"], candidate["split_information"]
        if candidate["standing"] != DROPPED and gain >= least_gain:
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
        branches[case_of(entries[place])] = branch


@inlined
def _value_of(entry: int, level: TreeLevel, column: int, coded: CodedColumns) -> float:
    row = level.case_row[case_of(entry)]
    return float(coded.cells[np.uint64(row * coded.row_step + column * coded.column_step)])


@inlined
def _value_at(
    segment: Segment, place: int, level: TreeLevel, column: int, coded: CodedColumns
) -> float:
    """The value at `place` in the order of all the node's cases."""
    if segment.n_lower <= place < segment.n_lower + segment.n_common:
        return float(coded.common_values[column])
    entry = segment.entries[place - segment.n_common * (place >= segment.n_lower)]
    return _value_of(entry, level, column, coded)


@inlined
def _heavier_branch(node: Record, left_weight: float) -> int:
    """Where CART sends a blank if none came in training."""
    return as_int64(node["weight"] - left_weight > left_weight * (1 + TIE))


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
    else:
        node["blank_branch"] = _heavier_branch(node, cut["left_weight"])
    _send(segment.entries[n_listed:], as_int64(node["blank_branch"]), branches)


@subroutine
def apply_categories(
    segment: Segment,
    level: TreeLevel,
    node: Record,
    rule: GrowthRule,
    coded: CodedColumns,
    table: ContingencyTable,
    scratch: SearchScratch,
    branches: Ints,
    listed: Array,
) -> None:
    """Complete a node whose column is categorical, and list its categories."""
    compile_as_written()
    column, entries, left_weight = as_int64(node["column"]), segment.entries, 0.0
    _, _, count = split_categories(segment, level, node, rule, table, scratch)
    for place in range(count):
        category = table.categories[place]
        left_weight += category["weight"] * (category["branch"] == 0)
        if category["first_entry"] == COMMON:
            _send_all(node, as_int64(category["branch"]), branches)
    if not rule.multiway:
        node["blank_branch"] = _heavier_branch(node, left_weight)
    for place in range(count):
        category, code = table.categories[place], coded.common_values[column]
        branch, first = as_int64(category["branch"]), category["first_entry"]
        node["n_branches"] = max(node["n_branches"], branch + 1)
        if first != COMMON:
            _send(entries[first : first + category["n_cases"]], branch, branches)
            if rank_of(entries[first]) == BLANK_RANK:
                node["blank_branch"] = branch
                node["n_blended"] = category["n_cases"] if branch == BLEND else 0
                continue
            code = _value_of(entries[first], level, column, coded)
        item = listed[node["n_categories"]]
        item["code"], item["branch"] = code, branch
        node["n_categories"] += 1


@subroutine
def choose_tests(
    sorted_columns: SortedColumns,
    level: TreeLevel,
    open_nodes: Ints,
    rule: GrowthRule,
    all_candidates: Array,
    coded: CodedColumns,
    scratch: SearchScratch,
    table: ContingencyTable | None,
    branches: Ints,
    page: HistoryPage,
) -> None:
    """Give each open node its test, if any is good enough, and each of its cases a branch."""
    compile_as_written()
    for slot in range(len(open_nodes)):
        node, candidates = level.nodes[open_nodes[slot]], all_candidates[slot]
        if rule.gain_ratio:
            node["average_gain"] = _average_gain(candidates, node["weight"], coded.averaged)
            least = node["average_gain"] - AVERAGE_SLACK * node["weight"]
            column = _by_gain_ratio(candidates, least, coded.tie_order)
        else:
            column = _by_gain(candidates, node, rule, coded.tie_order)
        node["column"] = column
        if column == LEAF:
            continue
        segment = segment_at(sorted_columns, slot, column, as_int64(node["n_cases"]))
        if coded.is_numeric[column]:
            n_below = as_int64(candidates[column]["n_below"])
            # Nothing reads these until the level is recorded, so nothing waits for the memory.
            node["value_below"] = _value_at(segment, n_below - 1, level, column, coded)
            node["value_above"] = _value_at(segment, n_below, level, column, coded)
            _apply_cut(segment, candidates[column], node, rule.multiway, branches)
        elif table is not None:
            listed = page.listed[page.used[0]["listed"] :]
            apply_categories(segment, level, node, rule, coded, table, scratch, branches, listed)
            page.used[0]["listed"] += node["n_categories"]
