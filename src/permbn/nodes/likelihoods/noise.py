"""The noise of a number's regression: its own spread and shape, in place of one normal."""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.layout import GRAM, Layout
from permbn.nodes.likelihoods.regression import (
    FORMS,
    STRATIFIED,
    Lines,
    likeliest,
    list_terms,
    move_line,
    predict,
    stratify,
    weigh_line,
)
from permbn.nodes.likelihoods.shape import Shape, count_noise
from permbn.nodes.likelihoods.spread import OWN_TERMS, Spread, fill_terms, fit_spread, spread_terms
from permbn.nodes.likelihoods.student import normal_likelihood, student_likelihood, student_scale
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, full, lane, load, log_mean, store

#: The numbers that `fit_forms` gives for a form.
RESULTS = 10
_STEPS = 4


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
    forms: Ints,
    lines: Lines,
    spread: Spread,
    room: Floats,
    results: Floats,
    counts: Floats,
) -> None:
    """Regress each child in its form and, unless ``counts`` is empty, fit its noise but the tilt.

    A row of ``results`` gets the log evidence under normal noise and the number of strata. Then:
    what the spread gains over the residuals' normal likelihood; the centre and scale of the means;
    the divided residuals' normal likelihood and deviation; and the same of `count_noise`.
    ``lines`` and ``spread`` are left with the last fit.
    """
    terms, starts = lines.terms, lines.starts
    for task in range(len(forms)):
        child, own, form = children[task], parents[task], forms[task]
        size, end = list_terms(layout, child, own, form, terms, lines.sizes)
        matrix, gram, strata = layout.matrix, layout.grams[layout.targets[child, GRAM]], 1
        rows = layout.grams[0, terms[0], terms[0]]
        starts[0], starts[1] = 0, matrix.shape[1]
        if form % FORMS == STRATIFIED:
            strata = stratify(layout, own, end if len(counts) else size + 1, lines)
            matrix = lines.ordered
        if form % FORMS == STRATIFIED or layout.targets[child, GRAM] < 0:
            gram = gram[:0]
        evidence = deviation = full(0.0)
        for s in range(strata):
            more, deviation = weigh_line(matrix, gram, lines, size, s)
            evidence += more
        out = results[task]
        out[0], out[1] = log_mean(evidence, LANES) if strata else -np.inf, strata
        if not len(counts):
            continue
        stop, best, included = starts[strata], likeliest(evidence), matrix[terms[0]]
        means, residuals, pulls = room[0, :stop], room[1, :stop], room[2, :stop]
        # Least squares wastes most rows when tails are long, and a needless parent could mend its
        # error. Each step of Fisher's scoring reuses its factors, and cannot overshoot.
        for step in range(_STEPS + 1):
            for s in range(strata):
                if strata > 1:
                    deviation = weigh_line(matrix, gram, lines, size, s)[1]
                lines.deviations[s] = lane(deviation, best)
                move_line(matrix, lines, size, s, best, pulls[: stop if step else 0])
                predict(matrix, lines, size, s, means, residuals)
            if step == _STEPS:
                break
            scale = student_scale(residuals, included, 0.0)
            if not step:
                out[2] = -normal_likelihood(residuals, rows)[0]
                if out[2] + student_likelihood(residuals, included, scale, pulls) <= 0:
                    break
            for i in range(0, stop, LANES):
                # The slope of the log likelihood in the mean, over the information in a row.
                gap = load(residuals, i)
                store(pulls, i, 7 * gap / (4 + gap * gap * (1 / (scale * scale))))
        out[3], out[4] = fill_terms(means, included, matrix, terms[size + 1 : end], spread.rows)
        if end > size + 1:
            out[2] += fit_spread(residuals, spread, OWN_TERMS + end - size - 1)
        out[5], out[6] = normal_likelihood(residuals, rows)
        out[7], out[8], out[9] = count_noise(residuals, included, pulls, counts[task])
