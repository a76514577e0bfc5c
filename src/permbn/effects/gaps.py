"""Filling the gaps several times, so that the filled values agree with the effect's own model.

Each other column is drawn given the rest of them, and a draw is kept by how well it explains the
cause and the outcome (Bartlett and others, 2015). Drawing from a regression on those two would
flatten a curve, and so leave some confounding in place.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Blocks, Columns
from permbn.effects.design import Design
from permbn.effects.regression import Model
from permbn.nodes.terms import NumberTerms
from permbn.numerics.arrays import Floats

FILLINGS, WARM_UP = 10, 8
#: A gap chooses among its present value and this many new ones.
PROPOSALS = 8


def fillings(
    table: Columns, confounders: tuple[str, ...], rng: np.random.Generator
) -> Iterator[Columns]:
    """The table with other values in its gaps, from one chain. Only ``confounders`` interact."""
    *others, cause, outcome = values = dict(table.values)
    gaps, blocks = table.gaps, table.blocks(*values)
    gappy = [name for name in values if gaps[name].any() and len(np.unique(table.seen(name))) > 1]
    # Other numbers are regressed on their normal scores, which keeps their draws in their range.
    terms = {name: table.terms[name] for name in (*others, cause)}
    scales = {name: own.mapped for name, own in terms.items() if isinstance(own, NumberTerms)}

    def target(name: str) -> Floats:
        return scales[name](values[name]) if name in scales else values[name]

    def model(name: str) -> Model:
        joint = confounders if name in (cause, outcome) else ()
        given = Adjustment(joint, tuple(own for own in others if own not in (name, *joint)))
        design, levels = Design(table, given, name == outcome), len(table.schema[name].levels)
        rows = np.flatnonzero(~gaps[name] | (name != outcome))
        return Model(design, blocks, target(name), levels, rows).drawn(rng)

    for sweep in range(WARM_UP + FILLINGS):
        later = {
            name: model(name) for name in ([outcome] if gappy == [outcome] else [cause, outcome])
        }
        for name in gappy:
            holes, own = np.flatnonzero(gaps[name]), later.get(name) or model(name)
            drawn = own.sample({v: block[:, holes] for v, block in blocks.items()}, PROPOSALS, rng)
            if scale := scales.get(name):
                drawn = scale.inverse(drawn.clip(*scale.heights[[0, -1]]))
            drawn = np.vstack([values[name][holes], drawn])
            rows, scores = np.tile(holes, len(drawn)), rng.gumbel(size=drawn.size)
            tried: Blocks = {v: block[:, rows] for v, block in blocks.items()}
            tried[name] = table.terms[name](drawn.ravel())
            if name in others:
                scores += later[cause].log_density(tried, target(cause)[rows])
            if name != outcome:
                fits = later[outcome].log_density(tried, values[outcome][rows])
                scores += np.where(gaps[outcome][rows], 0, fits)
            best = 1 if name == outcome else scores.reshape(drawn.shape).argmax(axis=0)
            values[name] = values[name].copy()
            values[name][holes] = drawn[best, np.arange(len(holes))]
            blocks[name] = table.terms[name](values[name])
        if sweep >= WARM_UP:
            yield replace(table, values=dict(values))
