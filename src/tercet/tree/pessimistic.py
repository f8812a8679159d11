"""C4.5's pruning by estimated errors, with subtree raising.

The training cases are sent down the tree again, depth first, and the pruned tree is written as
they go. It cannot be cut out of the grown one: a raised subtree gets more cases, so its weights
change and its empty branches may fill.
"""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel, subroutine
from tercet.phrases import message
from tercet.runtime import progress
from tercet.tree.case_stack import NEW_LEAF, CaseStack, divide, enter, tally
from tercet.tree.classification import Tree
from tercet.tree.criteria import J48_TOLERANCE
from tercet.tree.drafts import breadth_first, class_lists
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.routing import BLEND, LEAF, STEP, Router
from tercet.tree.shell_sort import shell_sort
from tercet.tree.training_rows import TrainingRows

SLACK = 0.1  # the smaller tree wins if it is estimated to be no more than this much worse
KEEP, MAKE_LEAF, RAISE = range(3)

DECISION = np.dtype(
    [
        ("as_leaf", np.float64),
        ("as_subtree", np.float64),
        ("as_branch", np.float64),
        ("node", np.int64),
        ("heaviest", np.int64),
        ("action", np.int64),
    ]
)
_STATE = np.dtype([(name, np.int64) for name in ("frames", "nodes", "classes", "decisions")])

_DONE, _PAUSED, _NO_ROOM = range(3)
_SLICE_CASES = 300_000  # between pauses, at which Ctrl-C is heard
_OUT_OF_ROOM, _MET_A_BLANK = -1.0, -2.0  # in place of an estimate


class _Bound(NamedTuple):
    confidence: float
    z: float


class _Output(NamedTuple):
    """The pruned tree. A multiway test's categories lie beside its children, one each."""

    steps: Array  # STEP
    categories: Ints
    branches: Ints
    first_class: Ints
    stop_class: Ints
    errors: Floats  # estimated, for the node as a leaf
    classes: Ints
    class_weights: Floats
    decisions: Array  # DECISION


@subroutine
def estimate_errors(weight: float, errors: float, bound: _Bound) -> float:
    """The upper confidence limit on the errors of a leaf."""
    counted = max(errors, 1.0)
    if counted + 0.5 >= weight:
        limit = max(weight, counted)
    else:
        rate, z2 = (counted + 0.5) / weight, bound.z * bound.z
        spread = bound.z * math.sqrt((rate - rate * rate + z2 / (4 * weight)) / weight)
        limit = weight * (rate + z2 / (2 * weight) + spread) / (1 + z2 / weight)
    if errors >= 1:
        return limit
    flawless = weight * (1 - math.pow(bound.confidence, 1 / weight))
    return errors + flawless + errors * (limit - 1 - flawless)


@inlined
def _leaf_errors(stack: CaseStack, n_present: int, bound: _Bound) -> float:
    """The estimate for the classes that `tally` has found, which it clears."""
    compile_as_written()
    weight = heaviest = 0.0
    for place in range(n_present):
        label = stack.present[place]
        weight += stack.sums[label]
        heaviest = max(heaviest, stack.sums[label])
        stack.sums[label] = 0.0
    return estimate_errors(weight, weight - heaviest, bound)


