"""The forms in which a node may depend on its parents, each with its evidence.

A score averages over the forms, and a fitted node takes the likeliest. Families come in batches:
their ``children``, and their ``parents`` in rows that are padded with the number of nodes.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from permbn.nodes.features import Features
from permbn.nodes.likelihoods.layout import CURVED, LEVELS, MAPPED, OUTCOME, SPREAD
from permbn.nodes.likelihoods.logistic import Model, fit_logistic
from permbn.nodes.likelihoods.noise import RESULTS, Noise, fit_forms
from permbn.nodes.likelihoods.regression import BENT, CROSSED, FORMS, FREE, STRATIFIED, Lines
from permbn.nodes.likelihoods.shape import POINTS, Shape, fit_tilts
from permbn.nodes.likelihoods.spread import MAX_SPREAD_TERMS, OWN_TERMS, Spread
from permbn.numerics.arrays import Codes, Floats, Ints, Matrix, Positions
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
        terms = features.counts[parents].sum(axis=1)
        size = 1 + int((terms[:, MAPPED] + terms[:, CURVED]).max())
        self._lines = Lines.empty(size, parents.shape[1], features.codes.shape[1])
        rows = self._lines.ordered.shape[1]
        self._spread, self._room = Spread.empty(rows), aligned(3, rows)
        numeric = features.layout.targets[parents, OUTCOME] > 0
        self._possible = np.ones((len(children), 2, FORMS), bool)
        self._possible[:, :, CROSSED] = numeric.any(axis=1)[:, None]
        self._possible[:, :, BENT : FREE + 1] = terms[:, CURVED, None, None] > 0
        self._possible[:, :, STRATIFIED] = (~numeric & (parents < len(features.codes))).any(axis=1)[
            :, None
        ]

    def evidence(self) -> tuple[Floats, Matrix]:
        """``[family, scale, form]``: the log of its marginal likelihood times its prior.

        A form that cannot be leaves its prior to the straight one. Fitting the noise takes most of
        the time, so a form that is behind under normal noise is given the leader's, and stays
        behind. The second array marks those with noise of their own.
        """
        possible = self._possible
        normal, gains = np.full(possible.shape, -np.inf), np.zeros(possible.shape)
        normal[possible] = self._fit(possible, noisy=False)[0][:, 0]
        normal += self._features.corrections[self._children, :, None]
        leader = _leaders(normal.reshape(-1, 2 * FORMS))
        own = (leader == np.arange(2 * FORMS)).reshape(possible.shape)
        results, counts = self._fit(own, noisy=True)
        shaped = results[:, 7] + fit_tilts(counts)[0]
        # Half of the prior is on normal noise.
        gains[own] = results[:, 2] + np.logaddexp(results[:, 5], shaped) - math.log(2)
        gains = np.take_along_axis(gains.reshape(leader.shape), leader, 1).reshape(own.shape)
        normal[:, :, 0] += np.log(1 + FORMS - possible.sum(axis=2))
        return normal + gains - math.log(2 * FORMS), own

    def likeliest(self) -> NumberForm:
        """Of a batch of one family."""
        scale, form, results, counts = self._fit_likeliest()
        _, strata, _, mean_centre, mean_scale, normal, deviation, student, centre, unit = results[0]
        (gain,), (tilt,) = fit_tilts(counts)
        features, lines, parents = self._features, self._lines, self._parents[0].tolist()
        sizers = min(features.counts[parents, SPREAD].sum(), MAX_SPREAD_TERMS)
        spread = self._spread.weights[: sizers and OWN_TERMS + sizers].copy()
        deviation *= normal > student + gain
        firsts = None
        if form == STRATIFIED:
            parents = [parent for parent in parents if parent in features.numbers]
            places = lines.places[0, : features.codes.shape[1]]
            firsts = np.flatnonzero(np.isin(places, lines.starts[: int(strata)]))
            firsts = firsts[places[firsts].argsort()]
        mapped, curved = scale != (form == CROSSED), form in (BENT, FREE)
        size = len(features.design(parents, mapped, curved))
        noise = Noise(mean_centre, mean_scale, spread, deviation, Shape(centre, unit, tilt))
        line = lines.weights[: int(strata), :size].copy(), lines.deviations[: int(strata)].copy()
        return NumberForm(scale, mapped, curved, firsts, *line, noise)

    def residuals(self) -> Floats:
        """Of the `likeliest` form, in units of the noise. They are 0 in the rows left out."""
        form, rows = self._fit_likeliest()[1], self._features.codes.shape[1]
        residuals = self._room[1][
            self._lines.places[0, :rows] if form == STRATIFIED else slice(rows)
        ]
        return np.where(self._features.outcomes[self._children.item()].rows, residuals, 0)

    def _fit_likeliest(self) -> tuple[int, int, Floats, Floats]:
        evidence, own = self.evidence()
        best = int(np.where(own, evidence, -np.inf).argmax())
        return *divmod(best, FORMS), *self._fit(np.arange(2 * FORMS) == best, noisy=True)

    def _fit(self, chosen: Matrix, noisy: bool) -> tuple[Floats, Floats]:
        families, forms = np.divmod(np.flatnonzero(chosen).astype(np.int32), 2 * FORMS)
        results, counts = np.empty((len(forms), RESULTS)), np.zeros((len(forms) * noisy, POINTS))
        tasks = self._children[families], self._parents[families], forms
        room = self._lines, self._spread, self._room
        fit_forms(self._features.layout, *tasks, *room, results, counts)
        return results, counts


def _leaders(normal: Floats) -> Positions:
    """``[family, form]``: the form whose noise it takes."""
    leads = np.ones(normal.shape, bool)
    leads[:, 1:] = normal[:, 1:] > np.maximum.accumulate(normal, axis=1)[:, :-1]
    return np.maximum.accumulate(leads * np.arange(2 * FORMS), axis=1)


def logistic_evidence(features: Features, children: Ints, parents: Codes) -> tuple[Floats, Model]:
    """``[family, curved]``, or -inf for a form with too many weights; and the last family's fit."""
    layout, evidence = features.layout, np.full((len(children), 2), -np.inf)
    model = Model.empty(
        int(layout.targets[children, LEVELS].max(initial=2)), layout.matrix.shape[1]
    )
    fit_logistic(layout, children, parents, model, evidence)
    return evidence, model


def label_forms(features: Features, child: int, parents: Sequence[int]) -> Iterator[LabelForm]:
    """Straight and, if a parent can bend, curved. One with too many weights is left out."""
    (evidence,), model = logistic_evidence(features, *one_family(child, parents))
    for curved in (False, True)[: 1 + features.counts[[*parents], CURVED].any()]:
        if np.isfinite(evidence[+curved]):
            design, basis = features.design(parents, 1, curved), features.contrasts(child)
            places = [*map(model.terms.tolist().index, design)]
            weights = basis @ model.effects[+curved][: basis.shape[1], places]
            yield LabelForm(evidence[+curved], curved, weights)


def one_family(child: int, parents: Sequence[int]) -> tuple[Ints, Codes]:
    return np.array([child], np.int32), np.array([parents], np.int16)
