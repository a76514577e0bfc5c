"""A fitted label whose parents may be numbers, or too many for a whole table."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from permbn.nodes.base import Family, Node, Values
from permbn.nodes.features import Features
from permbn.nodes.forms import BINS, label_forms
from permbn.nodes.likelihoods.dirichlet import STRENGTHS
from permbn.nodes.saving import Saved, flat, flat_terms
from permbn.nodes.strata import Strata
from permbn.nodes.table import SUM_TOLERANCE
from permbn.nodes.terms import NumberTerms, Terms, design
from permbn.numerics.arrays import Codes, Floats, Positions
from permbn.numerics.bins import equal_cuts

#: How far the curved terms of a number go on past the data, in normal scores.
MARGIN = 0.5


class LabelNode(Node):
    """A label that can give the chance of each of its levels."""

    @abstractmethod
    def chances(self, parents: Values, rows: int) -> Floats:
        """``[level, row]``."""

    def log_density(self, values: Values) -> Floats:
        *parents, own = values
        return np.asarray(np.log(self.chances(parents, len(own))[own, np.arange(len(own))]))

    def sample(self, parents: Values, rows: int, rng: np.random.Generator) -> Codes:
        bounds = self.chances(parents, rows).cumsum(axis=0)[:-1]
        return np.asarray((rng.random(rows) >= bounds).sum(axis=0), np.int16)


@dataclass(frozen=True, eq=False)
class LogisticNode(LabelNode):
    """The log odds are ``weights[level, term]`` times the parents' ``terms``."""

    kind = "logistic"
    terms: tuple[Terms, ...]
    curved: bool
    weights: Floats

    def chances(self, parents: Values, rows: int) -> Floats:
        odds = self.weights @ design(evaluate(self.terms, parents), rows, 1, self.curved)
        odds = np.exp(np.maximum(odds - odds.max(axis=0), -40))
        return np.asarray(odds / odds.sum(axis=0))

    def parameters(self) -> dict[str, Floats]:
        return flat({"curved": self.curved, "weights": self.weights}) | flat_terms(self.terms)

    @classmethod
    def restore(cls, family: Family, parameters: Mapping[str, Floats]) -> Self:
        saved = Saved(family[-1].name, parameters)
        terms, curved = saved.terms(family[:-1]), bool(saved.number("curved"))
        width = 1 + sum(len(own.roles.mean(1, curved)) for own in terms)
        return cls(terms, curved, saved.array("weights", len(family[-1].levels), width))


@dataclass(frozen=True, eq=False)
class StrataNode(LabelNode):
    """A distribution ``table[stratum, level]`` for each stratum that was seen, and last the margin.

    Attributes:
        cuts: by parent, the points at which a number is cut into groups, or None for a label.
    """

    kind = "strata"
    cuts: tuple[tuple[float, ...] | None, ...]
    strata: Strata
    table: Floats

    def chances(self, parents: Values, rows: int) -> Floats:
        return self.table[self.strata.find(_grouped(parents, self.cuts), rows)].T

    def parameters(self) -> dict[str, Floats]:
        cuts = {f"{at}.cuts": own for at, own in enumerate(self.cuts)}
        return flat({"strata": self.strata.codes, "table": self.table, **cuts})

    @classmethod
    def restore(cls, family: Family, parameters: Mapping[str, Floats]) -> Self:
        saved = Saved(family[-1].name, parameters)
        table = saved.array("table", -1, len(family[-1].levels), positive=True)
        saved.require((abs(table.sum(axis=1) - 1) < SUM_TOLERANCE).all(), "table", "must sum to 1")
        cuts = tuple(
            None if column.levels else tuple(saved.rising(f"{at}.cuts", -1).tolist())
            for at, column in enumerate(family[:-1])
        )
        return cls(cuts, saved.strata(len(cuts), max(len(table) - 1, 0)), table)


def evaluate(terms: Sequence[Terms], parents: Values) -> list[tuple[Terms, Floats]]:
    """Each parent's terms with their values. Past the data, only the straight line goes on.

    A curve says nothing of values that it has not seen, and its end pieces rest on few rows.
    """
    blocks = []
    for own, values in zip(terms, parents, strict=True):
        if isinstance(own, NumberTerms):
            ends = own.mapped.inverse(own.mapped.heights[[0, -1]] + [-MARGIN, MARGIN])
            block = own(values.clip(*ends))
            block[0] = own.plain(values)
        else:
            block = own(values)
        blocks.append((own, block))
    return blocks


def fit_label(features: Features, child: int, parents: Sequence[int]) -> LabelNode:
    """The form that gains most over the labels' margin: a logistic regression, or strata."""
    rows, levels = features.rows(child), features.levels(child)
    labels = features.labels(child)[rows]
    values = [features.values(parent)[rows] for parent in parents]
    numeric = [parent in features.numbers for parent in parents]
    alone, forms = fit_strata([], (), labels, levels)[0], []
    for bins in BINS if any(numeric) else BINS[:1]:
        cuts = [
            equal_cuts(own, bins) if cut else None for own, cut in zip(values, numeric, strict=True)
        ]
        evidence, node = fit_strata(values, tuple(cuts), labels, levels)
        forms.append((evidence - alone, node))
    terms = tuple(features.terms[parent] for parent in parents)
    for root in label_forms(features, child, ()):
        for evidence, curved, weights in label_forms(features, child, parents):
            forms.append((evidence - root.evidence, LogisticNode(terms, curved, weights)))
    return max(forms, key=lambda form: form[0])[1]


def fit_strata(
    parents: Values, cuts: tuple[tuple[float, ...] | None, ...], labels: Codes, levels: int
) -> tuple[float, LabelNode]:
    strata, places = Strata.of(_grouped(parents, cuts), len(labels))
    evidence, table = smoothed_table(places, labels, len(strata), levels)
    return evidence, StrataNode(cuts, strata, table)


def smoothed_table(
    places: Positions, labels: Codes, strata: int, levels: int
) -> tuple[float, Floats]:
    """The likeliest strength's evidence, and the strata's counts shrunk to the margin by it."""
    counts = np.bincount(places * levels + labels, minlength=strata * levels).reshape(-1, levels)
    margin, totals = (counts.sum(axis=0) + 1) / (len(labels) + levels), counts.sum(axis=1)
    evidence = -_log_rising(STRENGTHS, totals)
    for share, own in zip(margin, counts.T, strict=True):
        evidence += _log_rising(STRENGTHS * share, own)
    strength = STRENGTHS[evidence.argmax()]
    table = np.vstack([(counts + strength * margin) / (totals[:, None] + strength), margin])
    return evidence.max(), table


def _log_rising(priors: Floats, counts: Positions) -> Floats:
    """For each prior a, the sum over the counts n of log Gamma(a + n) / Gamma(a)."""
    reaching = np.bincount(counts)[:0:-1].cumsum()[::-1]
    return np.asarray(np.log(priors[:, None] + np.arange(len(reaching))) @ reaching)


def _grouped(parents: Values, cuts: Sequence[Sequence[float] | None]) -> Values:
    pairs = zip(parents, cuts, strict=True)
    return [own if points is None else np.searchsorted(points, own) for own, points in pairs]
