"""Linear and logistic regression, with each group of terms shrunk by its marginal likelihood."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from permbn.effects.columns import Blocks
from permbn.effects.design import Design
from permbn.numerics.arrays import Floats, Positions

#: The penalty on a straight term, of a line and of log odds. It only keeps the weights finite.
FLAT_LINE, FLAT_ODDS = 1e-6, 0.02
#: No prior is narrower than this share of a weight's sampling variance. A curve that is too faint
#: to be seen may still be there, and the interval must allow for it.
FLOOR = 0.1
_ROUNDS, _TOLERANCE = 30, 0.05


@dataclass(frozen=True)
class Regression:
    """A number's mean, or the probability of a 1.

    Attributes:
        inverse: of the penalised Gram matrix. Times ``noise``, it is the weights' covariance.
        noise: the variance of a number about its mean, and 1 for a probability.
    """

    weights: Floats
    inverse: Floats
    penalties: Floats
    noise: float
    logistic: bool

    @classmethod
    def fit(cls, terms: Floats, groups: Positions, target: Floats, logistic: bool) -> "Regression":
        """Newton's steps for the weights, in turn with MacKay's (1992) for the penalties.

        ``terms[0]`` is the constant, and group 0 is not shrunk.
        """
        rows, flat = len(target), FLAT_ODDS if logistic else FLAT_LINE
        weights, noise, gram = np.zeros(len(terms)), 1.0, terms @ terms.T / (4 if logistic else 1)
        weights[0] = 0 if logistic else target.mean()
        penalties = np.where(groups, gram[0, 0] / 10, flat)
        for _ in range(_ROUNDS):
            inverse = np.linalg.inv(gram + np.diag(penalties))
            fit = cls(weights, inverse, penalties, noise, logistic)
            gradient = terms @ (target - fit.means(terms)) - penalties * weights
            weights = weights + fit._damped(inverse @ gradient, terms, target)
            fit, used = replace(fit, weights=weights), 1 - penalties * inverse.diagonal()
            means = fit.means(terms)
            if not logistic:
                squares = ((target - means) ** 2).sum() + 1e-12 * target.var()
                noise = squares / max(rows - used.sum(), 0.5) or 1.0
            if gradient @ inverse @ gradient < _TOLERANCE * noise:
                break
            if logistic:
                scaled = terms * np.sqrt(fit.slopes(means))
                gram = scaled @ scaled.T
            sizes = np.bincount(groups, weights**2) + 1e-200 * noise
            shrunk = (noise * np.bincount(groups, used) / sizes)[groups]
            penalties = np.where(groups, shrunk.clip(flat, max(gram[0, 0], 1) / FLOOR), flat)
        return replace(fit, noise=noise)

    def means(self, terms: Floats) -> Floats:
        linear = self.weights @ terms
        return np.asarray(scipy.special.expit(linear)) if self.logistic else linear

    def slopes(self, means: Floats) -> Floats:
        """The derivative of each mean. Times ``noise``, it is the row's variance."""
        return means * (1 - means) if self.logistic else np.ones_like(means)

    def _damped(self, step: Floats, terms: Floats, target: Floats) -> Floats:
        """Newton's step may overshoot where an outcome is nearly certain."""

        def loss(weights: Floats) -> float:
            odds = weights @ terms
            misfit = np.logaddexp(0, odds).sum() - odds @ target
            return float(misfit + self.penalties @ weights**2 / 2)

        if self.logistic:
            before = loss(self.weights) + 1e-6
            while loss(self.weights + step) > before:
                step = step / 2
        return step


class Model:
    """A column given a design, fitted on some ``rows``. A number has no ``levels``.

    Attributes:
        fits, targets: one for a number or the second of two levels, and else one for each level.
    """

    def __init__(
        self,
        design: Design,
        blocks: Blocks,
        values: NDArray[Any],
        levels: int = 0,
        rows: Positions | slice = slice(None),
    ) -> None:
        self.design, self.levels, self.terms = design, levels, design(blocks)[:, rows]
        own, fitted = values[None, rows], np.arange(levels == 2, levels)[:, None]
        self.targets = 1.0 * (own == fitted) if levels else own
        self.fits = [Regression.fit(self.terms, design.groups, y, levels > 0) for y in self.targets]
        self.residuals = self.targets[0] - self.fits[0].means(self.terms)

    def predict(self, terms: Floats) -> Floats:
        """``[level, row]`` of probabilities, or one row of means."""
        means = np.array([own.means(terms) for own in self.fits])
        if not self.levels:
            return means
        means = (np.vstack([1 - means, means]) if len(means) == 1 else means) + 1e-12
        return np.asarray(means / means.sum(axis=0))

    def drawn(self, rng: np.random.Generator) -> Self:
        """Replace the weights by a draw from their posterior."""
        for fit in self.fits:
            sizes, turns = np.linalg.eigh(fit.inverse * fit.noise)
            fit.weights[:] += turns @ rng.normal(0, np.sqrt(sizes.clip(0)))
        return self

    def sample(self, blocks: Blocks, count: int, rng: np.random.Generator) -> NDArray[Any]:
        """``[draw, row]``. A number's noise has the shape of its residuals."""
        means, size = self.predict(self.design(blocks)), (count, blocks[None].size)
        if self.levels:
            return np.asarray((means.cumsum(axis=0)[:-1, None] < rng.random(size)).sum(axis=0))
        noise = self.residuals * np.sqrt(self.fits[0].noise) / (self.residuals.std() or 1)
        return np.asarray(means + rng.choice(noise, size))

    def log_density(self, blocks: Blocks, values: NDArray[Any]) -> Floats:
        """Up to a constant for each row."""
        means = self.predict(self.design(blocks))
        if self.levels:
            return np.asarray(np.log(means[values, np.arange(len(values))]))
        return np.asarray(-((values - means[0]) ** 2) / (2 * self.fits[0].noise))
