"""The kernels that send rows down a fitted tree. `Tree` states the rules that they follow."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, Longs
from tercet.numerics.jit import inlined, kernel

LEAF = -1  # in place of a column
BLEND = -1  # in place of a branch or child: a blank goes down every branch
STAY = -2  # in place of a child: the node answers for the row itself
TIE = 1e-9  # class weights closer than this, relatively, are equal

# What one step down reads, kept together so that it costs one cache miss.
STEP = np.dtype(
    [
        ("threshold", np.float64),
        ("column", np.int32),
        ("first_child", np.int32),
        ("n_children", np.int32),
        ("blank_branch", np.int32),
        ("first_category", np.int32),
        ("n_categories", np.int32),
    ]
)


class Router(NamedTuple):
    steps: Array  # a STEP a node
    categories: Ints
    category_branches: Ints


class Answers(NamedTuple):
    """Each node's class probabilities, and its share of its parent's weight."""

    offsets: Ints
    classes: Ints
    probabilities: Floats
    shares: Floats


class Visits(NamedTuple):
    """The nodes that rows reach, how much of the row arrives, and whether it stays there."""

    nodes: Ints
    shares: Floats
    stays: Bools

    @classmethod
    def empty(cls, size: int) -> "Visits":
        return cls(np.empty(size, np.int32), np.empty(size), np.empty(size, np.bool_))


@inlined
def child_for(router: Router, node: int, value: float) -> int:
    """The child of a test node that `value` goes to, or BLEND, or STAY."""
    step = router.steps[np.uint32(node)]
    first_child: int = step["first_child"]
    if value != value:
        return BLEND if step["blank_branch"] == BLEND else first_child + int(step["blank_branch"])
    if step["n_categories"] == 0:
        return first_child + int(value > step["threshold"])
    place, count = np.int64(step["first_category"]), np.int64(step["n_categories"])
    while count > 1:
        half = count >> 1
        place += half * (router.categories[np.uint32(place + half)] <= value)
        count -= half
    if router.categories[np.uint32(place)] != value:
        return STAY
    return first_child + int(router.category_branches[np.uint32(place)])


@kernel
def find_stops(
    router: Router, cells: Floats, row_step: int, column_step: int, stops: Ints, moving: Ints
) -> int:
    """Set the node where each row stops, or `~node` where it blends; count the rows that blend.

    A batch of rows goes down together, a step at a time, so that the processor overlaps their
    memory reads and has no branch to guess. `moving` is room for one batch.
    """
    n_blended = 0
    for first in range(0, len(stops), len(moving)):
        n_moving = min(len(moving), len(stops) - first)
        for place in range(n_moving):
            moving[place] = first + place
            stops[first + place] = 0
        while n_moving and router.steps[0]["column"] != LEAF:
            n_kept = 0
            for place in range(n_moving):
                row = np.uint32(moving[place])
                node = np.uint32(stops[row])
                cell = np.int64(row) * row_step + router.steps[node]["column"] * column_step
                child = child_for(router, np.int64(node), cells[np.uint64(cell)])
                if child >= 0:
                    stops[row] = child
                    moving[np.uint32(n_kept)] = row
                    n_kept += router.steps[child]["column"] != LEAF
                elif child == BLEND:
                    stops[row] = -1 - np.int64(node)
                    n_blended += 1
            n_moving = n_kept
    return n_blended


@inlined
def _visit(
    router: Router, shares: Floats, row: Floats, column_step: int, start: int, visits: Visits
) -> int:
    """List the nodes that one row reaches from node `start`, and count them."""
    visits.nodes[0], visits.shares[0] = start, 1.0
    place, count = 0, 1
    while place < count:
        node = np.int64(visits.nodes[place])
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
def copy_probabilities(answers: Answers, stops: Ints, out: Floats) -> None:
    """Fill the rows of `out`, which is zero, that stop at one node."""
    for row in range(len(stops)):
        if stops[row] >= 0:
            for place in range(answers.offsets[stops[row]], answers.offsets[stops[row] + 1]):
                out[row, answers.classes[place]] = answers.probabilities[place]


@kernel
def blend_probabilities(
    router: Router,
    answers: Answers,
    cells: Floats,
    row_step: int,
    column_step: int,
    stops: Ints,
    visits: Visits,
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
    shares: Floats,
    cells: Floats,
    row_step: int,
    column_step: int,
    offsets: Longs,
    visits: Visits,
    counting: bool,
) -> None:
    """List each row's visits from `offsets[row]` on; when `counting`, only find the offsets."""
    for row in range(len(offsets) - 1):
        at = 0 if counting else offsets[row]
        room = Visits(visits.nodes[at:], visits.shares[at:], visits.stays[at:])
        count = _visit(router, shares, cells[row * row_step :], column_step, np.int64(0), room)
        offsets[row + 1] = offsets[row] + count
