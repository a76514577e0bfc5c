"""Noise of any shape: Student's t with four degrees of freedom, tilted by a sum of cosines.

A standardised value x is mapped to u = x / sqrt(4 + x^2), between -1 and 1, where t has the density
3/4 (1 - u^2). The tilt is known on a grid of u, so a fit needs only the counts on that grid.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.student import FACTORS, PEAK, fit_student
from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel
from permbn.numerics.ridge import laplace, newton_step
from permbn.numerics.simd import (
    LANES,
    exp,
    full,
    highest,
    lane,
    load,
    log,
    maximum,
    minimum,
    sqrt,
    store,
    total,
)

COSINES, POINTS = 16, 128
#: The prior variances of the first cosine's weight. That of the j-th is smaller by j^2.
WIDTHS = (0.03, 1.0, 30.0, 1000.0)
GRID = np.linspace(-1, 1, POINTS)
# Products of two cosines are sums of these, which gives the Hessian from few moments.
_WAVES = np.cos(np.outer(np.arange(2 * COSINES + 1), GRID + 1) * np.pi / 2)
_SIZES = 1 / np.arange(1, COSINES + LANES)
_TERMS = _WAVES[1 : COSINES + 1] * _SIZES[:COSINES, None]
#: The fit under a width stops once it would stay this many nats behind a narrower one.
HOPELESS = 6
#: The rows of a grid that hold the counts and the fitted tilt. The others are room.
COUNTS, TILT, GRID_ROWS = 0, 1, 8
_STEPS, _WIDTHS = 200, np.resize(WIDTHS, LANES)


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


@kernel
def count_noise(
    values: Floats, included: Floats, scale: float, places: Floats, counts: Floats
) -> tuple[float, float, float]:
    """Share each value between the two points around it. ``scale`` is a guess at theirs.

    Counting it at the nearer point would add noise of some nats to the evidence.

    Returns:
        The log likelihood without a tilt, and its centre and scale.
    """
    centre, scale = fit_student(values, included, scale, False)
    logs = rows = full(0.0)
    for start in range(0, len(values), FACTORS):
        sizes = full(1.0)
        for i in range(start, min(start + FACTORS, len(values)), LANES):
            half = minimum(maximum((load(values, i) - centre) * (0.5 / scale), -3e4), 3e4)
            size = 1 + half * half * load(included, i)
            sizes, rows = sizes * size, rows + load(included, i)
            store(places, i, (half * load(included, i) / sqrt(size) + 1) * ((POINTS - 1) / 2))
        logs += log(sizes)
    for i in range(0, POINTS, LANES):
        store(counts, i, 0.0)
    for i in range(len(values)):
        point = np.uint32(places[i])
        share = (places[i] - point) * included[i]
        counts[point] += included[i] - share
        counts[point + np.uint32(1)] += share
    return total(rows * (PEAK - math.log(scale)) - 2.5 * logs), centre, scale


@kernel
def fit_tilt(grid: Floats, system: Floats, factor: Floats) -> float:
    """What a tilt adds to the log evidence of the `COUNTS`, by Laplace's method under each width.

    The likeliest is left in the row `TILT`.
    """
    weights, step, seen, moments = grid[2], grid[3], grid[4], grid[5]
    tilt, chances = grid[6], grid[7]
    _moments(grid[COUNTS], COSINES + 1, seen)
    for j in range(COSINES):
        weights[j] = 0.0
    k, share, before, top, evidence = 0, 1.0, -np.inf, -np.inf, -np.inf
    for _ in range(_STEPS):
        shift = _tilt(weights, tilt, chances)
        height, squares = -seen[0] * shift, 0.0
        for j in range(COSINES):
            height += weights[j] * seen[j + 1] * _SIZES[j]
            squares += weights[j] * weights[j]
        if height - squares / (2 * _WIDTHS[k]) < before:
            share = -abs(share) / 2
        else:
            _newton_system(seen, chances, moments, system)
            rest, promised = laplace(system, COSINES, weights, load(_WIDTHS, 0), factor)
            while lane(promised, k) < 0.1 or height + lane(rest, k) < top - HOPELESS:
                own, k = height + lane(rest, k), k + 1
                evidence = max(evidence, own) + math.log1p(math.exp(-abs(evidence - own)))
                for point in range(0, POINTS * (own > top), LANES):
                    store(grid, (TILT, point), load(tilt, point) - shift)
                if own < top or k == len(WIDTHS):  # A wider prior would only pay more.
                    return float(evidence - math.log(len(WIDTHS)))
                top = own
            newton_step(factor, COSINES, k, weights, step)
            before, share = height - squares / (2 * _WIDTHS[k]), 1.0
        for j in range(COSINES):
            weights[j] += share * step[j]
    return float(evidence - math.log(len(WIDTHS)))


@kernel
def _moments(masses: Floats, count: int, moments: Floats) -> None:
    for j in range(count):
        summed = full(0.0)
        for point in range(0, POINTS, LANES):
            summed += load(masses, point) * load(_WAVES, (j, point))
        moments[j] = total(summed)


@kernel
def _tilt(weights: Floats, tilt: Floats, chances: Floats) -> float:
    """Fill in the tilt, and each point's chance but for a factor. Returns the log of their mass."""
    tops = mass = full(0.0)
    for point in range(0, POINTS, LANES):
        summed = full(0.0)
        for j in range(COSINES):
            summed += weights[j] * load(_TERMS, (j, point))
        store(tilt, point, summed)
        tops = maximum(tops, summed)
    top = highest(tops)
    for point in range(0, POINTS, LANES):
        store(chances, point, load(MASSES, point) * exp(load(tilt, point) - top))
        mass += load(chances, point)
    return float(top + math.log(total(mass)))


@kernel
def _newton_system(seen: Floats, chances: Floats, moments: Floats, system: Floats) -> None:
    """Fill in minus the log likelihood's Hessian, and its gradient."""
    _moments(chances, len(_WAVES), moments)
    for j in range(len(_WAVES) - 1, -1, -1):
        moments[j] /= moments[0]
    for j in range(1, COSINES + 1):
        for k in range(j, COSINES + 1, LANES):
            product = (load(moments, k - j) + load(moments, k + j)) / 2
            covariance = (product - moments[j] * load(moments, k)) * load(_SIZES, k - 1)
            store(system, (j - 1, k - 1), seen[0] * _SIZES[j - 1] * covariance)
        system[j - 1, COSINES] = (seen[j] - seen[0] * moments[j]) * _SIZES[j - 1]
