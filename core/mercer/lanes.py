"""Short vectors of floats that compiled loops keep in registers.

Numba vectorises a loop over memory, but cannot hold a tile of sums in registers from one feature
to the next, which is what a kernel block needs to run at the rate of a matrix product. `Lanes` is
LLVM's portable vector type, with `+ - * /` and the functions below. Scalars spread over all lanes.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

FUSE = ("contract",)  # Lets a multiply and an add become one instruction.
HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        element = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.floats = ir.VectorType(element, count)
        self.integers = ir.VectorType(ir.IntType(dtype.bitwidth), count)
        super().__init__(f"Lanes({dtype} x {count})")

    def constant(self, value: float) -> Any:
        return ir.Constant(self.floats, [value] * self.count)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.floats)


def _operation(typer: Callable[..., Any]) -> Any:
    """An intrinsic, from a function of argument types that returns (signature, code emitter)."""
    return intrinsic(prefer_literal=True)(typer)


def _splat(builder: Any, vector_type: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector_type, None), value, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), vector_type.count), None)
    return builder.shuffle_vector(first, first, everywhere)


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, lanes: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), lanes.floats.as_pointer())


def _larger(builder: Any, a: Any, b: Any) -> Any:
    """The larger of each pair, or `b` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _binary(function: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Teach Numba `function` of lanes and lanes, or of lanes and a scalar."""

    def result_type(a: Any, b: Any) -> Lanes | None:
        return next((each for each in (a, b) if isinstance(each, Lanes)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = signature.return_type
        operands = [
            value
            if isinstance(kind, Lanes)
            else _splat(builder, lanes.floats, context.cast(builder, value, kind, lanes.dtype))
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *operands)

    type_callable(function)(lambda context: result_type)
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *kinds)(lower)


def maximum(a: Any, b: Any) -> Any:
    """The larger in each lane, or `b` where either is NaN."""
    raise TypeError("Lanes exist in compiled code only.")


_binary(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=FUSE))
_binary(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FUSE))
_binary(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FUSE))
_binary(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_binary(maximum, _larger)


@_operation
def filled(typing: Any, array: Any, size: Any, value: Any) -> Any:
    """`value` in as many lanes of the array's type as fill `size` bytes, a constant."""
    lanes = Lanes(array.dtype, 8 * size.literal_value // array.dtype.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _splat(builder, lanes.floats, values[2])

    return lanes(array, size, array.dtype), emit


@_operation
def count(typing: Any, lanes: Any) -> Any:
    """The number of lanes."""
    return types.intp(lanes), lambda context, *_: context.get_constant(types.intp, lanes.count)


@_operation
def load(typing: Any, array: Any, at: Any, like: Any) -> Any:
    """As many values as `like` has lanes, from flat position `at` of a contiguous array."""
    lanes = Lanes(array.dtype, like.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], values[1], lanes), align=4)

    return lanes(array, types.intp, like), emit


