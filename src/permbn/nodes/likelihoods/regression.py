"""A number's regression under normal noise, whose marginal likelihood is exact.

Weights are normal. The noise's variance is inverse gamma, of shape 1 and scale 1 / (1 + width), as
a wider effect leaves less of a standardised variable.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.numerics.arrays import Floats, Ints, Positions
from permbn.numerics.compiled import jit, kernel, vectorised
from permbn.numerics.ridge import factorise, solve
from permbn.numerics.vectors import add_scaled, dot, gather, log_mean

#: The prior variances of a weight, in units of the noise's: from a faint effect to a formula.
WIDTHS = np.geomspace(0.02, 1e5, 8)


class Layout(NamedTuple):
    """Where a matrix of terms has a regression.

    Attributes:
        terms, sizes: its terms, and last its outcome; and by how much each is multiplied.
        rows, starts: stratum s has ``rows[starts[s] : starts[s + 1]]``.
    """

    terms: Positions
    sizes: Floats
    rows: Ints
    starts: Ints


class Lines(NamedTuple):
    """The evidence over all widths, and each stratum's regression at the likeliest ``width``.

    Attributes:
        weights, deviations: by stratum, the line and the standard deviation of its noise.
        factors: by stratum, the Cholesky factor of the normal equations.
    """

    evidence: float
    width: float
    weights: Floats
    deviations: Floats
    factors: Floats


@jit()
def regress(matrix: Floats, gram: Floats, layout: Layout) -> Lines:
    """Fit each stratum's line. ``gram`` has the products of terms over all the rows."""
    terms, sizes, rows, starts = layout
    size, strata = len(terms), len(starts) - 1
    systems, factors = np.empty((strata, size, size)), np.empty((strata, size, size))
    whole = strata == 1 and len(rows) == matrix.shape[1]
    values, evidence = np.empty((size, 0 if whole else len(rows))), np.zeros(len(WIDTHS))
    for s in range(strata):
        own = rows[starts[s] : starts[s + 1]]
        for i in range(size):
            if not whole:
                gather(matrix[terms[i]], own, values[i])
            for j in range(i + 1):
                systems[s, i, j] = (sizes[i] * sizes[j]) * (
                    gram[terms[i], terms[j]] if whole else dot(values[i, : len(own)], values[j])
                )
        for k in range(len(WIDTHS)):
            evidence[k] += _fit(systems[s], len(own), WIDTHS[k], factors[s])[0]
    best = 0
    for k in range(len(WIDTHS)):
        best = k if evidence[k] > evidence[best] else best
    weights, deviations = np.empty((strata, size - 1)), np.empty(strata)
    for s in range(strata):
        deviations[s] = _fit(systems[s], starts[s + 1] - starts[s], WIDTHS[best], factors[s])[1]
        solve(factors[s], weights[s])
    return Lines(log_mean(evidence), WIDTHS[best], weights, deviations, factors)


@kernel
def _fit(system: Floats, rows: int, width: float, factor: Floats) -> tuple[float, float]:
    """The log marginal likelihood, and the noise's expected standard deviation."""
    explained, log_determinant = factorise(system, width, factor)
    half, scale = rows / 2, 1 / (1 + width)
    after = scale + max(system[-1, -1] - explained, 0.0) / 2
    constant = math.lgamma(1 + half) - half * math.log(2 * math.pi) + math.log(scale)
    return constant - (1 + half) * math.log(after) - log_determinant / 2, math.sqrt(after / half)


@vectorised
def predict(design: Floats, starts: Ints, lines: Lines, means: Floats, residuals: Floats) -> None:
    """Fill in each row's mean, and its residual in units of its stratum's noise.

    ``design[term, row]`` has the rows in order of stratum, and the outcome last.
    """
    means[:] = 0.0
    for s in range(len(starts) - 1):
        a, b = starts[s], starts[s + 1]
        mean, outcome, own, unit = means[a:b], design[-1, a:b], residuals[a:b], lines.deviations[s]
        for t in range(len(design) - 1):
            add_scaled(design[t, a:b], lines.weights[s, t], mean)
        for i in range(len(own)):
            own[i] = (outcome[i] - mean[i]) / unit
