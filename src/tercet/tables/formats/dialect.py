"""How a text file separates its fields."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tercet import limits
from tercet.errors import DataError, ParameterError
from tercet.phrases import message

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = (",", "\t", ";", "|", "，")
SNIFFED_LINES, SNIFFED_LENGTH = 30, 500
_SPOKEN = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Dialect:
    separator: str
    gap: str | None = None  # in an aligned table, the pattern of what stands between columns
    quote: str = '"'

    def reader(self, lines: Iterable[str], strict: bool = False) -> Reader:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH.most))
        if self.gap:
            between = re.compile(rf'("[^"]*")|{self.gap}')
            lines = (between.sub(lambda m: m[1] or self.separator, line.strip()) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=True,
            strict=strict,
        )


ANY_SPACE, WIDE_SPACE = Dialect("\t", r"\s+"), Dialect("\t", r"\s{2,}|\t")
ONE_COLUMN = Dialect("\x1f")


def find_dialect(lines: list[str], separator: str | None) -> Dialect:
    """The dialect of a file that begins with `lines`."""
    if separator is None and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):
        separator = told[1]  # Excel's convention
    if separator is not None:
        separator = _SPOKEN.get(separator, separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise ParameterError(message("formats.bad_separator", given=separator))
        return ANY_SPACE if separator == " " else Dialect(separator)

    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    _refuse_quoted_lines(lines[:SNIFFED_LINES])
    sniffed = _sniff(lines)
    if sniffed and sniffed.separator != "\t":
        return sniffed
    # Tabs may only be lining the columns up, several at a time.
    aligned = [WIDE_SPACE, ANY_SPACE]
    best = max([sniffed, *aligned] if sniffed else aligned, key=lambda d: _regularity(d, lines))
    return best if sniffed or _regularity(best, lines) > 0.7 else ONE_COLUMN


def _refuse_quoted_lines(lines: list[str]) -> None:
    """A spreadsheet that opened a table as one column saves each of its lines in quotes."""
    if len(lines) > 2 and all(re.fullmatch(r'"(?:[^"]|"")++"\s*', line) for line in lines):
        for separator in SEPARATORS:
            if min(line.count(separator) for line in lines) >= lines[0].count(separator) > 0:
                raise DataError(message("formats.quoted_lines"))


def _sniff(lines: list[str]) -> Dialect | None:
    unquoted = re.sub(r'"[^"]*"', "", "".join(lines)).splitlines()
    present = [
        s for s in SEPARATORS if 2 * sum(s in line for line in unquoted) >= len(unquoted) > 0
    ]
    if not present:
        return None
    sample = "\n".join(line[:SNIFFED_LENGTH].rstrip("\n") for line in lines[:SNIFFED_LINES])
    single_quoted = re.search(r"(?m)(?:^|[,;\t])'[^'\n]+'(?:[,;\t]|$)", sample)
    if len(present) == 1 and not single_quoted:
        return Dialect(present[0])

    from clevercsv import Detector  # slow to import, and most files leave nothing to choose

    found = Detector().detect(sample, delimiters=present)
    if found is None or not found.delimiter:
        return max(map(Dialect, present), key=lambda dialect: _regularity(dialect, lines))
    return Dialect(found.delimiter, quote="'" if found.quotechar == "'" else '"')


def _regularity(dialect: Dialect, lines: list[str]) -> float:
    """The share of the rows that have the usual number of fields, if that is more than one."""
    widths = Counter(map(len, dialect.reader(lines[: 4 * SNIFFED_LINES])))
    width, count = widths.most_common(1)[0]
    return count / widths.total() if width > 1 else 0
