"""Where compiled kernels are kept on disk.

Numba notices a change only in a kernel's own file, so it would reuse a caller whose callee has
changed. Here a kernel is kept under a digest of all the source that it can reach.
"""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from platformdirs import user_cache_path

_SOURCE_ROOT = Path(__file__).parents[2]
# Only what a module imports at its top is among its globals, and so visible to its kernels.
_IMPORT = re.compile(rb"^from (tercet[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# These hold nothing that compiled code reads.
_PYTHON_ONLY = (b"tercet.errors", b"tercet.phrases", b"tercet.runtime", b"tercet.limits")


def cache_root() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("tercet", appauthor=False))


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A source file's digest, and the files of Tercet that it imports."""
    source, imported = file.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        if not module.startswith(_PYTHON_ONLY):
            path = _SOURCE_ROOT.joinpath(*module.decode().split("."))
            if not path.is_dir():
                imported.append(path.with_suffix(".py"))
                continue
            for name in re.findall(r"\w+", names.decode()):
                named = path / f"{name}.py"
                imported.append(named if named.is_file() else path / "__init__.py")
    return hashlib.sha256(source).digest(), imported


@cache
def source_digest(file: Path) -> str:
    reached, waiting = {file}, [file]
    while waiting:
        new = set(_read(waiting.pop())[1]) - reached
        reached |= new
        waiting += new
    versions = f"{sys.version} {numba.__version__}".encode()
    return hashlib.sha256(versions + b"".join(sorted(_read(f)[0] for f in reached))).hexdigest()


class _Locator(caching.UserWideCacheLocator):  # type: ignore[misc]
    def __init__(self, function: Any, file: str) -> None:
        self._py_file, self._lineno, path = file, function.__code__.co_firstlineno, Path(file)
        folder = f"{path.parent.name}-{path.stem}-{source_digest(path)[:16]}"
        self._cache_path = str(cache_root() / folder)


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage
