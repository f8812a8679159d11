"""Columns that say who somebody is, or how to reach them. No model or report should hold those."""

import re

import polars as pl

from tercet.datasets.likeness import CodedLabels, in_order_of, some_rows
from tercet.datasets.relevance import is_whole, words_of
from tercet.datasets.task import named_as_amount

GLANCE = 200  # cells that show what a column holds
MANY_PEOPLE = 20  # fewer names or addresses are those of branches, teams or servers
SAMPLE_ROWS = 20_000

_PATTERNS = {
    "email": r"[\w.+-]@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}",
    "phone": r"^(?:\+\d(?:[-. ()]{0,2}\d){7,14}|(?:1[-. ])?\(?\d{3}\)?[-. ]{1,2}\d{3}[-.]\d{4}"
    r"|\(0?\d{2,4}\) ?\d{3,4}[-. ]?\d{3,4}|0\d{2,4}[-. ]\d{3,4}[-. ]?\d{3,4}|0[1-9]\d{8,9}"
    r"|0\d(?:[-. ]\d\d){4}|1[3-9]\d[- ]?\d{4}[- ]?\d{4})(?: ?(?:x|ext\.?) ?\d+)?$",
    # Social security, resident, card and bank account numbers.
    "personal": r"^(?:\d{3}-\d\d-\d{4}|\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]"
    r"|\d{4}(?:[- ]\d{4}){3}|[A-Z]{2}\d\d(?: ?[A-Z\d]{4})(?: ?\d{4}){2}[ A-Z\d]{0,19})$",
}
_MAY_BE_PERSONAL = re.compile(r"@|(?:\d\D{0,2}){7}")
_ADDRESS = re.compile(  # of a device, or of a house
    r"(?i)\d{1,3}(?:\.\d{1,3}){3}$|(?:[\da-f]{2}[:-]){5}[\da-f]{2}$"
    r"|[\da-f]{4}(?::[\da-f]{0,4}){3,7}$|.+[路街巷]\d+号"
    r"|\d+[a-z]? .+ (?:st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|way|court|ct)\b"
)
_PHONE_NAME = re.compile(
    r"(?:\b(?:tele|cell|mobile)?phone|\b(?:mobile|cell|tel|telefon|fax|msisdn|whatsapp|contact))"
    r"(?: ?(?:no|nr|num|number))?(?: ?\d)?$|(?:电话|手机|联系方式)(?:号码?)?$"
)
_NUMBER_NAME = re.compile(
    r"\b(?:ssn|passport|iban|(?:credit )?card|social security|national id)(?: (?:no|num|number))?$"
    r"|身份证|护照|卡号"
)
_PERSON_NAME = re.compile(
    r"\b(?:first|last|full|given|family|sur|user|customer|client|patient|student|employee|contact)"
    r" ?name$|\b(?:address|street)(?: line)?(?: ?\d)?$|姓名|住址|地址$"
)


def why_personal(column: pl.Series, labels: CodedLabels) -> str | None:
    """A phrase under [reason], if the column is personal."""
    if column.dtype.is_numeric():
        return _why_numbers_are(column, labels)
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return None
    filled = column.drop_nulls() if column.count() < len(column) / 2 else column
    texts = {text.strip() for text in filled[some_rows(len(filled), GLANCE)].to_list() if text}
    if suspects := [text for text in texts if _MAY_BE_PERSONAL.search(text)]:
        fewest = max(min(3, len(texts) / 2), len(texts) / 10)
        for reason, pattern in _PATTERNS.items():
            if sum(re.search(pattern, text) is not None for text in suspects) >= fewest:
                return reason
        if 2 * len(suspects) > len(texts) and (named := _why_named(column.name)):
            return named
    if len(texts) < MANY_PEOPLE:
        return None
    are_addresses = 2 * sum(_ADDRESS.match(text[:80]) is not None for text in texts) > len(texts)
    is_personal = are_addresses or _PERSON_NAME.search(words_of(column.name))
    return "personal" if is_personal else None


def _why_named(name: str) -> str | None:
    words = words_of(name)
    return (
        "phone" if _PHONE_NAME.search(words) else "personal" if _NUMBER_NAME.search(words) else None
    )


def _why_numbers_are(column: pl.Series, labels: CodedLabels) -> str | None:
    """Long whole numbers of one length are telephone or account numbers, if they are no amounts."""
    if not (column.max() or 0) >= 1e6:  # type: ignore[operator]
        return None
    rows = some_rows(len(column), SAMPLE_ROWS)
    cells = column[rows].cast(pl.Float64)
    numbers = cells.filter(cells > 0)  # 0 or -1 may stand for none
    low, high = numbers.quantile(0.05, "nearest"), numbers.quantile(0.95, "nearest")
    if low is None or high is None or low < 1e6 or not is_whole(numbers):
        return None
    if reason := _why_named(column.name):
        return reason
    are_round = (numbers % 1000 == 0).sum() > len(numbers) / 2
    if are_round or named_as_amount(column.name) or numbers.n_unique() < MANY_PEOPLE:
        return None
    if low >= 12e9 and high < 20e9:  # a Chinese mobile's, or an American one with its 1
        return "phone"
    is_clock = any(low >= 1e8 * unit and high < 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    if is_clock or low < 1e9 or len(f"{low:.0f}") != len(f"{high:.0f}"):
        return None
    order = rows[in_order_of(cells.to_numpy())]
    is_measurement = len(order) < 100 or labels.likeness(order[1:], order[:-1]) > 0
    return None if is_measurement else "personal"
