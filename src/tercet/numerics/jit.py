"""How kernels are compiled and cached.

`@kernel` marks a function that Python calls; `@subroutine` and `@inlined` mark ones that only
compiled code calls. None of them may allocate an array or raise an error with a computed message:
Numba's reference counting is off, which makes them quicker to compile and to call, and lets
threads share arrays without contending for a counter. The caller allocates, in NumPy.
"""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


@cache
def _cache_folder(package: Path) -> Path:
    """A folder named after this install, and every source file that `package`'s kernels can call.

    Numba notices a change only in a kernel's own file, so it would reuse a caller whose callee
    has changed.
    """
    digest = hashlib.sha256(f"{package} {sys.version} {numba.__version__}".encode(errors="replace"))
    for folder in (Path(__file__).parent, package):
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or user_cache_path("tercet", appauthor=False))
    return root / f"{package.name}-{digest.hexdigest()[:16]}"


def cache_is_empty(package: Path) -> bool:
    """Whether the kernels of an imported package can be kept on disk, and none has been yet."""
    folder = _cache_folder(package)
    return folder.is_dir() and not any(folder.rglob("*.nbc"))


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    folder = _cache_folder(Path(function.__code__.co_filename).parent)
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        with suppress(RuntimeError):  # nowhere is writable: compile in each process
            compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = usual_folder
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A step of a kernel, cached as part of it."""
    # Unless it is set, `forceinline` is inherited from whichever function calls this one first.
    options = {"no_cpython_wrapper": True, "forceinline": False, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """A small step inside a hot loop, which must not cost a call."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the one long wait. Numba sends no such event for a kernel found in the cache."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and str(started.data["dispatcher"].__module__).startswith("tercet."):
            self.given = True
            logging.getLogger("tercet").info(
                "Compiling for this machine. This happens once; later runs start quickly."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
