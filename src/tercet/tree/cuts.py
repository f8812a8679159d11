"""The best cut of each numeric column at each open node. `sweeps` says how cuts are tried."""

import math

import numpy as np

from tercet.arrays import Floats, Ints, Longs
from tercet.numerics.hints import compile_apart, compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.criteria import J48_TOLERANCE, GrowthRule, impurity, term, x_log_x
from tercet.tree.entries import case_of, rank_of
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel, weight_of
from tercet.tree.many_classes import sweep_many_classes
from tercet.tree.search import NO_SPLIT, SearchScratch, SplitSearch, clear_gains, gain_to_beat
from tercet.tree.sorted_columns import Segment, SortedColumns, list_varying, segment_at
from tercet.tree.sweeps import CutCases, Sweep
from tercet.tree.two_classes import sweep_two_classes, weigh


@inlined
def _cut_cases(class_weights: Floats, n_cases: int, node: Record, rule: GrowthRule) -> CutCases:
    compile_as_written()
    weight = terms = 0.0
    for label in range(len(class_weights)):
        weight += class_weights[label]
        terms += term(rule, class_weights[label])
    least, tenth = rule.min_branch_weight, 0.1 * weight / rule.n_classes  # of the average class
    if rule.gain_ratio and tenth > least:
        least = min(tenth, 25.0) - J48_TOLERANCE
    before = impurity(rule, weight, terms)
    share, tolerance = class_weights[1] / weight, node["tolerance"]
    bar_per_gain = (math.log(2) * share * (1 - share) if rule.entropy else 0.5) / weight
    return CutCases(
        class_weights, n_cases, weight, terms, before, least, tolerance, share, bar_per_gain
    )


@inlined
def _weigh_blanks(
    segment: Segment, level: TreeLevel, n_classes: int, second: int, scratch: SearchScratch
) -> None:
    """Set the class weights of the blanks, and of the other cases."""
    compile_as_written()
    entries, n_known = segment.entries, len(segment.entries) - segment.n_blank
    if n_classes == 2:
        both, part = weigh(entries, n_known, segment.n_blank, level, second)
        scratch.blank[0], scratch.blank[1] = both - part, part
    else:
        for label in range(n_classes):
            scratch.blank[label] = 0.0
        for place in range(n_known, len(entries)):
            case = case_of(entries[np.uint32(place)])
            scratch.blank[np.uint32(level.case_group[case])] += weight_of(level.case_weight, case)
    for label in range(n_classes):
        scratch.known[label] = scratch.total[label] - scratch.blank[label]


@inlined
def _count_cuts(segment: Segment, level: TreeLevel, weight: float, least: float) -> int:
    """The cuts that leave `least` weight on both sides: all, less those too near either end."""
    known = segment.entries[: len(segment.entries) - segment.n_blank]
    if weight < 2 * least or len(known) == 0:
        return 0
    count, common_weight = 0, 0.0
    for place in range(len(known) - 1):
        count += rank_of(known[place]) != rank_of(known[place + 1])
    if segment.n_common:
        count += 1
        common_weight = weight - weigh(known, as_int64(0), len(known), level, as_int64(0))[0]
    for step in (1, -1):
        place, passed, previous = 0 if step == 1 else len(known) - 1, 0.0, 0
        common_at, common_ahead = segment.n_lower - (step == -1), segment.n_common > 0
        while passed < least and (common_ahead or 0 <= place < len(known)):
            if common_ahead and place == common_at:
                rank, added, common_ahead = 0, common_weight, False
            else:
                rank = rank_of(known[place])
                added = weight_of(level.case_weight, case_of(known[place]))
                place += step
            count -= passed > 0 and rank != previous
            passed, previous = passed + added, rank
    return count


