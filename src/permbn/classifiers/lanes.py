"""A SIMD vector of floats for kernels, to treat a table entry's classes at once.

LLVM does not vectorise a loop as short as the classes. A load or store touches LANES floats
whatever the number of classes, so the arrays need that many to spare at their end.
Naming ``permbn.compiled`` here makes its cache notice a change to this file.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 12
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, position: Any) -> Any:
    """The floats of a contiguous array from a flat position on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.intp), generate


def _store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """The reverse of ``load``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, _LANES), generate


def _add(_: Any, left: Any, right: Any) -> Any:
    """The sum, lane by lane."""
    return _LANES(_LANES, _LANES), lambda context, builder, signature, pair: builder.fadd(*pair)


load, store, add = intrinsic(_load), intrinsic(_store), intrinsic(_add)
