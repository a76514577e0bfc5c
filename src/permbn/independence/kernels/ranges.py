"""Ranges that are sure to hold the mean and variance of G, at a small cost for each cell.

docs/methods.md defines a cell's level, slope and curve, and proves the ranges. Cells are sorted
into queues by the terms that their sums need, so that vector code can sum eight at once. The last
queue has the large cells, for which inequalities replace the sums.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.independence.kernels.statistics import HEADER, Tally, logs_of, read_stratum
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import jit, kernel
from permbn.numerics.simd import (
    LANES,
    Lanes,
    aligned,
    full,
    load,
    log,
    maximum,
    minimum,
    sqrt,
    store,
    total,
)

#: A queue sums over the counts below its ``TERMS``. It takes the cells that can have no other
#: count, and those whose expected count is under its limit.
TERMS, LIMITS = (4, 10, 17, 32, 50), (0, 1, 4, 12, 24)
LARGE, LAST = len(TERMS), LIMITS[-1]
#: The terms that are left out are under this share of any sum.
TRUNCATION = 2e-5
# Rounding, here and in the exact moments, is allowed this share and this much for each row.
ROUNDING, ROUNDING_BY_ROW = 1e-4, 1e-11
# A queue's room. A stratum with more cells than fit has no ranges.
ROOM = 10_008
# A queued cell is n, a and b. Its slope and its curve then replace the first two.
N, A, B = range(0, 3 * (LARGE + 1) * ROOM, (LARGE + 1) * ROOM)
SLOPE, CURVE = N, A


def _tables() -> tuple[Floats, Ints, Ints]:
    """Each count's coefficients in `_sum_cells`, and the queues by expected count and by total."""
    k = np.arange(TERMS[-1])
    g = k * np.log(k.clip(1))
    first = np.diff(g, prepend=0)
    second, pairs = np.diff(first, prepend=0), k * (k - 1)
    terms = np.column_stack([k**0, g, k * first, pairs * second, pairs * second**2])
    by_mean, by_total = (
        np.digitize(k[: LAST + 1], own).astype(np.int32) for own in (LIMITS, TERMS)
    )
    by_total[LAST] = LARGE
    return terms / np.cumprod(k.clip(1), dtype=float)[:, None], by_mean, by_total


_TABLES = _tables()


class Ranges(NamedTuple):
    least_mean: float
    most_mean: float
    least_variance: float
    most_variance: float


UNKNOWN = Ranges(0.0, math.inf, 0.0, math.inf)


class Pool(NamedTuple):
    """Tables and scratch space. ``queued[field + places[k]]`` belongs to the batch's k-th cell."""

    terms: Floats
    by_mean: Ints
    by_total: Ints
    queued: Floats
    ends: Ints
    places: Ints
    margins: Ints
    by_column: Floats


def new_pool(tally: Tally, levels: int) -> Pool:
    """Scratch space for the margins that fit ``tally``, with up to ``levels`` levels."""
    queued, ends = aligned(3 * (LARGE + 1), ROOM).ravel(), np.empty(LARGE + 1, np.int32)
    places, margins = np.empty(ROOM, np.int32), np.empty_like(tally.margins)
    return Pool(*_TABLES, queued, ends, places, margins, np.zeros((2, levels)))


@kernel
def moment_ranges(margins: Ints, tally: Tally, pool: Pool) -> Ranges:
    """The ranges for these margins. Only 0 and infinity are sure if a stratum is too wide."""
    length, rows, constant = _drop_singles(margins, tally.logs, pool.margins)
    least, most, margins, at = -constant, -constant, pool.margins[:length], 0
    beyond = first = second = first_doubt = second_doubt = 0.0
    while at < length:
        taken = _queue_cells(margins[at:], pool)
        if taken == 0:
            return UNKNOWN
        for queue in range(LARGE + 1):
            start, end = queue * ROOM, pool.ends[queue]
            if start == end:
                continue
            for field, value in (N, 2), (A, 1), (B, 1):  # Cells that add nothing fill the lanes.
                store(pool.queued, field + end, value)
            if queue < LARGE:
                own = _sum_cells(pool.queued, start, end, pool.terms[: TERMS[queue]])
            else:
                own = _enclose_cells(pool.queued, start, end)
            least, most, beyond = least + own[0], most + own[1], beyond + own[2]
            first_doubt, second_doubt = first_doubt + own[3], second_doubt + own[4]
        one, two = _first_degrees(margins[at : at + taken], pool)
        at, first, second = at + taken, first + one, second + two
    first, first_doubt = math.sqrt(max(first, 0.0)), math.sqrt(first_doubt)
    second = math.sqrt(max(second, 0.0)) - math.sqrt(second_doubt)
    narrow = max(first - first_doubt, 0.0) ** 2 + max(second, 0.0) ** 2
    wide = (first + first_doubt) ** 2 + beyond
    # From half of G to the whole, with room for rounding.
    down, up, noise = 1 - ROUNDING, 1 + ROUNDING, ROUNDING_BY_ROW * rows
    least, most = max(2 * least * down - noise, 0.0), 2 * most * up + noise
    return Ranges(least, most, 4 * narrow * down - noise, 4 * wide * up + noise)


