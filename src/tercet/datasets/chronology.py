"""Tables that follow something through time.

Where one day's label is much like the next, a model that has seen both sides of a day can fill it
in. New rows will have no later side, so such a table is scored forwards.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tercet.arrays import Array
from tercet.datasets.likeness import CodedLabels, codes_of, in_order_of
from tercet.datasets.relevance import is_birthday, words_of
from tercet.datasets.task import named_as_amount
from tercet.errors import DataError
from tercet.phrases import message

FEWEST_ROWS, FEWEST_TIMES = 60, 10
MARKED = 0.25  # a likeness that would flatter a score
SLIGHT = 0.12  # one that is enough in a file that is kept in date order
SPELLS = 0.5  # how much more alike neighbours are than distant rows, if labels come in spells
IN_ORDER = 0.95  # the share of the steps that go one way: a few rows are always entered late
FAR = 20  # rows are far apart if this many such steps cross the table
MOST_ROWS = 20_000  # that are compared with their neighbours
MOST_KEYS = 10  # columns that are tried as the name of one series among several
SMOOTH = 0.95  # the correlation of a sensor's reading with the one before

_CLOCK = re.compile(
    r"^(?:t|ts|time|when|elapsed|step|tick|frame|day|week|month|quarter|year|hour|minute"
    r"|sec(?:ond)?s?|period|epoch)(?: (?:no|number|index|step|id|s|ms))?$"
    r"|\b(?:date|datetime|timestamp|unix|yyyymm)\b|ed at$"
    r"|^(?:时间|时刻|天|周次?|期数?|月份?|年份?)$|时间戳|日期"
)
_PERIOD = re.compile(r"(?:FY ?)?(?:19|20)\d\d\D{1,2}(?:\d\d|[1-4])$")  # 2024Q1, 2024-W03
_STAMPS = ((190001, 209912), (19000101, 20991231), (9e8, 2.2e9), (9e11, 2.2e12))  # or Unix time
_CALENDAR = (("year", "yr", "年", "年份"), ("quarter", "季度"), ("month", "mnth", "月", "月份"),
             ("week", "周"), ("day", "日"), ("hour", "hr", "时"))  # fmt: skip


class Clock(NamedTuple):
    name: str | None  # None where only the order of the rows tells the time
    times: Array  # a number a row, in time's order
    is_date: bool = False
    is_whole: bool = True  # False if other columns tell a part of the time


def times_of(column: pl.Series) -> Array:
    """Of the column that the user named."""
    if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
        raise DataError(message("datasets.time_is_text", column=column.name))
    if count := column.null_count():
        raise DataError(message("datasets.time_is_blank", column=column.name, count=count))
    return column.to_physical().to_numpy()


def find_clock(
    columns: Sequence[pl.Series], features: pl.DataFrame, labels: CodedLabels, groups: Array | None
) -> tuple[Clock, float] | None:
    """The time along which labels are alike, and how alike. A group's own rows do not count."""
    if len(labels.values) < FEWEST_ROWS:
        return None
    clocks = list(_clocks(columns))
    if not clocks and groups is None:
        clocks = list(_meters(features, labels))
        if not clocks and _are_readings(columns, labels):
            clocks = [Clock(None, np.arange(len(labels.values)))]
    for clock in clocks:
        likeness = _likeness_along(clock, columns, labels, groups)
        if likeness < (SLIGHT if clock.is_date and _is_in_order(clock.times) else MARKED):
            continue
        if np.ptp(labels.values[clock.times <= np.median(clock.times)]):  # the past can teach
            return clock, likeness
    return None


def _clocks(columns: Sequence[pl.Series]) -> Iterator[Clock]:
    """Dates, and then the numbers whose names say that they tell the time."""
    most_blanks = len(columns[0]) * (1 - IN_ORDER)
    columns = [_dated_throughout(column) for column in columns]
    filled = {words_of(c.name): c for c in columns if c.null_count() <= most_blanks}
    for words, column in filled.items():
        if column.dtype in (pl.Date, pl.Datetime) and not is_birthday(column.name):
            yield Clock(column.name, _filled(column), is_date=True)
        elif column.dtype == pl.String and _PERIOD.match(column[0] or ""):
            yield Clock(column.name, codes_of(column))
        elif column.dtype == pl.String and _CLOCK.search(words):
            yield from _named_periods(column, [filled[n] for n in _CALENDAR[0] if n in filled])
    numbers = {
        words: c for words, c in filled.items() if c.dtype.is_numeric() or c.dtype == pl.Time
    }
    parts = [numbers[name] for names in _CALENDAR for name in names if name in numbers]
    if len(parts) > 1 and words_of(parts[0].name) in _CALENDAR[0]:
        times = pl.DataFrame(parts).to_struct().rank("dense").to_numpy().astype(np.int64)
        yield Clock(parts[0].name, times, is_date=True, is_whole=False)
    if len(columns) > 1:  # a lone number is the measurement that was meant
        for words, column in numbers.items():
            if column.dtype == pl.Time or _CLOCK.search(words) or _are_stamps(column):
                yield Clock(column.name, _filled(column))


def _dated_throughout(column: pl.Series) -> pl.Series:
    """In a file that is in date order, a row without a date has that of the row above."""
    if column.dtype not in (pl.Date, pl.Datetime) or not column.has_nulls():
        return column
    is_sorted = _is_in_order(column.drop_nulls().to_physical().to_numpy())
    return column.forward_fill() if is_sorted else column


