"""A rough bound on PGM's p, straight from a table's bins, for eight strata at a time.

It rests on inequalities alone, and settles most tests of a clear dependence at a third of the cost
of `bounds.py`. docs/methods.md proves it. Single precision halves the instructions.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.data.counting import Counter, fill_bins, table_size
from permbn.independence.kernels.procedures import POWER_SLACK, Answer, Rules, set_p
from permbn.independence.kernels.rare import NEGLIGIBLE, RARE
from permbn.independence.kernels.stacks import Stack
from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import (
    LANES,
    Lanes,
    aligned,
    highest,
    load,
    maximum,
    minimum,
    rough_log,
    singles,
    spaced,
    store,
    total,
)

#: The margins of eight strata, a lane each: r rows' totals, then c columns'. Then the next eight.
Totals = NDArray[np.float32]
# In a larger or emptier table, a list of the filled cells is quicker to read than the bins.
MOST_BINS, BINS_PER_ROW = 1 << 15, 4
# Rounding and `rough_log` are allowed this share of a moment, and this much of a row in G.
ROUNDING = 2e-3
#: The most that a cell adds to the variance of degree 1 by too steep a slope.
MOST_EXCESS = 0.22


class Glance(NamedTuple):
    """A table's rows and adjusted degrees of freedom, its least G and its most log chance."""

    n: float
    df: float
    g: float
    log_chance: float


