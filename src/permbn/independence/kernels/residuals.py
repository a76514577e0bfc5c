"""The mixed test: whether what the design leaves of X correlates with what it leaves of Y."""

import math
from typing import NamedTuple

import numpy as np

from permbn.independence.kernels.design import (
    SCORES,
    VALUES,
    Design,
    MixedColumns,
    coordinates,
    new_design,
    new_vectors,
    orthonormalise,
    project,
    unexplained,
)
from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.jumps import add_jump, bin_sums, share_between_bins
from permbn.independence.kernels.procedures import Answer, set_p
from permbn.numerics.arrays import Codes, Floats, Ints, Positions
from permbn.numerics.compiled import jit, kernel, vectorised
from permbn.numerics.vectors import ROUNDING, copy, dot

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
# Products of features are made for this many rows at a time.
_BLOCK = 1024


class Features(NamedTuple):
    """What a design leaves of a variable.

    Attributes:
        vectors: orthogonal to the design and to each other.
        spread: each row's sum of their squares, times its weight.
        fitted_spread: the `coordinates` of that on the design.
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
    first, scratch = 0, new_vectors(2 * MAX_FEATURES**2, _BLOCK)
    for end in ends:
        run, first = order[first:end], end
        wanted = False
        for q in run:
            wanted |= q < stops[groups[q]]
        rows = _complete_rows(columns, queries[run[0]]) if wanted else run[:0]
        if len(rows) == 0:
            continue
        design, n = new_design(columns, queries[run[0], 2:], rows), len(rows)
        weights = new_vectors(1, n)[0]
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
            _test(x, y, weights, n, alpha, scratch, answers[q])
            if _is_suspect(design, scratch, x, y, answers[q].log_p):
                _test_with_jumps(columns, queries[q], design, x, y, alpha, scratch, answers[q])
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
    scratch: Floats,
    answer: Answer,
) -> None:
    """Add the features' clear jumps to the design, one at a time, and test again after each."""
    n = len(design.rows)
    weights = new_vectors(1, n)[0]
    for _ in range(min((n - len(design.depths)) // SPARE_PER_JUMP, MAX_JUMPS)):
        rank = len(design.shared)
        design = add_jump(design, x.vectors, y.vectors, columns.codes.shape[1])
        if len(design.shared) == rank:
            break
        _weigh_rows(design, weights)
        x = _features(columns, query[0], design, weights)
        y = _features(columns, query[1], design, weights)
        _test(x, y, weights, n, alpha, scratch, answer)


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
    place, n, size = columns.places[variable], len(design.rows), columns.sizes[variable]
    room = new_vectors(1 + (min(size - 1, MAX_FEATURES) if place < 0 else 2), n)
    spread, vectors, shares = room[0], room[1:], np.empty(len(room))
    if place < 0:
        count = _indicators(
            columns.codes[variable], design.rows, np.zeros(size, np.int64), spread, vectors
        )
    else:
        count = _shapes(columns.scales[place], design, vectors)
    vectors = vectors[: orthonormalise(design, vectors[:count], shares)]
    _weigh_features(vectors, shares, place < 0, weights, spread)
    sums = np.zeros((len(design.bins), len(vectors), design.bin_weights.shape[1]))
    bin_sums(design, vectors, sums)
    fitted = np.empty(len(design.shared) + len(design.local) * len(design.depths))
    return Features(vectors, spread, fitted[: coordinates(design, spread, fitted)], sums)


@vectorised
def _weigh_features(
    vectors: Floats, shares: Floats, label: bool, weights: Floats, spread: Floats
) -> None:
    spread[:] = 0.0
    for k in range(len(vectors)):
        weight = math.sqrt(min(shares[k] / FULL_SHARE, 1.0)) if label else BEND_WEIGHT**k
        for i in range(len(spread)):
            value = vectors[k, i] = vectors[k, i] * weight
            spread[i] += value * value * weights[i]


@kernel
def _indicators(codes: Codes, rows: Ints, counts: Positions, own: Floats, vectors: Floats) -> int:
    """Fill in an indicator for each level that occurs, commonest first, but for the commonest.

    Returns their number. ``counts`` starts as zeros, and ``own`` is scratch space.
    """
    for i in range(len(rows)):
        code = own[i] = codes[np.uint32(rows[i])]
        counts[np.uint32(code)] += 1
    for k in range(-1, len(vectors)):
        level = 0
        for other in range(len(counts)):
            level = other if counts[other] > counts[level] else level
        if counts[level] == 0:
            return k
        counts[level] = 0
        for i in range(len(rows) if k >= 0 else 0):
            vectors[k, i] = own[i] == level
    return len(vectors)


@vectorised
def _shapes(scales: Floats, design: Design, vectors: Floats) -> int:
    """Fill in a number's bounded residual and its square; return 0 if the design determines it.

    The residual is that of the values or of their normal scores, whichever the design fits better.
    Strata alone fit any scale, and then the scores serve, as they have no outliers.
    """
    first, second, rows = vectors[0], vectors[1], design.rows
    for i in range(len(rows)):
        row = np.uint32(rows[i])
        first[i], second[i] = scales[SCORES, row], scales[VALUES, row]
    total, raw_total = _size(first), _size(second)
    either = len(design.shared) > 0 or len(design.local) > 1
    project(design, vectors[: 1 + either])
    left, raw_left = _size(first), _size(second)
    if either and raw_left * total < left * raw_total:
        left, total = raw_left, raw_total
        copy(second, first)
    if left <= ROUNDING * total:
        return 0
    bound = SATURATION * left / len(rows)
    for i in range(len(first)):
        bounded = first[i] / math.sqrt(first[i] * first[i] + bound * bound)
        first[i], second[i] = bounded, bounded * bounded
    return 2


@vectorised
def _size(vector: Floats) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += abs(vector[i])
    return total


@kernel
def _test(
    x: Features,
    y: Features,
    weights: Floats,
    n: int,
    alpha: float,
    scratch: Floats,
    answer: Answer,
) -> None:
    """Refer n |U'V|^2 to the scaled chi-square with its moments. Leave U'V in ``scratch``."""
    answer.n, answer.performed = n, True
    answer.statistic, answer.df, answer.scale = 0.0, 0.0, 1.0
    mean = dot(x.spread, y.spread) if len(x.vectors) and len(y.vectors) else 0.0
    variance = _variance(x, y, weights, scratch)
    answer.undecidable = mean * n <= ROUNDING or variance <= ROUNDING * mean**2
    log_p = 0.0
    if not answer.undecidable:
        for a in range(len(x.vectors)):
            for b in range(len(y.vectors)):
                covariance = scratch[a, b] = dot(x.vectors[a], y.vectors[b])
                answer.statistic += n * covariance**2
        # Rare values of X and Y that never meet would otherwise look like dependence.
        floor = FLOOR * dot(x.fitted_spread, y.fitted_spread)
        answer.df = 2 * mean**2 / variance
        answer.scale = answer.df / (n * max(mean, floor))
        log_p = chi_square_log_tail(answer.statistic * answer.scale, answer.df)
    set_p(answer, math.exp(log_p), log_p, alpha)


@vectorised
def _variance(x: Features, y: Features, weights: Floats, scratch: Floats) -> float:
    """2 (|C|^2 - the sum of |w|^4), for w a row's weighted products and C the sum of w w'."""
    n, width = len(weights), len(x.vectors) * len(y.vectors)
    products, moments = scratch[:width], scratch[width : 2 * width]
    moments[:, :width] = 0.0
    for start in range(0, n, _BLOCK):
        for k in range(width):
            u, v = x.vectors[k // len(y.vectors), start:], y.vectors[k % len(y.vectors), start:]
            own, weight = products[k, : n - start], weights[start:]
            for i in range(len(own)):
                own[i] = u[i] * v[i] * weight[i]
            for other in range(k + 1):
                moments[k, other] += dot(own, products[other])
    total, left, right = 0.0, x.spread, y.spread
    for k in range(width):
        total += 2 * dot(moments[k, :k], moments[k]) + moments[k, k] ** 2
    for i in range(n):
        total -= (left[i] * right[i]) ** 2
    return 2 * total
