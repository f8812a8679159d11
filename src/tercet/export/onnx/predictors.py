"""A handler for each predictor, from its rows to its outputs.

ONNX's ready-made classifiers are float32, so these are made of plain operators on doubles.
"""

from collections.abc import Callable
from functools import singledispatch

import numpy as np

from tercet.arrays import Floats
from tercet.ensemble import BoostedTrees, Forest, PointsTable, Scorecard
from tercet.ensemble.links import Link
from tercet.export.ensembles import TreeSum
from tercet.export.machines import KernelExpansion
from tercet.export.onnx.cells import scaled_inputs
from tercet.export.onnx.graph import Tensor
from tercet.export.onnx.trees import repeated, tree_outputs, tree_sum
from tercet.export.values import WINNERS_EDGE
from tercet.model.predictor import Blend, Rescaled, Scaled
from tercet.network import Network
from tercet.svm import KernelMachine, SupportVectorModel
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNER_LEAD, pair_numbers


@singledispatch
def outputs_of(predictor: object, rows: Tensor) -> Tensor:
    """`rows` is the coded matrix or, for a network or an SVM, its scaled inputs."""
    raise NotImplementedError(type(predictor))


outputs_of.register(tree_outputs)


@outputs_of.register
def _boosted_outputs(boosted: BoostedTrees, matrix: Tensor) -> Tensor:
    return _linked(tree_sum(TreeSum.of(boosted.trees, boosted.baseline), matrix), boosted.link)


@outputs_of.register
def _forest_outputs(forest: Forest, matrix: Tensor) -> Tensor:
    return tree_sum(TreeSum.of(forest.trees), matrix) / float(len(forest.trees))


@outputs_of.register
def _scorecard_outputs(card: Scorecard, matrix: Tensor) -> Tensor:
    points = (_lines(table, matrix).as_integers().pick(table.points) for table in card.tables)
    return _linked(sum(points, repeated(card.base, matrix)) * card.scale, card.link)


def _lines(table: PointsTable, matrix: Tensor) -> Tensor:
    cells, last = matrix.columns(table.column), len(table.points) - 1
    if len(table.category_lines):
        lines = {float(code): line for code, line in enumerate(table.category_lines.tolist())}
        return cells.look_up(lines, last)
    passed = cells.apply("Unsqueeze", [1]).apply("Greater", np.append(table.edges, np.inf))
    counts = passed.as_doubles().apply("ReduceSum", [1], keepdims=0)
    return cells.apply("IsNaN").where(float(last), counts)


def _linked(scores: Tensor, link: Link) -> Tensor:
    if link == "identity":
        return scores
    return (scores * [0.0, 1.0] if link == "logistic" else scores).apply("Softmax")


@outputs_of.register
def _scaled_outputs(scaled: Scaled, matrix: Tensor) -> Tensor:
    return outputs_of(scaled.inner, scaled_inputs(matrix, scaled.scaling))


@outputs_of.register
def _rescaled_outputs(rescaled: Rescaled, matrix: Tensor) -> Tensor:
    standard: Tensor = outputs_of(rescaled.inner, matrix)
    return standard * float(rescaled.spread) + float(rescaled.center)


@outputs_of.register
def _blend_outputs(blend: Blend, matrix: Tensor) -> Tensor:
    members = zip(blend.members, blend.weights.tolist(), strict=True)
    first, *others = (outputs_of(member, matrix) * weight for member, weight in members)
    blended: Tensor = sum(others, first)
    return blended


@outputs_of.register
def _network_outputs(network: Network, values: Tensor) -> Tensor:
    *hidden, (last_weights, last_biases) = network.layers
    for weights, biases in hidden:
        values = (values @ weights + biases).apply(network.activation.title())
    scores = values @ last_weights + last_biases
    if network.output != "sigmoid":
        return _linked(scores, "softmax" if network.output == "softmax" else "identity")
    edge = scores.apply("Equal", scores.apply("ReduceMax", [1])).where(WINNERS_EDGE, 0.0)
    return (_log_sigmoid(scores) + edge).apply("Softmax")


def _log_sigmoid(z: Tensor) -> Tensor:
    return z.apply("Min", 0.0) - ((-z.apply("Abs")).apply("Exp") + 1.0).apply("Log")


@outputs_of.register
def _decisions(machine: SupportVectorModel, inputs: Tensor) -> Tensor:
    """One for each pair of classes. An amount is the only one."""
    expansion, graph = KernelExpansion.of(machine), inputs.graph
    kernels, n_classes = _kernel_values(machine, inputs, expansion.vectors), len(expansion.counts)
    by_class = graph.add_many("Split", [kernels, expansion.counts], n_classes, axis=1)
    parts = zip(by_class, expansion.by_class, strict=True)
    sums = graph.add("Concat", *(part @ expansion.weights[rows] for part, rows in parts), axis=1)
    first, second = np.transpose(expansion.pairs)
    decisions = sums.columns(first * (n_classes - 1) + second - 1) + machine.intercept
    decisions += sums.columns(second * (n_classes - 1) + first)
    return decisions


@outputs_of.register
def _classifier_outputs(machine: KernelMachine, inputs: Tensor) -> Tensor:
    """The probabilities or, if it has none, the votes."""
    decisions, n_classes = _decisions(machine, inputs), machine.n_classes
    pairs = pair_numbers(n_classes)
    is_first = np.arange(n_classes - 1) >= np.arange(n_classes)[:, None]
    wins = decisions.apply("Greater", 0.0).columns(pairs).apply("Xor", ~is_first)
    votes = wins.as_doubles().apply("ReduceSum", [2], keepdims=0)
    if not machine.has_probabilities:
        return votes
    log_odds = decisions * machine.slopes + machine.offsets
    log_odds = log_odds.apply("Clip", -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    odds_against = (log_odds.columns(pairs) * np.where(is_first, -1.0, 1.0)).apply("Exp")
    strengths = (odds_against.apply("ReduceSum", [2], keepdims=0) + 1.0).apply("Reciprocal")
    is_winner = votes.apply("ArgMax", axis=1).apply("Equal", np.arange(n_classes))
    least = is_winner.where(0.0, strengths).apply("ReduceMax", [1]) * WINNER_LEAD
    strengths = is_winner.where(strengths.apply("Max", least), strengths)
    return strengths / strengths.apply("ReduceSum", [1])


def _kernel_values(machine: SupportVectorModel, inputs: Tensor, vectors: Floats) -> Tensor:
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
