"""Decision regions: what each model predicts as two columns vary and the rest stay typical."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from tercet.arrays import Floats, Ints
from tercet.explain.drawing.scene import INK, PAPER, RULE, class_colour
from tercet.explain.wording import MILLISECONDS_A_DAY, Wording
from tercet.features import Surprises, encode
from tercet.features.sources import dense
from tercet.features.values import days
from tercet.model import Model
from tercet.report import plots
from tercet.report.plots import Key, Plot
from tercet.report.subject import Subject, sample
from tercet.report.words import Words, clipped
from tercet.svm import KernelMachine
from tercet.targets import Classes, Decision

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DOTS, MOST_RINGS, MOST_HELD = 300, 150, 3
MOST_COLOURS = 7  # further classes are grey
GRID_CELLS, COARSEST, FINEST = 200_000, 16, 160  # cells count every column of every grid point
PAIRS_A_CELL = 100
LARGEST_DRAWN = 1e25  # leaves room for a margin, within what every model takes


class Regions(NamedTuple):
    caption: list[str]
    plots: list[Plot]
    keys: list[Key]


@dataclass(frozen=True)
class Plane:
    """Two columns of a table, and a sample of its rows."""

    columns: list[int]
    edges: Floats  # the least and the greatest of each
    table: pl.DataFrame
    dots: Floats  # each row's place on the plane
    labels: Ints

    def typical_row(self, model: Model) -> Floats:
        """Each column's median or commonest category, in the model's own codes.

        Every class counts equally, or the slice would tend to miss the rare ones altogether.
        """
        weights = 1 / np.bincount(self.labels)[self.labels]
        typical = np.full(len(model.schema.columns), np.nan)
        for place, values in enumerate(encode(model.schema, self.table, Surprises()).T):
            known = np.abs(values) < LARGEST_DRAWN
            distinct, which = np.unique(values[known], return_inverse=True)
            if len(distinct):
                totals = np.bincount(which, weights[known])
                median = np.searchsorted(totals.cumsum(), totals.sum() / 2)
                is_category = model.schema.n_categories[place] > 0
                typical[place] = distinct[totals.argmax() if is_category else median]
        return typical

    def steps(self, count: int) -> Floats:
        """Evenly spaced values of x, and of y."""
        return np.linspace(self.edges[0], self.edges[1], count).T

    def grid(self, model: Model) -> Ints:
        """The predicted class at evenly spaced points, by y and then by x."""
        typical = self.typical_row(model)
        cells = len(typical)
        if isinstance(model.fitted, KernelMachine):  # it asks every pair of classes
            cells += len(model.fitted.intercept) // PAIRS_A_CELL
        side = int(np.clip(math.sqrt(GRID_CELLS / cells), COARSEST, FINEST))
        matrix = np.tile(typical, (side * side, 1))
        xs, ys = np.meshgrid(*self.steps(side))
        matrix[:, self.columns] = np.column_stack([xs.ravel(), ys.ravel()])
        return model.predict_coded(matrix).reshape(side, side)


def regions(subject: Subject, ranked_columns: list[str], say: Words) -> Regions | None:
    """None unless two columns hold numbers or dates that vary."""
    plane = _plane(subject, ranked_columns) if subject.models else None
    if plane is None:
        return None
    grids = [plane.grid(model) for model in subject.models]
    in_view = np.concatenate([plane.labels, *map(np.ravel, grids)])
    colours = _colours(in_view, len(subject.classes))
    names = subject.models[0].schema.names
    x_name, y_name = (clipped(names[column]) for column in plane.columns)
    caption = [say("regions.colour", x=say.quoted(x_name), y=say.quoted(y_name))]
    if len(names) > 2:
        held = _held_values(subject.models[0], plane, ranked_columns, say)
        caption.append(say("regions.slice", held=held))
    caption.append(say("regions.dots", count=len(plane.dots)))
    panels, size = [], (280, 260) if len(grids) > 2 else (380, 300)
    for model, grid in zip(subject.models, grids, strict=True):
        vectors = support_vectors(model, plane.columns)
        rings = vectors[sample(len(vectors), MOST_RINGS)]
        if len(rings):
            key = "regions.rings" if len(rings) == len(vectors) else "regions.some_rings"
            caption.append(say(key, shown=len(rings), count=len(vectors)))
        picture = plots.svg(partial(_paint, model, plane, grid, colours, rings), *size)
        panels.append(Plot(say.title(model.learner), x_name, y_name, picture, []))
    if subject.comparison:
        caption.append(say(f"regions.{'folds' if subject.scored_on == 'folds' else 'split'}"))
    keys = [Key(colour, clipped(subject.classes[label])) for label, colour in colours.items()]
    if not np.isin(in_view, list(colours)).all():
        keys.append(Key(RULE, say("regions.other")))
    return Regions(caption, panels, keys)


def _plane(subject: Subject, ranked_columns: list[str]) -> Plane | None:
    table, labels = _some_rows(subject)
    schema = subject.models[0].schema
    matrix = encode(schema, table, Surprises())
    places = {name: place for place, name in enumerate(schema.names)}
    varying = [
        place
        for place in map(places.__getitem__, ranked_columns)
        if schema.columns[place].kind != "categorical" and _varies(matrix[:, place])
    ]
    if len(varying) < 2:
        return None
    columns = varying[:2]
    edges = np.column_stack([_edges(matrix[:, column]) for column in columns])
    dots = matrix[:, columns]
    inside = ((edges[0] <= dots) & (dots <= edges[1])).all(axis=1)
    if not inside.any():  # no row has both columns
        return None
    return Plane(columns, edges, table.filter(inside), dots[inside], labels[inside])


def _some_rows(subject: Subject) -> tuple[pl.DataFrame, Ints]:
    if subject.dataset is None:
        scored = subject.evaluations[0].scored
        some = scored.take(sample(len(scored.rows), MOST_DOTS))
        return some.table, some.labels
    rows = sample(len(subject.dataset.rows), MOST_DOTS)
    _, labels = Classes(subject.classes, Decision()).match(subject.dataset.labels[rows])
    return subject.dataset.features[rows], labels


def _drawable(values: Floats) -> Floats:
    return values[np.abs(values) < LARGEST_DRAWN]


def _varies(values: Floats) -> bool:
    return len(np.unique(_drawable(values))) > 1


def _edges(values: Floats) -> Floats:
    """Round the values with a margin, but not out to a lone value that would squeeze the rest."""
    finite = _drawable(values)
    low, high = np.quantile(finite, [0.02, 0.98])
    near = finite[np.abs(finite - (low + high) / 2) <= high - low] if low < high else finite
    near = near if _varies(near) else finite
    margin = np.ptp(near) / 20
    return np.array([near.min() - margin, near.max() + margin])


def _held_values(model: Model, plane: Plane, ranked_columns: list[str], say: Words) -> str:
    """The typical values of the columns that matter most, of those that do not vary."""
    row = plane.typical_row(model)
    words = Wording.for_rows(model, row[np.newaxis], say.lang)
    places = map(model.schema.names.index, ranked_columns[: MOST_HELD + 2])
    held = [place for place in places if place not in plane.columns][:MOST_HELD]
    more = ["…"] * (len(row) > len(held) + 2)
    return say("list.comma").join([*(clipped(words.cell(c, row[c])) for c in held), *more])


def _colours(labels: Ints, n_classes: int) -> dict[int, str]:
    """Each class's usual colour. Of many classes, the most in view take the clearest instead."""
    present, counts = np.unique(labels, return_counts=True)
    chosen = sorted(present[np.argsort(-counts, kind="stable")[:MOST_COLOURS]].tolist())
    places = chosen if n_classes <= MOST_COLOURS else range(len(chosen))
    return dict(zip(chosen, map(class_colour, places), strict=True))


