"""Keeping compiled kernels on disk.

Numba's own cache notices a change only in a kernel's own file, trusts whatever it reads back, and
lets two processes give one file to different signatures. Here each compiled kernel is one file
with a checksum, named after all the source that it can reach and the machine that it is for.
A file that is missing or damaged is compiled again, and one that cannot be written is done without.
"""

import hashlib
import logging
import pickle
import re
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from tercet.phrases import message
from tercet.runtime.files import write_whole

_PACKAGE = Path(__file__).parents[1]
# Only what a module imports at its top is among its globals, and so visible to its kernels.
_IMPORT = re.compile(rb"^from tercet([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# These hold nothing that compiled code reads.
_PYTHON_ONLY = tuple(
    str(_PACKAGE / name)
    for name in ("errors.py", "limits.py", "phrases", "runtime", "numerics/cache.py")
)
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_KERNEL_BYTES = 2**17  # a disk with less room than this counts as full


def cache_root() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("tercet", appauthor=False))


def cache_is_writable() -> bool:
    try:
        cache_root().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_root()) as probe:
            probe.write(bytes(_KERNEL_BYTES))
    except OSError:
        return False
    return True


def cache_is_empty(package: Path) -> bool:
    """Whether the kernels of a package can be kept on disk, and none has been yet."""
    return not any(_folder(file).is_dir() for file in package.glob("*.py")) and cache_is_writable()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A source file's digest, and the files of Tercet that it imports."""
    source, imported = file.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        path = _PACKAGE.joinpath(*module.decode().split("."))
        if not path.is_dir():
            imported.append(path.with_suffix(".py"))
            continue
        for name in re.findall(r"\w+", names.decode()):
            choices = (path / f"{name}.py", path / name / "__init__.py", path / "__init__.py")
            imported.append(next(filter(Path.is_file, choices)))
    compiled = [path for path in imported if not str(path).startswith(_PYTHON_ONLY)]
    return hashlib.sha256(source).digest(), compiled


@cache
def reached_sources(file: Path) -> frozenset[Path]:
    """The file, and every file of Tercet that it imports, however indirectly."""
    reached, waiting = {file}, [file]
    while waiting:
        new = set(_read(waiting.pop())[1]) - reached
        reached |= new
        waiting += new
    return frozenset(reached)


@cache
def _folder(file: Path) -> Path:
    # The host's own features set the vector width, even if Numba is told to target another CPU.
    host = llvmlite.binding.get_host_cpu_features().flatten()
    settings = (numba.config.OPT, numba.config.BOUNDSCHECK, numba.config.DEBUGINFO_DEFAULT)
    tools = repr((sys.version, numba.__version__, llvmlite.__version__, host, settings))
    sources = b"".join(sorted(_read(path)[0] for path in reached_sources(file)))
    digest = hashlib.sha256(tools.encode() + sources).hexdigest()
    return cache_root() / f"{file.parent.name}-{file.stem}-{digest[:16]}"


@cache
def _announce_compiling() -> None:
    """Explain the wait, once in a process."""
    key = "runtime.compiling" if cache_is_writable() else "runtime.compiling_every_time"
    logging.getLogger("tercet").info(message(key, folder=cache_root()))


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """What Numba asks for a kernel before compiling it, and hands the result to afterwards."""

    def __init__(self, function: Any) -> None:
        self.function = function
        # Read now: after an upgrade, a running program must not save old code under the new name.
        with suppress(OSError):
            reached_sources(Path(function.__code__.co_filename))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Compiled code needs only Numba's runtime. The rest of what its own cache loads here is
        # for compiling, and would add half a second to every command.
        rtsys.initialize(context)
        with suppress(OSError):
            file = self._file(signature, context.codegen())
            stored = file.read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(file, content):
                return compiler.CompileResult._rebuild(context, *pickle.loads(content))
            file.unlink()
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        content = serialize.dumps(compiled._reduce())
        with suppress(OSError):
            file = self._file(signature, compiled.codegen)
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, _checksum(file, content) + content)

    def _file(self, signature: Any, codegen: Any) -> Path:
        code = self.function.__code__
        enclosed = [cell.cell_contents for cell in self.function.__closure__ or ()]
        variant = repr((code.co_firstlineno, list(map(str, signature)), codegen.magic_tuple()))
        digest = hashlib.sha256(variant.encode() + serialize.dumps(enclosed)).hexdigest()
        return _folder(Path(code.co_filename)) / f"{code.co_name}-{digest[:16]}.nbc"


def _checksum(file: Path, content: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + content).digest()
