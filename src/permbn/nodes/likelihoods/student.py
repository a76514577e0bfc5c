"""Student's t with four degrees of freedom, under which a few large residuals sway no fit.

Here and in the other fits of noise, ``included`` is 1 or 0 by row, and a residual is 0 where it is.
"""

import math

from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, full, load, log, store, total

#: The log of the standard density at 0.
PEAK = math.log(3 / 8)


@kernel
def student_scale(values: Floats, included: Floats, centre: float) -> float:
    """The scale about a centre, by five steps of Kent and Tyler's iteration.

    The values have a variance of about 1, and the scale is at least a thousandth of that.
    """
    variance = 0.5
    for _ in range(5):
        weights = squares = full(0.0)
        for i in range(0, len(values), LANES):
            gap = load(values, i) - centre
            weight = load(included, i) / (4 * variance + gap * gap)
            weights, squares = weights + weight, squares + weight * gap * gap
        variance = max(total(squares) / total(weights), 1e-6)
    return math.sqrt(variance)


@kernel
def student_centre(values: Floats, included: Floats, scale: float) -> float:
    """The centre, by three steps of reweighting from 0."""
    centre = 0.0
    for _ in range(3):
        weights = moments = full(0.0)
        for i in range(0, len(values), LANES):
            gap = load(values, i) - centre
            weight = load(included, i) / (4 * scale * scale + gap * gap)
            weights, moments = weights + weight, moments + weight * load(values, i)
        centre = total(moments) / total(weights)
    return centre


@kernel
def student_likelihood(values: Floats, included: Floats, scale: float, slopes: Floats) -> float:
    """The log likelihood about 0. ``slopes`` gets each row's derivative in the log of the scale."""
    logs, peak = full(0.0), PEAK - math.log(scale)
    for i in range(0, len(values), LANES):
        size = 1 + load(values, i) * load(values, i) * (0.25 / (scale * scale))
        logs += load(included, i) * peak - 2.5 * log(size)
        store(slopes, i, load(included, i) * (4 - 5 / size))
    return float(total(logs))


@kernel
def normal_likelihood(values: Floats, rows: float) -> tuple[float, float]:
    """The log likelihood of the best normal around 0, and its standard deviation."""
    squares = full(0.0)
    for i in range(0, len(values), LANES):
        squares += load(values, i) * load(values, i)
    variance = max(total(squares) / rows, 1e-6)
    return -rows / 2 * (1 + math.log(2 * math.pi * variance)), math.sqrt(variance)
