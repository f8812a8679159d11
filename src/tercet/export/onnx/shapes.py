"""The three fitted shapes as ONNX operators. The ready-made classifiers there are float32."""

import math
from collections.abc import Callable
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.export.forks import Forks
from tercet.export.machines import Expansion
from tercet.export.onnx.cells import scaled_inputs
from tercet.export.onnx.graph import Graph, Tensor, declared
from tercet.model import Model
from tercet.network import Network
from tercet.svm import KernelMachine
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNER_LEAD
from tercet.tree import Tree
from tercet.tree.routing import TIE


class Outputs(NamedTuple):
    scores: Tensor  # the class is the first with the highest
    probabilities: Tensor | None


class Visits(NamedTuple):
    """Parts of rows on their way down a tree."""

    rows: Tensor
    places: Tensor
    shares: Tensor

    def only(self, mask: Tensor) -> Visits:
        return Visits(*(tensor.only(mask) for tensor in self))


@singledispatch
def outputs_of(fitted: object, model: Model, matrix: Tensor) -> Outputs:
    raise NotImplementedError


@outputs_of.register
def _tree_outputs(tree: Tree, model: Model, matrix: Tensor) -> Outputs:
    """A loop takes all rows down one fork a turn. TreeEnsemble could not blend blanks."""
    forks, graph = Forks.of(tree), matrix.graph
    size = matrix.apply("Shape", end=1)
    rows = graph.add("Range", 0, size.apply("Squeeze"), 1)
    visits = Visits(rows, graph.add("Expand", forks.start, size), graph.add("Expand", 1.0, size))
    totals = graph.add("Expand", 0.0, size.apply("Concat", [tree.n_classes], axis=0))

    body = Graph(outer=graph)
    body.input(np.int64, [])  # the turn
    body.input(np.bool_, [])  # whether to go on
    types = [(np.int64, [None]), (np.int64, [None]), (np.float64, [None])]
    types.append((np.float64, [None, None]))
    *before, sums = (body.input(*kind) for kind in types)
    moving = Visits(*before)
    at_fork = moving.places.apply("Less", 0)
    sums = _add_leaves(sums, moving.only(at_fork.apply("Not")), forks)
    moving = moving.only(at_fork)
    if forks.forks:
        moving = _step_down(moving, forks, matrix, model)
    more = moving.rows.apply("Size").apply("Greater", 0)
    results = zip([more, *moving, sums], [(np.bool_, []), *types], strict=True)
    loop = body.finish("one fork down", [declared(tensor, *kind) for tensor, kind in results])

    totals = graph.add_many("Loop", [None, True, *visits, totals], 4, body=loop)[-1]
    return Outputs(totals.apply("Min", totals.apply("ReduceMax", [1]) * (1 - TIE)), totals)


def _add_leaves(totals: Tensor, visits: Visits, forks: Forks) -> Tensor:
    parts = visits.places.pick(forks.leaves) * visits.shares.apply("Unsqueeze", [1])
    rows = visits.rows.apply("Unsqueeze", [1]).apply("Expand", parts.apply("Shape"))
    return totals.apply("ScatterElements", rows, parts, reduction="add")


def _step_down(visits: Visits, forks: Forks, matrix: Tensor, model: Model) -> Visits:
    columns, thresholds, categories, blank_shares, yes, no = zip(*forks.forks, strict=True)
    numbers = -visits.places - 1
    flat = matrix.apply("Reshape", [-1])
    cells = (visits.rows * len(model.schema.columns) + numbers.pick(columns)).pick(flat)
    limits = numbers.pick([math.nan if limit is None else limit for limit in thresholds])
    passed = cells.apply("LessOrEqual", limits).as_doubles()
    stride = float(model.schema.n_categories.max() + 1)  # a fork and a code make one key
    members = {n * stride + code: 1.0 for n, codes in enumerate(categories) for code in codes}
    if members:
        listed = (numbers.as_doubles() * stride + cells).look_up(members, 0)
        passed = limits.apply("IsNaN").where(listed, passed)
    passed = cells.apply("IsNaN").where(numbers.pick(blank_shares), passed)
    onward = visits.shares * passed
    both = Visits(
        visits.rows.apply("Concat", visits.rows, axis=0),
        numbers.pick(yes).apply("Concat", numbers.pick(no), axis=0),
        onward.apply("Concat", visits.shares - onward, axis=0),
    )
    return both.only(both.shares.apply("Greater", 0.0))


