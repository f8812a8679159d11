"""What a user or a model can say about a file, where its content is not enough to read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tercet.errors import ParameterError
from tercet.phrases import message

type Row = Sequence[str]

USUAL_FIRST_YEAR = 1950  # so 49 is 2049 and 50 is 1950, as in Excel on current Windows


@dataclass(frozen=True)
class ReadOptions:
    """Every option defaults to "work it out from the file"."""

    names: Sequence[str] | None = None
    header: bool | None = None
    sheet: str | int | None = None  # a name, or a number from 1
    separator: str | None = None
    encoding: str | None = None
    categorical: Sequence[str | int] = ()  # names, or numbers from 1
    numeric: Sequence[str | int] = ()  # likewise; for numbers that look like codes or IDs
    decimal: str | None = None  # "." or ",", for numbers such as 1,234 that could be either
    date_order: str | None = None  # "dmy", "mdy" or "ymd", for dates such as 03/04/24

    def __post_init__(self) -> None:
        for option in ("names", "categorical", "numeric"):
            if isinstance(value := getattr(self, option), str | int):
                object.__setattr__(self, option, [value])
        if self.decimal not in (None, ".", ","):
            raise ParameterError(message("tables.bad_decimal", given=self.decimal))
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise ParameterError(message("tables.bad_date_order", given=self.date_order))


@dataclass(frozen=True)
class ExpectedColumns:
    """What a model knows of a table of new rows. It helps to find the sheet and the header."""

    needed: Sequence[str] = ()
    others: Sequence[str] = ()  # the target, and the columns that training set aside
    # The names for rows that have no header, or None if they are not the model's columns.
    names_for: Callable[[list[Row]], list[str] | None] = lambda rows: None
    # Whether the text is one of the named column's categories; None if the model withholds them.
    holds: Callable[[str, str], bool | None] = lambda name, cell: False


NOTHING_EXPECTED = ExpectedColumns()