@kernel
def _drop_singles(margins: Ints, logs: Floats, out: Ints) -> tuple[int, int, float]:
    """Copy the margins without the totals of 1, in whose cells k log k is always 0.

    Returns the copy's length, the rows, and the sum over all cells of E log E.
    """
    at, length, size, constant = 0, 0, 0, 0.0
    while at < len(margins):
        n, end = margins[at + 2], length + HEADER
        following = at + HEADER
        for side in range(2):
            start = end
            for _ in range(margins[at + side]):
                own = out[np.uint32(end)] = margins[np.uint32(following)]
                constant += logs_of(own, logs)[0]
                end, following = end + (own > 1), following + 1
            out[length + side] = end - start
        out[length + 2], size, constant = n, size + n, constant - logs_of(n, logs)[0]
        at, length = following, end if out[length] and out[length + 1] else length
    return length, size, constant


@kernel
def _queue_cells(margins: Ints, pool: Pool) -> int:
    """Queue the first strata that fit, and return their length in ``margins``."""
    by_mean, by_total, queued, ends, places = pool[1:6]
    for queue in range(len(ends)):
        ends[queue] = queue * ROOM
    at = cell = 0
    while at < len(margins):
        rows, columns, n, following = read_stratum(margins, at)
        if cell + len(rows) * len(columns) > ROOM - LANES:
            break
        for i in range(len(rows)):
            a = rows[i]
            share = a / n
            for j in range(len(columns)):
                b = columns[j]
                expected = np.uint32(min(share * b, LAST))
                own = np.uint32(min(by_mean[expected], by_total[np.uint32(min(a, b, LAST))]))
                place = np.uint64(np.uint32(ends[own]))
                ends[own], places[np.uint32(cell)], cell = place + 1, place, cell + 1
                queued[place], queued[place + np.uint64(A)], queued[place + np.uint64(B)] = n, a, b
        at = following
    return at


@kernel
def _sum_cells(queued: Floats, start: int, end: int, terms: Floats) -> tuple[float, ...]:
    """Fill in slopes and curves, and return the cells' shares of five sums.

    Those are the least and the most mean of k log k, the most variance past degree 1, and the
    most squared errors in degrees 1 and 2.
    """
    mean = beyond = doubt = zero = full(0.0)
    for at in range(start, end, LANES):
        n, a, b = load(queued, N + at), load(queued, A + at), load(queued, B + at)
        # For each count k: (a - k)(b - k), its fall, and the opposite cell of the 2 x 2 table.
        product, fall, opposite = a * b, a + b - 1, n - a - b
        weight = maximum(opposite + 1, 0.0) - maximum(opposite, 0.0)
        mass = g = slope = curve = square = zero
        for k in range(len(terms)):
            once = weight * opposite
            twice = once * opposite - once
            mass, g = mass + weight * terms[k, 0], g + weight * terms[k, 1]
            slope = slope + once * terms[k, 2]
            curve, square = curve + twice * terms[k, 3], square + twice * terms[k, 4]
            opposite = opposite + 1
            # A weight is k! times a probability, up to a factor. At the first possible count the
            # opposite cell is 0, so the product is NaN and the maximum is 1.
            weight = maximum(weight * (product / opposite), 1 - opposite * opposite)
            product, fall = product - fall, fall - 2
        ab, others = a * b, (n - a) * (n - b)
        pairs = ab * (a - 1) * (b - 1) * (n - a - 1) * (n - b - 1)
        slope = slope * n * (n - 1) / (mass * ab * others)
        share = n * (n - 1) * (n - 2) * (n - 3) / (mass * maximum(pairs * others, 1.0))
        curve, square, mean = curve * share, square * share, mean + g / mass
        # Poincare's inequality, for the degrees past 2.
        higher = (square - curve * curve) * (n - 1) / maximum(3 * (n - 3), n - 1)
        beyond = beyond + _curve_weight(n, pairs) * (curve * curve + higher)
        doubt = doubt + ab / (n - 1) * slope * slope
        store(queued, SLOPE + at, slope)
        store(queued, CURVE + at, curve)
    centre, most = total(mean), total(beyond) * (1 + 4 * TRUNCATION)
    first_doubt, second_doubt = TRUNCATION**2 * total(doubt), TRUNCATION**2 * most
    return centre * (1 - TRUNCATION), centre * (1 + TRUNCATION), most, first_doubt, second_doubt


