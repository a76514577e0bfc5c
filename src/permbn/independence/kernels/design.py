"""The functions of the given variables that the mixed test removes from X and Y.

Rows are sorted by stratum, so a function that each stratum has for itself costs one pass over the
rows, however many strata there are. Vectors are padded with zeros to whole lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import jit, kernel, vectorised
from permbn.numerics.simd import LANES, Lanes, full, load, store, total
from permbn.numerics.sorting import WHOLE, sort_by_digit
from permbn.numerics.splines import fill_spline
from permbn.numerics.vectors import ROUNDING, add_scaled, add_squares, copy, dot, multiply

VALUES, SCORES = range(2)
# A stratum has its own slopes, and its own bends, with more than these rows for each given number.
ROWS_PER_SLOPE, ROWS_PER_BEND = 10, 20
# The bins of jumps.py cover the normal scores from -4 to 4.
BINS, BINS_PER_SCORE, LARGE_STRATUM = 64, 8, 60


class MixedColumns(NamedTuple):
    """A data set as the mixed test reads it.

    Attributes:
        codes, sizes: each column's codes and its number of levels, which is 1 for numbers.
        places: where ``scales`` holds a column of numbers or of ordered labels; otherwise -1.
        scales: ``scales[place, VALUES]`` and ``scales[place, SCORES]``, its normal scores. Both
            have a median of 0.
        knots, knot_counts: each column's knots. One that has none is conditioned on by strata.
    """

    codes: Codes
    sizes: Ints
    places: Ints
    scales: Floats
    knots: Floats
    knot_counts: Ints


class Design(NamedTuple):
    """An orthonormal basis of the functions, on ``rows``.

    Stratum s runs from ``starts[s]`` to ``starts[s + 1]``. Its own functions are that part of the
    first ``depths[s]`` rows of ``local[:, LANES * s :]``, so no vector of lanes holds two strata.
    Those of ``shared`` span all strata.

    For each given number, ``scores`` has the rows' normal scores and ``bins`` their bins: a block
    of bins for all the small strata, and one for each large stratum. ``bin_weights`` has one over
    the square root of each bin's rows, or else 0.
    """

    rows: Ints
    starts: Ints
    depths: Ints
    local: Floats
    shared: Floats
    scores: Floats
    bins: Ints
    bin_weights: Floats


@jit()
def new_vectors(count: int, n: int) -> Floats:
    """Room for vectors of n rows, as `aligned` makes it. Only the padding is filled."""
    width = n + -n % LANES
    memory = np.empty(count * width + LANES)
    first = -np.int64(memory.ctypes.data) // 8 % LANES
    vectors = memory[first : first + count * width].reshape(count, width)
    for k in range(count if n < width else 0):
        store(vectors, (k, width - LANES), 0.0)
    return vectors


@jit()
def new_design(columns: MixedColumns, given: Ints, rows: Ints) -> Design:
    """The design for these complete rows."""
    rows, starts = _stratify(columns, given, rows)
    numbers, count = np.empty(len(given), np.int32), 0
    for variable in given:
        numbers[count] = variable
        count += columns.knot_counts[variable] > 0
    numbers, n = numbers[:count], len(rows)
    # A value far beyond the knots is split in two, so that it cannot swamp the other rows.
    near, far, scores = new_vectors(count, n), new_vectors(count, n), new_vectors(count, n)
    for k in range(count):
        scales, knots = columns.scales[columns.places[numbers[k]]], columns.knots[numbers[k]]
        low, high = knots[0], knots[columns.knot_counts[numbers[k]] - 1]
        for i in range(n):
            value, scores[k, i] = scales[VALUES, rows[i]], scales[SCORES, rows[i]]
            near[k, i] = min(max(value, 2 * low - high), 2 * high - low)
            far[k, i] = value - near[k, i]
    depths, local = _local_functions(starts, near, scores)
    shared = _shared_functions(columns, numbers, near, far, scores, n, n - len(depths))
    design = Design(rows, starts, depths, local, shared[:0], scores, *_bin_rows(starts, scores))
    return with_shared(design, shared, 0)


@jit()
def with_shared(design: Design, shared: Floats, rank: int) -> Design:
    """The design with ``shared`` made orthonormal. Its first ``rank`` are the design's already."""
    rank += orthonormalise(design, shared[rank:], np.empty(len(shared)))
    rows, starts, depths, local, _, scores, bins, bin_weights = design
    return Design(rows, starts, depths, local, shared[:rank], scores, bins, bin_weights)


