"""The rows for which the data has little or nothing to say about a value of the cause."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns
from permbn.effects.design import Design
from permbn.effects.regression import Model
from permbn.errors import listed
from permbn.nodes.strata import number_strata
from permbn.nodes.terms import NumberTerms
from permbn.numerics.arrays import Matrix

#: A row lacks support for a value if its confounders make that this many times rarer than overall.
RARER = 30
#: Any bell curve has a few such rows, so a smaller share is not reported.
MIN_SHARE = 0.05


def empty_strata(table: Columns, adjustment: Adjustment) -> Matrix | None:
    """``[level, row]``: whether no row with the same confounders has that level of the cause.

    ``None`` unless they and the cause are all labels.
    """
    cause, names, values = table.cause, adjustment.confounders, table.values
    if adjustment.zero or not all(table.schema[own].levels for own in (cause.name, *names)):
        return None
    strata = number_strata((values[name] for name in names), len(table))
    seen = ~(table.gaps[cause.name] | table.gaps[table.outcome.name])
    empty = np.ones((len(cause.levels), strata.max() + 1), bool)
    empty[values[cause.name][seen], strata[seen]] = False
    return empty[:, strata]


def lacks(
    table: Columns, sets: Iterable[tuple[str, ...]], settings: NDArray[Any]
) -> tuple[list[float], list[str]]:
    """For each setting, the share of the rows that lack it, and which rows they mostly are.

    That is the worst over these sets of confounders.
    """
    shares, places = [0.0] * len(settings), [""] * len(settings)
    for names in sets:
        for at, rows in enumerate(_unsupported(table, names, settings)):
            if rows.mean() > shares[at]:
                shares[at] = rows.mean()
                places[at] = (
                    "" if rows.all() else f", mostly with {_whereabouts(table, names, rows)}"
                )
    return shares, places


def _unsupported(table: Columns, names: tuple[str, ...], settings: NDArray[Any]) -> Matrix:
    """``[setting, row]``: whether rows with such values of these confounders lack that setting."""
    if (empty := empty_strata(table, Adjustment(names))) is not None:
        return np.asarray(empty[settings])
    cause, design = table.values[table.cause.name], Design(table, Adjustment(names))
    if isinstance(own := table.terms[table.cause.name], NumberTerms):
        model = Model(design, table.blocks(*names), own.mapped(cause))
        scores, noise = own.mapped(settings)[:, None], model.fits[0].noise
        surprise = (scores - model.predict(model.terms)) ** 2 / noise + np.log(noise) - scores**2
        rare = surprise / 2 > np.log(RARER)
        rare |= (settings != settings.clip(cause.min(), cause.max()))[:, None]
    else:
        model = Model(design, table.blocks(*names), cause, len(table.cause.levels))
        shares = model.predict(model.terms)
        rare = (shares * RARER < shares.mean(axis=1, keepdims=True))[settings]
        rare |= ~np.isin(settings, cause[~table.gaps[table.outcome.name]])[:, None]
    return np.asarray(rare & (rare.mean(axis=1, keepdims=True) >= MIN_SHARE))


def _whereabouts(table: Columns, names: tuple[str, ...], rows: Matrix) -> str:
    """The condition on one of these columns that best describes the rows, such as "age > 70"."""
    rules: dict[str, Matrix] = {}
    for name in names:
        column, levels = table.values[name], table.schema[name].levels
        if levels:
            rates = np.bincount(column, rows) / np.bincount(column).clip(1)
            most = np.flatnonzero(rates >= rates.max() / 2)
            rules[f"{name} = {listed((levels[at] for at in most), 4)}"] = np.isin(column, most)
        else:
            share = rows.mean()
            low, high, *ends = np.quantile(column, [share, 1 - share, share / 2, 1 - share / 2])
            rules[f"{name} at most {low:.3g}"] = column <= low
            rules[f"{name} at least {high:.3g}"] = column >= high
            rules[f"{name} outside {ends[0]:.3g} to {ends[1]:.3g}"] = column != column.clip(*ends)
    return max(rules, key=lambda own: (rules[own] & rows).sum() / (rules[own] | rows).sum())
