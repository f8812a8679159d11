"""The one grower, for ID3, C4.5 and CART, for classes and amounts. `frontier` has its kernel.

Near the root, the threads share each level's columns. As soon as the open nodes can be dealt out
fairly, each thread takes whole subtrees. It halves a large frontier until the part stays in the
cache, and then grows that part to its leaves without leaving the kernel.
"""

import threading
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Longs, flat_view
from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.threads import run_all
from tercet.tree.categories import ContingencyTable
from tercet.tree.criteria import GrowthRule
from tercet.tree.frontier import (
    ALL_STAGES,
    CHOOSE,
    MOVE,
    SEARCH,
    STATUS,
    Frontier,
    LevelSize,
    descend,
    size_below,
)
from tercet.tree.history import HistoryPage, join_pages
from tercet.tree.levels import GROUP, NODE, TreeLevel
from tercet.tree.moving import Moves
from tercet.tree.routing import Router
from tercet.tree.search import CANDIDATE, NO_SPLIT, SearchScratch, SplitSearch
from tercet.tree.sorted_columns import SortedColumns
from tercet.tree.sorting import sort_columns
from tercet.tree.splits import CodedColumns
from tercet.tree.training_rows import TrainingRows

# Work is counted in entries.
_THREAD_ENTRIES = 32_000  # a level with less work is done before another thread has woken
_CACHED_ENTRIES = 200_000
_TASK_ENTRIES = 4_000_000  # Ctrl-C is heard between tasks
_ENTRIES_A_SEGMENT = 4  # take as long as starting on one column at one node
_SPARE_SEGMENTS = 2**15  # columns times open nodes, that a small frontier has room to grow to
_MOST_PARTS_A_THREAD = 8
_PAGE_NODES = 2**14

type Watcher = Callable[[Grower, Frontier, SplitSearch], None]


class _Pending(NamedTuple):
    """Open nodes whose tests are chosen."""

    frontier: Frontier
    size: LevelSize  # of the level below
    work: int
    shares_arrays: bool  # with other parts of its level, so that they cannot be used again

    @classmethod
    def of(cls, frontier: Frontier, shares_arrays: bool = False) -> _Pending:
        open_nodes = frontier.open_nodes[: frontier.status.item()[1]]
        bounds = frontier.sorted_columns.bounds
        size = size_below(frontier.level.nodes, open_nodes, bounds)
        work = size.n_entries + _ENTRIES_A_SEGMENT * size.n_open * bounds.shape[1]
        return cls(frontier, size, work, shares_arrays)

    def parts(self, count: int) -> list[_Pending]:
        """Up to `count` runs of the nodes, as equal as they allow, the largest first."""
        level, open_nodes, (entries, bounds), moves, status = self.frontier
        n_nodes, n_open, depth, first_id = status.item()
        totals = level.nodes["n_cases"][open_nodes[:n_open]].cumsum()
        middles = (totals + np.append(0, totals[:-1])) * (count / 2 / totals[-1])
        edges = sorted({0, *middles.searchsorted(range(1, count)).tolist(), n_open})
        parts = []
        for start, stop in pairwise(edges):
            own = np.array([(n_nodes, stop - start, depth, first_id)], STATUS)
            columns = SortedColumns(entries, bounds[start : stop + 1])
            part = Frontier(level, open_nodes[start:stop], columns, moves, own)
            parts.append(_Pending.of(part, shares_arrays=True))
        return sorted(parts, key=lambda part: -part.work)


class Workspace:
    """What one thread writes to."""

    def __init__(self, training: TrainingRows) -> None:
        n_rows, n_columns = len(training.rows), len(training.n_categories)
        n_classes, most = max(training.n_classes, 2), max(training.n_categories.tolist())
        self.scratch = SearchScratch.empty(n_rows, n_columns, n_classes, most + 2)
        self.table = ContingencyTable.empty(most, n_classes, n_rows) if most else None
        self.page: HistoryPage | None = None


