"""Draws of the statistic under permutation, one stratum at a time.

With the margins fixed, a stratum's statistic is a constant plus the sum over cells of
``scores[count] * row weight * column weight``: count log count with weights 2 and 1 for G,
count squared with weights n/row total and 1/column total for Pearson's.

Each sampler adds its draws to ``out``, and takes and returns the generator's state.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from permbn.independence.kernels.distributions import (
    hypergeometric_mode,
    hypergeometric_weights,
    ratio_down,
    ratio_up,
    window_size,
)
from permbn.independence.kernels.statistics import read_stratum
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State, advance, below, lane_below, mix, uniform

GUIDES = 128
# Tables dealt at once: a multiple of the vector width that holds the fitted test's 100.
LANES = 112
MAX_COLUMNS, MAX_ROWS = 32, np.iinfo(np.int16).max
# One hypergeometric draw costs about as much as shuffling this many rows,
ROWS_PER_DRAW = 24
# and dealing a row in lanes costs this many times less than shuffling it.
LANE_GAIN = 3
# Permuted statistics are drawn this many at a time, so memory does not grow with B.
DRAWS = 10 * LANES


class Sampler(NamedTuple):
    """Look-up tables and scratch space. ``counts`` is all zeros between draws."""

    scores: Floats
    log_factorials: Floats
    row_weights: Floats
    column_weights: Floats
    window: Floats
    values: Floats
    guide: Ints
    counts: Ints
    left: Ints
    labels: Ints
    urns: Codes
    draws: Floats


def new_sampler(rows: int, levels: int, pearson: bool) -> Sampler:
    """Scratch space for strata of up to ``rows`` rows and ``levels`` levels."""
    return Sampler(
        *_look_up_tables(rows, pearson),
        row_weights=np.empty(levels),
        column_weights=np.empty(levels),
        window=np.empty(window_size(rows)),
        values=np.empty(window_size(rows)),
        guide=np.empty(GUIDES, np.int32),
        counts=np.zeros(levels, np.int32),
        left=np.empty(levels, np.int32),
        labels=np.empty(rows, np.int32),
        urns=np.zeros((3, MAX_COLUMNS + 1, LANES), np.int16),
        draws=np.empty(DRAWS),
    )


@lru_cache(maxsize=2)
def _look_up_tables(rows: int, pearson: bool) -> tuple[Floats, Floats]:
    counts, special = np.arange(rows + 1.0), scipy.special
    return counts**2 if pearson else special.xlogy(counts, counts), special.gammaln(counts + 1)


@kernel
def sample_null(margins: Ints, pearson: bool, sampler: Sampler, state: State, out: Floats) -> State:
    """Fill ``out`` with permuted statistics, using the cheapest sampler for each stratum."""
    out[:] = 0.0
    at, constant = 0, 0.0
    while at < len(margins):
        rows, columns, n, at = read_stratum(margins, at)
        _sort(rows)
        _sort(columns)
        # The last row is never drawn, so let it be the largest margin.
        if columns[-1] > rows[-1]:
            rows, columns = columns, rows
        constant += set_weights(rows, columns, n, pearson, sampler)
        df = (len(rows) - 1) * (len(columns) - 1)
        dealt, lanes = n - rows[-1], _suits_lanes(len(rows), len(columns), n, len(out))
        if df == 1:
            state = draw_two_by_two(rows, columns, n, sampler, state, out)
        elif lanes and dealt <= LANE_GAIN * ROWS_PER_DRAW * df:
            state = draw_in_lanes(rows, columns, n, sampler, state, out)
        elif dealt <= ROWS_PER_DRAW * df:
            state = draw_by_shuffling(rows, columns, n, sampler, state, out)
        else:
            state = draw_by_cells(rows, columns, n, sampler, state, out)
    for draw in range(len(out)):
        out[draw] += constant
    return state


@kernel
def _suits_lanes(r: int, c: int, n: int, draws: int) -> bool:
    """Lanes score every cell, empty or not, and cost the same however few are in use."""
    return c <= MAX_COLUMNS and r * c <= 3 * n and n <= MAX_ROWS and draws * LANE_GAIN >= LANES


@kernel
def _sort(totals: Ints) -> None:
    for i in range(1, len(totals)):
        while i > 0 and totals[i - 1] > totals[i]:
            totals[i - 1], totals[i] = totals[i], totals[i - 1]
            i -= 1


@kernel
def set_weights(rows: Ints, columns: Ints, n: int, pearson: bool, sampler: Sampler) -> float:
    """Set the stratum's row and column weights, and return the constant of its statistic."""
    constant = sampler.scores[n]
    for i in range(len(rows)):
        sampler.row_weights[i] = n / rows[i] if pearson else 2.0
        constant -= sampler.scores[rows[i]]
    for j in range(len(columns)):
        sampler.column_weights[j] = 1 / columns[j] if pearson else 1.0
        constant -= sampler.scores[columns[j]]
    return -float(n) if pearson else 2 * float(constant)


