"""What a person should know about a table before trusting a model of it."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from tercet.arrays import Array
from tercet.phrases import Message, message

TINY_CLASS = 5  # rows: a smaller class cannot be in every fold
IMBALANCE = 0.8  # the share of the rows in one class
LEAK_CELLS, LEAK_ROWS = 2_000_000, 5_000  # the sample in which a giveaway is sought
LEAK_DISORDER = 0.03  # a column leaks if it leaves no more of the classes' disorder than this


def value_counts(column: pl.Series) -> dict[object, int]:
    """The commonest first."""
    counts = column.drop_nulls().rename("value").value_counts()
    return dict(counts.sort("count", "value", descending=[True, False]).iter_rows())


def set_aside_note(reasons: Mapping[str, str]) -> Message:
    columns = [
        message("datasets.column_and_reason", name=name, why=message(f"datasets.reason.{why}"))
        for name, why in reasons.items()
    ]
    return message("datasets.set_aside", columns=columns)


def class_notes(labels: pl.Series) -> Iterator[Message]:
    counts = value_counts(labels)
    if len(counts) > max(10, len(labels) / 2):
        yield message(
            "datasets.many_classes", target=labels.name, count=len(counts), rows=len(labels)
        )
        return
    if tiny := [(label, count) for label, count in counts.items() if count < TINY_CLASS]:
        yield message(
            "datasets.tiny_classes",
            classes=[message("datasets.class_size", label=label, count=n) for label, n in tiny],
        )
    commonest, most = next(iter(counts.items()))
    if len(counts) == 1:
        yield message("datasets.one_class", target=labels.name)
    elif most >= IMBALANCE * len(labels):
        yield message("datasets.imbalance", label=commonest, share=most / len(labels))
    if "NA" in counts:
        yield message("datasets.na_class")


def duplicate_notes(features: pl.DataFrame, labels: pl.Series) -> Iterator[Message]:
    rows = pl.DataFrame([*features, labels]).hash_rows()
    if count := len(rows) - rows.n_unique():
        yield message("datasets.duplicates", count=count)


def leak_notes(features: pl.DataFrame, labels: pl.Series) -> Iterator[Message]:
    """Columns that alone tell the class: sorted by one of them, the classes stand in runs."""
    if features.width < 2:
        return
    n_rows = min(len(labels), int(np.clip(LEAK_CELLS // features.width, 200, LEAK_ROWS)))
    rows = np.random.default_rng(0).choice(len(labels), n_rows, replace=False)
    classes = labels.gather(rows).to_physical().rank("dense").to_numpy()
    sizes = np.bincount(classes)
    changes_by_chance = n_rows - (sizes**2).sum() / n_rows
    allowed = np.count_nonzero(sizes) - 1 + LEAK_DISORDER * changes_by_chance
    if changes_by_chance < max(10, 2 * allowed):  # too few rows to tell a leak from luck
        return
    leaks = [column.name for column in features[rows] if _class_changes(column, classes) <= allowed]
    if leaks:
        yield message("datasets.leak", count=len(leaks), columns=leaks, target=labels.name)


def _class_changes(column: pl.Series, classes: Array) -> int:
    """How often the class changes down the sorted rows. Ties stay in the sample's random order."""
    keys = column.hash() if column.dtype == pl.String else column.to_physical()
    if keys.dtype == pl.Boolean:
        keys = keys.cast(pl.Int8)
    in_order = classes[np.argsort(keys.to_numpy(), kind="stable")]
    return int(np.count_nonzero(in_order[1:] != in_order[:-1]))
