"""The best cut of each numeric column at each open node.

A sweep moves a segment's entries from the right side of the cut to the left, a value at a time,
and keeps both sides' impurity up to date.
"""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.tree.criteria import J48_TOLERANCE, Rule, impurity, term, x_log_x
from tercet.tree.levels import Level, weight_of
from tercet.tree.lists import CASE, Lists, Segment, next_cell, segment_at
from tercet.tree.search import NO_SPLIT, Search, Tallies, announce, begin

_BLOCK = 16  # entries whose cuts are ruled out together


class _Whole(NamedTuple):
    """What a cut divides: all of a node's cases in CART, and otherwise those with a value."""

    first_group: int
    n_classes: int
    n_cases: int
    weight: float
    impurity: float
    min_weight: float  # of a side
    tolerance: float
    floor: float  # no lower gain is of any use


@inlined
def _second_class(entry: int, second: int) -> int:
    """1 or 0, by arithmetic: a comparison would become a branch that cannot be guessed."""
    return (second - 1 - (entry & CASE)) >> 63 & 1


@inlined
def _weigh(entries: Longs, count: int, case_weight: Floats, second: int) -> tuple[float, float]:
    """The weight of the first `count` entries, and of those whose case is `second` or later."""
    if len(case_weight) == 0:
        n_second = 0
        for place in range(count):
            n_second += _second_class(entries[place], second)
        return np.float64(count), np.float64(n_second)
    both = part = 0.0
    for place in range(count):
        both += case_weight[entries[place] & CASE]
        part += case_weight[entries[place] & CASE] * _second_class(entries[place], second)
    return both, part


@inlined
def _add_classes(entries: Longs, level: Level, node: Array, sign: float, out: Floats) -> float:
    """Add or subtract the entries' class weights, and return their sum."""
    if node["n_groups"] == 2:
        second = np.int64(level.groups[node["first_group"]]["stop_case"])
        total, part = _weigh(entries, len(entries), level.case_weight, second)
        out[0] += sign * (total - part)
        out[1] += sign * part
        return total
    place, total = np.int64(0), 0.0
    while place < len(entries):
        place, group, weight = next_cell(
            entries, place, level.groups, level.case_group, level.case_weight
        )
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
        count, common_weight = (
            count + 1,
            weight - _weigh(known, len(known), case_weight, np.int64(0))[0],
        )
    for step in (1, -1):
        place, passed, previous = 0 if step == 1 else len(known) - 1, 0.0, 0
        common_at = segment.n_lower - (step == -1) if segment.n_common else -2
        while passed < least:
            if place == common_at:
                rank, common_at, added = 0, -2, common_weight
            else:
                rank, added = known[place] >> 32, weight_of(case_weight, known[place] & CASE)
                place += step
            count -= passed > 0 and rank != previous
            passed, previous = passed + added, rank
    return count


@inlined
def _skip_two_classes(
    entries: Longs, place: int, case_weight: Floats, second: int, tallies: Tallies, bar: float
) -> int:
    """Move entries to the left, as far as the next cut that passes `bar`.

    Cases from `second` on are of the second class. With `excess` the left side's weight of that
    class beyond its due, a cut passes if `excess^2 >= bar * left weight * right weight`.
    """
    total = tallies.total[0] + tallies.total[1]
    share = tallies.total[1] / total
    left, left_second = tallies.left[0] + tallies.left[1], tallies.left[1]
    next_block = place
    while True:
        if place == next_block and place + _BLOCK < len(entries):
            block = entries[np.uint32(place) :]
            both, part = _weigh(block, np.int64(_BLOCK), case_weight, second)
            excess, next_block = left_second - share * left, place + _BLOCK
            most = max(excess + (1 - share) * part, share * (both - part) - excess)
            least = min(left * (total - left), (left + both) * (total - left - both))
            if most * most < bar * least or block[0] >> 32 == block[_BLOCK] >> 32:
                place, left, left_second = next_block, left + both, left_second + part
                continue
        entry = entries[np.uint32(place)]
        weight = weight_of(case_weight, entry & CASE)
        left += weight
        left_second += weight * _second_class(entry, second)
        place += 1
        excess = left_second - share * left
        if place == len(entries) or (
            excess * excess >= bar * left * (total - left)
            and entries[np.uint32(place)] >> 32 != entry >> 32
        ):
            break
    tallies.left[0], tallies.left[1] = left - left_second, left_second
    return place