@inlined
def _errors_if_raised(
    stack: CaseStack, out: _Output, written: Ints, at: int, adding: bool, bound: _Bound
) -> float:
    """The estimate for the heaviest branch of frame `at - 1`, given all of that frame's cases.

    When `adding`, only the other branches' cases are sent, to join those that the leaves have.
    """
    compile_as_written()
    frames = stack.frames
    parent, frame = frames[at - 1], frames[at]
    frame["node"], frame["top"], frame["share"] = parent["heaviest"], parent["top"], 1.0
    frame["start"], frame["stop"] = (
        parent["start"],
        parent["heaviest_start"] if adding else parent["stop"],
    )
    frame["extra_start"], frame["extra_stop"] = (
        parent["heaviest_stop"] if adding else parent["stop"],
        parent["stop"],
    )
    errors, n_frames = parent["heaviest_errors"] if adding else 0.0, at + 1
    while n_frames > at:
        n_frames -= 1
        frame = frames[n_frames]
        if not enter(stack, frame):
            return _OUT_OF_ROOM
        node = frame["node"]
        if node != NEW_LEAF and stack.router.steps[node]["column"] != LEAF:
            count = divide(stack, n_frames, n_frames)
            n_frames += count
            if adding and (count == 0 or frame["extra_stop"] > frame["extra_start"]):
                return _MET_A_BLANK
            continue
        n_present = tally(stack, frame)
        if adding and node != NEW_LEAF:
            errors -= out.errors[written[node]]
            for place in range(out.first_class[written[node]], out.stop_class[written[node]]):
                label = out.classes[place]
                stack.present[n_present] = label
                n_present += stack.sums[label] == 0
                stack.sums[label] += out.class_weights[place]
        errors += _leaf_errors(stack, n_present, bound)
    return errors


@inlined
def _write_node(
    stack: CaseStack, frame: Record, out: _Output, state: Record, bound: _Bound
) -> None:
    compile_as_written()
    node, n_present = frame["written"], tally(stack, frame)
    shell_sort(stack.present[:n_present])
    out.first_class[node] = state["classes"]
    for place in range(n_present):
        label = stack.present[place]
        out.classes[state["classes"]], out.class_weights[state["classes"]] = (
            label,
            stack.sums[label],
        )
        state["classes"] += 1
    out.stop_class[node] = state["classes"]
    out.errors[node] = frame["errors"] = _leaf_errors(stack, n_present, bound)
    out.steps[node]["column"], frame["additive"] = LEAF, frame["node"] != NEW_LEAF


@inlined
def _write_test(stack: CaseStack, at: int, out: _Output, state: Record) -> None:
    """Divide frame `at`, write its test, and find its heaviest branch: the last, on a tie."""
    compile_as_written()
    frame = stack.frames[at]
    source, step = stack.router.steps[frame["node"]], out.steps[frame["written"]]
    count = divide(stack, as_int64(at), at + 1)
    step["column"], step["threshold"], step["blank_branch"] = (
        source["column"],
        source["threshold"],
        BLEND,
    )
    step["first_child"] = step["first_category"] = state["nodes"]
    step["n_children"], step["n_categories"] = count, count if source["n_categories"] else 0
    heaviest = 0.0
    for branch in range(count):
        child = stack.frames[at + 1 + branch]
        child["parent"], child["written"], child["divided"] = at, state["nodes"] + branch, False
        out.categories[child["written"]], out.branches[child["written"]] = child["category"], branch
        if child["weight"] >= heaviest - J48_TOLERANCE:
            heaviest, frame["heaviest"] = child["weight"], child["node"]
            frame["heaviest_start"], frame["heaviest_stop"] = child["start"], child["stop"]
        frame["additive"] = child["extra_start"] == child["extra_stop"]
    frame["divided"], frame["errors"] = True, 0.0
    state["frames"] += count
    state["nodes"] += count


@inlined
def _decide(
    stack: CaseStack, at: int, out: _Output, written: Ints, decision: Record, bound: _Bound
) -> bool:
    """Weigh frame `at` as a leaf, as it stands and raised. False if there was no room."""
    compile_as_written()
    frame = stack.frames[at]
    as_leaf = as_branch = float(out.errors[frame["written"]])
    heaviest, adding = frame["heaviest"], frame["additive"] != 0
    if heaviest != NEW_LEAF and stack.router.steps[heaviest]["column"] != LEAF:
        as_branch = _MET_A_BLANK
        while as_branch == _MET_A_BLANK:
            as_branch = _errors_if_raised(stack, out, written, at + 1, adding, bound)
            adding = False
    decision["node"], decision["heaviest"] = frame["node"], heaviest
    decision["as_leaf"], decision["as_subtree"], decision["as_branch"] = (
        as_leaf,
        frame["errors"],
        as_branch,
    )
    if as_leaf < min(frame["errors"], as_branch) + SLACK + J48_TOLERANCE:
        decision["action"] = MAKE_LEAF
    else:
        decision["action"] = RAISE if as_branch < frame["errors"] + SLACK + J48_TOLERANCE else KEEP
    return as_branch != _OUT_OF_ROOM


