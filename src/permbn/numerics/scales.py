"""Rising maps of a number, which extend to values that they were not fitted on."""

from dataclasses import dataclass

import numpy as np

from permbn.numerics.arrays import Floats, Positions
from permbn.numerics.ranks import normal_scores


@dataclass(frozen=True, eq=False)
class Scale:
    """The line through the points (``knots``, ``heights``), continued straight past its ends.

    A fitted scale gives its values a mean of 0 and a variance of 1, unless they are all equal.
    """

    knots: Floats
    heights: Floats

    @classmethod
    def standard(cls, values: Floats) -> "Scale":
        """Only a change of origin and unit."""
        low, high = values.min(), values.max()
        ends = np.array([low, high if high > low else low + max(1, abs(low))])
        return cls(ends, np.array([0.0, 1.0]))._standardised(values)

    @classmethod
    def normal(cls, values: Floats, pieces: int = 0) -> "Scale":
        """Towards the values' normal scores, in about n^(1/3) pieces or, if more, ``pieces``."""
        distinct, first = np.unique(values, return_index=True)
        if len(distinct) < 2:
            return cls.standard(values)
        scores = normal_scores(values)[first]
        targets = np.linspace(scores[0], scores[-1], 1 + max(round(len(values) ** (1 / 3)), pieces))
        knots = np.unique([0, *scores.searchsorted(targets[1:-1]), len(scores) - 1])
        return cls(distinct[knots], scores[knots])._standardised(values)

    def __call__(self, values: Floats) -> Floats:
        piece = self._piece(values)
        share = (values - self.knots[piece]) / np.diff(self.knots)[piece]
        return np.asarray((1 - share) * self.heights[piece] + share * self.heights[piece + 1])

    @property
    def inverse(self) -> "Scale":
        return Scale(self.heights, self.knots)

    def log_slopes(self, values: Floats) -> Floats:
        """What turns the log density of each mapped value into that of the value itself."""
        slopes = np.log(np.diff(self.heights)) - np.log(np.diff(self.knots))
        return np.asarray(slopes[self._piece(values)])

    def _piece(self, values: Floats) -> Positions:
        return self.knots[1:-1].searchsorted(values)

    def _standardised(self, values: Floats) -> "Scale":
        mapped = self(values)
        return Scale(self.knots, (self.heights - mapped.mean()) / (mapped.std() or 1))
