"""Noise whose size varies: its log is linear in some terms, and it is fitted as Student's t.

Under normal noise a few large residuals would pass for a change of size.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.student import student_likelihood
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.ridge import combine, laplace, newton_step, products, room_for
from permbn.numerics.simd import (
    LANES,
    absolute,
    aligned,
    exp,
    full,
    lane,
    load,
    log,
    log_mean,
    maximum,
    minimum,
    sqrt,
    store,
    total,
)

#: The prior variances of a weight. The mode is found under the last.
WIDTHS = (0.003, 0.03, 0.3)
#: The constant, and the functions of the fitted mean.
OWN_TERMS = 5
#: The size of the noise depends on no more than this many of the parents' terms.
MAX_SPREAD_TERMS = 32
#: The parents' terms have this much of the prior's standard deviation.
PARENT_SIZE = 0.5
# What a row tells of the log of its scale.
_INFORMATION = 8 / 7
# The rows whose terms are made at a time, so that they stay in the cache.
_BLOCK = 1024
_STEPS, _WIDTHS, _SIZE = 20, np.resize(WIDTHS, LANES), OWN_TERMS + MAX_SPREAD_TERMS


class Spread(NamedTuple):
    """The ``weights`` of the log size, and the room to fit them.

    Attributes:
        rows: a block of the design, and after it that block's logs and pulls.
        divided: the residuals over their sizes.
    """

    weights: Floats
    rows: Floats
    divided: Floats
    terms: Ints
    system: Floats
    factor: Floats
    step: Floats

    @classmethod
    def empty(cls, rows: int) -> "Spread":
        block, divided = aligned(_SIZE + 2, _BLOCK), aligned(1, rows)[0]
        terms, step = np.arange(_SIZE, dtype=np.int32), np.empty((_SIZE, _SIZE + 4))
        return cls(np.zeros(_SIZE), block, divided, terms, *room_for(_SIZE), step)


class Sizers(NamedTuple):
    """What the size of the noise may depend on: the ``means``, and the rows ``matrix[terms]``.

    ``gram`` has the products of the matrix's ``included`` rows, or is empty.
    """

    means: Floats
    centre: float
    scale: float
    included: Floats
    matrix: Floats
    gram: Floats
    terms: Ints


def spread_terms(means: Floats, terms: Floats) -> Floats:
    """A constant, four bounded functions of the standardised ``means``, and the parents' terms."""
    held, squashed = means.clip(-3, 3), 2 * means / np.hypot(1, means)
    own = np.ones(len(means)), held, abs(held), squashed, abs(squashed)
    return np.vstack([*own, PARENT_SIZE * terms])


@kernel
def centre_and_scale(means: Floats, included: Floats) -> tuple[float, float]:
    rows = sums = squares = full(0.0)
    for i in range(0, len(means), LANES):
        mean = load(means, i)
        rows, sums, squares = rows + load(included, i), sums + mean, squares + mean * mean
    centre = total(sums) / total(rows)
    return centre, math.sqrt(max(total(squares) / total(rows) - centre * centre, 1e-12))


@kernel
def _fill_terms(sizers: Sizers, start: int, stop: int, design: Floats) -> None:
    """Fill in `spread_terms`, for these rows."""
    means, centre, scale, included, matrix, _, terms = sizers
    for i in range(0, stop - start, LANES):
        one = load(included, start + i)
        mean = (load(means, start + i) - centre) * (1 / scale) * one
        held, squashed = minimum(maximum(mean, -3.0), 3.0), 2 * mean / sqrt(1 + mean * mean)
        store(design, (0, i), one)
        store(design, (1, i), held)
        store(design, (2, i), absolute(held))
        store(design, (3, i), squashed)
        store(design, (4, i), absolute(squashed))
    for t in range(len(terms)):
        for i in range(0, stop - start, LANES):
            own = load(matrix, (terms[t], start + i)) * load(design, (0, i))
            store(design, (OWN_TERMS + t, i), own * PARENT_SIZE)


@kernel
def _add_up(
    residuals: Floats, unit: float, sizers: Sizers, spread: Spread, first: bool
) -> tuple[float, float]:
    """Divide the residuals, and fill in the gradient. The ``first`` step fills in the Hessian too.

    Returns the log likelihood of the divided residuals, and the sum of the logs of their sizes.
    """
    weights, design, divided, terms, system, _, sums = spread
    size, logs, pulls = OWN_TERMS + len(sizers.terms), design[-2], design[-1]
    unknown, height, shrunk = OWN_TERMS if len(sizers.gram) else size, 0.0, full(0.0)
    for i in range(size):
        for j in range(i if first else size, size + 1):
            system[i, j] = 0.0
            if unknown <= i and j < size:
                known = sizers.gram[sizers.terms[i - OWN_TERMS], sizers.terms[j - OWN_TERMS]]
                system[i, j] = known * (PARENT_SIZE * PARENT_SIZE) * _INFORMATION
    for start in range(0, len(residuals), _BLOCK):
        rows = min(_BLOCK, len(residuals) - start)
        if first or rows < len(residuals):
            _fill_terms(sizers, start, start + rows, design)
        if first:
            products(design, terms, unknown, size, design[0], 0, rows, sums)
            for i in range(unknown):
                for j in range(i, size):
                    system[i, j] += sums[i, j] * _INFORMATION
        else:
            combine(design, terms, size, weights, 0, rows, logs)
            for i in range(0, rows, LANES):
                store(divided, start + i, load(residuals, start + i) * exp(0 - load(logs, i)))
                shrunk += load(logs, i)
        own = residuals if first else divided
        height += student_likelihood(own[start : start + rows], design[0], unit, pulls)
        products(design, terms, 1, size, pulls, 0, rows, sums)
        for t in range(size):
            system[t, size] += sums[0, t]
    return height, total(shrunk)


@kernel
def fit_spread(residuals: Floats, unit: float, sizers: Sizers, spread: Spread) -> float:
    """Divide the residuals by their fitted sizes, if the evidence favours it.

    Returns what that adds to their log density: its log Jacobian, less the price of the weights.
    Those are all 0 if nothing was divided. ``unit`` is the residuals' scale under Student's t.
    """
    weights, _, divided, _, system, factor, step = spread
    size, widths, start = OWN_TERMS + len(sizers.terms), load(_WIDTHS, 0), 0.0
    for t in range(size):
        weights[t] = 0.0
    for steps in range(_STEPS):
        height, shrunk = _add_up(residuals, unit, sizers, spread, steps == 0)
        start = start if steps else height
        evidence, promised = laplace(system, size, weights, widths, factor)
        # Most noise has one size, and the first step shows it.
        if lane(promised, 2) < (0.1 if steps else 3.0) or steps == _STEPS - 1:
            break
        newton_step(factor, size, 2, weights, step[0])
        for t in range(size):
            weights[t] += step[0, t]
    # The constant is paid for already.
    gain = log_mean(evidence + log(1 + widths * system[0, 0]) / 2, len(WIDTHS)) - shrunk
    if steps and gain + height >= start:
        for i in range(0, len(residuals), LANES):
            store(residuals, i, load(divided, i))
        return float(gain)
    for t in range(size):
        weights[t] = 0.0
    return 0.0
