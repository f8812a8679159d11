"""The kernels that send rows down a fitted tree. `TreeStructure` states their rules."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written, prefetch
from tercet.numerics.jit import inlined, kernel
from tercet.numerics.views import matrix
from tercet.tree.kernel_types import Record, as_int64

LEAF = -1  # in place of a column
BLEND = -1  # in place of a branch or child: a blank goes down every branch
STAY = -2  # in place of a child: the node answers for the row itself
TIE = 1e-9  # class weights closer than this, relatively, are equal
SHORTCUTS = 15  # categories and branches below this need no search

# What one step down reads, kept together so that it costs one cache miss.
STEP = np.dtype(
    [
        ("threshold", np.float64),
        ("shortcuts", np.int64),  # four bits for each low category: its branch plus 1, or else 0
        ("column", np.int32),
        ("first_child", np.int32),
        ("n_children", np.int32),
        ("blank_branch", np.int32),
        ("first_category", np.int32),
        ("n_categories", np.int32),
    ]
)
MOVING = np.dtype([("row", np.int64), ("node", np.int64)])


class Router(NamedTuple):
    steps: Array  # a STEP a node
    categories: Ints
    category_branches: Ints


class NodeProbabilities(NamedTuple):
    """Each node's class probabilities, and its share of its parent's weight."""

    offsets: Longs
    classes: Ints
    probabilities: Floats
    shares: Floats


class Lineage(NamedTuple):
    """Each node's parent, its depth, and its share of its parent's weight."""

    parents: Ints
    depths: Ints
    shares: Floats


class NodeVisits(NamedTuple):
    """The nodes that rows reach, how much of the row arrives, and whether it stays there."""

    nodes: Ints
    shares: Floats
    stays: Bools

    @classmethod
    def empty(cls, size: int) -> NodeVisits:
        return cls(np.empty(size, np.int32), np.empty(size), np.empty(size, np.bool_))


@inlined
def _shortcut_of(step: Record, low_code: int) -> int:
    """The category's branch plus 1, or 0 if it must be searched for."""
    return as_int64(step["shortcuts"] >> 4 * low_code & 15)


@inlined
def child_for(router: Router, node: int, value: float) -> int:
    """The child of a test node that `value` goes to, or BLEND, or STAY."""
    step = router.steps[np.uint32(node)]
    first_child: int = step["first_child"]
    if value != value:
        return BLEND if step["blank_branch"] == BLEND else first_child + int(step["blank_branch"])
    above = int(value > step["threshold"])
    if len(router.categories) == 0:
        return first_child + above
    # Both kinds of test at once, since the processor cannot guess which comes next.
    low_code = as_int64(value if 0 <= value < SHORTCUTS else SHORTCUTS)
    by_number = (step["n_categories"] == 0) * (1 + above)
    found: int = by_number + _shortcut_of(step, low_code)
    if found:
        return first_child + found - 1
    code = as_int64(value)
    place, count = as_int64(step["first_category"]), as_int64(step["n_categories"])
    while count > 1:
        half = count >> 1
        place += half & (router.categories[np.uint32(place + half)] - code - 1) >> 63  # if <= code
        count -= half
    if router.categories[np.uint32(place)] != code:
        return STAY
    return first_child + int(router.category_branches[np.uint32(place)])


@kernel
def find_stops(
    router: Router, cells: Floats, row_step: int, column_step: int, stops: Ints, batch: Array
) -> int:
    """Set the node where each row stops, or `~node` where it blends; count the rows that blend.

    A batch of MOVING rows takes turns, a step each, so that the processor works on many at once
    and each row's next value has arrived from memory by its next turn.
    """
    compile_as_written()
    flat, steps = matrix(cells, 0, 1, len(cells), 0), router.steps
    n_started = n_moving = min(len(batch), len(stops))
    for place in range(n_moving):
        batch[place]["row"], batch[place]["node"] = place, 0
    n_blended = 0
    while n_moving:
        place = 0
        while place < n_moving:
            own = batch[np.uint64(place)]
            row, node = own["row"], own["node"]
            column, child = steps[np.uint64(node)]["column"], STAY
            if column != LEAF:
                child = child_for(
                    router, node, cells[np.uint64(row * row_step + column * column_step)]
                )
            if child < 0:
                stops[np.uint64(row)] = ~node if child == BLEND else node
                n_blended += child == BLEND
                if n_started < len(stops):
                    row, child, n_started = n_started, 0, n_started + 1
                else:
                    n_moving -= 1
                    row, child = batch[n_moving]["row"], batch[n_moving]["node"]
            own["row"], own["node"] = row, child
            prefetch(flat, 0, row * row_step + steps[np.uint64(child)]["column"] * column_step)
            place += 1
    return n_blended


