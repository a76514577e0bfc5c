"""How far to believe the directions in the drawn graphs, given that the model may not fit.

No real table quite fits. The score then prefers whichever direction suits the misfit, and grows
surer of it with every row. So the fit is checked, and where it fails an arrow must rest on a
pattern of dependence that is stronger than the faint ones which real tables always have.
"""

import math
from collections.abc import Sequence

import numpy as np

from permbn.learners.posterior.imputer.table import ImputedTable
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.sampler.directions import count_edges
from permbn.nodes.features import Features
from permbn.nodes.forms import Regressions, one_family
from permbn.nodes.label import fit_label, smoothed_table
from permbn.nodes.strata import number_strata
from permbn.numerics.arrays import Codes, Floats, Matrix, Positions

#: The mean chi-square between the residuals of two nodes with no edge: if the model fits, if not.
FITTING, MISFITTING = 1.0, 1.7
#: The share of variance, on average, below which a pattern in a table that misfits shows nothing.
FAINT = 0.008
# The check looks at so many nodes, levels of each, and rows. A pattern's strength needs fewer rows.
_NODES, _LEVELS, _ROWS, _STRENGTH_ROWS = 40, 3, 100_000, 5_000
# No single chi-square counts for more than this.
_STRIKING = 10
# A smaller chance of misfit changes no probability that is shown.
_NEGLIGIBLE = 0.005
# The most entries of the matrices that are factorised together.
_ENTRIES = 1 << 18


def credibility(table: ImputedTable, graphs: Codes, problem: Problem) -> tuple[Floats, float]:
    """The share ``[tail, head]`` of each arrow's probability that stands, and the chance of misfit.

    The rest of an arrow's probability is undirected. ``graphs[graph, node]`` holds its parents.
    """
    dag = [own[own < len(table.codes)].tolist() for own in graphs[-1]]
    misfit = misfit_probability(table, dag, np.isfinite(problem.priors))
    if misfit < _NEGLIGIBLE:
        return np.ones(problem.banned.shape), misfit
    if table.numbers or table.ordered:
        features = table.features
    else:
        features = Features(table.codes[:, _spaced(table, _STRENGTH_ROWS)], {}, ())
    known, counts = problem.banned.T.copy(), np.zeros((2, 2, *problem.banned.shape), np.int32)
    count_edges(graphs, known, counts[0])
    count_edges(graphs, known, counts[1], _clear_triples(features, graphs))
    shown = np.where(known, 1, counts[1, 1] / np.maximum(counts[0, 1], 1))
    return 1 - misfit * (1 - shown), misfit


def misfit_probability(table: ImputedTable, dag: Sequence[Sequence[int]], allowed: Matrix) -> float:
    """By whether nodes that could have an edge, and have none, have correlated residuals."""
    adjacent = np.eye(len(dag), dtype=bool)
    for child, parents in enumerate(dag):
        adjacent[child, parents] = adjacent[parents, child] = True
    nodes = np.argsort(-adjacent.sum(axis=0), kind="stable")[:_NODES].tolist()
    # Making these uses the threads, so inside one of them it would deadlock.
    features = table.features if table.numbers or table.ordered else None
    blocks = [*table.map(lambda node: _residuals(table, features, node, dag[node]), nodes)]
    owners, residuals = np.repeat(nodes, [*map(len, blocks)]), np.vstack(blocks)
    residuals -= residuals.mean(axis=1, keepdims=True)
    squares = residuals**2
    sums = squares.sum(axis=1)
    # Each of these two variances is too small for some pairs of rare levels.
    variances = np.maximum(squares @ squares.T, np.outer(sums, sums) / squares.shape[1])
    apart = (~adjacent & (allowed | allowed.T))[np.ix_(owners, owners)]
    apart = np.triu(apart & (variances > 1e-9))
    chi_squares = (residuals @ residuals.T)[apart] ** 2 / variances[apart]
    odds = chi_squares.clip(max=_STRIKING) * (1 / FITTING - 1 / MISFITTING)
    factor = math.exp(min((odds - math.log(MISFITTING / FITTING)).sum() / 2, 50))
    # The prior odds are nearly even, but a graph that claims few independences seldom misfits.
    prior = len(odds) / (len(odds) + 3)
    return prior * factor / (1 + prior * factor)


def _residuals(
    table: ImputedTable, features: Features | None, node: int, parents: Sequence[int]
) -> Floats:
    """``[level, row]``: what its parents leave unexplained, and 0 where an experiment set it."""
    rows = _spaced(table, _ROWS)
    if features and node in table.numbers:
        return Regressions(features, *one_family(node, parents)).residuals()[None, rows]
    labels, natural = table.codes[node, rows], ~table.was_set[node, rows]
    levels = np.arange(min(max(labels.max(), 1), _LEVELS))
    if features:
        values = [features.values(parent)[rows] for parent in parents]
        chances = fit_label(features, node, parents).chances(values, len(labels))[levels]
    else:
        places = number_strata(table.codes[parents, rows], len(labels))
        fitted = smoothed_table(
            places[natural], labels[natural], places.max() + 1, labels.max() + 1
        )
        chances = fitted[1].T[levels].take(places, axis=1)
    return np.asarray(((labels == levels[:, None]) - chances) * natural)


