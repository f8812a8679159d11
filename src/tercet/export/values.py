"""The model's side of an export: its labels, the columns that it reads, names and dates."""

import datetime
from collections.abc import Iterable

import numpy as np

from tercet.features import Category, Column
from tercet.features.values import clock_text
from tercet.model import Model
from tercet.targets import Classes

EPOCH = datetime.datetime(1970, 1, 1)
WINNERS_EDGE = 1e-12  # keeps a network's best class ahead when several outputs round to 1


def labels_of(model: Model) -> list[Category]:
    """The classes in types that every target has. An amount has none."""
    labels = model.classes.tolist() if isinstance(model.target_type, Classes) else []
    return [x if isinstance(x, Category) else str(x) for x in labels]


def used_columns(model: Model) -> dict[int, Column]:
    """By position. An export knows nothing of the other columns but, in ONNX, their names."""
    positions = np.flatnonzero(model.predictor.used_columns).tolist()
    return {position: model.schema.columns[position] for position in positions}


def unused(name: str, taken: Iterable[str]) -> str:
    """`name`, lengthened until it is none of `taken` in any letter case."""
    lowered = {other.lower() for other in taken}
    while name.lower() in lowered:
        name += "_"
    return name


def as_written(column: Column, coded: float) -> float | str:
    """A coded date or time as the text that an export reads. A number stays as it is."""
    if column.kind == "date":
        return (EPOCH + datetime.timedelta(coded)).isoformat(" ").removesuffix(" 00:00:00")
    return clock_text(coded) if column.kind == "time" else coded
