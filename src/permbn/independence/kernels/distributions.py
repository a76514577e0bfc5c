"""The chi-square tail and the hypergeometric weights, inside compiled code.

SciPy's versions can be called from numba only through pointers, which defeats its disk cache.
"""

import math

import numpy as np

from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import inlined, kernel

EPSILON = 1e-15
# Hypergeometric terms under this share of the mode's are dropped.
NEGLIGIBLE = 1e-14


@kernel
def chi_square_log_tail(statistic: float, df: float) -> float:
    """log P(chi-square with ``df`` degrees of freedom >= statistic); 0 when ``df`` is 0."""
    if statistic <= 0 or df <= 0 or df > 1e300:
        return 0.0
    if statistic == math.inf:
        return -math.inf
    a, x = df / 2, statistic / 2
    log_factor = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        lower = math.exp(log_factor) * _lower_series(a, x)
        return math.log1p(-min(lower, 1 - EPSILON))
    return log_factor - math.log(_upper_fraction(a, x))


@kernel
def _lower_series(a: float, x: float) -> float:
    """The sum over k of x^k / (a (a + 1) ... (a + k))."""
    term = total = 1 / a
    while term > total * EPSILON:
        a += 1
        term *= x / a
        total += term
    return total


@kernel
def _upper_fraction(a: float, x: float) -> float:
    """Legendre's continued fraction for x^a e^-x / Gamma(a, x), by Lentz's method."""
    denominator = x + 1 - a
    value, upper, lower, change, k = denominator, denominator, 0.0, 0.0, 0
    while abs(change - 1) > EPSILON:
        k += 1
        denominator += 2
        numerator = k * (a - k)
        lower = 1 / (denominator + numerator * lower)
        upper = denominator + numerator / upper
        change = upper * lower
        value *= change
    return value


@kernel
def hypergeometric_mode(n: int, a: int, b: int) -> int:
    """The likeliest count of a cell with margins ``a`` and ``b`` in ``n`` rows."""
    return int((a + 1.0) * (b + 1.0) / (n + 2.0))


@kernel
def ratio_up(k: float, a: int, b: int, rest: int) -> float:
    """P(k + 1) / P(k), with rest = n - a - b. It is 0 at the end of the support."""
    return (a - k) * (b - k) / ((k + 1) * (rest + 1 + k))


@kernel
def ratio_down(k: float, a: int, b: int, rest: int) -> float:
    """P(k - 1) / P(k), likewise."""
    return k * (rest + k) / ((a + 1 - k) * (b + 1 - k))


def window_size(rows: int) -> int:
    """Room for `hypergeometric_weights`: 10 standard deviations a side, each <= sqrt(n)/4."""
    return 5 * math.isqrt(rows) + 128


@inlined
def hypergeometric_weights(n: int, a: int, b: int, window: Floats) -> tuple[int, Floats]:
    """The distribution of a cell with margins ``a`` and ``b`` in ``n`` rows, up to a factor.

    Returns the smallest count that matters, and the weights from there on as part of ``window``.
    """
    mode, rest = hypergeometric_mode(n, a, b), n - a - b
    low = high = len(window) // 2
    window[low] = 1.0
    k, weight = float(mode), 1.0
    while weight > NEGLIGIBLE and k < min(a, b):
        weight *= ratio_up(k, a, b, rest)
        k, high = k + 1, high + 1
        window[np.uint32(high)] = weight
    k, weight = float(mode), 1.0
    while weight > NEGLIGIBLE and k > max(0, -rest):
        weight *= ratio_down(k, a, b, rest)
        k, low = k - 1, low - 1
        window[np.uint32(low)] = weight
    return int(k), window[low : high + 1]
