"""What a single Python value in a cell stands for."""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from tercet.arrays import Array, Floats
from tercet.tables.series import is_null

SECONDS_A_DAY = 86_400


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else is_null(value)


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool | np.timedelta64)


def is_date(value: object) -> bool:
    return isinstance(value, datetime.date | np.datetime64)


def is_time(value: object) -> bool:
    return isinstance(value, datetime.time | datetime.timedelta | np.timedelta64)


def plain(value: Any) -> Any:
    """The value as JSON can hold it. A whole float is an integer, and an odd object is text."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if is_number(value):
        return int(value) if float(value).is_integer() else float(value)
    return str(value)


def days(dates: Array) -> Floats:
    """datetime64 values as days since 1970-01-01; NaN for NaT."""
    elapsed = dates.astype("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(elapsed / np.timedelta64(1, "D"))


def day_of(date: Any) -> float:
    if getattr(date, "tzinfo", None) is not None:
        date = date.astimezone(datetime.UTC).replace(tzinfo=None)
    return float(days(np.array([date], dtype="datetime64[us]"))[0])


def seconds(durations: Array) -> Floats:
    """timedelta64 values as seconds; NaN for NaT."""
    return np.asarray(durations.astype("timedelta64[us]") / np.timedelta64(1, "s"))


def seconds_of(time: Any) -> float:
    if isinstance(time, datetime.time):
        midnight = datetime.datetime.min
        time = datetime.datetime.combine(midnight, time, tzinfo=None) - midnight
    return float(seconds(np.array([time], dtype="timedelta64[us]"))[0])


def clock_text(n_seconds: float) -> str:
    """A coded time as 13:05:00. The hours of a duration run past 24."""
    minutes, microseconds = divmod(round(abs(n_seconds) * 1e6), 60_000_000)
    rest = f"{microseconds / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' if n_seconds < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{rest}"