@inlined
def _visit(
    router: Router, shares: Floats, row: Floats, column_step: int, start: int, visits: NodeVisits
) -> int:
    """List the nodes that one row reaches from node `start`, and count them."""
    visits.nodes[0], visits.shares[0] = start, 1.0
    place, count = 0, 1
    while place < count:
        node = as_int64(visits.nodes[place])
        step = router.steps[node]
        child = STAY
        if step["column"] != LEAF:
            child = child_for(router, node, row[step["column"] * column_step])
        visits.stays[place] = child == STAY
        if child == BLEND:
            for each in range(step["first_child"], step["first_child"] + step["n_children"]):
                visits.nodes[count] = each
                visits.shares[count] = visits.shares[place] * shares[each]
                count += 1
        elif child != STAY:
            visits.nodes[count], visits.shares[count] = child, visits.shares[place]
            count += 1
        place += 1
    return count


@kernel
def copy_probabilities(answers: NodeProbabilities, stops: Ints, out: Floats) -> None:
    """Fill the rows of `out`, which is zero, that stop at one node."""
    for row in range(len(stops)):
        if stops[row] >= 0:
            for place in range(answers.offsets[stops[row]], answers.offsets[stops[row] + 1]):
                out[row, answers.classes[place]] = answers.probabilities[place]


@kernel
def blend_probabilities(
    router: Router,
    answers: NodeProbabilities,
    cells: Floats,
    row_step: int,
    column_step: int,
    stops: Ints,
    visits: NodeVisits,
    out: Floats,
) -> None:
    """Fill the rows of `out`, which is zero, that blend. `visits` has room for every node."""
    for row in range(len(stops)):
        if stops[row] >= 0:
            continue
        values = cells[row * row_step :]
        for visit in range(
            _visit(router, answers.shares, values, column_step, -1 - stops[row], visits)
        ):
            if visits.stays[visit]:
                node, share = visits.nodes[visit], visits.shares[visit]
                for place in range(answers.offsets[node], answers.offsets[node + 1]):
                    out[row, answers.classes[place]] += share * answers.probabilities[place]
        highest = 0.0
        for label in range(out.shape[1]):
            highest = max(highest, out[row, label])
        for label in range(out.shape[1]):
            if out[row, label] >= highest * (1 - TIE):
                out[row, label] = min(highest, 1.0)


@kernel
def list_visits(
    router: Router,
    lineage: Lineage,
    cells: Floats,
    row_step: int,
    column_step: int,
    stops: Ints,
    offsets: Longs,
    visits: NodeVisits,
    counting: bool,
) -> None:
    """List each row's visits from `offsets[row]` on; when `counting`, only find the offsets.

    A row has come whole through the ancestors of its stop, so only what lies below is tested.
    """
    for row in range(len(stops)):
        stop = as_int64(stops[row] if stops[row] >= 0 else ~stops[row])
        at = 0 if counting else offsets[row] + lineage.depths[stop]
        scratch = NodeVisits(visits.nodes[at:], visits.shares[at:], visits.stays[at:])
        count = _visit(router, lineage.shares, cells[row * row_step :], column_step, stop, scratch)
        if counting:
            offsets[row + 1] = offsets[row] + lineage.depths[stop] + count
            continue
        node = np.uint32(stop)
        for place in range(at - 1, offsets[row] - 1, -1):
            node, slot = np.uint32(lineage.parents[node]), np.uint64(place)
            visits.nodes[slot], visits.shares[slot], visits.stays[slot] = node, 1.0, False