def _named_periods(column: pl.Series, years: list[pl.Series]) -> Iterator[Clock]:
    """Such as Week 7, or March beside a year, if the file has them one after another."""
    if not (years or re.search(r"\d", column[0] or "")):
        return
    periods = pl.DataFrame([column, *(year for year in years if year is not column)]).to_struct()
    times = periods.rle_id().to_numpy().astype(np.int64)
    if times[-1] + 1 == periods.n_unique():
        dated = years[0] if years else column
        ends = [re.findall(r"\d+", str(dated[row]))[::-1] for row in (0, -1)]
        first, last = ([int(number) for number in end] for end in ends)
        yield Clock(dated.name, times if first <= last else -times, is_whole=not years)


def _meters(features: pl.DataFrame, labels: CodedLabels) -> Iterator[Clock]:
    """Numbers that rise down the file, whatever their names, if the labels come in many spells.

    A file may be sorted by a measurement too, but then its labels turn only a few times.
    """
    rows = np.arange(len(features))[:: len(features) // MOST_ROWS + 1]
    lag = len(features) // FAR
    lags = lag * 2 // 3, lag, lag * 3 // 2  # several, since a wave is unlike itself at some
    rows = rows[rows >= max(lags)]
    near = labels.likeness(rows, rows - 1)
    if features.width < 2 or near < SPELLS or not _wanders(labels.values):
        return
    if all(abs(labels.agreement(rows, rows - step)) < near / 3 for step in lags):
        for column in features:
            if column.dtype.is_numeric() and column.is_sorted():
                yield Clock(column.name, _filled(column))


def _is_in_order(times: Array) -> bool:
    steps = np.sign(np.diff(times))
    return bool(abs(steps.sum()) >= (2 * IN_ORDER - 1) * np.count_nonzero(steps))


def _are_stamps(column: pl.Series) -> bool:
    if not (column[0] or 0) >= _STAMPS[0][0] or named_as_amount(column.name):
        return False
    return any(column.is_between(*span).all() for span in _STAMPS)


def _filled(column: pl.Series) -> Array:
    """A row without a time counts as one of the first, which are learned from and not scored."""
    return column.to_physical().cast(pl.Float64).fill_null(strategy="min").to_numpy()


def _likeness_along(
    clock: Clock, columns: Sequence[pl.Series], labels: CodedLabels, groups: Array | None
) -> float:
    times, counts = np.unique(clock.times, return_counts=True)
    if len(times) < FEWEST_TIMES or counts.max() > counts.sum() / 4:
        return 0.0
    is_in_order = _is_in_order(clock.times)
    if not (is_in_order or clock.is_date):
        return 0.0
    is_calendar = np.ptp(counts) == 0 and np.diff(times).max() <= 4 * np.diff(times).min()

    def likeness(order: Array, lag: int, series: Array | None = None) -> float:
        step = len(order) // MOST_ROWS + 1
        ones, others = order[lag::step], order[:-lag:step]
        is_pair = np.ones(len(ones), bool) if series is None else series[ones] == series[others]
        if groups is not None:
            is_pair &= groups[ones] != groups[others]
        return labels.likeness(ones[is_pair], others[is_pair])

    order = in_order_of(clock.times)
    near = likeness(order, 1)
    if not (is_in_order or is_calendar):
        # A date such as that of joining may simply be a good column, whose effect changes slowly.
        near -= likeness(order, len(order) // FAR)
    if near >= MARKED or len(times) > len(order) / 2:
        return near
    order = order[-MOST_ROWS:]
    for codes in _series_keys(columns, clock.times, order):
        series = np.zeros(len(clock.times), np.int64)
        series[order] = codes
        # What a shop's rows share at any distance is the shop's doing, and not the time's.
        in_turn, at_random = order[np.argsort(codes, kind="stable")], order[in_order_of(codes)]
        near = max(near, likeness(in_turn, 1, series) - likeness(at_random, 1, series))
    return near


def _series_keys(columns: Sequence[pl.Series], times: Array, rows: Array) -> Iterator[Array]:
    """The codes of columns, such as a shop, that have one row for each value at each time."""
    keys = [c for c in columns if not (c.dtype.is_float() or c.dtype.is_temporal())]
    moments, moment_of = np.unique(times[rows], return_inverse=True)
    for column in keys[:MOST_KEYS]:
        cells = column[rows]
        if IN_ORDER * len(rows) <= cells.n_unique() * len(moments) <= 2 * len(rows):
            codes = codes_of(cells)
            if len(np.unique(codes * len(moments) + moment_of)) >= IN_ORDER * len(rows):
                yield codes


def _are_readings(columns: Sequence[pl.Series], labels: CodedLabels) -> bool:
    """Whether the rows are a log without a clock: most measurements wander, and labels recur."""
    values = labels.values[:MOST_ROWS]
    rows = np.arange(len(values))
    if labels.likeness(rows[1:], rows[:-1]) < 0.7 or not _wanders(values):
        return False
    heads = [column.head(MOST_ROWS).drop_nulls() for column in columns if column.dtype.is_numeric()]
    readings = [
        head.cast(pl.Float64).to_numpy()
        for head in heads
        if len(head) >= FEWEST_ROWS
        and (head.dtype.is_float() or (head.n_unique() >= FEWEST_ROWS and not head.is_sorted()))
    ]
    smooth = [own for own in readings if np.mean(np.diff(own) ** 2) < 2 * (1 - SMOOTH) * own.var()]
    return len(smooth) >= max(2, 0.75 * len(readings)) and all(map(_wanders, smooth))


def _wanders(values: Array) -> bool:
    """Whether they turn again and again, as those that a table is sorted by do not."""
    steps = np.sign(np.diff(values))
    turns = np.count_nonzero(np.diff(steps[steps != 0]))
    return bool(turns >= max(FEWEST_TIMES, np.count_nonzero(steps) / 10))
