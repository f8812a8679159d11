"""Dates as people write them: 2024-01-31, 31/01/24, Jan 31, 2024 1:30 PM, 2024年1月31日."""

import math
import re
from collections.abc import Collection
from itertools import pairwise

import polars as pl

from tercet.errors import DataError
from tercet.phrases import message
from tercet.tables.cells import Parsed, all_read, clear_winner, plain_text, strays_among
from tercet.tables.options import USUAL_FIRST_YEAR
from tercet.tables.spelling import spelling_key
from tercet.tables.times import as_duration

SERIAL = "serial"  # a notation: a spreadsheet's count of days
ORDERS = ("dmy", "mdy", "ymd")
MONTHS = "my"  # a notation: Jan-24 is a month, and not a day

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = rf"[0-9]{{1,4}}|(?:{'|'.join(_MONTH_NAMES)})[a-z]{{0,6}}"
_GAP = r"(?:st|nd|rd|th)?(?:[-/.,年月년월] ?| )"
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>{_PART}){_GAP}(?P<second>{_PART})(?:{_GAP}(?P<third>[0-9]{{1,4}}))?[月日号일]?"
    r"(?: ?\(?(?:星期|周).\)?)?"
    r"(?:(?:[t, ]+| at )(?P<early_half>上午|下午)? ?(?P<hour>[01]?[0-9]|2[0-4])"
    r"[:.时](?P<minute>[0-5][0-9])分?(?:[:.]?(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?)秒?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|[a-z]{2,3}t)?"
    r"(?:(?P<zone_sign>[-+])(?P<zone_hour>[0-9]{1,2}):?(?P<zone_minute>[0-9]{2})?"
    r"(?: ?[(\[a-z][^0-9]+)?)?)? ?$"
)
# Other arrangements of the same parts.
_REARRANGED = {
    r"^(\d\d?)([a-z]{3})(\d{4}|\d\d)(?::| |$)": r"\1 \2 \3 ",  # 31Jan2024
    r"^(\d\d/[a-z]{3}/\d{4}):": r"\1 ",  # 31/Jan/2024:13:05:00
    r"^(\d{4})(\d\d)(\d\d)[t ](\d\d):?(\d\d)": r"\1-\2-\3 \4:\5",  # 20240131T130500
    r"^([a-z ]+[a-z]) +(\d\d?) (\d\d?:.*) (\d{4})$": r"\1 \2 \4 \3",  # Jan 31 13:05 2024
    r"^(\d\d?:[\d:]+(?: ?[ap]m)?),? (\S+\d)$": r"\2 \1",  # 13:05 31/01/2024
    r"^(\d{4}-\d\d-\d\d[t ]\d\d)$": r"\1:00",  # 2024-01-31 13
    r" (\d\d?) ?([ap]m)$": r" \1:00 \2",  # 1 PM
}
_SERIAL = r"^([0-9]{5}(?:\.[0-9]+)?)$"
_MONTH_AND_YEAR = r"^([a-z]{3})-(\d\d)$"
_PROOFS = {
    "dmy": r"^\s*(?:1[3-9]|2\d|3[01])[-/.](?:0?[1-9]|1[0-2])[-/.](?:\d{4}|00|3[2-9]|[4-9]\d)",
    "mdy": r"^\s*(?:0?[1-9]|1[0-2])[-/.](?:1[3-9]|2\d|3[01])[-/.]\d\d",
    "ymd": r"^\s*(?:3[2-9]|[4-9]\d)[-/.](?:0?[1-9]|1[0-2])[-/.]\d\d?\b",
}
_ALL_SHORT = r"^\s*(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<third>\d\d)\b"
_USUAL_DAYS = {1, 28, 29, 30, 31}  # of monthly or yearly rows
_ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_SPREADSHEET_EPOCH = pl.datetime(1899, 12, 30)


def looks_like_date(text: str) -> bool:
    if not any(map(str.isdigit, text[:30])):
        return False
    text = spelling_key(text)
    for pattern, arranged in _REARRANGED.items():
        text = re.sub(pattern, arranged, text)
    return re.match(_DATE, text) is not None


def looks_like_serial(text: str) -> bool:
    return re.match(_SERIAL, text) is not None


def are_months(texts: Collection[str]) -> bool:
    """Whether texts such as Jan-24 end in years. Days would run from 1 to about 31."""
    matches = (re.match(_MONTH_AND_YEAR, spelling_key(text)) for text in texts)
    ends = [int(match[2]) for match in matches if match]
    return 2 * len(ends) > len(texts) and (max(ends) > 31 or max(ends) - min(ends) <= 15)


