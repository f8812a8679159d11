"""How far an export's outputs may be from its model's through rounding alone.

An export computes in double precision, and adds in whatever order its engine likes. A network
predicts in float32.
"""

from functools import singledispatch

import numpy as np

from tercet.arrays import Floats
from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.model.predictor import Blend, Rescaled, Scaled
from tercet.svm import KernelMachine
from tercet.tree import RegressionTree, Tree

SINGLE, DOUBLE = 1e-4, 1e-12  # as parts of the size of what is added up


@singledispatch
def leeway(predictor: object, matrix: Floats) -> Floats:
    """For each row, the most by which any of its outputs may differ."""
    raise NotImplementedError(type(predictor))


def _share_of_size(share: float, outputs: Floats, parts: float = 0.0) -> Floats:
    """`parts` is the size of what was added up, which may be far larger than the sum."""
    return np.asarray(share * (parts + np.abs(outputs).max(axis=1)))


@leeway.register
def _tree_leeway(tree: Tree | RegressionTree, matrix: Floats) -> Floats:
    return _share_of_size(DOUBLE, tree.outputs(matrix))


@leeway.register
def _sum_leeway(trees: BoostedTrees | Forest, matrix: Floats) -> Floats:
    parts = np.abs(trees.trees.values).max(initial=0) * len(trees.trees)
    return _share_of_size(DOUBLE, trees.outputs(matrix), parts)


@leeway.register
def _scorecard_leeway(card: Scorecard, matrix: Floats) -> Floats:
    parts = card.scale * sum(np.abs(table.points).max() for table in card.tables)
    return _share_of_size(DOUBLE, card.outputs(matrix), parts)


@leeway.register
def _scaled_leeway(scaled: Scaled, matrix: Floats) -> Floats:
    """Where one of an SVM's votes could go either way, so could its answer."""
    if isinstance(scaled.inner, KernelMachine):
        closest = np.abs(scaled.inner.decisions(scaled.inputs(matrix), 1)).min(axis=1)
        return np.where(closest <= SINGLE, 1.0, SINGLE)
    return np.maximum(_share_of_size(SINGLE, scaled.outputs(matrix)), SINGLE)


@leeway.register
def _rescaled_leeway(rescaled: Rescaled, matrix: Floats) -> Floats:
    return abs(rescaled.spread) * leeway(rescaled.inner, matrix) + DOUBLE * abs(rescaled.center)


@leeway.register
def _blend_leeway(blend: Blend, matrix: Floats) -> Floats:
    return np.asarray(blend.weights @ [leeway(member, matrix) for member in blend.members])
