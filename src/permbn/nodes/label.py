"""A fitted label whose parents may be numbers, or too many for a whole table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from permbn.nodes.base import Values
from permbn.nodes.features import Features
from permbn.nodes.forms import BINS, label_forms
from permbn.nodes.likelihoods.dirichlet import STRENGTHS
from permbn.nodes.strata import Strata
from permbn.nodes.terms import Terms, design
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.bins import equal_cuts


class LabelNode(ABC):
    @abstractmethod
    def chances(self, parents: Values, rows: int) -> Floats:
        """``[level, row]``."""

    def log_density(self, values: Values) -> Floats:
        *parents, own = values
        return np.asarray(np.log(self.chances(parents, len(own))[own, np.arange(len(own))]))

    def sample(self, parents: Values, rows: int, rng: np.random.Generator) -> Codes:
        bounds = self.chances(parents, rows).cumsum(axis=0)[:-1]
        return np.asarray((rng.random(rows) >= bounds).sum(axis=0), np.int16)

    def residuals(self, values: Values) -> Floats:
        """``[level, row]``: whether the row has the level, less the chance of that."""
        *parents, own = values
        errors = -self.chances(parents, len(own))
        errors[own, np.arange(len(own))] += 1
        return errors


@dataclass(frozen=True, eq=False)
class LogisticNode(LabelNode):
    """The log odds are ``weights[level, term]`` times the parents' ``terms``."""

    terms: tuple[Terms, ...]
    curved: bool
    weights: Floats

    def chances(self, parents: Values, rows: int) -> Floats:
        blocks = [(own, own(values)) for own, values in zip(self.terms, parents, strict=True)]
        odds = self.weights @ design(blocks, rows, 1, self.curved)
        odds = np.exp(np.maximum(odds - odds.max(axis=0), -40))
        return np.asarray(odds / odds.sum(axis=0))


@dataclass(frozen=True, eq=False)
class StrataNode(LabelNode):
    """A distribution ``table[stratum, level]`` for each stratum that was seen, and last the margin.

    Attributes:
        cuts: by parent, the points at which a number is cut into groups, or None for a label.
    """

    cuts: tuple[tuple[float, ...] | None, ...]
    strata: Strata
    table: Floats

    def chances(self, parents: Values, rows: int) -> Floats:
        return self.table[self.strata.find(_grouped(parents, self.cuts), rows)].T


def fit_label(
    features: Features, labels: Codes, ordered: bool, parents: Sequence[int]
) -> LabelNode:
    """The form that gains most over the labels' margin: a logistic regression, or strata."""
    levels, values = int(labels.max()) + 1, [features.values(parent) for parent in parents]
    numeric = [parent in features.numbers for parent in parents]
    alone, forms = fit_strata([], (), labels)[0], []
    for bins in BINS if any(numeric) else BINS[:1]:
        cuts = [
            equal_cuts(own, bins) if cut else None for own, cut in zip(values, numeric, strict=True)
        ]
        evidence, node = fit_strata(values, tuple(cuts), labels)
        forms.append((evidence - alone, node))
    alone = next(label_forms(features, labels, levels, ordered, ())).evidence
    terms = tuple(features.terms[parent] for parent in parents)
    for evidence, curved, weights in label_forms(features, labels, levels, ordered, parents):
        if np.isfinite(evidence):
            forms.append((evidence - alone, LogisticNode(terms, curved, weights)))
    return max(forms, key=lambda form: form[0])[1]


def fit_strata(
    parents: Values, cuts: tuple[tuple[float, ...] | None, ...], labels: Codes
) -> tuple[float, LabelNode]:
    """Each stratum's counts, shrunk to the margin by the likeliest strength; and that evidence."""
    strata, places = Strata.of(_grouped(parents, cuts), len(labels))
    levels = int(labels.max()) + 1
    counts = np.bincount(places * levels + labels, minlength=len(strata) * levels).reshape(
        -1, levels
    )
    margin, totals = (counts.sum(axis=0) + 1) / (len(labels) + levels), counts.sum(axis=1)
    priors, log_gamma, seen = STRENGTHS[:, None], scipy.special.gammaln, counts.nonzero()
    evidence = (log_gamma(priors) - log_gamma(priors + totals)).sum(axis=1)
    priors = priors * margin[seen[1]]
    evidence += (log_gamma(priors + counts[seen]) - log_gamma(priors)).sum(axis=1)
    strength = STRENGTHS[evidence.argmax()]
    table = np.vstack([(counts + strength * margin) / (totals[:, None] + strength), margin])
    return evidence.max(), StrataNode(cuts, strata, table)


def _grouped(parents: Values, cuts: Sequence[Sequence[float] | None]) -> Values:
    pairs = zip(parents, cuts, strict=True)
    return [own if points is None else np.searchsorted(points, own) for own, points in pairs]
