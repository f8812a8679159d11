"""Growing boosted trees leaf by leaf: the leaf whose split gains most is split next.

The work on a tree is a sequence of steps, each of which threads can share:

    GRADIENTS, DRAW, then (TALLY, SEARCH, PARTITION) for each split, then UPDATE

SEARCH is shared out by features, and the others by shards of rows. A small node has no TALLY:
each thread tallies its own features as it searches, so that no sums pass between the cores.
Between two steps one thread decides what comes next, which is what this file does. `rounds` runs
the steps.
"""

from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Floats32, Ints, Longs
from tercet.ensemble.bins import BLANK
from tercet.ensemble.chance import chance
from tercet.ensemble.drafts import NODES, VALUES, Notebook, add_leaf, add_set, add_up_weights
from tercet.ensemble.nodes import LEAF, holds
from tercet.ensemble.splitting import SPLIT, Terms, fill_set, sort_categories, step_of, worth_of
from tercet.ensemble.sums import Packing, hessian_of
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine

GRADIENTS, DRAW, TALLY, SEARCH, PARTITION, UPDATE, FINISHED = range(7)
NO_SLOT = -1
FULLNESS = 0.75  # of a packed field by the sum over all rows; the rest is room for rounding
LEAST_GAIN = 1e-9  # relative to the node's own worth; less is rounding

# What is kept of each node of the tree in hand.
BRANCH = np.dtype(
    [
        *((name, np.int64) for name in ("sums", "n_rows", "depth", "slot", "feature")),
        *((name, np.float64) for name in ("low", "high", "gain", "value")),
        *((name, SPLIT[name]) for name in ("left", "cut", "blank_left")),
    ]
)

# The rules of a fit, and how far it has come.
GROWTH = np.dtype(
    [
        *((name, np.int64) for name in ("max_leaves", "max_depth", "least_rows", "link", "seed")),
        *((name, np.int64) for name in ("row_chances", "feature_chances", "random_cuts")),
        ("sharded_rows", np.int64),  # a node with more is tallied by shards
        *((name, np.int64) for name in Packing._fields),
        *((name, np.float64) for name in ("rate", "largest_step", "l2", "category_l2")),
        *((name, np.float64) for name in ("least_hessian", "largest_hessian")),
        *((name, np.int64) for name in ("step", "tree", "stop_tree", "score", "tree_seed")),
        *((name, np.float64) for name in ("per_gradient", "per_hessian")),
        *((name, np.int64) for name in ("root", "n_nodes", "parent", "small", "large")),
        *((name, np.int64) for name in ("n_free", "n_tallied")),
    ]
)


class Features(NamedTuple):
    n_bins: Ints
    is_unordered: Array
    directions: Ints  # 1 or -1 where the scores must rise or fall with the feature
    starts: Longs  # of each one's cells in a histogram
    shares: Longs  # (seats + 1,): where each thread's features begin


class Sapling(NamedTuple):
    """The tree in hand. Its nodes are counted from its root."""

    branches: Array
    spans: Longs  # (shards, nodes, 2, 2): start and stop of the drawn rows, and of the others
    leaf_weights: Floats  # (shards, nodes)
    histograms: Longs  # (slots, cells)
    free_slots: Longs
    found: Array  # (seats, 2): each thread's best split of the smaller and the larger child
    root_sums: Longs  # (shards,)
    members: Array  # (nodes, SET_BYTES): the left side of a node's best split, if that is a set


class Sorting(NamedTuple):
    """Room for `sort_categories`, for each thread."""

    keys: Floats
    bins: Longs
    cells: Longs


@inlined
def packing_of(state: Any) -> Packing:
    return Packing(state.count_bits, state.hessian_bits, state.gradient_bits)


