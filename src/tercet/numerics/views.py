"""Matrices inside a flat buffer. Numba's `as_strided` needs the reference counts that are off."""

# mypy: allow-untyped-decorators

from collections.abc import Sequence
from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable

from tercet.arrays import Array


def matrix(flat: Array, start: int, rows: int, columns: int, pitch: int) -> Any:
    """A view whose `[r, c]` is `flat[start + r * pitch + c]`. A pitch of 0 repeats one row."""


@type_callable(matrix)
def _matrix_type(_: Any) -> Any:
    return lambda flat, start, rows, columns, pitch: flat.copy(ndim=2, layout="A")


@lower_builtin(matrix, types.Array, *[types.Integer] * 4)
def _matrix(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    flat = context.make_array(signature.args[0])(context, builder, args[0])
    start, rows, columns, pitch = args[1:]
    view = context.make_array(signature.return_type)(context, builder)
    itemsize = context.get_constant(types.intp, signature.return_type.dtype.bitwidth // 8)
    context.populate_array(
        view,
        data=builder.gep(flat.data, [start]),
        shape=[rows, columns],
        strides=[builder.mul(pitch, itemsize), itemsize],
        itemsize=itemsize,
        meminfo=None,
    )
    return view._getvalue()
