"""Steps on many values at once, which Numba would not turn into vector instructions itself.

They extend `numerics.simd`, whose vectors hold floats, to whole numbers and to searches.
"""

# mypy: allow-untyped-decorators

from collections.abc import Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from tercet.arrays import Array, Floats, Longs
from tercet.numerics.simd import Vector, VectorType, lanewise

FAN = 16
FLAGS = 64


def count_below(table: Floats, row: int, start: int, value: float) -> Any:
    """How many of the `FAN` numbers from `table[row, start]` onwards are less than `value`."""


def nonzero_flags(counts: Array, start: int) -> Any:
    """A word with a bit for each of the `FLAGS` counts from `start` onwards that is not 0."""


def bit_fields(words: Longs, start: int, shift: int, mask: int) -> Vector:
    """`(word >> shift) & mask` as int32, turned to float32, for the words from `start`.

    The lanes are not in the words' order, but in the one that a single shuffle gives.
    """


def plus(a: Vector, b: Vector) -> Vector:
    """The sums of whole numbers."""


def minus(a: Vector, b: Vector) -> Vector:
    """The differences of whole numbers."""


def common_bits(a: Vector, b: Vector) -> Vector:
    """`a & b`."""


def where_at_most(a: Vector, b: Vector, then: Vector, otherwise: Vector) -> Vector:
    """`then` where `a <= b`, for whole numbers without a sign."""


def where_equal(a: Vector, b: Vector, then: Vector, otherwise: Vector) -> Vector:
    """`then` where `a == b`, for whole numbers."""


def largest(vector: Vector) -> Vector:
    """The largest value, in every lane."""


# What follows tells Numba the type of each function above, and the LLVM code for it.


def _load(context: Any, builder: Any, kinds: Sequence[Any], args: Sequence[Any], n: int) -> Any:
    """`n` values from `args[0][*args[1:]]` onwards."""
    array = context.make_array(kinds[0])(context, builder, args[0])
    indices = [
        context.cast(builder, *pair, types.intp) for pair in zip(args[1:], kinds[1:], strict=True)
    ]
    first = cgutils.get_item_pointer(context, builder, kinds[0], array, indices)
    vector = ir.VectorType(context.get_data_type(kinds[0].dtype), n)
    return builder.load(builder.bitcast(first, vector.as_pointer()), align=1)


def _shuffled(builder: Any, a: Any, b: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(places))(list(places)))


def _repeated(builder: Any, value: Any, n: int) -> Any:
    empty = ir.VectorType(value.type, n)(ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return _shuffled(builder, first, empty, [0] * n)


type_callable(count_below)(lambda _: lambda table, row, start, value: types.int64)
type_callable(nonzero_flags)(lambda _: lambda counts, start: types.int64)
type_callable(bit_fields)(lambda _: lambda words, start, shift, mask: VectorType(types.float32))


@lower_builtin(count_below, types.Array, types.Integer, types.Integer, types.Float)
def _count_below(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    numbers = _load(context, builder, signature.args[:3], args[:3], FAN)
    below = builder.fcmp_ordered("<", numbers, _repeated(builder, args[3], FAN))
    return builder.ctpop(builder.zext(builder.bitcast(below, ir.IntType(FAN)), ir.IntType(64)))


@lower_builtin(nonzero_flags, types.Array, types.Integer)
def _nonzero_flags(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    counts = _load(context, builder, signature.args, args, FLAGS)
    return builder.bitcast(
        builder.icmp_unsigned("!=", counts, counts.type(None)), ir.IntType(FLAGS)
    )


@lower_builtin(bit_fields, types.Array, types.Integer, types.Integer, types.Integer)
def _bit_fields(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    n = signature.return_type.lanes
    words = _load(context, builder, signature.args[:2], args[:2], n)
    shifted = builder.lshr(words, _repeated(builder, args[2], n))
    halves = builder.bitcast(shifted, ir.VectorType(ir.IntType(32), 2 * n))
    lows = [2 * (lane // 4 * 2 + lane % 2 + lane // 2 % 2 * (n // 2)) for lane in range(n)]
    mask = _repeated(builder, builder.trunc(args[3], ir.IntType(32)), n)
    fields = builder.and_(_shuffled(builder, halves, halves, lows), mask)
    return builder.sitofp(fields, ir.VectorType(ir.FloatType(), n))


def _emit_largest(builder: Any, values: Any) -> Any:
    n = values.type.count
    for power in range(n.bit_length() - 1):
        others = _shuffled(builder, values, values, [lane ^ 2**power for lane in range(n)])
        values = builder.select(builder.fcmp_ordered(">", values, others), values, others)
    return values


def _emit_where(sign: str, builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_unsigned(sign, a, b), then, otherwise)


lanewise(where_at_most, partial(_emit_where, "<="), 4)
lanewise(where_equal, partial(_emit_where, "=="), 4)
lanewise(common_bits, ir.IRBuilder.and_, 2)
lanewise(plus, ir.IRBuilder.add, 2)
lanewise(minus, ir.IRBuilder.sub, 2)
lanewise(largest, _emit_largest, 1)
