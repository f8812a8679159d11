"""A one-thread explainer for each kind of predictor. Those of nested ones call the others."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, singledispatch

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints
from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.ensemble.links import Link
from tercet.explain.contributions.gradients import KernelGradients, gradient_cost
from tercet.explain.contributions.sampling import (
    MOST_TYPICAL_ROWS,
    sampled_shapley,
    typical_rows,
    walk_cost,
)
from tercet.explain.contributions.scales import Contributions, Scale, log_odds, score_weights
from tercet.explain.contributions.trees import affordable_trees, ensemble_game, tree_game
from tercet.model import Model
from tercet.model.predictor import Blend, InputPredictor, Rescaled, Scaled
from tercet.svm import KernelMachine
from tercet.tree import TreeStructure

# Work is counted in operations and never timed, so that results repeat.
ROW_BUDGET = 5e6  # for one row's estimate, whatever the number of rows
FEWEST_ORDERS = 3  # with fewer, integrated gradients are the better estimate
FEWEST_TREES = 5  # that stand for a forest
LEAST_PROBABILITY = 1e-37  # about the least that a network's float32 can hold

type Explainer = Callable[[Floats, Ints], Contributions]  # of coded rows, and each one's output


@dataclass(frozen=True)
class Context:
    model: Model
    seed: int
    budget: float = math.inf  # a blend shares ROW_BUDGET among its members


@singledispatch
def explainer(predictor: object, context: Context) -> Explainer:
    raise NotImplementedError


@explainer.register
def _(tree: TreeStructure, context: Context) -> Explainer:
    game = tree_game(tree)

    def explain(matrix: Floats, followed: Ints) -> Contributions:
        weights = _one_hot(followed, len(game.expected))
        return Contributions(game.expected[followed], game.shapley_values(matrix, weights))

    return explain


@explainer.register
def _(forest: Forest, context: Context) -> Explainer:
    affordable = max(affordable_trees(forest.trees, context.budget), FEWEST_TREES)
    n_trees = min(affordable, len(forest.trees))  # they are alike, so the first are a fair sample
    game = ensemble_game(forest.trees, n_trees, context.budget)

    def explain(matrix: Floats, followed: Ints) -> Contributions:
        weights = _one_hot(followed, len(game.expected)) / n_trees
        parts = game.shapley_values(matrix, weights)
        return Contributions(game.expected[followed] / n_trees, parts)

    return explain


@explainer.register
def _(boosted: BoostedTrees, context: Context) -> Explainer:
    game = ensemble_game(boosted.trees, len(boosted.trees), context.budget)
    return _through_link(boosted, boosted.baseline + game.expected, game.shapley_values)


@explainer.register
def _(card: Scorecard, context: Context) -> Explainer:
    means = [np.average(table.points, axis=0, weights=table.weights) for table in card.tables]

    def shapley_values(matrix: Floats, weights: Floats) -> Floats:
        parts = np.zeros(matrix.shape)
        for table, mean in zip(card.tables, means, strict=True):
            points = table.points[table.lines(matrix[:, table.column])]
            parts[:, table.column] = card.scale * ((points - mean) * weights).sum(axis=1)
        return parts

    return _through_link(card, card.scale * sum(means, card.base), shapley_values)


def _through_link(
    additive: BoostedTrees | Scorecard,
    expected: Floats,
    shapley_values: Callable[[Floats, Floats], Floats],
) -> Explainer:
    """From the scores with no column known, and the Shapley values of a weighted sum of them."""
    link: Link = additive.link

    def explain(matrix: Floats, followed: Ints) -> Contributions:
        if link == "softmax":
            start = np.tile(expected, (len(matrix), 1))
            weights = score_weights(start, additive.scores(matrix), followed)
            baseline = log_odds(start, followed)
        else:  # the one score of two classes speaks against the first
            weights = np.where((link == "logistic") & (followed[:, None] == 0), -1.0, 1.0)
            baseline = weights @ expected
        scale: Scale = "output" if link == "identity" else "log_odds"
        return Contributions(baseline, shapley_values(matrix, weights), scale)

    return explain


@explainer.register
def _(scaled: Scaled, context: Context) -> Explainer:
    model, budget = context.model, min(context.budget, ROW_BUDGET)
    scale: Scale = "output"
    if model.target_type.n_outputs > 1:
        scale = "log_odds" if scaled.has_probabilities else "margin"

    def answer(rows: Floats, followed: Array) -> Floats:
        return _ANSWERS[scale](scaled.inner, scaled.inputs(rows), followed)

    cost = walk_cost(scaled.cost, len(model.schema.columns))
    estimate = partial(sampled_shapley, answer, seed=context.seed)
    if FEWEST_ORDERS * cost > budget and (shortcut := gradient_cost(scaled.inner)) < cost:
        cost, estimate = shortcut, partial(KernelGradients(scaled).integrated, answer)
    n_typical = int(np.clip(budget / cost, 1, MOST_TYPICAL_ROWS))
    typical = typical_rows(scaled.scaling, model, n_typical, context.seed)

    def explain(matrix: Floats, followed: Ints) -> Contributions:
        return Contributions(*estimate(matrix, followed, typical), scale).as_outputs()

    return explain


def _amount(inner: InputPredictor, inputs: Inputs, followed: Ints) -> Floats:
    return np.asarray(inner.outputs(inputs, 1)[:, 0], np.float64)


def _log_odds(inner: InputPredictor, inputs: Inputs, followed: Ints) -> Floats:
    """Columns act together much less here than on probabilities, so fewer orders will do."""
    probabilities = np.maximum(inner.outputs(inputs, 1), LEAST_PROBABILITY)
    own = np.arange(len(followed)), followed
    for_it, probabilities[own] = probabilities[own], 0
    return np.asarray(np.log(for_it / probabilities.sum(axis=1)), np.float64)


def _margin(machine: KernelMachine, inputs: Inputs, followed: Ints) -> Floats:
    """The decision value for the followed class against its closest rival."""
    decisions = machine.own_decisions(inputs, followed, 1)
    is_second = np.arange(machine.n_classes - 1) < followed[:, None]  # a pair speaks for its first
    return np.asarray(np.where(is_second, -decisions, decisions).min(axis=1))


_ANSWERS: dict[Scale, Callable[..., Floats]] = {
    "output": _amount,
    "log_odds": _log_odds,
    "margin": _margin,
}


@explainer.register
def _(rescaled: Rescaled, context: Context) -> Explainer:
    inner = explainer(rescaled.inner, context)

    def explain(matrix: Floats, followed: Ints) -> Contributions:
        baseline, parts, _ = inner(matrix, followed)
        return Contributions(rescaled.center + rescaled.spread * baseline, rescaled.spread * parts)

    return explain


@explainer.register
def _(blend: Blend, context: Context) -> Explainer:
    """A member that weighs less is given less work, and then made to add up to its answer."""
    explainers = [
        explainer(member, replace(context, budget=weight * ROW_BUDGET))
        for weight, member in zip(blend.weights, blend.members, strict=True)
    ]

    def explain(matrix: Floats, followed: Ints) -> Contributions:
        baseline, parts = np.zeros(len(matrix)), np.zeros(matrix.shape)
        for weight, member, own in zip(blend.weights, blend.members, explainers, strict=True):
            answers = member.outputs(matrix)[np.arange(len(matrix)), followed]
            found = own(matrix, followed).as_outputs().stretched_to(answers)
            baseline += weight * found.baseline
            parts += weight * found.parts
        return Contributions(baseline, parts)

    return explain


def _one_hot(followed: Ints, n_outputs: int) -> Floats:
    return np.asarray(np.arange(n_outputs) == followed[:, None], np.float64)
