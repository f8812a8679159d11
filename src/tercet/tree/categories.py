"""The split of each categorical column at each open node: a branch a category, or two subsets."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.criteria import (
    MOST_COPIES,
    MOST_COPIES_A_CASE,
    GrowthRule,
    impurity,
    term,
    x_log_x,
)
from tercet.tree.entries import case_of, entry_of, rank_of
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel, weight_of
from tercet.tree.routing import BLEND, TIE
from tercet.tree.search import NO_SPLIT, SearchScratch, SplitSearch, clear_gains, gain_to_beat
from tercet.tree.shell_sort import shell_sort
from tercet.tree.sorted_columns import Segment, SortedColumns, list_varying, segment_at
from tercet.tree.two_classes import weigh

EXHAUSTIVE_CATEGORIES = 10  # CART tries every subset of this many
ORDERINGS = 8  # beyond that, it orders them by the share of each of this many heaviest classes

COMMON = -1  # in place of a first entry
_PLACE_BITS = 21  # of a sort key; the rest hold a share

_CATEGORY = np.dtype(
    [
        ("weight", np.float64),
        ("first_cell", np.int32),
        ("stop_cell", np.int32),
        ("first_entry", np.int32),
        ("n_cases", np.int32),
        ("side", np.int32),  # in the subset being tried
        ("branch", np.int32),
    ]
)
_CELL = np.dtype([("weight", np.float64), ("label", np.int64)])


class ContingencyTable(NamedTuple):
    """Room for a node's categories, ascending with blanks last, and for their class weights."""

    categories: Array  # _CATEGORY
    cells: Array  # _CELL
    order: Longs

    @classmethod
    def empty(cls, n_categories: int, n_classes: int, n_cases: int) -> ContingencyTable:
        n_cells = min((n_categories + 1) * n_classes, 2 * n_cases) + n_classes
        categories, order = (
            np.empty(n_categories + 1, _CATEGORY),
            np.empty(n_categories + 1, np.int64),
        )
        return cls(categories, np.empty(n_cells, _CELL), order)


@inlined
def _add_cell(table: ContingencyTable, n_cells: int, group: int, weight: float) -> int:
    """The commonest category, whose cells come first, has what the others leave."""
    cell = table.cells[np.uint32(n_cells)]
    cell["label"], cell["weight"] = group, weight
    table.cells[np.uint32(group)]["weight"] -= weight
    return n_cells + 1


@inlined
def _tabulate_category(
    entries: Longs, category: Record, level: TreeLevel, groups: Array, table: ContingencyTable
) -> None:
    """Add a cell for each class of the category that starts at its `first_entry`."""
    start = place = as_int64(category["first_entry"])
    rank, n_cells, total = rank_of(entries[start]), as_int64(category["first_cell"]), 0.0
    if len(groups) == 2:
        while place < len(entries) and rank_of(entries[np.uint32(place)]) == rank:
            place += 1
        total, part = weigh(entries, start, place - start, level, as_int64(groups[0]["stop_case"]))
        n_cells = _add_cell(table, n_cells, as_int64(0), total - part)
        n_cells = _add_cell(table, n_cells, as_int64(1), part)
    while place < len(entries) and rank_of(entries[np.uint32(place)]) == rank:
        group, weight = as_int64(level.case_group[case_of(entries[np.uint32(place)])]), 0.0
        next_class = entry_of(rank, as_int64(groups[np.uint32(group)]["stop_case"]))
        while place < len(entries) and entries[np.uint32(place)] < next_class:
            weight += weight_of(level.case_weight, case_of(entries[np.uint32(place)]))
            place += 1
        n_cells, total = _add_cell(table, n_cells, group, weight), total + weight
    category["stop_cell"], category["weight"], category["n_cases"] = n_cells, total, place - start