@subroutine
def terms_of(growth: Array, branches: Array, node: int) -> Terms:
    state, branch = growth[0], branches[node]
    resolved = 2.0 ** (state.hessian_bits - 21)  # by float32, beside the sum over all rows
    least_hessian = int(min(max(state.least_hessian * state.per_hessian, resolved), 2.0**40))
    ample = min(state.least_rows * (state.largest_hessian * state.per_hessian + 2), 2.0**40)
    return Terms(
        packing_of(state),
        max(state.l2 * state.per_hessian, 1.0),
        max(state.category_l2 * state.per_hessian, 1.0),
        state.least_rows,
        least_hessian,
        max(least_hessian, int(ample)),
        branch.sums,
        branch.low,
        branch.high,
    )


@inlined
def may_split(state: Any, branch: Any) -> Any:
    return branch.depth < state.max_depth and branch.n_rows >= 2 * state.least_rows


@subroutine
def start_tree(growth: Array, block_sums: Floats32, n_slots: int, free_slots: Longs) -> None:
    """Choose the units of the packed sums."""
    compile_as_written()
    state, gradients, hessians = growth[0], 1e-20, 1e-20
    for block in range(len(block_sums)):
        gradients += block_sums[block, 0]
        hessians += block_sums[block, 1]
    state.per_gradient = FULLNESS * (1 << (state.gradient_bits - 1)) / gradients
    state.per_hessian = FULLNESS * (1 << state.hessian_bits) / hessians
    state.tree_seed = chance(state.seed, state.tree)
    for slot in range(n_slots):
        free_slots[slot] = n_slots - 1 - slot
    state.n_free, state.n_nodes, state.parent = n_slots, 1, LEAF


@subroutine
def prepare_search(growth: Array, branches: Array, spans: Longs, free_slots: Longs) -> bool:
    """Give the newest nodes their histograms, and say whether either may be split."""
    compile_as_written()
    state = growth[0]
    first, last = max(0, state.n_nodes - 2), state.n_nodes - 1
    for node in range(first, last + 1):
        branches[node].n_rows = branches[node].gain = 0
        branches[node].slot = NO_SLOT
        for shard in range(len(spans)):
            branches[node].n_rows += spans[shard, node, 0, 1] - spans[shard, node, 0, 0]
    is_first_smaller = branches[first].n_rows <= branches[last].n_rows
    state.small, state.large = (first, last) if is_first_smaller else (last, first)
    large, inherited = branches[state.large], NO_SLOT
    if state.parent == LEAF:
        large.depth, large.low, large.high = 0, -np.inf, np.inf
    else:
        inherited = branches[state.parent].slot
        if state.n_nodes >= 2 * state.max_leaves - 1 or not may_split(state, large):
            if inherited != NO_SLOT:
                free_slots[state.n_free] = inherited
                state.n_free += 1
            return False
    state.n_tallied = 2 if inherited == NO_SLOT and first < last else 1
    state.n_free -= state.n_tallied
    large.slot = free_slots[state.n_free] if inherited == NO_SLOT else inherited
    branches[state.small].slot = free_slots[state.n_free + state.n_tallied - 1]
    return True


@subroutine
def choose_splits(growth: Array, features: Features, tree: Sapling, sorting: Sorting) -> None:
    """Keep each new node's best split. Its histogram is kept too, while there is room."""
    compile_as_written()
    state = growth[0]
    for side in range(min(2, state.n_nodes)):
        node = state.large if side else state.small
        branch, best = tree.branches[node], tree.found[0, side]
        for seat in range(1, len(tree.found)):
            if tree.found[seat, side].worth > best.worth:
                best = tree.found[seat, side]
        feature, terms = best.feature, terms_of(growth, tree.branches, node)
        own_worth = worth_of(branch.sums, step_of(branch.sums, terms), terms)
        if best.worth > own_worth + LEAST_GAIN * abs(own_worth):
            branch.gain, branch.feature, branch.left = best.worth - own_worth, feature, best.left
            start = features.starts[feature]
            cells = tree.histograms[branch.slot, start : start + features.n_bins[feature]]
            packing = terms.packing
            left_is_larger = 2 * hessian_of(best.left, packing) >= hessian_of(branch.sums, packing)
            if features.is_unordered[feature]:
                bins = sorting.bins[0]
                count = sort_categories(cells, terms, sorting.keys[0], bins, sorting.cells[0])
                fill_set(tree.members[node], bins[1:count], best.cut, left_is_larger)
                branch.cut, branch.blank_left = 0, holds(tree.members, node, BLANK)
            else:
                branch.cut = _middle_of_gap(cells, best.cut)
                branch.blank_left = best.blank_left if cells[BLANK] else left_is_larger
        if branch.gain == 0 or state.n_free < 2:
            tree.free_slots[state.n_free] = branch.slot
            state.n_free, branch.slot = state.n_free + 1, NO_SLOT


