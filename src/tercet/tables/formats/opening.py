"""From a path, standard input, a built-in name or a DataFrame to its cells."""

import csv
import gzip
import os
import re
import shutil
import sys
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tercet.errors import DataError, TercetWarning
from tercet.phrases import message
from tercet.runtime.forks import require_polars_threads
from tercet.tables.builtin import BUILT_IN
from tercet.tables.formats.arff import is_arff, read_arff
from tercet.tables.formats.delimited import read_delimited
from tercet.tables.formats.frames import read_frame
from tercet.tables.formats.layout import HEAD_ROWS
from tercet.tables.formats.libsvm import is_libsvm, read_libsvm
from tercet.tables.formats.parquet import read_parquet
from tercet.tables.formats.raw import RawTable, with_cause
from tercet.tables.formats.text import lines, open_text
from tercet.tables.formats.workbook import read_workbook
from tercet.tables.options import NOTHING_EXPECTED, ExpectedColumns, ReadOptions

HEAD_LENGTH = 200_000  # characters: a wide table's head has fewer rows
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = re.compile(r'(?i)\s*(?:(?:\[\s*)?\{\s*"|<(?:\?xml|!doctype|html|table)|%PDF-)')


def warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, TercetWarning, stacklevel=3)


@contextmanager
def open_table(
    source: Any, options: ReadOptions, expected: ExpectedColumns = NOTHING_EXPECTED
) -> Iterator[RawTable]:
    require_polars_threads()
    if not isinstance(source, str | os.PathLike):
        yield _renamed(read_frame(source), options)
        return
    name = os.fspath(source)
    if name in BUILT_IN and not Path(name).is_file():
        yield _renamed(read_frame(BUILT_IN[name]()), options)
        return
    try:
        with _as_file(name) as path:
            raw = _open_file(path, options, expected)
            try:
                yield raw
            except DataError as fault:
                raise with_cause(fault, raw) from None
    except UnicodeError:
        if options.encoding:
            facts = {"name": name, "encoding": options.encoding}
            raise DataError(message("formats.not_in_encoding", **facts)) from None
        raise DataError(message("formats.several_encodings", name=name)) from None
    except gzip.BadGzipFile, zlib.error, EOFError:
        raise DataError(message("formats.bad_gzip", name=name)) from None
    except csv.Error as error:
        raise DataError(message("formats.not_a_table", name=name, reason=error)) from None


@contextmanager
def _as_file(name: str) -> Iterator[Path]:
    """A file that can be read twice. What comes down a pipe is first put on disk."""
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if name != "-" and path.is_file():
        yield path
        return
    if name != "-" and path.is_dir():
        raise DataError(message("formats.folder", name=name))
    if name != "-" and not path.exists():
        raise DataError(message("formats.no_file", name=name, built_in=list(BUILT_IN)))
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
        copy = Path(stack.enter_context(TemporaryDirectory())) / "table"
        with copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


def _open_file(path: Path, options: ReadOptions, expected: ExpectedColumns) -> RawTable:
    """The format is told by the content, since extensions are often missing or wrong."""
    with path.open("rb") as file:
        start = file.read(5)
    if start.startswith(_WORKBOOK_STARTS):
        return read_workbook(path, options, expected)
    if start == b"PAR1\x15" or (start[:4] == b"PAR1" and path.suffix.lower() == ".parquet"):
        return _renamed(read_parquet(path), options)

    head = _head(path, options.encoding)
    if not "".join(head).strip():
        raise DataError(message("formats.empty_file"))
    if _OTHER_FORMATS.match("".join(head[:3])):
        raise DataError(message("formats.other_format"))
    if is_arff(head):
        return _renamed(read_arff(path, options.encoding), options)
    if options.separator is None and is_libsvm(head):
        return _renamed(read_libsvm(path, options.encoding, expected), options)
    return read_delimited(path, head, options, expected)


def _head(path: Path, encoding: str | None) -> list[str]:
    head: list[str] = []
    length = 0
    with open_text(path, encoding, head_only=True) as file:
        for line in lines(file):
            head.append(line)
            length += len(line)
            if len(head) >= (HEAD_ROWS if length < HEAD_LENGTH else 12):
                break
    return head


def _renamed(raw: RawTable, options: ReadOptions) -> RawTable:
    """A table that has names of its own, under those that the user gave."""
    if not options.names:
        return raw
    if not len(set(options.names)) == len(options.names) == len(raw.names):
        raise DataError(message("formats.other_names", width=len(raw.names)))
    names = dict(zip(raw.names, options.names, strict=True))
    return RawTable(
        list(options.names),
        lambda: (batch.rename(names) for batch in raw.batches()),
        raw.notes,
        count_rows=raw.count_rows,
        index=[names[name] for name in raw.index],
    )
