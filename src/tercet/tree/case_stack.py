"""Sending the training cases down a multiway tree depth first, with a stack of frames.

A frame is a node and its cases. Dividing it reorders those cases in place, branch by branch with
blanks last. Only a branch that also gets a share of the blanks needs a copy, made when its turn
comes, at the `top` of the cases in use.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs, flat_view
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.classification import Tree
from tercet.tree.kernel_types import Record
from tercet.tree.routing import STAY, Router, child_for
from tercet.tree.shell_sort import shell_sort
from tercet.tree.training_rows import TrainingRows

NEW_LEAF = STAY  # in place of a node: a branch that was empty when the tree was grown

_CASE = np.dtype([("weight", np.float64), ("row", np.int32), ("label", np.int32)])
_FRAME = np.dtype(
    [
        ("node", np.int64),
        ("category", np.int64),  # of the branch that leads here
        ("weight", np.float64),
        ("start", np.int64),
        ("stop", np.int64),
        ("extra_start", np.int64),  # further cases, of which the node gets `share`
        ("extra_stop", np.int64),
        ("share", np.float64),
        ("top", np.int64),
        # The rest is for pruning.
        ("parent", np.int64),  # frame
        ("written", np.int64),  # the node's place in the pruned tree
        ("divided", np.int64),
        ("errors", np.float64),  # estimated, for the subtree
        ("additive", np.int64),  # whether more cases would just add to the leaves' weights
        ("heaviest", np.int64),  # child
        ("heaviest_start", np.int64),
        ("heaviest_stop", np.int64),
        ("heaviest_errors", np.float64),
    ]
)


class CaseStack(NamedTuple):
    router: Router
    cells: Floats
    row_step: int
    column_step: int
    frames: Array  # _FRAME
    cases: Array  # _CASE
    spare: Array  # _CASE
    values: Floats  # of the cases being divided
    buckets: Ints  # 0 for a blank, else 1 + the branch or category
    sums: Floats  # by bucket or class; zero between uses, as are the counts
    counts: Longs
    present: Longs  # the buckets or classes met

    @classmethod
    def start(cls, tree: Tree, training: TrainingRows) -> CaseStack:
        """With every case at the root, and a copy of the tests that may be changed."""
        rows = np.sort(training.rows)
        cases = np.empty(2 * len(rows), _CASE)
        own = cases[: len(rows)]
        own["row"], own["label"] = rows, training.labels[rows]
        own["weight"] = 1.0 if training.weights is None else training.weights[rows]
        # A path tests a categorical column once, and an estimate walks a second path.
        widths = tree.n_categories[np.unique(tree.column)[1:]]
        frames = np.zeros(4 * tree.depth + 2 * int(widths.sum()) + 4, _FRAME)
        frames["stop"][0] = frames["top"][0] = len(rows)
        width = max(tree.n_classes, int(widths.max(initial=0))) + 3
        return cls(
            tree.router._replace(steps=tree.router.steps.copy()),
            *flat_view(training.matrix),
            frames,
            cases,
            np.empty(len(rows), _CASE),
            np.empty(len(rows)),
            np.empty(len(rows), np.int32),
            np.zeros(width),
            np.zeros(width, np.int64),
            np.empty(width, np.int64),
        )


@inlined
def enter(stack: CaseStack, frame: Record) -> bool:
    """Bring a frame's cases together. False if there is no room."""
    compile_as_written()
    n_own, n_extra = frame["stop"] - frame["start"], frame["extra_stop"] - frame["extra_start"]
    if n_extra:
        cases, top = stack.cases, frame["top"]
        if top + n_own + n_extra > len(cases):
            return False
        for place in range(n_own):
            cases[top + place] = cases[frame["start"] + place]
        for place in range(n_extra):
            cases[top + n_own + place] = cases[frame["extra_start"] + place]
            case = cases[top + n_own + place]
            case["weight"] = max(case["weight"] * frame["share"], 1e-300)
        frame["start"], frame["extra_stop"] = top, frame["extra_start"]
        frame["stop"] = frame["top"] = top + n_own + n_extra
    return True


@inlined
def tally(stack: CaseStack, frame: Record) -> int:
    """Add a frame's class weights to `sums`, list the classes in `present`, and count them."""
    cases, n_present = stack.cases[frame["start"] : frame["stop"]], 0
    for place in range(len(cases)):
        label = np.uint32(cases[place]["label"])
        if stack.sums[label] == 0:
            stack.present[n_present] = label
            n_present += 1
        stack.sums[label] += cases[place]["weight"]
    return n_present


@subroutine
def divide(stack: CaseStack, at: int, first_child: int) -> int:
    """Write a frame for each branch that frame `at` sends cases down, and count them."""
    compile_as_written()
    frame, sums, counts = stack.frames[at], stack.sums, stack.counts
    node, start, stop, top = frame["node"], frame["start"], frame["stop"], frame["top"]
    step, cases = stack.router.steps[node], stack.cases[start:stop]
    values, threshold = stack.cells[step["column"] * stack.column_step :], step["threshold"]
    is_numeric, n_present = step["n_categories"] == 0, 0
    for place in range(len(cases)):  # in a loop of their own, the reads overlap
        stack.values[place] = values[np.uint64(cases[place]["row"] * stack.row_step)]
    for place in range(len(cases)):
        value, bucket = stack.values[place], np.uint32(0)
        if value == value:
            bucket = np.uint32(1 + (int(value > threshold) if is_numeric else int(value)))
            if counts[bucket] == 0:
                stack.present[n_present] = bucket
                n_present += 1
        stack.buckets[place], stack.spare[place] = bucket, cases[place]
        counts[bucket] += 1
        sums[bucket] += cases[place]["weight"]
    shell_sort(stack.present[:n_present])

    known_weight, n_known = 0.0, 0
    for branch in range(n_present):
        known_weight += sums[stack.present[branch]]
    for branch in range(n_present):
        met, child = stack.present[branch], stack.frames[first_child + branch]
        child["node"] = (
            step["first_child"] + met - 1
            if is_numeric
            else child_for(stack.router, node, met - 1.0)
        )
        child["category"], child["top"], child["share"] = met - 1, top, sums[met] / known_weight
        child["weight"] = sums[met] + child["share"] * sums[0]
        child["start"], child["stop"] = start + n_known, start + n_known + counts[met]
        child["extra_start"], child["extra_stop"] = stop - counts[0], stop
        counts[met], n_known = n_known, n_known + counts[met]
    counts[0] = n_known
    for place in range(len(cases)):
        bucket = np.uint32(stack.buckets[place])
        cases[np.uint64(counts[bucket])] = stack.spare[place]
        counts[bucket] += 1
    sums[0] = counts[0] = 0
    for branch in range(n_present):
        sums[stack.present[branch]] = counts[stack.present[branch]] = 0
    return n_present
