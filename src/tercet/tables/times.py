"""Times of day and durations as people write them: 13:05, 1:05 PM, 36:10:00, 2 days, 1h 30m."""

import re

import polars as pl

from tercet.tables.cells import Parsed, plain_text, strays_among
from tercet.tables.spelling import spelling_key

_AMOUNT = r"[0-9]{1,7}(?:\.[0-9]+)?"
_CLOCK = (
    r"(?P<early_half>上午|下午)? ?(?P<first>[0-9]{1,6})"
    r"(?::(?P<second>[0-5][0-9])(?::(?P<third>[0-5][0-9]))?(?P<fraction>[.,][0-9]+)?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|z)?"
)
_IN_WORDS = (  # and ISO 8601's P1DT2H
    rf"p?(?:(?P<weeks>{_AMOUNT}) ?(?:w|wks?|weeks?|周),? ?)?"
    rf"(?:(?P<days>{_AMOUNT}) ?(?:d|days?|天),? ?)?t?"
    rf"(?:(?P<hours>{_AMOUNT}) ?(?:h|hrs?|hours?|小时|时|点),? ?)?"
    rf"(?:(?P<minutes>{_AMOUNT}) ?(?:m|mins?|minutes?|分钟?),? ?)?"
    rf"(?:(?P<seconds>{_AMOUNT}) ?(?:s|secs?|seconds?|秒))?"
)
_TIME = rf"^(?P<sign>-)?(?:(?:(?P<whole_days>[0-9]{{1,6}}) days?,? \+?)?{_CLOCK}|{_IN_WORDS})$"
_ANY_TIME = re.compile(rf"{_TIME}|\d\d?h[0-5]\d$")
# 30 m alone may be metres, so a time is known by a colon, AM or PM, ISO's form or two units.
_SURELY_TIME = re.compile(r".*:|.*[ap]\.? ?m|-?pt?\d|\D*[\d.]+[^\d.]+\d")
_MICROSECONDS_A_DAY = 86_400_000_000


def looks_like_time(text: str) -> bool:
    key = spelling_key(text)
    return bool(_ANY_TIME.match(key) and _SURELY_TIME.match(key))


def has_unit_of_time(text: str) -> bool:
    return re.fullmatch(_IN_WORDS, spelling_key(text)) is not None


def parse_times(cells: pl.Series, notation: str | None = None) -> Parsed:
    """Read text as durations. `notation` is "ms" if 12:30 is minutes and seconds, or "hm"."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    text = plain_text(distinct).str.to_lowercase().str.replace(r"^(\d\d?) ?h ?(\d\d)$", "$1:$2")
    parts = text.str.extract_groups(_TIME).struct.unnest()
    if (parts["second"].is_not_null() & parts["third"].is_null()).any():
        notation = _shown_notation(parts) or notation or "hm"
    seconds = pl.coalesce(_on_the_clock(notation == "ms"), _in_words())
    days = _number("whole_days") * 86_400
    # Python and pandas write minus an hour as -1 day, 23:00:00.
    negative = pl.when(days > 0).then(seconds - days).otherwise(-seconds)
    total = pl.when(pl.col("sign").is_null()).then(days + seconds).otherwise(negative)
    found = parts.select(as_duration(total)).to_series()
    values = cells.replace_strict(distinct, found, default=None)
    return Parsed(values, notation, strays_among(cells, values))


def as_duration(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def as_times_of_day(durations: pl.Series) -> pl.Series:
    """The durations as times since midnight, if all of them lie within a day."""
    microseconds = durations.dt.total_microseconds()
    if not microseconds.is_between(0, _MICROSECONDS_A_DAY, closed="left").all():
        return durations
    return (microseconds * 1000).cast(pl.Time)


def clock_texts(durations: pl.Series) -> pl.Series:
    """Durations as 13:05:00, with hours that run past 24."""
    size = pl.first().dt.total_milliseconds().abs()
    minutes, seconds = (pl.format("{}", size // ms % 60).str.zfill(2) for ms in (60_000, 1000))
    text = pl.format(
        "{}{}:{}:{}.{}",
        pl.when(pl.first().to_physical() < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        pl.format("{}", size // 3_600_000).str.zfill(2),
        minutes,
        seconds,
        pl.format("{}", size % 1000).str.zfill(3),
    )
    return durations.to_frame().select(text.str.strip_suffix(".000")).to_series()


def _number(part: str) -> pl.Expr:
    return pl.col(part).str.replace(",", ".").cast(pl.Float64).fill_null(0)


def _shown_notation(parts: pl.DataFrame) -> str | None:
    """59:30 is minutes and seconds beside 1:02:10, and so is 1:23.4 anywhere."""
    short = parts.filter(pl.col("second").is_not_null(), pl.col("third").is_null())
    if short["half"].count() or short["early_half"].count():
        return "hm"
    past_a_day = (short["first"].cast(pl.Int32) >= 24).any()
    return "ms" if short["fraction"].count() or (past_a_day and parts["third"].count()) else None


def _on_the_clock(short_is_minutes: bool) -> pl.Expr:
    first, second = pl.col("first").cast(pl.Float64), _number("second")
    half = pl.coalesce("half", "early_half")
    hours = pl.when(half.is_null()).then(first).when(first <= 12)
    in_full = 60 * hours.then(first % 12 + 12 * half.is_in(["p", "下午"])) + second
    return (
        pl.when(pl.col("second").is_null() & half.is_null())
        .then(None)  # a bare number
        .when(pl.col("third").is_null() & half.is_null() & short_is_minutes)
        .then(60 * first + second)
        .otherwise(60 * in_full + _number("third"))
    ) + _number("fraction")


def _in_words() -> pl.Expr:
    sizes = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
    total = pl.sum_horizontal(_number(part) * size for part, size in sizes.items())
    return pl.when(pl.coalesce(*sizes).is_not_null()).then(total)
