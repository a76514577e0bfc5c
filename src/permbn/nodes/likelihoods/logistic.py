"""The marginal likelihood of a label's multinomial logistic regression, by Laplace's method."""

from typing import NamedTuple

import numpy as np

from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.compiled import jit, vectorised
from permbn.numerics.ridge import factorise, integrate, solve
from permbn.numerics.vectors import ROUNDING, add_scaled, dot, exp, log_mean, multiply, sum_of_logs

#: The prior variances of a weight in log odds. The mode is found under the middle one.
WIDTHS = np.array([0.25, 2.0, 16.0])
_WIDTH = WIDTHS[1]
_NEWTON_STEPS = 30


class Model(NamedTuple):
    """A label and the terms that predict it. It has a weight for each contrast and term.

    Attributes:
        terms: ``[term, row]``.
        contrasts: ``[level, contrast]``: the log odds are a combination of these.
        scales: ``[contrast, term]`` multiplies each weight's prior standard deviation.
    """

    terms: Floats
    labels: Codes
    contrasts: Floats
    scales: Floats


@jit()
def fit_logistic(model: Model) -> tuple[float, Floats]:
    """The log marginal likelihood, averaged over `WIDTHS`, and the weights at the mode."""
    size, levels, rows = model.scales.size, len(model.contrasts), len(model.labels)
    weights, step, evidence = np.zeros(size), np.empty(size), np.empty(len(WIDTHS))
    system, factor = np.empty((size + 1, size + 1)), np.empty((size + 1, size + 1))
    chances, means, spare = np.empty((levels, rows)), np.empty((levels, rows)), np.empty((2, rows))
    height = _predict(model, weights, chances, spare)
    for steps in range(_NEWTON_STEPS):
        _slope(model, chances, means, spare[0], system[size])
        _curvature(model, chances, means, spare[0], system)
        add_scaled(weights, -1 / _WIDTH, system[size, :size])
        # The quadratic form of `integrate` takes the last step.
        if factorise(system, _WIDTH, factor)[0] < 0.1 or steps == _NEWTON_STEPS - 1:
            break
        solve(factor, step)
        add_scaled(step, 1.0, weights)
        before, height, share = height, _predict(model, weights, chances, spare), 1.0
        while height < before and share > ROUNDING:
            share /= 2
            add_scaled(step, -share, weights)
            height = _predict(model, weights, chances, spare)
    # Each prior replaces the one under which the mode was found.
    add_scaled(weights, 1 / _WIDTH, system[size, :size])
    height += dot(weights, weights) / (2 * _WIDTH)
    integrate(system, weights, height, WIDTHS, factor, evidence)
    return log_mean(evidence), weights


@vectorised
def _predict(model: Model, weights: Floats, chances: Floats, spare: Floats) -> float:
    """Fill in ``chances[level, row]``, and return the log of the likelihood times the prior."""
    terms, labels, contrasts, scales = model
    tops, totals, height = spare[0], spare[1], -dot(weights, weights) / (2 * _WIDTH)
    chances[0], tops[:], totals[:] = 0.0, 0.0, 0.0
    for level in range(1, len(chances)):
        odds = chances[level]  # Against the first level.
        odds[:] = 0.0
        for t in range(len(terms)):
            effect = 0.0
            for a in range(len(scales)):
                contrast = contrasts[level, a] - contrasts[0, a]
                effect += contrast * scales[a, t] * weights[a * len(terms) + t]
            add_scaled(terms[t], effect, odds)
        for row in range(len(labels)):
            tops[row] = max(tops[row], odds[row])
    for level in range(len(chances)):
        own = chances[level]
        for row in range(len(labels)):
            gap = own[row] - tops[row]
            height += gap if labels[row] == level else 0.0
            own[row] = exp(gap)
            totals[row] += own[row]
    for level in range(len(chances)):
        own = chances[level]
        for row in range(len(labels)):
            own[row] /= totals[row]
    return float(height - sum_of_logs(totals))


@vectorised
def _slope(model: Model, chances: Floats, means: Floats, errors: Floats, slope: Floats) -> None:
    """Fill in the log likelihood's gradient, and each contrast's expected value by row."""
    terms, labels, contrasts, scales = model
    for a in range(len(scales)):
        means[a] = 0.0
        for level in range(len(chances)):
            add_scaled(chances[level], contrasts[level, a], means[a])
        for row in range(len(labels)):
            errors[row] = contrasts[np.uint16(labels[row]), a] - means[a, row]
        for t in range(len(terms)):
            slope[a * len(terms) + t] = scales[a, t] * dot(errors, terms[t])


@vectorised
def _curvature(
    model: Model, chances: Floats, means: Floats, spread: Floats, system: Floats
) -> None:
    """Fill in minus the log likelihood's Hessian. Each pair of contrasts has a symmetric block."""
    terms, _, contrasts, scales = model
    count = len(terms)
    for a in range(len(scales)):
        for b in range(a + 1):
            multiply(means[a], means[b], spread)  # Becomes minus the covariance of a and b.
            for level in range(len(chances)):
                add_scaled(chances[level], -contrasts[level, a] * contrasts[level, b], spread)
            for top in range(0, count, 3):
                for left in range(0, top + 1, 3):
                    for k, total in enumerate(_tile(spread, terms, top, left)):
                        t, u = min(top + k // 3, count - 1), min(left + k % 3, count - 1)
                        system[a * count + t, b * count + u] = -total * scales[a, t] * scales[b, u]
                        system[a * count + u, b * count + t] = -total * scales[a, u] * scales[b, t]


@vectorised
def _tile(spread: Floats, terms: Floats, top: int, left: int) -> tuple[float, ...]:
    """Three by three entries of terms diag(spread) terms'. Nine at once need few reads of memory.

    The last term stands in for those past the end.
    """
    last = len(terms) - 1
    p, q, r = terms[top], terms[min(top + 1, last)], terms[min(top + 2, last)]
    x, y, z = terms[left], terms[min(left + 1, last)], terms[min(left + 2, last)]
    px = py = pz = qx = qy = qz = rx = ry = rz = 0.0
    for i in range(len(spread)):
        a, b, c = spread[i] * p[i], spread[i] * q[i], spread[i] * r[i]
        px, py, pz = px + a * x[i], py + a * y[i], pz + a * z[i]
        qx, qy, qz = qx + b * x[i], qy + b * y[i], qz + b * z[i]
        rx, ry, rz = rx + c * x[i], ry + c * y[i], rz + c * z[i]
    return px, py, pz, qx, qy, qz, rx, ry, rz