@inlined
def _bar_for(gain: float, rule: Rule, total: Floats) -> float:
    """The bar is on chi-square, which is proportional to Gini gain and bounds information gain."""
    weight = total[0] + total[1]
    scale = math.log(2) * total[0] * total[1] / (weight * weight) if rule.entropy else 0.5
    return float(max(gain, 0.0) * scale / weight)


@inlined
def _sum_terms(rule: Rule, tallies: Tallies, n_classes: int) -> tuple[float, float, float]:
    """The left side's weight, and the sums of the classes' terms on the left and on the right."""
    compile_as_written()
    weight = left = right = 0.0
    for label in range(n_classes):
        weight += tallies.left[label]
        left += term(rule, tallies.left[label])
        right += term(rule, tallies.total[label] - tallies.left[label])
    return weight, left, right


@inlined
def _sweep(
    entries: Longs,
    n_before: int,
    n_blanks_left: int,
    level: Level,
    rule: Rule,
    whole: _Whole,
    tallies: Tallies,
    best: Array,
    tried: Floats,
) -> None:
    """Try the cuts before, among and after the entries, from the classes in `tallies.left`.

    `n_before` cases have lower values. Until the caller replaces it, the best cut's left weight
    is kept in place of its split information.
    """
    compile_as_written()
    n_outside, place = n_before + n_blanks_left, np.int64(0)
    last = whole.n_cases - rule.min_branch_rows - n_outside  # a later cut leaves too few cases
    left_weight, left_terms, right_terms = _sum_terms(rule, tallies, whole.n_classes)
    while place <= last:
        n_below, right_weight = n_before + place, whole.weight - left_weight
        if (
            n_below
            and n_outside + place >= rule.min_branch_rows
            and min(left_weight, right_weight) >= whole.min_weight
        ):
            gain = (
                whole.impurity
                - impurity(rule, left_weight, left_terms)
                - impurity(rule, right_weight, right_terms)
            )
            if gain >= best["gain"] - whole.tolerance and (
                gain > best["gain"] + whole.tolerance or n_below < best["n_below"]
            ):
                best["gain"], best["split_information"] = gain, left_weight
                best["n_below"], best["blanks_left"] = n_below, n_blanks_left > 0
            if rule.exhaustive:
                tried[n_below - 1] = gain
        if place == len(entries):
            return
        rank = entries[np.uint32(place)] >> 32
        if last < len(entries) and entries[np.uint32(last)] >> 32 == rank:
            return

        if whole.n_classes == 2 and not rule.exhaustive:
            bar = _bar_for(
                max(whole.floor, best["gain"] - 2 * whole.tolerance), rule, tallies.total
            )
            second = np.int64(level.groups[whole.first_group]["stop_case"])
            place = _skip_two_classes(entries, place, level.case_weight, second, tallies, bar)
            left_weight, left_terms, right_terms = _sum_terms(rule, tallies, whole.n_classes)
            continue
        while place < len(entries) and entries[np.uint32(place)] >> 32 == rank:
            place, group, moved = next_cell(
                entries, place, level.groups, level.case_group, level.case_weight
            )
            label = np.uint32(group - whole.first_group)
            left, right = tallies.left[label], tallies.total[label] - tallies.left[label]
            left_terms += term(rule, left + moved) - term(rule, left)
            right_terms += term(rule, right - moved) - term(rule, right)
            tallies.left[label] = left + moved
            left_weight += moved


