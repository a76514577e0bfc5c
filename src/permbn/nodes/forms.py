"""The forms in which a node may depend on its parents, each with its evidence.

A score averages over the forms, and a fitted node takes the likeliest.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from permbn.nodes.features import Features
from permbn.nodes.likelihoods.logistic import Model, fit_logistic
from permbn.nodes.likelihoods.noise import Noise, fit_noise
from permbn.nodes.likelihoods.regression import Layout, regress
from permbn.nodes.terms import contrasts
from permbn.numerics.arrays import Codes, Floats, Ints

#: Into how many groups a number may be cut, as the parent of a table.
BINS = (2, 3, 5)
#: The sizes of the curved terms. A strong effect with a slight bend needs a prior of its own.
BENDS = (0.1, 1.0)
_FORMS = 3 + len(BENDS)
#: A logistic regression with more weights than this is left out.
MAX_WEIGHTS = 80
#: The size of the noise depends on no more than this many of the parents' terms.
MAX_SPREAD_TERMS = 32
# How much a parent may move an ordered label other than up or down, in the straight form.
_SIDEWAYS = 0.15


class NumberForm(NamedTuple):
    """A regression of a number, away from its spike.

    Attributes:
        evidence: the log of its marginal likelihood times its prior probability.
        scale: 0 for the number as it is, and 1 for its normal scores.
        mapped, curved: whether it has the parents' normal scores, and their curved terms.
        strata: a row of each stratum of the labelled parents, if each has a line of its own.
        weights, deviations: each stratum's line, and the size of its noise.
    """

    evidence: float
    scale: int
    mapped: bool
    curved: bool
    strata: Ints | None
    weights: Floats
    deviations: Floats
    noise: Noise


class LabelForm(NamedTuple):
    """A logistic regression, whose log odds are ``weights[level, term]`` times its terms."""

    evidence: float
    curved: bool
    weights: Floats


def number_forms(features: Features, child: int, parents: Sequence[int]) -> Iterator[NumberForm]:
    """The forms of the number as it is, and then those of its normal scores.

    They are straight; straight in parents on the other scale; with each size of `BENDS`; and by
    stratum. One that cannot be leaves its prior to the first. Fitting the noise takes most of the
    time, so a form that is behind another under normal noise is given that one's, and stays behind.
    """
    outcome, matrix = features.outcomes[child], features.matrix
    numbers = [parent for parent in parents if parent in features.numbers]
    labels = [parent for parent in parents if parent not in features.numbers]
    sizers = np.array([*chain(*(features.roles[parent].spread for parent in parents))], np.intp)
    curved = {term for parent in parents for term in features.roles[parent].curved}
    whole = outcome.rows, np.array([0, len(outcome.rows)], np.int32)
    options = [(parents, crossed, 0.0, whole) for crossed in range(1 + bool(numbers))]
    options += [(parents, 0, bend, whole) for bend in BENDS if curved]
    if labels:
        options.append((numbers, 0, 0, _strata(features.codes[labels], outcome.rows)))
    lead = -np.inf
    for scale, (given, crossed, bend, (rows, starts)) in product(range(2), options):
        terms = [*features.design(given, scale ^ crossed, bend > 0), outcome.places[scale]]
        sizes = np.array([bend if term in curved else 1.0 for term in terms])
        layout = Layout(np.array(terms), sizes, rows, starts)
        lines = regress(matrix, features.gram, layout)
        if (normal := lines.evidence + outcome.corrections[scale]) > lead:
            lead, noise = normal, fit_noise(matrix, layout, lines, sizers[:MAX_SPREAD_TERMS])
        first = given is parents and not (crossed or bend)
        share = (1 + first * (_FORMS - len(options))) / (2 * _FORMS)
        yield NumberForm(
            evidence=normal + noise.gain + math.log(share),
            scale=scale,
            mapped=scale != crossed,
            curved=bend > 0,
            strata=None if given is parents else rows[starts[:-1]],
            weights=lines.weights * sizes[:-1],
            deviations=lines.deviations,
            noise=noise,
        )


def label_forms(
    features: Features, child: int, labels: Codes, levels: int, parents: Sequence[int]
) -> Iterator[LabelForm]:
    """Straight and, if a parent can bend, curved. One with too many weights has no evidence."""
    ordered, rows = child in features.ordered, features.rows(child)
    basis = contrasts(levels, ordered)
    for curved in (False, True)[: 1 + any(features.roles[parent].curved for parent in parents)]:
        design = features.design(parents, 1, curved)
        scales = np.ones((levels - 1, len(design)))
        if not 0 < scales.size <= MAX_WEIGHTS:
            yield LabelForm(-np.inf, curved, scales[:0])
            continue
        scales[:, 0] = 2  # A rare level has a large intercept.
        if ordered and not curved:
            scales[1:, 1:] = _SIDEWAYS
        terms = np.ascontiguousarray(features.matrix[design][:, rows])
        evidence, weights = fit_logistic(Model(terms, labels[rows], basis, scales))
        yield LabelForm(evidence, curved, basis @ (scales * weights.reshape(scales.shape)))


def _strata(labels: Codes, rows: Ints) -> tuple[Ints, Ints]:
    """The rows in order of ``labels[label, row]``, and where each stratum starts."""
    rows = rows[np.lexsort(labels[:, rows])]
    changes = np.diff(labels[:, rows], prepend=-1, append=-1).any(axis=0)
    return rows, np.flatnonzero(changes).astype(np.int32)
