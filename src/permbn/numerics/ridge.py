"""The integral of a Gaussian likelihood under a normal prior, by Cholesky's factorisation.

A *system* is a symmetric matrix A with a further row b. Only its lower triangle is read.
"""

import math

from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel
from permbn.numerics.vectors import dot


@kernel
def factorise(system: Floats, width: float, factor: Floats) -> tuple[float, float]:
    """Return b' (A + I / width)^-1 b and log |I + width A|, and fill in ``factor`` for `solve`."""
    last, log_determinant = len(system) - 1, 0.0
    for j in range(last):
        row = factor[j, :j]
        # A has no negative eigenvalue, so only rounding could make this difference negative.
        pivot = max(system[j, j] - dot(row, row), 0.0) + 1 / width
        log_determinant += math.log(width * pivot)
        factor[j, j] = math.sqrt(pivot)
        for i in range(j + 1, last + 1):
            factor[i, j] = (system[i, j] - dot(row, factor[i])) / factor[j, j]
    return dot(factor[last, :last], factor[last]), log_determinant


@kernel
def solve(factor: Floats, solution: Floats) -> None:
    """Fill in (A + I / width)^-1 b."""
    last = len(solution)
    for j in range(last - 1, -1, -1):
        total = factor[last, j]
        for i in range(j + 1, last):
            total -= factor[i, j] * solution[i]
        solution[j] = total / factor[j, j]
