"""Noise of any shape: Student's t with four degrees of freedom, tilted by a sum of cosines.

A standardised value x is mapped to u = x / sqrt(4 + x^2), between -1 and 1, where t has the density
3/4 (1 - u^2). The tilt is known on a grid of u, so a fit needs only the counts on that grid.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.student import PEAK, student_centre, student_scale
from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import jit, vectorised
from permbn.numerics.ridge import factorise, solve
from permbn.numerics.vectors import ROUNDING, add_scaled, dot, exp, sum_of_logs

COSINES, POINTS = 16, 128
#: The prior variances of the first cosine's weight. That of the j-th is smaller by j^2.
WIDTHS = np.array([0.03, 1.0, 30.0, 1000.0])
GRID = np.linspace(-1, 1, POINTS)
# Products of two cosines are sums of these, which gives the Hessian from few moments.
_WAVES = np.cos(np.outer(np.arange(2 * COSINES + 1), GRID + 1) * np.pi / 2)
_STEPS = 30


def _masses() -> Floats:
    """The mass of Student's t that each point gets, when a value is shared between its two."""
    step = GRID[1] - GRID[0]
    masses = 0.75 * step * (1 - GRID**2 - step**2 / 6)
    masses[[0, -1]] = step**2 * (1 - step / 4) / 4
    return np.asarray(masses)


MASSES = _masses()


class Shape(NamedTuple):
    """A density of x = (value - centre) / scale: Student's times exp(``tilt``) at its u."""

    centre: float
    scale: float
    tilt: Floats

    def log_density(self, values: Floats) -> Floats:
        half = (values - self.centre) / (2 * self.scale)
        size = np.hypot(1, half)
        tilt = np.interp(half / size, GRID, np.exp(self.tilt))
        return np.asarray(np.log(tilt) - 5 * np.log(size) + PEAK - math.log(self.scale))

    def sample(self, rows: int, rng: np.random.Generator) -> Floats:
        """Student's distribution function is a cubic in u, so each interval's part is inverted."""
        bounds, tilt = (2 + 3 * GRID - GRID**3) / 4, np.exp(self.tilt)
        chances = np.cumsum(np.diff(bounds) * (tilt[1:] + tilt[:-1]))
        shares = np.interp(rng.random(rows) * chances[-1], np.append(0, chances), bounds)
        u = 2 * np.sin(np.arcsin(2 * shares.clip(1e-12, 1 - 1e-12) - 1) / 3)
        return np.asarray(self.centre + 2 * self.scale * u / np.sqrt(1 - u * u))


@jit()
def fit_shape(values: Floats) -> tuple[float, Shape]:
    """The values' log marginal likelihood, by Laplace's method, and their likeliest shape."""
    centre = student_centre(values, student_scale(values, 0.0))
    scale = student_scale(values, centre)
    counts, spare = np.zeros(POINTS), np.empty((2, len(values)))
    untilted = _count(values, centre, scale, counts, spare) + len(values) * (PEAK - math.log(scale))
    weights, step, moments = np.zeros(COSINES), np.empty(COSINES), np.empty(len(_WAVES))
    system, factor = np.empty((COSINES + 1, COSINES + 1)), np.empty((COSINES + 1, COSINES + 1))
    tilts, chances = np.empty((len(WIDTHS), POINTS)), np.empty(POINTS)
    total, top, best = -np.inf, -np.inf, 0
    for k in range(len(WIDTHS)):
        width, tilt = WIDTHS[k], tilts[k]
        height = _height(counts, weights, width, tilt, chances)
        for _ in range(_STEPS):
            _newton_system(counts, chances, moments, system)
            add_scaled(weights, -1 / width, system[COSINES, :COSINES])
            promised, log_determinant = factorise(system, width, factor)
            if promised < 0.1:
                break
            solve(factor, step)
            add_scaled(step, 1.0, weights)
            before, height, share = height, _height(counts, weights, width, tilt, chances), 1.0
            while height < before and share > ROUNDING:
                share /= 2
                add_scaled(step, -share, weights)
                height = _height(counts, weights, width, tilt, chances)
        evidence = height + (min(promised, 0.1) - log_determinant) / 2
        total = max(total, evidence) + math.log1p(math.exp(-abs(total - evidence)))
        if evidence < top:  # A wider prior would only pay more.
            break
        top, best = evidence, k
    return untilted + total - math.log(len(WIDTHS)), Shape(centre, scale, tilts[best])


@vectorised
def _count(values: Floats, centre: float, scale: float, counts: Floats, spare: Floats) -> float:
    """Share each value between the two points around it. Returns the sum of log (1 + x^2/4)^-2.5.

    Counting it at the nearer point would add noise of some nats to the evidence.
    """
    sizes, places = spare[0], spare[1]
    for i in range(len(values)):
        half = min(max((values[i] - centre) / (2 * scale), -3e4), 3e4)
        sizes[i] = 1 + half * half
        places[i] = (half / math.sqrt(sizes[i]) + 1) * ((POINTS - 1) / 2)
    for i in range(len(values)):
        point = np.uint32(places[i])
        counts[point] += 1 + point - places[i]
        counts[point + np.uint32(1)] += places[i] - point
    return -2.5 * sum_of_logs(sizes)


@vectorised
def _height(counts: Floats, weights: Floats, width: float, tilt: Floats, chances: Floats) -> float:
    """Fill in the tilt and each point's chance. Returns the log of the tilt's gain and prior."""
    tilt[:] = 0.0
    for j in range(COSINES):
        add_scaled(_WAVES[j + 1], weights[j] / (j + 1), tilt)
    top = total = 0.0
    for point in range(POINTS):
        top = max(top, tilt[point])
    for point in range(POINTS):
        chances[point] = MASSES[point] * exp(tilt[point] - top)
        total += chances[point]
    shift = top + math.log(total)
    for point in range(POINTS):
        chances[point] /= total
        tilt[point] -= shift
    return dot(counts, tilt) - dot(weights, weights) / (2 * width)


@vectorised
def _newton_system(counts: Floats, chances: Floats, moments: Floats, system: Floats) -> None:
    """Fill in minus the log likelihood's Hessian, and its gradient."""
    rows = dot(counts, _WAVES[0])
    for j in range(len(moments)):
        moments[j] = dot(chances, _WAVES[j])
    for j in range(1, COSINES + 1):
        system[COSINES, j - 1] = (dot(counts, _WAVES[j]) - rows * moments[j]) / j
        for k in range(1, j + 1):
            product = (moments[j - k] + moments[j + k]) / 2
            system[j - 1, k - 1] = rows * (product - moments[j] * moments[k]) / (j * k)
