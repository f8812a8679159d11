"""How kernels are compiled and cached.

`@kernel` marks a function that Python calls; `@subroutine` and `@inlined` mark ones that only
compiled code calls. None of them may allocate an array or raise an error with a computed message:
Numba's reference counting is off, which makes them quicker to compile and to call, and lets
threads share arrays without contending for a counter. The caller allocates, in NumPy.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from tercet.numerics.cache import KernelCache, cache_root, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def cache_is_empty(package: Path) -> bool:
    """Whether the kernels of an imported package can be kept on disk, and none has been yet."""
    folders = [f"{package.name}-{f.stem}-{source_digest(f)[:16]}" for f in package.glob("*.py")]
    kept = (any((cache_root() / folder).glob("*.nbc")) for folder in folders)
    return cache_root().is_dir() and not any(kept)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere is writable: compile in each process
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel, cached as part of it."""
    # Unless it is set, `forceinline` is inherited from whichever function calls this one first.
    options = {"no_cpython_wrapper": True, "forceinline": False, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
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
