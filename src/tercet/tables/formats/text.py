"""From a file's bytes to its lines."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, TextIO, cast

import chardet

from tercet import limits
from tercet.errors import DataError, ParameterError
from tercet.phrases import message

type Content = mmap | bytes

MOST_UNPACKED = 2**26  # bytes: a larger gzip file is read a block at a time
BLOCK = 2**21  # bytes or characters
EVIDENCE_LINES = 2_000
_ONE_LINE = message("formats.one_line")
# Bytes below @ are part of a longer character only in GB18030's four-byte form.
_WORD = re.compile(rb"(?:[\x81-\xfe][0-9][\x81-\xfe][0-9]|[@-\xff])+")


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_packed(path) else path.open("rb")


@contextmanager
def whole_content(path: Path) -> Iterator[Content]:
    """The file's bytes. None of them, if they are packed and too many to unpack at once."""
    with open_bytes(path) as file:
        if is_packed(path):
            content = file.read(MOST_UNPACKED)
            yield content if len(content) < MOST_UNPACKED else b""
        else:
            with mmap(file.fileno(), 0, access=ACCESS_READ) as mapped:
                yield mapped


def check_unpacked_size(path: Path, n_columns: int) -> None:
    """Count a large gzip file's lines, so that one with too many is refused before it is parsed."""
    if not is_packed(path):
        return
    with path.open("rb") as file:
        file.seek(-4, io.SEEK_END)
        size = int.from_bytes(file.read(), "little")  # unpacked, modulo 4 GiB
    if size > limits.DENSE_CELLS.most:
        with open_bytes(path) as file:
            for count in accumulate(b.count(b"\n") for b in iter(lambda: file.read(BLOCK), b"")):
                limits.DENSE_CELLS.check(count * n_columns, limits.TABLE_SO_FAR)


def open_text(path: Path, encoding: str | None, head_only: bool = False) -> TextIO:
    """The file as text, with every kind of line end as a line feed."""
    try:
        codec = codecs.lookup(encoding or _detect(path, head_only)).name
        # Decoding reads ahead, past the block from which the head's encoding was judged.
        errors = "replace" if head_only else "strict"
        return io.TextIOWrapper(
            open_bytes(path), "utf-8-sig" if codec == "utf-8" else codec, errors
        )
    except LookupError:
        raise ParameterError(message("formats.no_encoding", encoding=encoding)) from None


def _detect(path: Path, head_only: bool = False) -> str:
    """The encoding, judged where the file first leaves ASCII, however late that is."""
    with open_bytes(path) as file:
        while not (evidence := _evidence(block := file.read(BLOCK) + file.readline(BLOCK))):
            if head_only or not block:
                return "utf-8"
    found = chardet.detect(
        evidence,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(evidence),
        prefer_superset=True,
        compat_names=False,
    )
    if found["encoding"] is None:
        raise DataError(message("formats.not_text"))
    return found["encoding"]


def _evidence(block: bytes) -> bytes:
    """The words that are not ASCII. chardet scores prose, and a table's digits mislead it."""
    controls = sum(byte < ord("\t") for byte in block[:400])
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or controls > 8:
        return block  # UTF-16, UTF-32 or no text at all, so it has no words to pick
    if block.isascii():
        return b""
    lines = (line for line in io.BytesIO(block) if not line.isascii())
    words = dict.fromkeys(_WORD.findall(b"".join(islice(lines, EVIDENCE_LINES))))
    return b"".join(word + b"\n" for word in words if not word.isascii())


def read_line(file: TextIO, n_begun: int = 0) -> str:
    """The rest of a line, of which `n_begun` characters have been read."""
    line = file.readline(limits.LINE_LENGTH.most + 1)
    _check_length(n_begun + len(line.removesuffix("\n")))
    return line


def _check_length(n_characters: int) -> None:
    limits.LINE_LENGTH.check(n_characters, _ONE_LINE)


def check_line_lengths(content: Content) -> None:
    """Refuse an overlong line of UTF-8, looking only at a few places that it could not miss."""
    most = limits.LINE_LENGTH.most
    for place in range(most, len(content), most):
        start, end = content.rfind(b"\n", 0, place) + 1, content.find(b"\n", place)
        end = min(len(content) if end < 0 else end, start + 4 * (most + 1))
        if end - start > most:
            parts = content[start:end].split(b"\r")
            _check_length(max(len(part.decode(errors="ignore")) for part in parts))


def lines(file: TextIO) -> Iterator[str]:
    return iter(lambda: read_line(file), "")


def blocks(file: TextIO, n_columns: int = 1) -> Iterator[str]:
    """The rest of the file, in runs of whole lines. Each costs some time for every column."""
    size = min(BLOCK * (1 + n_columns // 25), limits.LINE_LENGTH.most)
    while start := file.read(size):
        yield start + read_line(file, len(start) - 1 - start.rfind("\n"))