@kernel
def _prune(stack: CaseStack, out: _Output, written: Ints, states: Array, bound: _Bound) -> int:
    """Carry on from `states[0]`. `written` gives the place in `out` of each node of the source."""
    compile_as_written()
    state, frames, steps, n_cases = states[0], stack.frames, stack.router.steps, 0
    while state["frames"]:
        at = state["frames"] - 1
        frame = frames[at]
        if n_cases > _SLICE_CASES:
            return _PAUSED
        if max(state["nodes"], state["classes"], state["decisions"]) + len(stack.sums) > len(
            out.steps
        ) or not enter(stack, frame):
            return _NO_ROOM
        n_cases += frame["stop"] - frame["start"]

        if not frame["divided"]:
            _write_node(stack, frame, out, state, bound)
            if frame["node"] != NEW_LEAF:
                written[frame["node"]] = frame["written"]
                if steps[frame["node"]]["column"] != LEAF:
                    _write_test(stack, at, out, state)
                    continue
        else:
            decision, node = out.decisions[state["decisions"]], frame["written"]
            if not _decide(stack, at, out, written, decision, bound):
                return _NO_ROOM
            state["decisions"] += 1
            if decision["action"] != KEEP:  # take back what was written, and start the node again
                state["nodes"], state["classes"] = (
                    out.steps[node]["first_child"],
                    out.first_class[node],
                )
                frame["divided"] = False
                if decision["action"] == RAISE:
                    steps[frame["node"]] = steps[frame["heaviest"]]
                else:
                    steps[frame["node"]]["column"] = LEAF
                continue

        state["frames"] -= 1
        if at:
            parent = frames[frame["parent"]]
            parent["errors"] += frame["errors"]
            parent["additive"] &= frame["additive"]
            if frame["node"] == parent["heaviest"]:
                parent["heaviest_errors"] = frame["errors"]
    return _DONE


def prune_pessimistic(tree: Tree, training: TrainingRows, confidence: float) -> tuple[Tree, Array]:
    """The pruned tree, and the DECISION at each step, which names nodes of the given tree."""
    stack = CaseStack.start(tree, training)
    size = len(tree.classes) + 2 * len(stack.sums)
    dtypes = (
        STEP,
        np.int32,
        np.int32,
        np.int32,
        np.int32,
        np.float64,
        np.int32,
        np.float64,
        DECISION,
    )
    out = _Output(*(np.empty(size, dtype) for dtype in dtypes))
    written, states = np.empty(len(tree), np.int32), np.array([(1, 1, 0, 0)], _STATE)
    bound = _Bound(float(confidence), -NormalDist().inv_cdf(confidence))
    with progress.task(message("trees.pruning"), None) as task:
        while (status := _prune(stack, out, written, states, bound)) != _DONE:
            task.update(0)
            if status == _NO_ROOM:
                out = _Output(*map(_doubled, out))
                stack = stack._replace(cases=_doubled(stack.cases))

    nodes, tests = breadth_first(Router(out.steps, out.categories, out.branches))
    starts, stops = out.first_class[nodes], out.stop_class[nodes]
    classes = class_lists(starts, stops - starts, out.classes, out.class_weights)
    return replace(tree, **tests, **classes), out.decisions[: states["decisions"][0]]


def _doubled(array: Array) -> Array:
    larger = np.empty(2 * len(array), array.dtype)
    larger[: len(array)] = array
    return larger
