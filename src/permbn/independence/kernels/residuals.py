"""The mixed test: whether what the design leaves of X correlates with what it leaves of Y."""

import math
from typing import NamedTuple

import numpy as np

from permbn.independence.kernels.design import (
    SCORES,
    VALUES,
    Design,
    MixedColumns,
    new_design,
    orthonormalise,
    project,
    unexplained,
)
from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.jumps import add_jump, bin_sums, share_between_bins
from permbn.independence.kernels.procedures import Answer, set_p
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import jit, kernel, vectorised
from permbn.numerics.vectors import ROUNDING, add_squares, copy, dot, multiply

#: A label's rarer levels have no indicator, as the cost grows with the square of their number.
MAX_FEATURES = 15
#: A residual levels off at about this many times the mean size of the residuals.
SATURATION = 2.5
#: The weight of a number's second feature. Most dependence is monotone, and shows in the first.
BEND_WEIGHT = 0.6
#: An indicator of which a smaller share is left counts for less: the rest is mostly misfit.
FULL_SHARE = 0.5
#: The null mean is at least this share of what the spreads of X and of Y, fitted apart, predict.
FLOOR = 0.8
#: With fewer degrees of freedom left, a query is undecidable.
MIN_SPARE = 3
#: A query gets at most this many jumps, and at most one for so many rows beyond one a stratum.
MAX_JUMPS, SPARE_PER_JUMP = 12, 20
#: A larger p stands as it is: a jump that the design misses is a danger only if it lowers p.
CHECKED_P = 0.1
#: Jumps are sought for the smallest p only if this share of U'V lies between bins.
SUSPECT_SHARE = 0.25
# Bounds the memory of the features that are kept for the next queries.
_KEPT_CELLS = 1 << 25
_BLOCK = 1024


class Features(NamedTuple):
    """What a design leaves of a variable.

    Attributes:
        vectors: orthogonal to the design and to each other.
        spread: each row's sum of their squares, times its weight.
        fitted_spread: the part of that which the design explains.
        sums: the `bin_sums` of the vectors.
    """

    vectors: Floats
    spread: Floats
    fitted_spread: Floats
    sums: Floats


