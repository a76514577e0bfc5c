"""The effect through mediators, for when a hidden node confounds the cause and the outcome.

With mediators M and confounders W, the mean of Y under do(x) is that of g(M, W) under do(x), where
g(m, w) averages E[Y | x', m, w] over the values x' that the cause takes with w (Pearl, 1995). The
hidden node does not confound the cause and M, so adjusting for W gives the effect on g.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns, Values
from permbn.effects.design import Basis, Blocks, Design
from permbn.effects.estimate import Estimate
from permbn.effects.regression import Regression, fit_column, predict
from permbn.numerics.arrays import Floats, Positions

RESAMPLES = 100
#: The values of a numeric cause over which g averages.
POINTS = 16


class FrontDoor:
    """The three regressions of one adjustment. ``values`` are the table's, with no gaps."""

    def __init__(
        self, table: Columns, values: Values, basis: Basis, adjustment: Adjustment
    ) -> None:
        self._cause, self._outcome, self._values = table.cause, table.outcome, values
        cause, confounders = table.cause.name, Adjustment(adjustment.confounders)
        self._terms = basis.terms[cause]
        self._blocks = basis.blocks({own: values[own] for own in (cause, *adjustment.columns)})
        self._of_outcome = Design(basis, cause, Adjustment(adjustment.columns))
        self._of_cause = Design(basis, None, confounders)
        self._of_g = Design(basis, cause, confounders)

    def estimate(self, settings: NDArray[Any], rng: np.random.Generator) -> Estimate:
        """Its variance is that over resamples of the rows."""
        rows = len(self._values[self._cause.name])
        again = [self._figures(rng.integers(rows, size=rows), settings) for _ in range(RESAMPLES)]
        centre = self._figures(np.arange(rows), settings)
        freedom = np.full_like(centre, min(RESAMPLES, rows) - 1)
        return Estimate(centre, np.var(again, axis=0, ddof=1), freedom)

    def _figures(self, rows: Positions, settings: NDArray[Any]) -> Floats:
        blocks, design = {name: own[:, rows] for name, own in self._blocks.items()}, self._of_g
        terms = design(blocks, len(rows))
        fits = [Regression.fit(terms, design.groups, own, False) for own in self._g(blocks, rows)]
        weights = np.array([fit.weights for fit in fits])
        moved = (blocks | {self._cause.name: own[:, None]} for own in self._terms(settings).T)
        means = np.array([weights @ design(own, len(rows)).mean(axis=1) for own in moved])
        if self._outcome.levels:
            means = means.clip(0) / means.clip(0).sum(axis=1, keepdims=True)
        return np.array([means, means, means, means - means[0]])

    def _g(self, blocks: Blocks, rows: Positions) -> Floats:
        """``[level of the outcome, row]``."""
        design, name = self._of_outcome, self._cause.name
        outcome, levels = self._values[self._outcome.name][rows], len(self._outcome.levels)
        fits = fit_column(design(blocks, len(rows)), design.groups, outcome, levels)
        parts = (
            chance * predict(fits, design({**blocks, name: self._terms(value)}, len(rows)))
            for value, chance in zip(*self._usual(blocks, rows), strict=True)
        )
        return np.asarray(sum(parts))

    def _usual(self, blocks: Blocks, rows: Positions) -> tuple[NDArray[Any], Floats]:
        """Values that the cause takes with each row's confounders, and their chances."""
        terms, levels = self._of_cause(blocks, len(rows)), len(self._cause.levels)
        cause = self._values[self._cause.name][rows]
        expected = predict(fit_column(terms, self._of_cause.groups, cause, levels), terms)
        if levels:
            return np.arange(levels, dtype=np.int16)[:, None], expected
        # The means of equal groups, since quantiles would lose a long tail's share of the mean.
        groups = np.array_split(np.sort(cause - expected[0]), min(POINTS, len(rows)))
        offsets = np.array([[own.mean()] for own in groups])
        return expected + offsets, np.array([len(own) / len(rows) for own in groups])
