"""Noise whose size varies: its log is linear in some terms, and it is fitted as Student's t.

Under normal noise a few large residuals would pass for a change of size.
"""

import math

import numpy as np

from permbn.nodes.likelihoods.student import student_likelihood, student_scale
from permbn.numerics.arrays import Floats, Ints, Positions
from permbn.numerics.compiled import jit
from permbn.numerics.ridge import factorise, integrate, solve
from permbn.numerics.vectors import add_scaled, dot, exp, gather, log_mean

#: The prior variances of a weight. The mode is found under the last.
WIDTHS = np.array([0.003, 0.03, 0.3])
#: The constant, and the functions of the fitted mean.
OWN_TERMS = 5
#: The parents' terms have this much of the prior's standard deviation.
PARENT_SIZE = 0.5
# What a row tells of the log of its scale.
_INFORMATION = 8 / 7
_STEPS = 20


@jit()
def spread_terms(means: Floats, matrix: Floats, terms: Positions, rows: Ints) -> Floats:
    """A constant, four bounded functions of the standardised ``means``, and ``matrix[terms]``."""
    design = np.empty((OWN_TERMS + len(terms), len(rows)))
    for i in range(len(rows)):
        held, squashed = min(max(means[i], -3.0), 3.0), means[i] / math.sqrt(1 + means[i] ** 2)
        design[0, i], design[1, i], design[2, i] = 1.0, held, abs(held)
        design[3, i], design[4, i] = 2 * squashed, 2 * abs(squashed)
    for t in range(len(terms)):
        own = design[OWN_TERMS + t]
        gather(matrix[terms[t]], rows, own)
        for i in range(len(rows)):
            own[i] *= PARENT_SIZE
    return design


@jit()
def fit_spread(residuals: Floats, design: Floats) -> tuple[float, Floats]:
    """Divide the residuals, in place, by their fitted sizes, if the evidence favours that.

    Returns:
        What that adds to their log density: its log Jacobian, less the price of the weights.
        And the weights of the log size, which are all 0 if nothing was divided.
    """
    size, rows = design.shape
    weights, step, evidence = np.zeros(size), np.empty(size), np.empty(len(WIDTHS))
    system, factor = np.empty((size + 1, size + 1)), np.empty((size + 1, size + 1))
    logs, pulls = np.zeros(rows), np.empty(rows)
    for i in range(size):
        for j in range(i + 1):
            system[i, j] = _INFORMATION * dot(design[i], design[j])
    unit = student_scale(residuals, 0.0)
    start = height = student_likelihood(residuals, unit, logs, pulls)
    for steps in range(_STEPS):
        for t in range(size):
            system[size, t] = dot(pulls, design[t]) - weights[t] / WIDTHS[-1]
        promised = factorise(system, WIDTHS[-1], factor)[0]
        # Most noise has one size, and the first step shows it.
        if promised < (0.1 if steps else 3.0) or steps == _STEPS - 1:
            break
        solve(factor, step)
        add_scaled(step, 1.0, weights)
        for t in range(size):
            add_scaled(design[t], step[t], logs)
        height = student_likelihood(residuals, unit, logs, pulls)
    add_scaled(weights, 1 / WIDTHS[-1], system[size, :size])
    integrate(system, weights, height, WIDTHS, factor, evidence)
    for k in range(len(WIDTHS)):
        evidence[k] += math.log(1 + WIDTHS[k] * system[0, 0]) / 2  # The constant is paid for.
    if not steps or log_mean(evidence) < start:
        return 0.0, np.zeros(size)
    for i in range(rows):
        residuals[i] *= exp(-logs[i])
    return log_mean(evidence) - height - dot(logs, design[0]), weights
