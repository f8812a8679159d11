"""The one grower. It splits all the nodes of a depth together, with the columns on threads.

For each level: search every column at every open node (`cuts`, `categories`), choose the tests
(`splits`), move the cases to the children (`levels`), and divide the `sorted_columns`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Ints, Longs
from tercet.runtime import progress
from tercet.runtime.threads import run_all
from tercet.tree.categories import ContingencyTable, search_categories
from tercet.tree.criteria import GrowthRule
from tercet.tree.cuts import search_cuts
from tercet.tree.drafts import TreeDraft
from tercet.tree.history import History
from tercet.tree.levels import (
    Moves,
    TreeLevel,
    count_children,
    move_in_many,
    move_in_two,
    tally_nodes,
)
from tercet.tree.search import ClassTotals, SplitSearch
from tercet.tree.sorted_columns import SortedColumns, divide_columns
from tercet.tree.sorting import KeySource, gather_keys, sort_columns
from tercet.tree.splits import LISTED, apply_categories, choose_tests
from tercet.tree.training_rows import TrainingRows

_THREAD_ENTRIES = 30_000  # less work than this is done before another thread has woken
_TASK_ENTRIES = 2_000_000  # Ctrl-C is heard between tasks
_ENTRIES_A_SEGMENT = 8  # take as long as starting on one column at one node
_CROWDED_CASES = 2**17  # see `_descend`


class SearchScratch(NamedTuple):
    """One thread's scratch arrays."""

    spare: Longs
    totals: ClassTotals
    table: ContingencyTable

    @classmethod
    def empty(cls, training: TrainingRows) -> SearchScratch:
        n_rows, n_classes = len(training.rows), training.n_classes
        totals = ClassTotals(*np.empty((3, n_classes + 16))[:, :n_classes])  # a cache line apart
        table = ContingencyTable.empty(int(training.n_categories.max(initial=2)), n_classes, n_rows)
        return cls(np.empty(n_rows, np.int64), totals, table)


class Columns(NamedTuple):
    """One task's columns."""

    both: Longs
    numeric: Longs
    categorical: Longs


class Frontier(NamedTuple):
    """Open nodes of one level, with all that is known of them."""

    level: TreeLevel
    first_id: int  # of the level's nodes, in the history
    depth: int
    open_nodes: Ints
    sorted_columns: SortedColumns
    branches: Ints  # of the level's cases, once the tests are chosen

    def part(self, start: int, stop: int) -> Frontier:
        sorted_columns = self.sorted_columns._replace(
            bounds=self.sorted_columns.bounds[:, start : stop + 1].copy()
        )
        return self._replace(open_nodes=self.open_nodes[start:stop], sorted_columns=sorted_columns)


type Watcher = Callable[[Frontier, SplitSearch], None]
type Filler = Callable[[Longs, SearchScratch], None]


