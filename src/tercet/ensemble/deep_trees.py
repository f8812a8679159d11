"""Growing a forest's trees, depth first, each on its own draw of the rows."""

from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Longs
from tercet.ensemble.bins import BLANK
from tercet.ensemble.chance import CHANCES, chance, chance_below
from tercet.ensemble.drafts import NODES, SETS, VALUES, Notebook, add_leaf, add_up_weights
from tercet.ensemble.impurity import AMOUNT_UNITS, SIZE, Counts, search_feature, size_of, weight_of
from tercet.ensemble.nodes import LEAF, holds, partition
from tercet.ensemble.splitting import fill_set
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel, subroutine

NEAR_ROWS = 20_000  # a smaller node reads its bins by row, where the features share cache lines
# A node's rows. `spent` has a bit for each of the first 63 features that is the same in them all.
SPAN = np.dtype([(name, np.int64) for name in ("start", "stop", "depth", "spent")])


class Stand(NamedTuple):
    """The training rows, and the rules that all trees grow by."""

    by_feature: Array
    by_row: Array  # flat
    n_bins: Ints
    is_unordered: Bools
    labels: Floats  # class codes, or amounts in standard units
    weights: Floats  # of each draw of a row
    whole_weights: Ints  # the same, for choosing splits
    odds: Floats  # cumulative chances of being drawn, up to `CHANCES`; empty if all are equal
    n_outputs: int
    n_draws: int  # with replacement; 0 for every row once
    n_tried: int  # features, for each split
    least_rows: int
    max_depth: int
    random_cuts: bool


class Scratch(NamedTuple):
    draws: Ints  # each row's whole weight in the tree
    order: Array  # (2, rows) of uint32: a node's rows are in the half that its depth picks
    spans: Array  # of each node's rows
    waiting: Ints
    features: Ints
    entries: Array
    totals: Longs
    sums: Floats  # of a leaf, for each score
    places: Ints  # of each class among the node's totals, or 0
    classes: Ints  # at each place
    sequences: Longs  # (2, 256): the best feature's bins so far, and those in hand


@kernel
def count_draws(seed: int, n_draws: int, odds: Floats, draws: Ints) -> None:
    """How often each row is in the bootstrap sample."""
    for row in range(len(draws)):
        draws[row] = n_draws == 0
    for draw in range(n_draws):
        luck, size = chance(seed, draw), len(odds)
        row = 0 if size else luck * len(draws) // CHANCES
        while size > 1:
            row += size // 2 * (odds[row + size // 2 - 1] <= luck)
            size -= size // 2
        draws[np.uint64(row)] += 1


@kernel
def grow_deep_trees(
    seeds: Longs, stand: Stand, scratch: Scratch, counts: Counts, book: Notebook
) -> None:
    compile_as_written()
    spans, waiting, features, order = (
        scratch.spans,
        scratch.waiting,
        scratch.features,
        scratch.order,
    )
    for seed in seeds:
        count_draws(seed, stand.n_draws, stand.odds, scratch.draws)
        n_rows = 0
        for row in range(len(stand.weights)):
            scratch.draws[row] *= stand.whole_weights[row]
            order[0, n_rows] = row
            n_rows += scratch.draws[row] > 0
        for feature in range(len(features)):
            features[feature] = feature
        root = add_leaf(book.nodes, book.used, True)
        spans[0].start, spans[0].stop, spans[0].depth, spans[0].spent = 0, n_rows, 0, 0
        waiting[0], n_waiting = 0, 1
        while n_waiting:
            n_waiting -= 1
            at = waiting[n_waiting]
            start, stop, depth = spans[at].start, spans[at].stop, spans[at].depth
            rows = order[depth & 1, start:stop]
            is_small = depth >= stand.max_depth or len(rows) < 2 * stand.least_rows
            if is_small or _is_pure(stand.labels, rows):
                continue
            if not _find_split(
                stand, scratch, counts, book, rows, spans[at], root + at, chance(seed, -1 - at)
            ):
                continue
            parted = order[1 - depth & 1, start:stop]
            middle = start + partition(
                book.nodes, root + at, book.sets, stand.by_feature, rows, parted
            )
            book.nodes[root + at].left = book.used[NODES] - root - at
            for side in range(2):
                child = add_leaf(book.nodes, book.used, False) - root
                span = spans[child]
                span.start, span.stop = (middle, stop) if side else (start, middle)
                span.depth, span.spent, waiting[n_waiting] = depth + 1, spans[at].spent, child
                n_waiting += 1
        _finish_tree(stand, scratch, book, root)


