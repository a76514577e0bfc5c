"""Eight floats as one value in a kernel, with arithmetic that takes one instruction for all.

A loop over such *lanes* compiles several times faster than one that LLVM must vectorise, and its
sums do not depend on the processor's width. An array's rows are padded to whole lanes with zeros.
Lanes of `singles` have single precision. They mix with plain numbers, but not with other lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel
from permbn.numerics.pipeline import address

LANES = 8
Lanes: TypeAlias = Any
# Added to this, a small whole number becomes a float's lowest bits, with an exponent's bias.
_SHIFT = 2.0**52 + 1023
#: From here up, a float rises by 1 when its bits do, so counting bits needs no conversion.
NO_BITS = 2.0**52


class _Type(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, number: Any = types.float64) -> None:
        self.number, size = number, number.bitwidth
        self.vector = ir.VectorType(ir.DoubleType() if size == 64 else ir.FloatType(), width)
        self.bits = ir.VectorType(ir.IntType(size), width)
        super().__init__(f"Lanes{width}x{size}")


_LANES, _SINGLES = _Type(LANES), _Type(LANES, types.float32)
_FLOATS, _BITS = _LANES.vector, _LANES.bits
register_model(_Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def aligned(rows: int, columns: int) -> Floats:
    """An empty array whose rows are padded to whole lanes, none across two lines of the cache."""
    size = rows * (columns + -columns % LANES)
    memory = np.empty(size + LANES)
    return memory[-memory.__array_interface__["data"][0] // 8 % LANES :][:size].reshape(rows, -1)


def _spread(context: Any, builder: Any, lanes: _Type, kind: Any, value: Any) -> Any:
    if isinstance(kind, _Type):
        return value
    number, first = context.cast(builder, value, kind, lanes.number), ir.IntType(32)(0)
    alone = builder.insert_element(lanes.vector(None), number, first)
    return builder.shuffle_vector(alone, alone, ir.VectorType(first.type, LANES)(None))


def _kind_of(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Type)), None)


def _lowered(build: Callable[..., Any]) -> Callable[..., Any]:
    """numba's form of ``build(builder, *lanes)``. A plain number fills every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _kind_of(signature.return_type, *signature.args)
        pairs = zip(signature.args, values, strict=True)
        return build(builder, *(_spread(context, builder, lanes, *pair) for pair in pairs))

    return generate


def _unary(build: Callable[..., Any], plain: _Type = _LANES) -> Any:
    return intrinsic(lambda _, x: (_kind_of(x, plain)(x), _lowered(build)))


def _binary(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, x, y: (_kind_of(x, y, _LANES)(x, y), _lowered(build)))


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(sign, x, y), x, y)


def _overload(name: str, instruction: str) -> None:
    generate = _lowered(lambda own, x, y: getattr(own, instruction)(x, y, flags=("contract",)))
    for function in (getattr(operator, name), getattr(operator, f"i{name}")):
        type_callable(function)(lambda _: lambda x, y: _kind_of(x, y))
        for kinds in ((_Type, _Type), (_Type, types.Number), (types.Number, _Type)):
            lower_builtin(function, *kinds)(generate)


