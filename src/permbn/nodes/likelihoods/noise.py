"""The noise of a number's regression: its own spread and shape, in place of one normal."""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.regression import Layout, Lines, predict
from permbn.nodes.likelihoods.shape import Shape, fit_shape
from permbn.nodes.likelihoods.spread import fit_spread, spread_terms
from permbn.nodes.likelihoods.student import refit_lines, student_likelihood, student_scale
from permbn.numerics.arrays import Floats, Positions
from permbn.numerics.compiled import jit, vectorised
from permbn.numerics.vectors import add_scaled, dot, gather


class Noise(NamedTuple):
    """A fitted noise.

    Attributes:
        gain: its log Bayes factor against normal noise of one size.
        mean_centre, mean_scale: standardise the regression's means for `spread_terms`.
        spread: the weights of those terms in the log of its size.
        deviation: its standard deviation once that size is divided out, if it is normal, else 0.
        shape: its density otherwise.
    """

    gain: float
    mean_centre: float
    mean_scale: float
    spread: Floats
    deviation: float
    shape: Shape

    def sizes(self, means: Floats, terms: Floats) -> Floats:
        """For each row, by how much its mean and its ``terms[term, row]`` enlarge the noise."""
        if not self.spread.any():
            return np.ones(len(means))
        means, rows = (means - self.mean_centre) / self.mean_scale, np.arange(len(means))
        design = spread_terms(means, terms, np.arange(len(terms)), rows.astype(np.int32))
        return np.asarray(np.exp(np.clip(self.spread @ design, -40, 40)))

    def log_density(self, values: Floats) -> Floats:
        """Of noise whose size has been divided out."""
        if not self.deviation:
            return self.shape.log_density(values)
        return -((values / self.deviation) ** 2 + math.log(2 * math.pi * self.deviation**2)) / 2

    def sample(self, rows: int, rng: np.random.Generator) -> Floats:
        if not self.deviation:
            return self.shape.sample(rows, rng)
        return rng.normal(0, self.deviation, rows)


@jit()
def fit_noise(matrix: Floats, layout: Layout, lines: Lines, sizers: Positions) -> Noise:
    """The noise around the ``lines`` that `regress` gave. Long tails change their weights.

    Its size may depend on the mean and on ``matrix[sizers]``. Half of the prior is on normal noise.
    """
    terms, sizes, rows, starts = layout
    design, spare = np.zeros((len(terms), len(rows))), np.zeros((2, len(rows)))
    means, residuals = np.empty(len(rows)), np.empty(len(rows))
    for t in range(len(terms)):
        gather(matrix[terms[t]], rows, means)
        add_scaled(means, sizes[t], design[t])
    predict(design, starts, lines, means, residuals)
    before = _normal(residuals)[0]
    if student_likelihood(residuals, student_scale(residuals, 0.0), spare[0], spare[1]) > before:
        refit_lines(design, starts, lines, means, residuals)
    centre, scale = _standardise(means)
    gain, spread = 0.0, np.zeros(0)
    if len(sizers):
        gain, spread = fit_spread(residuals, spread_terms(means, matrix, sizers, rows))
    (normal, deviation), (other, shape) = _normal(residuals), fit_shape(residuals)
    after = max(normal, other) + math.log((1 + math.exp(-abs(normal - other))) / 2)
    return Noise(gain + after - before, centre, scale, spread, deviation * (normal > other), shape)


@vectorised
def _normal(values: Floats) -> tuple[float, float]:
    """The log likelihood of the best normal around 0, and its standard deviation."""
    variance = max(dot(values, values) / len(values), 1e-6)
    return -len(values) / 2 * (1 + math.log(2 * math.pi * variance)), math.sqrt(variance)


@vectorised
def _standardise(values: Floats) -> tuple[float, float]:
    centre = squares = 0.0
    for i in range(len(values)):
        centre += values[i] / len(values)
    for i in range(len(values)):
        squares += (values[i] - centre) ** 2
    scale = max(math.sqrt(squares / len(values)), 1e-6)
    for i in range(len(values)):
        values[i] = (values[i] - centre) / scale
    return centre, scale
