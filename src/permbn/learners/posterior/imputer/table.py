"""Drawing the missing cells, given a graph and the cells that are there."""

import numpy as np
from numpy.typing import NDArray

from permbn.data.encoding import MISSING
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.sampler.orders import MAX_PARENTS
from permbn.nodes.dirichlet import DirichletScore
from permbn.nodes.features import Features
from permbn.numerics.arrays import Codes, Floats, Ints, Matrix
from permbn.numerics.compiled import jit, kernel
from permbn.numerics.splitmix import State, advance, uniform

SLOTS = 1 << 13
#: A missing number is chosen among this many values, this many times over.
DONORS, NUMBER_SWEEPS = 64, 3


class ImputedTable:
    """A problem's table with its missing cells filled."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._rng, nodes = problem, rng, len(problem.codes)
        # A coarsening adds two nodes: its coding, and its record, a child of that and the column.
        further = [
            part for coarse in problem.coarsenings for part in (coarse.coding, coarse.record)
        ]
        self._all = np.vstack([problem.codes, *further])
        self._missing = self._all == MISSING
        self._further_parents = np.full((len(further), MAX_PARENTS), len(self._all), np.int16)
        self.codes = self._all[:nodes]
        self.numbers = {node: values.copy() for node, values in problem.numbers.items()}
        for number, coarse in enumerate(problem.coarsenings):
            self._further_parents[2 * number + 1, :2] = coarse.column, nodes + 2 * number
            self.codes[coarse.column, coarse.record > 0] = coarse.record[coarse.record > 0] - 1
        for node, column in enumerate(self.codes):
            if (gaps := column == MISSING).all():
                column[:] = self.numbers.get(node, column)[:] = 0
            elif gaps.any():
                donors = rng.choice(np.flatnonzero(~gaps), gaps.sum())
                for values in (column, self.numbers.get(node, column)):
                    values[gaps] = values[donors]
        if self._missing.any():
            # Cells drawn from the margins make columns that are seldom seen together look
            # independent, which would favour false colliders. A forest has no collider.
            self.redraw(_best_forest(self.codes[: len(problem.names)], nodes))

    def redraw(self, graph: Codes) -> None:
        """Draw the missing cells anew, under the graph in which node v has parents ``graph[v]``."""
        padded = np.where(graph == len(graph), len(self._all), graph).astype(np.int16)
        parents, sizes = np.vstack([padded, self._further_parents]), self._all.max(axis=1) + 1
        labels, shares = self._missing.copy(), self._missing.mean(axis=1)
        labels[list(self.numbers)] = False
        # A column with more missing cells needs more sweeps to forget its last imputation.
        sweeps = 3 + round(24 * shares[shares < 1].max(initial=0))
        seeds = self._rng.integers(2**64, size=sweeps, dtype=np.uint64)
        if labels.any():
            _sweep(self._all, labels, sizes, parents, seeds)
        if gappy := [node for node in self.numbers if 0 < shares[node] < 1]:
            features = Features(self.codes, self.numbers, self._problem.ordered)
            for node in gappy * NUMBER_SWEEPS:
                self._redraw_number(node, graph, features)

    def _redraw_number(self, node: int, graph: Codes, features: Features) -> None:
        """Choose among its present value and some that were seen, by how well each fits the row.

        The fit is that of the spline regressions of the node and of its children.
        """
        gaps, seen = np.flatnonzero(self._missing[node]), np.flatnonzero(~self._missing[node])
        donors = np.column_stack([gaps, self._rng.choice(seen, (len(gaps), DONORS))])
        matrix, scores = features.matrix, features.matrix[features.straight[node][1, 0]]
        # Donors come from the margin, which is normal on this scale and must not count twice.
        fits = scores[donors] ** 2 / 2
        for child in (node, *np.flatnonzero((graph == node).any(axis=1))):
            given = features.design(graph[child][graph[child] < len(graph)], curved=True)[1]
            design, outcome = matrix[given], matrix[features.straight[child][1]]
            if child not in self.numbers:
                outcome = np.eye(self.codes[child].max() + 1)[:, self.codes[child]]
            weights = np.linalg.solve(design @ design.T + np.eye(len(design)), design @ outcome.T)
            expected = weights.T @ design
            own = np.isin(given, features.terms(node))
            effect = weights[own].T @ design[own]
            level = self.codes[child, gaps, None] * (child not in self.numbers)
            moved = (expected - effect)[level, gaps[:, None]] + effect[level, donors]
            if child in self.numbers:
                observed = outcome[0, donors if child == node else gaps[:, None]]
                fits -= (observed - moved) ** 2 / (2 * np.var(outcome - expected) + 1e-9)
            else:
                fits += np.log(moved.clip(0.02, 1))
        chosen = donors[range(len(gaps)), (fits + self._rng.gumbel(size=fits.shape)).argmax(axis=1)]
        terms = features.terms(node)[:, None]
        matrix[terms, gaps] = matrix[terms, chosen]
        for values in (self.numbers[node], self.codes[node]):
            values[gaps] = values[chosen]


def _best_forest(codes: Codes, nodes: int) -> Codes:
    """The parents, padded for ``nodes`` nodes, of the forest that scores best on these columns."""
    import networkx as nx

    columns = np.arange(len(codes), dtype=np.int32)
    none = np.full((len(codes), MAX_PARENTS), len(codes), np.int16)
    scores = DirichletScore(codes).neighbours(columns, none)
    gains = scores - scores.diagonal()[:, None]
    forest = nx.maximum_spanning_tree(nx.Graph(np.maximum(gains, gains.T).clip(0)))
    parents = np.full((nodes, MAX_PARENTS), nodes, np.int16)
    for parent, child in nx.dfs_edges(forest):
        parents[child, 0] = parent
    return parents


@jit()
def _sweep(
    codes: Codes, missing: Matrix, sizes: Codes, parents: Codes, seeds: NDArray[np.uint64]
) -> None:
    """For each seed, a Gibbs sweep over the ``missing`` cells, under the graph ``parents``.

    The tables are counts of the other rows, so a drawn cell is never evidence for itself.
    """
    nodes, rows = codes.shape
    # A node's counts, and the totals of its strata, wrap around if its table is larger than this.
    counts = np.zeros((nodes, 2, SLOTS), np.int32)
    for node in range(nodes):
        for row in range(rows):
            _count(codes, sizes, parents, counts, node, row, 1)
    affected, odds = np.empty(nodes, np.int32), np.empty(sizes.max())
    for seed in seeds:
        for node in range(nodes):
            affected[0], size = node, 1
            for child in range(nodes):
                for parent in parents[child]:
                    if parent == node:
                        affected[size], size = child, size + 1
            for row in range(rows):
                if missing[node, row]:
                    seed = advance(seed)
                    _redraw_cell(codes, sizes, parents, counts, affected[:size], row, odds, seed)


@kernel
def _redraw_cell(
    codes: Codes,
    sizes: Codes,
    parents: Codes,
    counts: Ints,
    affected: Ints,
    row: int,
    odds: Floats,
    seed: State,
) -> None:
    """Draw the first of the ``affected`` nodes anew. The others are its children."""
    node, total = affected[0], 0.0
    for other in affected:
        _count(codes, sizes, parents, counts, other, row, -1)
    for level in range(sizes[node]):
        codes[node, row], chance = level, 1.0
        for other in affected:
            chance *= _count(codes, sizes, parents, counts, other, row, 0)
        total = odds[level] = total + chance + 1e-300
    level = 0
    while odds[level] < uniform(seed) * total:
        level += 1
    codes[node, row] = level
    for other in affected:
        _count(codes, sizes, parents, counts, other, row, 1)


@kernel
def _count(
    codes: Codes, sizes: Codes, parents: Codes, counts: Ints, node: int, row: int, change: int
) -> float:
    """Change the counts of the row's cell in the node's table; return that cell's probability."""
    key = np.uint64(0)
    for parent in parents[node]:
        if parent == len(codes):
            break
        key = key * np.uint64(sizes[parent]) + np.uint64(codes[parent, row])
    slots = np.uint64(SLOTS)
    cell = (key * np.uint64(sizes[node]) + np.uint64(codes[node, row])) % slots
    counts[node, 0, cell] += change
    counts[node, 1, key % slots] += change
    return (counts[node, 0, cell] + 1 / sizes[node]) / (counts[node, 1, key % slots] + 1)  # type: ignore[no-any-return]
