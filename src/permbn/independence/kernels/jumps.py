"""Where X or Y jumps or turns along a given number, too sharply for the splines.

What the design leaves of a jump that X and Y share looks like dependence. Its mark is that rows
which are near in the number agree, so it shows in the features' sums over narrow bins. That check
is quick. Only where it shows is every possible threshold tried.
"""

import numpy as np

from permbn.independence.kernels.design import BINS, Design, new_vectors, tally, with_shared
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import jit, kernel
from permbn.numerics.simd import LANES
from permbn.numerics.sorting import WHOLE, sort_by_digit
from permbn.numerics.vectors import copy, dot, multiply

#: A jump is kept if its squared t statistics in X and in Y add up to this.
EVIDENCE = 16.0
#: A step of which the design leaves a smaller sum of squares is little more than one row.
LEAST_LEFT = 0.5
#: A smaller stratum gets no step of its own.
FEWEST_ROWS = 20
#: A variance counts as at least this share of the largest square, so rare values make no jump.
PEAK_SHARE = 0.125


@kernel
def bin_sums(design: Design, vectors: Floats, sums: Floats) -> None:
    """Add to ``sums[number, vector, bin]`` the coordinates on the bins' unit indicators."""
    for k in range(len(sums)):
        for j in range(len(vectors)):
            tally(design.bins[k], vectors[j], sums[k, j])
            multiply(sums[k, j], design.bin_weights[k], sums[k, j])


@kernel
def share_between_bins(
    design: Design, covariances: Floats, x_sums: Floats, y_sums: Floats
) -> float:
    """The share of U'V that lies between bins, beyond what true dependence puts there.

    It is summed over the numbers, and over the strata's own bins and the pooled ones.
    """
    share, whole, pooled = 0.0, 0.0, x_sums.shape[2] - BINS
    for a in range(x_sums.shape[1]):
        whole += dot(covariances[a, : y_sums.shape[1]], covariances[a])
    for k in range(len(x_sums)):
        for first, last in (0, pooled), (pooled, pooled + BINS):
            between, filled, weights = 0.0, 0, design.bin_weights[k, first:last]
            for a in range(x_sums.shape[1]):
                for b in range(y_sums.shape[1]):
                    between += covariances[a, b] * dot(
                        x_sums[k, a, first:last], y_sums[k, b, first:]
                    )
            for place in range(len(weights)):
                filled += weights[place] > 0
            usual = filled / len(design.rows)
            if usual < 1:
                share += max(between / whole - usual, 0.0) / (1 - usual)
    return share


@jit()
def add_jump(design: Design, x: Floats, y: Floats, column_rows: int) -> Design:
    """The design with a step and a change of slope at the clearest jump in the features, if any."""
    n, rank, starts = len(design.rows), len(design.shared), design.starts
    strata, places = np.empty(n, np.int64), np.empty(len(starts), np.int32)
    for s in range(len(design.depths)):
        strata[starts[s] : starts[s + 1]] = s
    across, within, scratch = np.empty(n, np.int32), np.empty(n, np.int32), np.empty((4, n))
    best, number, row, first, last = EVIDENCE, -1, 0, 0, n
    for k in range(len(design.scores)):
        _sort_by_score(design.scores[k, :n], column_rows, across)
        sort_by_digit(strata, 0, WHOLE, across, places, within)
        _local_growth(design, within, scratch[0])
        # A step spans all strata, or lies within one.
        for s in range(-1, len(design.depths) if len(design.depths) > 1 else 0):
            a, b, order = (0, n, across) if s < 0 else (starts[s], starts[s + 1], within)
            if b - a < FEWEST_ROWS:
                continue
            evidence, at = _clearest(design.shared, design.scores[k], order, a, b, x, y, scratch)
            if evidence > best:
                best, number, row, first, last = evidence, k, at, a, b
    if number < 0:
        return design
    shared, scores = new_vectors(rank + 2, n), design.scores[number]
    for k in range(rank):
        copy(design.shared[k], shared[k])
    for i in range(n):
        shared[rank, i] = first <= i < last and scores[i] >= scores[row]
        shared[rank + 1, i] = shared[rank, i] * (scores[i] - scores[row])
    return with_shared(design, shared, rank)