@inlined
def _sweep_of(
    segment: Segment, from_bottom: bool, blanks_left: bool, multiway: bool, tried: Floats
) -> Sweep:
    """From the top, blanks that go right are simply the first entries to move."""
    entries, n_lower, n_common, n_blank = segment
    if from_bottom:
        n_near = n_blank * blanks_left
        return Sweep(
            entries[:n_lower], as_int64(1), n_lower, as_int64(0), n_near, blanks_left, tried
        )
    stop = len(entries) - n_blank * (multiway or blanks_left)
    upper, n_moves = entries[np.uint32(n_lower) : np.uint32(stop)], stop - n_lower - (n_common == 0)
    return Sweep(upper, as_int64(-1), n_moves, stop + n_common, as_int64(0), blanks_left, tried)


@inlined
def _split_information(table: Floats, left: float, known: float, total: float) -> float:
    """The entropy of the two sides and the blanks."""
    parts = x_log_x(table, left) + x_log_x(table, known - left) + x_log_x(table, total - known)
    return x_log_x(table, total) - parts


@subroutine
def search_cuts(
    columns: Longs,
    sorted_columns: SortedColumns,
    level: TreeLevel,
    open_nodes: Ints,
    rule: GrowthRule,
    search: SplitSearch,
    scratch: SearchScratch,
    amounts: Floats | None,
) -> None:
    """Fill in these columns' candidates. They come in the order in which they win ties."""
    compile_apart()
    for slot in range(len(open_nodes)):
        node, candidates = level.nodes[open_nodes[slot]], search.candidates[slot]
        n_cases, n_classes = as_int64(node["n_cases"]), as_int64(node["n_groups"])
        groups = level.groups[node["first_group"] :]
        for label in range(n_classes):
            scratch.total[label] = groups[label]["weight"]
        second, to_beat = as_int64(groups[0]["stop_case"]), NO_SPLIT
        every_case = _cut_cases(scratch.total[:n_classes], n_cases, node, rule)
        clear_gains(candidates, columns)

        n_varying = list_varying(sorted_columns, slot, columns, scratch.varying)
        for column in scratch.varying[:n_varying]:
            segment, cases = segment_at(sorted_columns, slot, column, n_cases), every_case
            if segment.n_blank:
                _weigh_blanks(segment, level, n_classes, second, scratch)
                if rule.multiway:
                    known, n_known = scratch.known[:n_classes], n_cases - segment.n_blank
                    cases = _cut_cases(known, n_known, node, rule)
            best, useful, charge = candidates[np.uint32(column)], to_beat, 0.0
            if rule.gain_ratio:
                n_cuts = _count_cuts(segment, level, cases.weight, cases.min_weight)
                if n_cuts == 0:
                    continue
                charge = math.log2(n_cuts) if rule.threshold_penalty else 0.0
                useful = NO_SPLIT if rule.exhaustive else charge

            # CART tries the blanks on the right, and then on the left.
            n_sweeps = 4 if segment.n_blank and not rule.multiway else 1 + (segment.n_lower > 0)
            for turn in range(n_sweeps):
                tried = search.tried[np.uint32(column), turn // 2, np.uint32(node["first_case"]) :]
                sweep = _sweep_of(segment, turn % 2 == 1, turn >= 2, rule.multiway, tried)
                if sweep.n_moves <= 0:
                    continue
                if amounts is None:  # noqa: SIM102  (on its own, this test is settled in compiling)
                    if n_classes > 2:
                        useful = sweep_many_classes(
                            sweep, cases, level, rule, scratch, useful, best
                        )
                        continue
                blank = scratch.blank
                useful = sweep_two_classes(sweep, cases, blank, level, second, rule, useful, best)

            if best["gain"] == NO_SPLIT:
                continue
            if rule.gain_ratio:
                best["charge"] = charge
                best["split_information"] = _split_information(
                    rule.x_log_x, best["left_weight"], cases.weight, node["weight"]
                )
            to_beat = gain_to_beat(to_beat, best["gain"], node, rule)
            if to_beat > node["impurity"]:
                break