@jit()
def _bin_rows(starts: Ints, scores: Floats) -> tuple[Ints, Floats]:
    count, n, large = len(scores), starts[-1], 0
    bins = np.empty((count, n), np.int32)
    for s in range(len(starts) - 1):
        a, b, first = starts[s], starts[s + 1], 0
        if LARGE_STRATUM <= b - a < n:
            large += 1
            first = large * BINS
        for k in range(count):
            own, values = bins[k, a:b], scores[k, a:b]
            for i in range(b - a):
                place = min(max(values[i] * BINS_PER_SCORE + BINS / 2, 0.0), BINS - 1.0)
                own[i] = first + np.int32(place)
    weights, ones = np.zeros((count, (large + 1 + (large > 0)) * BINS)), np.full(n, 1.0)
    for k in range(count):
        counts = weights[k]
        tally(bins[k], ones, counts)
        for place in range(len(counts)):
            counts[place] = 1 / math.sqrt(counts[place]) if counts[place] else 0.0
    return bins, weights


@kernel
def tally(bins: Ints, vector: Floats, sums: Floats) -> None:
    """Add the rows to their bins. If strata have their own, a last block of bins pools them."""
    for i in range(len(bins)):
        sums[np.uint32(bins[i])] += vector[i]
    for first in range(0, len(sums) - BINS, BINS):
        add_scaled(sums[first : first + BINS], 1.0, sums[-BINS:])


