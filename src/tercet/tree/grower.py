"""The one grower. It splits all the nodes of a depth together, with the columns on threads.

For each level: search every column at every open node (`cuts`, `categories`), choose the tests
(`splits`), move the cases to the children (`levels`), and divide the sorted lists (`lists`).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Ints, Longs
from tercet.runtime import progress
from tercet.runtime.threads import run_all
from tercet.tree.categories import Table, search_categories
from tercet.tree.criteria import Rule
from tercet.tree.cuts import search_cuts
from tercet.tree.drafts import Draft
from tercet.tree.examples import Examples
from tercet.tree.history import History
from tercet.tree.levels import Level, Moves, count_children, move_in_many, move_in_two, tally_nodes
from tercet.tree.lists import Lists, divide_lists
from tercet.tree.search import Search, Tallies
from tercet.tree.sorting import Source, gather_keys, sort_columns
from tercet.tree.splits import LISTED, apply_categories, choose_tests

_THREAD_ENTRIES = 30_000  # less work than this is done before another thread has woken
_TASK_ENTRIES = 2_000_000  # Ctrl-C is heard between tasks
_ENTRIES_A_SEGMENT = 8  # take as long as starting on one column at one node
_CROWDED_CASES = 2**17  # see `_descend`


class Room(NamedTuple):
    """One thread's scratch arrays."""

    spare: Longs
    tallies: Tallies
    table: Table

    @classmethod
    def empty(cls, examples: Examples) -> Room:
        n_rows, n_classes = len(examples.rows), examples.n_classes
        tallies = Tallies(*np.empty((3, n_classes + 16))[:, :n_classes])  # a cache line apart
        table = Table.empty(int(examples.n_categories.max(initial=2)), n_classes, n_rows)
        return cls(np.empty(n_rows, np.int64), tallies, table)


class Columns(NamedTuple):
    """One task's columns."""

    both: Longs
    numeric: Longs
    categorical: Longs


class Frontier(NamedTuple):
    """Open nodes of one level, with all that is known of them."""

    level: Level
    first_id: int  # of the level's nodes, in the history
    depth: int
    open_nodes: Ints
    lists: Lists
    branches: Ints  # of the level's cases, once the tests are chosen

    def part(self, start: int, stop: int) -> Frontier:
        lists = self.lists._replace(bounds=self.lists.bounds[:, start : stop + 1].copy())
        return self._replace(open_nodes=self.open_nodes[start:stop], lists=lists)


type Watcher = Callable[[Frontier, Search], None]
type Filler = Callable[[Longs, Room], None]


