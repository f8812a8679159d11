"""A small network: its units joined by lines, and below them each layer's table of weights."""

from itertools import accumulate, pairwise

import numpy as np

from tercet.explain.drawing.scene import (
    FALLING,
    MARGIN,
    NARROWEST_PICTURE,
    PAPER,
    RISING,
    RULE,
    SOFT_INK,
    Box,
    Scene,
    Stroke,
    Text,
    text_width,
    tint,
)
from tercet.explain.weights import WeightMatrix
from tercet.explain.wording import shortened

SIZE, UNIT, ROW, PADDING, GAP = 12, 22, 20, 7, 16
PITCH, SPAN = 32, 150  # from one unit to the next, and from one layer to the next
THINNEST, THICKEST = 0.4, 3.5


def network_scene(matrices: list[WeightMatrix]) -> Scene:
    layers = [matrices[0].sources[:-1], *(matrix.units for matrix in matrices)]
    layers = [list(map(shortened, names)) for names in layers]
    widths = [_widest(names) for names in layers]
    graph_width = sum(widths) + SPAN * len(matrices)
    width = max(graph_width, *(sum(_column_widths(matrix)) for matrix in matrices))
    height = PITCH * max(map(len, layers))
    scene = Scene(max(width + 2 * MARGIN, NARROWEST_PICTURE), MARGIN + height + GAP)

    steps = (each + SPAN for each in widths[:-1])
    lefts = list(accumulate(steps, initial=(scene.width - graph_width) / 2))
    middles = [MARGIN + height * (np.arange(len(names)) + 0.5) / len(names) for names in layers]
    for names, left, width, ys in zip(layers, lefts, widths, middles, strict=True):
        for name, y in zip(names, ys.tolist(), strict=True):
            scene.boxes.append(Box(left, y - UNIT / 2, width, UNIT, PAPER, RULE))
            scene.texts.append(Text(left + width / 2, y + 4, name, SIZE))

    largest = max(np.abs(matrix.values[:-1]).max(initial=0) for matrix in matrices) or 1
    for matrix, right, (starts, ends) in zip(matrices, lefts[1:], pairwise(middles), strict=True):
        weights = matrix.values[:-1] / largest
        for (source, unit), weight in sorted(np.ndenumerate(weights), key=lambda x: abs(x[1])):
            colour = tint(RISING if weight > 0 else FALLING, 0.25 + 0.75 * abs(weight))
            ends_of_line = right - SPAN, float(starts[source]), right, float(ends[unit])
            scene.strokes.append(Stroke(*ends_of_line, colour, THINNEST + THICKEST * abs(weight)))
        _add_table(scene, matrix, largest)
    return scene


def _widest(texts: list[str]) -> float:
    return max((text_width(text, SIZE) for text in texts), default=0) + 2 * PADDING


def _cells(matrix: WeightMatrix) -> list[list[str]]:
    header, rows, _ = matrix.table
    return [list(map(shortened, row)) for row in (header, *rows)]


def _column_widths(matrix: WeightMatrix) -> list[float]:
    names, *others = (_widest(list(column)) for column in zip(*_cells(matrix), strict=True))
    return [names, *[max(others)] * len(others)]


def _add_table(scene: Scene, matrix: WeightMatrix, largest: float) -> None:
    widths = _column_widths(matrix)
    lefts = list(accumulate(widths[:-1], initial=(scene.width - sum(widths)) / 2))
    for row, cells in enumerate(_cells(matrix)):
        for column, (cell, left, width) in enumerate(zip(cells, lefts, widths, strict=True)):
            text = Text(left + width / 2, scene.height + ROW - 6, cell, SIZE)
            if row and column:
                weight = matrix.values.item(row - 1, column - 1) / largest
                fill = tint(RISING if weight > 0 else FALLING, 0.5 * min(abs(weight), 1))
                scene.boxes.append(Box(left + 1, scene.height + 1, width - 2, ROW - 2, fill))
            scene.texts.append(text if row and column else text._replace(colour=SOFT_INK))
        scene.height += ROW
    scene.height += GAP