@kernel
def _enclose_cells(queued: Floats, start: int, end: int) -> tuple[float, ...]:
    """As `_sum_cells`, for large cells."""
    least = most = beyond = first_doubt = second_doubt = full(0.0)
    for at in range(start, end, LANES):
        n, a, b = load(queued, N + at), load(queued, A + at), load(queued, B + at)
        real = minimum(a - 1, 1.0)  # 0 in the padding.
        inverse, spread = n / (a * b), real * (n - a) * (n - b) / (n * (n - 1))  # Var K / E.
        slope = 1 - log(inverse)
        centre = real * (slope - 1) / inverse
        least += centre + spread * (1 / 2 - inverse * (1 / 6))
        most += centre + spread * (1 / 2 + inverse * (1 / 6 + spread + inverse * (1 / 3)))
        pairs = a * b * (a - 1) * (b - 1)
        square = (n - 2) * (n - 3) / maximum(pairs, 1.0) * (1 + inverse * (1 + 31 * inverse))
        low, high = (n - 4) / (n - 4 + (a - 2) * (b - 2)), sqrt(square)
        weight = _curve_weight(n, pairs * (n - a - 1) * (n - b - 1))
        beyond += weight * square
        first_doubt += real * inverse * n / (n - 1)
        second_doubt += weight * (high - low) * (high - low)
        store(queued, SLOPE + at, slope)
        store(queued, CURVE + at, (low + high) * (1 / 2))
    return total(least), total(most), total(beyond), total(first_doubt), total(second_doubt) / 4


@kernel
def _curve_weight(n: Lanes, pairs: Lanes) -> Lanes:
    """The factor of curve^2 in the weighted variance, for pairs = ab(a-1)(b-1)(n-a-1)(n-b-1)."""
    norm = (n - 1) * (n - 2)
    return pairs * n / maximum(2 * norm * norm * (n - 3), 1.0)


@jit(_nrt=False, fastmath={"contract"})
def _first_degrees(margins: Ints, pool: Pool) -> tuple[float, float]:
    """The variances of degree 1 and 2: sums of squares over cells, rows, columns and the whole."""
    slopes, curves, by_column = pool.queued[SLOPE:], pool.queued[CURVE:], pool.by_column
    at, cell, one, two = 0, 0, 0.0, 0.0
    while at < len(margins):
        rows, columns, size, at = read_stratum(margins, at)
        n, first, second, whole_1, whole_2 = float(size), 0.0, 0.0, 0.0, 0.0
        for row in rows:
            a, row_1, row_2, cells_1, cells_2 = float(row), 0.0, 0.0, 0.0, 0.0
            for j in range(len(columns)):
                b, place = float(columns[j]), np.uint32(pool.places[np.uint32(cell)])
                slope, curve, cell = slopes[place], curves[place], cell + 1
                row_1 += b * slope
                row_2 += b * (b - 1) * curve
                cells_1 += b * slope * slope
                cells_2 += b * (b - 1) * curve * (n - 2 * b) * curve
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
            by_column[0, j] = by_column[1, j] = 0.0
        one += (n * first + whole_1 * whole_1) / (n * n * (n - 1))
        if n > 3:
            norm = (n - 1) * (n - 2)
            two += ((n - 1) * second + whole_2 * whole_2) / (2 * n * norm * norm * (n - 3))
    return one, two
