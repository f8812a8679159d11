"""Results go to standard output; notes and errors go to standard error."""

import io
import json
import logging
import shlex
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from tercet.errors import ParameterError
from tercet.runtime.terminal import printable


def connect_streams() -> None:
    """Write UTF-8 to files and pipes whatever the locale, and show warnings as notes."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    warnings.showwarning = lambda message, *_, **__: note(str(message))
    log = logging.getLogger("tercet")
    log.addHandler(_NoteHandler())
    log.setLevel(logging.INFO)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def note(text: str) -> None:
    print(f"Note: {printable(text)}", file=sys.stderr)


def fail(message: str) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def emit(text: str, fields: dict[str, Any] | None = None, notes: Iterable[str] = ()) -> None:
    """Print a result, as JSON if `fields` is given, and then its notes."""
    print(text if fields is None else json.dumps(fields, indent=2), flush=True)
    for line in notes:
        note(line)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Before the work starts, refuse an output that cannot be written or would replace an input."""
    taken = {Path(name).resolve() for name in inputs if name and Path(name).is_file()}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise ParameterError(f"{output} is already in use here. Choose another output name.")
        if output.is_dir():
            raise ParameterError(f"{output} is a folder. Name a file to write.")
        if not output.parent.is_dir():
            raise ParameterError(f"There is no folder {output.parent} to write {output.name} in.")
        taken.add(output.resolve())


def command_line() -> str:
    return shlex.join(["tercet", *sys.argv[1:]])
