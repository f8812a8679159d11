"""The compiled loop of boosting, which several threads enter together.

The leader, in seat 0, posts each step and decides the next. A step has a part for each seat. A
helper does only its own part, and the leader any that nobody has begun, so a helper that is late
or absent holds nothing up.
"""

from typing import Any, NamedTuple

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
from tercet.ensemble.histogram import (
    FEATURE_GROUP,
    TALLY_PITCH,
    accumulate,
    clear,
    gather,
    subtract,
    tally_rows,
)
from tercet.ensemble.nodes import LEAF, partition
from tercet.ensemble.splitting import BEST_CUT, find_cut, sort_categories
from tercet.numerics import atomics
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import kernel, subroutine

# Counters are a cache line apart: the step that is posted, then what each seat's part has reached.
COUNTER_GAP = 16
POSTED, CLAIMED, DONE = 0, 0, 1
SHARED_PARTITION_ROWS = 512  # fewer are parted sooner than a helper can be told
OVER = 2**62  # posted once the trees are finished


class Shards(NamedTuple):
    """The training rows, in runs that threads can work on apart."""

    bounds: Longs  # (shards + 1,), at whole blocks but for the last
    by_feature: Array
    by_row: Array
    lots: Array  # a random uint32 for each row
    packed: Longs
    order: Array  # (2 * rows,) of uint32: a node's rows are in the half that its depth picks
    tallies: Longs  # (2, shards, cells)
    own_tallies: Longs  # (seats, cells of a group of features)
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
        is_shared = True
        if seat == 0:
            if state.step == PARTITION:
                is_shared = tree.branches[state.parent].n_rows >= SHARED_PARTITION_ROWS
            is_shared &= n_seats > 1 and (n_shards > 1 or state.step == SEARCH)
            if is_shared or state.step == FINISHED:
                number = OVER if state.step == FINISHED else number + 1
                atomics.raise_to(counters, POSTED, number)
        else:
            last, waited = number, 0
            while number == last:
                number, waited = atomics.read(counters, POSTED), waited + 1
                if waited > patience:
                    return False
        if number == OVER:
            return True

        for part in range(seat, seat + 1 if seat else n_seats):
            line = (part + 1) * COUNTER_GAP
            is_offered = is_shared and part > 0
            if not is_offered or atomics.raise_to(counters, line + CLAIMED, number) < number:
                if state.step == SEARCH:
                    _search(growth, shards, features, tree, sorting, part)
                elif part < n_shards:
                    _work_on_shard(growth, rows, shards, features.starts, tree, book, part)
                if is_offered:
                    atomics.raise_to(counters, line + DONE, number)
        if seat:
            continue
        for part in range(1, n_seats):
            while atomics.read(counters, (part + 1) * COUNTER_GAP + DONE) < number:
                pass

        step = state.step
        if step == DRAW:
            tree.branches[0].sums = 0
            for sums in tree.root_sums:
                tree.branches[0].sums += sums
        if step == GRADIENTS:
            grower.start_tree(growth, rows.block_sums, len(tree.histograms), tree.free_slots)
            state.step = DRAW
        elif step == TALLY:
            state.step = SEARCH
        elif step == UPDATE:
            grower.finish_tree(growth, tree.branches, tree.leaf_weights, book)
            state.tree += 1
            state.score = state.tree % len(rows.scores)
            state.step = GRADIENTS if state.tree < state.stop_tree else FINISHED
        elif step != SEARCH and grower.prepare_search(
            growth, tree.branches, tree.spans, tree.free_slots
        ):
            is_large = tree.branches[state.small].n_rows > state.sharded_rows
            state.step = TALLY if is_large else SEARCH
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
        n_drawn, tree.root_sums[shard] = draw_rows(
            rows.gradients[start:stop],
            rows.hessians[start:stop],
            (state.per_gradient, state.per_hessian),
            grower.packing_of(state),
            state.tree_seed,
            state.row_chances,
            start,
            shards.lots[start:stop],
            shards.packed[start:stop],
            shards.order[start:stop],
        )
        spans[0, 0, 0], spans[0, 1, 1] = start, stop
        spans[0, 0, 1] = spans[0, 1, 0] = start + n_drawn
    elif state.step == TALLY:
        for side in range(state.n_tallied):
            node = state.large if side else state.small
            drawn = shards.order[spans[node, 0, 0] : spans[node, 0, 1]]
            tally = shards.tallies[side, shard]
            first: Any = np.int64(0)  # a literal would compile the steps once more
            stop = len(starts) - 1
            clear(tally, starts, first, stop)
            tally_rows(shards.by_row, shards.packed, drawn, first, stop, tally)
    elif state.step == PARTITION:
        parent, left = state.parent, state.n_nodes - 2
        move = len(shards.packed) * (-1 if branches[parent].depth & 1 else 1)
        for kind in range(2):
            start, stop = spans[parent, kind, 0], spans[parent, kind, 1]
            given, start, stop = shards.order[start:stop], start + move, stop + move
            parted = shards.order[start:stop]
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
                    inside = shards.order[spans[node, kind, 0] : spans[node, kind, 1]]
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
    growth: Array, shards: Shards, features: Features, tree: Sapling, sorting: Sorting, seat: int
) -> None:
    """For a share of the features, finish the new nodes' histograms and find the best splits."""
    compile_as_written()
    state, starts, branches = growth[0], features.starts, tree.branches
    first, stop = features.shares[seat], features.shares[seat + 1]
    small, own = tree.histograms[branches[state.small].slot], shards.own_tallies[seat]
    is_sharded = branches[state.small].n_rows > state.sharded_rows
    tree.found[seat, 0].worth = tree.found[seat, 1].worth = -np.inf
    for group in range(first, stop, FEATURE_GROUP):
        group_stop = min(group + FEATURE_GROUP, stop)
        for side in range(min(2, state.n_nodes)):
            node = state.large if side else state.small
            if side < state.n_tallied and not is_sharded:
                clear(own, starts, group, group_stop)
                for spans in tree.spans:
                    drawn = shards.order[spans[node, 0, 0] : spans[node, 0, 1]]
                    tally_rows(shards.by_row, shards.packed, drawn, group, group_stop, own)
            histogram = tree.histograms[branches[node].slot]
            terms, seed = (
                grower.terms_of(growth, branches, node),
                chance(state.tree_seed, -1 - node),
            )
            chances = state.feature_chances * grower.may_split(state, branches[node])
            sure_feature = chance_below(seed, -1, len(features.n_bins))
            for feature in range(group, group_stop):
                cells = histogram[starts[feature] : starts[feature + 1]]
                if side >= state.n_tallied:
                    subtract(cells, small[starts[feature] :])
                else:
                    if is_sharded:
                        gather(shards.tallies[side], feature * TALLY_PITCH, cells)
                    accumulate(
                        cells if is_sharded else own[(feature - group) * TALLY_PITCH :], cells
                    )
                luck, cells = chance(seed, feature), cells[: features.n_bins[feature]]
                if luck < chances or (chances and feature == sure_feature):
                    if features.is_unordered[feature]:
                        keys, bins, ordered = (
                            sorting.keys[seat],
                            sorting.bins[seat],
                            sorting.cells[seat],
                        )
                        cells = ordered[: sort_categories(cells, terms, keys, bins, ordered)]
                    direction, best = features.directions[feature], tree.found[seat, side]
                    cut_seed = luck if state.random_cuts else BEST_CUT
                    find_cut(cells, terms, feature, direction, cut_seed, best)
