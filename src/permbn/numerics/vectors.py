"""Loops over vectors that compile to SIMD code, for other kernels to call."""

from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel, vectorised

#: What a projection leaves of a vector, under this share of its length, is rounding error.
ROUNDING = 1e-9


@vectorised
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@vectorised
def multiply(left: Floats, right: Floats, product: Floats) -> None:
    for i in range(len(product)):
        product[i] = left[i] * right[i]


@vectorised
def add_squares(vector: Floats, factor: float, total: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * vector[i] * vector[i]


@kernel
def copy(source: Floats, target: Floats) -> None:
    """numba's assignment to a slice takes seconds to compile, and is slower."""
    for i in range(len(target)):
        target[i] = source[i]


@vectorised
def add_scaled(vector: Floats, factor: float, total: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * vector[i]
