"""The rows for which the data has little or nothing to say about a value of the cause."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns, Values
from permbn.effects.design import Basis, Design
from permbn.effects.regression import fit_column, predict
from permbn.errors import listed
from permbn.nodes.terms import NumberTerms
from permbn.numerics.arrays import Matrix

#: A row lacks support for a value if its confounders make that this many times rarer than overall.
RARER = 30
#: Any bell curve has a few such rows, so a smaller share is not reported.
MIN_SHARE = 0.05


def empty_strata(table: Columns, values: Values, adjustment: Adjustment) -> Matrix | None:
    """``[level, row]``: whether no row with the same confounders has that level of the cause.

    ``None`` unless they and the cause are all labels.
    """
    cause, names = table.cause, adjustment.confounders
    if adjustment.zero or not all(table.schema[own].levels for own in (cause.name, *names)):
        return None
    strata = np.zeros(len(values[cause.name]), int)
    for name in names:
        strata = np.unique(
            strata * len(table.schema[name].levels) + values[name], return_inverse=True
        )[1]
    seen = ~(table.gaps[cause.name] | table.gaps[table.outcome.name])
    empty = np.ones((len(cause.levels), strata.max() + 1), bool)
    empty[values[cause.name][seen], strata[seen]] = False
    return empty[:, strata]


class Lack(NamedTuple):
    """The share of the rows that lack a value of the cause, and which rows they mostly are."""

    share: float = 0
    where: str = ""


def lacks(
    table: Columns,
    values: Values,
    basis: Basis,
    sets: Iterable[tuple[str, ...]],
    settings: NDArray[Any],
) -> list[Lack]:
    """For each setting, the worst over these sets of confounders."""
    found = [Lack()] * len(settings)
    for names in sets:
        for at, rows in enumerate(_unsupported(table, values, basis, names, settings)):
            if rows.mean() > found[at].share:
                where = "" if rows.all() else _whereabouts(table, values, names, rows)
                found[at] = Lack(rows.mean(), where)
    return found


def _unsupported(
    table: Columns, values: Values, basis: Basis, names: tuple[str, ...], settings: NDArray[Any]
) -> Matrix:
    """``[setting, row]``: whether rows with such values of these confounders lack that setting."""
    if (empty := empty_strata(table, values, Adjustment(names))) is not None:
        return np.asarray(empty[settings])
    cause, design = values[table.cause.name], Design(basis, None, Adjustment(names))
    terms = design(basis.blocks({name: values[name] for name in names}), len(cause))
    if isinstance(own := basis.terms[table.cause.name], NumberTerms):
        (fit,) = fit_column(terms, design.groups, own.mapped(cause), 0)
        scores = own.mapped(settings)[:, None]
        surprise = (scores - fit.means(terms)) ** 2 / fit.noise + np.log(fit.noise) - scores**2
        rare = surprise / 2 > np.log(RARER)
        rare |= (settings != settings.clip(cause.min(), cause.max()))[:, None]
    else:
        shares = predict(fit_column(terms, design.groups, cause, len(table.cause.levels)), terms)
        rare = (shares * RARER < shares.mean(axis=1, keepdims=True))[settings]
        rare |= ~np.isin(settings, cause[~table.gaps[table.outcome.name]])[:, None]
    return np.asarray(rare & (rare.mean(axis=1, keepdims=True) >= MIN_SHARE))


def _whereabouts(table: Columns, values: Values, names: tuple[str, ...], rows: Matrix) -> str:
    """The condition on one of these columns that best describes the rows, such as "age > 70"."""
    rules: dict[str, Matrix] = {}
    for name in names:
        column, levels = values[name], table.schema[name].levels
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
