"""A tree under construction, and its conversion to a `Tree`."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import kernel
from tercet.tree.classification import Tree
from tercet.tree.routing import BLEND, LEAF, Router


class TreeDraft(NamedTuple):
    """Nodes in any order that starts at the root and keeps siblings together.

    What a leaf says of a test or of children is ignored, as are nodes that nothing leads to.
    """

    router: Router
    first_class: Ints
    stop_class: Ints
    classes: Ints
    class_weights: Floats


class Kind(NamedTuple):
    """The fields of a `Tree` that do not depend on its nodes."""

    criterion: str
    has_empty_branches: bool
    n_classes: int
    n_categories: Ints
    smoothing: float = 0.0

    @classmethod
    def of(cls, tree: Tree) -> Kind:
        return cls(
            tree.criterion,
            tree.has_empty_branches,
            tree.n_classes,
            tree.n_categories,
            tree.smoothing,
        )


@kernel
def _list_breadth_first(steps: Array, order: Ints) -> int:
    compile_as_written()
    order[0] = place = 0
    count = 1
    while place < count:
        step = steps[order[place]]
        if step["column"] != LEAF:
            for branch in range(step["n_children"]):
                order[count] = step["first_child"] + branch
                count += 1
        place += 1
    return count


def breadth_first(steps: Array) -> Ints:
    """The nodes that the root leads to."""
    order = np.empty(len(steps), np.int32)
    return order[: _list_breadth_first(steps, order)]


def offsets_of(counts: Array, first: int = 0) -> Ints:
    offsets = np.empty(len(counts) + 1, np.int32)
    offsets[0], offsets[1:] = first, counts
    return offsets.cumsum(dtype=np.int32)


def _runs(starts: Ints, counts: Ints) -> tuple[Ints, Longs]:
    """The offsets of these runs when laid end to end, and the places that they cover."""
    offsets = offsets_of(counts)
    return offsets, np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(counts)


def finish(draft: TreeDraft, kind: Kind) -> Tree:
    order = breadth_first(draft.router.steps)
    steps, first_class = draft.router.steps.take(order), draft.first_class[order]
    is_test = steps["column"] != LEAF
    category_offsets, listed = _runs(steps["first_category"], steps["n_categories"] * is_test)
    class_offsets, present = _runs(first_class, draft.stop_class[order] - first_class)
    return Tree(
        **kind._asdict(),
        column=steps["column"].copy(),
        threshold=np.where(is_test, steps["threshold"], 0.0),
        blank_branch=np.where(is_test, steps["blank_branch"], BLEND),
        child_offsets=offsets_of(steps["n_children"] * is_test, 1),
        category_offsets=category_offsets,
        categories=draft.router.categories[listed],
        category_branches=draft.router.category_branches[listed],
        class_offsets=class_offsets,
        classes=draft.classes[present],
        class_weights=draft.class_weights[present],
    )
