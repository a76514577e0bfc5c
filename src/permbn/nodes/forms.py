"""The forms in which a node may depend on its parents, each with its evidence.

A score averages over the forms, and a fitted node takes the likeliest. Families come in batches:
their ``children``, and their ``parents`` in rows that are padded with the number of nodes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from permbn.nodes.features import Features
from permbn.nodes.likelihoods.layout import CURVED, LEVELS, SPREAD
from permbn.nodes.likelihoods.logistic import Model, fit_logistic
from permbn.nodes.likelihoods.noise import FITTED, STRATA, Noise, fit_forms
from permbn.nodes.likelihoods.regression import (
    BENT,
    CROSSED,
    FORMS,
    FREE,
    STRAIGHT,
    STRATIFIED,
    Lines,
)
from permbn.nodes.likelihoods.shape import GRID_ROWS, POINTS, TILT, Shape
from permbn.nodes.likelihoods.spread import MAX_SPREAD_TERMS, OWN_TERMS, Spread
from permbn.numerics.arrays import Codes, Floats, Ints, Positions
from permbn.numerics.simd import aligned

#: Into how many groups a number may be cut, as the parent of a table.
BINS = (2, 3, 5)


class NumberForm(NamedTuple):
    """A regression of a number, away from its spike.

    Attributes:
        scale: 0 for the number as it is, and 1 for its normal scores.
        mapped, curved: whether it has the parents' normal scores, and their curved terms.
        strata: a row of each stratum of the labelled parents, if each has a line of its own.
        weights, deviations: each stratum's line, and the size of its noise.
    """

    scale: int
    mapped: bool
    curved: bool
    strata: Positions | None
    weights: Floats
    deviations: Floats
    noise: Noise


class LabelForm(NamedTuple):
    """A logistic regression, whose log odds are ``weights[level, term]`` times its terms."""

    evidence: float
    curved: bool
    weights: Floats


class Regressions:
    """The forms of a batch of families whose children are numbers."""

    def __init__(self, features: Features, children: Ints, parents: Codes) -> None:
        self._features, self._children, self._parents = features, children, parents
        size = 1 + int(features.sizes[parents].sum(axis=1).max())
        self._lines = features.rooms.get(
            Lines.empty, size, parents.shape[1], features.codes.shape[1]
        )
        rows = self._lines.ordered.shape[1]
        self._spread = features.rooms.get(Spread.empty, rows)
        self._rows = features.rooms.get(aligned, 3, rows)
        self._grid, self._fitted = aligned(GRID_ROWS, POINTS), np.empty(FITTED)

    def evidence(self) -> Floats:
        """``[family, scale, form]``: the log of its marginal likelihood times its prior.

        A form that cannot be leaves its prior to the straight one.
        """
        possible = self._features.forms[self._parents].any(axis=1)
        priors = np.where(possible, -math.log(2 * FORMS), -np.inf)
        priors[:, STRAIGHT] = np.log((FORMS - possible.sum(axis=1)) / (2 * FORMS))
        corrections = self._features.corrections[self._children, :, None]
        return np.asarray(self._fit(priors[:, None] + corrections).sum(axis=0))

    def likeliest(self) -> NumberForm:
        """Of a batch of one family."""
        scale, form = self._fit_likeliest()
        features, lines, parents = self._features, self._lines, self._parents[0].tolist()
        strata, firsts = int(self._fitted[STRATA]), None
        sizers = min(features.counts[parents, SPREAD].sum(), MAX_SPREAD_TERMS)
        spread = self._spread.weights[: sizers and OWN_TERMS + sizers].copy()
        mean_centre, mean_scale, deviation, centre, unit = self._fitted[STRATA + 1 :]
        shape = Shape(centre, unit, self._grid[TILT].copy())
        if form == STRATIFIED:
            parents = [parent for parent in parents if parent in features.numbers]
            places = lines.places[0, : features.codes.shape[1]]
            firsts = np.flatnonzero(np.isin(places, lines.starts[:strata]))
            firsts = firsts[places[firsts].argsort()]
        mapped, curved = scale != (form == CROSSED), form in (BENT, FREE)
        size = len(features.design(parents, mapped, curved))
        noise = Noise(mean_centre, mean_scale, spread, deviation, shape)
        line = lines.weights[:strata, :size].copy(), lines.deviations[:strata].copy()
        return NumberForm(scale, mapped, curved, firsts, *line, noise)

    def residuals(self) -> Floats:
        """Of the `likeliest` form, in units of the noise. They are 0 in the rows left out."""
        stratified, rows = self._fit_likeliest()[1] == STRATIFIED, self._features.codes.shape[1]
        residuals = self._rows[1][self._lines.places[0, :rows] if stratified else slice(rows)]
        return np.where(self._features.outcomes[self._children.item()].rows, residuals, 0)

    def _fit_likeliest(self) -> tuple[int, int]:
        """Its scale and its form."""
        best = int(self.evidence().argmax())
        self._fit(np.where(np.arange(2 * FORMS) == best, 0, -np.inf).reshape(1, 2, FORMS))
        return divmod(best, FORMS)

    def _fit(self, priors: Floats) -> Floats:
        """The two parts of `fit_forms`, each as ``[family, scale, form]``."""
        parts = np.zeros((2, *priors.shape))
        parts[0] = priors
        room = self._lines, self._spread, self._rows, self._grid, self._fitted
        flat = parts.reshape(2, -1, 2 * FORMS)
        fit_forms(self._features.layout, self._children, self._parents, *room, flat)
        return parts


def logistic_evidence(features: Features, children: Ints, parents: Codes) -> tuple[Floats, Model]:
    """``[family, curved]``, or -inf for a form with too many weights; and the last family's fit."""
    layout, evidence = features.layout, np.full((len(children), 2), -np.inf)
    levels = int(layout.targets[children, LEVELS].max(initial=2))
    model = features.rooms.get(Model.empty, levels, layout.matrix.shape[1])
    fit_logistic(layout, children, parents, model, evidence)
    return evidence, model


def label_forms(features: Features, child: int, parents: Sequence[int]) -> list[LabelForm]:
    """Straight and, if a parent can bend, curved. One with too many weights is left out."""
    (evidence,), model = logistic_evidence(features, *one_family(child, parents))
    forms = []
    for curved in (False, True)[: 1 + features.counts[[*parents], CURVED].any()]:
        if np.isfinite(evidence[+curved]):
            design, basis = features.design(parents, 1, curved), features.contrasts(child)
            places = [*map(model.terms.tolist().index, design)]
            weights = basis @ model.effects[+curved][: basis.shape[1], places]
            forms.append(LabelForm(evidence[+curved], curved, weights))
    return forms


def one_family(child: int, parents: Sequence[int]) -> tuple[Ints, Codes]:
    return np.array([child], np.int32), np.array([parents], np.int16)
