"""Counters that the threads inside a kernel share. Each lives in a 1-D int64 array.

What a thread wrote before it changed a counter is visible to any thread that then sees the change.
"""

# mypy: allow-untyped-decorators

from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable

from tercet.arrays import Longs


def read(counters: Longs, index: int) -> Any:
    """`counters[index]`, fetched anew each time."""


def add(counters: Longs, index: int, amount: int) -> Any:
    """Add to `counters[index]` in one indivisible step, and return what it was."""


def raise_to(counters: Longs, index: int, least: int) -> Any:
    """Make `counters[index]` at least `least` in one indivisible step, and return what it was."""


def _address(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    counters = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(counters.data, [args[1]])


def _define_update(function: Callable[..., Any], operation: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        address = _address(context, builder, signature, args)
        return builder.atomic_rmw(operation, address, args[2], "acq_rel")

    type_callable(function)(lambda _: lambda counters, index, operand: types.int64)
    lower_builtin(function, types.Array, types.Integer, types.Integer)(lower)


@lower_builtin(read, types.Array, types.Integer)
def _read(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    return builder.load_atomic(_address(context, builder, signature, args), "acquire", 8)


type_callable(read)(lambda _: lambda counters, index: types.int64)
_define_update(add, "add")
_define_update(raise_to, "max")
