"""From the graph's inputs, one a column, to the coded matrix and to scaled inputs."""

import math
from collections.abc import Mapping

import numpy as np

from tercet.arrays import UNSEEN
from tercet.export.onnx.graph import Graph, Tensor
from tercet.export.values import BLANKS, spellings, usual_cases
from tercet.features import Column, Scaling, Schema
from tercet.features.scaling import BLANK

ROWS = "rows"  # the name of the free dimension

_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?)?"
_BLANK_CODES = {form: math.nan for text in BLANKS for form in [*usual_cases(text), "NaN", "NaT"]}


def coded_matrix(graph: Graph, schema: Schema) -> Tensor:
    readers = {"numeric": lambda cells, _: cells, "categorical": _codes, "date": _days}
    coded = []
    for column in schema.columns:
        cells = graph.input(input_type(column), [ROWS, 1], column.name)
        coded.append(readers[column.kind](cells, column))
    return graph.add("Concat", *coded, axis=1)


def input_type(column: Column) -> type:
    return np.float64 if column.kind == "numeric" else object


def _codes(cells: Tensor, column: Column) -> Tensor:
    exact = {str(category): code for code, category in enumerate(column.categories)}
    table = _padded(_BLANK_CODES) | _padded(spellings(column)) | exact
    return cells.look_up(table, UNSEEN if column.categories else math.nan)


def _padded(codes: Mapping[str, float]) -> dict[str, float]:
    """ONNX cannot trim text, so a stray space makes one more spelling."""
    forms = ("{} ", " {}", "{}")
    return {form.format(text): code for form in forms for text, code in codes.items()}


def _days(cells: Tensor, column: Column) -> Tensor:
    """ISO dates as days since 1970-01-01. Other text makes the run fail in a Cast."""
    blank = cells.look_up(_padded(_BLANK_CODES), 0).apply("IsNaN")
    valid = cells.apply("RegexFullMatch", pattern=_ISO_DATE)
    text = valid.where(cells, blank.where("1970-01-01", "not-a-date"))
    before, after = _split(text, "T", 2, "T")
    date, time = _split(before.apply("StringConcat", " ").apply("StringConcat", after), "", 2, " 0")
    year, month, day = (part.as_doubles() for part in _split(date, "-", 3, "-"))
    hour, minute, second = (part.as_doubles() for part in _split(time, ":", 3, ":0:0"))

    early = month.apply("Less", 3.0).as_doubles()  # years from March have their leap day last
    year, month = year - early, month + early * 12.0 - 3.0
    leap_days = _floor(year / 4.0) - _floor(year / 100.0) + _floor(year / 400.0)
    days = year * 365.0 + leap_days + _floor((month * 153.0 + 2.0) / 5.0) + day - 719_469.0
    microseconds = ((days * 24.0 + hour) * 60.0 + minute) * 6e7 + (second * 1e6).apply("Round")
    return blank.where(math.nan, microseconds / 864e8)


def _split(text: Tensor, delimiter: str, count: int, padding: str) -> list[Tensor]:
    """The first `count` parts of each text, which `padding` makes sure that it has."""
    padded = text.apply("StringConcat", padding)
    parts, _ = text.graph.add_many("StringSplit", [padded], 2, delimiter=delimiter)
    return [parts.apply("Gather", position, axis=2) for position in range(count)]


def _floor(values: Tensor) -> Tensor:
    return values.apply("Floor")


def scaled_inputs(matrix: Tensor, scaling: Scaling) -> Tensor:
    blocks = []
    if len(scaling.numeric):
        numbers = matrix.columns(scaling.numeric)
        numbers = numbers.apply("IsNaN").where(scaling.fill, numbers)
        if (logged := scaling.spread > 0).any():
            steps = (numbers - scaling.pivot) / np.where(logged, scaling.spread, 1)
            logs = steps.apply("Sign") * (steps.apply("Abs") + 1.0).apply("Log")
            numbers = matrix.graph.add("Where", logged, logs, numbers)
        blocks.append((numbers - scaling.center) * scaling.factor)
    if len(scaling.indicator_column):
        cells, of_blank = matrix.columns(scaling.indicator_column), scaling.indicator_code == BLANK
        is_category = cells.apply("Equal", np.where(of_blank, math.nan, scaling.indicator_code))
        is_blank = cells.apply("IsNaN").apply("And", of_blank)
        blocks.append(is_category.apply("Or", is_blank).as_doubles())
    return matrix.graph.add("Concat", *blocks, axis=1)
