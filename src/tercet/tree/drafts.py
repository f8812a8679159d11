"""Putting a tree's nodes in their final, breadth-first order.

The nodes come in any order that starts at the root and keeps siblings together. What a leaf says
of a test or of children is ignored, as are nodes that nothing leads to.
"""

from typing import Any

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import kernel
from tercet.tree.routing import BLEND, LEAF, Router

type Fields = dict[str, Any]  # some of a fitted tree's, by name


@kernel
def _list_breadth_first(steps: Array, order: Ints, thresholds: Floats, numbers: Ints) -> int:
    """Count the nodes. `numbers` gets a row for each of a test's other fields."""
    compile_as_written()
    column, blank_branch, child_offsets = numbers[0], numbers[1], numbers[2]
    category_offsets, first_category = numbers[3], numbers[4]
    order[0] = category_offsets[0] = place = 0
    child_offsets[0] = count = 1
    while place < count:
        step = steps[order[place]]
        is_test = step["column"] != LEAF
        column[place], first_category[place] = step["column"], step["first_category"]
        thresholds[place] = step["threshold"] if is_test else 0.0
        blank_branch[place] = step["blank_branch"] if is_test else BLEND
        for branch in range(step["n_children"] * is_test):
            order[count] = step["first_child"] + branch
            count += 1
        child_offsets[place + 1] = count
        category_offsets[place + 1] = category_offsets[place] + step["n_categories"] * is_test
        place += 1
    return count


def breadth_first(router: Router) -> tuple[Ints, Fields]:
    """The nodes that the root leads to, and the fields of `TreeStructure` that hold their tests."""
    size = len(router.steps)
    order, thresholds = np.empty(size, np.int32), np.empty(size)
    numbers = np.empty((5, size + 1), np.int32)
    count = _list_breadth_first(router.steps, order, thresholds, numbers)
    column, blank_branch, child_offsets, category_offsets, first_category = numbers[:, : count + 1]
    listed = _places(first_category[:-1], category_offsets)
    return order[:count], {
        "column": column[:-1].copy(),
        "threshold": thresholds[:count].copy(),
        "blank_branch": blank_branch[:-1].copy(),
        "child_offsets": child_offsets.copy(),
        "category_offsets": category_offsets.copy(),
        "categories": router.categories[listed],
        "category_branches": router.category_branches[listed],
    }


def class_lists(starts: Array, counts: Array, classes: Ints, class_weights: Floats) -> Fields:
    """The fields of `Tree` for nodes that have these runs of the classes and their weights."""
    offsets = offsets_of(counts)
    places = _places(starts, offsets)
    return {
        "class_offsets": offsets,
        "classes": classes[places],
        "class_weights": class_weights[places],
    }


def offsets_of(counts: Array) -> Ints:
    offsets = np.zeros(len(counts) + 1, np.int32)
    np.add.accumulate(counts, dtype=np.int32, out=offsets[1:])
    return offsets


def _places(starts: Array, offsets: Ints) -> Longs:
    """The places that some runs cover, given their offsets when laid end to end."""
    shifts = (starts - offsets[:-1]).repeat(offsets[1:] - offsets[:-1])
    places: Longs = np.arange(len(shifts)) + shifts
    return places
