"""Student's t with four degrees of freedom, under which a few large residuals sway no fit."""

import math

import numpy as np

from permbn.nodes.likelihoods.regression import Lines, predict
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import jit, vectorised
from permbn.numerics.ridge import replace_right_side, solve
from permbn.numerics.vectors import add_scaled, dot, exp, sum_of_logs

#: The log of the standard density at 0.
PEAK = math.log(3 / 8)
_STEPS = 4


@vectorised
def student_scale(values: Floats, centre: float) -> float:
    """The scale about a centre, by five steps of Kent and Tyler's iteration.

    The values have a variance of about 1, and the scale is at least a thousandth of that.
    """
    variance = 0.5
    for _ in range(5):
        total = squares = 0.0
        for i in range(len(values)):
            square = (values[i] - centre) ** 2
            weight = 1 / (4 * variance + square)
            total, squares = total + weight, squares + weight * square
        variance = max(squares / total, 1e-6)
    return math.sqrt(variance)


@vectorised
def student_centre(values: Floats, scale: float) -> float:
    """The centre, by three steps of reweighting from 0."""
    centre = 0.0
    for _ in range(3):
        total = moment = 0.0
        for i in range(len(values)):
            weight = 1 / (4 * scale * scale + (values[i] - centre) ** 2)
            total, moment = total + weight, moment + weight * values[i]
        centre = moment / total
    return centre


@vectorised
def student_likelihood(values: Floats, scale: float, logs: Floats, slopes: Floats) -> float:
    """The log likelihood about 0, where row i has ``scale`` times exp(``logs[i]``).

    ``slopes`` gets its derivative in each of the logs.
    """
    total = len(values) * (PEAK - math.log(scale))
    for i in range(len(values)):
        scaled = values[i] * exp(-logs[i]) / scale
        slopes[i] = min(1 + scaled * scaled / 4, 1e9)
        total -= logs[i]
    total -= 2.5 * sum_of_logs(slopes)
    for i in range(len(values)):
        slopes[i] = 4 - 5 / slopes[i]
    return total


@jit()
def refit_lines(
    design: Floats, starts: Ints, lines: Lines, means: Floats, residuals: Floats
) -> None:
    """Move the weights of ``lines`` towards their mode under Student noise, and predict again.

    Least squares wastes most rows when tails are long, and a needless parent could mend its error.
    Each step of Fisher's scoring reuses the factors of least squares, and cannot overshoot.
    """
    pulls, step = np.empty(len(means)), np.empty(len(design) - 1)
    for _ in range(_STEPS):
        _pull(residuals, student_scale(residuals, 0.0), pulls)
        for s in range(len(starts) - 1):
            for t in range(len(step)):
                own = dot(pulls[starts[s] : starts[s + 1]], design[t, starts[s] :])
                step[t] = own * lines.deviations[s] - lines.weights[s, t] / lines.width
            replace_right_side(lines.factors[s], step)
            solve(lines.factors[s], step)
            add_scaled(step, 1.0, lines.weights[s])
        predict(design, starts, lines, means, residuals)


@vectorised
def _pull(residuals: Floats, scale: float, pulls: Floats) -> None:
    """The slope of each row's log likelihood in its mean, over the information in a row."""
    for i in range(len(residuals)):
        pulls[i] = 7 * residuals[i] / (4 + (residuals[i] / scale) ** 2)
