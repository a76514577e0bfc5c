"""The mean and variance of the statistic under permutation, without sampling.

G is twice the sum over cells of f(k) = k log(k/E) - k + E, where a cell's count k is
hypergeometric with mean E. That gives the mean, and each cell's variance.

For the covariances, expand f in the cell's orthonormal (Hahn) polynomials. Terms of different
degree are uncorrelated across cells. At degree d, cells (i, j) and (k, l) have correlation
R(i, k) C(j, l), with R(i, i) = 1 and otherwise R(i, k) = (-1)^d u(i) u(k), where
u(i)^2 = a(a - 1)...(a - d + 1) / (n - a)(n - a - 1)...(n - a - d + 1) for row total a; likewise
C. Being products, these sum over all pairs of cells in one pass.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.independence.kernels.distributions import (
    hypergeometric_mode,
    hypergeometric_weights,
    ratio_down,
    ratio_up,
    window_size,
)
from permbn.independence.kernels.statistics import log_tables, read_stratum, stratum_varies
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import jit, kernel, vectorised
from permbn.numerics.simd import LANES, full, load, store, total

# A cell has no term past degree min(a, b, n - a, n - b), so strata of up to 25 rows are exact.
DEGREES = 12
# An expansion also ends once this share of the cell's variance is left. Going on would be
# unstable where a count is nearly constant.
UNEXPLAINED = 1e-11
SIZE, TOTALS, MEAN, VARIANCE, TERMS = range(5)
_SIGNS = (-1.0) ** np.arange(1, LANES + 1)


class Expander(NamedTuple):
    """Scratch space, and a cache of cells by (n, a, b) whose content never changes a result."""

    k_log_k: Floats
    cache: Floats
    buffers: Floats
    by_column: Floats
    by_row: Floats


def new_expander(rows: int, levels: int, variance: bool, slots: int) -> Expander:
    """Scratch space for up to ``rows`` rows and ``levels`` levels; ``slots`` is a power of 2."""
    cache = np.zeros((slots, TERMS + DEGREES if variance else TERMS))
    buffers = np.empty((2, window_size(rows)))
    by_column, by_row = np.empty((levels, 3, TERMS + DEGREES)), np.empty((1, 4, TERMS + DEGREES))
    return Expander(log_tables(rows)[0], cache, buffers, by_column, by_row)


@kernel
def null_moments(margins: Ints, pearson: bool, expander: Expander) -> tuple[float, float]:
    """The mean and variance. The variance of G is 0 unless ``expander`` was made for it."""
    at, mean, variance = 0, 0.0, 0.0
    while at < len(margins):
        rows, columns, n, at = read_stratum(margins, at)
        if pearson:
            m, v = _pearson_moments(rows, columns, n)
        elif expander.cache.shape[1] > TERMS:
            m, v = _g_moments(rows, columns, n, expander)
        else:
            m, v = _g_mean(rows, columns, n, expander.k_log_k, expander.cache), 0.0
        mean += m
        variance += v if stratum_varies(rows, columns, n) else 0.0
    return mean, variance


@kernel
def _pearson_moments(rows: Ints, columns: Ints, n: int) -> tuple[float, float]:
    """The closed forms of Haldane and Dawson."""
    even_rows, uneven_rows = _imbalance(rows, n)
    even_columns, uneven_columns = _imbalance(columns, n)
    variance = n * (n / (n - 1)) * uneven_rows * uneven_columns
    if n > 3:
        variance += 2 * n / (n - 3) * even_rows * even_columns
    return (len(rows) - 1) * (len(columns) - 1) * (n / (n - 1)), variance


@kernel
def _imbalance(totals: Ints, n: int) -> tuple[float, float]:
    size, reciprocals = len(totals), 0.0
    for own in totals:
        reciprocals += n / own
    uneven = (reciprocals - size * size) / max(n - 2, 1)
    return (size - 1) * (n - size) / (n - 1) - uneven, uneven


@kernel
def _g_mean(rows: Ints, columns: Ints, n: int, k_log_k: Floats, cache: Floats) -> float:
    mean = 0.0
    for a in rows:
        for b in columns:
            slot, known = _claim_slot(n, a, b, cache)
            if not known:
                cache[slot, MEAN] = _cell_mean(n, min(a, b), max(a, b), k_log_k)
            mean += cache[slot, MEAN]
    return 2 * mean


@jit(_nrt=False, fastmath={"contract"})
def _cell_mean(n: int, a: int, b: int, k_log_k: Floats) -> float:
    """The mean of f, summed outward from the mode on both sides at once, storing nothing."""
    mode, rest = hypergeometric_mode(n, a, b), n - a - b
    step, high, low = 0, float(mode), float(mode)
    rising, falling, mass, mean = 1.0, 1.0, 1.0, k_log_k[mode]
    while rising + falling > 1e-12:
        rising *= ratio_up(high, a, b, rest)
        falling *= ratio_down(low, a, b, rest)
        step, high, low = step + 1, high + 1, low - 1
        mass += rising + falling
        above, below = np.uint32(min(mode + step, a)), np.uint32(max(mode - step, 0))
        mean += rising * k_log_k[above] + falling * k_log_k[below]
    expected = a * (b / n)
    return float(mean / mass - expected * math.log(expected))


@kernel
def _g_moments(rows: Ints, columns: Ints, n: int, expander: Expander) -> tuple[float, float]:
    """The lanes are the degrees. The running sums are over the cells above, left, or both."""
    k_log_k, cache, buffers, by_column, by_row = expander
    for j in range(len(columns)):
        _start_line(columns[j], n, by_column, j)
    mean, variance, covariance = 0.0, 0.0, full(0.0)
    for a in rows:
        _start_line(a, n, by_row, 0)
        for j in range(len(columns)):
            b = columns[j]
            slot, known = _claim_slot(n, a, b, cache)
            if not known:
                _describe_cell(n, min(a, b), max(a, b), k_log_k, buffers, cache[slot])
            mean += cache[slot, MEAN]
            variance += cache[slot, VARIANCE]
            for d in range(0, TERMS + DEGREES, LANES):
                terms, u = load(cache, (slot, d)), load(by_column, (j, 0, d))
                down, across = terms * load(by_row, (0, 0, d)), terms * u
                above, both_above = load(by_column, (j, 1, d)), load(by_column, (j, 2, d))
                left, both_left = load(by_row, (0, 1, d)), load(by_row, (0, 2, d))
                both, corner = down * u, load(by_row, (0, 3, d))
                covariance += load(_SIGNS, 0) * (down * above + across * left)
                covariance += both * corner + both_above * both_left
                store(by_column, (j, 1, d), above + down)
                store(by_column, (j, 2, d), both_above + both)
                store(by_row, (0, 1, d), left + across)
                store(by_row, (0, 2, d), both_left + both)
                store(by_row, (0, 3, d), corner + both_above)
    return 2 * mean, 4 * (variance + 2 * total(covariance))


@kernel
def _start_line(size: int, n: int, lines: Floats, k: int) -> None:
    """Clear a line's sums, and put u above them: 0 at the degrees where its cells have no term."""
    for part in range(lines.shape[1]):
        for d in range(0, TERMS + DEGREES, LANES):
            store(lines, (k, part, d), 0.0)
    square = 1.0
    for d in range(min(DEGREES, size, n - size)):
        square *= (size - d) / (n - size - d)
        lines[k, 0, TERMS + d] = math.sqrt(square)