def date_order(cells: pl.Series) -> str | None:
    """The order of day, month and year that `cells` prove. 03/04/2024 proves nothing."""
    return _proven_order(cells) or _order_by_span(cells)


def _proven_order(cells: pl.Series) -> str | None:
    # Where both orders are in use, there is no telling which one a cell such as 03/04/2024 has.
    votes = {order: int(cells.str.contains(proof).sum()) for order, proof in _PROOFS.items()}
    return clear_winner(votes, share=0.97)


def _order_by_span(cells: pl.Series) -> str | None:
    """22-04-16 fits a year at either end. The wrong end scatters the dates over three decades."""
    short = cells.filter(cells.str.contains(_ALL_SHORT))
    if short.is_empty():
        return None
    fields = short.str.extract_groups(_ALL_SHORT).struct.unnest().unique()
    days = fields.select(**{order: _day_in(order) for order in _PROOFS})
    most = max(column.count() for column in days)
    possible = [column for column in days if column.count() > 0.98 * most]
    if len(possible) < 2:
        return possible[0].name if possible else None
    spans = {c.name: 1 + (c - c.min()).dt.total_days().drop_nulls().sort()[-1] for c in possible}
    best, second, *_ = sorted(spans, key=spans.__getitem__)
    if best != "ymd" and {"dmy", "mdy"} <= spans.keys():
        return None
    years = set(fields["first" if best == "ymd" else "third"].cast(pl.Int32))
    log_odds = (most - 1) * math.log10(spans[second] / spans[best])
    needed = 4 if best == "ymd" else 1.5  # far fewer people put a short year first
    return best if log_odds > needed and not years <= _USUAL_DAYS else None


def parse_dates(
    cells: pl.Series, notation: str | None = None, first_year: int | None = None
) -> Parsed:
    """Read text as dates. `notation` is the order of their parts, where the cells show none.

    A two-digit year falls in the century from `first_year`, or else in the one that suits the rest.
    """
    if (values := _iso_dates(cells)) is not None:
        return Parsed(values, notation)

    distinct = cells.drop_nulls().unique(maintain_order=True)
    text = plain_text(distinct).str.to_lowercase()
    if notation == MONTHS:
        text = text.str.replace(_MONTH_AND_YEAR, "1 $1 $2")
    fields = _parts_of(text).with_columns(text=text)
    order = _order(fields, notation if notation in ORDERS else None)
    if order is None:
        _refuse_ambiguous(distinct, fields)
    elif order == "ymd":  # which says nothing of 03/04/2024
        is_long = ~text.str.contains(_ALL_SHORT)
        _refuse_ambiguous(distinct.filter(is_long), fields.filter(is_long))
    fields = _in_century(fields.with_columns(day=_day(order or "dmy")), first_year)
    moments = fields.select(pl.coalesce(pl.col("day") + _time_of_day(), _serial()))
    values = cells.replace_strict(distinct, _simplest(moments.to_series()), default=None)
    return Parsed(values, MONTHS if notation == MONTHS else order, strays_among(cells, values))


def _parts_of(text: pl.Series) -> pl.DataFrame:
    parts = text.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3").str.extract_groups(_DATE)
    if parts.struct["first"].has_nulls():
        for pattern, arranged in _REARRANGED.items():
            text = text.str.replace(pattern, re.sub(r"\\(\d)", r"${\1}", arranged))
        parts = parts.zip_with(parts.struct["first"].is_not_null(), text.str.extract_groups(_DATE))
    return parts.struct.unnest()


def _in_century(fields: pl.DataFrame, first_year: int | None) -> pl.DataFrame:
    """The days that had two-digit years, moved from the usual century to that from `first_year`."""
    day, year = pl.col("day"), pl.col("day").dt.year()
    is_short = (pl.col("third").str.len_bytes() <= 2) & ~pl.col("first").str.contains(r"\d{4}")
    if first_year is None:
        first_year = _century_for(set(fields.filter(is_short).select(year).to_series()) - {None})
    if first_year == USUAL_FIRST_YEAR:
        return fields
    shift = pl.format("{}y", first_year + (year - first_year) % 100 - year)
    return fields.with_columns(pl.when(is_short).then(day.dt.offset_by(shift)).otherwise(day))


