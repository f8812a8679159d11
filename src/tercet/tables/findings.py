"""What a person should know about a table before trusting a model of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from tercet.arrays import Array
from tercet.tables.kinds import Typed

TINY_CLASS = 5  # rows: fewer than one for each fold
LEAK_CELLS, LEAK_ROWS = 2_000_000, 5_000  # the sample in which a giveaway is sought
LEAK_DISORDER = 0.03  # a column leaks if it leaves this share of the classes' disorder or less


def listed(items: Iterable[str], most: int = 5) -> str:
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def stray_notes(columns: Mapping[str, Typed]) -> Iterator[str]:
    found = [
        f"{column.strays.count:,} in {name!r} (such as {column.strays.examples[0]!r})"
        for name, column in columns.items()
        if column.strays.count
    ]
    if found:
        yield f"Cells with no readable number or date were taken as blank: {listed(found)}."


def spelling_notes(columns: Mapping[str, Typed]) -> Iterator[str]:
    found = [
        f"{spelling!r} as {chosen!r} in {name!r}"
        for name, column in columns.items()
        for spelling, chosen in column.merged.items()
    ]
    if found:
        yield f"Spellings were merged: {listed(found, 3)}."


def set_aside_notes(reasons: Mapping[str, str]) -> Iterator[str]:
    if reasons:
        yield f"Set aside: {listed((f'{name!r} ({why})' for name, why in reasons.items()), 10)}."


def unlabelled_notes(rows: Sequence[int]) -> Iterator[str]:
    if rows:
        where = f"data row{'s' * (len(rows) > 1)} {listed(map(str, rows))}"
        yield f"Left out {counted(len(rows), 'row')} without a label: {where}."


def class_notes(labels: pl.Series) -> Iterator[str]:
    counts = dict(labels.rename("label").value_counts().sort("count", "label").iter_rows())
    if len(counts) > max(2 * TINY_CLASS, len(labels) / 2):
        yield (
            f"The target {labels.name!r} has {len(counts):,} different values in {len(labels):,} "
            "rows. If it is not the class, name the right column with --target."
        )
        return
    if len(counts) == 1:
        yield f"The target {labels.name!r} has one class only, so there is nothing to tell apart."
        return
    tiny = [f"{label!r} ({counted(n, 'row')})" for label, n in counts.items() if n < TINY_CLASS]
    if tiny:
        yield f"Too few rows to learn or score a class reliably: {listed(tiny)}."
    commonest, most = counts.popitem()
    if most >= 0.8 * len(labels):
        yield (
            f"The classes are imbalanced: {commonest!r} is {most / len(labels):.0%} of the rows. "
            "Judge a model by balanced accuracy."
        )
    if "NA" in (commonest, *counts):
        yield "The label 'NA' is taken as a class. If it means no label, leave those cells empty."


def duplicate_notes(features: pl.DataFrame, labels: pl.Series) -> Iterator[str]:
    n_repeats = len(labels) - features.hstack([labels]).hash_rows().n_unique()
    if n_repeats:
        note = f"Kept {counted(n_repeats, 'duplicate row')}."
        many = n_repeats > len(labels) / 20
        yield f"{note} Copies on both sides of a split flatter a score." if many else note


def leak_notes(features: pl.DataFrame, labels: pl.Series) -> Iterator[str]:
    """Columns that alone tell the class: sorted by one of them, the classes stand in runs."""
    if features.width < 2:
        return
    n_rows = int(np.clip(LEAK_CELLS // features.width, 200, LEAK_ROWS))
    rows = np.random.default_rng(0).choice(len(labels), min(n_rows, len(labels)), replace=False)
    classes = labels.gather(rows).to_physical().rank("dense").to_numpy()
    sizes = np.bincount(classes)
    changes_by_chance = len(rows) - (sizes**2).sum() / len(rows)
    if changes_by_chance < 10:
        return
    allowed = np.count_nonzero(sizes) - 1 + LEAK_DISORDER * changes_by_chance
    if allowed > changes_by_chance / 2:
        return
    leaks = [
        repr(column.name) for column in features[rows] if _class_changes(column, classes) <= allowed
    ]
    if leaks:
        yield (
            f"{listed(leaks)} {'gives' if len(leaks) == 1 else 'each give'} the target away: alone "
            f"it predicts {labels.name!r} almost perfectly. If it is a copy of the target, or is "
            "known only afterwards, leave it out with --ignore."
        )


def _class_changes(column: pl.Series, classes: Array) -> int:
    """How often the class changes down the sorted rows. Ties stay in the sample's random order."""
    keys = column.hash() if column.dtype == pl.String else column.to_physical()
    in_order = classes[np.argsort(keys.to_numpy(), kind="stable")]
    return int(np.count_nonzero(in_order[1:] != in_order[:-1]))
