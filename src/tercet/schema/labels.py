"""The target: its classes, and each row's class as a code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tercet import limits
from tercet.arrays import Array, Floats, Ints
from tercet.errors import DataError, ParameterError
from tercet.schema.columns import Vocabulary
from tercet.schema.sources import column_cells, distinct
from tercet.schema.values import is_blank, is_number, plain
from tercet.tables.spelling import BLANK_MARKS, spelling_key


def learn_classes(target: Any) -> tuple[Array, Ints]:
    """The sorted classes, of the type that they were given in, and each row's position in them."""
    cells = distinct(column_cells(target))
    if any(map(is_blank, cells.values)) or (cells.positions < 0).any():
        raise DataError("The target contains NaN or blank labels. Leave those rows out.")
    if all(map(is_number, cells.values)):
        _refuse_measurements(np.array(cells.values, dtype=np.float64), len(cells.positions))
    limits.CLASSES.check(len(cells.values), "The target")
    try:
        order = sorted(range(len(cells.values)), key=cells.values.__getitem__)
    except TypeError:
        raise DataError("The target mixes numbers and text. Give labels of one type.") from None
    classes = np.array([cells.values[position] for position in order])
    if isinstance(target.dtype, np.dtype) and target.dtype != object:
        classes = classes.astype(target.dtype)
    elif classes.dtype.kind == "U":
        classes = classes.astype(object)
    return classes, np.argsort(order).astype(np.int32)[cells.positions]


def _refuse_measurements(values: Floats, n_rows: int) -> None:
    if np.isinf(values).any():
        raise DataError("The target contains infinity. Leave those rows out.")
    if (values % 1).any() and len(values) > n_rows / 2:
        raise DataError(
            f"The target looks continuous: it has fractions, and {len(values):,} distinct values "
            f"in {n_rows:,} rows. Tercet predicts classes: choose another column as the target, "
            "or group this one into ranges."
        )


def match_labels(target: Any, classes: Array) -> tuple[Array, Ints]:
    """`classes`, followed by any other labels in `target`, and each row's position; -1 if blank."""
    cells = distinct(column_cells(target))
    vocabulary = Vocabulary(tuple(map(plain, classes)))
    others: list[Any] = []
    codes = []
    for value in cells.values:
        code = -1 if is_blank(value) else vocabulary.find(plain(value))
        if code is None and spelling_key(str(value)) in BLANK_MARKS:
            code = -1
        if code is None:
            code = len(classes) + len(others)
            others.append(value)
        codes.append(code)
    if others:
        classes = np.array([*classes.tolist(), *others], dtype=object)
    return classes, np.array([*codes, -1], dtype=np.int32)[cells.positions]


def class_weights(class_weight: Any, classes: Array, totals: Floats) -> Floats:
    """The weight of each class, from "balanced" or a mapping, given each one's total row weight."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        present = totals > 0
        balanced: Floats = totals.sum() / present.sum() / np.where(present, totals, np.inf)
        return balanced
    if not isinstance(class_weight, Mapping):
        raise ParameterError("class_weight must be None, 'balanced' or {label: weight}.")
    known = classes.tolist()
    # As in scikit-learn, a stray key is allowed once every class has a weight: a fold may lack it.
    if set(class_weight) - set(known) and set(known) - set(class_weight):
        raise ParameterError(f"class_weight names labels that are not among the classes {known}.")
    weights = [class_weight.get(label, 1.0) for label in known]
    if not all(is_number(weight) and 0 <= weight < np.inf for weight in weights):
        raise ParameterError("class_weight must hold finite weights of 0 or more.")
    return np.array(weights, dtype=np.float64)