def new_totals() -> Totals:
    """Scratch space for any table that `fill_table` takes."""
    return aligned(MOST_BINS // LANES, LANES).view(np.float32).reshape(-1, LANES)


@kernel
def fill_table(stack: Stack, query: Ints, counter: Counter) -> bool:
    """Count a lone data set's table in ``counter.bins``, if it suits `rough_test`."""
    sizes, rows = stack.sizes[0], stack.starts[1]
    size, cells = table_size(sizes, query), table_size(sizes, query[:2])
    # Spare lanes read past the table. Single precision holds each count, and rounds few terms.
    suits = size + (LANES - 1) * cells <= min(BINS_PER_ROW * rows, MOST_BINS)
    suits &= size > 0 and cells <= 256 and rows < 2**24
    if suits:
        fill_bins(stack.codes, stack.sets, 0, rows, sizes, query, counter)
    return suits


@kernel
def rough_test(
    sizes: Ints, query: Ints, bins: Ints, rules: Rules, totals: Totals, answer: Answer
) -> bool:
    """Whether the table is sure to show dependence. If so, answer, and empty the bins."""
    size, r, c = int(table_size(sizes, query)), sizes[query[0]], sizes[query[1]]
    totals = totals[: -(-size // (LANES * r * c)) * (r + c)]
    n, df, g, log_chance = glance(bins[1:], r, c, totals)
    # The bound seldom settles a smaller G.
    if g < df + 6 + 4 * math.sqrt(df) or n < rules.power_threshold * POWER_SLACK * size:
        return False
    least, most, variance, rare = rough_moments(totals, r, c)
    if least <= 0 or g <= most:
        return False
    rate = math.inf
    for mean in least, most:
        rate = min(rate, mean * (g - mean - mean * math.log(g / mean)))
    high = max(-rate / variance, log_chance + most / 2)
    if high >= math.log(min(NEGLIGIBLE if rare else 1.0, rules.alpha)):
        return False
    set_p(answer, math.exp(high), high, rules.alpha)
    answer.n, answer.performed, answer.slack = n, True, math.inf
    answer.statistic = answer.df = answer.scale = math.nan
    for k in range(1, size + 1):
        bins[np.uint64(k)] = 0
    return True


@kernel
def glance(bins: Ints, r: int, c: int, totals: Totals) -> Glance:
    """Add up strata of r by c bins into ``totals``, as many as that has room for."""
    rows = df = half = rests = 0.0
    for block in range(len(totals) // (r + c)):
        own, zero = totals[block * (r + c) :], singles(0.0)
        for j in range(r, r + c):
            store(own, (j, 0), zero)
        # The rest of log k!, after k log k - k, is half of log k plus a number from 0.918 to 1.
        n, times_log, rest, free = zero, zero, zero, singles(1.0)
        for i in range(r):
            a = zero
            for j in range(c):
                k = spaced(bins, (block * LANES * r + i) * c + j, r * c)
                log = rough_log(k)
                a, times_log, rest = a + k, times_log + k * log, rest - maximum(log + 1.83, 0.0)
                store(own, (r + j, 0), load(own, (r + j, 0)) + k)
            store(own, (i, 0), a)
            n = n + a
        for first, last in (0, r), (r, r + c):
            used = zero
            for i in range(first, last):
                a = load(own, (i, 0))
                log, used = rough_log(a), used + minimum(a, 1.0)
                times_log, rest = times_log - a * log, rest + maximum(log + 2.01, 0.0)
            free = free * maximum(used - 1, 0.0)
        log = rough_log(n)
        half, rests = (
            half + total(times_log + n * log),
            rests + total(rest - maximum(log + 1.83, 0.0)),
        )
        rows, df = rows + total(n), df + total(free)
    half -= ROUNDING * rows / 2
    return Glance(rows, df, 2 * half, rests / 2 - half)


@kernel
def rough_moments(totals: Totals, r: int, c: int) -> tuple[float, float, float, bool]:
    """The least and most mean of G, its most variance, and whether some cell may be rare."""
    least = most = variance = rarest = 0.0
    for at in range(0, len(totals), r + c):
        own = _sum_cells(totals[at : at + r], totals[at + r : at + r + c])
        least, most, variance = least + own[0], most + own[1], variance + own[2]
        rarest = max(rarest, own[3])
    down, up = 1 - ROUNDING, 1 + ROUNDING
    return 2 * least * down, 2 * most * up, 4 * variance * up, rarest * RARE > down


@kernel
def _sum_cells(rows: Totals, columns: Totals) -> tuple[float, float, float, float]:
    """The least and most mean of k log(k/E), the most weighted variance, and the most 1/E."""
    n = least = most = wide = zero = singles(0.0)
    for i in range(len(rows)):
        n = n + load(rows, (i, 0))
    real, n = maximum(n - 1, 0.0), maximum(n, 2.0)
    per_0, per_1, per_2 = 1 / n, 1 / (n - 1), 1 / maximum(n - 2, 1.0)
    per_3, per_4 = 1 / maximum(n - 3, 1.0), 1 / maximum(n - 4, 1.0)
    (r, least_a), (c, least_b) = _drop_empty(rows, n, real), _drop_empty(columns, n, real)
    for j in range(c):
        b, first, beyond = load(columns, (j, 0)), zero, zero
        # Two short loops overlap their steps better than one long one.
        for i in range(r):
            a = load(rows, (i, 0))
            expected = a * (b * per_0)
            spread = (n - a) * ((n - b) * per_0 * per_1)  # Var K / E.
            mean_0, mean_1 = (a - 1) * ((b - 1) * per_1), (a - 1) * ((b - 1) * per_2)
            d, low = 1 / (1 + mean_0), spread / (2 * expected + 2 / 3)
            y = spread * d
            jensen = 1 - y * (1 / 2) - y * y * (1 / 6 + y * (1 / 12) + y * y * (1 / 20))
            least += expected * low
            most += spread * (jensen - expected * mean_0 * (d * d) * (1 / 2 - d * (1 / 3)))
            under, over = most_lag(d) - low, maximum(mean_1 + 1 / 2 - expected, 0.0)
            excess = minimum(over * over * d * (1 + d), MOST_EXCESS)
            first += maximum(expected * under * under, excess) * minimum(n - a, 1.0)
        for i in range(r):
            a = load(rows, (i, 0))
            inverse, square = n / ((a + 1) * (b + 1)), most_square((a - 2) * ((b - 2) * per_4))
            square *= a * (a - 1) * (b * (b - 1) * per_2 * per_3)
            beyond += maximum(n - a - 1, 0.0) * minimum(square, 1 + inverse * (1 + 31 * inverse))
        own = (first + beyond * (n - b - 1) * (per_1 * per_2 / 2)) * (n * per_1)
        wide += own * minimum(n - b, 1.0)
    return total(least), total(most), total(wide), highest(n / (least_a * least_b))


@kernel
def _drop_empty(side: Totals, n: Lanes, real: Lanes) -> tuple[int, Lanes]:
    """Keep the rows or columns that add to some stratum. Returns their number and least total.

    A total becomes n, whose cells add nothing, if it is 0 or its stratum is not ``real``.
    """
    kept, least = 0, n
    for i in range(len(side)):
        own = load(side, (i, 0))
        own = maximum(own, n - n * own * real)
        store(side, (kept, 0), own)
        kept, least = kept + (highest(n - own) > 0), minimum(least, own)
    return kept, least


@kernel
def most_lag(d: Lanes) -> Lanes:
    """At least the mean of 1 - J log(1 + 1/J), for a Poisson count J with the mean 1/d - 1."""
    return d * minimum(1 / 2 + 1.3 * d, 1.1)


@kernel
def most_square(mean: Lanes) -> Lanes:
    """At least the mean of the squared second difference of k log k, at a Poisson count."""
    return 1 / (0.52 + mean * (0.42 + mean * 0.25))