class Grower:
    def __init__(
        self,
        training: TrainingRows,
        rule: GrowthRule,
        max_depth: int | None,
        n_threads: int,
        averaged: Bools | None = None,
        watch: Watcher | None = None,
    ) -> None:
        """`averaged` marks the columns in C4.5's average gain. `watch` sees each search."""
        self.training, self.rule, self.max_depth = training, rule, max_depth
        self.n_threads, self.watch = n_threads, watch
        self.n_columns, self.is_numeric = len(training.n_categories), training.n_categories == 0
        self.averaged = np.ones(self.n_columns, np.bool_) if averaged is None else averaged
        self.history = History()
        self.scratches: list[SearchScratch] = []
        self.tasks: dict[int, list[Columns]] = {}

    def grow(self) -> TreeDraft:
        with progress.task("Growing the tree", None) as task:
            waiting = self._start()
            while waiting:
                task.update(0, f"{self.history.n_nodes:,} nodes")
                waiting += self._descend(waiting.pop())
        return self.history.draft(self.training, self.rule)

    def _start(self) -> list[Frontier]:
        training, rows = self.training, self.training.rows
        root = TreeLevel.empty(1, training.n_classes, 0, weighted=False)._replace(
            case_row=rows,
            case_group=training.labels[rows].astype(np.int32, copy=False),
            case_weight=np.empty(0) if training.weights is None else training.weights[rows],
        )
        root.nodes["n_cases"] = len(rows)
        first_id, open_nodes = self._settle(root, 0)
        if len(open_nodes) == 0:
            return []
        source = KeySource.of(training.matrix, rows)
        sorted_columns = gather_keys(
            source, self.n_threads if training.matrix.size > 4 * _THREAD_ENTRIES else 1
        )

        def sort(columns: Longs, scratch: SearchScratch) -> None:
            sort_columns(source, columns, sorted_columns, scratch.spare)

        frontier = Frontier(root, first_id, 0, open_nodes, sorted_columns, np.empty_like(rows))
        self._split(frontier, 2 * len(sorted_columns.entries), sort)
        return [frontier]

    def _settle(self, level: TreeLevel, depth: int) -> tuple[int, Ints]:
        """Record a new level. Returns its first node's id and its open nodes."""
        open_nodes = np.empty(len(level.nodes), np.int32)
        n_groups, n_open = tally_nodes(level, self.rule, open_nodes)
        first_id = self.history.add_level(level.nodes, level.groups[:n_groups])
        return first_id, open_nodes[: 0 if depth == self.max_depth else n_open]

    def _descend(self, frontier: Frontier) -> list[Frontier]:
        """Make the children of nodes whose tests are chosen, and choose the children's."""
        level, open_nodes, sorted_columns = (
            frontier.level,
            frontier.open_nodes,
            frontier.sorted_columns,
        )
        n_children, n_groups, n_cases, n_copies = count_children(
            level.nodes, open_nodes, self.history.n_nodes
        )
        if n_children == 0:
            return []
        # Blending multiplies the cases at every level. Half of the nodes can wait their turn.
        crowded = n_copies and n_cases > max(_CROWDED_CASES, len(self.training.rows) // 4)
        if crowded and len(open_nodes) > 1 and not self.watch:
            half = len(open_nodes) // 2
            return [frontier.part(half, len(open_nodes)), frontier.part(0, half)]

        parents = level.nodes.take(open_nodes)
        below = TreeLevel.empty(
            n_children, n_groups, n_cases, bool(n_copies or len(level.case_weight))
        )
        moves = Moves(
            frontier.branches, np.empty_like(level.case_row), np.empty(n_copies, np.int32)
        )
        in_two = n_copies == 0 and not (self.rule.multiway and parents["n_branches"].max() > 2)
        (move_in_two if in_two else move_in_many)(level, parents, moves, below)
        first_id, open_children = self._settle(below, frontier.depth + 1)
        if len(open_children) == 0:
            return []

        divided, n_entries = sorted_columns.for_children(len(open_children), n_copies)

        def divide(columns: Longs, scratch: SearchScratch) -> None:
            ends = scratch.table.order
            divide_columns(
                columns, sorted_columns, parents, moves, below.nodes, divided, scratch.spare, ends
            )

        branches = np.empty_like(below.case_row)
        children = Frontier(below, first_id, frontier.depth + 1, open_children, divided, branches)
        self._split(children, n_entries + _ENTRIES_A_SEGMENT * divided.bounds.size, divide)
        return [children]

    def _split(self, frontier: Frontier, n_entries: int, fill: Filler) -> None:
        """Choose the open nodes' tests. Each column is searched while `fill` has it in cache."""
        level, sorted_columns, rule = frontier.level, frontier.sorted_columns, self.rule
        search = SplitSearch.start(
            frontier.open_nodes, self.n_columns, len(level.case_row) * rule.exhaustive
        )

        def search_columns(columns: Columns) -> None:
            scratch = self._take_scratch()
            fill(columns.both, scratch)
            if len(columns.categorical):
                search_categories(
                    columns.categorical,
                    sorted_columns,
                    level,
                    rule,
                    search,
                    scratch.table,
                    scratch.totals,
                )
            if len(columns.numeric):
                search_cuts(columns.numeric, sorted_columns, level, rule, search, scratch.totals)
            self.scratches.append(scratch)

        run_all(search_columns, self._tasks(n_entries), self.n_threads)
        self._apply(frontier, search)
        if self.watch:
            self.watch(frontier, search)

    def _apply(self, frontier: Frontier, search: SplitSearch) -> None:
        level, first_id, _, open_nodes, sorted_columns, branches = frontier
        rule, unfinished = self.rule, np.empty_like(open_nodes)
        count = choose_tests(
            sorted_columns,
            level,
            rule,
            search,
            self.is_numeric,
            self.averaged,
            branches,
            unfinished,
        )
        if count:
            places, scratch = unfinished[:count], self._take_scratch()
            listed = np.empty(min(count * len(scratch.table.order), len(branches)), LISTED)
            count = apply_categories(
                sorted_columns, level, rule, places, scratch.table, scratch.totals, branches, listed
            )
            self.history.add_categories(first_id, listed[:count])
            self.scratches.append(scratch)

    def _take_scratch(self) -> SearchScratch:
        try:
            return self.scratches.pop()
        except IndexError:
            return SearchScratch.empty(self.training)

    def _tasks(self, n_entries: int) -> list[Columns]:
        """Deal the columns out, so that each task gets its share of both kinds."""
        rounds = 1 + n_entries // (_TASK_ENTRIES * self.n_threads)
        count = min(rounds * self.n_threads, self.n_columns)
        if n_entries < _THREAD_ENTRIES:
            count = 1
        if count not in self.tasks:
            is_numeric, order = self.is_numeric, self.is_numeric.argsort(kind="stable")
            hands = [order[first::count].copy() for first in range(count)]
            self.tasks[count] = [
                Columns(hand, hand[is_numeric[hand]], hand[~is_numeric[hand]]) for hand in hands
            ]
        return self.tasks[count]
