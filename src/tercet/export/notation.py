"""The text that an export reads as a number, a date or a time. Any other text is an error.

Tercet reads a column by looking at all of it, and an export sees one cell. So it takes only text
that is written as the training table was, and never guesses. The patterns mean the same to
Python, RE2 and PostgreSQL, and each must match a whole cell.
"""

from typing import NamedTuple, Self

from tercet.features import Column
from tercet.features.quantities import usual_sizes

PLAIN_NUMBER = r"[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE](-[0-9]+|[+]?([0-2]?[0-9]?[0-9]|30[0-7])))?"
GROUPED_NUMBER = r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+([.][0-9]*)?(e-[23])?"
WORD_CHARACTERS = "A-Za-z .,/()\u4e00-\u9fff"  # of a cell such as "not measured"

ISO_DAY = r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
ISO_TIME = r"[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
ISO_DATE = ISO_DAY + "(" + ISO_TIME + "(Z|[-+][0-9]{2}(:?[0-9]{2}){0,2})?)?"

_POWERS = {"%": "e-2", "‰": "e-3"}


class NumberForm(NamedTuple):
    """How a numeric column's text becomes a plain number, in the order of these fields."""

    wordy: bool  # a cell of words is a blank
    currency: str  # is taken off; with a dash alone it is zero, as in a spreadsheet's accounts
    unit: str  # at the end, gives way to `power`
    power: str
    decimal_comma: bool  # commas and points change places; then 1.5 is an error, and 1.500 is 1500
    grouped: bool  # commas between thousands are taken out
    most_bare: float  # a larger number with no unit is an error: it is 12 where 0.12 was meant
    least_bare: float  # and so is a smaller one other than zero: it is 3 where 3k was meant

    @classmethod
    def of(cls, column: Column) -> Self:
        unit, (least, most) = column.unit or "", usual_sizes(column)
        # The model refuses a column that is mostly past these. One cell may stray further.
        limits = (2 * most, least / 2)
        marks = (column.notation == ",", column.notation is not None)
        currency = column.currency or ""
        return cls(column.wordy, currency, unit, _POWERS.get(unit, ""), *marks, *limits)


def wanted_size(column: Column) -> str:
    """What a number that is past its column's limits should have been."""
    if column.scaled:
        return "3000 for 3k"
    if column.unit == "%":
        return "0.12 for 12%"
    return f"a number in {column.unit}" if column.unit else "a finite number"


def clock_pattern(column: Column) -> str:
    """Hours, minutes and perhaps seconds. Where 12:30 meant minutes and seconds, it is refused."""
    optional = "" if column.notation == "ms" else "?"
    return rf"-?[0-9]{{1,6}}:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?){optional}"
