"""The arrows of a plain search that show the signature of a hidden common cause.

For a -> b <-> c <- d, a DAG needs an edge between a and c, although they are dependent only while b
is held fixed. Every search looks for that, so the test is one of regressions in NumPy: those of
`hidden` would have to be compiled.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations, starmap

import numpy as np

from permbn.data.encoding import MISSING
from permbn.graphs.pairs import Pair, as_pair
from permbn.learners.posterior.doubt import FAINT
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.stages import Sample
from permbn.numerics.arrays import Codes, Floats

#: The z-scores of the dependence: at most this without b, and at least this with it.
APART, JOINED = 2.0, 3.0
# So many draws and rows are read, and so many levels of a column.
_DRAWS, _ROWS, _LEVELS = 5, 5_000, 6

#: A path a - b - c, and the nodes that are given when a and c are tested.
_Path = tuple[int, int, int, frozenset[int]]


def find_suspects(problem: Problem, sample: Sample) -> frozenset[Pair]:
    """The pairs that show it in most of a few draws.

    Where the model may not fit, the dependence that b makes must not be faint either.
    """
    graphs = sample.kept[np.linspace(0, len(sample.kept) - 1, _DRAWS).round().astype(int)]
    candidates = [set(_signatures(graph, problem)) for graph in graphs]
    paths = {path for own in candidates for _, needed in own for path in needed}
    if not paths:
        return frozenset()
    tests = _Regressions(problem, sorted({v for *path, given in paths for v in (*path, *given)}))

    @cache
    def collides(a: int, b: int, c: int, given: frozenset[int]) -> bool:
        if tests.dependence(a, c, [*given])[0] > APART:
            return False
        z, share = tests.dependence(a, c, [*given, b])
        return z > JOINED and share > sample.misfit * FAINT

    found: Counter[Pair] = Counter()
    for own in candidates:
        found.update({pair for pair, needed in own if all(starmap(collides, needed))})
    return frozenset(pair for pair, count in found.items() if count > _DRAWS / 2)


def _signatures(graph: Codes, problem: Problem) -> Iterator[tuple[Pair, tuple[_Path, ...]]]:
    """Each arrow of a triangle, with the colliders that would make it a double arrow."""
    parents = [frozenset(own) - {len(graph)} for own in graph.tolist()]

    def joined(a: int, b: int) -> bool:
        return a in parents[b] or b in parents[a]

    for c, own in enumerate(parents):
        for a, b in permutations(own, 2):
            if b < len(problem.names) and joined(a, b):
                first = a, b, c, own - {a, b}
                for head in (a, c) if b in parents[a] else (c,):
                    pair = as_pair([problem.names[b], problem.names[head]])
                    if problem.before[b, head]:
                        yield pair, (first,)
                    for d in parents[head] - {a, b}:
                        if not joined(d, b):
                            yield pair, (first, (d, head, b, parents[d]))


class _Regressions:
    """Tests among some nodes, from the products of their terms. A gap counts as the mean."""

    def __init__(self, problem: Problem, nodes: Sequence[int]) -> None:
        rows = slice(None, None, 1 + (problem.codes.shape[1] - 1) // _ROWS)
        blocks = [_terms(problem, node, rows) for node in nodes]
        matrix, owners = np.vstack(blocks), np.repeat(nodes, [*map(len, blocks)])
        self._places = {node: np.flatnonzero(owners == node).tolist() for node in nodes}
        self._gram, self._rows = matrix @ matrix.T, matrix.shape[1]
        self._gram += 1e-3 * np.eye(len(matrix))  # Terms may be redundant.

    def dependence(self, a: int, c: int, given: Sequence[int]) -> tuple[float, float]:
        """A z-score, and about the share of variance that a and c have in common."""
        df = max(len(self._places[a]) * len(self._places[c]), 1)
        held = [term for node in given for term in self._places[node]]
        terms, size = np.array(held + self._places[a] + self._places[c], int), len(self._places[a])
        # What is left of a and c, once the given nodes are held fixed.
        left = np.linalg.cholesky(self._gram[terms[:, None], terms])[len(held) :, len(held) :]
        alone = np.linalg.slogdet(left[size:] @ left[size:].T)[1]
        share = max(alone - 2 * np.log(left.diagonal()[size:]).sum(), 0)
        # The cube root of a chi-square is nearly normal (Wilson and Hilferty).
        z = ((share * self._rows / df) ** (1 / 3) - 1 + 2 / (9 * df)) * (4.5 * df) ** 0.5
        return z, share - df / self._rows


def _terms(problem: Problem, node: int, rows: slice) -> Floats:
    """A number, its rank and that rank's square; or a label's commonest levels but one."""
    codes = problem.codes[node, rows]
    filled = codes != MISSING
    if node in problem.numbers and filled.any():
        values = problem.numbers[node][rows][filled]
        ranks = np.sort(values).searchsorted(values) / len(values)
        terms = np.array([values / (abs(values).max() or 1), ranks, ranks**2])
    else:
        counts = np.bincount(codes[filled])
        common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][1:_LEVELS]
        terms = (codes[filled] == common[:, None]).astype(float)
    centred = np.zeros((len(terms), len(codes)))
    centred[:, filled] = terms - terms.sum(axis=1, keepdims=True) / max(filled.sum(), 1)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12) * 100)