@inlined
def _tabulate(segment: Segment, level: TreeLevel, groups: Array, table: ContingencyTable) -> int:
    """Fill `table`, and count its categories."""
    compile_as_written()
    entries, place, count, n_cells = segment.entries, 0, 0, len(groups)
    common, common_weight = -1, 0.0
    for label in range(len(groups)):
        table.cells[label]["label"], table.cells[label]["weight"] = label, groups[label]["weight"]
        common_weight += groups[label]["weight"]
    while True:
        if place == segment.n_lower and segment.n_common:
            common, count = count, count + 1
        if place == len(entries):
            break
        category = table.categories[count]
        category["first_entry"], category["first_cell"] = place, n_cells
        _tabulate_category(entries, category, level, groups, table)
        place, n_cells = place + category["n_cases"], category["stop_cell"]
        common_weight -= category["weight"]
        count += 1
    if segment.n_common:
        category = table.categories[common]
        category["first_entry"], category["n_cases"] = COMMON, segment.n_common
        category["first_cell"], category["stop_cell"] = 0, len(groups)
        category["weight"] = common_weight
    return count


@inlined
def _score_multiway(
    known: Array, cells: Array, rule: GrowthRule, total: Floats
) -> tuple[float, float]:
    """The gain, and the branches' sum of weight times its logarithm."""
    compile_as_written()
    for label in range(len(total)):
        total[label] = 0.0
    weight = remaining = spread = 0.0
    n_heavy = 0
    for place in range(len(known)):
        category, terms = known[place], 0.0
        for cell in range(category["first_cell"], category["stop_cell"]):
            terms += term(rule, cells[cell]["weight"])
            total[cells[cell]["label"]] += cells[cell]["weight"]
        own = x_log_x(rule.x_log_x, category["weight"])
        remaining += own - terms
        spread += own
        weight += category["weight"]
        n_heavy += category["weight"] >= rule.min_branch_weight
        category["branch"] = place
    terms = 0.0
    for label in range(len(total)):
        terms += term(rule, total[label])
    return impurity(rule, weight, terms) - remaining if n_heavy > 1 else NO_SPLIT, spread


@inlined
def _sort_key(share: float, place: int) -> int:
    """Sorts by the share, rounded so that equal ones tie, and then by the category's place."""
    return int(share * 2.0**36 + 0.5) << _PLACE_BITS | place


@inlined
def _place_in(sort_key: int) -> int:
    return sort_key & (1 << _PLACE_BITS) - 1


@inlined
def _order_by_share(categories: Array, cells: Array, label: int, order: Longs) -> None:
    compile_as_written()
    for place in range(len(categories)):
        category, share = categories[place], 0.0
        for cell in range(category["first_cell"], category["stop_cell"]):
            if cells[cell]["label"] == label and cells[cell]["weight"] > 0:
                share = cells[cell]["weight"] / max(category["weight"], cells[cell]["weight"])
        order[place] = _sort_key(share, as_int64(place))
    shell_sort(order)


@inlined
def _take_heaviest(weights: Floats) -> int:
    heaviest = 0
    for label in range(len(weights)):
        if weights[label] > weights[heaviest] * (1 + TIE):
            heaviest = label
    weights[heaviest] = 0.0
    return heaviest


@inlined
def _flipped_at(step: int, order: Longs, exhaustive: bool) -> int:
    """The category that changes side at `step`: by Gray code, or the next in order."""
    if not exhaustive:
        return _place_in(order[step - 1])
    place = 0
    while not step >> place & 1:
        place += 1
    return place


