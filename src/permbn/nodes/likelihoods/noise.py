"""The noise of a number's regression: its own spread and shape, in place of one normal."""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.layout import GRAM, INCLUDED, Layout
from permbn.nodes.likelihoods.regression import (
    FORMS,
    STRATIFIED,
    Lines,
    likeliest,
    list_terms,
    move_line,
    predict,
    reorder,
    stratify,
    weigh_line,
)
from permbn.nodes.likelihoods.shape import COUNTS, Shape, count_noise, fit_tilt
from permbn.nodes.likelihoods.spread import (
    Sizers,
    Spread,
    centre_and_scale,
    fit_spread,
    spread_terms,
)
from permbn.nodes.likelihoods.student import fit_student, normal_likelihood, student_likelihood
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import inlined, kernel
from permbn.numerics.simd import LANES, Lanes, full, lane, load, log_mean, store

#: `fit_forms` leaves the number of strata, and then a `Noise`'s numbers in the order of its fields.
STRATA, FITTED = 0, 6
_STEPS = 4
# A form's noise is not fitted if it trails a richer form under Student's t by so many nats, plus
# a fifth of what that form's noise gains.
_BEHIND = 5
# A step that moves the means by less than this has gained a fifth of a nat, and is the last.
_SETTLED = 0.5


class Noise(NamedTuple):
    """A fitted noise.

    Attributes:
        mean_centre, mean_scale: standardise the regression's means for `spread_terms`.
        spread: the weights of those terms in the log of its size.
        deviation: its standard deviation once that size is divided out, if it is normal, else 0.
        shape: its density otherwise.
    """

    mean_centre: float
    mean_scale: float
    spread: Floats
    deviation: float
    shape: Shape

    def sizes(self, means: Floats, terms: Floats) -> Floats:
        """For each row, by how much its mean and its ``terms[term, row]`` enlarge the noise."""
        if not self.spread.any():
            return np.ones(len(means))
        design = spread_terms((means - self.mean_centre) / self.mean_scale, terms)
        return np.asarray(np.exp(np.clip(self.spread @ design, -40, 40)))

    def log_density(self, values: Floats) -> Floats:
        """Of noise whose size has been divided out."""
        if not self.deviation:
            return self.shape.log_density(values)
        return -((values / self.deviation) ** 2 + math.log(2 * math.pi * self.deviation**2)) / 2

    def sample(self, rows: int, rng: np.random.Generator) -> Floats:
        if not self.deviation:
            return self.shape.sample(rows, rng)
        return rng.normal(0, self.deviation, rows)


@kernel
def fit_forms(
    layout: Layout,
    children: Ints,
    parents: Codes,
    lines: Lines,
    spread: Spread,
    rows: Floats,
    grid: Floats,
    fitted: Floats,
    evidence: Floats,
) -> None:
    """Regress each child in each form whose log prior, in ``evidence[0, family, form]``, is finite.

    That gets the log evidence under normal noise added, and ``evidence[1]`` what its own noise
    gains. Fitting the noise takes most of the time, so a form that is behind an earlier one takes
    that one's gain, and stays behind. So does one that a later form on its scale leads by far, even
    under Student's t. The other arguments are left with the last fit.
    """
    for family in range(len(children)):
        child, own, leader, leads = children[family], parents[family], -np.inf, 0
        normal, gains = evidence[0, family], evidence[1, family]
        for form in range(2 * FORMS):
            if normal[form] > -np.inf:
                by_width, _, strata = _weigh_form(layout, child, own, form, lines)[:3]
                normal[form] += log_mean(by_width, LANES) if strata else -np.inf
                leader, leads = max(leader, normal[form]), leads | (normal[form] > leader) << form
        rival, floor = -1, -np.inf
        for form in range(2 * FORMS - 1, -1, -1):
            if leads >> form & 1:
                alike = rival // FORMS == form // FORMS and rival % FORMS != STRATIFIED
                least = floor - normal[form] if alike else -np.inf
                gain, by_tails = _fit_noise(
                    layout, child, own, form, least, lines, spread, rows, grid, fitted
                )
                if by_tails >= least:
                    rival, floor = form, normal[form] + by_tails - _BEHIND - max(gain, 0.0) / 5
                gains[form] = gain if rival == form else gains[rival]
        for form in range(1, 2 * FORMS):
            gains[form] = gains[form] if leads >> form & 1 else gains[form - 1]


