"""The posterior learner's score and averages, written plainly."""

from collections import Counter
from itertools import combinations, permutations, product

import numpy as np
from scipy.special import gammaln, log_softmax, logsumexp

from permbn.graphs.equivalence import equivalence_class

STRENGTHS = [0.25 * 2.2**k for k in range(8)]


def evidence(counts, prior):
    return (
        gammaln(prior.sum())
        - gammaln(prior.sum() + counts.sum(axis=-1))
        + (gammaln(prior + counts) - gammaln(prior)).sum(axis=-1)
    ).sum()


def family_score(codes, child, parents):
    size = codes[child].max() + 1
    strata = np.unique(
        codes[[child, *parents]].T[:, 1:] if parents else 0 * codes[:1].T,
        axis=0,
        return_inverse=True,
    )[1]
    table = np.zeros((strata.max() + 1, size))
    np.add.at(table, (strata.ravel(), codes[child]), 1)
    totals = table.sum(axis=0)
    margin, flat = (totals + 1) / (totals + 1).sum(), evidence(totals, np.ones(size))
    terms = [evidence(table, np.full(size, a / size)) for a in STRENGTHS]
    if parents:
        terms += [flat + evidence(table, a * margin) - totals @ np.log(margin) for a in STRENGTHS]
    else:
        terms = [*(terms - np.log(2)), *[-totals.sum() * np.log(size)] * 4, *[flat] * 8]
    return logsumexp(terms) - np.log(16)


def laplace_evidence(terms, labels, contrasts, scales, widths, mode):
    """Newton's method from ``mode``, and then each prior's integral of the quadratic at its end."""
    design = np.einsum("ka,at,tn->nkat", contrasts, scales, terms)
    design = design.reshape(len(labels), len(contrasts), -1)
    rows, unit, precision = range(len(labels)), np.eye(scales.size), 1 / widths[1]

    def height(weights):
        likelihood = log_softmax(design @ weights, axis=1)[rows, labels].sum()
        return likelihood - precision * (weights @ weights) / 2

    for _ in range(30):
        chances = np.exp(log_softmax(design @ mode, axis=1))
        centred = design - np.einsum("nk,nkw->nw", chances, design)[:, None]
        slope = centred[rows, labels].sum(axis=0)
        curvature = np.tensordot(chances[..., None] * centred, centred, [(0, 1), (0, 1)])
        step = np.linalg.solve(curvature + precision * unit, pull := slope - precision * mode)
        if pull @ step < 0.1:
            break
        while height(mode + step) < height(mode):
            step /= 2
        mode += step
    linear = slope + curvature @ mode
    constant = height(mode) + mode @ ((precision * unit + curvature) @ mode / 2 - linear)
    return [
        constant
        + linear @ np.linalg.solve(curvature + unit / width, linear) / 2
        - np.linalg.slogdet(unit + width * curvature)[1] / 2
        for width in widths
    ]


def exact_probabilities(codes, banned=(), required=()):
    """P(edge) and P(arrow) by position, summed over every order and every graph within it."""
    nodes = range(len(codes))
    scores = {
        (child, parents): family_score(codes, child, parents) + size * np.log(2 / (len(codes) + 2))
        for child in nodes
        for size in nodes
        for parents in combinations(set(nodes) - {child}, size)
        if not any((parent, child) in banned for parent in parents)
    }
    orders = Counter()
    for order in permutations(nodes):
        choices = [
            [
                own
                for node, own in scores
                if node == child and set(own) <= set(order[: order.index(child)])
            ]
            for child in nodes
        ]
        orders.update(product(*choices))
    weights = {
        dag: np.log(count) + sum(map(scores.get, enumerate(dag)))
        for dag, count in orders.items()
        if all(a in dag[b] or b in dag[a] for a, b in required)
    }
    total = logsumexp(list(weights.values()))
    edges, arrows = np.zeros((2, len(codes), len(codes)))
    for dag, weight in weights.items():
        if (share := np.exp(weight - total)) > 1e-6:
            drawn = frozenset((str(a), str(b)) for b in nodes for a in dag[b])
            for a, b in drawn:
                edges[int(a), int(b)] += share
            for a, b in equivalence_class(tuple(map(str, nodes)), drawn).directed:
                arrows[int(a), int(b)] += share
    return edges + edges.T, arrows
