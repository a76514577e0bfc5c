"""Linear and logistic regression, with each group of terms shrunk by its marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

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
            shrunk = (
                noise
                * np.bincount(groups, used)
                / (np.bincount(groups, weights**2) + 1e-200 * noise)
            )
            penalties = np.where(
                groups, shrunk[groups].clip(flat, max(gram[0, 0], 1) / FLOOR), flat
            )
        return replace(fit, noise=noise)

    def means(self, terms: Floats) -> Floats:
        linear = self.weights @ terms
        return np.asarray(scipy.special.expit(linear)) if self.logistic else linear

    def slopes(self, means: Floats) -> Floats:
        """The derivative of each mean. Times ``noise``, it is the row's variance."""
        return means * (1 - means) if self.logistic else np.ones_like(means)

    def drawn(self, rng: np.random.Generator) -> "Regression":
        """With weights from their posterior."""
        sizes, turns = np.linalg.eigh(self.inverse * self.noise)
        return replace(self, weights=self.weights + turns @ rng.normal(0, np.sqrt(sizes.clip(0))))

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


def fit_column(terms: Floats, groups: Positions, values: Floats, levels: int) -> list[Regression]:
    """One regression for a number or the second of two levels, and otherwise one for each level."""
    if not levels:
        return [Regression.fit(terms, groups, values, logistic=False)]
    return [Regression.fit(terms, groups, own, logistic=True) for own in targets(values, levels)]


def targets(values: Floats, levels: int) -> Floats:
    """``[regression, row]``: what each of `fit_column` predicts."""
    return 1.0 * (values == np.arange(levels == 2, levels)[:, None]) if levels else values[None]


def predict(fits: list[Regression], terms: Floats) -> Floats:
    """``[level, row]`` of probabilities, or one row of means."""
    means = np.array([own.means(terms) for own in fits])
    if not fits[0].logistic:
        return means
    means = (np.vstack([1 - means, means]) if len(fits) == 1 else means) + 1e-12
    return np.asarray(means / means.sum(axis=0))
