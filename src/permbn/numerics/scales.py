"""Rising maps of a number, which extend to values that they were not fitted on."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from permbn.numerics.arrays import Floats, Positions

_NORMAL = NormalDist()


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
        return cls(ends, _standardised(np.array([0.0, 1.0]), (values - low) / (ends[1] - low)))

    @classmethod
    def normal(cls, values: Floats, pieces: int = 0) -> "Scale":
        """Towards the values' normal scores, in about n^(1/3) pieces or, if more, ``pieces``."""
        distinct, counts = np.unique(values, return_counts=True)
        if len(distinct) < 2:
            return cls.standard(values)
        ranks, pieces = (
            (counts.cumsum() - counts / 2) / len(values),
            max(round(len(values) ** (1 / 3)), pieces),
        )
        low, high = map(_NORMAL.inv_cdf, ranks[[0, -1]].tolist())
        targets = [_NORMAL.cdf(low + (high - low) * k / pieces) for k in range(1, pieces)]
        knots = sorted({0, *ranks.searchsorted(targets).tolist(), len(ranks) - 1})
        scores = np.array([*map(_NORMAL.inv_cdf, ranks[knots].tolist())])
        mapped = cls(distinct[knots], scores)(distinct).repeat(counts)
        return cls(distinct[knots], _standardised(scores, mapped))

    def __call__(self, values: Floats) -> Floats:
        piece, knots, heights = self._piece(values), self.knots, self.heights
        share = (values - knots.take(piece)) / (knots[1:] - knots[:-1]).take(piece)
        return np.asarray((1 - share) * heights.take(piece) + share * heights[1:].take(piece))

    @property
    def inverse(self) -> "Scale":
        return Scale(self.heights, self.knots)

    def log_slopes(self, values: Floats) -> Floats:
        """What turns the log density of each mapped value into that of the value itself."""
        rises, runs = (np.log(own[1:] - own[:-1]) for own in (self.heights, self.knots))
        return np.asarray((rises - runs).take(self._piece(values)))

    def _piece(self, values: Floats) -> Positions:
        return self.knots[1:-1].searchsorted(values)


def _standardised(heights: Floats, mapped: Floats) -> Floats:
    mean = mapped.sum() / len(mapped)  # NumPy's mean and std take several times as long.
    return np.asarray(
        (heights - mean) / (math.sqrt(((mapped - mean) ** 2).sum() / len(mapped)) or 1)
    )