@jit()
def _sort_by_score(scores: Floats, column_rows: int, order: Ints) -> None:
    """Distinct normal scores of a column of n rows are over 2 / n apart, so one pass sorts them."""
    n, reach = len(scores), 0.0
    keys, positions = np.empty(n, np.int64), np.empty(n, np.int32)
    for score in scores:
        reach = max(reach, abs(score))
    for i in range(n):
        keys[i], positions[i] = int((scores[i] + reach) * column_rows / 2), i
    starts = np.empty(int(reach * column_rows) + 2, np.int32)
    sort_by_digit(keys, 0, WHOLE, positions, starts, order)


@kernel
def _local_growth(design: Design, order: Ints, growth: Floats) -> None:
    """What each row, joining a step in turn, adds to what the local functions leave of it."""
    growth[:] = 1.0
    for s in range(len(design.depths)):
        for k in range(design.depths[s]):
            total, vector = 0.0, design.local[k, LANES * s :]
            for i in order[design.starts[s] : design.starts[s + 1]]:
                value = vector[np.uint32(i)]
                growth[np.uint32(i)] -= value * (2 * total + value)
                total += value


@kernel
def _clearest(
    shared: Floats,
    scores: Floats,
    order: Ints,
    a: int,
    b: int,
    x: Floats,
    y: Floats,
    scratch: Floats,
) -> tuple[float, int]:
    """The evidence of the best step among rows a to b, and the first row past its threshold.

    A step's product with a vector is a running sum of that vector, in order of the scores. Row 0
    of ``scratch`` holds the `_local_growth`.
    """
    rows, growth, left, total = order[a:b], scratch[0], scratch[1], 0.0
    for t in range(len(rows)):
        total += growth[np.uint32(rows[t])]
        left[t] = total
    for k in range(0, len(shared), 2):  # Two sums at once take no longer than one.
        p, q, paired = shared[k], shared[min(k + 1, len(shared) - 1)], 1.0 * (k + 1 < len(shared))
        p_sum = q_sum = 0.0
        for t in range(len(rows)):
            p_sum, q_sum = p_sum + p[np.uint32(rows[t])], q_sum + q[np.uint32(rows[t])]
            left[t] -= p_sum * p_sum + paired * q_sum * q_sum
    of_x, of_y, best, row = scratch[2], scratch[3], 0.0, 0
    _largest_squares(x, rows, a, b, of_x)
    _largest_squares(y, rows, a, b, of_y)
    for t in range(len(rows) - 1):
        squares = of_x[t] + of_y[t]
        if (
            squares > best * left[t]
            and left[t] > LEAST_LEFT
            and scores[rows[t]] < scores[rows[t + 1]]
        ):
            best, row = squares / left[t], rows[t + 1]
    return best, row


@kernel
def _largest_squares(vectors: Floats, rows: Ints, a: int, b: int, largest: Floats) -> None:
    """The largest squared running sum among the vectors, each over its variance in a row.

    That is at least the whole vector's, or any misfit where rows hardly vary would be a jump.
    """
    largest[: len(rows)] = 0.0
    for k in range(len(vectors)):
        vector, own, total = vectors[k, : len(largest)], vectors[k, a:b], 0.0
        variance = max(dot(own, own) / len(own), dot(vector, vector) / len(vector))
        for i in range(len(own)):
            variance = max(variance, PEAK_SHARE * own[i] * own[i])
        precision = 1 / variance
        for t in range(len(rows)):
            total += vector[np.uint32(rows[t])]
            largest[t] = max(largest[t], total * total * precision)
