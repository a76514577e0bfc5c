"""One answer from those of several adjustments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from permbn.effects.estimate import DIFFERENCE, HIGHEST, LOWEST, MEAN, Estimate
from permbn.numerics.arrays import Floats


class Part(NamedTuple):
    """One adjustment's share of the answer. See `Estimate.interval` for ``rows``."""

    estimate: Estimate
    weight: float
    rows: Floats | None


@dataclass(frozen=True)
class Mixer:
    """How to combine estimates.

    Attributes:
        probable: whether their weights are probabilities. If not, an interval covers them all.
        tail: the probability beyond each end of an interval.
        points: how many are tried for an end. With fewer it lies further out.
    """

    probable: bool
    tail: float
    points: int

    def __call__(self, parts: Sequence[Part]) -> dict[str, Floats]:
        """The answer's columns."""
        weights = np.array([own.weight for own in parts]) / sum(own.weight for own in parts)
        centres = np.array([own.estimate.centre for own in parts])
        ends = [own.estimate.interval(self.tail, own.rows) for own in parts]
        lows, highs = np.array(ends).swapaxes(0, 1)
        mean = np.tensordot(weights, centres, 1)

        def end(figure: int, sign: int, limits: Floats) -> Floats:
            found = self._lower_end(sign * centres[:, figure], sign * limits[:, figure], weights)
            # A few graphs may pull the mean beyond what the others allow.
            inner = mean[DIFFERENCE if figure == DIFFERENCE else MEAN]
            return np.ravel(sign * np.minimum(found, sign * inner) + 0.0)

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

    def _lower_end(self, centres: Floats, ends: Floats, weights: Floats) -> Floats:
        """The quantile of a mixture of normal curves, each given by its centre and its own end."""
        found = np.array(ends.min(axis=0))
        if not self.probable:
            return found
        spreads = (centres - ends).clip(0) / -scipy.special.ndtri(self.tail)
        for cell in np.ndindex(found.shape):
            centre, end, spread = (own[:, *cell] for own in (centres, ends, spreads))
            tried = np.append(end, np.linspace(end.min(), end.max(), self.points))[:, None]
            curves = scipy.special.ndtr((tried - centre) / np.where(spread, spread, 1))
            below = np.where(spread, curves, tried > centre) @ weights
            found[cell] = tried[below <= self.tail + 1e-9].max(initial=end.min())
        return found


def robustness(parts: Sequence[Part], freedom: int) -> Floats:
    """Cinelli and Hazlett's (2020) robustness value of each difference.

    A hidden cause could bring the difference to 0 if it explained this share of the variance that
    is left in both the cause and the outcome. It is sqrt(f^4 / 4 + f^2) - f^2 / 2, f^2 = t^2 / df.
    """
    estimates, weights, _ = zip(*parts, strict=True)
    ratios = [(own.centre / np.sqrt(own.variance + 1e-300))[DIFFERENCE] for own in estimates]
    size = abs(np.average(ratios, axis=0, weights=weights)) / np.sqrt(max(freedom, 1))
    return np.ravel(2 * size / (size + np.hypot(size, 2)))
