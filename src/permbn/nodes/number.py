"""A fitted number: a regression on its parents with noise of its own, and maybe a spike."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from permbn.nodes.base import Values
from permbn.nodes.features import Features
from permbn.nodes.forms import MAX_SPREAD_TERMS, number_forms
from permbn.nodes.label import LabelNode, fit_label
from permbn.nodes.likelihoods.noise import Noise
from permbn.nodes.strata import Strata
from permbn.nodes.terms import LabelTerms, Terms, design
from permbn.numerics.arrays import Floats
from permbn.numerics.scales import Scale


@dataclass(frozen=True, eq=False)
class NumberNode:
    """On its ``scale``, the number is a weighted sum of its parents' ``terms``, plus ``noise``.

    Attributes:
        mapped, curved: which of the terms are in that sum.
        strata: of the labelled parents, if each has a line of its own on the others.
        weights, deviations: each stratum's line and the size of its noise. The last serves a
            stratum that was not seen.
        spike: a value that many rows have, and the node that says whether a row has it.
        grid: numbers the values of a rounded column, so that a drawn value is rounded as well.
    """

    terms: tuple[Terms, ...]
    scale: Scale
    mapped: bool
    curved: bool
    strata: Strata | None
    weights: Floats
    deviations: Floats
    noise: Noise
    spike: tuple[float, LabelNode] | None
    grid: Scale | None

    @classmethod
    def of(cls, features: Features, child: int, parents: Sequence[int]) -> Self:
        """The child's likeliest form."""
        form = max(number_forms(features, child, parents), key=lambda form: form.evidence)
        outcome, values = features.outcomes[child], features.numbers[child]
        weights, deviations = form.weights, form.deviations
        strata = spike = grid = None
        if form.strata is not None:
            labels = [features.codes[p, form.strata] for p in parents if p not in features.numbers]
            strata, places = Strata.of(labels, len(weights))
            unseen = np.sqrt((deviations**2).mean() + weights[:, 0].var())
            weights = np.vstack([weights[places.argsort()], weights.mean(axis=0)])
            deviations = np.append(deviations[places.argsort()], unseen)
        if (common := features.spikes.get(child)) is not None:
            at_spike = (values == common).astype(np.int16)
            spike = common, fit_label(features, at_spike, False, parents)
        if 1 < len(distinct := np.unique(values[outcome.rows])) < len(outcome.rows) / 2:
            grid = Scale(distinct, np.arange(len(distinct), dtype=float))
        return cls(
            terms=tuple(features.terms[parent] for parent in parents),
            scale=outcome.scales[form.scale],
            mapped=bool(form.scale),
            curved=form.curved,
            strata=strata,
            weights=weights,
            deviations=deviations,
            noise=form.noise,
            spike=spike,
            grid=grid,
        )

    def log_density(self, values: Values) -> Floats:
        """For each row of the parents and then the node. At the spike it is a log probability."""
        *parents, own = values
        means, sizes = self._predict(parents, len(own))
        logs = self.noise.log_density((self.scale(own) - means) / sizes)
        logs += self.scale.log_slopes(own) - np.log(sizes)
        if self.spike is None:
            return logs
        value, chooser = self.spike
        at_spike = (own == value).astype(np.int16)
        return chooser.log_density([*parents, at_spike]) + np.where(at_spike, 0, logs)

    def sample(self, parents: Values, rows: int, rng: np.random.Generator) -> Floats:
        means, sizes = self._predict(parents, rows)
        values = self.scale.inverse(means + sizes * self.noise.sample(rows, rng))
        if self.grid is not None:
            values = self.grid.inverse(self.grid(values).round())
        if self.spike is not None:
            values[self.spike[1].sample(parents, rows, rng) == 1] = self.spike[0]
        return values

    def residuals(self, values: Values) -> Floats:
        """``[1, row]``: what is left unexplained, in units of the noise; 0 at the spike."""
        *parents, own = values
        means, sizes = self._predict(parents, len(own))
        away = True if self.spike is None else own != self.spike[0]
        return np.asarray((self.scale(own) - means) / sizes * away)[None]

    def _predict(self, parents: Values, rows: int) -> tuple[Floats, Floats]:
        """Each row's mean on the node's scale, and the size of its noise."""
        blocks = [(own, own(values)) for own, values in zip(self.terms, parents, strict=True)]
        spread = np.vstack([np.empty((0, rows)), *(all_[own.roles.spread] for own, all_ in blocks)])
        if self.strata is None:
            means = self.weights[0] @ design(blocks, rows, self.mapped, self.curved)
            sizes = self.deviations[0]
        else:
            labelled = [isinstance(own, LabelTerms) for own in self.terms]
            places = self.strata.find([*compress(parents, labelled)], rows)
            terms = design([*compress(blocks, np.invert(labelled))], rows, self.mapped, False)
            means, sizes = (self.weights[places].T * terms).sum(axis=0), self.deviations[places]
        return means, sizes * self.noise.sizes(means, spread[:MAX_SPREAD_TERMS])