def _clear_triples(features: Features, graphs: Codes) -> Matrix:
    """Which triples are clear, in the form that `count_edges` takes.

    In a -> b <- c, holding b fixed makes a and c dependent. In a -> b -> c it separates them.
    A triple is clear if that change passes a threshold, which is exponential over the graphs.
    """
    count, nodes, slots = graphs.shape
    graph, head, slot = np.nonzero(graphs < nodes)
    tail, depths = graphs[graph, head, slot], np.zeros((count, nodes), int)
    while (shallow := depths[graph, head] <= depths[graph, tail]).any():
        depths[graph[shallow], head[shallow]] += 1
    # Each arrow, with each parent of its head and each of its tail.
    others = np.stack([graphs[graph, head], graphs[graph, tail]], axis=1)
    arrow, chain, other = np.nonzero(others < nodes)
    g, a = graph[arrow], others[arrow, chain, other]
    ends = np.array([tail[arrow], head[arrow]])
    b, c = np.where(chain, ends, ends[::-1])
    ends = np.array([a, c])
    a, c = np.where(depths[g, a] * nodes + a < depths[g, c] * nodes + c, ends, ends[::-1])
    apart = (a != c) & (graphs[g, c] != a[:, None]).all(axis=1)
    given = np.sort(np.where(graphs[g, c] == b[:, None], nodes, graphs[g, c]), axis=1)
    triples = np.column_stack([a, b, c, given]).astype(np.int16)[apart]
    _, first, which = np.unique(
        triples.view(f"V{2 * triples.shape[1]}")[:, 0], return_index=True, return_inverse=True
    )
    changes = np.zeros(len(g))
    changes[apart] = _changes(features, triples[first])[which]
    # Successive graphs are alike, so the golden ratio spreads the thresholds among them.
    thresholds = -FAINT * np.log((np.arange(count) + 0.5) * 0.618034 % 1)
    clear = np.zeros((count, nodes, slots, 2, slots), bool)
    clear[g, head[arrow], slot[arrow], chain, other] = changes * (1 - 2 * chain) > thresholds[g]
    return clear


def _changes(features: Features, triples: Codes) -> Floats:
    """For each row (a, b, c, *given), how much more variance a and c share once b is held fixed."""
    nodes, gram = range(len(features.codes)), np.pad(features.gram, (0, 1))
    blank = len(gram) - 1  # Pads the lists of terms.
    means = _padded([*(features.design([node], 1, True)[1:] for node in nodes), []], blank)
    signs = _padded([*map(features.signs_of_dependence, nodes)], blank)
    held = np.sort(means[triples[:, 3:]].reshape(len(triples), means[0].size * len(triples.T[3:])))
    parts = np.insert(held, 0, 0, axis=1), means[triples[:, 1]], *signs[triples[:, [0, 2]].T]
    # Triples whose parts have about the same sizes are taken together.
    sizes = np.column_stack([(own < blank).sum(axis=1) for own in parts])
    shapes, groups = np.unique(
        -(-sizes // (8, 8, 4, 4)) * (8, 8, 4, 4), axis=0, return_inverse=True
    )
    changes = np.empty(len(triples))
    for group, shape in enumerate(shapes):
        members = np.flatnonzero(groups == group)
        step = 1 + _ENTRIES // shape.sum() ** 2
        for batch in np.split(members, range(step, len(members), step)):
            terms = [own[batch, :size] for own, size in zip(parts, shape, strict=True)]
            changes[batch] = _change(gram, *terms)
    return changes


def _change(gram: Floats, held: Positions, middle: Positions, a: Positions, c: Positions) -> Floats:
    terms, first, k = np.hstack([held, middle, a, c]), held.shape[1], a.shape[1]
    ridge = np.repeat([1e-3, 1e-2], [first + middle.shape[1], k + c.shape[1]])
    factor = np.linalg.cholesky(gram[terms[:, :, None], terms[:, None]] + np.diag(ridge))
    ends = factor[:, first + middle.shape[1] :]
    # What is left of a and c, without b and with it.
    left = np.array(
        [own @ own.swapaxes(1, 2) for own in (ends[..., first:], ends[..., -ends.shape[1] :])]
    )
    own, other, both = (
        np.linalg.slogdet(m)[1] for m in (left[..., :k, :k], left[..., k:, k:], left)
    )
    return np.asarray(np.diff(own + other - both, axis=0)[0])


def _padded(lists: Sequence[list[int]], blank: int) -> Positions:
    width = max(map(len, lists))
    return np.array([own + [blank] * (width - len(own)) for own in lists], np.intp)


def _spaced(table: ImputedTable, rows: int) -> slice:
    return slice(None, None, math.ceil(table.codes.shape[1] / rows))
