"""Telling a row that was copied from one that repeats by nature.

A table with few possible rows repeats itself, and so will the rows to come: a model may rightly
be scored on those. A copy only lets the model recite an answer that it was given.
"""

from functools import reduce

import numpy as np
import polars as pl

from tercet.arrays import Array, Bools, Floats
from tercet.datasets.entities import A_SCORE, FEW_ROWS, HUNDREDS, UNCHANGING, joined
from tercet.datasets.likeness import BEYOND_CHANCE, CodedLabels, some_rows
from tercet.datasets.twins import twin_groups
from tercet.datasets.variables import as_variables

RARELY = 0.01  # a row that chance would make in fewer of such tables is not repeated by chance
SELDOM = 0.2  # chance may repeat such a row, but not every one of them equally often
NEAR_MISSES = 0.25  # repeats are natural if this share of them also has a row one cell away
MOST_COPIES = 25  # of the average row: with more and varying labels, a row is a kind of case
FEW_COLUMNS = 3  # of measurements, which mostly show at once that all the rows differ
SAME_LABELS = 0.8  # of the rows with equal columns, if they are copies
MANY, ALIKE = 0.1, 0.5  # copies that differ somewhere: their share, and their labels' likeness
SAMPLE_ROWS, SAMPLE_REPEATS, SAMPLE_CELLS, MOST_COLUMNS = 20_000, 1_000, 100_000, 200


def copy_groups(features: pl.DataFrame, labels: CodedLabels) -> Array | None:
    """For each row, the first of those that it is a copy of. None if hardly any row is one.

    A record that was entered again may differ in its date, its source or a fresh measurement. Such
    rows count as copies too, if they are many and their labels go together.
    """
    whole = _copy_groups(features, labels)
    if (twins := twin_groups(features, labels)) is not None:
        whole = twins if whole is None else joined(whole, twins)
    lasting = _lasting_columns(features, labels)
    partial = _copy_groups(features.select(lasting), labels) if lasting else None
    if partial is None:
        return whole
    n_more = count_copies(partial) - (0 if whole is None else count_copies(whole))
    n_records = len(features) - count_copies(partial)
    are_records = n_records >= max(HUNDREDS, len(features) / FEW_ROWS)  # and not a few shops
    return partial if are_records and n_more >= MANY * len(features) else whole