@inlined
def _whole_of(
    segment: Segment, level: Level, node: Array, rule: Rule, tallies: Tallies, to_beat: float
) -> _Whole:
    """Also set `tallies.total` and `tallies.blank`."""
    compile_as_written()
    first_group, n_classes = np.int64(node["first_group"]), np.int64(node["n_groups"])
    n_cases, weight, before = np.int64(node["n_cases"]), node["weight"], node["impurity"]
    for label in range(n_classes):
        tallies.blank[label], tallies.total[label] = (
            0.0,
            level.groups[np.uint32(first_group + label)]["weight"],
        )
    if segment.n_blank:
        blanks = segment.entries[len(segment.entries) - segment.n_blank :]
        blank_weight = _add_classes(blanks, level, node, 1.0, tallies.blank)
        if rule.multiway:
            terms = 0.0
            for label in range(n_classes):
                tallies.total[label] -= tallies.blank[label]
                tallies.blank[label] = 0.0
                terms += term(rule, tallies.total[label])
            n_cases, weight = n_cases - segment.n_blank, weight - blank_weight
            before = impurity(rule, weight, terms)

    least, tolerance = rule.min_branch_weight, rule.tolerance * node["weight"]
    floor = to_beat - 8 * tolerance
    if rule.gain_ratio:
        tenth = 0.1 * weight / len(tallies.total)
        least = least if tenth <= least else min(tenth, 25.0) - J48_TOLERANCE
        n_cuts = _count_cuts(segment, level.case_weight, weight, least)
        floor = math.log2(n_cuts) if n_cuts else math.inf
    return _Whole(first_group, n_classes, n_cases, weight, before, least, tolerance, floor)


@kernel
def search_cuts(
    columns: Longs, lists: Lists, level: Level, rule: Rule, search: Search, tallies: Tallies
) -> None:
    """Fill in these columns' candidates."""
    compile_as_written()
    for column in columns:
        for slot in range(len(search.open_nodes)):
            if (
                not begin(search, column, slot)
                or lists.bounds[column, slot] == lists.bounds[column, slot + 1]
            ):
                continue
            node, best = level.nodes[search.open_nodes[slot]], search.candidates[column, slot]
            segment = segment_at(lists, column, slot, np.int64(node["n_cases"]))
            whole = _whole_of(segment, level, node, rule, tallies, search.to_beat[slot])
            if whole.floor == math.inf:
                continue
            for blanks_left in range(2 if segment.n_blank and not rule.multiway else 1):
                for is_upper in range(0 if segment.n_lower else 1, 2 if segment.n_common else 1):
                    entries, n_before = segment.entries[: segment.n_lower], 0
                    for label in range(whole.n_classes):
                        known = tallies.total[label] - tallies.blank[label]
                        tallies.left[label] = known * is_upper + tallies.blank[label] * blanks_left
                    if is_upper:  # start just above the commonest value
                        entries = segment.entries[
                            segment.n_lower : len(segment.entries) - segment.n_blank
                        ]
                        n_before = segment.n_lower + segment.n_common
                        _add_classes(entries, level, node, -1.0, tallies.left)
                    tried = search.tried[column, blanks_left, node["first_case"] :]
                    _sweep(
                        entries,
                        n_before,
                        segment.n_blank * blanks_left,
                        level,
                        rule,
                        whole,
                        tallies,
                        best,
                        tried,
                    )
            announce(search, column, node, rule)
            if rule.gain_ratio and best["gain"] != NO_SPLIT:
                left, table = best["split_information"], rule.x_log_x
                parts = (
                    x_log_x(table, left)
                    + x_log_x(table, whole.weight - left)
                    + x_log_x(table, node["weight"] - whole.weight)
                )
                best["charge"], best["split_information"] = (
                    whole.floor,
                    x_log_x(table, node["weight"]) - parts,
                )