@inlined
def _sum_rows(stand: Stand, scratch: Scratch, rows: Array) -> tuple[int, float]:
    """Fill in the rows' entries and totals. Give the number of those, and a perfect split's worth.

    Two classes are taken as the amounts 0 and 1, whose squared error goes with the Gini index.
    """
    totals, places, classes = scratch.totals, scratch.places, scratch.classes
    width, size, amount, squares = 1, 0, 0, 0.0
    for at in range(len(rows)):
        entry, label, weight = scratch.entries[at], stand.labels[rows[at]], scratch.draws[rows[at]]
        entry.size = size_of(weight)
        size += entry.size
        if stand.n_outputs <= 2:
            units = np.int64(label * AMOUNT_UNITS)
            entry.amount, entry.place = weight * units, 1
            amount, squares = amount + weight * units, squares + weight * float(units) ** 2
        else:
            code = np.uint32(label)
            if places[code] == 0:
                places[code], classes[width], totals[width] = width, code, 0
                width += 1
            entry.amount, entry.place = weight, places[code]
            totals[entry.place] += weight
    totals[SIZE] = size
    if stand.n_outputs <= 2:
        totals[1] = amount
        return 2, squares
    for place in range(1, width):
        places[classes[place]] = 0
    return width, float(weight_of(size))


@inlined
def _is_pure(labels: Floats, rows: Array) -> bool:
    for row in rows:  # noqa: SIM110  (Numba has no `all`)
        if labels[row] != labels[rows[0]]:
            return False
    return True


@subroutine
def _find_split(
    stand: Stand,
    scratch: Scratch,
    counts: Counts,
    book: Notebook,
    rows: Array,
    span: Any,
    at: int,
    seed: int,
) -> bool:
    """Write the best split among some random features into the node. Failing those, try more."""
    compile_as_written()
    width, perfect = _sum_rows(stand, scratch, rows)
    totals, features = scratch.totals[:width], scratch.features
    row_step = len(stand.by_row) // len(stand.labels)
    best, best_feature, n_left, length, spare = -1.0, LEAF, 0, 0, 0
    left_is_larger = False
    for tried in range(len(features)):
        if (tried >= stand.n_tried and best_feature != LEAF) or best >= perfect:
            break
        drawn = tried + chance_below(seed, tried, len(features) - tried)
        feature = features[drawn]
        features[drawn], features[tried] = features[tried], feature
        bit = (feature < 63) << (feature & 63)
        if span.spent & bit:
            continue
        is_near = len(rows) < NEAR_ROWS < len(stand.labels) and row_step > 0
        worth, count, n_filled, left_size = search_feature(
            stand.by_row[feature:] if is_near else stand.by_feature[feature],
            row_step if is_near else 1,
            rows,
            scratch.entries,
            totals,
            counts,
            scratch.sequences[spare],
            stand.n_bins[feature],
            stand.is_unordered[feature],
            stand.least_rows,
            chance(seed, -1 - tried),
            stand.random_cuts,
        )
        if n_filled == 1:
            span.spent |= bit
        if worth > best:
            best, best_feature, n_left, length, spare = worth, feature, count, n_filled, 1 - spare
            left_is_larger = weight_of(left_size) >= weight_of(totals[SIZE] - left_size)
    if best_feature == LEAF:
        return False

    node, sequence = book.nodes[at], scratch.sequences[1 - spare, :length]
    for place in range(1, len(totals)):
        best -= float(totals[place]) ** 2 / weight_of(totals[SIZE])
    node.feature, node.gain = best_feature, max(best, 0.0)
    if stand.is_unordered[best_feature]:
        node.set = book.used[SETS]
        book.used[SETS] += 1
        fill_set(book.sets[node.set], sequence, n_left, left_is_larger)
        node.blank_left = holds(book.sets, node.set, BLANK)
    else:
        below, above = sequence[n_left - 1], sequence[n_left]
        is_blank_alone = below == BLANK or above == BLANK
        node.cut = BLANK if is_blank_alone else (below + above - 1) // 2
        node.blank_left = (
            is_blank_alone or sequence[0] == BLANK or (sequence[-1] != BLANK and left_is_larger)
        )
    return True


@inlined
def _finish_tree(stand: Stand, scratch: Scratch, book: Notebook, root: int) -> None:
    """Write down the leaves' values, and every node's weight."""
    nodes, sums, has_classes = (
        book.nodes[root : book.used[NODES]],
        scratch.sums,
        stand.n_outputs > 1,
    )
    for at in range(len(nodes)):
        node, span = nodes[at], scratch.spans[at]
        if node.feature == LEAF:
            first, stop, total = book.used[VALUES], book.used[VALUES], 0.0
            for row in scratch.order[span.depth & 1, span.start : span.stop]:
                label = stand.labels[row]
                weight = stand.weights[row] * (scratch.draws[row] if stand.n_draws else 1)
                score = np.uint32(label * has_classes)
                if not scratch.places[score]:
                    scratch.places[score], book.value_scores[stop], sums[score] = 1, score, 0
                    stop += 1
                sums[score] += weight if has_classes else weight * label
                total += weight
            for entry in range(first, stop):
                score = book.value_scores[entry]
                book.values[entry], scratch.places[score] = sums[score] / total, 0
            node.weight, node.n_values, book.used[VALUES] = total, stop - first, stop
    add_up_weights(nodes)
