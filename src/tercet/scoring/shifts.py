"""Comparing new rows' bins with the training profile: which columns have shifted, and how."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tercet.arrays import Floats, Longs
from tercet.features import Column, Schema
from tercet.features.profile import BLANK, N_MARKS, NEW, Profile
from tercet.features.values import clock_text
from tercet.phrases import Message, message

FEWEST_ROWS = 30  # fewer are a few cases, and no sample
MARKED = 0.2  # the population stability index from which a shift is usually acted on
FALSE_ALARMS = 1e-4  # the chance that like rows show any shift
LEAST_SHARE = 0.001  # stands in for an empty bin's


@dataclass(frozen=True)
class ColumnShift:
    name: str
    shifted: bool
    # The population stability index: 0 for the same spread. None for the categories of a column
    # that the model does not use, since it has not kept them.
    psi: float | None
    change: Message | None  # the largest difference in words, if it has shifted

    def rank(self) -> tuple[bool, float]:
        """Sorts the largest shifts first."""
        return not self.shifted, -(self.psi or 0)


def column_shifts(profile: Profile, schema: Schema, counts: Longs) -> list[ColumnShift]:
    """A shift must be large, and beyond what the numbers of rows allow for chance."""
    then, now = profile.counts, counts.copy()
    now[profile.clocks, N_MARKS] += now[profile.clocks, NEW]  # a new month is no surprise
    now[profile.clocks, NEW] = 0
    n_then, n_now = int(then[0].sum()), int(now[0].sum())
    least = max(LEAST_SHARE, 0.5 / min(n_then, max(1, n_now)))
    before, after = then / n_then, now / max(1, n_now)
    ratios = np.maximum(after, least) / np.maximum(before, least)
    psi = ((after - before) * np.log(ratios)).sum(axis=1)
    shifted = (psi >= MARKED) & (n_now >= FEWEST_ROWS)
    if shifted.any():
        shifted &= _standard_scores(then, now) > beyond_chance(len(then))
    return [
        ColumnShift(
            column.name,
            bool(shifted[n]),
            float(psi[n]),
            _change(column, profile.marks[n], before[n], after[n]) if shifted[n] else None,
        )
        if column.kind != "categorical" or column.categories
        else ColumnShift(column.name, False, None, message("drift.unused"))
        for n, column in enumerate(schema.columns)
    ]


def shift_notes(shifts: list[ColumnShift]) -> list[Message]:
    marked = sorted((shift for shift in shifts if shift.shifted), key=ColumnShift.rank)
    columns = [message("drift.column", name=shift.name, change=shift.change) for shift in marked]
    return [message("drift.shifted", count=len(columns), columns=columns)] if columns else []


def beyond_chance(n_tests: int) -> float:
    """The standard score that none of this many tests should reach on like rows."""
    return NormalDist().inv_cdf(1 - FALSE_ALARMS / n_tests)


def _standard_scores(then: Longs, now: Longs) -> Floats:
    """Each column's G-test that both counts have one source, by Wilson and Hilferty's cube root."""
    both = then + now
    statistic = np.zeros(len(both))
    for counts in (then, now):
        expected = both * (counts[0].sum() / both[0].sum())
        ratios = np.divide(counts, expected, out=np.ones(both.shape), where=counts > 0)
        statistic += 2 * (counts * np.log(ratios)).sum(axis=1)
    freedom = np.maximum(np.count_nonzero(both, axis=1) - 1, 1)
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance))


def _change(column: Column, marks: Floats, before: Floats, after: Floats) -> Message:
    """The group of rows whose share has grown the most."""
    shares = np.array([before, after])
    marks = marks[marks < np.inf]
    groups: list[tuple[str, object]] = [("blank", None), ("new", None)]
    parts = [shares[:, [BLANK, NEW]]]
    if column.kind == "categorical":
        groups += [("category", column.categories[int(code)]) for code in marks]
        groups.append(("rare", None))
        parts += [shares[:, : len(marks)], shares[:, [N_MARKS]]]
    else:
        below = shares[:, : len(marks)].cumsum(axis=1)
        parts += [below, shares[:, :NEW].sum(axis=1, keepdims=True) - below]
        sides = ("before", "after") if column.kind == "date" else ("below", "above")
        groups += [(side, mark) for side in sides for mark in marks.tolist()]
    then, now = np.hstack(parts).clip(0, 1)
    largest = int(np.argmax(now - then))
    kind, value = groups[largest]
    if kind in ("before", "after"):
        value = str(np.asarray(value).astype("datetime64[D]"))
    elif column.kind != "categorical" and isinstance(value, float):
        value = clock_text(value) if column.kind == "time" else f"{value:,.10g}"
    return message(f"drift.{kind}", value=value, then=then[largest], now=now[largest])
