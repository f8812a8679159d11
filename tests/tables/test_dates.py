from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet import DataError
from tercet.tables.dates import parse_dates


def parsed(cells, notation=None):
    return parse_dates(pl.Series("day", cells, pl.String), notation)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", " 2024/1/31", "2024.01.31", "2024年1月31日", "20240131", "45322"),
        *("31/01/2024", "1/31/2024", "31.01.2024", "2024-01-31 00:00:00"),
        *("31 Jan 2024", "31-JAN-24", "January 31st, 2024", "Wed, 31 Jan 2024", "Jan. 31, 2024"),
    ],
)
def test_one_day_however_it_is_written(cell):
    assert parsed([cell, None, "n/a"]).values.to_list() == [date(2024, 1, 31), None, None]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31 13:05:00", "2024-01-31T13:05:00.000", "2024-01-31T13:05:00Z"),
        *("1/31/2024 1:05 PM", "2024-01-31T21:05:00+08:00", "2024-01-31 07:35-0530"),
    ],
)
def test_one_moment_however_it_is_written(cell):
    assert parsed([cell]).values.to_list() == [datetime(2024, 1, 31, 13, 5)]


def test_a_month_is_its_first_day():
    assert set(parsed(["2024-03", "Mar 2024", "03/2024", "2024年3月"]).values) == {date(2024, 3, 1)}


def test_the_order_is_never_guessed():
    with pytest.raises(DataError, match=r"'day', 03/04/2024 could .* --date-order"):
        parsed(["01/01/2024", "03/04/2024"])
    with pytest.raises(DataError, match="03/04/2024"):
        parsed(["13/01/2024", "01/13/2024", "03/04/2024"])
    assert parsed(["03/04/2024"], "mdy").values[0] == date(2024, 3, 4)
    assert parsed(["03/04/2024", "13/04/2024"], "mdy").values[0] == date(2024, 4, 3)


def test_short_years():
    assert parsed(["31/12/49", "31/12/50"]).values.dt.year().to_list() == [2049, 1950]
    days = [f"24/01/{day}" for day in range(10, 20)]
    assert parsed(days).values[0] == date(2024, 1, 10)
    assert parsed(["24-01-10"], "ymd").values[0] == date(2024, 1, 10)


def test_impossible_dates_are_strays():
    assert parsed(["2024-02-29", "2023-02-29", "soon", "-"]).strays.count == 2


@given(
    st.lists(st.dates(date(1000, 1, 1))),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%d %B %Y"]),
)
def test_formatted_dates_come_back(days, form):
    days = [*days, date(2020, 5, 25)]
    assert parsed([day.strftime(form) for day in days]).values.to_list() == days
