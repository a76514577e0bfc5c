"""The marginal likelihood of a label's multinomial logistic regression, by Laplace's method."""

from typing import NamedTuple

import numpy as np

from permbn.nodes.likelihoods.layout import (
    CONTRASTS,
    CURVED,
    LABELS,
    LEVELS,
    MAPPED,
    ORDERED,
    OUTCOME,
    Layout,
    find_strata,
    room_for_strata,
)
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.ridge import combine, laplace, newton_step, products, room_for
from permbn.numerics.simd import (
    LANES,
    absolute,
    aligned,
    exp,
    full,
    lane,
    load,
    log,
    log_mean,
    maximum,
    store,
    total,
)

#: The prior variances of a weight in log odds. The mode is found under the middle one.
WIDTHS = (0.25, 2.0, 16.0)
#: A regression with more weights than this is left out.
MAX_WEIGHTS = 80
#: How much a parent may move an ordered label other than up or down, in the straight form.
SIDEWAYS = 0.15
#: A curved fit stops once it would stay this many nats behind the straight one.
HOPELESS = 8
# The rows that are taken together, so that their terms stay in the cache.
_BLOCK = 512
# On a long table, about so many rows bring the weights near their mode first.
_SAMPLE = 4096
# The Hessian comes from a sample for at most so many steps, and until one gains under so many nats.
_ROUGH_STEPS, _NEAR = 3, 5
_STEPS, _WIDTHS = 60, np.resize(WIDTHS, LANES)


class Model(NamedTuple):
    """A regression with a weight for each contrast and term, and the room to fit it.

    Attributes:
        terms: the constant, the straight terms and then the curved ones.
        effects: ``[curved, contrast, term]``, at the mode.
        weights, scales: flat. An effect is their product, and all weights have the same prior.
        seen: ``[level, row]`` counts the labels in a row of the design.
        rows: of a block: each level's chance, each contrast's mean, the labels' count, a spare.
        merged, places: the design with a row for each of the ``strata``, and its terms.
        halves: the system of the first half of the rows, and room for another.
    """

    terms: Ints
    effects: Floats
    weights: Floats
    scales: Floats
    seen: Floats
    rows: Floats
    merged: Floats
    places: Ints
    strata: Ints
    system: Floats
    factor: Floats
    halves: Floats
    block: Floats
    step: Floats

    @classmethod
    def empty(cls, levels: int, rows: int) -> "Model":
        size = MAX_WEIGHTS
        return cls(
            np.empty(size, np.int32),
            np.empty((2, size, size)),
            np.empty(size),
            np.empty(size),
            aligned(levels, rows),
            aligned(2 * levels + 1, _BLOCK),
            aligned(size, rows),
            np.arange(size, dtype=np.int32),
            room_for_strata(rows),
            *room_for(size),
            np.empty((2, size, size + 1)),
            np.empty((size, size + 4)),
            np.empty(size),
        )


