"""The processor's vectors as values in kernels.

Numba vectorises neither `exp` nor a loop that keeps a tile of sums in registers, and the network
and the SVM spend their time in just those. A `Vector` holds `lanes(array)` float32 or float64
values and takes `+ - * /`; in every operation a plain number stands for a vector of it. LLVM
splits a vector that is wider than the hardware's, so the code runs on any processor.
"""

# mypy: allow-untyped-decorators

import math
import operator
from collections.abc import Callable, Sequence
from itertools import batched, product
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from tercet.arrays import Array

type Vector = Any
type Index = int | tuple[int, ...]

VECTOR_BYTES = 64 if "+avx512f" in binding.get_host_cpu_features().flatten() else 32


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, registers: int = 1) -> None:
        self.dtype = dtype
        self.lanes = registers * VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(name=f"Vector({dtype} x {self.lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def lanes(array: Array) -> int:
    """How many of this array's values fill a vector. A constant in compiled code."""
    return VECTOR_BYTES // array.itemsize


def load(array: Array, index: Index) -> Vector:
    """The values from `array[index]` onwards in memory. All of them must exist."""


def store(array: Array, index: Index, vector: Vector) -> None:
    """Write `vector` from `array[index]` onwards in memory."""


def splat(array: Array, value: float) -> Vector:
    """A vector of `array`'s type with `value` in every lane."""


def wide_zero(array: Array, registers: int) -> Vector:
    """Zeros of `array`'s type in 1, 2 or 4 registers (a constant), which act as one vector."""


def load_like(like: Vector, array: Array, index: Index) -> Vector:
    """As `load`, with as many lanes as `like` has."""


def transpose_block(source: Array, index: Index, target: Array, target_index: Index) -> None:
    """Copy a square, a vector wide, from `source[index]` to `target[target_index]`, transposed."""


def add_neighbours(a: Vector, b: Vector) -> Vector:
    """`a[0] + a[1], a[2] + a[3], ...`, and then the same for `b`."""


def total(vector: Vector) -> Any:
    """The sum of the lanes."""


def multiply_add(a: Vector, b: Vector, c: Vector) -> Vector:
    """`a * b + c`, as one instruction where the processor has it."""


def maximum(a: Vector, b: Vector) -> Vector:
    """The larger in each lane; `b` where either is NaN."""


def minimum(a: Vector, b: Vector) -> Vector:
    """The smaller in each lane; `b` where either is NaN."""


def where_above(a: Vector, b: Vector, then: Vector, otherwise: Vector) -> Vector:
    """`then` in the lanes where `a > b`, else `otherwise`."""


def sqrt(vector: Vector) -> Vector:
    """The square root of each lane."""


def exp2(vector: Vector) -> Vector:
    """2 to the power of each lane, within 4e-7 (float32) or 1e-14 (float64), relatively.

    The power is held within the range of normal numbers, so no result is infinite or denormal.
    """


def exp2_unchecked(vector: Vector) -> Vector:
    """As `exp2`, for powers that the caller has held within that range."""


def log(vector: Vector) -> Vector:
    """The natural logarithm of positive normal numbers, as accurate as `exp2`."""


def tanh(vector: Vector) -> Vector:
    """The hyperbolic tangent of each lane, within 3e-7 (float32) or 1e-14 (float64)."""


# What follows tells Numba the type of each function above, and the LLVM code for it.


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    number = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), vector.lanes)(None))


def _address(
    context: Any, builder: Any, kinds: Sequence[Any], args: Sequence[Any], vector: VectorType
) -> Any:
    array_type, index_type = kinds[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
        indices = [context.cast(builder, part, given, types.intp) for part, given in parts]
    else:
        indices = [context.cast(builder, args[1], index_type, types.intp)]
    array = context.make_array(array_type)(context, builder, args[0])
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, context.get_value_type(vector).as_pointer())


def _llvm_call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    shape = ir.FunctionType(kind, [kind] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), vectors)


def _constant(like: Any, value: float) -> Any:
    return like.type([value] * like.type.count)


type_callable(lanes)(lambda _: lambda array: types.intp)
type_callable(load)(lambda _: lambda array, index: VectorType(array.dtype))
type_callable(store)(lambda _: lambda array, index, vector: types.none)
type_callable(splat)(lambda _: lambda array, value: VectorType(array.dtype))
type_callable(load_like)(lambda _: lambda like, array, index: like)
type_callable(transpose_block)(lambda _: lambda source, index, target, target_index: types.none)
type_callable(total)(lambda _: lambda vector: vector.dtype)


