"""Filling the gaps several times, so that the filled values agree with the effect's own model.

Each other column is drawn given the rest of them, and a draw is kept by how well it explains the
cause and the outcome (Bartlett and others, 2015). Drawing from a regression on those two would
flatten a curve, and so leave some confounding in place.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns, Values
from permbn.effects.design import Basis, Blocks, Design
from permbn.effects.regression import fit_column, predict
from permbn.nodes.terms import NumberTerms
from permbn.numerics.arrays import Floats, Positions
from permbn.numerics.scales import Scale

FILLINGS, WARM_UP = 10, 8
#: A gap chooses among its present value and this many new ones.
PROPOSALS = 8


def roughly_filled(table: Columns, rng: np.random.Generator) -> Values:
    """Each gap takes the value of a random row."""
    values = {name: own.copy() for name, own in table.values.items()}
    for name, gaps in table.gaps.items():
        values[name][gaps] = rng.choice(table.seen(name), gaps.sum())
    return values


def fillings(
    table: Columns,
    values: Values,
    basis: Basis,
    confounders: tuple[str, ...],
    rng: np.random.Generator,
) -> Iterator[Values]:
    """Complete tables, from a chain that starts at ``values``. Only ``confounders`` interact."""
    *others, cause, outcome = values
    gaps, blocks, values = table.gaps, basis.blocks(values), dict(values)
    every, seen = np.arange(len(values[cause])), np.flatnonzero(~gaps[outcome])
    gappy = [name for name in values if gaps[name].any() and len(np.unique(table.seen(name))) > 1]

    def model(name: str) -> _Model:
        joint = confounders if name in (cause, outcome) else ()
        given = Adjustment(joint, tuple(own for own in others if own not in (name, *joint)))
        if name == outcome:
            return _Model(table, name, Design(basis, cause, given), None, values, blocks, seen, rng)
        terms = basis.terms[name]
        scale = terms.mapped if isinstance(terms, NumberTerms) else None
        return _Model(table, name, Design(basis, None, given), scale, values, blocks, every, rng)

    for sweep in range(WARM_UP + FILLINGS):
        later = {
            name: model(name) for name in (cause, outcome) if gappy != [outcome] or name == outcome
        }
        for name in gappy:
            holes, own = np.flatnonzero(gaps[name]), later.get(name) or model(name)
            drawn = own.draw({v: block[:, holes] for v, block in blocks.items()}, len(holes))
            drawn = np.vstack([values[name][holes], drawn])
            rows, scores = np.tile(holes, len(drawn)), rng.gumbel(size=drawn.size)
            tried = {v: block[:, rows] for v, block in blocks.items()}
            tried[name] = basis.terms[name](drawn.ravel())
            if name in others:
                scores += later[cause].log_density(tried, values[cause][rows])
            if name != outcome:
                fits = later[outcome].log_density(tried, values[outcome][rows])
                scores += np.where(gaps[outcome][rows], 0, fits)
            best = 1 if name == outcome else scores.reshape(drawn.shape).argmax(axis=0)
            values[name] = values[name].copy()
            values[name][holes] = drawn[best, np.arange(len(holes))]
            blocks[name] = basis.terms[name](values[name])
        if sweep >= WARM_UP:
            yield dict(values)


class _Model:
    """One column given some others, with weights drawn from their posterior.

    A number is regressed on the ``scale``, if there is one, which keeps its draws in its range.
    """

    def __init__(
        self,
        table: Columns,
        name: str,
        design: Design,
        scale: Scale | None,
        values: Values,
        blocks: Blocks,
        rows: Positions,
        rng: np.random.Generator,
    ) -> None:
        self._design, self._scale, self._rng = design, scale, rng
        self._levels, own = len(table.schema[name].levels), values[name][rows]
        terms, target = design(blocks, len(values[name]))[:, rows], scale(own) if scale else own
        fits = fit_column(terms, design.groups, target, self._levels)
        self._fits = [fit.drawn(rng) for fit in fits]
        residuals = target - fits[0].means(terms)
        self._noise = residuals * np.sqrt(fits[0].noise) / (residuals.std() or 1)

    def draw(self, blocks: Blocks, rows: int) -> NDArray[Any]:
        """``[proposal, row]``."""
        means = predict(self._fits, self._design(blocks, rows))
        if self._levels:
            return np.asarray(
                (means.cumsum(axis=0)[:-1, None] < self._rng.random((PROPOSALS, rows))).sum(axis=0)
            )
        drawn = means + self._rng.choice(self._noise, (PROPOSALS, rows))
        if self._scale is None:
            return np.asarray(drawn)
        return self._scale.inverse(drawn.clip(*self._scale.heights[[0, -1]]))

    def log_density(self, blocks: Blocks, values: NDArray[Any]) -> Floats:
        """Up to a constant for each row."""
        means = predict(self._fits, self._design(blocks, len(values)))
        if self._levels:
            return np.asarray(np.log(means[values, np.arange(len(values))]))
        residuals = (self._scale(values) if self._scale else values) - means[0]
        return np.asarray(-(residuals**2) / (2 * self._fits[0].noise))
