"""Numbers as people write them: 1,234.5 and 1.234,5, $45,000, (120), 12%, 5.1 cm, 3万."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from tercet.errors import DataError
from tercet.phrases import message
from tercet.tables.cells import Parsed, all_read, clear_winner, plain_text, strays_among
from tercet.tables.spelling import spelling_key
from tercet.tables.units import conversion, currency_key, unit_key

# A notation for a file in which even 1.234 may not be taken at its face value.
EITHER_MARK = "either"

_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₺₫฿]|USD|EUR|GBP|CNY|RMB|JPY|CHF|INR|CAD|AUD|HKD|SGD|NZD|BRL|KRW|RUB"
    r"|SEK|NOK|DKK|PLN|CZK|ZAR|MXN|TWD|AED|Rs\.?|kr\.?|元"
)
# Capitals joined to digits make a name (4G, 2WD), not a unit. NFKC turns m² into m2.
_UNIT = (
    r" ?(?:[ck]?m|ft|in|[a-zμ]+/c?m)[23]| ?[^\x00-\x60{-\x7f][^0-9()]{0,5}| ?[a-z%][^0-9()]{0,11}"
    r"| [A-Z][^0-9()]{0,5}"
)
_NUMBER = (
    rf"^(?P<bracket>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner_sign>-)?"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?\.?|[.,][0-9]+)(?:[eE](?P<power>[-+]?[0-9]{1,3}))?"
    rf"(?: ?(?P<scale>k\b|千|百?万|亿))?(?: ?(?P<after>{_CURRENCY})|(?P<unit>{_UNIT}))?"
    r"(?P<last_sign>-)?\)?$"
)
# Thousands, millions and billions. Without a currency, 5 K may be kelvins and 12B a seat.
_LARGE_MONEY = rf"-?(?:{_CURRENCY}) ?[0-9.,]*[0-9] ?"
_ABBREVIATED = {
    rf"^({_LARGE_MONEY}|-?[0-9.,]*[0-9])K$": "e3",
    rf"^({_LARGE_MONEY}|-?[0-9.,]*[0-9])M$": "e6",
    rf"^({_LARGE_MONEY})(?:m|MM|mn|million)$": "e6",
    rf"^({_LARGE_MONEY}|-?[0-9]+\.[0-9]+)(?:B|bn|billion)$": "e9",
}
_SURELY_ABBREVIATED = rf"(?:{_LARGE_MONEY}|-?[0-9]+\.[0-9]+)[KMB]$|[0-9]{{2,3}}K$"  # unlike 4K, 6M
_NO_MONEY = rf"^({_CURRENCY}) *-$"  # zero, in a spreadsheet's accounting format
# An estimate, or a number with a footnote's mark.
_MARKED = r"^(?:[~≈] ?(-?[0-9.,]+)|(-?[0-9.,]+) ?[*†‡]+)$"
_ANY_NUMBER = re.compile(f"{_NUMBER}|{_NO_MONEY}|{_SURELY_ABBREVIATED}|{_MARKED}")
_POWERS = {"%": -2, "‰": -3, "k": 3, "千": 3, "万": 4, "百万": 6, "亿": 8}
_THOUSANDS = r"[1-9][0-9]{0,2}(?:[,' ][0-9]{2,3})*[,' ][0-9]{3}"  # 12,34,567 in India
_WITH_POINT = rf"^(?:[0-9]+|{_THOUSANDS})?(?:\.[0-9]*)?$"
_WITH_COMMA = r"^[0-9]*,[0-9]+$"


def _proof_of(point: str, group: str) -> str:
    """A pattern for the numbers that can be read only with `point` as the decimal mark."""
    forms = (
        rf"(?:0?|\d{{4,}})[{point}]\d+",
        rf"\d+[{point}](?:\d{{1,2}}|\d{{4,}}|\d+[eE][-+]?\d+)",
        rf"\d{{1,3}}(?:[{group}'’\s]\d{{2,3}})+[{point}]\d+",
        rf"\d{{1,3}}(?:[{group}]\d{{2,3}})+[{group}]\d{{3}}",
    )
    return rf"^[^\d.,]{{0,6}}(?:{'|'.join(forms)})[^\d.,]{{0,10}}$"


_MONEY = r"^\s*[-(]?[$£¥￥] ?\d{1,3},\d{3}\)?\s*$"  # it has no third decimal
_PROOFS = {".": f"{_proof_of('.', ',')}|{_MONEY}", ",": _proof_of(",", ".")}


def looks_like_number(text: str) -> bool:
    return _ANY_NUMBER.match(spelling_key(text, keep_case=True)) is not None


def decimal_mark(cells: pl.Series) -> str | None:
    """The decimal mark that `cells` prove. 1,234 and 1.234 prove nothing."""
    return clear_winner({mark: int(cells.str.contains(p).sum()) for mark, p in _PROOFS.items()})


def parse_numbers(cells: pl.Series, notation: str | None = None, unit: str | None = None) -> Parsed:
    """Read text as numbers. `notation` is the decimal mark, where the cells do not show one.

    Numbers in the commonest unit are read, with those that convert to it. `unit` is preferred
    where it occurs, and is read beside bare numbers.
    """
    values = _cast(cells)
    if all_read(cells, values) and (values.dtype.is_integer() or notation in (".", None)):
        return Parsed(values, notation)

    mark = decimal_mark(cells) or notation
    if mark not in (".", ","):
        refuse_ambiguous(cells, ".," if mark == EITHER_MARK else ",")
    text = cells.str.strip_chars()
    if mark == ",":
        text = text.str.replace_many([",", "."], [".", ","])
    values = _cast(text)
    found = Parsed(values) if all_read(text, values) else _with_dressed(text, values, unit)
    return replace(found, notation=mark, strays=strays_among(cells, found.values))


def _cast(text: pl.Series) -> pl.Series:
    """The bare numbers in `text`: as integers if all are, since a float64 rounds long ones."""
    whole = text.cast(pl.Int64, strict=False)
    if all_read(text, whole):
        return whole
    values = text.cast(pl.Float64, strict=False)
    return whole if all_read(whole, values) else finite(values)


def finite(values: pl.Series) -> pl.Series:
    """NaN and infinity as nulls."""
    return values if math.isfinite(values.sum()) else values.set(~values.is_finite(), None)


def refuse_ambiguous(cells: pl.Series, marks: str) -> None:
    """Refuse a number such as 1,234, in which one of `marks` could be either kind of mark."""
    doubtful = cells.filter(
        cells.str.contains(rf"^[^\d.,]*[1-9]\d{{0,2}}[{marks}]\d{{3}}[^\d.,]*$")
    )
    if len(doubtful):
        raise DataError(message("tables.which_mark", name=cells.name, cell=doubtful[0].strip()))


def _with_dressed(text: pl.Series, bare: pl.Series, known_unit: str | None) -> Parsed:
    """Add the numbers that come with marks, signs or units, taking each distinct one apart once."""
    found = text.filter(bare.is_null()).drop_nulls().rename("text").value_counts()
    plain = plain_text(found["text"]).str.replace_all(" +", " ").str.replace(_NO_MONEY, "0")
    if plain.str.contains("[~≈*†‡]").any():
        plain = plain.str.replace(_MARKED, "${1}${2}")
    if plain.str.contains(r"[KMBmn]$").any():
        for pattern, power in _ABBREVIATED.items():
            plain = plain.str.replace(pattern, f"${{1}}{power}")
    parts = found.hstack(plain.str.extract_groups(_NUMBER).struct.unnest())
    parts = parts.with_columns(
        value=_value(),
        unit=pl.col("unit").str.strip_chars().fill_null(""),
        currency=pl.coalesce("before", "after"),
    ).filter(pl.col("value").is_finite())
    if parts.is_empty():
        return Parsed(bare)

    # A number that does not convert to the column's unit or currency measures something else.
    are_shares = _are_shares_beside_percentages(bare, parts)
    units = _commonest(parts, "unit", unit_key, 0 if are_shares else bare.count())
    currencies = _commonest(parts.drop_nulls("currency"), "currency", currency_key, 0)
    own, present = units[0], parts["unit"].unique().to_list()
    if known_unit and unit_key(known_unit) in map(unit_key, present):
        own = known_unit if conversion(own, known_unit) else own
    into = own or known_unit or ""
    factors = {unit: conversion(unit, into) for unit in present}
    factors[""] = None if own in _POWERS else 1.0
    factor = pl.col("unit").replace_strict(factors, return_dtype=pl.Float64)
    parts = parts.with_columns(value=pl.col("value") * factor).filter(
        pl.col("value").is_not_null(), pl.col("currency").is_in(currencies).fill_null(True)
    )
    dressed = text.replace_strict(parts["text"], parts["value"], default=None)
    bare = bare.cast(pl.Float64)
    # The unit is often left off, but among percentages 14 could be 14% or 1400%.
    are_doubtful = own in _POWERS and not are_shares
    values = dressed.fill_null(bare.set(bare != 0, None) if are_doubtful else bare)
    scaled = 0 < parts["scale"].count() == len(parts) and not (bare != 0).any()
    return Parsed(values, unit=own or None, currency=currencies[0] or None, scaled=scaled)


def _are_shares_beside_percentages(bare: pl.Series, parts: pl.DataFrame) -> bool:
    """A workbook holds 0.12 where it shows 12%, except where 15% was entered as text."""
    if not bare.count() or (parts["unit"] != "%").any():
        return False
    return (bare.abs() <= 1).all() and 2 * (parts["value"].abs() > 0.02).sum() > len(parts)


def _commonest(
    parts: pl.DataFrame, part: str, key: Callable[[str], str], n_without: int
) -> list[str]:
    """The spellings of the commonest unit or currency, the commonest first. "" is none at all."""
    counts = Counter({"": n_without})
    counts.update(dict(parts.group_by(part).agg(pl.col("count").sum()).sort(part).iter_rows()))
    totals = Counter[str]()
    for spelling, count in counts.items():
        totals[key(spelling)] += count
    winner = max(totals, key=totals.__getitem__)
    return [spelling for spelling, _ in counts.most_common() if key(spelling) == winner]


def _value() -> pl.Expr:
    """The number whose parts `_NUMBER` took out. Scaling the text, not the float, is exact."""
    digits = pl.col("digits")
    mantissa = (
        pl.when(digits.str.contains(_WITH_POINT))
        .then(digits.str.replace_all("[,' ]", ""))
        .when(digits.str.contains(_WITH_COMMA))  # a slip of the hand: 4,9 among 5.1 and 4.7
        .then(digits.str.replace(",", "."))
    )
    power = pl.col("power").cast(pl.Int64).fill_null(0) + pl.sum_horizontal(
        pl.col("scale", "unit").str.strip_chars().replace_strict(_POWERS, default=0)
    )
    size = pl.format("{}e{}", mantissa, power).cast(pl.Float64, strict=False)
    owed = pl.col("bracket").is_not_null() | (pl.coalesce("inner_sign", "sign", "last_sign") == "-")
    return pl.when(owed).then(-size).otherwise(size)
