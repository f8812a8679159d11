"""Results go to standard output; notes and errors go to standard error."""

import io
import json
import logging
import os
import shlex
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from tercet.phrases import message
from tercet.runtime.terminal import spoken


def connect_streams() -> None:
    """Write UTF-8 to files and pipes whatever the locale, and show warnings as notes."""
    # A stream that was closed is None: `print` would then mix notes into the results.
    nowhere = Path(os.devnull).open
    sys.stdin = sys.stdin or nowhere()
    sys.stdout = sys.stdout or nowhere("w")
    sys.stderr = sys.stderr or nowhere("w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    warnings.showwarning = lambda warning, *_, **__: note(warning)
    log = logging.getLogger("tercet")
    log.addHandler(_NoteHandler())
    log.setLevel(logging.INFO)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it remarks on its own caches


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage() if record.args else record.msg)


def note(text: str | Warning) -> None:
    _say(message("cli.note", text=text))


def fail(cause: str | Exception) -> NoReturn:
    _say(message("cli.error", text=cause))
    sys.exit(2)


def _say(line: str) -> None:
    # The result matters more than a note that has nowhere to go.
    with suppress(OSError):
        print(spoken(line), file=sys.stderr)


def emit(text: str, fields: dict[str, Any] | None = None, notes: Iterable[str] = ()) -> None:
    """Print a result, as JSON if `fields` is given, and then its notes."""
    print(text if fields is None else json.dumps(fields, indent=2), flush=True)
    for line in notes:
        note(line)


def command_line() -> str:
    return shlex.join(["tercet", *sys.argv[1:]])
