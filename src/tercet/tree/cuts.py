"""The best cut of each numeric column at each open node."""

import math
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.jit import inlined, kernel
from tercet.tree.criteria import J48_TOLERANCE, Rule, impurity, term, x_log_x
from tercet.tree.levels import Level, weight_of
from tercet.tree.lists import CASE, Lists, Segment, next_cell, row_at, segment_at

NO_SPLIT = -math.inf  # in place of a gain

CANDIDATE = np.dtype(
    [
        ("gain", np.float64),  # times the node's weight, as are the next two
        ("charge", np.float64),  # what C4.5 takes off the gain for the cuts that it tried
        ("split_information", np.float64),
        ("n_below", np.int32),  # cases with a value below the cut
        ("blanks_left", np.int16),
        ("standing", np.int16),  # in C4.5's choice
    ]
)
TRIED = np.dtype(
    [
        ("gain", np.float64),
        ("slot", np.int32),
        ("column", np.int32),
        ("row_below", np.int32),
        ("row_above", np.int32),
        ("blanks_left", np.int32),
    ]
)


class Search(NamedTuple):
    """What the search of one level finds."""

    open_nodes: Ints
    candidates: Array  # CANDIDATE, by column and slot
    to_beat: Floats  # by slot, the best gain so far. It only saves work, so threads may race
    average_gain: Floats  # by slot, for C4.5
    tried: Array  # TRIED: every cut, if the rule is exhaustive


class Tallies(NamedTuple):
    """Room for a weight for each of a node's classes."""

    left: Floats
    blank: Floats
    total: Floats


class _Sides(NamedTuple):
    """What the two sides of a cut share out, and the least that each may have."""

    n_cases: int
    weight: float
    impurity: float
    min_weight: float


@inlined
def _add_classes(entries: Longs, level: Level, first_group: int, sign: float, out: Floats) -> float:
    """Add or subtract the entries' class weights, and return their sum."""
    place, total = np.int64(0), 0.0
    while place < len(entries):
        place, group, weight = next_cell(
            entries, place, level.groups, level.case_group, level.case_weight
        )
        out[np.uint32(group - first_group)] += sign * weight
        total += weight
    return total


@inlined
def _count_cuts(segment: Segment, case_weight: Floats, sides: _Sides) -> int:
    """The cuts that leave enough weight on both sides."""
    known = segment.entries[: len(segment.entries) - segment.n_blank]
    least, most = sides.min_weight, sides.weight - sides.min_weight
    count, weight, previous = 0, 0.0, 0
    for place in range(segment.n_lower):
        count += (known[place] >> 32 != previous) & (weight >= least) & (weight <= most)
        previous = known[place] >> 32
        weight += weight_of(case_weight, known[place] & CASE)
    if segment.n_common:
        count += least <= weight <= most
        weight = 0.0
        for place in range(len(known) - 1, segment.n_lower - 1, -1):
            count += (known[place] >> 32 != previous) & (weight >= least) & (weight <= most)
            previous = known[place] >> 32
            weight += weight_of(case_weight, known[place] & CASE)
        count += least <= weight <= most
    return count


@inlined
def _skip_two_classes(
    entries: Longs, place: int, case_weight: Floats, second: int, tallies: Tallies, bar: float
) -> int:
    """Move entries to the left as far as the next cut whose chi-square could reach `bar`.

    Cases from `second` on are of the second class. With `excess` the left side's weight of that
    class beyond its due, a cut passes if `excess^2 / (left weight * right weight) >= bar`.
    """
    total = tallies.total[0] + tallies.total[1]
    share = tallies.total[1] / total
    left, left_second = tallies.left[0] + tallies.left[1], tallies.left[1]
    entry = entries[np.uint32(place)]
    while True:
        weight = weight_of(case_weight, entry & CASE)
        left += weight
        left_second += weight * (entry & CASE >= second)
        place += 1
        if place == len(entries):
            break
        last, entry = entry, entries[np.uint32(place)]
        excess = left_second - share * left
        if (last ^ entry > CASE) | (last ^ entry < 0):
            if excess * excess >= bar * left * (total - left):
                break
    tallies.left[0], tallies.left[1] = left - left_second, left_second
    return place


@inlined
def _chi_square_bar(rule: Rule, total: Floats, gain: float) -> float:
    """The bar for `gain`: chi-square is proportional to Gini gain, and bounds information gain."""
    weight = total[0] + total[1]
    scale = math.log(2) * total[0] * total[1] / (weight * weight) if rule.entropy else 0.5
    return float(max(gain, 0.0) * scale / weight)


@inlined
def _sum_terms(rule: Rule, tallies: Tallies, n_classes: int) -> tuple[float, float, float]:
    """The left side's weight, and the sums of the classes' terms on the left and on the right."""
    weight = left = right = 0.0
    for label in range(n_classes):
        weight += tallies.left[label]
        left += term(rule, tallies.left[label])
        right += term(rule, tallies.total[label] - tallies.left[label])
    return weight, left, right


