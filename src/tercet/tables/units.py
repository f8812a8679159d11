"""When two spellings are one unit or one currency, and how one unit converts to another."""

import re

_SAME_CURRENCY = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "INR": "₹", "Rs": "₹"}
_SAME_CURRENCY |= {"CNY": "¥", "RMB": "¥", "元": "¥", "CN¥": "¥", "CAD": "CA$", "AUD": "A$"}
_SAME_CURRENCY |= {"HKD": "HK$", "SGD": "S$", "NZD": "NZ$", "BRL": "R$", "KRW": "₩", "RUB": "₽"}
_SAME_UNIT = {"公斤": "kg", "千克": "kg", "克": "g", "厘米": "cm", "米": "m", "公里": "km"}
_SAME_UNIT |= {"kgs": "kg", "lbs": "lb", "hr": "h", "hrs": "h", "sec": "s", "secs": "s"}
_SAME_UNIT |= {"st": "th", "nd": "th", "rd": "th"}  # 1st, 2nd, 3rd, 4th
# Milli and mega, and bits and bytes, differ only in case.
_CASED = re.compile(r"[mM](?:W|Wh|V|A|J|N|Hz|Pa|Ω|Bq)|m[MS]|[kKMG][bB](?:ps|/s)|[MG][bB]")
_SIZES = (
    {"mg": 1e-3, "g": 1, "kg": 1e3, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, "ft": 304.8, "mi": 1_609_344},
    {"ml": 1, "cl": 10, "l": 1e3},
    {"kb": 1, "MB": 1e3, "GB": 1e6, "tb": 1e9},
)


def unit_key(unit: str) -> str:
    """One key for kg, KG and kgs, and for year and years, but two for mW and MW."""
    unit = unit.strip().removesuffix(".")
    if _CASED.fullmatch(unit):
        return unit
    key = _SAME_UNIT.get(unit.lower(), unit.lower())
    return key.removesuffix("s") if len(key) > 3 and key.isalpha() else key


def conversion(unit: str, into: str) -> float | None:
    """How many of `into` make one `unit`, if both are weights, lengths, volumes or file sizes."""
    one, other = unit_key(unit), unit_key(into)
    if one == other:
        return 1.0
    return next((s[one] / s[other] for s in _SIZES if one in s and other in s), None)


def currency_key(currency: str) -> str:
    """One key for $ and USD."""
    currency = currency.removesuffix(".")
    return _SAME_CURRENCY.get(currency, currency)


def same_currency(one: str, other: str) -> bool:
    """A bare $ may be any dollar, and ¥ is also the yen."""
    keys = {currency_key(one), currency_key(other)}
    are_dollars = "$" in keys and all(key.endswith("$") for key in keys)
    return len(keys) == 1 or are_dollars or keys == {"¥", "JPY"}
