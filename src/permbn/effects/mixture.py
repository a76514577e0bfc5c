"""One answer from those of several adjustments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from permbn.effects.estimate import DIFFERENCE, HIGHEST, LOWEST, MEAN, Estimate
from permbn.numerics.arrays import Floats


class Part(NamedTuple):
    """One adjustment's estimate, its share of the answer, and the ends of its interval."""

    estimate: Estimate
    weight: float
    low: Floats
    high: Floats


def mixed(parts: Sequence[Part], probable: bool, tail: float, points: int) -> dict[str, Floats]:
    """The answer's columns. Unless the weights are ``probable``, an interval covers all parts."""
    estimates, weights, lows, highs = map(np.array, zip(*parts, strict=True))
    centres, weights = estimates[:, 0], weights / weights.sum()
    mean = np.tensordot(weights, centres, 1)

    def end(figure: int, sign: int, limits: Floats) -> Floats:
        own, ends = (sign * each[:, figure].reshape(len(parts), -1).T for each in (centres, limits))
        found = [*map(quantile, own, ends)] if probable else ends.min(axis=1)
        # A few graphs may pull the mean beyond what the others allow.
        inner = mean[DIFFERENCE if figure == DIFFERENCE else MEAN].ravel()
        return np.asarray(sign * np.minimum(found, sign * inner) + 0.0)

    def quantile(centres: Floats, ends: Floats) -> float:
        """The lower end of a mixture of normal curves. With fewer points it lies further out."""
        spreads = (centres - ends).clip(0) / -scipy.special.ndtri(tail)
        tried = np.append(ends, np.linspace(ends.min(), ends.max(), points))[:, None]
        curves = scipy.special.ndtr((tried - centres) / np.where(spreads, spreads, 1))
        below = np.where(spreads, curves, tried > centres) @ weights
        return float(tried[below <= tail + 1e-9].max(initial=ends.min()))

    return {
        "estimate": mean[MEAN].ravel(),
        "difference": mean[DIFFERENCE].ravel() + 0.0,
        "difference_low": end(DIFFERENCE, 1, lows),
        "difference_high": end(DIFFERENCE, -1, highs),
        "lowest": end(LOWEST, 1, centres),
        "highest": end(HIGHEST, -1, centres),
        "ci_low": end(LOWEST, 1, lows),
        "ci_high": end(HIGHEST, -1, highs),
    }


def robustness(parts: Sequence[Part], freedom: int) -> Floats:
    """Cinelli and Hazlett's (2020) robustness value of each difference.

    A hidden cause could bring the difference to 0 if it explained this share of the variance that
    is left in both the cause and the outcome. It is sqrt(f^4 / 4 + f^2) - f^2 / 2, f^2 = t^2 / df.
    """
    estimates, weights, *_ = zip(*parts, strict=True)
    ratios = [(own.centre / np.sqrt(own.variance + 1e-300))[DIFFERENCE] for own in estimates]
    size = abs(np.average(ratios, axis=0, weights=weights)) / np.sqrt(max(freedom, 1))
    return np.ravel(2 * size / (size + np.hypot(size, 2)))
