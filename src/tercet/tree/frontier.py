"""The open nodes of one level, and the kernel that takes them a level further.

For each level: move the cases to the children (`moving`) and tally those (`levels`), divide the
`sorted_columns` and search each at every open child (`cuts`, `categories`), and then choose the
children's tests (`splits`). Only the search is worth sharing between threads.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.tree.categories import ContingencyTable, search_categories
from tercet.tree.criteria import GrowthRule
from tercet.tree.cuts import search_cuts
from tercet.tree.history import HistoryPage, record_level
from tercet.tree.kernel_types import as_int64
from tercet.tree.levels import TreeLevel, tally_nodes
from tercet.tree.moving import Moves, move_cases
from tercet.tree.routing import LEAF
from tercet.tree.search import SearchScratch, SplitSearch
from tercet.tree.sorted_columns import SortedColumns, divide_columns, place_columns
from tercet.tree.splits import CodedColumns, choose_tests

MOVE, SEARCH, CHOOSE = 1, 2, 4  # the stages of a level
ALL_STAGES = MOVE | SEARCH | CHOOSE

STATUS = np.dtype([(name, np.int64) for name in ("n_nodes", "n_open", "depth", "first_id")])


class Frontier(NamedTuple):
    level: TreeLevel
    open_nodes: Ints
    sorted_columns: SortedColumns
    moves: Moves
    status: Array  # one STATUS


class LevelSize(NamedTuple):
    """What the next level needs, at most."""

    n_nodes: int
    n_open: int
    n_groups: int
    n_cases: int
    n_copies: int  # of blended cases
    n_entries: int


@kernel
def size_below(nodes: Array, open_nodes: Ints, bounds: Longs) -> LevelSize:
    compile_as_written()
    n_nodes = n_groups = n_cases = n_copies = n_entries = as_int64(0)
    for slot in range(len(open_nodes)):
        node = nodes[open_nodes[slot]]
        if node["column"] != LEAF:
            copies = node["n_blended"] * node["n_branches"]
            cases = node["n_cases"] - node["n_blended"] + copies
            n_nodes += node["n_branches"]
            n_groups += min(cases, node["n_groups"] * node["n_branches"])
            n_cases += cases
            n_copies += copies
    for column in range(bounds.shape[1]):
        n_entries += bounds[len(open_nodes), column] - bounds[0, column] + n_copies
    return LevelSize(n_nodes, min(n_nodes, n_cases // 2), n_groups, n_cases, n_copies, n_entries)


@inlined
def _has_room(size: LevelSize, below: Frontier, search: SplitSearch, page: HistoryPage) -> bool:
    """Without copies, there is always room for the cases and their entries."""
    used = page.used[0]
    return bool(
        size.n_copies == 0
        and size.n_nodes <= min(len(below.level.nodes), len(page.steps) - used["nodes"])
        and size.n_groups <= min(len(below.level.groups), len(page.groups) - used["groups"])
        and size.n_open <= min(len(below.sorted_columns.bounds) - 1, len(search.candidates))
        and size.n_cases <= len(page.listed) - used["listed"]
    )


@kernel
def descend(
    above: Frontier,
    below: Frontier,
    stages: int,
    budget: int,
    columns: Longs,
    n_numeric: int,
    rule: GrowthRule,
    coded: CodedColumns,
    amounts: Floats | None,
    search: SplitSearch,
    page: HistoryPage,
    scratch: SearchScratch,
    table: ContingencyTable | None,
) -> int:
    """Do these stages of the level below `above`, for `columns`, whose numeric ones come first.

    While a `budget` of entries lasts and there is room, go on to further levels, each in the
    arrays of the one before the last. Returns the number of levels.
    """
    compile_as_written()
    n_levels = 0
    while True:
        parents, status = above.open_nodes[: above.status[0]["n_open"]], below.status[0]
        level, divided = below.level, below.sorted_columns
        if stages & MOVE:
            status["depth"] = above.status[0]["depth"] + 1
            if len(parents):  # the root has none, and comes with its cases and entries
                first_id = above.status[0]["first_id"]
                status["n_nodes"] = move_cases(above.level, parents, first_id, above.moves, level)
                size = size_below(above.level.nodes, parents, above.sorted_columns.bounds)
                place_columns(above.sorted_columns, len(parents), size.n_copies, divided)
            may_split = status["depth"] < rule.max_depth
            status["n_open"] = tally_nodes(
                level, status["n_nodes"], rule, amounts, may_split, below.open_nodes
            )
        children = below.open_nodes[: status["n_open"]]
        if stages & SEARCH:
            divide_columns(
                columns,
                above.sorted_columns,
                above.level.nodes,
                parents,
                above.moves,
                level.nodes,
                divided,
                scratch.spare,
                scratch.varying,
                scratch.ends,
            )
            numeric, categorical = columns[:n_numeric], columns[n_numeric:]
            search_cuts(numeric, divided, level, children, rule, search, scratch, amounts)
            if table is not None:
                search_categories(
                    categorical, divided, level, children, rule, search, scratch, table
                )
        if stages & CHOOSE:
            branches, found = below.moves.branch, search.candidates
            choose_tests(
                divided, level, children, rule, found, coded, scratch, table, branches, page
            )
            status["first_id"] = record_level(level, status["n_nodes"], page, amounts)
        n_levels += 1
        if budget <= 0:
            return n_levels
        size = size_below(level.nodes, children, divided.bounds)
        budget -= size.n_entries + size.n_open * len(columns)
        if size.n_nodes == 0 or not _has_room(size, above, search, page):
            return n_levels
        above, below = below, above
