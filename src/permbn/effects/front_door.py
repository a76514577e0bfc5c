"""The effect through mediators, for when a hidden node confounds the cause and the outcome.

With mediators M and confounders W, the mean of Y under do(x) is that of g(M, W) under do(x), where
g(m, w) averages E[Y | x', m, w] over the values x' that the cause takes with w (Pearl, 1995). The
hidden node does not confound the cause and M, so adjusting for W gives the effect on g.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns
from permbn.effects.design import Design
from permbn.effects.estimate import Estimate
from permbn.effects.regression import Model
from permbn.numerics.arrays import Floats, Positions

RESAMPLES = 100
#: The values of a numeric cause over which g averages.
POINTS = 16


def front_door(
    table: Columns, adjustment: Adjustment, settings: NDArray[Any], rng: np.random.Generator
) -> Estimate:
    """Its variance is that over resamples of the rows."""
    cause, outcome, count = table.cause, table.outcome, len(table)
    of_outcome = Design(table, Adjustment(adjustment.columns), with_cause=True)
    of_cause, of_g = (
        Design(table, Adjustment(adjustment.confounders), own) for own in (False, True)
    )
    all_blocks = table.blocks(cause.name, *adjustment.columns)

    def figures(rows: Positions) -> Floats:
        blocks = {name: own[:, rows] for name, own in all_blocks.items()}
        x, y = table.values[cause.name][rows], table.values[outcome.name][rows]
        usual = _usual(Model(of_cause, blocks, x, len(cause.levels)))
        model = Model(of_outcome, blocks, y, len(outcome.levels))
        g = sum(share * model.predict(of_outcome(table.set_cause(blocks, v))) for v, share in usual)
        weights = np.array([Model(of_g, blocks, own).fits[0].weights for own in np.asarray(g)])
        means = np.array(
            [weights @ of_g(table.set_cause(blocks, v)).mean(axis=1) for v in settings]
        )
        if outcome.levels:
            means = means.clip(0) / means.clip(0).sum(axis=1, keepdims=True)
        return np.array([means, means, means, means - means[0]])

    again = [figures(rng.integers(count, size=count)) for _ in range(RESAMPLES)]
    centre = figures(np.arange(count))
    freedom = np.full_like(centre, min(RESAMPLES, count) - 1)
    return Estimate(centre, np.var(again, axis=0, ddof=1), freedom)


def _usual(cause: Model) -> list[tuple[Any, Any]]:
    """Values that the cause takes with each row's confounders, each with its chance."""
    expected = cause.predict(cause.terms)
    if cause.levels:
        return [*enumerate(expected)]
    # The means of equal groups, since quantiles would lose a long tail's share of the mean.
    groups = np.array_split(np.sort(cause.residuals), min(POINTS, expected.size))
    return [(expected[0] + own.mean(), len(own) / expected.size) for own in groups]