def support_vectors(model: Model, columns: list[int]) -> Floats:
    """An SVM's support vectors in the table's own units, on some of its numeric columns."""
    scaling = model.scaling
    if scaling is None or not isinstance(model.fitted, KernelMachine):
        return np.empty((0, len(columns)))
    inputs = np.searchsorted(scaling.numeric, columns)
    values = dense(model.fitted.support_vectors.numbers[:, inputs])
    factor = scaling.factor[inputs]  # 0 for a column that is constant in this model's rows
    values = values / np.where(factor == 0, 1, factor) + scaling.center[inputs]
    compressed = scaling.spread[inputs] > 0
    shrunk, inputs = values[:, compressed], inputs[compressed]
    restored = np.sign(shrunk) * np.expm1(np.abs(shrunk))
    values[:, compressed] = restored * scaling.spread[inputs] + scaling.pivot[inputs]
    return values


def _paint(
    model: Model, plane: Plane, grid: Ints, colours: dict[int, str], rings: Floats, axes: Axes
) -> None:
    xs, ys = plane.steps(len(grid))
    areas = {colour: grid == label for label, colour in colours.items()}
    for colour, area in (areas | {RULE: ~np.isin(grid, list(colours))}).items():
        if area.any():
            axes.contourf(xs, ys, area, levels=[0.5, 1.5], colors=[colour], alpha=0.2)
    fills = [colours.get(label, RULE) for label in plane.labels.tolist()]
    x, y = plane.dots.T
    axes.scatter(x, y, s=20, color=fills, edgecolors=PAPER, linewidths=0.4)
    axes.plot(*rings.T, "o", markersize=7, color=INK, fillstyle="none", markeredgewidth=0.6)
    axes.set(xlim=plane.edges[:, 0], ylim=plane.edges[:, 1])
    axes.locator_params(nbins=4)
    for axis, column, span in zip((axes.xaxis, axes.yaxis), plane.columns, (xs, ys), strict=True):
        if model.schema.columns[column].kind == "date":
            axis.set_ticks(*_date_ticks(span[0], span[-1]))


def _date_ticks(first: float, last: float) -> tuple[Floats, list[str]]:
    """Up to three whole years, or else months, days and so on, between two coded dates."""
    ends = (np.array([first, last]) * MILLISECONDS_A_DAY).astype("datetime64[ms]")
    for unit in ("Y", "M", "D", "m", "ms"):
        before, end = ends.astype(f"datetime64[{unit}]")
        if (count := int((end - before).astype(int))) >= 2:
            break
    ticks = np.arange(before + 1, end + 1, max(math.ceil(count / 3), 1))
    return days(ticks), [str(tick).rpartition("T")[2] for tick in ticks]
