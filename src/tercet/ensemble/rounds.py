"""The compiled loop of boosting, which several threads enter together.

The leader, in seat 0, posts each step and decides the next. A step has a part for each seat. A
helper does only its own part, and the leader any that nobody has begun, so a helper that is late
or absent holds nothing up.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs
from tercet.ensemble import grower
from tercet.ensemble.chance import chance, chance_below
from tercet.ensemble.drafts import Notebook
from tercet.ensemble.gradients import Residuals, draw_rows, find_gradients
from tercet.ensemble.grower import (
    DRAW,
    FINISHED,
    GRADIENTS,
    PARTITION,
    SEARCH,
    TALLY,
    UPDATE,
    Features,
    Sapling,
    Sorting,
)
from tercet.ensemble.histogram import accumulate, subtract, tally_rows, total_of
from tercet.ensemble.nodes import LEAF, partition
from tercet.ensemble.splitting import BEST_CUT, find_cut, sort_categories
from tercet.numerics import atomics
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import kernel, subroutine

# Counters are a cache line apart: the step that is posted, then what each seat's part has reached.
COUNTER_GAP = 16
POSTED, CLAIMED, DONE = 0, 0, 1
OVER = 2**62  # posted once the trees are finished


class Shards(NamedTuple):
    """The training rows, in runs that threads can work on apart."""

    bounds: Longs  # (shards + 1,), at whole blocks but for the last
    by_feature: Array
    by_row: Array
    packed: Longs
    order: Array  # (2, rows) of uint32: a node's rows are in the half that its depth picks
    tallies: Longs  # (2, shards, cells)
    node_weights: Floats  # what each row adds to its nodes' weights; empty if that is 1


@kernel
def grow_trees(
    growth: Array,
    rows: Residuals,
    shards: Shards,
    features: Features,
    tree: Sapling,
    sorting: Sorting,
    book: Notebook,
    counters: Longs,
    seat: int,
    patience: int,
) -> bool:
    """Grow trees up to `stop_tree`. A helper returns False if it waits `patience` turns in vain."""
    compile_as_written()
    state, n_seats, n_shards = growth[0], len(sorting.keys), len(shards.bounds) - 1
    number = 0
    while True:
        if seat == 0:
            number += 1
            atomics.raise_to(counters, POSTED, OVER if state.step == FINISHED else number)
        else:
            last, waited = number, 0
            while number == last:
                number, waited = atomics.read(counters, POSTED), waited + 1
                if waited > patience:
                    return False
        if atomics.read(counters, POSTED) == OVER:
            return True

        for part in range(seat, seat + 1 if seat else n_seats):
            line = (part + 1) * COUNTER_GAP
            if part == 0 or atomics.raise_to(counters, line + CLAIMED, number) < number:
                if state.step == SEARCH:
                    _search(growth, features, tree, shards.tallies, sorting, part)
                elif part < n_shards:
                    _work_on_shard(growth, rows, shards, features.starts, tree, book, part)
                if part:
                    atomics.raise_to(counters, line + DONE, number)
        if seat:
            continue
        for part in range(1, n_seats):
            while atomics.read(counters, (part + 1) * COUNTER_GAP + DONE) < number:
                pass

        step = state.step
        if step == GRADIENTS:
            grower.start_tree(growth, rows.block_sums, len(tree.histograms), tree.free_slots)
            state.step = DRAW
        elif step == TALLY:
            if state.n_nodes == 1:
                tree.branches[0].sums = total_of(shards.tallies[0], features.n_bins[0])
            state.step = SEARCH
        elif step == UPDATE:
            grower.finish_tree(growth, tree.branches, tree.leaf_weights, book)
            state.tree += 1
            state.score = state.tree % len(rows.scores)
            state.step = GRADIENTS if state.tree < state.stop_tree else FINISHED
        elif step != SEARCH and grower.prepare_search(
            growth, tree.branches, tree.spans, tree.free_slots
        ):
            state.step = TALLY
        else:
            if step == SEARCH:
                grower.choose_splits(growth, features, tree, sorting)
            state.step = (
                PARTITION if grower.split_best_leaf(growth, features, tree, book) else UPDATE
            )


@subroutine
def _work_on_shard(
    growth: Array,
    rows: Residuals,
    shards: Shards,
    starts: Longs,
    tree: Sapling,
    book: Notebook,
    shard: int,
) -> None:
    compile_as_written()
    state, spans, branches = growth[0], tree.spans[shard], tree.branches
    start, stop = shards.bounds[shard], shards.bounds[shard + 1]
    if state.step == GRADIENTS:
        find_gradients(rows, state.link, state.score, start, stop)
    elif state.step == DRAW:
        n_drawn = draw_rows(
            rows.gradients[start:stop],
            rows.hessians[start:stop],
            (state.per_gradient, state.per_hessian),
            grower.packing_of(state),
            state.tree_seed,
            state.row_chances,
            start,
            shards.packed[start:stop],
            shards.order[0, start:stop],
        )
        spans[0, 0, 0], spans[0, 1, 1] = start, stop
        spans[0, 0, 1] = spans[0, 1, 0] = start + n_drawn
    elif state.step == TALLY:
        for side in range(state.n_tallied):
            node = state.large if side else state.small
            drawn = shards.order[branches[node].depth & 1, spans[node, 0, 0] : spans[node, 0, 1]]
            tally_rows(shards.by_row, shards.packed, drawn, starts, shards.tallies[side, shard])
    elif state.step == PARTITION:
        parent, left, half = state.parent, state.n_nodes - 2, branches[state.parent].depth & 1
        for kind in range(2):
            start, stop = spans[parent, kind, 0], spans[parent, kind, 1]
            given, parted = shards.order[half, start:stop], shards.order[1 - half, start:stop]
            n_left = partition(
                book.nodes, state.root + parent, book.sets, shards.by_feature, given, parted
            )
            spans[left, kind, 0], spans[left + 1, kind, 1] = start, stop
            spans[left, kind, 1] = spans[left + 1, kind, 0] = start + n_left
    else:
        scores = rows.scores[state.score]
        for node in range(state.n_nodes):
            if book.nodes[state.root + node].feature == LEAF:
                value, weight = np.float32(branches[node].value), 0.0
                for kind in range(2):
                    inside = shards.order[
                        branches[node].depth & 1, spans[node, kind, 0] : spans[node, kind, 1]
                    ]
                    for row in inside:
                        scores[row] += value
                    if len(shards.node_weights) == 0:
                        weight += len(inside)
                    else:
                        for row in inside:
                            weight += shards.node_weights[row]
                tree.leaf_weights[shard, node] = weight


@subroutine
def _search(
    growth: Array, features: Features, tree: Sapling, tallies: Longs, sorting: Sorting, part: int
) -> None:
    """For a share of the features, finish the new nodes' histograms and find the best splits."""
    compile_as_written()
    state, n_features, n_parts = growth[0], len(features.n_bins), len(sorting.keys)
    starts, small = features.starts, tree.histograms[tree.branches[state.small].slot]
    for side in range(min(2, state.n_nodes)):
        node = state.large if side else state.small
        histogram = tree.histograms[tree.branches[node].slot]
        terms = grower.terms_of(growth, tree.branches, node)
        seed, may_split = (
            chance(state.tree_seed, -1 - node),
            grower.may_split(state, tree.branches[node]),
        )
        sure_feature = chance_below(seed, -1, n_features)
        for feature in range(n_features * part // n_parts, n_features * (part + 1) // n_parts):
            cells = histogram[starts[feature] : starts[feature + 1]]
            if side < state.n_tallied:
                accumulate(tallies[side], feature, cells)
            else:
                subtract(cells, small[starts[feature] :])
            cells, at = cells[: features.n_bins[feature]], side * n_features + feature
            luck = chance(seed, feature)
            if may_split and (luck < state.feature_chances or feature == sure_feature):
                if features.is_unordered[feature]:
                    ordered = sorting.cells[part]
                    cells = ordered[
                        : sort_categories(
                            cells, terms, sorting.keys[part], sorting.bins[part], ordered
                        )
                    ]
                cut_seed = luck if state.random_cuts else BEST_CUT
                find_cut(cells, terms, features.directions[feature], cut_seed, tree.found, at)
            else:
                tree.found[at].worth = -np.inf