@kernel
def _weigh_form(
    layout: Layout, child: int, parents: Codes, form: int, lines: Lines
) -> tuple[Lanes, Lanes, int, int, int]:
    """`weigh_line`, summed over the strata; their number; and what `list_terms` returns."""
    size, end = list_terms(layout, child, parents, form, lines.terms, lines.sizes)
    strata, lines.starts[0], lines.starts[1] = 1, 0, layout.matrix.shape[1]
    if form % FORMS == STRATIFIED:
        strata = stratify(layout, parents, lines)
        reorder(layout, lines, strata, 0, size + 1 if strata else 0)
    matrix, gram = _design(layout, child, form, lines)
    by_width = deviation = full(0.0)
    for s in range(strata):
        more, deviation = weigh_line(matrix, gram, lines, size, s)
        by_width += more
    return by_width, deviation, strata, size, end


@inlined
def _design(layout: Layout, child: int, form: int, lines: Lines) -> tuple[Floats, Floats]:
    """The matrix that has a form's terms, and their products if those are kept."""
    own, stratified = layout.targets[child, GRAM], form % FORMS == STRATIFIED
    kept = 0 if stratified or own < 0 else layout.grams.shape[1]
    return lines.ordered if stratified else layout.matrix, layout.grams[own][:kept]


@kernel
def _fit_noise(
    layout: Layout,
    child: int,
    parents: Codes,
    form: int,
    least: float,
    lines: Lines,
    spread: Spread,
    rows: Floats,
    grid: Floats,
    fitted: Floats,
) -> tuple[float, float]:
    """What a form's own noise gains over normal noise, and what Student's t alone gains.

    The first is left at 0 if the second is under ``least``.
    """
    by_width, deviation, strata, size, end = _weigh_form(layout, child, parents, form, lines)
    matrix, gram = _design(layout, child, form, lines)
    terms, stop, best = lines.terms, lines.starts[strata], likeliest(by_width)
    count = layout.grams[0, layout.targets[child, INCLUDED], layout.targets[child, INCLUDED]]
    lines.deviations[0], fitted[STRATA] = lane(deviation, best), strata
    reorder(layout, lines, strata, size + 1, end * (form % FORMS == STRATIFIED))
    scale, normal = _fit_line(matrix, gram, lines, size, strata, best, count, rows)
    means, residuals = rows[0, :stop], rows[1, :stop]
    included, sizers, gain = matrix[terms[0]], terms[size + 1 : end], -normal
    by_tails = max(student_likelihood(residuals, included, scale, rows[2]) - normal, 0.0)
    if by_tails < least:
        return 0.0, by_tails
    centre, size_of_means = fitted[1], fitted[2] = centre_and_scale(means, included)
    if len(sizers):
        own = Sizers(means, centre, size_of_means, included, matrix, gram, sizers)
        gain += fit_spread(residuals, scale, own, spread)
    normal, left = normal_likelihood(residuals, count)
    shaped, fitted[4], fitted[5] = count_noise(residuals, included, scale, rows[2], grid[COUNTS])
    shaped += fit_tilt(grid, spread.system, spread.factor)
    fitted[3] = left * (normal > shaped)
    # Half of the prior is on normal noise.
    gain += max(normal, shaped) + math.log((1 + math.exp(-abs(normal - shaped))) / 2)
    return gain, by_tails


@kernel
def _fit_line(
    matrix: Floats,
    gram: Floats,
    lines: Lines,
    size: int,
    strata: int,
    width: int,
    count: float,
    rows: Floats,
) -> tuple[float, float]:
    """Fill in the means and the residuals of ``count`` rows, after `weigh_line`.

    Least squares wastes most rows when tails are long, and a needless parent could mend its error.
    Then follow steps of Fisher's scoring, which reuse its factors and cannot overshoot.

    Returns:
        The residuals' scale under Student's t, and the normal log likelihood of least squares'.
    """
    stop, included, scale, normal = lines.starts[strata], matrix[lines.terms[0]], 0.8, 0.0
    means, residuals, pulls = rows[0, :stop], rows[1, :stop], rows[2, :stop]
    for step in range(_STEPS + 1):
        moved = 0.0
        for s in range(strata):
            if strata > 1:
                lines.deviations[s] = lane(weigh_line(matrix, gram, lines, size, s)[1], width)
            moved += move_line(matrix, lines, size, s, width, pulls[: stop if step else 0])
            predict(matrix, lines, size, s, means, residuals)
        scale = fit_student(residuals, included, scale, True)[1]
        if not step:
            normal = normal_likelihood(residuals, count)[0]
            if student_likelihood(residuals, included, scale, pulls) <= normal:
                break
        elif step == _STEPS or moved < _SETTLED * scale * scale:
            break
        for i in range(0, stop, LANES):
            # The slope of the log likelihood in the mean, over the information in a row.
            gap = load(residuals, i)
            store(pulls, i, 7 * gap / (4 + gap * gap * (1 / (scale * scale))))
    return scale, normal
