"""How kernels are compiled and cached.

`@kernel` marks a function that Python calls; `@subroutine` and `@inlined` mark ones that only
compiled code calls. None of them may allocate an array or raise an error with a computed message:
Numba's reference counting is off, which makes them quicker to compile and to call, and lets threads
share arrays without contending for a counter. The caller allocates, in NumPy.
"""

from collections.abc import Callable
from typing import Any, cast

import numba

from tercet.errors import TercetError
from tercet.numerics.cache import KernelCache
from tercet.numerics.pipeline import KernelCompiler, StepCompiler
from tercet.phrases import message

if numba.config.DISABLE_JIT:  # as plain Python, vector and atomic instructions would do nothing
    raise TercetError(message("runtime.compiling_disabled"))

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_STEP_OPTIONS = {"pipeline_class": StepCompiler, "no_cpython_wrapper": True, **_OPTIONS}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the result on disk."""
    compiled = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel, cached as part of it."""
    # Unless it is set, `forceinline` is inherited from whichever function calls this one first.
    return cast(Function, numba.njit(forceinline=False, **_STEP_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A small step inside a hot loop, which must not cost a call."""
    return cast(Function, numba.njit(forceinline=True, **_STEP_OPTIONS)(function))
