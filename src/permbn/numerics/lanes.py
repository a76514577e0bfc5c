"""SIMD vectors of floats for kernels. LLVM does not vectorise a loop as short as one vector.

Vectors have ``+``, ``-``, ``*``, ``/`` and ``max``, with a vector or a number on either side.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"lanes{width}")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _define(operation: Any, generate: Callable[[Any, Any, Any], Any]) -> None:
    def result(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, _Lanes)), None)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, operands = signature.return_type.vector, []
        for kind, value in zip(signature.args, arguments, strict=True):
            if not isinstance(kind, _Lanes):
                number, value = context.cast(builder, value, kind, types.float64), vector(None)
                for lane in range(vector.count):
                    value = builder.insert_element(value, number, ir.IntType(32)(lane))
            operands.append(value)
        return generate(builder, *operands)

    type_callable(operation)(lambda _: result)
    for pair in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(operation, *pair)(lower)


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _sum_lanes(_: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = map(ir.IntType(32), range(kind.vector.count))
        return reduce(builder.fadd, [builder.extract_element(*arguments, lane) for lane in lanes])

    return types.float64(kind), generate


sum_lanes: Any = intrinsic(_sum_lanes)


def vectors(width: int) -> tuple[Any, Any, Any]:
    """``load(array, position)``, ``store(array, position, lanes)`` and ``add(lanes, lanes)``.

    A load or a store touches ``width`` floats of a contiguous array, from a flat position on.
    """
    kind = _Lanes(width)

    def address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.vector.as_pointer())

    def load(_: Any, array: Any, position: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(address(context, builder, signature, arguments), align=8)

        return kind(array, types.intp), generate

    def store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            builder.store(arguments[2], address(context, builder, signature, arguments), align=8)

        return types.void(array, types.intp, kind), generate

    def add(_: Any, left: Any, right: Any) -> Any:
        return kind(kind, kind), lambda context, builder, signature, pair: builder.fadd(*pair)

    return intrinsic(load), intrinsic(store), intrinsic(add)