def _century_for(years: set[int]) -> int:
    """Its first year. The usual century would cut births from 35 to 99 in two, at 2049 and 1950."""
    if len(years) <= 10:
        return USUAL_FIRST_YEAR
    before, after = max(pairwise(sorted(years)), key=lambda pair: pair[1] - pair[0])
    if min(years) + 100 - max(years) > min(5, (after - before) / 2):
        return USUAL_FIRST_YEAR
    middle = (before + after + 1) // 2  # of the longest run of years that have no date
    return middle - 100 if middle >= 2000 else middle


def _iso_dates(cells: pl.Series) -> pl.Series | None:
    """The whole column at Polars' own speed, if it is all in one ISO form."""
    for form in _ISO_FORMATS:
        if cells.drop_nulls().head(1).str.to_datetime(form, strict=False).count():
            values = cells.str.strptime(
                pl.Datetime("us") if "%H" in form else pl.Date, form, strict=False
            )
            if all_read(cells, values) and str(values.min()) > "1000":  # %Y also takes 24 as a year
                return _simplest(values)
    return None


def _simplest(moments: pl.Series) -> pl.Series:
    days = moments.cast(pl.Date)
    return days if (days.cast(moments.dtype) == moments).all() else moments


def _order(fields: pl.DataFrame, given: str | None) -> str | None:
    """What the cells prove; else the given order, if they allow it; else what they suggest."""
    if proven := _proven_order(fields["text"]):
        return proven
    if given:
        short = fields.filter(pl.col("text").str.contains(_ALL_SHORT))
        if short.select(_day_in(given)).to_series().null_count() <= len(short) / 50:
            return given
    return _order_by_span(fields["text"])


def _refuse_ambiguous(cells: pl.Series, fields: pl.DataFrame) -> None:
    is_short = pl.col("text").str.contains(_ALL_SHORT)
    doubts = {
        "tables.day_or_month": _day("dmy") != _day("mdy"),
        "tables.day_or_year": is_short & (_day("dmy") != _day("ymd")),
    }
    for key, differs in doubts.items():
        if len(doubtful := cells.filter(fields.select(differs).to_series())):
            raise DataError(message(key, name=cells.name, cell=doubtful[0].strip()))


def _day_in(order: str) -> pl.Expr:
    """The day that three parts name in this order, or null."""
    parts = dict(zip(order, map(pl.col, ("first", "second", "third")), strict=True))
    return _date(parts["y"], parts["m"], parts["d"])


def _day(order: str) -> pl.Expr:
    """The day that `_DATE`'s parts name. `order` counts only where a date could be either."""
    first, second, third = pl.col("first"), pl.col("second"), pl.col("third")
    start = pl.lit("1")
    return (
        pl.when(third.is_null() & first.str.contains(r"^(19|20)\d\d$"))
        .then(_date(first, second, start))
        .when(third.is_null() & second.str.contains(r"^(19|20)\d\d$"))
        .then(_date(second, first, start))
        .when(first.str.contains(r"^\d{4}$"))
        .then(_day_in("ymd"))
        .otherwise(pl.coalesce(map(_day_in, dict.fromkeys([order, "dmy", "mdy"]))))
    )


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Midnight on that day, or null if there is no such day."""
    number = year.cast(pl.Int32, strict=False)
    century = pl.when(number < USUAL_FIRST_YEAR % 100).then(2000).otherwise(1900)
    full_year = pl.when(year.str.len_bytes() == 2).then(number + century).when(number >= 1000)
    by_name = {name: str(position) for position, name in enumerate(_MONTH_NAMES, 1)}
    text = pl.format("{}-{}-{}", full_year.then(number), month.str.head(3).replace(by_name), day)
    return text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))


def _time_of_day() -> pl.Expr:
    """The time since midnight, moved to UTC where a zone is given."""

    def number(part: str) -> pl.Expr:
        return pl.col(part).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    hour, half = number("hour"), pl.coalesce("half", "early_half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.is_in(["pm", "下午"]))
    east = pl.when(pl.col("zone_sign") == "-").then(-1).otherwise(1)
    minutes = (
        60 * hour + number("minute") - east * (60 * number("zone_hour") + number("zone_minute"))
    )
    return as_duration(60 * minutes + number("seconds"))


def _serial() -> pl.Expr:
    """A spreadsheet's count of days, which it writes when a date loses its format."""
    days = pl.col("text").str.extract(_SERIAL).cast(pl.Float64)
    return _SPREADSHEET_EPOCH + as_duration((days * 86_400).round())
