"""What a user can say about a file, where reading it cannot be left to its content."""

from collections.abc import Sequence
from dataclasses import dataclass

from tercet.errors import ParameterError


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
            raise ParameterError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise ParameterError(f"The date order is dmy, mdy or ymd, not {self.date_order!r}.")
