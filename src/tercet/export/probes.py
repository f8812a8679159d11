"""Coded rows made from a model alone, on which a wrong export would show."""

import math
from functools import singledispatch

import numpy as np
from numpy.random import Generator

from tercet.arrays import UNSEEN, Floats
from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.export.machines import support_vectors
from tercet.export.notation import NumberForm
from tercet.export.splits import BinarySplit, BinaryTree
from tercet.features import Column, Schema
from tercet.model import Model
from tercet.model.predictor import Blend, Rescaled, Scaled
from tercet.svm import SupportVectorModel
from tercet.tree import TreeStructure

MIXED_ROWS = 100
DRAWN_ROWS = 1_000  # for an ensemble, where each row tries every tree
FEWEST_ROWS, MOST_COST = 100, 2e6  # a costly model gets a sample of its probes
_SECONDS = {"date": 86_400, "time": 1}  # in a coded unit. Probes stop at whole seconds.
_RANGES = {"date": (-354_285, 2_932_896), "time": (-3e9, 3e9)}  # that an export reads


def probe_rows(model: Model) -> Floats:
    """The predictor's own probes, then rows that mix their cells with blanks and unseen ones."""
    random, columns = np.random.default_rng(0), model.schema.columns
    own = _probes(model.predictor, model.schema, random)
    most = max(FEWEST_ROWS, int(MOST_COST / (1 + model.predictor.cost)))
    own = own[np.sort(random.permutation(len(own))[:most])]
    mixed = np.take_along_axis(own, random.integers(len(own), size=(MIXED_ROWS, len(columns))), 0)
    chance = random.random(mixed.shape) / np.linspace(0.01, 0.3, MIXED_ROWS)[:, None]
    mixed[(chance < 2) & (model.schema.n_categories > 0)] = UNSEEN
    mixed[chance < 1] = np.nan
    rows = np.vstack([own, mixed, np.full(len(columns), np.nan)])
    rows[:, [c.kind == "categorical" and not c.categories for c in columns]] = np.nan
    for cells, column in zip(rows.T, columns, strict=True):
        if seconds := _SECONDS.get(column.kind):
            cells[:] = np.round(cells.clip(*_RANGES[column.kind]) * seconds) / seconds
        elif column.kind == "numeric":
            form = NumberForm.of(column)
            cells[:] = cells.clip(-form.most_bare, form.most_bare)
            cells[np.abs(cells) < form.least_bare] = 0
    return rows


@singledispatch
def _probes(predictor: object, schema: Schema, random: Generator) -> Floats:
    raise NotImplementedError(type(predictor))


@_probes.register
def _tree_probes(tree: TreeStructure, schema: Schema, random: Generator) -> Floats:
    """For each split, rows that reach it: on its threshold, just beside it, blank and unseen."""
    binary = BinaryTree.of(tree)
    start = np.zeros(len(schema.columns))
    rows = {start.tobytes(): None}  # a set that keeps its order
    waiting = [(binary.roots[0], start)]
    while waiting:
        place, row = waiting.pop()
        if place >= 0:
            continue
        split = binary.splits[~place]
        cells = _cells_around(split, schema.columns[split.column])
        variants = np.tile(row, (len(cells), 1))
        variants[:, split.column] = cells
        rows.update(dict.fromkeys(variant.tobytes() for variant in variants))
        waiting += [(split.yes, variants[0]), (split.no, variants[1])]
    return np.frombuffer(b"".join(rows)).reshape(len(rows), -1)


def _cells_around(split: BinarySplit, column: Column) -> list[float]:
    """A cell that goes to `yes`, one that goes to `no`, and the others worth trying."""
    if split.threshold is None:
        first, *others = split.categories or (math.nan,)
        return [first, UNSEEN, *others, math.nan]
    if split.threshold == math.inf:
        return [0.0, math.nan]
    return [*_either_side(split.threshold, column), math.nan]


