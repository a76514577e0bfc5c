"""The mean and variance of G under permutation, roughly and at a small fixed cost a cell.

This is the expansion of `moments.py`, cut off after degree 2. With g(k) = k log k, a cell needs
the expectations of g and of its first two differences. Each is a hypergeometric sum, which a
short formula replaces. The formulas' constants were fitted to the exact moments.

A term log(ab/n), for margins a and b, is left out of every cell. It cancels against the margins'
own terms in the mean, and adds nothing to the variance. What is left needs only a rough logarithm.
"""

import math

import numpy as np

from permbn.independence.kernels.statistics import read_stratum, stratum_varies
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import jit, kernel

FAST = {"reassoc", "contract", "arcp"}


@kernel
def estimate_moments(margins: Ints, by_column: Floats) -> tuple[float, float]:
    """The mean and variance. ``by_column`` is scratch space, of shape (2, levels)."""
    at, mean, variance = 0, 0.0, 0.0
    while at < len(margins):
        rows, columns, n, at = read_stratum(margins, at)
        m, v = _stratum(rows, columns, n, by_column)
        mean += m
        variance += v if stratum_varies(rows, columns, n) else 0.0
    return mean, variance


@jit(_nrt=False, fastmath=FAST)
def _stratum(rows: Ints, columns: Ints, size: int, by_column: Floats) -> tuple[float, float]:
    """Each degree's variance is a sum of squares over cells, rows, columns and the whole."""
    n, mean = float(size), 0.0
    first, second, whole_1, whole_2 = 0.0, 0.0, 0.0, 0.0
    for j in range(len(columns)):
        by_column[0, j] = by_column[1, j] = 0.0
    for total in rows:
        a, row_1, row_2, cells_1, cells_2 = float(total), 0.0, 0.0, 0.0, 0.0
        for j in range(len(columns)):
            b = float(columns[j])
            level, slope, curve = _cell(n, a, b)
            mean += a * b * level
            row_1 += b * slope
            row_2 += b * (b - 1) * curve
            cells_1 += b * slope * slope
            cells_2 += b * (b - 1) * (n - 2 * b) * curve * curve
            by_column[0, j] += a * slope
            by_column[1, j] += a * (a - 1) * curve
        first += a * (n * cells_1 - row_1 * row_1)
        second += a * (a - 1) * (n - 2 * a) * ((n - 1) * cells_2 + row_2 * row_2)
        whole_1 += a * row_1
        whole_2 += a * (a - 1) * row_2
    for j in range(len(columns)):
        b = float(columns[j])
        first -= b * by_column[0, j] * by_column[0, j]
        second += b * (b - 1) * (n - 2 * b) * by_column[1, j] * by_column[1, j]
    variance = 4 * (n * first + whole_1 * whole_1) / (n * n * (n - 1))
    if n > 3:
        norm = (n - 1) * (n - 2)
        variance += 2 * ((n - 1) * second + whole_2 * whole_2) / (n * norm * norm * (n - 3))
    return 2 * mean / n, variance


@jit(_nrt=False, fastmath=FAST, forceinline=True)
def _cell(n: float, a: float, b: float) -> tuple[float, float, float]:
    """E g(k) / E k, and the mean first and second differences of g, up to terms that cancel."""
    n_1, n_2 = 1 / (n - 1), 1 / max(n - 2, 1.0)
    # E g(k) = E k times E log(1 + j), where j counts the others in the cell of a given row.
    others = (a - 1) * n_1 * (b - 1)
    spread = (n - a) * n_1 * n_2 * (n - b)
    skew = (n + 1 - 2 * a) * n_1 * (1 / max(n - 3, 1.0)) * (n + 1 - 2 * b)
    variance, centre = others * spread, 1 + others
    jensen_gap = variance / (centre * (2 * centre + 1.2 * skew) - 2.5 * variance)
    level = _rough_log(centre * n / (a * b)) - jensen_gap
    slope = level + others * ((n - 1) * n_2) / (others + 0.3 + 0.6 * spread)
    beyond_two = max(a - 2, 0.0) * (1 / max(n - 4, 1.0)) * max(b - 2, 0.0)
    return level, slope, 1 / (0.7 + beyond_two * (1 - 3.4 * jensen_gap))


@jit(_nrt=False, fastmath=FAST, forceinline=True)
def _rough_log(x: float) -> float:
    """log x within a relative 2e-4, for x = 2^exponent (1 + t) >= 1. It is exact at t = 0 and 1."""
    bits = np.float64(x).view(np.int64)
    exponent, t = (bits >> 52) - 1023, np.int64(bits % 2**52 + (1023 << 52)).view(np.float64) - 1
    bend = (1 - t) * (0.1906 - t * (0.117 - 0.0417 * t))
    return float(np.int32(exponent) * math.log(2) + t * (1 + t * (math.log(2) - 1 - bend)))
