"""How far to believe the directions in the drawn graphs, given that the model may not fit.

No real table quite fits. The score then prefers whichever direction suits the misfit, and grows
surer of it with every row. So the fit is checked, and where it fails an arrow must rest on a
pattern of dependence that is stronger than the faint ones which real tables always have.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from graphlib import TopologicalSorter

import numpy as np

from permbn.graphs.equivalence import Orientation, Triples, triples_of
from permbn.learners.posterior.imputer.table import ImputedTable
from permbn.nodes.features import Features
from permbn.nodes.fitting import fit_node
from permbn.nodes.label import fit_strata
from permbn.numerics.arrays import Codes, Floats, Matrix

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


def credibility(
    table: ImputedTable, graphs: Sequence[Codes], banned: Matrix
) -> tuple[Floats, float]:
    """The share ``[tail, head]`` of each arrow's probability that stands, and the chance of misfit.

    The rest of an arrow's probability is undirected. Row v of a graph holds the parents of node v.
    """
    if (misfit := misfit_probability(table, _parent_lists(graphs[-1]))) < _NEGLIGIBLE:
        return np.ones(banned.shape), misfit
    dags = [*map(_parent_lists, graphs)]
    shown = _shown_clearly(_features(table, _STRENGTH_ROWS), dags, banned)
    return 1 - misfit * (1 - shown), misfit


def misfit_probability(table: ImputedTable, dag: Sequence[Sequence[int]]) -> float:
    """By whether nodes without an edge have correlated residuals."""
    adjacent = np.eye(len(dag), dtype=bool)
    for child, parents in enumerate(dag):
        adjacent[child, parents] = adjacent[parents, child] = True
    nodes = np.argsort(-adjacent.sum(axis=0), kind="stable")[:_NODES].tolist()
    blocks = [own[: min(max(len(own) - 1, 1), _LEVELS)] for own in _residuals(table, dag, nodes)]
    for node, block in zip(nodes, blocks, strict=True):
        if node in table.intervened:
            block[:, table.intervened[node][_spaced(table, _ROWS)]] = 0
    owners, residuals = np.repeat(nodes, [*map(len, blocks)]), np.vstack(blocks)
    residuals -= residuals.mean(axis=1, keepdims=True)
    squares, sums = residuals**2, (residuals**2).sum(axis=1)
    # Each of these two variances is too small for some pairs of rare levels.
    variances = np.maximum(squares @ squares.T, np.outer(sums, sums) / squares.shape[1])
    apart = np.triu(~adjacent[np.ix_(owners, owners)] & (variances > 1e-9))
    chi_squares = (residuals @ residuals.T)[apart] ** 2 / variances[apart]
    odds = chi_squares.clip(max=_STRIKING) * (1 / FITTING - 1 / MISFITTING)
    factor = math.exp(min((odds - math.log(MISFITTING / FITTING)).sum() / 2, 50))
    # The prior odds are nearly even, but a graph that claims few independences seldom misfits.
    prior = len(odds) / (len(odds) + 3)
    return prior * factor / (1 + prior * factor)


def _residuals(
    table: ImputedTable, dag: Sequence[Sequence[int]], nodes: Sequence[int]
) -> Iterator[Floats]:
    """For each node, ``[level, row]``: what its parents leave unexplained."""
    if table.numbers or table.ordered:
        features = _features(table, _ROWS)
        for node in nodes:
            values = [*map(features.values, [*dag[node], node])]
            yield fit_node(features, node, dag[node]).residuals(values)
    else:
        for node in nodes:
            values = [*table.codes[[*dag[node], node], _spaced(table, _ROWS)]]
            rows = _intervened(table, _ROWS).get(node)
            *parents, own = values if rows is None else [column[~rows] for column in values]
            fitted = fit_strata(parents, (None,) * len(parents), own, int(values[-1].max()) + 1)[1]
            yield fitted.residuals(values)


def _shown_clearly(
    features: Features, dags: Sequence[Sequence[Sequence[int]]], banned: Matrix
) -> Floats:
    """``[tail, head]``: how often an arrow still follows, from only the triples that are clear.

    In a -> b <- c, holding b fixed makes a and c dependent. In any other triple it separates them.
    A triple is clear if that change passes a threshold, which is exponential over the graphs.
    """

    @cache
    def dependence(a: int, c: int, given: frozenset[int]) -> float:
        return _dependence(features, a, c, sorted(given))

    counts = np.zeros((2, *banned.shape))
    for number, dag in enumerate(dags):
        arrows = {(parent, child) for child, parents in enumerate(dag) for parent in parents}
        triples, clear, depths = triples_of(arrows, arrows), Triples(), _depths(dag)
        # Successive graphs are alike, so the golden ratio spreads the thresholds among them.
        threshold = -FAINT * math.log((number + 0.5) * 0.618034 % 1)
        for sign, found, kept in (
            (1, triples.colliders, clear.colliders),
            (-1, triples.chains, clear.chains),
        ):
            for triple in found:
                middle, (a, c) = triple[1], sorted(triple[::2], key=depths.__getitem__)
                given = frozenset(dag[c])
                change = dependence(a, c, given | {middle}) - dependence(a, c, given - {middle})
                if sign * change > threshold:
                    kept.add(triple)
        known = {(a, b) for a, b in arrows if banned[b, a]}
        for count, own in zip(counts, (triples, clear), strict=True):
            for arrow in Orientation([""] * len(dag), arrows, own, known).arrows:
                count[arrow] += 1
    return np.where(banned.T, 1, counts[1] / np.maximum(counts[0], 1))


def _dependence(features: Features, a: int, c: int, given: Sequence[int]) -> float:
    """About the share of variance that two nodes have in common, less what chance gives."""
    own, other = (features.signs_of_dependence(node) for node in (a, c))
    terms = np.array([*own, *other], np.intp)
    held = np.array(features.design(given, 1, curved=True))
    gram, k = features.gram, len(own)
    weights = np.linalg.solve(gram[held][:, held] + 1e-3 * np.eye(len(held)), gram[held][:, terms])
    left = gram[terms][:, terms] - gram[terms][:, held] @ weights + 1e-2 * np.eye(len(terms))
    first, second, both = (np.linalg.slogdet(m)[1] for m in (left[:k, :k], left[k:, k:], left))
    return float(first + second - both - len(own) * len(other) / gram[0, 0])


def _parent_lists(graph: Codes) -> list[list[int]]:
    return [own[own < len(graph)].tolist() for own in graph]


def _depths(dag: Sequence[Sequence[int]]) -> dict[int, int]:
    """Each node's place in an order that puts parents first."""
    order = TopologicalSorter(dict(enumerate(dag))).static_order()
    return {node: place for place, node in enumerate(order)}


def _spaced(table: ImputedTable, rows: int) -> slice:
    return slice(None, None, math.ceil(table.codes.shape[1] / rows))


def _features(table: ImputedTable, most: int) -> Features:
    rows = _spaced(table, most)
    numbers = {node: values[rows] for node, values in table.numbers.items()}
    codes = np.ascontiguousarray(table.codes[:, rows])
    return Features(codes, numbers, table.ordered, intervened=_intervened(table, most))


def _intervened(table: ImputedTable, most: int) -> dict[int, Matrix]:
    spaced = {node: own[_spaced(table, most)] for node, own in table.intervened.items()}
    return {node: own for node, own in spaced.items() if not own.all()}
