"""A number's regression under normal noise, whose marginal likelihood is exact.

Weights are normal. The noise's variance is inverse gamma, of shape 1 and scale 1 / (1 + width), as
a wider effect leaves less of a standardised variable.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.layout import (
    CURVED,
    INCLUDED,
    OUTCOME,
    SPREAD,
    Layout,
    find_strata,
    room_for_strata,
)
from permbn.nodes.likelihoods.spread import MAX_SPREAD_TERMS, OWN_TERMS
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.ridge import combine, factorise, products, room_for, solve
from permbn.numerics.simd import LANES, Lanes, aligned, lane, load, log, maximum, sqrt, store

#: The prior variances of a weight, in units of the noise's: from a faint effect to a formula.
WIDTHS = np.geomspace(0.02, 1e5, LANES)
#: The forms on each scale: straight; straight in parents on the other scale; with curved terms at
#: a tenth of their size, for a strong effect with a slight bend; at full size; and by stratum.
STRAIGHT, CROSSED, BENT, FREE, STRATIFIED = range(FORMS := 5)
#: The last form is left out past this many strata.
MAX_STRATA = 4096


class Lines(NamedTuple):
    """A regression with a line for each stratum, and the room to fit it.

    Attributes:
        terms: the rows of its design. The first is 1 where a row is included. After the last come
            the outcome, and the terms on which the size of the noise may depend.
        sizes: by how much each term is shrunk.
        starts: stratum s has the rows ``starts[s] : starts[s + 1]``, which are whole lanes.
        places: ``[0, row]`` is its place in the ``ordered`` design, which is sorted by stratum.
        weights, deviations: by stratum, the line and the standard deviation of its noise.
    """

    terms: Ints
    sizes: Floats
    starts: Ints
    places: Ints
    ordered: Floats
    weights: Floats
    deviations: Floats
    system: Floats
    factor: Floats
    step: Floats

    @classmethod
    def empty(cls, size: int, parents: int, rows: int) -> "Lines":
        """With room for a design of this size."""
        strata, size = min(rows, MAX_STRATA), max(size + 1, OWN_TERMS + MAX_SPREAD_TERMS)
        return cls(
            np.empty(size + MAX_SPREAD_TERMS, np.int32),
            np.empty(size),
            np.empty(strata + 1, np.int32),
            room_for_strata(rows),
            aligned(parents + 2 + MAX_SPREAD_TERMS, rows + LANES * strata),
            np.empty((strata, size)),
            np.empty(strata),
            *room_for(size),
            np.empty((1, size + 4)),
        )


@kernel
def list_terms(
    layout: Layout, child: int, parents: Codes, form: int, terms: Ints, sizes: Floats
) -> tuple[int, int]:
    """Returns where ``terms`` has the outcome, and where they end."""
    spans, targets, scale, kind = layout.spans, layout.targets, form // FORMS, form % FORMS
    terms[0], sizes[0], size = targets[child, INCLUDED], 1.0, 1
    for parent in parents:
        if kind != STRATIFIED or targets[parent, OUTCOME]:
            for curved in range(1 + (BENT <= kind <= FREE)):
                role = CURVED if curved else scale ^ (kind == CROSSED)
                for term in range(spans[parent, role, 0], spans[parent, role, 1]):
                    terms[size], sizes[size] = term, 0.1 if curved and kind == BENT else 1.0
                    size += 1
    terms[size], sizes[size], end = targets[child, OUTCOME] + scale, 1.0, size + 1
    for parent in parents:
        for term in range(spans[parent, SPREAD, 0], spans[parent, SPREAD, 1]):
            if end <= size + MAX_SPREAD_TERMS:
                terms[end], end = term, end + 1
    return size, end


@kernel
def stratify(layout: Layout, parents: Codes, lines: Lines) -> int:
    """Place the rows in order of the labelled parents. Returns the strata; 0 if too many."""
    terms, starts, room = lines.terms, lines.starts, lines.places
    matrix, rows, found = layout.matrix, layout.codes.shape[1], find_strata(layout, parents, room)
    places, ends, included, strata = room[0], room[1], matrix[terms[0]], 0
    if not 0 < found < len(starts):
        return 0
    for s in range(found):
        ends[s] = 0
    for row in range(rows):
        ends[np.uint32(places[row])] += included[row] > 0
    for s in range(found):
        starts[strata + 1] = starts[strata] + ends[s] + -ends[s] % LANES
        ends[s], strata = starts[strata], strata + (ends[s] > 0)
    for row in range(rows):
        own = np.uint32(places[row])
        # A row that is left out goes past the end.
        places[row] = ends[own] if included[row] else starts[strata]
        ends[own] += included[row] > 0
    return strata


@kernel
def reorder(layout: Layout, lines: Lines, strata: int, first: int, stop: int) -> None:
    """Copy some of the terms to the ``ordered`` design, which `stratify` has laid out."""
    terms, places = lines.terms, lines.places[0]
    for t in range(first, stop):
        for s in range(strata):
            store(lines.ordered, (t, lines.starts[s + 1] - LANES), 0.0)
        source, target, terms[t] = layout.matrix[terms[t]], lines.ordered[t], t
        for row in range(layout.codes.shape[1]):
            target[np.uint32(places[row])] = source[row]


@kernel
def weigh_line(
    matrix: Floats, gram: Floats, lines: Lines, size: int, s: int
) -> tuple[Lanes, Lanes]:
    """A stratum's log marginal likelihood by width, and its noise's expected standard deviation.

    ``gram`` has the products of terms over its rows, or is empty.
    """
    terms, sizes, system = lines.terms, lines.sizes, lines.system
    if not len(gram):
        start, stop = lines.starts[s], lines.starts[s + 1]
        products(matrix, terms, size + 1, size + 1, matrix[terms[0], start:], start, stop, system)
    for i in range(size + 1):
        for j in range(i, size + 1):
            product = gram[terms[i], terms[j]] if len(gram) else system[i, j]
            system[i, j] = product * sizes[i] * sizes[j]
    half, widths = system[0, 0] / 2, load(WIDTHS, 0)
    explained, log_determinant = factorise(system, size, widths, lines.factor, 0)
    after = 1 / (1 + widths) + maximum(system[size, size] - explained, 0.0) / 2
    constant = math.lgamma(1 + half) - half * math.log(2 * math.pi) - log(1 + widths)
    return constant - (1 + half) * log(after) - log_determinant / 2, sqrt(after / half)


@kernel
def move_line(matrix: Floats, lines: Lines, size: int, s: int, chosen: int, pulls: Floats) -> float:
    """Add to a stratum's weights the step that its factor gives for these ``pulls`` by row.

    Without pulls, that is the step from 0 to least squares. Returns how far a step by pulls moves
    the means, as their sum of squares in units of the noise.
    """
    weights, sizes, step, moved = lines.weights[s], lines.sizes, lines.step, 0.0
    if len(pulls):
        start, stop = lines.starts[s], lines.starts[s + 1]
        products(matrix, lines.terms, 1, size, pulls[start:], start, stop, step)
        for t in range(size):
            prior = weights[t] / sizes[t] / WIDTHS[chosen]
            lines.system[t, size] = step[0, t] * sizes[t] * lines.deviations[s] - prior
        moved = lane(factorise(lines.system, size, load(WIDTHS, 0), lines.factor, size)[0], chosen)
    solve(lines.factor, size, chosen, step[0])
    for t in range(size):
        weights[t] = (weights[t] if len(pulls) else 0.0) + step[0, t] * sizes[t]
    return float(moved / (lines.deviations[s] * lines.deviations[s]))


@kernel
def predict(
    matrix: Floats, lines: Lines, size: int, s: int, means: Floats, residuals: Floats
) -> None:
    """Fill in a stratum's means, and its residuals in units of its noise."""
    terms, start, stop, unit = (
        lines.terms,
        lines.starts[s],
        lines.starts[s + 1],
        lines.deviations[s],
    )
    combine(matrix, terms, size, lines.weights[s], start, stop, means[start:])
    for i in range(start, stop, LANES):
        mean = load(means, i) * load(matrix, (terms[0], i))
        store(means, i, mean)
        store(residuals, i, (load(matrix, (terms[size], i)) - mean) * (1 / unit))


@kernel
def likeliest(evidence: Lanes) -> int:
    best = 0
    for k in range(LANES):
        best = k if lane(evidence, k) > lane(evidence, best) else best
    return best
