"""What makes a drawn number look like those of its column: its rounding, and its bounds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from permbn.nodes.saving import Saved
from permbn.numerics.arrays import Floats
from permbn.numerics.scales import Scale

MAX_DECIMALS = 6
#: The least or greatest value is a bound if this many rows have it.
PILE = 3


@dataclass(frozen=True, eq=False)
class Rounding:
    """Rounds and bounds numbers. A part that is None is left out.

    Attributes:
        grid: numbers the values of a column that has few different ones.
        decimals: how many the values have, if they were rounded.
        low, high: no value lies beyond these.
    """

    grid: Scale | None
    decimals: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, values: Floats) -> Self:
        distinct, counts = np.unique(values, return_counts=True)
        few = 1 < len(distinct) < len(values) / 2
        grid = Scale(distinct, np.arange(len(distinct), dtype=float)) if few else None
        exact = (d for d in range(MAX_DECIMALS + 1) if (distinct.round(d) == distinct).all())
        decimals = next(exact, None)

        def bound(end: int, outward: int) -> float | None:
            """Without a pile, values that were all on one side of 0 stay well on that side."""
            if counts[end] >= min(PILE, len(values)):
                return float(distinct[end])
            if outward * distinct[end] > 0:
                return None
            half = distinct[end] / 2
            return float(half if decimals is None else half.round(decimals) or distinct[end])

        return cls(grid, decimals, bound(0, -1), bound(-1, 1))

    @classmethod
    def restore(cls, saved: Saved) -> Self:
        decimals, low, high = map(saved.optional, ("decimals", "low", "high"))
        saved.require(decimals in (None, *range(MAX_DECIMALS + 1)), "decimals", "must be 0 to 6")
        saved.require(low is None or high is None or low <= high, "low", "must not pass high")
        return cls(saved.scale("grid") if "grid" in saved else None, decimals, low, high)

    def __call__(self, values: Floats) -> Floats:
        if self.grid is not None:
            values = self.grid.inverse(self.grid(values).round())
        if self.decimals is not None:
            values = values.round(int(self.decimals)) + 0.0  # Never -0.0.
        low, high = self.low, self.high
        return values.clip(-np.inf if low is None else low, np.inf if high is None else high)