class Grower:
    def __init__(
        self,
        examples: Examples,
        rule: Rule,
        max_depth: int | None,
        n_threads: int,
        averaged: Bools | None = None,
        watch: Watcher | None = None,
    ) -> None:
        """`averaged` marks the columns in C4.5's average gain. `watch` sees each search."""
        self.examples, self.rule, self.max_depth = examples, rule, max_depth
        self.n_threads, self.watch = n_threads, watch
        self.n_columns, self.is_numeric = len(examples.n_categories), examples.n_categories == 0
        self.averaged = np.ones(self.n_columns, np.bool_) if averaged is None else averaged
        self.history = History()
        self.rooms: list[Room] = []
        self.tasks: dict[int, list[Columns]] = {}

    def grow(self) -> Draft:
        with progress.task("Growing the tree", None) as task:
            waiting = self._start()
            while waiting:
                task.update(0, f"{self.history.n_nodes:,} nodes")
                waiting += self._descend(waiting.pop())
        return self.history.draft(self.examples, self.rule)

    def _start(self) -> list[Frontier]:
        examples, rows = self.examples, self.examples.rows
        root = Level.empty(1, examples.n_classes, 0, weighted=False)._replace(
            case_row=rows,
            case_group=examples.labels[rows].astype(np.int32, copy=False),
            case_weight=np.empty(0) if examples.weights is None else examples.weights[rows],
        )
        root.nodes["n_cases"] = len(rows)
        first_id, open_nodes = self._settle(root, 0)
        if len(open_nodes) == 0:
            return []
        source = Source.of(examples.matrix, rows)
        lists = gather_keys(
            source, self.n_threads if examples.matrix.size > 4 * _THREAD_ENTRIES else 1
        )

        def sort(columns: Longs, room: Room) -> None:
            sort_columns(source, columns, lists, room.spare)

        frontier = Frontier(root, first_id, 0, open_nodes, lists, np.empty_like(rows))
        self._split(frontier, 2 * len(lists.entries), sort)
        return [frontier]

    def _settle(self, level: Level, depth: int) -> tuple[int, Ints]:
        """Record a new level. Returns its first node's id and its open nodes."""
        open_nodes = np.empty(len(level.nodes), np.int32)
        n_groups, n_open = tally_nodes(level, self.rule, open_nodes)
        first_id = self.history.add_level(level.nodes, level.groups[:n_groups])
        return first_id, open_nodes[: 0 if depth == self.max_depth else n_open]

    def _descend(self, frontier: Frontier) -> list[Frontier]:
        """Make the children of nodes whose tests are chosen, and choose the children's."""
        level, open_nodes, lists = frontier.level, frontier.open_nodes, frontier.lists
        n_children, n_groups, n_cases, n_copies = count_children(
            level.nodes, open_nodes, self.history.n_nodes
        )
        if n_children == 0:
            return []
        # Blending multiplies the cases at every level. Half of the nodes can wait their turn.
        crowded = n_copies and n_cases > max(_CROWDED_CASES, len(self.examples.rows) // 4)
        if crowded and len(open_nodes) > 1 and not self.watch:
            half = len(open_nodes) // 2
            return [frontier.part(half, len(open_nodes)), frontier.part(0, half)]

        parents = level.nodes.take(open_nodes)
        below = Level.empty(n_children, n_groups, n_cases, bool(n_copies or len(level.case_weight)))
        moves = Moves(
            frontier.branches, np.empty_like(level.case_row), np.empty(n_copies, np.int32)
        )
        in_two = n_copies == 0 and not (self.rule.multiway and parents["n_branches"].max() > 2)
        (move_in_two if in_two else move_in_many)(level, parents, moves, below)
        first_id, open_children = self._settle(below, frontier.depth + 1)
        if len(open_children) == 0:
            return []

        divided, n_entries = lists.for_children(len(open_children), n_copies)

        def divide(columns: Longs, room: Room) -> None:
            ends = room.table.order
            divide_lists(columns, lists, parents, moves, below.nodes, divided, room.spare, ends)

        branches = np.empty_like(below.case_row)
        children = Frontier(below, first_id, frontier.depth + 1, open_children, divided, branches)
        self._split(children, n_entries + _ENTRIES_A_SEGMENT * divided.bounds.size, divide)
        return [children]

    def _split(self, frontier: Frontier, n_entries: int, fill: Filler) -> None:
        """Choose the open nodes' tests. Each column is searched while `fill` has it in cache."""
        level, lists, rule = frontier.level, frontier.lists, self.rule
        search = Search.start(
            frontier.open_nodes, self.n_columns, len(level.case_row) * rule.exhaustive
        )

        def search_columns(columns: Columns) -> None:
            room = self._take_room()
            fill(columns.both, room)
            if len(columns.categorical):
                search_categories(
                    columns.categorical, lists, level, rule, search, room.table, room.tallies
                )
            if len(columns.numeric):
                search_cuts(columns.numeric, lists, level, rule, search, room.tallies)
            self.rooms.append(room)

        run_all(search_columns, self._tasks(n_entries), self.n_threads)
        self._apply(frontier, search)
        if self.watch:
            self.watch(frontier, search)

    def _apply(self, frontier: Frontier, search: Search) -> None:
        level, first_id, _, open_nodes, lists, branches = frontier
        rule, unfinished = self.rule, np.empty_like(open_nodes)
        count = choose_tests(
            lists, level, rule, search, self.is_numeric, self.averaged, branches, unfinished
        )
        if count:
            places, room = unfinished[:count], self._take_room()
            listed = np.empty(min(count * len(room.table.order), len(branches)), LISTED)
            count = apply_categories(
                lists, level, rule, places, room.table, room.tallies, branches, listed
            )
            self.history.add_categories(first_id, listed[:count])
            self.rooms.append(room)

    def _take_room(self) -> Room:
        try:
            return self.rooms.pop()
        except IndexError:
            return Room.empty(self.examples)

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