class Grower:
    def __init__(
        self,
        training: TrainingRows,
        rule: GrowthRule,
        tie_order: Longs,
        averaged: Bools,
        n_threads: int,
        watch: Watcher | None = None,
    ) -> None:
        """See `CodedColumns` for `tie_order` and `averaged`. `watch` sees each level in turn."""
        self.training, self.rule, self.watch = training, rule, watch
        has_work_for_two = training.matrix.size > 2 * _THREAD_ENTRIES
        self.n_threads = n_threads if has_work_for_two and not watch else 1
        self.root_columns, common = sort_columns(training.matrix, training.rows, self.n_threads)
        is_numeric = training.n_categories == 0
        self.coded = CodedColumns(
            *flat_view(training.matrix), common, tie_order, is_numeric, averaged
        )
        self.columns = tie_order[(~is_numeric[tie_order]).argsort(kind="stable")]
        self.n_numeric = int(np.count_nonzero(is_numeric))
        self.pages: list[HistoryPage] = []
        self.lock, self.workspaces = threading.Lock(), dict[int, Workspace]()
        self.waiting: list[_Pending] = []
        self.is_stopped = False

    def grow(self) -> tuple[Router, Array, Array]:
        """See `join_pages`."""
        with progress.task(message("trees.growing"), None) as self.bar:
            self.waiting = self._grow_top()[::-1]
            run_all(
                self._grow_subtrees, range(min(self.n_threads, len(self.waiting))), self.n_threads
            )
        return join_pages(self.pages)

    def workspace(self) -> Workspace:
        """The calling thread's."""
        thread = threading.get_ident()
        if thread not in self.workspaces:
            self.workspaces[thread] = Workspace(self.training)
        return self.workspaces[thread]

    def _grow_top(self) -> list[_Pending]:
        """Grow until no part of the frontier is more than a thread's share."""
        pending = self._root()
        while self.n_threads > 1 and pending.size.n_nodes and pending.work > _THREAD_ENTRIES:
            is_crowded = pending.size.n_cases > 2 * len(self.training.rows)  # by blended cases
            each = min(pending.work // _THREAD_ENTRIES, _MOST_PARTS_A_THREAD)
            parts = pending.parts(each * self.n_threads)
            if is_crowded or parts[0].work * self.n_threads < 1.1 * pending.work:
                return parts
            pending = self._below(pending, self.n_threads)
        return [pending]

    def _take_waiting(self) -> _Pending | None:
        with self.lock:
            return self.waiting.pop() if self.waiting else None

    def _grow_subtrees(self, _: int) -> None:
        try:
            pending = self._take_waiting()
            while pending and not self.is_stopped:
                if pending.size.n_nodes == 0:
                    pending = self._take_waiting()
                    continue
                is_large = pending.work > _CACHED_ENTRIES and not self.watch
                if is_large and len(halves := pending.parts(2)) == 2:
                    larger, pending = halves  # the smaller first, so that few levels wait in memory
                    self.waiting.append(larger)
                else:
                    pending = self._below(pending, 1)
        except BaseException:
            self.is_stopped = True
            raise

    def _root(self) -> _Pending:
        training, rows = self.training, self.training.rows
        entries, bounds = self.root_columns
        size = LevelSize(1, 1, max(training.n_classes, 2), len(rows), 0, len(entries))
        is_small = size.n_entries <= _CACHED_ENTRIES
        root = self._empty_frontier(size, entries, training.weights is not None, is_small)
        root.sorted_columns.bounds[:2] = bounds
        root.level.case_row[:], root.level.case_group[:] = rows, training.labels[rows]
        if training.weights is not None:
            root.level.case_weight[:] = training.weights[rows]
        node = root.level.nodes[0]
        node["first_case"], node["n_cases"], node["parent"] = 0, len(rows), -1
        root.status[0] = 1, 0, 0, 0
        nothing = root._replace(status=np.array([(0, 0, -1, 0)], STATUS))
        self._descend(nothing, root, size, self.n_threads, 0)
        return _Pending.of(root)

    def _below(self, pending: _Pending, n_threads: int) -> _Pending:
        """The next level, or a later one if the work is small."""
        above, size = pending.frontier, pending.size
        entries, is_weighted = above.sorted_columns.entries, len(above.level.case_weight) > 0
        if size.n_copies:
            entries, is_weighted = np.empty(size.n_entries, np.int64), True
            moves = above.moves._replace(copies=np.empty(size.n_copies, np.int32))
            above = above._replace(moves=moves)
        goes_on = pending.work <= _CACHED_ENTRIES and not (size.n_copies or self.watch)
        below = self._empty_frontier(size, entries, is_weighted, goes_on)
        budget = _TASK_ENTRIES if goes_on and n_threads == 1 and not pending.shares_arrays else 0
        n_levels = self._descend(above, below, size, n_threads, budget)
        return _Pending.of(below if n_levels % 2 else above)

    def _empty_frontier(
        self, size: LevelSize, entries: Longs, is_weighted: bool, with_spare_room: bool
    ) -> Frontier:
        n_nodes, n_open, n_groups, n_cases, _, _ = size
        if with_spare_room:
            n_nodes = n_groups = max(n_cases, n_nodes, n_groups)
            n_open = min(max(2 * n_open, _SPARE_SEGMENTS // len(self.columns)), n_cases // 2 + 1)
        case_row, case_group, branch, new_case = np.empty((4, n_cases), np.int32)
        level = TreeLevel(
            np.empty(n_nodes, NODE),
            np.empty(n_groups, GROUP),
            case_row,
            case_group,
            np.empty(n_cases if is_weighted else 0),
            None if self.training.amounts is None else np.empty(n_cases),
        )
        columns = SortedColumns(entries, np.empty((n_open + 1, len(self.columns)), np.int64))
        moves = Moves(branch, new_case, new_case[:0])
        return Frontier(level, np.empty(n_open, np.int32), columns, moves, np.empty(1, STATUS))

    def _descend(
        self, above: Frontier, below: Frontier, size: LevelSize, n_threads: int, budget: int
    ) -> int:
        n_columns, page = len(self.columns), self._page_for(size)
        tried = np.empty((n_columns, 2, size.n_cases if self.rule.exhaustive else 0))
        tried.fill(NO_SPLIT)
        search = SplitSearch(np.empty((len(below.open_nodes), n_columns), CANDIDATE), tried)

        def run(stages: int, columns: Longs = self.columns, n_numeric: int = self.n_numeric) -> int:
            own = self.workspace()
            given = (self.rule, self.coded, self.training.amounts, search, page)
            return descend(
                above, below, stages, budget, columns, n_numeric, *given, own.scratch, own.table
            )

        def search_columns(first: int) -> None:
            """Dealt out like cards, so that each task gets its share of both kinds."""
            self.bar.update(0, detail)
            columns = self.columns[first::n_tasks].copy()
            run(SEARCH, columns, len(range(first, self.n_numeric, n_tasks)))

        n_levels, detail = 1, message("trees.depth", depth=above.status.item()[2] + 1)
        self.bar.update(0, detail)
        n_tasks = min(n_threads * (1 + size.n_entries // (_TASK_ENTRIES * n_threads)), n_columns)
        if n_tasks == 1 or size.n_entries < _THREAD_ENTRIES:
            n_levels = run(ALL_STAGES)
        else:
            run(MOVE)
            run_all(search_columns, range(n_tasks), n_threads)
            run(CHOOSE)
        if self.watch:
            self.watch(self, below, search)
        return n_levels

    def _page_for(self, size: LevelSize) -> HistoryPage:
        """The thread's page, or a new one if that is too full. A case may list a category."""
        own = self.workspace()
        if page := own.page:
            _, n_nodes, n_groups, n_listed = page.used.item()
            if (
                n_nodes + size.n_nodes <= len(page.steps)
                and n_groups + size.n_groups <= len(page.groups)
                and n_listed + size.n_cases <= len(page.listed)
            ):
                return page
        usual = min(2 * len(self.training.rows), _PAGE_NODES)
        with self.lock:
            room = (size.n_nodes + usual, size.n_groups + 3 * usual, size.n_cases + usual)
            own.page = HistoryPage.empty(len(self.pages), *room)
            self.pages.append(own.page)
        return own.page
