"""SIMD vectors of floats for kernels. LLVM does not vectorise a loop as short as one vector."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"lanes{width}")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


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