@_operation
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write the lanes at flat position `at` of a contiguous array, rounded to its type."""
    stored = Lanes(array.dtype, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], stored)
        builder.store(builder.fptrunc(values[2], stored.floats), address, align=4)

    return types.none(array, types.intp, lanes), emit


@_operation
def store_across(typing: Any, array: Any, at: Any, stride: Any, rows: Any) -> Any:
    """Write the transpose of a square tuple of lanes, a line every `stride` cells from `at`."""
    size, stored = rows.count, Lanes(array.dtype, rows.count)
    riffle = [half * size + lane for lane in range(size) for half in (0, 1)]
    halves = [
        ir.Constant(ir.VectorType(ir.IntType(32), size), riffle[k:][:size]) for k in (0, size)
    ]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lines = [
            builder.fptrunc(v, stored.floats) for v in cgutils.unpack_tuple(builder, values[3])
        ]
        for _ in range(size.bit_length() - 1):  # So many perfect shuffles make a transpose.
            pairs = zip(lines, lines[size // 2 :], strict=False)
            lines = [builder.shuffle_vector(*pair, half) for pair in pairs for half in halves]
        for number, line in enumerate(lines):
            place = builder.add(values[1], builder.mul(values[2], cgutils.intp_t(number)))
            builder.store(
                line, _address(context, builder, array, values[0], place, stored), align=4
            )

    return types.none(array, types.intp, types.intp, rows), emit


@_operation
def widened(typing: Any, lanes: Any) -> Any:
    """The lanes in float64."""
    wide = Lanes(types.float64, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(values[0], wide.floats)

    return wide(lanes), emit


@_operation
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        each = (builder.extract_element(values[0], ir.IntType(32)(k)) for k in range(lanes.count))
        return reduce(builder.fadd, each)

    return lanes.dtype(lanes), emit


@_operation
def tagged(typing: Any, lanes: Any, at: Any, bits: Any) -> Any:
    """The lanes with positions `at`, `at` + 1, … in their last `bits` bits.

    The maximum of tagged values then carries its own position, so arg-max needs no branch.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = lanes.integers
        start = _splat(builder, integers, builder.trunc(values[1], integers.element))
        positions = builder.add(start, ir.Constant(integers, list(range(lanes.count))))
        keep = ir.Constant(integers, [-(1 << bits.literal_value)] * lanes.count)
        cleared = builder.and_(builder.bitcast(values[0], integers), keep)
        return builder.bitcast(builder.or_(cleared, positions), lanes.floats)

    return lanes(lanes, types.intp, bits), emit


@_operation
def largest(typing: Any, lanes: Any, bits: Any) -> Any:
    """The largest lane, and the position that it was `tagged` with."""
    result = types.Tuple((lanes.dtype, types.intp))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = lanes.floats.element
        name = f"llvm.vector.reduce.fmax.v{lanes.count}f{lanes.dtype.bitwidth}"
        kind = ir.FunctionType(element, [lanes.floats])
        maximise = cgutils.get_or_insert_function(builder.module, kind, name)
        best = builder.call(maximise, values[:1], fastmath=("nnan", "nsz"))
        pattern = builder.zext(builder.bitcast(best, lanes.integers.element), cgutils.intp_t)
        position = builder.and_(pattern, cgutils.intp_t((1 << bits.literal_value) - 1))
        return context.make_tuple(builder, result, [best, position])

    return result(lanes, bits), emit


@_operation
def split_exp2(typing: Any, lanes: Any) -> Any:
    """(s, r) with 2ˣ = s·(1 + r) to round-off, where s is the nearest power of two.

    x must be below the exponent's range. Under that range, and for NaN, s is 0.
    """
    fraction_bits, bias, degree = (23, 127, 6) if lanes.dtype.bitwidth == 32 else (52, 1023, 12)
    terms = [math.log(2) ** k / math.factorial(k) for k in range(1, degree + 1)]
    result = types.UniTuple(lanes, 2)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x = _larger(builder, values[0], lanes.constant(-bias))
        # Adding this rounds x to a whole number, and leaves it, biased, in the last bits.
        shifter = lanes.constant(1.5 * 2**fraction_bits + bias)
        shifted = builder.fadd(x, shifter)
        fraction = builder.fsub(x, builder.fsub(shifted, shifter))
        shift = ir.Constant(lanes.integers, [fraction_bits] * lanes.count)
        exponent = builder.shl(builder.bitcast(shifted, lanes.integers), shift)
        series = _polynomial(builder, [lanes.constant(term) for term in terms], fraction)
        series = builder.fmul(series, fraction, flags=FUSE)
        power = builder.bitcast(exponent, lanes.floats)
        return context.make_tuple(builder, result, [power, series])

    return result(lanes), emit


def _polynomial(builder: Any, terms: list[Any], x: Any) -> Any:
    """Σ terms[k]·xᵏ, as two interleaved sums in x², which halves the chain of steps that wait."""
    square = builder.fmul(x, x)

    def step(total: Any, term: Any, by: Any = square) -> Any:
        return builder.fadd(builder.fmul(total, by, flags=FUSE), term, flags=FUSE)

    even, odd = (reduce(step, terms[first::2][::-1]) for first in (0, 1))
    return step(odd, even, x)