def _lasting_columns(features: pl.DataFrame, labels: CodedLabels) -> list[str]:
    """Some of the columns, in which rows with like labels repeat. None of them, if none do."""
    if not 2 < features.width <= MOST_COLUMNS:
        return []
    rows = some_rows(len(features), SAMPLE_CELLS // features.width)
    sample = features[rows]
    cells = {
        column.name: keys
        for column, keys in zip(sample, _cell_keys(sample), strict=True)
        if not column.dtype.is_temporal() and _n_repeats(keys) >= MANY * len(rows)
    }
    if len(cells) < 2:
        return []
    totals = reduce(np.add, cells.values())
    n_repeats = _n_repeats(totals)
    (n_next, _), (n_most, odd) = sorted((_n_repeats(totals - c), n) for n, c in cells.items())[-2:]
    if len(cells) > 2 and n_next - n_repeats > NEAR_MISSES * n_most:  # any column may differ
        return []
    if len(cells) > 2 and n_most - n_repeats >= MANY * len(rows):
        totals = totals - cells.pop(odd)
    order = np.argsort(totals)
    is_pair = totals[order[1:]] == totals[order[:-1]]
    are_alike = labels.likeness(rows[order[1:][is_pair]], rows[order[:-1][is_pair]]) >= ALIKE
    return list(cells) if are_alike and len(cells) < features.width else []


def _n_repeats(keys: Array) -> int:
    return int(np.count_nonzero(np.diff(np.sort(keys)) == 0))


def _cell_keys(table: pl.DataFrame) -> list[Array]:
    """A number a cell, a column at a time. Their sums tell rows apart, with or without a column."""
    factors = np.random.default_rng(0).integers(2**63, size=table.width, dtype=np.uint64) | 1
    hashes = table.select(pl.all().hash())
    return [keys.to_numpy() * factor for keys, factor in zip(hashes, factors, strict=True)]


def count_copies(groups: Array) -> int:
    return int(np.count_nonzero(groups != np.arange(len(groups))))


def _copy_groups(table: pl.DataFrame, labels: CodedLabels) -> Array | None:
    measured = [column for column in table if column.dtype.is_float()][:FEW_COLUMNS]
    if len(measured) == FEW_COLUMNS < table.width / 2 and not _has_repeats(pl.DataFrame(measured)):
        return None
    keys = table.hash_rows()
    if (n_distinct := keys.n_unique()) == len(keys):
        return None
    is_first = keys.is_first_distinct().to_numpy()
    if not _could_flatter(~is_first, labels):
        return None
    distinct, repeats = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    by_key = distinct[np.argsort(keys.to_numpy()[distinct])]
    originals = by_key[keys.to_numpy()[by_key].searchsorted(keys.to_numpy()[repeats])]
    if n_distinct < len(keys) / MOST_COPIES and labels.agreement(repeats, originals) < UNCHANGING:
        return None
    repeated, original_of, sizes = np.unique(originals, return_inverse=True, return_counts=True)
    table = as_variables(table, distinct)
    is_written_again = np.bincount(sizes).max() >= max(A_SCORE, 0.9 * n_distinct)
    if is_written_again and _are_seldom(table, distinct):
        is_copy = np.ones(len(repeats), bool)
    else:
        is_copy = _are_copied(table, distinct, repeated)[original_of]
    groups = np.arange(len(table))
    groups[repeats[is_copy]] = originals[is_copy]
    return groups if _could_flatter(groups != np.arange(len(table)), labels) else None


def _has_repeats(table: pl.DataFrame) -> bool:
    return _n_repeats(table.hash_rows().to_numpy()) > 0


def _could_flatter(is_copy: Bools, labels: CodedLabels) -> bool:
    """Whether some class has more than a stray few, which could not move a score."""
    classes = np.zeros(len(is_copy), int) if labels.are_amounts else labels.values
    n_copies, sizes = np.bincount(classes, is_copy), np.bincount(classes)
    return bool(((n_copies > 1) & (n_copies >= np.minimum(sizes / 10, 4 + sizes / 100))).any())


def copied_from(own: Floats, own_labels: Array, others: Floats, labels: Array) -> Bools:
    """Which of the `others` copy one of a table's `own` rows. Both are coded by one schema."""
    table = pl.DataFrame(own, orient="row")
    own_keys = table.hash_rows().to_numpy()
    keys = pl.DataFrame(others, orient="row").hash_rows().to_numpy()
    is_known = np.isin(keys, own_keys)
    if not is_known.any():
        return is_known
    own_whole, whole = _with_labels(own_keys, own_labels), _with_labels(keys, labels)
    if np.array_equal(np.sort(own_whole), np.sort(whole)):
        return is_known
    is_same = np.isin(whole, own_whole)
    if is_same.sum() < SAME_LABELS * is_known.sum():  # the same cases, labelled afresh
        return np.zeros(len(others), bool)
    distinct, first, sizes = np.unique(own_keys, return_index=True, return_counts=True)
    # New rows would be known about as often as the table's own rows are known from the rest.
    expected = len(others) * (1 - np.count_nonzero(sizes == 1) / len(own))
    if is_known.sum() > 2 * expected + BEYOND_CHANCE * np.sqrt(expected + 1):
        return is_same
    if len(first) < len(own) / MOST_COPIES:
        return np.zeros(len(others), bool)
    originals = first[distinct.searchsorted(keys[is_same])]
    first = np.sort(first)
    is_same[is_same.copy()] = _are_copied(as_variables(table, first), first, originals)
    return is_same


def _with_labels(keys: Array, labels: Array) -> Array:
    return pl.DataFrame({"key": keys, "label": labels.astype(np.float64)}).hash_rows().to_numpy()


def _are_copied(table: pl.DataFrame, distinct: Array, repeated: Array) -> Bools:
    """For each of the `repeated` rows, among the table's `distinct` ones."""
    cells = _cell_keys(table)
    is_unlikely = _expected_copies(table, cells, distinct, repeated) < RARELY
    # Columns that depend on each other make rows repeat more than that reckoning allows. But they
    # then make near misses too, and copying makes none.
    suspects = _some(repeated[is_unlikely], SAMPLE_REPEATS)
    can_miss = len(suspects) and table.width > 1
    if can_miss and _has_near_miss(cells, distinct, suspects).mean() >= NEAR_MISSES:
        return np.zeros(len(repeated), bool)
    return is_unlikely


def _are_seldom(table: pl.DataFrame, distinct: Array) -> bool:
    """Whether the table has but few of its possible rows, unlike an experiment with replicates."""
    expected = _expected_copies(table, _cell_keys(table), distinct, _some(distinct, SAMPLE_REPEATS))
    return bool(np.median(expected) < SELDOM)


def _expected_copies(
    table: pl.DataFrame, cells: list[Array], distinct: Array, rows: Array
) -> Array:
    """How often each of `rows` would turn up in such a table, were its columns independent."""
    sample = _some(distinct, SAMPLE_ROWS)
    expected = np.full(len(rows), float(len(distinct)))
    for column, keys in zip(table, cells, strict=True):
        open_rows = np.flatnonzero(expected >= RARELY)
        if len(open_rows) == 0:
            break
        counts = _count_in(keys[sample], keys[rows[open_rows]])
        chances = counts / len(sample)
        if (counts <= 1).any():
            chances[counts <= 1] = _chance_of_a_tie(column, sample)
        expected[open_rows] *= chances
    return expected


def _chance_of_a_tie(column: pl.Series, sample: Array) -> float:
    """For a value that no other row has. Numbers with many digits hardly ever meet."""
    values = np.unique(column.to_numpy()[sample]) if column.dtype.is_float() else np.empty(0)
    values = values[np.isfinite(values)]
    finest = np.diff(values).min() / np.ptp(values) if len(values) > 2 else 1
    return float(min(finest, 1 / len(sample)))


def _has_near_miss(cells: list[Array], distinct: Array, rows: Array) -> Bools:
    """Whether another row differs from each of `rows` in just one cell."""
    totals, found = reduce(np.add, cells), np.zeros(len(rows), bool)
    for keys in cells:
        without = totals - keys
        found |= _count_in(without[distinct], without[rows]) > 1
    return found


def _count_in(keys: Array, wanted: Array) -> Array:
    keys = np.sort(keys)
    return keys.searchsorted(wanted, "right") - keys.searchsorted(wanted)


def _some(rows: Array, most: int) -> Array:
    return rows[:: len(rows) // most + 1]
