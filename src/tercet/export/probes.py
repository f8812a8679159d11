"""Coded rows made from a model alone, on which a wrong export would show."""

import math
from functools import singledispatch

import numpy as np

from tercet.arrays import UNSEEN, Floats
from tercet.export.forks import Fork, Forks
from tercet.export.machines import support_vectors
from tercet.features import Scaling
from tercet.model import Model
from tercet.network import Network
from tercet.svm import KernelMachine
from tercet.tree import Tree

MIXED_ROWS = 100
SECONDS = 86_400  # in a day. Probes stop at whole seconds, as SQLite's dates nearly do.
_DAYS = (-719_162, 2_932_896)  # the years 1 to 9999


def probe_rows(model: Model) -> Floats:
    """The shape's own probes, then rows that mix their cells with blanks and unseen categories."""
    random = np.random.default_rng(0)
    own = _shape_probes(model.fitted, model, random)
    n_categories = model.schema.n_categories
    mixed = np.take_along_axis(own, random.integers(len(own), size=(MIXED_ROWS, own.shape[1])), 0)
    chance = random.random(mixed.shape) / np.linspace(0.01, 0.3, MIXED_ROWS)[:, None]
    mixed[(chance < 2) & (n_categories > 0)] = UNSEEN
    mixed[chance < 1] = np.nan
    rows = np.vstack([own, mixed, np.full(own.shape[1], np.nan)])
    rows[:, [c.kind == "categorical" and not c.categories for c in model.schema.columns]] = np.nan
    dates = [column.kind == "date" for column in model.schema.columns]
    rows[:, dates] = np.round(rows[:, dates].clip(*_DAYS) * SECONDS) / SECONDS
    return rows


@singledispatch
def _shape_probes(fitted: object, model: Model, random: np.random.Generator) -> Floats:
    raise NotImplementedError


@_shape_probes.register
def _tree_probes(tree: Tree, model: Model, random: np.random.Generator) -> Floats:
    """For each fork, rows that reach it: on its threshold, just beside it, blank and unseen."""
    forks = Forks.of(tree)
    start = np.zeros(len(model.schema.columns))
    rows = {start.tobytes(): None}  # a set that keeps its order
    waiting = [(forks.start, start)]
    while waiting:
        place, row = waiting.pop()
        if place >= 0:
            continue
        fork = forks.forks[~place]
        yes, no, *others = _cells_around(fork, model.schema.columns[fork.column].kind == "date")
        variants = np.tile(row, (len(others) + 2, 1))
        variants[:, fork.column] = [yes, no, *others]
        rows.update(dict.fromkeys(variant.tobytes() for variant in variants))
        waiting += [(fork.yes, variants[0]), (fork.no, variants[1])]
    return np.frombuffer(b"".join(rows)).reshape(len(rows), -1)


def _cells_around(fork: Fork, is_date: bool) -> list[float]:
    """A cell that goes to `yes`, one that goes to `no`, and the others worth trying."""
    if fork.threshold is None:
        first, *others = fork.categories or (math.nan,)
        return [first, UNSEEN, *others, math.nan]
    if fork.threshold == math.inf:
        return [0.0, math.nan]
    if is_date:
        second = round(fork.threshold * SECONDS)
        second -= second / SECONDS > fork.threshold
        return [second / SECONDS, (second + 1) / SECONDS, math.nan]
    return [fork.threshold, math.nextafter(fork.threshold, math.inf), math.nan]


@_shape_probes.register
def _network_probes(network: Network, model: Model, random: np.random.Generator) -> Floats:
    """Numbers spread about their means, as in training."""
    scaling = model.scaling
    assert scaling is not None
    noise = random.normal(size=(MIXED_ROWS, len(scaling.numeric)))
    means = np.where(scaling.center == 0, scaling.fill * scaling.factor, 0)
    return _unscaled(means + noise, scaling, model, random)


@_shape_probes.register
def _machine_probes(machine: KernelMachine, model: Model, random: np.random.Generator) -> Floats:
    """The numbers of some support vectors: far from them, an RBF kernel is 0 whatever is wrong."""
    scaling = model.scaling
    assert scaling is not None
    vectors = support_vectors(machine)
    chosen = random.integers(len(vectors), size=MIXED_ROWS)
    return _unscaled(vectors[chosen, : len(scaling.numeric)], scaling, model, random)


def _unscaled(
    inputs: Floats, scaling: Scaling, model: Model, random: np.random.Generator
) -> Floats:
    """Coded rows whose numbers scale to `inputs`, with each column's categories in turn."""
    numbers = inputs / np.where(scaling.factor == 0, 1, scaling.factor) + scaling.center
    logged = scaling.spread > 0
    stretched = np.sign(numbers[:, logged]) * np.expm1(np.abs(numbers[:, logged]))
    numbers[:, logged] = scaling.pivot[logged] + scaling.spread[logged] * stretched
    sizes = model.schema.n_categories.clip(1)
    rows = random.permuted(np.arange(len(inputs))[:, None] % sizes, axis=0).astype(np.float64)
    rows[:, scaling.numeric] = numbers
    return rows
