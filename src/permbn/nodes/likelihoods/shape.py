"""Noise of any shape: Student's t with four degrees of freedom, tilted by a sum of cosines.

A standardised value x is mapped to u = x / sqrt(4 + x^2), between -1 and 1, where t has the density
3/4 (1 - u^2). The tilt is known on a grid of u, so a fit needs only the counts on that grid.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.student import PEAK, student_centre, student_scale
from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel
from permbn.numerics.ridge import laplace, room_for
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
_TERMS = _WAVES[1 : COSINES + 1] / np.arange(1, COSINES + 1)[:, None]
_STEPS, _WIDTHS = 60, np.resize(WIDTHS, LANES)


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


def fit_tilts(counts: Floats) -> tuple[Floats, Floats]:
    """For each row of counts, what a tilt adds to the log evidence, and the likeliest tilt."""
    gains, tilts = np.empty(len(counts)), np.empty_like(counts)
    _fit_tilts(counts, gains, tilts, *room_for(COSINES), np.empty((6, POINTS)))
    return gains, tilts


@kernel
def count_noise(
    values: Floats, included: Floats, places: Floats, counts: Floats
) -> tuple[float, float, float]:
    """Share each value between the two points around it.

    Counting it at the nearer point would add noise of some nats to the evidence.

    Returns:
        The log likelihood without a tilt, and its centre and scale.
    """
    centre = student_centre(values, included, student_scale(values, included, 0.0))
    scale, logs = student_scale(values, included, centre), full(0.0)
    peak = PEAK - math.log(scale)
    for i in range(0, len(values), LANES):
        half = minimum(maximum((load(values, i) - centre) * (0.5 / scale), -3e4), 3e4)
        logs += load(included, i) * (peak - 2.5 * log(1 + half * half))
        store(places, i, (half / sqrt(1 + half * half) + 1) * ((POINTS - 1) / 2))
    for i in range(len(values)):
        point = np.uint32(places[i])
        share = (places[i] - point) * included[i]
        counts[point] += included[i] - share
        counts[point + np.uint32(1)] += share
    return total(logs), centre, scale


@kernel
def _fit_tilts(
    counts: Floats, gains: Floats, tilts: Floats, system: Floats, factor: Floats, room: Floats
) -> None:
    """Laplace's method, under each width in turn."""
    weights, step, seen, moments, tilt, chances = (
        room[0],
        room[1],
        room[2],
        room[3],
        room[4],
        room[5],
    )
    for task in range(len(counts)):
        _moments(counts[task], COSINES + 1, seen)
        for j in range(COSINES):
            weights[j] = 0.0
        summed = top = -np.inf
        for k in range(len(WIDTHS)):
            before, share = -np.inf, 1.0
            for _ in range(_STEPS):
                shift = _tilt(weights, tilt, chances)
                height, prior = -seen[0] * shift, 0.0
                for j in range(COSINES):
                    height += weights[j] * seen[j + 1] / (j + 1)
                    prior -= weights[j] * weights[j] / (2 * _WIDTHS[k])
                if height + prior < before:
                    share = -abs(share) / 2
                else:
                    _newton_system(seen, chances, moments, system)
                    rest, promised = laplace(
                        system, COSINES, weights, load(_WIDTHS, 0), k, factor, step
                    )
                    evidence = height + lane(rest, k) - max(promised - 0.1, 0.0) / 2
                    if promised < 0.1:
                        break
                    before, share = height + prior, 1.0
                for j in range(COSINES):
                    weights[j] += share * step[j]
            summed = max(summed, evidence) + math.log1p(math.exp(-abs(summed - evidence)))
            if evidence < top:  # A wider prior would only pay more.
                break
            top = evidence
            for point in range(0, POINTS, LANES):
                store(tilts, (task, point), load(tilt, point) - shift)
        gains[task] = summed - math.log(len(WIDTHS))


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
        system[j - 1, COSINES] = (seen[j] - seen[0] * moments[j]) / j
        for k in range(1, j + 1):
            product = (moments[j - k] + moments[j + k]) / 2
            system[k - 1, j - 1] = seen[0] * (product - moments[j] * moments[k]) / (j * k)
