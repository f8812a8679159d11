"""Steps on many values at once, which Numba would not turn into vector instructions itself."""

# mypy: allow-untyped-decorators

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from tercet.arrays import Floats

FAN = 16


def count_below(table: Floats, row: int, start: int, value: float) -> Any:
    """How many of the `FAN` numbers from `table[row, start]` onwards are less than `value`."""


type_callable(count_below)(lambda _: lambda table, row, start, value: types.int64)


@lower_builtin(count_below, types.Array, types.Integer, types.Integer, types.Float)
def _count_below(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    kind, vector = signature.args[0], ir.VectorType(ir.DoubleType(), FAN)
    table = context.make_array(kind)(context, builder, args[0])
    indices = [context.cast(builder, args[n], signature.args[n], types.intp) for n in (1, 2)]
    first = cgutils.get_item_pointer(context, builder, kind, table, indices)
    numbers = builder.load(builder.bitcast(first, vector.as_pointer()), align=8)
    value = builder.insert_element(vector(ir.Undefined), args[3], ir.IntType(32)(0))
    value = builder.shuffle_vector(value, value, ir.VectorType(ir.IntType(32), FAN)(None))
    below = builder.bitcast(builder.fcmp_ordered("<", numbers, value), ir.IntType(FAN))
    return builder.ctpop(builder.zext(below, ir.IntType(64)))
