"""The best cut of each numeric column at each open node.

A sweep moves entries from the right side of the cut to the left, a value at a time, and keeps both
sides' impurity up to date. A segment takes one sweep below its commonest value and one above; in
CART, twice that if it has blanks, which are tried on the right and then on the left.
"""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.tree.criteria import J48_TOLERANCE, GrowthRule, impurity, term, x_log_x
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel, weight_of
from tercet.tree.search import NO_SPLIT, ClassTotals, SplitSearch, announce, begin
from tercet.tree.sorted_columns import CASE, Segment, SortedColumns, next_cell, segment_at
from tercet.tree.two_classes import skip_cuts, weigh


class _Whole(NamedTuple):
    """What a cut divides: all of a node's cases in CART, and otherwise those with a value."""

    first_group: int
    n_classes: int
    n_cases: int
    weight: float
    impurity: float
    min_weight: float  # of a side
    tolerance: float
    floor: float  # no lower gain is of any use: it is another column's, or C4.5's charge


class _Stretch(NamedTuple):
    """The entries of one sweep."""

    entries: Longs
    n_before: int  # cases with lower values
    n_blanks_left: int
    tried: Floats  # see `SplitSearch`


@inlined
def _add_classes(entries: Longs, level: TreeLevel, node: Record, sign: float, out: Floats) -> float:
    """Add or subtract the entries' class weights, and return their sum."""
    groups, case_weight = level.groups, level.case_weight
    if node["n_groups"] == 2:
        second = as_int64(groups[node["first_group"]]["stop_case"])
        total, part = weigh(entries, len(entries), case_weight, second)
        out[0] += sign * (total - part)
        out[1] += sign * part
        return total
    place, total = as_int64(0), 0.0
    while place < len(entries):
        place, group, weight = next_cell(entries, place, groups, level.case_group, case_weight)
        out[np.uint32(group - node["first_group"])] += sign * weight
        total += weight
    return total


@inlined
def _count_cuts(segment: Segment, case_weight: Floats, weight: float, least: float) -> int:
    """The cuts that leave `least` weight on both sides: all, less those too near either end."""
    known = segment.entries[: len(segment.entries) - segment.n_blank]
    if weight < 2 * least or len(known) == 0:
        return 0
    count, common_weight = 0, 0.0
    for place in range(len(known) - 1):
        count += known[place] >> 32 != known[place + 1] >> 32
    if segment.n_common:
        count += 1
        common_weight = weight - weigh(known, len(known), case_weight, as_int64(0))[0]
    for step in (1, -1):
        place, passed, previous = 0 if step == 1 else len(known) - 1, 0.0, 0
        common_at, common_ahead = segment.n_lower - (step == -1), segment.n_common > 0
        while passed < least and (common_ahead or 0 <= place < len(known)):
            if common_ahead and place == common_at:
                rank, added, common_ahead = 0, common_weight, False
            else:
                rank, added = known[place] >> 32, weight_of(case_weight, known[place] & CASE)
                place += step
            count -= passed > 0 and rank != previous
            passed, previous = passed + added, rank
    return count


@inlined
def _whole_of(
    segment: Segment,
    level: TreeLevel,
    node: Record,
    rule: GrowthRule,
    totals: ClassTotals,
    to_beat: float,
) -> _Whole:
    """Also set the class weights of the whole, and of the blanks that are part of it."""
    compile_as_written()
    n_cases, weight, before = as_int64(node["n_cases"]), node["weight"], node["impurity"]
    first_group, n_classes = as_int64(node["first_group"]), as_int64(node["n_groups"])
    for label in range(n_classes):
        totals.total[label] = level.groups[np.uint32(first_group + label)]["weight"]
        totals.blank[label] = 0.0
    blanks = segment.entries[len(segment.entries) - segment.n_blank :]
    if len(blanks) and rule.multiway:
        n_cases -= len(blanks)
        weight -= _add_classes(blanks, level, node, -1.0, totals.total)
        terms = 0.0
        for label in range(n_classes):
            terms += term(rule, totals.total[label])
        before = impurity(rule, weight, terms)
    elif len(blanks):
        _add_classes(blanks, level, node, 1.0, totals.blank)

    least, tolerance = rule.min_branch_weight, rule.tolerance * node["weight"]
    floor = to_beat - 8 * tolerance
    if rule.gain_ratio:
        tenth = 0.1 * weight / len(totals.total)  # of the average class
        least = least if tenth <= least else min(tenth, 25.0) - J48_TOLERANCE
        n_cuts = _count_cuts(segment, level.case_weight, weight, least)
        floor = math.log2(n_cuts) if n_cuts else math.inf
    return _Whole(first_group, n_classes, n_cases, weight, before, least, tolerance, floor)