@inlined
def _middle_of_gap(cells: Longs, cut: int) -> int:
    """Of the cuts that part the node's rows alike, the middle one."""
    first = last = cut
    while first > BLANK and cells[first - 1] == cells[cut]:
        first -= 1
    while first > BLANK and cells[last + 1] == cells[cut]:
        last += 1
    return BLANK if first == BLANK else (first + last) // 2


@subroutine
def split_best_leaf(growth: Array, features: Features, tree: Sapling, book: Notebook) -> bool:
    """Write down the next split, or else give the leaves their values and return False."""
    compile_as_written()
    state, branches = growth[0], tree.branches
    if state.n_nodes == 1:
        state.root = add_leaf(book.nodes, book.used, True)
    is_unlimited, parent = len(branches) < 2 * state.max_leaves - 1, state.n_nodes - 1
    for node in range(state.n_nodes - 1, -1, -1):
        if branches[node].gain > 0 and branches[node].gain >= branches[parent].gain:
            parent = node
            if is_unlimited:  # the order is then of no account, and the newest is in the cache
                break
    branch = branches[parent]
    if branch.gain == 0 or state.n_nodes >= 2 * state.max_leaves - 1:
        for node in range(state.n_nodes):
            step = step_of(branches[node].sums, terms_of(growth, branches, node))
            value = step * state.rate * state.per_hessian / state.per_gradient
            branches[node].value = min(max(value, -state.largest_step), state.largest_step)
        return False

    split = book.nodes[state.root + parent]
    split.feature, split.cut, split.blank_left = branch.feature, branch.cut, branch.blank_left
    split.gain = branch.gain * state.per_hessian / state.per_gradient**2
    if features.is_unordered[branch.feature]:
        split.set = add_set(book.sets, book.used, tree.members[parent])
    split.left = state.n_nodes - parent
    terms, direction = terms_of(growth, branches, parent), features.directions[branch.feature]
    middle = (step_of(branch.left, terms) + step_of(branch.sums - branch.left, terms)) / 2
    for side in range(2):
        child = branches[add_leaf(book.nodes, book.used, False) - state.root]
        child.sums = branch.sums - branch.left if side else branch.left
        child.depth = branch.depth + 1
        rise = direction if side else -direction
        child.low = middle if rise > 0 else branch.low
        child.high = middle if rise < 0 else branch.high
    branch.gain, state.parent, state.n_nodes = 0, parent, state.n_nodes + 2
    return True


@subroutine
def finish_tree(growth: Array, branches: Array, leaf_weights: Floats, book: Notebook) -> None:
    """Write down the leaves' values, and every node's weight."""
    compile_as_written()
    state = growth[0]
    nodes = book.nodes[state.root : book.used[NODES]]
    for at in range(len(nodes)):
        if nodes[at].feature == LEAF:
            entry = book.used[VALUES]
            book.value_scores[entry], book.values[entry] = state.score, branches[at].value
            nodes[at].n_values, book.used[VALUES] = 1, entry + 1
            for shard in range(len(leaf_weights)):
                nodes[at].weight += leaf_weights[shard, at]
    add_up_weights(nodes)