def _call(name: str) -> Callable[..., Any]:
    def build(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        known = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
        return builder.call(known, [x])

    return build


def _reduce(join: Callable[..., Any]) -> Any:
    def build(builder: Any, x: Any) -> Any:
        for step in (4, 2, 1):
            partners = ir.VectorType(ir.IntType(32), LANES)([k ^ step for k in range(LANES)])
            x = join(builder, x, builder.shuffle_vector(x, x, partners))
        return builder.extract_element(x, ir.IntType(32)(0))

    return intrinsic(lambda _, x: (x.number(x), _lowered(build)))


def _power_of_two(builder: Any, x: Any) -> Any:
    bits = builder.bitcast(builder.fadd(x, _FLOATS([_SHIFT] * LANES)), _BITS)
    return builder.bitcast(builder.shl(bits, _BITS([52] * LANES)), _FLOATS)


def _exponent(builder: Any, x: Any) -> Any:
    bits = builder.lshr(builder.bitcast(x, _BITS), _BITS([52] * LANES))
    shifted = builder.bitcast(builder.or_(bits, _BITS([0x433 << 52] * LANES)), _FLOATS)
    return builder.fsub(shifted, _FLOATS([_SHIFT] * LANES))


def _as_whole(builder: Any, x: Any) -> Any:
    return builder.sitofp(builder.bitcast(x, _SINGLES.bits), x.type)


def _mantissa(builder: Any, x: Any) -> Any:
    fraction = builder.and_(builder.bitcast(x, _SINGLES.bits), _SINGLES.bits([2**23 - 1] * LANES))
    return builder.bitcast(builder.or_(fraction, _SINGLES.bits([127 << 23] * LANES)), x.type)


def _both(builder: Any, x: Any, y: Any) -> Any:
    return builder.bitcast(builder.and_(*(builder.bitcast(own, _BITS) for own in (x, y))), _FLOATS)


def _add_bits(builder: Any, counts: Any, x: Any) -> Any:
    kind = ir.FunctionType(_BITS, [_BITS])
    count = cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.v{LANES}i64")
    counts, x = (builder.bitcast(own, _BITS) for own in (counts, x))
    return builder.bitcast(builder.add(counts, builder.call(count, [x])), _FLOATS)


for _pair in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _overload(*_pair)
#: A number in every lane: in double precision, and in single.
full, singles = _unary(lambda _, x: x), _unary(lambda _, x: x, _SINGLES)
sqrt, absolute = _unary(_call("sqrt")), _unary(_call("fabs"))
#: Each gives its second argument if the first is NaN.
maximum, minimum = _binary(_extreme(">")), _binary(_extreme("<"))
#: The sum of the lanes, and the greatest, as numbers.
total, highest = _reduce(ir.IRBuilder.fadd), _reduce(_extreme(">"))
#: 2^x of a whole x, and the whole part of log2(x).
power_of_two, exponent = _unary(_power_of_two), _unary(_exponent)
#: For `singles`: the integer that has a float's bits, and the float scaled to [1, 2).
as_whole, mantissa = _unary(_as_whole), _unary(_mantissa)
#: For lanes loaded from 64-bit words: the bits that two share; and counts, which start at
#: `NO_BITS`, plus the number of each word's bits.
both, add_bits = _binary(_both), _binary(_add_bits)


def _address(context: Any, builder: Any, kinds: Any, values: Any, vector: Any) -> Any:
    assert kinds[0].layout == "C"
    first = address(context, builder, values[0], kinds[1], values[1])
    return builder.bitcast(first, vector.as_pointer())


def loader(width: int) -> Any:
    """A `load` of so many floats. Lanes of another width than eight can be added and stored."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _address(context, builder, signature.args, values, signature.return_type.vector)
        return builder.load(first, align=4)

    def kind(array: Any) -> _Type:
        return _Type(width, types.float32 if array.dtype == types.float32 else types.float64)

    return intrinsic(lambda _, array, index: (kind(array)(array, index), generate))


#: The lanes that start at ``array[index]``.
load = loader(LANES)


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _spread(context, builder, _LANES, signature.args[2], values[2])
        builder.store(
            value, _address(context, builder, signature.args, values, value.type), align=4
        )

    return types.void(array, index, lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def spaced(_: Any, array: Any, index: Any, step: Any) -> Any:
    """The integers at ``index``, ``index + step`` and so on, as `singles`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found, at = _SINGLES.bits(None), values[1]
        for k in range(LANES):
            own = builder.load(address(context, builder, values[0], types.intp, at))
            found = builder.insert_element(found, own, ir.IntType(32)(k))
            at = builder.add(at, values[2])
        return builder.sitofp(found, _SINGLES.vector)

    return _SINGLES(array, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring ``array[index]`` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = _address(context, builder, signature.args, values, ir.IntType(8))
        options = [ir.IntType(32)(own) for own in (0, 3, 1)]  # To read, and to keep, as data.
        kind = ir.FunctionType(ir.VoidType(), [own.type for own in (place, *options)])
        known = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(known, [place, *options])

    return types.void(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def nonzero_bits(_: Any, array: Any, index: Any) -> Any:
    """A word that says which of the 64 integers from ``array[index]`` on are not 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = ir.VectorType(context.get_value_type(array.dtype), 64)
        found = builder.load(_address(context, builder, signature.args, values, block), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", found, block(None)), ir.IntType(64))

    return types.int64(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def lane(_: Any, lanes: Any, index: Any) -> Any:
    return types.float64(lanes, types.intp), lambda _, own, __, pair: own.extract_element(*pair)


@kernel
def exp(x: Lanes) -> Lanes:
    """To within 1e-12 of itself, for x held to [-40, 40]."""
    x = minimum(maximum(x, -40.0), 40.0)
    whole = x * (1 / math.log(2)) + _SHIFT - _SHIFT
    x -= whole * math.log(2)
    series = full(0.0)
    for k in range(len(_EXP)):
        series = series * x + _EXP[k]
    return series * power_of_two(whole)


@kernel
def log(x: Lanes) -> Lanes:
    """To within 1e-12, for x from 1e-300 to 1e300."""
    whole = exponent(x * math.sqrt(2))
    near = power_of_two(whole)
    x = (x - near) / (x + near)
    series, square = full(0.0), x * x
    for k in range(len(_ARTANH)):
        series = series * square + _ARTANH[k]
    return 2 * x * series + whole * math.log(2)


@kernel
def rough_log(x: Lanes) -> Lanes:
    """Of `singles` from 1 on, to within 1e-4. That of 0 is -88."""
    # A float's bits, read as an integer, join the logs of the powers of 2 by straight lines.
    line, m = as_whole(x) * (math.log(2) / 2**23) - 127 * math.log(2), mantissa(x)
    return line + (-1.038579 + 2.099689 * m) + m * m * (-1.440592 + m * (0.433932 - 0.054371 * m))


@kernel
def log_mean(logs: Lanes, count: int) -> float:
    """The log of the mean of the values that have the first ``count`` of these logs."""
    top, summed = lane(logs, 0), 0.0
    for k in range(count):
        top = max(top, lane(logs, k))
    shares = exp(logs - top)
    for k in range(count):
        summed += lane(shares, k)
    return float(top + math.log(summed / count))


# Taylor's coefficients, the last first.
_EXP = np.array([1 / math.factorial(k) for k in range(10, -1, -1)])
_ARTANH = 1 / np.arange(13.0, 0, -2)
