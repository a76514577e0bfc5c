"""Student's t with four degrees of freedom, under which a few large residuals sway no fit.

Here and in the other fits of noise, ``included`` is 1 or 0 by row, and a residual is 0 where it is.
"""

import math

from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, full, load, log, minimum, store, total

#: The log of the standard density at 0.
PEAK = math.log(3 / 8)
#: The rows whose densities are multiplied before a log is taken, which is the slow part.
FACTORS = 16 * LANES
_STEPS = 6


@kernel
def fit_student(
    values: Floats, included: Floats, scale: float, centred: bool
) -> tuple[float, float]:
    """The centre, or 0 if they are ``centred``, and the scale, from a guess at it.

    This is Kent and Tyler's iteration. The values have a variance of about 1, and the scale is at
    least a thousandth of that.
    """
    centre = 0.0
    for _ in range(_STEPS):
        weights = moments = squares = full(0.0)
        for i in range(0, len(values), LANES):
            gap = load(values, i) - centre
            weight = load(included, i) / (4 * scale * scale + gap * gap)
            weights, moments = weights + weight, moments + weight * gap
            squares += weight * gap * gap
        before, shift = scale, 0.0 if centred else total(moments) / total(weights)
        centre += shift
        scale = math.sqrt(max(total(squares) / total(weights) - shift * shift, 1e-6))
        # The next step would be a third of this one, and so gain under a twentieth of a nat.
        if len(values) * (shift * shift + (scale - before) * (scale - before)) < scale * scale / 2:
            break
    return centre, scale


@kernel
def student_likelihood(values: Floats, included: Floats, scale: float, slopes: Floats) -> float:
    """The log likelihood about 0. ``slopes`` gets each row's derivative in the log of the scale."""
    logs = rows = full(0.0)
    for start in range(0, len(values), FACTORS):
        sizes = full(1.0)
        for i in range(start, min(start + FACTORS, len(values)), LANES):
            size = 1 + minimum(load(values, i) * load(values, i) * (0.25 / (scale * scale)), 1e18)
            sizes, rows = sizes * size, rows + load(included, i)
            store(slopes, i, load(included, i) * (4 - 5 / size))
        logs += log(sizes)
    return float(total(rows * (PEAK - math.log(scale)) - 2.5 * logs))


@kernel
def normal_likelihood(values: Floats, rows: float) -> tuple[float, float]:
    """The log likelihood of the best normal around 0, and its standard deviation."""
    squares = full(0.0)
    for i in range(0, len(values), LANES):
        squares += load(values, i) * load(values, i)
    variance = max(total(squares) / rows, 1e-6)
    return -rows / 2 * (1 + math.log(2 * math.pi * variance)), math.sqrt(variance)