@kernel
def search_cuts(
    columns: Longs, lists: Lists, level: Level, rule: Rule, search: Search, tallies: Tallies
) -> None:
    """Fill in these columns' candidates."""
    n_tried = 0
    for column in columns:
        for slot in range(len(search.open_nodes)):
            best = search.candidates[column, slot]
            best["gain"], best["n_below"], best["charge"] = NO_SPLIT, 0, 0.0
            if lists.bounds[column, slot] == lists.bounds[column, slot + 1]:
                continue
            node = level.nodes[search.open_nodes[slot]]
            first_group, n_classes = np.int64(node["first_group"]), np.int64(node["n_groups"])
            segment = segment_at(lists, column, slot, np.int64(node["n_cases"]))
            n_listed = len(segment.entries) - segment.n_blank
            tolerance = rule.tolerance * node["weight"]
            for label in range(n_classes):
                tallies.blank[label] = 0.0
            blank_weight = _add_classes(
                segment.entries[n_listed:], level, first_group, 1.0, tallies.blank
            )
            terms = 0.0
            for label in range(n_classes):
                tallies.total[label] = (
                    level.groups[first_group + label]["weight"]
                    - tallies.blank[label] * rule.multiway
                )
                terms += term(rule, tallies.total[label])
            weight = node["weight"] - blank_weight * rule.multiway
            least = rule.min_branch_weight
            if rule.gain_ratio:
                tenth = 0.1 * weight / len(tallies.total)
                least = least if tenth <= least else min(tenth, 25.0) - J48_TOLERANCE
            sides = _Sides(
                node["n_cases"] - segment.n_blank * rule.multiway,
                weight,
                impurity(rule, weight, terms),
                least,
            )
            floor = search.to_beat[slot] - 8 * tolerance
            if rule.gain_ratio:
                n_cuts = _count_cuts(segment, level.case_weight, sides)
                if n_cuts == 0:
                    continue
                floor = best["charge"] = math.log2(n_cuts)
            second = level.groups[first_group]["stop_case"]
            best_gain, best_weight = NO_SPLIT, 0.0

            for blanks_left in range(2 if segment.n_blank and not rule.multiway else 1):
                for upper in range(0 if segment.n_lower else 1, 2 if segment.n_common else 1):
                    if upper:
                        entries = segment.entries[segment.n_lower : n_listed]
                        n_before = segment.n_lower + segment.n_common
                        for label in range(n_classes):
                            tallies.left[label] = level.groups[first_group + label][
                                "weight"
                            ] - tallies.blank[label] * (1 - blanks_left)
                        _add_classes(entries, level, first_group, -1.0, tallies.left)
                    else:
                        entries, n_before = segment.entries[: segment.n_lower], 0
                        for label in range(n_classes):
                            tallies.left[label] = tallies.blank[label] * blanks_left
                    n_extra = segment.n_blank * blanks_left
                    # Cuts after this many cases leave too few on the right.
                    last = min(
                        len(entries), sides.n_cases - rule.min_branch_rows - n_before - n_extra
                    )
                    place = np.int64(0)
                    left_weight, left_terms, right_terms = _sum_terms(rule, tallies, n_classes)
                    while place <= last:
                        n_below = n_before + place
                        right_weight = weight - left_weight
                        if (
                            n_below
                            and n_below + n_extra >= rule.min_branch_rows
                            and min(left_weight, right_weight) >= least
                        ):
                            gain = (
                                sides.impurity
                                - impurity(rule, left_weight, left_terms)
                                - impurity(rule, right_weight, right_terms)
                            )
                            if gain >= best_gain - tolerance and (
                                gain > best_gain + tolerance or n_below < best["n_below"]
                            ):
                                best_gain, best_weight = gain, left_weight
                                best["n_below"], best["blanks_left"] = n_below, blanks_left
                            if rule.exhaustive:
                                cut = search.tried[n_tried]
                                cut["gain"], cut["slot"], cut["column"], cut["blanks_left"] = (
                                    gain,
                                    slot,
                                    column,
                                    blanks_left,
                                )
                                cut["row_below"] = row_at(
                                    segment, level.case_row, lists.common_row[column], n_below - 1
                                )
                                cut["row_above"] = row_at(
                                    segment, level.case_row, lists.common_row[column], n_below
                                )
                                n_tried += 1
                        if place == len(entries):
                            break
                        rank = entries[np.uint32(place)] >> 32
                        if last < len(entries) and entries[last] >> 32 == rank:
                            break
                        if n_classes == 2 and not rule.exhaustive:
                            bar = _chi_square_bar(
                                rule, tallies.total, max(floor, best_gain - 2 * tolerance)
                            )
                            place = _skip_two_classes(
                                entries, place, level.case_weight, second, tallies, bar
                            )
                            left_weight, left_terms, right_terms = _sum_terms(
                                rule, tallies, n_classes
                            )
                            continue
                        while place < len(entries) and entries[np.uint32(place)] >> 32 == rank:
                            place, group, moved = next_cell(
                                entries, place, level.groups, level.case_group, level.case_weight
                            )
                            label = np.uint32(group - first_group)
                            left = tallies.left[label]
                            right = tallies.total[label] - left
                            left_terms += term(rule, left + moved) - term(rule, left)
                            right_terms += term(rule, right - moved) - term(rule, right)
                            tallies.left[label] = left + moved
                            left_weight += moved
            best["gain"] = best_gain
            if rule.gain_ratio:
                table = rule.x_log_x
                best["split_information"] = (
                    x_log_x(table, node["weight"])
                    - x_log_x(table, best_weight)
                    - x_log_x(table, weight - best_weight)
                    - x_log_x(table, blank_weight)
                )
            elif best_gain > search.to_beat[slot]:
                search.to_beat[slot] = best_gain