@kernel
def draw_two_by_two(
    rows: Ints, columns: Ints, n: int, sampler: Sampler, state: State, out: Floats
) -> State:
    """One cell fixes the table: tabulate its distribution once, then invert it."""
    scores, values, guide = sampler.scores, sampler.values, sampler.guide
    across, down = sampler.column_weights, sampler.row_weights
    a, b = rows[0], columns[0]
    first, cumulative = hypergeometric_weights(n, a, b, sampler.window)
    total = 0.0
    for i in range(len(cumulative)):
        k = first + i
        total += cumulative[i]
        cumulative[i] = total
        top = scores[k] * across[0] + scores[a - k] * across[1]
        bottom = scores[b - k] * across[0] + scores[n - a - b + k] * across[1]
        values[i] = top * down[0] + bottom * down[1]
    # A search starts at the guide of its slice of [0, 1), and seldom has to move.
    i = 0
    for part in range(GUIDES):
        while cumulative[i] < total * (part / GUIDES):
            i += 1
        guide[part] = i
    for draw in range(len(out)):
        state = advance(state)
        share = uniform(state)
        at = np.uint32(guide[np.uint32(share * GUIDES)])
        while cumulative[at] < total * share:
            at = np.uint32(at + 1)
        out[draw] += values[at]
    return state


@kernel
def draw_by_shuffling(
    rows: Ints, columns: Ints, n: int, sampler: Sampler, state: State, out: Floats
) -> State:
    """Deal the column labels to the rows by a partial Fisher-Yates shuffle: O(n) a table."""
    scores, labels, counts, left = sampler.scores, sampler.labels, sampler.counts, sampler.left
    across, down, c = sampler.column_weights, sampler.row_weights, len(columns)
    end = 0
    for j in range(c):
        labels[end : end + columns[j]] = j
        left[j] = columns[j]
        end += columns[j]
    for draw in range(len(out)):
        score, end = 0.0, n
        for i in range(len(rows) - 1):
            for _ in range(rows[i]):
                state = advance(state)
                pick = below(state, end)
                end -= 1
                label = labels[pick]
                labels[pick], labels[np.uint32(end)] = labels[np.uint32(end)], label
                counts[np.uint32(label)] += 1
            # A short row visits the labels it was dealt, a long one every column.
            short, row_score = rows[i] < c, 0.0
            for k in range(min(rows[i], c)):
                at = np.uint32(labels[np.uint32(end + k)] if short else k)
                row_score += scores[np.uint32(counts[at])] * across[at]
                left[at] -= counts[at]
                counts[at] = 0
            score += row_score * down[i]
        out[draw] += score + _last_row(columns, left, scores, across) * down[len(rows) - 1]
    return state


@kernel
def draw_in_lanes(
    rows: Ints, columns: Ints, n: int, sampler: Sampler, state: State, out: Floats
) -> State:
    """Deal the labels for many tables at once: O(n columns) a table, but in vector code."""
    for start in range(0, len(out), LANES):
        state = _deal(rows, columns, n, sampler, state, out[start : start + LANES])
    return state