def _either_side(threshold: float, column: Column) -> tuple[float, float]:
    if not (seconds := _SECONDS.get(column.kind)):
        # The double after 0 is one that some engines cannot read.
        return threshold, max(math.nextafter(threshold, math.inf), threshold + 1e-300)
    second = round(threshold * seconds)
    second -= second / seconds > threshold
    return second / seconds, (second + 1) / seconds


@_probes.register
def _ensemble_probes(ensemble: BoostedTrees | Forest, schema: Schema, random: Generator) -> Floats:
    trees = ensemble.trees
    cuts = np.flatnonzero(np.isfinite(trees.threshold))
    cuts = random.permutation(cuts)[: 100 * DRAWN_ROWS]
    columns, thresholds = trees.column[cuts], trees.threshold[cuts]
    return _drawn({at: thresholds[columns == at] for at in set(columns.tolist())}, schema, random)


@_probes.register
def _scorecard_probes(card: Scorecard, schema: Schema, random: Generator) -> Floats:
    edges = {table.column: table.edges for table in card.tables if len(table.edges)}
    return _drawn(edges, schema, random)


def _drawn(thresholds: dict[int, Floats], schema: Schema, random: Generator) -> Floats:
    """Rows in which each number is on one of its column's thresholds, or just beside it."""
    rows = _categories_in_turn(DRAWN_ROWS, schema, random)
    for position, own in thresholds.items():
        column = schema.columns[position]
        cells = [_either_side(x, column) for x in np.unique(own).tolist()]
        rows[:, position] = random.permutation(np.resize(cells, DRAWN_ROWS))
    return rows


def _categories_in_turn(n_rows: int, schema: Schema, random: Generator) -> Floats:
    codes = np.arange(n_rows)[:, None] % schema.n_categories.clip(1)
    return np.array(random.permuted(codes, axis=0), np.float64)


@_probes.register
def _scaled_probes(scaled: Scaled, schema: Schema, random: Generator) -> Floats:
    """Numbers spread about their means, as in training, or those of some support vectors.

    Far from its vectors, an RBF kernel is 0 whatever is wrong.
    """
    scaling, inner = scaled.scaling, scaled.inner
    if isinstance(inner, SupportVectorModel) and inner.group_sizes.any():
        inputs = random.choice(support_vectors(inner), MIXED_ROWS)[:, : len(scaling.numeric)]
    else:
        means = np.where(scaling.center == 0, scaling.fill * scaling.factor, 0)
        inputs = means + random.normal(size=(MIXED_ROWS, len(scaling.numeric)))
    numbers = inputs / np.where(scaling.factor == 0, 1, scaling.factor) + scaling.center
    logged = scaling.spread > 0
    stretched = np.sign(numbers[:, logged]) * np.expm1(np.abs(numbers[:, logged]))
    numbers[:, logged] = scaling.pivot[logged] + scaling.spread[logged] * stretched
    if scaling.low is not None and scaling.high is not None:  # a wild value is held in
        width = scaling.high - scaling.low
        np.fill_diagonal(numbers[:10], (scaling.high + width)[:10])
        np.fill_diagonal(numbers[10:20], (scaling.low - width)[:10])
    rows = _categories_in_turn(MIXED_ROWS, schema, random)
    rows[:, scaling.numeric] = numbers
    return rows


@_probes.register
def _rescaled_probes(rescaled: Rescaled, schema: Schema, random: Generator) -> Floats:
    return _probes(rescaled.inner, schema, random)


@_probes.register
def _blend_probes(blend: Blend, schema: Schema, random: Generator) -> Floats:
    """As many from each member. A column that it does not use is left blank."""
    parts = []
    for member in blend.members:
        rows = random.permutation(_probes(member, schema, random))[:MIXED_ROWS]
        parts.append(np.where(member.used_columns, rows, np.nan))
    return np.vstack(parts)
