"""What a single Python value in a cell stands for."""

import datetime
import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from tercet.arrays import Array, Floats


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return bool(value != value)  # NaN and NaT


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def is_date(value: object) -> bool:
    return isinstance(value, datetime.date | np.datetime64)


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
