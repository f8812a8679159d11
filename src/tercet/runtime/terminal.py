"""Plain text for a terminal, in which users' names and values stay text."""

import re
from collections.abc import Iterable, Sequence

from tercet.phrases import worded

# Control characters, line separators, lone surrogates and the marks that reverse text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_language = "en"  # of the whole process, since any thread may have something to say


def speak(lang: str) -> None:
    """Word notes, errors and progress in this language from now on."""
    global _language
    _language = lang


def spoken(text: object) -> str:
    """A message, or the error or warning that holds one, ready for the terminal."""
    return printable(worded(text, _language))


def printable(text: object) -> str:
    """`text` on one line, with whatever a terminal would act on written as an escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def text_table(header: Sequence[object], rows: Iterable[Sequence[object]], align: str) -> str:
    """Aligned columns. `align` has "<" or ">" for each; its last one serves for any further."""
    from rich.cells import cell_len  # Chinese characters are two cells wide

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    sides = align.ljust(len(widths), align[-1])

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - cell_len(cell))
        return cell + padding if side == "<" else padding + cell

    return "\n".join("  ".join(map(padded, line, widths, sides)).rstrip() for line in lines)
