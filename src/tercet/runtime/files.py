"""Writing a file whole or not at all, and never over a file of another kind."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from tercet.runtime.file_kinds import kind_of, require_replaceable


@contextmanager
def atomic_write(path: str | os.PathLike[str], kind: str | None = None) -> Iterator[IO[bytes]]:
    """Open `path` for writing. It keeps its old content until the block ends without error.

    `kind` is one of those in `file_kinds`. A table must say so; anything else shows its kind.
    """
    path = Path(path)
    if path.exists() and not path.is_file():
        with path.open("wb") as device:  # a pipe or device is written to, never replaced
            yield device
    elif (descriptor := redirected_to(path)) is not None:
        with TemporaryFile() as draft:  # some writers seek, which a file being appended to ignores
            yield draft
            draft.seek(0)
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                shutil.copyfileobj(draft, stream)
    else:
        with _replacing(path, kind) as file:
            yield file


def write_whole(
    path: str | os.PathLike[str], content: str | bytes, kind: str | None = None
) -> None:
    with atomic_write(path, kind) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def redirected_to(path: Path) -> int | None:
    """The descriptor that the shell opened on this file, as for `-o /dev/stdout >> log`."""
    numbered = [int(path.name)] if path.name.isdecimal() and path.parent.name == "fd" else []
    return next((n for n in (*numbered, 1, 2) if is_open_on(n, path)), None)


def is_open_on(descriptor: int, path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False


@contextmanager
def _replacing(path: Path, kind: str | None) -> Iterator[IO[bytes]]:
    if kind:
        require_replaceable(path, kind)
    target = path.resolve()  # through a link, not over it
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not kind and target.exists():
            shown = kind_of(draft)
            require_replaceable(path, "text" if shown == "table" else shown)
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)) and error.errno is not None:
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
