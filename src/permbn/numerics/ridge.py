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


@kernel
def integrate(
    system: Floats, mode: Floats, height: float, widths: Floats, factor: Floats, evidence: Floats
) -> None:
    """Laplace's method: fill in the log ``evidence`` under a normal prior of each width.

    The log likelihood is taken as quadratic around ``mode``, where it is ``height``. The system
    holds minus its Hessian, and its gradient, which is overwritten.
    """
    slope, at_zero = system[-1], height
    for i in range(len(mode)):
        bent = 0.0
        for j in range(len(mode)):
            bent += system[max(i, j), min(i, j)] * mode[j]
        slope[i] += bent  # Now the gradient at weights of 0.
        at_zero -= (slope[i] - bent / 2) * mode[i]
    for k in range(len(widths)):
        gain, log_determinant = factorise(system, widths[k], factor)
        evidence[k] = at_zero + (gain - log_determinant) / 2


@kernel
def replace_right_side(factor: Floats, right: Floats) -> None:
    """Make ``factor`` that of the same system with b = ``right``."""
    last = len(right)
    for j in range(last):
        factor[last, j] = (right[j] - dot(factor[j, :j], factor[last])) / factor[j, j]