@kernel
def _deal(rows: Ints, columns: Ints, n: int, sampler: Sampler, state: State, out: Floats) -> State:
    """Each lane deals the stratum's column labels from an urn of its own.

    ``bounds[j + 1, lane]`` is how many of the labels left in it are at most j, so a pick lowers
    every bound above the position picked. Row 0 of ``bounds`` and of ``before`` stays 0.
    """
    scores, down, across = sampler.scores, sampler.row_weights, sampler.column_weights
    picks, bounds, before = sampler.urns[0, 0], sampler.urns[1], sampler.urns[2]
    c, total = len(columns), 0
    for j in range(c):
        total += columns[j]
        for lane in range(LANES):
            bounds[j + 1, lane] = before[j + 1, lane] = total
    for i in range(len(rows)):
        if i < len(rows) - 1:
            for _ in range(rows[i]):
                state = advance(state)
                _pick(mix(state), n, c, picks, bounds)
                n -= 1
            bounds[c] = n
        else:
            bounds[: c + 1] = 0
        for j in range(c):
            weight = down[i] * across[j]
            for lane in range(len(out)):
                up_to = before[j + 1, lane] - bounds[j + 1, lane]
                count = up_to - (before[j, lane] - bounds[j, lane])
                out[lane] += scores[np.uint16(count)] * weight
        for j in range(c):
            for lane in range(LANES):
                before[j + 1, lane] = bounds[j + 1, lane]
    return state


@kernel
def _pick(bits: State, left: int, c: int, picks: Codes, bounds: Codes) -> None:
    for lane in range(LANES):
        picks[lane] = lane_below(bits, lane, left)
    for j in range(1, c):
        for lane in range(LANES):
            bounds[j, lane] -= picks[lane] < bounds[j, lane]


@kernel
def draw_by_cells(
    rows: Ints, columns: Ints, n: int, sampler: Sampler, state: State, out: Floats
) -> State:
    """Draw each cell given the earlier ones (Patefield, 1981): about O(cells) a table."""
    scores, log_factorials, left = sampler.scores, sampler.log_factorials, sampler.left
    across, down, c = sampler.column_weights, sampler.row_weights, len(columns)
    for j in range(c):
        left[j] = columns[j]
    for draw in range(len(out)):
        score, undealt = 0.0, n
        for i in range(len(rows) - 1):
            wanted, pool, row_score = int(rows[i]), undealt, 0.0
            for j in range(c):
                state = advance(state)
                count = _hypergeometric(pool, wanted, left[j], uniform(state), log_factorials)
                row_score += scores[np.uint32(count)] * across[j]
                pool -= left[j]
                wanted -= count
                left[j] -= count
            score += row_score * down[i]
            undealt -= rows[i]
        out[draw] += score + _last_row(columns, left, scores, across) * down[len(rows) - 1]
    return state


@kernel
def _last_row(columns: Ints, left: Ints, scores: Floats, across: Floats) -> float:
    """Score the row that takes what is left, and refill ``left`` for the next table."""
    score = 0.0
    for j in range(len(columns)):
        score += scores[np.uint32(left[j])] * across[j]
        left[j] = columns[j]
    return score


@kernel
def _hypergeometric(n: int, a: int, b: int, share: float, log_factorials: Floats) -> int:
    """Invert the distribution at ``share``, taking terms outward from the mode on both sides."""
    if a == 0 or b == 0 or a == n or b == n:
        return min(a, b)
    mode, rest, lf = hypergeometric_mode(n, a, b), n - a - b, log_factorials
    fixed = lf[a] + lf[n - a] + lf[b] + lf[n - b] - lf[n]
    rising = falling = math.exp(fixed - lf[mode] - lf[a - mode] - lf[b - mode] - lf[rest + mode])
    share -= rising
    high = low = float(mode)
    while share >= 0:
        # Past the support a ratio has a zero factor, and the terms stay zero.
        rising *= ratio_up(high, a, b, rest)
        falling *= ratio_down(low, a, b, rest)
        high, low = high + 1, low - 1
        if rising + falling == 0:
            return mode  # Rounding left the terms' sum just short of ``share``.
        share -= rising + falling
    return int(low if share + falling >= 0 else high)
