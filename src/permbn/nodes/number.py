"""A fitted number: a regression on its parents with noise of its own, and maybe a spike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from permbn.data.column import Column, Kind
from permbn.nodes.base import Family, Node, Values
from permbn.nodes.features import Features
from permbn.nodes.forms import Regressions, one_family
from permbn.nodes.label import LabelNode, LogisticNode, StrataNode, evaluate, fit_label
from permbn.nodes.likelihoods.noise import Noise
from permbn.nodes.likelihoods.shape import POINTS, Shape
from permbn.nodes.likelihoods.spread import MAX_SPREAD_TERMS, OWN_TERMS
from permbn.nodes.rounding import Rounding
from permbn.nodes.saving import Saved, flat, flat_terms
from permbn.nodes.strata import Strata
from permbn.nodes.terms import LabelTerms, Terms, design
from permbn.numerics.arrays import Floats
from permbn.numerics.scales import Scale

#: `NumberNode.at` covers the noise with places from minus this to this: 45 times its scale.
REACH = 4.5


@dataclass(frozen=True, eq=False)
class NumberNode(Node):
    """On its ``scale``, the number is a weighted sum of its parents' ``terms``, plus ``noise``.

    Attributes:
        mapped, curved: which of the terms are in that sum.
        strata: of the labelled parents, if each has a line of its own on the others.
        weights, deviations: each stratum's line and the size of its noise. The last serves a
            stratum that was not seen.
        spike: a value that many rows have, and the node that says whether a row has it.
        rounding: makes a drawn value look like those of the column.
    """

    kind = "regression"
    terms: tuple[Terms, ...]
    scale: Scale
    mapped: bool
    curved: bool
    strata: Strata | None
    weights: Floats
    deviations: Floats
    noise: Noise
    spike: tuple[float, LabelNode] | None
    rounding: Rounding

    @classmethod
    def of(cls, features: Features, child: int, parents: Sequence[int]) -> Self:
        """The child's likeliest form."""
        form = Regressions(features, *one_family(child, parents)).likeliest()
        outcome, values = features.outcomes[child], features.numbers[child]
        weights, deviations = form.weights, form.deviations
        strata = spike = None
        if form.strata is not None:
            labels = [features.codes[p, form.strata] for p in parents if p not in features.numbers]
            strata, places = Strata.of(labels, len(weights))
            unseen = np.sqrt((deviations**2).mean() + weights[:, 0].var())
            weights = np.vstack([weights[places.argsort()], weights.mean(axis=0)])
            deviations = np.append(deviations[places.argsort()], unseen)
        if (common := features.spikes.get(child)) is not None:
            spike = common, fit_label(features, child, parents)
        return cls(
            terms=tuple(features.terms[parent] for parent in parents),
            scale=_with_tails(outcome.scales[form.scale]),
            mapped=form.mapped,
            curved=form.curved,
            strata=strata,
            weights=weights,
            deviations=deviations,
            noise=form.noise,
            spike=spike,
            rounding=Rounding.of(values[outcome.rows]),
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
        values = self.rounding(self.scale.inverse(means + sizes * self.noise.sample(rows, rng)))
        if self.spike is not None:
            values[self.spike[1].sample(parents, rows, rng) == 1] = self.spike[0]
        return values

    def at(self, parents: Values, places: Floats) -> tuple[Floats, Floats]:
        """Each row's value at a place, and the log density of that place. The spike is left out.

        The noise grows as the sinh of the place, so that evenly spaced ones reach its tails.
        """
        means, sizes = self._predict(parents, len(places))
        normal, shape = self.noise.deviation, self.noise.shape
        centre, unit = (0.0, normal) if normal else (shape.centre, shape.scale)
        noise = centre + unit * np.sinh(places)
        logs = self.noise.log_density(noise) + np.log(unit * np.cosh(places))
        if self.spike is not None:
            logs += self.spike[1].log_density([*parents, np.zeros(len(places), np.int16)])
        return self.rounding(self.scale.inverse(means + sizes * noise)), logs

    def parameters(self) -> dict[str, Floats]:
        noise, (spike, chooser) = self.noise, self.spike or (None, None)
        own: dict[str, Any] = {
            "scale": self.scale,
            "mapped": self.mapped,
            "curved": self.curved,
            "strata": self.strata and self.strata.codes,
            "weights": self.weights,
            "deviations": self.deviations,
            "spike": spike,
            "noise.means": (noise.mean_centre, noise.mean_scale),
            "noise.spread": noise.spread,
        }
        shape = {"deviation": noise.deviation} if noise.deviation else noise.shape._asdict()
        parts = flat(own | vars(self.rounding)) | flat(shape, "noise.") | flat_terms(self.terms)
        return parts | flat(chooser.parameters() if chooser else {}, "spike.")

    @classmethod
    def restore(cls, family: Family, parameters: Mapping[str, Floats]) -> Self:
        *parents, column = family
        saved, strata, spike = Saved(column.name, parameters), None, None
        terms = lined = saved.terms(parents)
        mapped, curved = bool(saved.number("mapped")), bool(saved.number("curved"))
        deviations = saved.array("deviations", -1 if "strata" in saved else 1, positive=True)
        if "strata" in saved:
            lined = tuple(own for own in terms if not isinstance(own, LabelTerms))
            strata = saved.strata(len(terms) - len(lined), max(len(deviations) - 1, 0))
        if "spike" in saved:
            own = {k[6:]: values for k, values in parameters.items() if k.startswith("spike.")}
            switch = Column(column.name, Kind.LABELS, ("no", "yes"))
            chooser = (StrataNode if "table" in own else LogisticNode).restore(
                [*parents, switch], own
            )
            spike = saved.number("spike"), chooser
        width = 1 + sum(len(own.roles.mean(mapped, curved and not strata)) for own in lined)
        sizers = min(sum(len(own.roles.spread) for own in terms), MAX_SPREAD_TERMS)
        return cls(
            terms=terms,
            scale=saved.scale("scale"),
            mapped=mapped,
            curved=curved,
            strata=strata,
            weights=saved.array("weights", len(deviations), width),
            deviations=deviations,
            noise=_restore_noise(saved.under("noise"), sizers and OWN_TERMS + sizers),
            spike=spike,
            rounding=Rounding.restore(saved),
        )

    def _predict(self, parents: Values, rows: int) -> tuple[Floats, Floats]:
        """Each row's mean on the node's scale, and the size of its noise."""
        blocks = evaluate(self.terms, parents)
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


def _with_tails(scale: Scale) -> Scale:
    """The scale, no steeper past either end than from the middle to that end.

    An end piece may join two values that happen to be close. A value beyond it would then seem
    hundreds of standard deviations away.
    """
    if len(scale.knots) == 2:
        return scale
    ends, heights = scale.knots[[0, -1]], scale.heights[[0, -1]]
    middle = np.array([heights.mean()])
    outer = ends + (ends - scale.inverse(middle))
    low, high = scale(outer).clip(*(2 * heights - middle))
    return Scale(np.r_[outer[0], scale.knots, outer[1]], np.r_[low, scale.heights, high])


def _restore_noise(saved: Saved, terms: int) -> Noise:
    centre, scale = saved.array("means", 2)
    saved.require(scale > 0, "means", "must end with a scale above 0")
    deviation, shape = 0.0, Shape(0.0, 1.0, np.zeros(POINTS))
    if "deviation" in saved:
        deviation = saved.number("deviation", positive=True)
    else:
        tilt = saved.array("tilt", POINTS)
        shape = Shape(saved.number("centre"), saved.number("scale", positive=True), tilt)
    return Noise(centre, scale, saved.array("spread", terms), deviation, shape)
