"""Partial correlation by Gram-Schmidt, which stays accurate on nearly collinear columns."""

import math

from permbn.compiled import jit, kernel
from permbn.data.counting import Floats

# A residual under this share of its variable's length is rounding error.
DETERMINED = 1e-10


@kernel
def partial_correlation(values: Floats) -> tuple[float, int]:
    """The correlation of rows 0 and 1 given the rest, and the rank of the rest.

    It is NaN if either is constant or determined by the rest. ``values`` is overwritten.
    """
    for row in values:
        origin, total = row[0], 0.0
        for i in range(len(row)):
            row[i] -= origin  # Leaves a constant exactly 0, as subtracting its mean might not.
            total += row[i]
        for i in range(len(row)):
            row[i] -= total / len(row)
        _normalise(row, 0.0)
    rank = 0
    for k in range(len(values) - 1, 1, -1):
        if _normalise(values[k], DETERMINED):
            rank += 1
            for other in range(k):
                overlap = _dot(values[k], values[other])
                for i in range(values.shape[1]):
                    values[other, i] -= overlap * values[k, i]
    if _normalise(values[0], DETERMINED) and _normalise(values[1], DETERMINED):
        return _dot(values[0], values[1]), rank
    return math.nan, rank


@kernel
def _normalise(row: Floats, shortest: float) -> bool:
    length = math.sqrt(_dot(row, row))
    if length <= shortest:
        return False
    for i in range(len(row)):
        row[i] /= length
    return True


@jit(_nrt=False, fastmath={"reassoc"})
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total