@jit()
def answer_by_design(
    columns: MixedColumns,
    queries: Ints,
    order: Ints,
    ends: Ints,
    groups: Ints,
    stops: Ints,
    min_rows: Floats,
    alpha: float,
    answers: Answer,
) -> None:
    """Answer ``queries[order]``. Those of a run, up to one of ``ends``, share rows and a design.

    ``stops`` holds each group's first query that is known to find informative independence.
    Later ones are skipped, as is one with fewer complete rows than its ``min_rows``.
    """
    first = 0
    for end in ends:
        run, first = order[first:end], end
        wanted = False
        for q in run:
            wanted |= q < stops[groups[q]]
        rows = _complete_rows(columns, queries[run[0]]) if wanted else run[:0]
        if len(rows) == 0:
            continue
        design, n = new_design(columns, queries[run[0], 2:], rows), len(rows)
        weights = np.empty(n)
        decidable = _weigh_rows(design, weights) >= MIN_SPARE
        slots = min(len(columns.sizes), 1 + _KEPT_CELLS // (n * MAX_FEATURES))
        owners = np.full(slots, -1)
        kept = [Features(design.shared[:0], weights, weights, np.empty((0, 0, 0)))]
        places = np.zeros(slots, np.int64)
        for q in run:
            if q > stops[groups[q]] or n < min_rows[q]:
                continue
            x = y = kept[0]
            for variable in queries[q, : 2 if decidable else 0]:
                slot = variable % slots
                if owners[slot] < 0:
                    places[slot] = len(kept)
                    kept.append(kept[0])
                if owners[slot] != variable:
                    owners[slot] = variable
                    kept[places[slot]] = _features(columns, variable, design, weights)
                x, y = y, kept[places[slot]]
            covariances = _test(x, y, weights, alpha, answers[q])
            if _is_suspect(design, covariances, x, y, answers[q].log_p):
                _test_with_jumps(columns, queries[q], design, x, y, alpha, answers[q])
            if answers[q].independent and not answers[q].undecidable:
                stops[groups[q]] = q


@kernel
def _is_suspect(
    design: Design, covariances: Floats, x: Features, y: Features, log_p: float
) -> bool:
    """Whether jumps could account for p. The smaller it is, the more of U'V they must explain."""
    if log_p >= math.log(CHECKED_P):
        return False
    needed = SUSPECT_SHARE * (1 - math.sqrt(math.log(CHECKED_P) / log_p))
    return share_between_bins(design, covariances, x.sums, y.sums) > needed


@jit()
def _test_with_jumps(
    columns: MixedColumns,
    query: Ints,
    design: Design,
    x: Features,
    y: Features,
    alpha: float,
    answer: Answer,
) -> None:
    """Add the features' clear jumps to the design, one at a time, and test again after each."""
    n = len(design.rows)
    weights = np.empty(n)
    for _ in range(min((n - len(design.depths)) // SPARE_PER_JUMP, MAX_JUMPS)):
        rank = len(design.shared)
        design = add_jump(design, x.vectors, y.vectors, columns.codes.shape[1])
        if len(design.shared) == rank:
            break
        _weigh_rows(design, weights)
        x = _features(columns, query[0], design, weights)
        y = _features(columns, query[1], design, weights)
        _test(x, y, weights, alpha, answer)


@jit()
def _complete_rows(columns: MixedColumns, query: Ints) -> Ints:
    rows, count = np.zeros(columns.codes.shape[1], np.int32), 0
    for variable in query:
        codes = columns.codes[variable]
        for row in range(len(rows)):
            rows[row] |= codes[row]  # Negative once a cell is missing.
    for row in range(len(rows)):
        if rows[row] >= 0:
            rows[count] = row
            count += 1
    return rows[:count]


@kernel
def _weigh_rows(design: Design, weights: Floats) -> int:
    """Fill in 1/sqrt(1 - leverage), which undoes a residual's shrinking. Return the spare rows."""
    spare = unexplained(design, weights)
    for i in range(len(weights)):
        weights[i] = 1 / math.sqrt(max(weights[i], ROUNDING))
    return spare


@jit()
def _features(columns: MixedColumns, variable: int, design: Design, weights: Floats) -> Features:
    place, n = columns.places[variable], len(weights)
    if place < 0:
        vectors = _indicators(columns, variable, design.rows)
    else:
        vectors = np.empty((2, n))
        vectors = vectors[: _shapes(columns.scales[place], design, vectors)]
    shares, spread, fitted = np.empty(len(vectors)), np.zeros(n), np.empty(n)
    vectors = vectors[: orthonormalise(design, vectors, shares)]
    for k in range(len(vectors)):
        weight = math.sqrt(min(shares[k] / FULL_SHARE, 1.0)) if place < 0 else BEND_WEIGHT**k
        for i in range(n):
            vectors[k, i] *= weight
        add_squares(vectors[k], 1.0, spread)
    for i in range(n):
        spread[i] *= weights[i]
    copy(spread, fitted)
    project(design, fitted)
    for i in range(n):
        fitted[i] = spread[i] - fitted[i]
    return Features(vectors, spread, fitted, bin_sums(design, vectors))


@jit()
def _indicators(columns: MixedColumns, variable: int, rows: Ints) -> Floats:
    """An indicator for each level that occurs, commonest first, but for the commonest of all."""
    codes, counts, seen = columns.codes[variable], np.zeros(columns.sizes[variable], np.int64), 0
    for row in rows:
        counts[codes[row]] += 1
    for count in counts:
        seen += count > 0
    vectors = np.empty((min(seen - 1, MAX_FEATURES), len(rows)))
    for k in range(-1, len(vectors)):
        level = 0
        for other in range(len(counts)):
            level = other if counts[other] > counts[level] else level
        counts[level] = 0
        for i in range(len(rows) if k >= 0 else 0):
            vectors[k, i] = codes[np.uint32(rows[i])] == level
    return vectors


@vectorised
def _shapes(scales: Floats, design: Design, vectors: Floats) -> int:
    """Fill in a number's bounded residual and its square; return 0 if the design determines it.

    The residual is that of the values or of their normal scores, whichever the design fits better.
    Strata alone fit any scale, and then the scores serve, as they have no outliers.
    """
    first, second = vectors[0], vectors[1]
    left, total = _residual(scales[SCORES], design, first)
    if len(design.shared) or len(design.local) > 1:
        raw_left, raw_total = _residual(scales[VALUES], design, second)
        if raw_left * total < left * raw_total:
            left, total = raw_left, raw_total
            copy(second, first)
    if left <= ROUNDING * total:
        return 0
    bound = SATURATION * left / len(first)
    for i in range(len(first)):
        bounded = first[i] / math.sqrt(first[i] * first[i] + bound * bound)
        first[i], second[i] = bounded, bounded * bounded
    return 2


@vectorised
def _residual(values: Floats, design: Design, residual: Floats) -> tuple[float, float]:
    """Fill in the residual, and return the sums of its sizes and of the values' sizes."""
    rows, left, total = design.rows, 0.0, 0.0
    for i in range(len(rows)):
        residual[i] = values[np.uint32(rows[i])]
    for i in range(len(rows)):
        total += abs(residual[i])
    project(design, residual)
    for i in range(len(rows)):
        left += abs(residual[i])
    return left, total


@jit()
def _test(x: Features, y: Features, weights: Floats, alpha: float, answer: Answer) -> Floats:
    """Refer n |U'V|^2 to the scaled chi-square with its null mean and variance. Return U'V."""
    n, covariances = len(weights), np.zeros((len(x.vectors), len(y.vectors)))
    answer.n, answer.performed = n, True
    answer.statistic, answer.df, answer.scale = 0.0, 0.0, 1.0
    mean = dot(x.spread, y.spread) if len(x.vectors) and len(y.vectors) else 0.0
    variance = _variance(x, y, weights)
    answer.undecidable = mean * n <= ROUNDING or variance <= ROUNDING * mean**2
    log_p = 0.0
    if not answer.undecidable:
        for a in range(len(x.vectors)):
            for b in range(len(y.vectors)):
                covariances[a, b] = dot(x.vectors[a], y.vectors[b])
                answer.statistic += n * covariances[a, b] ** 2
        # Rare values of X and Y that never meet would otherwise look like dependence.
        floor = FLOOR * dot(x.fitted_spread, y.fitted_spread)
        answer.df = 2 * mean**2 / variance
        answer.scale = answer.df / (n * max(mean, floor))
        log_p = chi_square_log_tail(answer.statistic * answer.scale, answer.df)
    set_p(answer, math.exp(log_p), log_p, alpha)
    return covariances


@jit(fastmath={"reassoc", "contract"})
def _variance(x: Features, y: Features, weights: Floats) -> float:
    """2 (|C|^2 - the sum of |w|^4), for w a row's weighted products and C the sum of w w'."""
    n, width = len(weights), len(x.vectors) * len(y.vectors)
    products, moments = np.empty((width, min(n, _BLOCK))), np.zeros((width, width))
    for start in range(0, n, _BLOCK):
        stop = min(start + _BLOCK, n)
        for k in range(width):
            u, v = x.vectors[k // len(y.vectors)], y.vectors[k % len(y.vectors)]
            own, weight = products[k, : stop - start], weights[start:stop]
            multiply(u[start:stop], v[start:stop], own)
            for i in range(len(own)):
                own[i] *= weight[i]
            for other in range(k + 1):
                moments[k, other] += dot(own, products[other])
    total, left, right = 0.0, x.spread, y.spread
    for k in range(width):
        for other in range(k + 1):
            total += (1 if other == k else 2) * moments[k, other] ** 2
    for i in range(n):
        total -= (left[i] * right[i]) ** 2
    return 2 * total