@inlined
def _best_subset(
    table: ContingencyTable,
    count: int,
    groups: Array,
    tolerance: float,
    rule: GrowthRule,
    scratch: SearchScratch,
) -> float:
    """Set each category's branch, and return the gain."""
    compile_as_written()
    categories, order, left = table.categories[:count], table.order[:count], scratch.near
    unused = scratch.total[: len(groups)]
    weight, terms, n_cases = 0.0, 0.0, 0
    for label in range(len(groups)):
        unused[label] = groups[label]["weight"]
        weight += unused[label]
        terms += term(rule, unused[label])
    for place in range(count):
        n_cases += categories[place]["n_cases"]
    before, best = impurity(rule, weight, terms), NO_SPLIT
    # With two classes and no least size of a branch, the best subset is a run of one ordering.
    ordering_is_exact = (
        len(groups) == 2 and rule.min_branch_rows == 1 and rule.min_branch_weight <= 0
    )
    exhaustive = count <= (3 if ordering_is_exact else EXHAUSTIVE_CATEGORIES)

    for _ in range(1 if exhaustive or len(groups) == 2 else min(len(groups), ORDERINGS)):
        if not exhaustive:
            _order_by_share(categories, table.cells, _take_heaviest(unused), order)
        for label in range(len(groups)):
            left[label] = 0.0
        for place in range(count):
            categories[place]["side"] = 1
        left_weight, left_terms, right_terms, n_left, best_step = 0.0, 0.0, terms, 0, 0
        for step in range(1, 1 << count - 1 if exhaustive else count):
            category = categories[_flipped_at(step, order, exhaustive)]
            sign = 2 * category["side"] - 1
            category["side"] ^= 1
            for cell in range(category["first_cell"], category["stop_cell"]):
                label, moved = table.cells[cell]["label"], sign * table.cells[cell]["weight"]
                right = groups[label]["weight"] - left[label]
                left_terms += term(rule, left[label] + moved) - term(rule, left[label])
                right_terms += term(rule, right - moved) - term(rule, right)
                left[label] += moved
            left_weight += sign * category["weight"]
            n_left += sign * category["n_cases"]
            right_weight = weight - left_weight
            if (
                min(n_left, n_cases - n_left) >= rule.min_branch_rows
                and min(left_weight, right_weight) >= rule.min_branch_weight
            ):
                gain = (
                    before
                    - impurity(rule, left_weight, left_terms)
                    - impurity(rule, right_weight, right_terms)
                )
                if gain > best + tolerance:
                    best, best_step = gain, step
        if best_step:
            for place in range(count):
                categories[place]["branch"] = 1
            for step in range(1, best_step + 1):
                categories[_flipped_at(step, order, exhaustive)]["branch"] ^= 1
    for place in range(count - 1, -1, -1):  # the first category takes the first branch
        categories[place]["branch"] ^= categories[0]["branch"]
    return best


@subroutine
def split_categories(
    segment: Segment,
    level: TreeLevel,
    node: Record,
    rule: GrowthRule,
    table: ContingencyTable,
    scratch: SearchScratch,
) -> tuple[float, float, int]:
    """Tabulate and set each category's branch. Returns the gain, split information and count."""
    compile_as_written()
    groups = level.groups[node["first_group"] : node["first_group"] + node["n_groups"]]
    count = _tabulate(segment, level, groups, table)
    if not rule.multiway:
        return _best_subset(table, count, groups, node["tolerance"], rule, scratch), 0.0, count
    known = table.categories[: count - (segment.n_blank > 0)]
    if segment.n_blank * len(known) > max(MOST_COPIES, MOST_COPIES_A_CASE * node["n_cases"]):
        return NO_SPLIT, 0.0, count
    gain, spread = _score_multiway(known, table.cells, rule, scratch.total[: len(groups)])
    if segment.n_blank:
        table.categories[count - 1]["branch"] = BLEND
        spread += x_log_x(rule.x_log_x, table.categories[count - 1]["weight"])
    return gain, x_log_x(rule.x_log_x, node["weight"]) - spread, count


@inlined
def search_categories(
    columns: Longs,
    sorted_columns: SortedColumns,
    level: TreeLevel,
    open_nodes: Ints,
    rule: GrowthRule,
    search: SplitSearch,
    scratch: SearchScratch,
    table: ContingencyTable,
) -> None:
    """Fill in these columns' candidates. They come in the order in which they win ties."""
    compile_as_written()
    for slot in range(len(open_nodes)):
        node, candidates, to_beat = level.nodes[open_nodes[slot]], search.candidates[slot], NO_SPLIT
        clear_gains(candidates, columns)
        n_varying = list_varying(sorted_columns, slot, columns, scratch.varying)
        for column in scratch.varying[:n_varying]:
            segment = segment_at(sorted_columns, slot, column, as_int64(node["n_cases"]))
            best = candidates[column]
            best["charge"], best["n_below"] = 0.0, 0
            best["gain"], best["split_information"], _ = split_categories(
                segment, level, node, rule, table, scratch
            )
            to_beat = gain_to_beat(to_beat, best["gain"], node, rule)
            if to_beat > node["impurity"]:
                break