@kernel
def _claim_slot(n: int, a: int, b: int, cache: Floats) -> tuple[np.uint32, bool]:
    """The cache's slot for a cell, and whether it already describes that cell."""
    small, large = min(a, b), max(a, b)
    mixed = n * 0x9E3779B1 + small * 0x85EBCA6B + large * 0xC2B2AE35
    slot, totals = np.uint32((mixed >> 19) & (len(cache) - 1)), small * 2.0**26 + large
    known = (cache[slot, SIZE] == n) & (cache[slot, TOTALS] == totals)
    cache[slot, SIZE], cache[slot, TOTALS] = n, totals
    return slot, known


@vectorised
def _describe_cell(n: int, a: int, b: int, k_log_k: Floats, buffers: Floats, cell: Floats) -> None:
    first, weights = hypergeometric_weights(n, a, b, buffers[0])
    values, table = buffers[1, : len(weights)], k_log_k[first:]
    expected = a * (b / n)
    slope, mass, mean = math.log(expected) + 1, 0.0, 0.0
    for i in range(len(weights)):
        values[i] = table[i] - np.int32(first + i) * slope + expected
        mass += weights[i]
        mean += weights[i] * values[i]
    mean, variance, share = mean / mass, 0.0, 1 / mass
    for i in range(len(weights)):
        deviation = values[i] - mean
        values[i] = weights[i] * share * deviation
        variance += values[i] * deviation
    cell[MEAN], cell[VARIANCE] = mean, variance
    _expand(n, a, b, first, values, weights, cell)


@vectorised
def _expand(
    n: int, a: int, b: int, first: int, current: Floats, previous: Floats, cell: Floats
) -> None:
    """The terms of f, by the three-term recurrence of the monic Hahn polynomials.

    ``current`` starts as probability times f at each count from ``first``, and is multiplied
    up to probability times f times the polynomial of each degree. ``previous`` is scratch space,
    and may start with any finite numbers.
    """
    for d in range(DEGREES):
        cell[TERMS + d] = 0.0
    left, norm, down, coupling = cell[VARIANCE], 1.0, 0.0, 0.0
    for d in range(min(DEGREES, a, n - b)):
        up = (n + 1.0 - d) * (a - d) * (b - d) / ((n + 1.0 - 2 * d) * (n - 2 * d))
        offset, term = first - up - down, 0.0
        for i in range(len(current)):
            following = (np.int32(i) + offset) * current[i] - coupling * previous[i]
            previous[i], current[i] = current[i], following
            term += following
        down = (d + 1.0) * (n - b - d) * (n - a - d) / ((n - 2.0 * d) * (n - 1 - 2 * d))
        coupling = up * down
        norm *= coupling
        cell[TERMS + d] = term / math.sqrt(norm)
        left -= term * term / norm
        if left <= UNEXPLAINED * cell[VARIANCE]:
            break
