"""The effect under one adjustment: predict every row at each value of the cause, and average."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns
from permbn.effects.design import Design
from permbn.effects.overlap import empty_strata
from permbn.effects.regression import Model, Regression
from permbn.errors import InputError, listed
from permbn.numerics.arrays import Floats

#: The first axis of an estimate. The bounds allow any outcome in a stratum that lacks the value.
MEAN, LOWEST, HIGHEST, DIFFERENCE = range(4)


class Estimate(NamedTuple):
    """Arrays of ``[figure, value of the cause, level of the outcome]``.

    Attributes:
        freedom: the degrees of freedom of each variance.
    """

    centre: Floats
    variance: Floats
    freedom: Floats

    @classmethod
    def pooled(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        """Rubin's rules, for one estimate from each filling of the gaps."""
        if (count := len(estimates)) == 1:
            return estimates[0]
        centres, variances, freedoms = map(np.array, zip(*estimates, strict=True))
        within, between = variances.mean(axis=0), centres.var(axis=0, ddof=1) * (1 + 1 / count)
        share = between / (within + between + 1e-300)
        freedom = 1 / ((1 - share) ** 2 / freedoms.mean(axis=0) + share**2 / (count - 1))
        return cls(centres.mean(axis=0), within + between, freedom)

    def interval(self, tail: float, table: Columns, settings: NDArray[Any], zero: bool) -> Floats:
        """Its two ends: Student's for a mean. With ``zero``, all rows tell of every setting."""
        reach = scipy.special.stdtrit(self.freedom, 1 - tail) * np.sqrt(self.variance)
        if not table.outcome.levels:
            return np.array([self.centre - reach, self.centre + reach])
        cause = table.values[table.cause.name][~table.gaps[table.outcome.name]]
        arms = (cause == settings[:, None]) | (zero or not table.cause.levels)
        rows = arms.sum(axis=1).clip(1)
        # An outcome that never occurred is not impossible, so each arm gets an imaginary row.
        imagined = (rows**-2.0 + rows[0] ** -2.0)[:, None] * (self.variance[DIFFERENCE] > 0)
        reach = -scipy.special.ndtri(tail) * np.sqrt(self.variance[DIFFERENCE] + imagined)
        # Clopper and Pearson's interval, on as many rows as the variance is worth.
        share = self.centre.clip(1e-9, 1 - 1e-9)
        worth = np.minimum(share * (1 - share) / (self.variance + 1e-300), rows[:, None])
        hits, misses = share * worth, (1 - share) * worth
        low = scipy.special.betaincinv(hits, misses + 1, tail)
        high = scipy.special.betaincinv(hits + 1, misses, 1 - tail)
        low[DIFFERENCE], high[DIFFERENCE] = (self.centre[DIFFERENCE] + [-reach, reach]).clip(-1, 1)
        return np.array([low, high])


def estimate(table: Columns, adjustment: Adjustment, settings: NDArray[Any]) -> Estimate:
    names, levels = (table.cause.name, *adjustment.columns), len(table.outcome.levels)
    design, rows = Design(table, adjustment, with_cause=not adjustment.zero), len(table)
    if not levels and rows < (design.groups == 0).sum() + 2:
        raise InputError(f"{rows} rows are too few for a regression on {listed(names, 8)}.")
    model = Model(design, blocks := table.blocks(*names), table.values[table.outcome.name], levels)
    lacking = empty_strata(table, adjustment) if levels else None
    figures, gradients = [], []
    for value in settings:
        moved = design(table.set_cause(blocks, value))
        means = model.predict(moved)[-len(model.fits) :]
        kept = np.ones(rows) if lacking is None else 1.0 - lacking[value]
        slopes = model.fits[0].slopes(means) / rows
        figures.append([means, means * kept, means * kept + (1 - kept)])
        gradients.append([slopes @ moved.T, *[slopes * kept @ moved.T] * 2])
    by_level = zip(*map(_with_difference, (figures, gradients)), strict=True)
    parts = [
        (own.mean(axis=-1), *_variance(fit, model.terms, target, own, gradient))
        for fit, target, (own, gradient) in zip(model.fits, model.targets, by_level, strict=True)
    ]
    found = Estimate(*np.stack(parts, axis=-1))
    return _with_first_level(found) if levels == 2 else found


def _with_difference(by_value: list[list[Floats]]) -> Floats:
    """``[level, figure, value, ...]``, from ``[value, figure, level, ...]``."""
    array = np.array(by_value).swapaxes(0, 2)
    return np.concatenate([array, array[:, :1] - array[:, :1, :1]], axis=1)


def _variance(
    fit: Regression, terms: Floats, target: Floats, figures: Floats, gradients: Floats
) -> tuple[Floats, Floats]:
    """A sandwich, plus the bias that shrinking may cause, plus the sampling of the rows' mix."""
    means, levers = fit.means(terms), gradients @ fit.inverse
    slopes = fit.slopes(means)
    leverage = slopes * np.einsum("tr,tr->r", fit.inverse @ terms, terms)
    # A row pulls the fit towards itself, so its residual lacks that share of its variance.
    by_row = (levers @ terms) ** 2 * ((target - means) ** 2 + leverage * slopes * fit.noise)
    sandwich, bias = by_row.sum(axis=-1), fit.noise * levers**2 @ fit.penalties
    variance = sandwich + bias + figures.var(axis=-1) / len(target)
    # Satterthwaite's: few if a few rows make most of the variance.
    shares = by_row / (variance[..., None] + 1e-300)
    freedom = 3 / ((shares**2).sum(axis=-1) + 1e-12)
    return variance, freedom.clip(max=max(len(target) - leverage.sum(), 1))


def _with_first_level(second: Estimate) -> Estimate:
    """Of two levels, the first is what the second leaves."""
    mirror = [MEAN, HIGHEST, LOWEST, DIFFERENCE]
    centre, variance, freedom = (own[mirror] for own in second)
    centre = np.array([1, 1, 1, 0])[:, None, None] - centre
    return Estimate(*np.concatenate([(centre, variance, freedom), second], axis=-1))
