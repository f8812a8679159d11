"""The split of each categorical column at each open node: a branch a category, or two subsets."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel, subroutine
from tercet.tree.criteria import GrowthRule, impurity, term, x_log_x
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel
from tercet.tree.routing import BLEND, TIE
from tercet.tree.search import NO_SPLIT, ClassTotals, SplitSearch, announce, begin
from tercet.tree.sorted_columns import Segment, SortedColumns, next_cell, segment_at
from tercet.tree.sorting import shell_sort

EXHAUSTIVE_CATEGORIES = 10  # CART tries every subset of this many
ORDERINGS = 8  # beyond that, it orders them by the share of each of this many heaviest classes
# A test that would copy blank rows more often than this, in all and for each case, is not tried.
MOST_COPIES, MOST_COPIES_A_CASE = 2**20, 32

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
        n_cells = min((n_categories + 1) * n_classes, n_cases) + n_classes
        categories, order = (
            np.empty(n_categories + 1, _CATEGORY),
            np.empty(n_categories + 1, np.int64),
        )
        return cls(categories, np.empty(n_cells, _CELL), order)


@inlined
def _tabulate(
    segment: Segment, level: TreeLevel, groups: Array, first_group: int, table: ContingencyTable
) -> int:
    """Fill `table`, and count its categories. The commonest has the first cells."""
    compile_as_written()
    entries, place, count, n_cells = segment.entries, as_int64(0), 0, len(groups)
    common, common_weight = -1, 0.0
    for label in range(len(groups)):
        table.cells[label]["label"], table.cells[label]["weight"] = label, groups[label]["weight"]
        common_weight += groups[label]["weight"]
    while True:
        if place == segment.n_lower and segment.n_common:
            common, count = count, count + 1
        if place == len(entries):
            break
        category, rank, total = table.categories[count], entries[place] >> 32, 0.0
        category["first_entry"], category["first_cell"] = place, n_cells
        while place < len(entries) and entries[np.uint32(place)] >> 32 == rank:
            place, group, weight = next_cell(
                entries, place, level.groups, level.case_group, level.case_weight
            )
            cell = table.cells[np.uint32(n_cells)]
            cell["label"], cell["weight"] = group - first_group, weight
            table.cells[np.uint32(group - first_group)]["weight"] -= weight
            total += weight
            n_cells += 1
        category["stop_cell"], category["weight"] = n_cells, total
        category["n_cases"] = place - category["first_entry"]
        common_weight -= total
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
def _order_by_share(categories: Array, cells: Array, label: int, order: Longs) -> None:
    compile_as_written()
    for place in range(len(categories)):
        category, share = categories[place], 0.0
        for cell in range(category["first_cell"], category["stop_cell"]):
            if cells[cell]["label"] == label and cells[cell]["weight"] > 0:
                share = cells[cell]["weight"] / max(category["weight"], cells[cell]["weight"])
        order[place] = int(share * 2.0**36 + 0.5) << _PLACE_BITS | place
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
        return int(order[step - 1] & (1 << _PLACE_BITS) - 1)
    place = 0
    while not step >> place & 1:
        place += 1
    return place


@subroutine
def _best_subset(
    table: ContingencyTable, count: int, groups: Array, rule: GrowthRule, totals: ClassTotals
) -> float:
    """Set each category's branch, and return the gain."""
    compile_as_written()
    categories, order, left = table.categories[:count], table.order[:count], totals.left
    unused = totals.total[: len(groups)]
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
                if gain > best + rule.tolerance * weight:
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
    sorted_columns: SortedColumns,
    column: int,
    slot: int,
    level: TreeLevel,
    node: Record,
    rule: GrowthRule,
    table: ContingencyTable,
    totals: ClassTotals,
) -> tuple[float, float, int]:
    """Tabulate and set each category's branch. Returns the gain, split information and count."""
    compile_as_written()
    segment = segment_at(sorted_columns, column, slot, as_int64(node["n_cases"]))
    groups = level.groups[node["first_group"] : node["first_group"] + node["n_groups"]]
    count = _tabulate(segment, level, groups, as_int64(node["first_group"]), table)
    if not rule.multiway:
        return _best_subset(table, count, groups, rule, totals), 0.0, count
    known = table.categories[: count - (segment.n_blank > 0)]
    if segment.n_blank * len(known) > max(MOST_COPIES, MOST_COPIES_A_CASE * node["n_cases"]):
        return NO_SPLIT, 0.0, count
    gain, spread = _score_multiway(known, table.cells, rule, totals.total[: len(groups)])
    if segment.n_blank:
        table.categories[count - 1]["branch"] = BLEND
        spread += x_log_x(rule.x_log_x, table.categories[count - 1]["weight"])
    return gain, x_log_x(rule.x_log_x, node["weight"]) - spread, count


@kernel
def search_categories(
    columns: Longs,
    sorted_columns: SortedColumns,
    level: TreeLevel,
    rule: GrowthRule,
    search: SplitSearch,
    table: ContingencyTable,
    totals: ClassTotals,
) -> None:
    """Fill in these columns' candidates."""
    for column in columns:
        for slot in range(len(search.open_nodes)):
            if not begin(search, sorted_columns.bounds, column, slot):
                continue
            node, best = level.nodes[search.open_nodes[slot]], search.candidates[column, slot]
            best["gain"], best["split_information"], _ = split_categories(
                sorted_columns, column, slot, level, node, rule, table, totals
            )
            announce(search, column, node, rule)