@kernel
def fit_logistic(
    layout: Layout, children: Ints, parents: Codes, model: Model, evidence: Floats
) -> None:
    """Fill in ``evidence[family, curved]``, over `WIDTHS`, unless a form has too many weights.

    Without curved terms the two forms are one. ``model`` is left with the last family's fits.
    """
    matrix, spans, targets = layout.matrix, layout.spans, layout.targets
    terms, effects, weights, scales = model.terms, model.effects, model.weights, model.scales
    for family in range(len(children)):
        child = children[family]
        first, levels = targets[child, CONTRASTS], targets[child, LEVELS]
        contrasts, terms[0], count, known = layout.contrasts[first : first + levels + 1], 0, 1, 0
        strata = _count_labels(layout, child, parents[family], model)
        for curved in range(2):
            role = CURVED if curved else MAPPED
            for parent in parents[family]:
                for term in range(spans[parent, role, 0], spans[parent, role, 1]):
                    terms[min(count, MAX_WEIGHTS - 1)], count = term, count + 1
            if count == known:
                evidence[family, 1] = evidence[family, 0]
            if count == known or not 0 < (levels - 1) * count <= MAX_WEIGHTS:
                break
            # The straight fit starts from the margin, and the curved one from the straight.
            for w in range((levels - 1) * count):
                a, t = w // count, w % count
                sideways = a and not curved and targets[child, ORDERED]
                # A rare level has a large intercept.
                scales[w] = 2.0 if not t else SIDEWAYS if sideways else 1.0
                start = effects[0, a, t] if t < known else 0.0 if t else contrasts[levels, a]
                weights[w] = start / scales[w]
            design, places, rows = matrix, terms, matrix.shape[1]
            if strata:
                design, places, rows = model.merged, model.places, strata + -strata % LANES
                for t in range(known, count):
                    store(design, (t, rows - LANES), 0.0)
                    for s in range(strata):
                        design[t, s] = matrix[terms[t], model.strata[1, s]]
            rival, used = evidence[family, 0] - HOPELESS, places[:count]
            sparse = max(rows // (2 * _SAMPLE), 1)
            if sparse > 1 and not curved:
                _newton(design, used, rows, rows // _SAMPLE, 1, contrasts, model, rival)
            evidence[family, curved] = _newton(
                design, used, rows, 1, sparse, contrasts, model, rival
            )
            for w in range((levels - 1) * count):
                effects[curved, w // count, w % count] = weights[w] * scales[w]
            known = count


@kernel
def _count_labels(layout: Layout, child: int, parents: Codes, model: Model) -> int:
    """Fill in ``seen`` by row, and return 0; or by stratum, and return how many there are.

    If all parents are labels, a stratum's rows are alike. ``strata[1]`` then gets one row of each.
    """
    labels, levels = layout.matrix[layout.targets[child, LABELS]], layout.targets[child, LEVELS]
    seen, room, numeric = model.seen, model.strata, 0
    for parent in parents:
        numeric += layout.targets[parent, OUTCOME]
    strata = 0 if numeric or not levels else find_strata(layout, parents, room)
    for level in range(levels):
        for i in range(0, strata or len(labels), LANES):
            store(
                seen, (level, i), maximum(int(not strata) - absolute(load(labels, i) - level), 0.0)
            )
    for row in range(layout.codes.shape[1] if strata else 0):
        s = np.uint32(room[0, row])
        seen[np.uint32(max(labels[row], 0)), s] += labels[row] >= 0
        room[1, s] = row
    return strata


@kernel
def _newton(
    design: Floats,
    terms: Ints,
    rows: int,
    every: int,
    sparse: int,
    contrasts: Floats,
    model: Model,
    rival: float,
) -> float:
    """Move the weights to the mode, unless the evidence would stay under the ``rival``.

    It reads ``every`` so many blocks of the rows. The Hessian takes most of the time, so at first
    only one block in ``sparse`` adds to it. The evidence at the mode has them all.
    """
    weights, system, step = model.weights, model.system, model.step
    size, before, share, evidence = (len(contrasts) - 2) * len(terms), -np.inf, 1.0, -np.inf
    for steps in range(_STEPS):
        height = prior = 0.0
        for w in range(size):
            prior -= weights[w] * weights[w] / (2 * WIDTHS[1])
            for v in range(0, size + 1, LANES):
                store(system, (w, v), 0.0)
        blocks = -(-rows // _BLOCK)
        weight = blocks / -(-blocks // sparse)
        for block in range(0, blocks, every):
            start, own = block * _BLOCK, 0.0 if block % sparse else weight
            stop = min(start + _BLOCK, rows)
            height += _predict(design, terms, contrasts, model, start, stop)
            _add_derivatives(design, terms, contrasts, model, start, stop, own)
            for w in range(size if sparse > 1 and block == blocks // 2 else 0):
                for v in range(w, size):
                    model.halves[0, w, v] = system[w, v]
        most = height + _most_by_halves(model, size) if sparse > 1 else np.inf
        if height + prior < before:
            share, sparse = -abs(share) / 2, 1
        elif most < rival:
            return most
        else:
            rest, promised = laplace(system, size, weights, load(_WIDTHS, 0), model.factor)
            evidence, gain = height + log_mean(rest, len(WIDTHS)), lane(promised, 1) / 2
            # The quadratic of Laplace's method takes the last step.
            if sparse == 1 and (gain < 0.05 or evidence + gain < rival):
                break
            sparse = 1 if gain < _NEAR or steps + 1 == _ROUGH_STEPS else sparse
            newton_step(model.factor, size, 1, weights, step)
            before, share = height + prior, 1.0
        for w in range(size):
            weights[w] += share * step[w]
    return evidence


@kernel
def _most_by_halves(model: Model, size: int) -> float:
    """What the evidence may add to the height, by the Hessian of either half of a sample.

    A few sampled rows may hold nearly all that the table says of some weights. Their half then
    overstates the Hessian, which understates the evidence, and the other half does not.
    """
    system, first, own, most = model.system, model.halves[0], model.halves[1], -np.inf
    for second in range(2):
        for w in range(size):
            for v in range(w, size):
                own[w, v] = 2 * (system[w, v] - first[w, v] if second else first[w, v])
            own[w, size] = system[w, size]
        rest, promised = laplace(own, size, model.weights, load(_WIDTHS, 0), model.factor)
        most = max(most, log_mean(rest, len(WIDTHS)) + lane(promised, 1) / 2)
    return most


@kernel
def _predict(
    design: Floats, terms: Ints, contrasts: Floats, model: Model, start: int, stop: int
) -> float:
    """Fill in each level's chance and the labels' count. Returns the log likelihood."""
    chances, levels, effects, count = model.rows, len(contrasts) - 1, model.block[0], len(terms)
    for level in range(1, levels):  # The odds against the first level.
        for t in range(count):
            effects[t] = 0.0
            for a in range(levels - 1):
                effect = model.weights[a * count + t] * model.scales[a * count + t]
                effects[t] += (contrasts[level, a] - contrasts[0, a]) * effect
        combine(design, terms, count, effects, start, stop, chances[level])
    height = full(0.0)
    for i in range(0, stop - start, LANES):
        top = summed = labels = full(0.0)
        store(chances, (0, i), 0.0)
        for level in range(1, levels):
            top = maximum(top, load(chances, (level, i)))
        for level in range(levels):
            gap, seen = load(chances, (level, i)) - top, load(model.seen, (level, start + i))
            odds = exp(gap)
            store(chances, (level, i), odds)
            height, summed, labels = height + gap * seen, summed + odds, labels + seen
        height -= labels * log(summed)
        store(chances, (2 * levels - 1, i), labels)
        for level in range(levels):
            store(chances, (level, i), load(chances, (level, i)) * (1 / summed))
    return float(total(height))


@kernel
def _add_derivatives(
    design: Floats,
    terms: Ints,
    contrasts: Floats,
    model: Model,
    start: int,
    stop: int,
    weight: float,
) -> None:
    """Add to the gradient, and with this weight to minus the Hessian: a block for two contrasts."""
    scales, rows, system, block = model.scales, model.rows, model.system, model.block
    levels, count = len(contrasts) - 1, len(terms)
    labels, spare = rows[2 * levels - 1], rows[2 * levels]
    for a in range(levels - 1):
        for i in range(0, stop - start, LANES):
            mean = seen = full(0.0)
            for level in range(levels):
                mean += contrasts[level, a] * load(rows, (level, i))
                seen += contrasts[level, a] * load(model.seen, (level, start + i))
            store(rows, (levels + a, i), mean)
            store(spare, i, seen - mean * load(labels, i))
        products(design, terms, 1, count, spare, start, stop, block)
        for t in range(count):
            system[a * count + t, (levels - 1) * count] += block[0, t] * scales[a * count + t]
        for b in range(a + 1 if weight else 0):
            for i in range(0, stop - start, LANES):
                covariance = 0 - load(rows, (levels + a, i)) * load(rows, (levels + b, i))
                for level in range(levels):
                    covariance += contrasts[level, a] * contrasts[level, b] * load(rows, (level, i))
                store(spare, i, covariance * load(labels, i))
            products(design, terms, count, count, spare, start, stop, block)
            for t in range(count):
                for u in range(count):
                    v, w = b * count + t, a * count + u
                    system[v, w] += block[min(t, u), max(t, u)] * weight * scales[v] * scales[w]
