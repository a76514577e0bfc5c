"""Loops over vectors that compile to SIMD code, for other kernels to call."""

import math

import numpy as np

from permbn.numerics.arrays import Floats, Ints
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


@vectorised
def exp(x: float) -> float:
    """exp(x) to within 1e-13, for x held to [-40, 40]. Unlike `math.exp`, it becomes SIMD code."""
    x, series = min(max(x, -40.0), 40.0) / 256, 1.0
    for k in range(8, 0, -1):
        series = 1 + series * x * (1 / k)
    for _ in range(8):
        series *= series
    return series


@vectorised
def sum_of_logs(values: Floats) -> float:
    """Of values from 1 to 1e9. One log serves 32 of them, whose product is finite."""
    logs = 0.0
    for start in range(0, len(values), 32):
        part, product = values[start : start + 32], 1.0
        for i in range(len(part)):
            product *= part[i]
        logs += math.log(product)
    return logs


@kernel
def log_mean(logs: Floats) -> float:
    """The log of the mean of the values that have these logs."""
    top, total = logs[0], 0.0
    for value in logs:
        top = max(top, value)
    for value in logs:
        total += math.exp(value - top)
    return float(top + math.log(total / len(logs)))


@kernel
def gather(source: Floats, places: Ints, target: Floats) -> None:
    for i in range(len(places)):
        target[i] = source[np.uint32(places[i])]