@inlined
def _sum_terms(rule: GrowthRule, totals: ClassTotals, n_classes: int) -> tuple[float, float, float]:
    """The left side's weight, and the sums of the classes' terms on the left and on the right."""
    compile_as_written()
    weight = left = right = 0.0
    for label in range(n_classes):
        weight += totals.left[label]
        left += term(rule, totals.left[label])
        right += term(rule, totals.total[label] - totals.left[label])
    return weight, left, right


@inlined
def _sweep(
    stretch: _Stretch,
    whole: _Whole,
    level: TreeLevel,
    rule: GrowthRule,
    totals: ClassTotals,
    best: Record,
) -> None:
    """Try the cuts before, among and after the entries, from the classes in `tallies.left`."""
    compile_as_written()
    entries, n_before, n_blanks_left, tried = stretch
    groups, case_group, case_weight = level.groups, level.case_group, level.case_weight
    first_group, n_classes, tolerance = whole.first_group, whole.n_classes, whole.tolerance
    # The places of the cuts that leave enough cases on both sides.
    first = max(rule.min_branch_rows - n_blanks_left, as_int64(1)) - n_before
    last = whole.n_cases - rule.min_branch_rows - n_blanks_left - n_before

    place = as_int64(0)
    left_weight, left_terms, right_terms = _sum_terms(rule, totals, n_classes)
    while place <= last:
        n_below, right_weight = n_before + place, whole.weight - left_weight
        if place >= first and min(left_weight, right_weight) >= whole.min_weight:
            gain = whole.impurity - impurity(rule, left_weight, left_terms)
            gain -= impurity(rule, right_weight, right_terms)
            lead = gain - best["gain"]
            if lead >= -tolerance and (lead > tolerance or n_below < best["n_below"]):
                best["gain"], best["left_weight"] = gain, left_weight
                best["n_below"], best["blanks_left"] = n_below, n_blanks_left > 0
            if rule.exhaustive:
                tried[n_below - 1] = gain
        if place == len(entries):
            return
        rank = entries[np.uint32(place)] >> 32
        if last < len(entries) and entries[np.uint32(last)] >> 32 == rank:
            return

        if n_classes == 2 and not rule.exhaustive:
            second = as_int64(groups[first_group]["stop_case"])
            useful = max(whole.floor, best["gain"] - 2 * tolerance)
            place = skip_cuts(entries, place, case_weight, second, totals, useful, rule.entropy)
            left_weight, left_terms, right_terms = _sum_terms(rule, totals, n_classes)
            continue
        while place < len(entries) and entries[np.uint32(place)] >> 32 == rank:
            place, group, moved = next_cell(entries, place, groups, case_group, case_weight)
            label = np.uint32(group - first_group)
            left, right = totals.left[label], totals.total[label] - totals.left[label]
            left_terms += term(rule, left + moved) - term(rule, left)
            right_terms += term(rule, right - moved) - term(rule, right)
            totals.left[label] = left + moved
            left_weight += moved


@inlined
def _split_information(table: Floats, left: float, known: float, total: float) -> float:
    """The entropy of the two sides and the blanks."""
    parts = x_log_x(table, left) + x_log_x(table, known - left) + x_log_x(table, total - known)
    return x_log_x(table, total) - parts


@kernel
def search_cuts(
    columns: Longs,
    sorted_columns: SortedColumns,
    level: TreeLevel,
    rule: GrowthRule,
    search: SplitSearch,
    totals: ClassTotals,
) -> None:
    """Fill in these columns' candidates."""
    compile_as_written()
    for column in columns:
        for slot in range(len(search.open_nodes)):
            if not begin(search, sorted_columns.bounds, column, slot):
                continue
            node, best = level.nodes[search.open_nodes[slot]], search.candidates[column, slot]
            segment = segment_at(sorted_columns, column, slot, as_int64(node["n_cases"]))
            whole = _whole_of(segment, level, node, rule, totals, search.to_beat[slot])
            if whole.floor == math.inf:
                continue
            listed, n_lower, n_common, n_blank = segment
            for blanks_left in range(2 if n_blank and not rule.multiway else 1):
                tried = search.tried[column, blanks_left, node["first_case"] :]
                for is_upper in range(0 if n_lower else 1, 2 if n_common else 1):
                    entries, n_before = listed[:n_lower], 0
                    for label in range(node["n_groups"]):
                        known = totals.total[label] - totals.blank[label]
                        totals.left[label] = known * is_upper + totals.blank[label] * blanks_left
                    if is_upper:
                        entries, n_before = (
                            listed[n_lower : len(listed) - n_blank],
                            n_lower + n_common,
                        )
                        _add_classes(entries, level, node, -1.0, totals.left)
                    stretch = _Stretch(entries, n_before, n_blank * blanks_left, tried)
                    _sweep(stretch, whole, level, rule, totals, best)
            announce(search, column, node, rule)
            if rule.gain_ratio and best["gain"] != NO_SPLIT:
                best["charge"] = whole.floor
                best["split_information"] = _split_information(
                    rule.x_log_x, best["left_weight"], whole.weight, node["weight"]
                )
