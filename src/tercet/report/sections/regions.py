"""Decision regions: what each model predicts as two columns vary and the rest stay typical."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tercet.arrays import Floats, Ints
from tercet.explain.drawing.scene import INK, PAPER, RULE, class_colour
from tercet.explain.wording import MILLISECONDS_A_DAY, Wording
from tercet.features import Surprises, encode
from tercet.features.sources import dense
from tercet.features.values import clock_text, days
from tercet.model import Model
from tercet.network import Network
from tercet.report import plots
from tercet.report.plots import LegendKey, Plot
from tercet.report.sections import Section
from tercet.report.subject import Subject, sample
from tercet.report.words import Words, clipped
from tercet.svm import KernelMachine
from tercet.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DOTS, MOST_RINGS, MOST_HELD = 300, 150, 3
MOST_COLOURS = 7  # further classes are grey
GRID_CELLS, COARSEST, FINEST = 200_000, 16, 160  # cells count every column of every grid point
GRID_OPERATIONS = 1e9
ONE_COLOUR = 0.99  # of a panel, from which it shows nothing
ALIKE = 0.99  # the rank correlation from which two columns are one
LARGEST_DRAWN = 1e25  # leaves room for a margin, within what every model takes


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
        n_points = min(GRID_CELLS / len(typical), GRID_OPERATIONS / (model.predictor.cost + 1))
        side = int(np.clip(math.sqrt(n_points), COARSEST, FINEST))
        matrix = np.tile(typical, (side * side, 1))
        xs, ys = np.meshgrid(*self.steps(side))
        matrix[:, self.columns] = np.column_stack([xs.ravel(), ys.ravel()])
        return model.predict_coded(matrix).reshape(side, side)


def regions(subject: Subject, say: Words) -> Section | None:
    """None unless two columns hold numbers or dates that change some model's answer."""
    plane = _plane(subject)
    if plane is None:
        return None
    asked = [(model, plane.grid(model)) for model in _one_of_each_kind(subject)]
    shown = [(model, grid) for model, grid in asked if _has_regions(grid)]
    if not shown:
        return None
    classes, names = subject.model.classes, subject.model.schema.names
    in_view = np.concatenate([plane.labels, *(grid.ravel() for _, grid in shown)])
    colours = _colours(in_view, len(classes))
    x_name, y_name = (clipped(names[column]) for column in plane.columns)
    held = _held_values(subject.model, plane, subject.ranked_columns, say)
    caption = [say("regions.slice", held=held) if held else ""]
    caption.append(say("regions.dots", count=len(plane.dots)))
    panels, size = [], (280, 260) if len(shown) == 3 else (380, 280)
    for model, grid in shown:
        vectors = support_vectors(model, plane.columns)
        rings = vectors[sample(len(vectors), MOST_RINGS)]
        if len(rings):
            key = "regions.rings" if len(rings) == len(vectors) else "regions.some_rings"
            caption.append(say(key, shown=len(rings), count=len(vectors)))
        picture = plots.svg(partial(_paint, model, plane, grid, colours, rings), *size)
        panels.append(Plot(say.title(model.learner), x_name, y_name, picture))
    if subject.comparison:
        caption.append(say("regions.folds" if subject.scored_on == "folds" else "regions.split"))
    keys = [LegendKey(colour, clipped(classes[label])) for label, colour in colours.items()]
    if not np.isin(in_view, list(colours)).all():
        keys.append(LegendKey(RULE, say("regions.other")))
    sentence = say("regions.colour", x=say.quoted(x_name), y=say.quoted(y_name))
    return Section("regions", [sentence], say.html("plots", plots=panels, keys=keys), caption)


def _one_of_each_kind(subject: Subject) -> list[Model]:
    """The leader, and the best of other kinds, from the first split: refitting is slow."""
    if subject.comparison is None:
        return [subject.model]
    firsts = [evaluation.parts[0][0] for evaluation in subject.evaluations if evaluation.parts]
    by_kind: dict[type, Model] = {}
    for model in firsts:
        if not by_kind or isinstance(model.fitted, Tree | Network | KernelMachine):
            by_kind.setdefault(type(model.fitted), model)
    return list(by_kind.values())


def _has_regions(grid: Ints) -> bool:
    return bool(np.bincount(grid.ravel()).max() < ONE_COLOUR * grid.size)


def _plane(subject: Subject) -> Plane | None:
    table, labels = _some_rows(subject)
    schema = subject.model.schema
    matrix = encode(schema, table, Surprises())
    places = {name: place for place, name in enumerate(schema.names)}
    varying = [
        place
        for place in map(places.__getitem__, subject.ranked_columns)
        if schema.columns[place].kind != "categorical" and _varies(matrix[:, place])
    ]
    if len(varying) < 2:
        return None
    first, *others = varying
    # Against a copy of itself, a column would put every row on one line.
    unlike = (place for place in others if not _are_alike(matrix[:, first], matrix[:, place]))
    columns = [first, next(unlike, others[0])]
    edges = np.column_stack([_edges(matrix[:, column]) for column in columns])
    dots = matrix[:, columns]
    inside = ((edges[0] <= dots) & (dots <= edges[1])).all(axis=1)
    if not inside.any():  # no row has both columns
        return None
    return Plane(columns, edges, table.filter(inside), dots[inside], labels[inside])


def _are_alike(xs: Floats, ys: Floats) -> bool:
    both = (np.abs(xs) < LARGEST_DRAWN) & (np.abs(ys) < LARGEST_DRAWN)
    if not (_varies(xs[both]) and _varies(ys[both])):
        return False
    ranks = [np.sort(values).searchsorted(values) for values in (xs[both], ys[both])]
    return bool(abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) > ALIKE)


def _some_rows(subject: Subject) -> tuple[pl.DataFrame, Ints]:
    """Of the classes that the model knows."""
    if subject.dataset is None:
        scored = subject.evaluation.scored
        rows = sample(len(scored.rows), MOST_DOTS)
        table, labels = scored.table[rows], scored.labels[rows]
    else:
        rows = sample(len(subject.dataset.rows), MOST_DOTS)
        table = subject.dataset.features[rows]
        labels = subject.model.target_type.code(subject.dataset.labels[rows])
    is_known = labels < len(subject.model.classes)
    return table.filter(is_known), labels[is_known]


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
    more = ["…"] * (len(ranked_columns) > len(held) + 2)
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
        elif model.schema.columns[column].kind == "time":
            axis.set_major_formatter(lambda seconds, _: clock_text(seconds))


def _date_ticks(first: float, last: float) -> tuple[Floats, list[str]]:
    """Up to three whole years, or else months, days and so on, between two coded dates."""
    ends = (np.array([first, last]) * MILLISECONDS_A_DAY).astype("datetime64[ms]")
    for unit in ("Y", "M", "D", "m", "ms"):
        before, end = ends.astype(f"datetime64[{unit}]")
        if (count := int((end - before).astype(int))) >= 2:
            break
    ticks = before + np.arange(1, count + 1, max(math.ceil(count / 3), 1)).astype(f"m8[{unit}]")
    return days(ticks), [str(tick).rpartition("T")[2] for tick in ticks]
