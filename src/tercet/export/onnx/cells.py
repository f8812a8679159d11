"""From the graph's inputs, one a column, to the coded matrix and to scaled inputs."""

import math

import numpy as np

from tercet.export.notation import ISO_TIME, NumberForm, clock_pattern, wanted_size
from tercet.export.onnx.categories import SpellingPatterns, category_codes
from tercet.export.onnx.graph import OnnxGraph, Tensor
from tercet.export.spellings import Folding
from tercet.export.values import used_columns
from tercet.features import Column, Scaling
from tercet.features.scaling import BLANK
from tercet.model import Model

ROWS = "rows"  # the name of the free dimension

_REAL_DAY = (
    "[1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)"
    "|(0[13578]|1[02])-31)"
    "|([1-9][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29"
)
_UTC_DATE = f"({_REAL_DAY})({ISO_TIME}(Z|[+]00:00)?)?"


def coded_matrix(graph: OnnxGraph, model: Model) -> Tensor:
    """Every column is an input. One that the model does not use is blank, whatever it holds."""
    used = used_columns(model)
    patterns, coded = SpellingPatterns(Folding.for_columns(used.values())), []
    for position, column in enumerate(model.schema.columns):
        cells = graph.input(input_type(column), [ROWS, 1], column.name)
        if position not in used or (column.kind == "categorical" and not column.categories):
            coded.append(graph.add("Expand", math.nan, cells.apply("Shape")))
        else:
            coded.append(_READERS[column.kind](cells, column, patterns))
    return graph.add("Concat", *coded, axis=1)


def input_type(column: Column) -> type:
    return np.float64 if column.kind == "numeric" else object


def _numbers(cells: Tensor, column: Column, _: SpellingPatterns) -> Tensor:
    form, sizes = NumberForm.of(column), cells.apply("Abs")
    strange = sizes.apply("Greater", min(form.most_bare, np.finfo(float).max))
    if form.least_bare:
        too_small = sizes.apply("Less", form.least_bare).apply("And", sizes.apply("Greater", 0.0))
        strange = strange.apply("Or", too_small)
    return cells.refusing(strange, f"{column.name} needs {wanted_size(column)}")


def _checked(value: Tensor, valid: Tensor, blank: Tensor, complaint: str) -> Tensor:
    return valid.where(value, math.nan).refusing(valid.apply("Or", blank).apply("Not"), complaint)


def _days(cells: Tensor, column: Column, patterns: SpellingPatterns) -> Tensor:
    """ISO dates as days since 1970-01-01."""
    valid = cells.matches(_UTC_DATE)
    before, after = _split(valid.where(cells, "1970-01-01"), "T", 2, "T")
    date, time = _split(before.apply("StringConcat", " ").apply("StringConcat", after), "", 2, " 0")
    year, month, day = (part.as_doubles() for part in _split(date, "-", 3, "-"))

    early = month.apply("Less", 3.0).as_doubles()  # years from March have their leap day last
    year, month = year - early, month + early * 12.0 - 3.0
    leap_days = _floor(year / 4.0) - _floor(year / 100.0) + _floor(year / 400.0)
    days = year * 365.0 + leap_days + _floor((month * 153.0 + 2.0) / 5.0) + day - 719_469.0
    days = (days * 864e8 + _microseconds(time)) / 864e8
    complaint = f"{column.name} needs an ISO date in UTC"
    return _checked(days, valid, cells.matches(patterns.blank), complaint)


def _seconds(cells: Tensor, column: Column, patterns: SpellingPatterns) -> Tensor:
    valid = cells.matches(clock_pattern(column))
    seconds = _microseconds(valid.where(cells, "0")) / cells.matches("-.*").where(-1e6, 1e6)
    complaint = f"{column.name} needs a time as 13:05:00"
    return _checked(seconds, valid, cells.matches(patterns.blank), complaint)


def _microseconds(clock: Tensor) -> Tensor:
    hour, minute, second = (part.as_doubles() for part in _split(clock, ":", 3, ":0:0"))
    return (hour.apply("Abs") * 60.0 + minute) * 6e7 + (second * 1e6).apply("Round")


_READERS = {"numeric": _numbers, "categorical": category_codes, "date": _days, "time": _seconds}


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
        if scaling.low is not None:
            numbers = numbers.apply("Max", scaling.low).apply("Min", scaling.high)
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