@jit()
def _stratify(columns: MixedColumns, given: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The rows in order of the given labels, by a radix sort, and where each stratum starts."""
    n = len(rows)
    for variable in given:
        if columns.sizes[variable] > 1:
            places, ordered = np.empty(columns.sizes[variable] + 1, np.int32), np.empty(n, np.int32)
            sort_by_digit(columns.codes[variable], 0, WHOLE, rows, places, ordered)
            rows = ordered
    starts, strata = np.zeros(n + 1, np.int32), 1
    for variable in given:
        if columns.sizes[variable] > 1:
            codes = columns.codes[variable]
            for i in range(1, n):
                starts[i] |= codes[rows[i]] != codes[rows[i - 1]]
    for i in range(1, n):
        if starts[i]:
            starts[strata] = i
            strata += 1
    starts[strata] = n
    return rows, starts[: strata + 1]


@jit()
def _local_functions(starts: Ints, values: Floats, scores: Floats) -> tuple[Ints, Floats]:
    """Each stratum's constant and, if it has rows enough, its slopes and its bends."""
    strata = len(starts) - 1
    count = len(values) if strata > 1 else 0
    depths, local = (
        np.zeros(strata, np.int32),
        new_vectors(1 + 2 * count, starts[-1] + LANES * strata),
    )
    local.fill(0.0)
    for s in range(strata):
        a, b, shift = starts[s], starts[s + 1], LANES * s
        tiers = int(b - a > ROWS_PER_SLOPE * count) + int(b - a > ROWS_PER_BEND * count)
        for k in range(1 + tiers * count):
            own = local[depths[s], shift + a : shift + b]
            if k == 0:
                own[:] = 1.0
            elif k <= count:
                copy(values[k - 1, a:b], own)
            else:
                multiply(scores[k - 1 - count, a:b], scores[k - 1 - count, a:b], own)
            before = dot(own, own)
            for earlier in range(depths[s]):
                remove_one(local[earlier, shift + a : shift + b], own)
            depths[s] += normalise(own, ROUNDING**2 * before) > 0
    return depths, local


@jit()
def _shared_functions(
    columns: MixedColumns,
    numbers: Ints,
    near: Floats,
    far: Floats,
    scores: Floats,
    n: int,
    spare: int,
) -> Floats:
    """Lines, then curves, then products, while they take at most half of the ``spare`` rows."""
    count = len(near)
    curves, products = 0, 3 * count * (count - 1) // 2
    for variable in numbers:
        curves += columns.knot_counts[variable] - 1
    if 2 * (count + curves + products) > spare:
        products = 0
    if 2 * (count + curves) > spare:
        curves = 0
    shared, at = new_vectors(2 * count + curves + products, n), 0
    for k in range(count):
        copy(near[k], shared[at])
        copy(far[k], shared[at + 1])
        at += 1 + (dot(far[k], far[k]) > 0)
        if curves:
            knots = columns.knots[numbers[k], : columns.knot_counts[numbers[k]]]
            copy(scores[k], shared[at])
            fill_spline(near[k, :n], knots, shared[at + 1 :])
            at += len(knots) - 1
        for other in range(k if products else 0):
            multiply(scores[k], scores[other], shared[at])
            multiply(shared[at], scores[k], shared[at + 1])
            multiply(shared[at], scores[other], shared[at + 2])
            at += 3
    return shared[:at]


@kernel
def project(design: Design, vectors: Floats) -> None:
    """Leave in ``vectors`` what the design does not explain."""
    starts = design.starts
    for j in range(0, len(vectors), 2):
        for s in range(len(design.depths)):
            own = design.local[: design.depths[s]]
            _remove(own, LANES * s, starts[s], starts[s + 1], vectors, j, False)
        _remove(design.shared, 0, 0, vectors.shape[1], vectors, j, False)


@kernel
def coordinates(design: Design, vector: Floats, out: Floats) -> int:
    """Fill in the vector's products with the design's functions, and return their number."""
    at = len(design.shared)
    for k in range(at):
        out[k] = dot(design.shared[k], vector)
    for s in range(len(design.depths)):
        a, b = design.starts[s], design.starts[s + 1]
        for k in range(design.depths[s]):
            out[at], at = dot(vector[a:b], design.local[k, LANES * s + a :]), at + 1
    return at


@kernel
def orthonormalise(design: Design, vectors: Floats, shares: Floats) -> int:
    """Put first an orthonormal basis of what the design leaves of ``vectors``; return its size.

    ``shares`` gets the share of each one's sum of squares that was left.
    """
    for k in range(len(vectors)):
        shares[k] = dot(vectors[k], vectors[k])
    project(design, vectors)
    rank = removed = 0
    for k in range(len(vectors)):
        if k % 2 == 0:
            _remove(vectors[:rank], 0, 0, vectors.shape[1], vectors, k, True)
            removed = rank
        elif removed < rank:
            remove_one(vectors[removed], vectors[k])
        if rank < k:
            copy(vectors[k], vectors[rank])
        left = normalise(vectors[rank], ROUNDING**2 * shares[k])
        if left > 0:
            shares[rank], rank = left / shares[k], rank + 1
    return rank


@vectorised
def unexplained(design: Design, shares: Floats) -> int:
    """Fill in one minus each row's leverage, and return the degrees of freedom that are left."""
    shares[:] = 1.0
    spare = len(design.rows) - len(design.shared)
    for s in range(len(design.depths)):
        a, b = design.starts[s], design.starts[s + 1]
        spare -= design.depths[s]
        for k in range(design.depths[s]):
            add_squares(design.local[k, LANES * s + a :], -1.0, shares[a:b])
    for k in range(len(design.shared)):
        add_squares(design.shared[k], -1.0, shares)
    return spare


@kernel
def _remove(
    basis: Floats, shift: int, start: int, stop: int, vectors: Floats, j: int, askew: bool
) -> None:
    """Project orthonormal rows out of vector j and the next, if there is one.

    The rows are 0 outside of start..stop, and lie ``shift`` further on. Memory sets the pace, so
    three rows meet both vectors in one pass. Rounding leaves the rows slightly ``askew``. Where
    the vectors join the basis, that must be allowed for, or it grows from one spline to the next.
    """
    whole, other = len(basis) - len(basis) % 3, min(j + 1, len(vectors) - 1)
    for k in range(0, whole, 3):
        px = qx = rx = py = qy = ry = pq = pr = qr = full(0.0)
        for i in range(start - start % LANES, stop, LANES):
            p, q, r = _three(basis, k, shift + i)
            x, y = load(vectors, (j, i)), load(vectors, (other, i))
            px, qx, rx = px + p * x, qx + q * x, rx + r * x
            py, qy, ry = py + p * y, qy + q * y, ry + r * y
            if askew:
                pq, pr, qr = pq + p * q, pr + p * r, qr + q * r
        px, py = full(total(px)), full(total(py))
        qx, qy = full(total(qx - px * pq)), full(total(qy - py * pq))
        rx, ry = full(total(rx - px * pr - qx * qr)), full(total(ry - py * pr - qy * qr))
        for i in range(start - start % LANES, stop, LANES):
            p, q, r = _three(basis, k, shift + i)
            x, y = load(vectors, (j, i)), load(vectors, (other, i))
            store(vectors, (j, i), x - px * p - qx * q - rx * r)
            store(vectors, (other, i), y - py * p - qy * q - ry * r)
    for k in range(whole, len(basis)):
        for own in range(j, other + 1):
            remove_one(basis[k, shift + start : shift + stop], vectors[own, start:stop])


@kernel
def _three(basis: Floats, k: int, at: int) -> tuple[Lanes, Lanes, Lanes]:
    return load(basis, (k, at)), load(basis, (k + 1, at)), load(basis, (k + 2, at))


@vectorised
def remove_one(unit: Floats, vector: Floats) -> None:
    """Project out one vector of length 1."""
    add_scaled(unit, -dot(unit, vector), vector)


@vectorised
def normalise(vector: Floats, least: float) -> float:
    """Scale to length 1, and return the sum of squares. If that is at most ``least``, return 0."""
    after = dot(vector, vector)
    if after <= least:
        return 0.0
    factor = 1 / math.sqrt(after)
    for i in range(len(vector)):
        vector[i] *= factor
    return after