@outputs_of.register
def _network_outputs(network: Network, model: Model, matrix: Tensor) -> Outputs:
    assert model.scaling is not None
    values = scaled_inputs(matrix, model.scaling)
    *hidden, (last_weights, last_biases) = network.layers
    for weights, biases in hidden:
        values = (values @ weights + biases).apply(network.activation.title())
    scores = values @ last_weights + last_biases
    logs = _log_sigmoid(scores) if network.output == "sigmoid" else scores
    return Outputs(scores, logs.apply("Softmax"))


def _log_sigmoid(z: Tensor) -> Tensor:
    return z.apply("Min", 0.0) - ((-z.apply("Abs")).apply("Exp") + 1.0).apply("Log")


@outputs_of.register
def _machine_outputs(machine: KernelMachine, model: Model, matrix: Tensor) -> Outputs:
    assert model.scaling is not None
    expansion, graph, n_classes = Expansion.of(machine), matrix.graph, machine.n_classes
    kernels = _kernel_values(machine, scaled_inputs(matrix, model.scaling), expansion.vectors)
    by_class = graph.add_many("Split", [kernels, expansion.counts], n_classes, axis=1)
    parts = zip(by_class, expansion.by_class, strict=True)
    sums = graph.add("Concat", *(part @ expansion.weights[rows] for part, rows in parts), axis=1)
    first, second = np.transpose(expansion.pairs)
    decisions = sums.columns(first * (n_classes - 1) + second - 1) + machine.intercept
    decisions += sums.columns(second * (n_classes - 1) + first)

    as_first, as_second = np.eye(n_classes)[first], np.eye(n_classes)[second]  # (pairs, classes)
    votes = decisions.apply("Greater", 0.0).as_doubles() @ (as_first - as_second) + as_second.sum(0)
    if not machine.has_probabilities:
        return Outputs(votes, None)
    log_odds = decisions * machine.slopes + machine.offsets
    log_odds = log_odds.apply("Clip", -float(LARGEST_LOG_ODDS), float(LARGEST_LOG_ODDS))
    odds_against = (-log_odds).apply("Exp") @ as_first + log_odds.apply("Exp") @ as_second + 1.0
    strengths = odds_against.apply("Reciprocal")
    is_winner = votes.apply("ArgMax", axis=1).apply("Equal", np.arange(n_classes))
    least = is_winner.where(0.0, strengths).apply("ReduceMax", [1]) * WINNER_LEAD
    strengths = is_winner.where(strengths.apply("Max", least), strengths)
    return Outputs(votes, strengths / strengths.apply("ReduceSum", [1]))


def _kernel_values(machine: KernelMachine, inputs: Tensor, vectors: Floats) -> Tensor:
    def rbf() -> Tensor:
        middle = vectors.mean(axis=0)  # far from the origin, the expanded square would cancel
        rows, centred = inputs - middle, vectors - middle
        squares = (rows * rows).apply("ReduceSum", [1]) + np.square(centred).sum(axis=1)
        distances: Tensor = squares - rows @ (2 * centred.T)
        return (distances * -float(machine.gamma)).apply("Exp")

    def products() -> Tensor:
        return inputs @ (machine.gamma * vectors.T) + float(machine.coef0)

    kernels: dict[str, Callable[[], Tensor]] = {
        "rbf": rbf,
        "linear": lambda: inputs @ vectors.T,
        "poly": lambda: products().apply("Pow", float(machine.degree)),
        "sigmoid": lambda: products().apply("Tanh"),
    }
    return kernels[machine.kernel]()
