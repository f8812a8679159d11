"""Hints to LLVM that Numba has no option for."""

# mypy: allow-untyped-decorators

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from tercet.arrays import Array


def compile_as_written() -> None:
    """Neither unroll the calling function's loops, nor copy it into its callers.

    For code that is vectorised by hand. LLVM would multiply its size, and so its compile time, to
    no gain.
    """


def compile_apart() -> None:
    """Keep the calling function out of its callers, whose hints would stop its vectorising."""


def prefetch(matrix: Array, row: int, column: int) -> None:
    """Start fetching a cell from memory, without waiting for it. It need not exist."""


type_callable(compile_as_written)(lambda _: lambda: types.none)
type_callable(compile_apart)(lambda _: lambda: types.none)
type_callable(prefetch)(lambda _: lambda matrix, row, column: types.none)


@lower_builtin(compile_as_written)
def _compile_as_written(context: Any, builder: Any, *_: Any) -> Any:
    builder.function.attributes.add("optsize")
    if "alwaysinline" not in builder.function.attributes:
        builder.function.attributes.add("noinline")
    return context.get_dummy_value()


@lower_builtin(compile_apart)
def _compile_apart(context: Any, builder: Any, *_: Any) -> Any:
    builder.function.attributes.add("noinline")
    return context.get_dummy_value()


@lower_builtin(prefetch, types.Array, types.Integer, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, args[0])
    indices = [context.cast(builder, args[n], signature.args[n], types.intp) for n in (1, 2)]
    cell = cgutils.get_item_pointer(context, builder, kind, array, indices)
    word = ir.IntType(32)
    shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    # To read, into every level of cache, as data.
    builder.call(function, [builder.bitcast(cell, cgutils.voidptr_t), word(0), word(3), word(1)])
    return context.get_dummy_value()