@lower_builtin(lanes, types.Array)
def _lanes(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    return context.get_constant(types.intp, VectorType(signature.args[0].dtype).lanes)


@lower_builtin(load, types.Array, types.Any)
@lower_builtin(load_like, VectorType, types.Array, types.Any)
def _load(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    address = _address(context, builder, signature.args[-2:], args[-2:], signature.return_type)
    return builder.load(address, align=4)


def _unzip(builder: Any, a: Any, b: Any) -> list[Any]:
    """The even lanes of `a` and then `b`, and their odd lanes."""
    count = a.type.count
    mask = ir.VectorType(ir.IntType(32), count)
    return [builder.shuffle_vector(a, b, mask(list(range(odd, 2 * count, 2)))) for odd in (0, 1)]


@lower_builtin(transpose_block, types.Array, types.Any, types.Array, types.Any)
def _transpose_block(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    vector = VectorType(signature.args[0].dtype)

    def row_addresses(kinds: Sequence[Any], values: Sequence[Any]) -> list[Any]:
        strides = context.make_array(kinds[0])(context, builder, values[0]).strides
        addresses = [_address(context, builder, kinds, values, vector)]
        for _ in range(vector.lanes - 1):
            step = builder.extract_value(strides, 0)
            addresses.append(cgutils.pointer_add(builder, addresses[-1], step))
        return addresses

    rows = [builder.load(at, align=4) for at in row_addresses(signature.args, args)]
    for _ in range(int(math.log2(vector.lanes))):  # each round moves one bit from column to row
        evens, odds = zip(
            *(_unzip(builder, *pair) for pair in batched(rows, 2, strict=True)), strict=True
        )
        rows = [*evens, *odds]
    for row, at in zip(rows, row_addresses(signature.args[2:], args[2:]), strict=True):
        builder.store(row, at, 4)
    return context.get_dummy_value()


@lower_builtin(store, types.Array, types.Any, VectorType)
def _store(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    builder.store(args[2], _address(context, builder, signature.args, args, signature.args[2]), 4)
    return context.get_dummy_value()


@lower_builtin(splat, types.Array, types.Number)
def _splat(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    return _spread(context, builder, args[1], signature.args[1], signature.return_type)


@type_callable(wide_zero)
def _wide_zero_type(_: Any) -> Any:
    return lambda array, registers: (
        VectorType(array.dtype, registers.literal_value)
        if isinstance(registers, types.IntegerLiteral)
        else None
    )


@lower_builtin(wide_zero, types.Array, types.IntegerLiteral)
def _wide_zero(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    return context.get_constant_null(signature.return_type)


@lower_builtin(total, VectorType)
def _total(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    sums, count = args[0], signature.args[0].lanes
    while count > 1:
        count //= 2
        mask = ir.VectorType(ir.IntType(32), count)
        low, high = (mask(list(range(start, start + count))) for start in (0, count))
        sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in (low, high)))
    return builder.extract_element(sums, ir.IntType(32)(0))


def lanewise(function: Callable[..., Any], emit: Callable[..., Any], arity: int) -> None:
    """Define `function` on vectors by `emit(builder, *vectors)`."""

    def result_type(*operands: Any) -> VectorType | None:
        kinds = {operand for operand in operands if isinstance(operand, VectorType)}
        return kinds.pop() if len(kinds) == 1 else None

    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        operands = zip(args, signature.args, strict=True)
        vector = signature.return_type
        return emit(builder, *(_spread(context, builder, *pair, vector) for pair in operands))

    typers: list[Callable[..., Any]] = [  # Numba reads the number of parameters
        lambda a: result_type(a),
        lambda a, b: result_type(a, b),
        lambda a, b, c: result_type(a, b, c),
        lambda a, b, c, d: result_type(a, b, c, d),
    ]
    type_callable(function)(lambda _: typers[arity - 1])
    for mixture in list(product((VectorType, types.Number), repeat=arity))[:-1]:
        lower_builtin(function, *mixture)(lower)


def _emit_where_above(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


def _format_of(vector: Any) -> Any:
    return np.finfo(np.float32 if isinstance(vector.type.element, ir.FloatType) else np.float64)


def _emit_exp2(builder: Any, power: Any) -> Any:
    number = _format_of(power)
    # Far enough above the denormals that a result times a small weight stays clear of them.
    low, high = _constant(power, number.minexp * 0.75), _constant(power, number.maxexp - 2)
    power = _emit_where_above(builder, low, power, low, power)
    return _emit_exp2_unchecked(builder, _emit_where_above(builder, power, high, high, power))


def _emit_exp2_unchecked(builder: Any, power: Any) -> Any:
    """2^x = 2^n * 2^f, with n the whole number nearest x: a polynomial in f, and n in the bits."""
    from scipy.special import exprel

    number = _format_of(power)
    # Adding 1.5 * 2^mantissa rounds, and leaves n in the sum's lowest bits.
    rounder = _constant(power, 1.5 * 2.0**number.nmant)
    rounded = builder.fadd(power, rounder)
    fraction = builder.fsub(power, builder.fsub(rounded, rounder))

    # 2^f = 1 + f * q(f), so that 2^0 is exactly 1.
    degree = 4 if number.bits == 32 else 10
    q = np.polynomial.Chebyshev.interpolate(
        lambda f: math.log(2) * exprel(f * math.log(2)), degree, domain=[-0.5, 0.5]
    )
    *lower_terms, highest = [1.0, *map(float, q.convert(kind=np.polynomial.Polynomial).coef)]
    result = _constant(power, highest)
    for coefficient in reversed(lower_terms):
        result = _llvm_call(builder, "fmuladd", result, fraction, _constant(power, coefficient))

    bits = ir.VectorType(ir.IntType(number.bits), power.type.count)
    exponent = builder.shl(builder.bitcast(rounded, bits), bits([number.nmant] * bits.count))
    return builder.bitcast(builder.add(builder.bitcast(result, bits), exponent), power.type)


def _emit_log(builder: Any, x: Any) -> Any:
    """x = 2^n * m, with m near 1; log m = 2 (s + s^3/3 + s^5/5 + ...) for s = (m - 1) / (m + 1)."""
    number = _format_of(x)
    bits = ir.VectorType(ir.IntType(number.bits), x.type.count)
    shift, one = bits([number.nmant] * bits.count), _constant(x, 1.0)
    x_bits, least_m = (builder.bitcast(value, bits) for value in (x, _constant(x, math.sqrt(0.5))))
    n = builder.ashr(builder.sub(x_bits, least_m), shift)
    m = builder.bitcast(builder.sub(x_bits, builder.shl(n, shift)), x.type)

    s = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
    square, series = builder.fmul(s, s), _constant(x, 0.0)
    for power in range(9 if number.bits == 32 else 19, 0, -2):
        series = _llvm_call(builder, "fmuladd", series, square, _constant(x, 2 / power))
    whole = builder.fmul(builder.sitofp(n, x.type), _constant(x, math.log(2)))
    return _llvm_call(builder, "fmuladd", series, s, whole)


def _emit_tanh(builder: Any, x: Any) -> Any:
    one = _constant(x, 1.0)
    grown = _emit_exp2(builder, builder.fmul(x, _constant(x, 2 / math.log(2))))
    return builder.fdiv(builder.fsub(grown, one), builder.fadd(grown, one))


for _operators, _emit in (
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul, operator.imul), ir.IRBuilder.fmul),
    ((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv),
):
    for _operator in _operators:
        lanewise(_operator, _emit, 2)
lanewise(multiply_add, lambda builder, *abc: _llvm_call(builder, "fmuladd", *abc), 3)
lanewise(maximum, lambda builder, a, b: _emit_where_above(builder, a, b, a, b), 2)
lanewise(minimum, lambda builder, a, b: _emit_where_above(builder, b, a, a, b), 2)
lanewise(where_above, _emit_where_above, 4)
lanewise(add_neighbours, lambda builder, a, b: builder.fadd(*_unzip(builder, a, b)), 2)
lanewise(sqrt, lambda builder, vector: _llvm_call(builder, "sqrt", vector), 1)
lanewise(exp2, _emit_exp2, 1)
lanewise(exp2_unchecked, _emit_exp2_unchecked, 1)
lanewise(log, _emit_log, 1)
lanewise(tanh, _emit_tanh, 1)
