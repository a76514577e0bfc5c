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
_STEPS, _WIDTHS, _SIZE = 20, np.resize(WIDTHS, LANES), OWN_TERMS + MAX_SPREAD_TERMS


class Spread(NamedTuple):
    """The ``weights`` of the log size, and the room to fit them.

    Attributes:
        rows: the design, and after it the logs, the divided residuals and their pulls.
    """

    weights: Floats
    rows: Floats
    terms: Ints
    system: Floats
    factor: Floats
    step: Floats

    @classmethod
    def empty(cls, rows: int) -> "Spread":
        terms, step = np.arange(_SIZE, dtype=np.int32), np.empty((1, _SIZE + 4))
        return cls(np.zeros(_SIZE), aligned(_SIZE + 3, rows), terms, *room_for(_SIZE), step)


def spread_terms(means: Floats, terms: Floats) -> Floats:
    """A constant, four bounded functions of the standardised ``means``, and the parents' terms."""
    held, squashed = means.clip(-3, 3), 2 * means / np.hypot(1, means)
    own = np.ones(len(means)), held, abs(held), squashed, abs(squashed)
    return np.vstack([*own, PARENT_SIZE * terms])


@kernel
def fill_terms(
    means: Floats, included: Floats, matrix: Floats, gram: Floats, terms: Ints, spread: Spread
) -> tuple[float, float]:
    """Fill in `spread_terms` and their products. Returns the means' centre and scale.

    ``gram`` has the products of the matrix's included rows, or is empty.
    """
    design, size = spread.rows, OWN_TERMS + len(terms)
    rows = sums = squares = full(0.0)
    for i in range(0, len(means), LANES):
        mean = load(means, i)
        rows, sums, squares = rows + load(included, i), sums + mean, squares + mean * mean
    centre = total(sums) / total(rows)
    scale = math.sqrt(max(total(squares) / total(rows) - centre * centre, 1e-12))
    for i in range(0, len(means), LANES):
        one = load(included, i)
        mean = (load(means, i) - centre) * (1 / scale) * one
        held, squashed = minimum(maximum(mean, -3.0), 3.0), 2 * mean / sqrt(1 + mean * mean)
        store(design, (0, i), one)
        store(design, (1, i), held)
        store(design, (2, i), absolute(held))
        store(design, (3, i), squashed)
        store(design, (4, i), absolute(squashed))
        for t in range(len(terms)):
            store(design, (OWN_TERMS + t, i), load(matrix, (terms[t], i)) * one * PARENT_SIZE)
    unknown = OWN_TERMS if len(gram) else size
    products(design, spread.terms, unknown, size, included, 0, len(means), spread.system)
    for i in range(unknown, size):
        for j in range(i, size):
            known = gram[terms[i - OWN_TERMS], terms[j - OWN_TERMS]]
            spread.system[i, j] = known * (PARENT_SIZE * PARENT_SIZE)
    return centre, scale


@kernel
def fit_spread(residuals: Floats, unit: float, spread: Spread, size: int) -> float:
    """After `fill_terms`, divide the residuals by their fitted sizes, if the evidence favours it.

    Returns what that adds to their log density: its log Jacobian, less the price of the weights.
    Those are all 0 if nothing was divided. ``unit`` is the residuals' scale under Student's t.
    """
    weights, design, terms, system, factor, step = spread
    stop, widths = len(residuals), load(_WIDTHS, 0)
    included, logs, divided, pulls = design[0], design[-3], design[-2, :stop], design[-1]
    for i in range(size):
        weights[i] = 0.0
        for j in range(i, size):
            system[i, j] *= _INFORMATION
    start = 0.0
    for steps in range(_STEPS):
        combine(design, terms, size if steps else 0, weights, 0, stop, logs)
        shrunk = full(0.0)
        for i in range(0, stop, LANES):
            store(divided, i, load(residuals, i) * exp(0 - load(logs, i)))
            shrunk += load(logs, i)
        height = student_likelihood(divided, included, unit, pulls)
        start = start if steps else height
        products(design, terms, 1, size, pulls, 0, stop, step)
        for t in range(size):
            system[t, size] = step[0, t]
        evidence, promised = laplace(system, size, weights, widths, factor)
        # Most noise has one size, and the first step shows it.
        if lane(promised, 2) < (0.1 if steps else 3.0) or steps == _STEPS - 1:
            break
        newton_step(factor, size, 2, weights, step[0])
        for t in range(size):
            weights[t] += step[0, t]
    # The constant is paid for already.
    gain = log_mean(evidence + log(1 + widths * system[0, 0]) / 2, len(WIDTHS)) - total(shrunk)
    if steps and gain + height >= start:
        for i in range(0, stop, LANES):
            store(residuals, i, load(divided, i))
        return float(gain)
    for t in range(size):
        weights[t] = 0.0
    return 0.0
