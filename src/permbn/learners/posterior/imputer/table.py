"""Drawing the missing cells, given a graph and the cells that are there."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from permbn.data.encoding import MISSING
from permbn.learners.posterior.imputer.labels import Labels, sweep_labels
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.sampler.orders import MAX_PARENTS
from permbn.nodes.features import Features
from permbn.nodes.forms import BINS
from permbn.nodes.imputing import PREDICTORS, draw_from_seen_rows, sweep_nodes
from permbn.nodes.likelihoods.dirichlet import DirichletScore
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.bins import equal_groups
from permbn.numerics.threads import Map


class ImputedTable:
    """A problem's table with its missing cells filled."""

    def __init__(self, problem: Problem, rng: np.random.Generator, map_: Map = map) -> None:
        self.map = map_
        self._problem, self._rng, nodes = problem, rng, len(problem.codes)
        # A coarsening adds two nodes: its coding, and its record, a child of that and the column.
        further = [
            part for coarse in problem.coarsenings for part in (coarse.coding, coarse.record)
        ]
        self._all = np.vstack([problem.codes, *further])
        self._missing = self._all == MISSING
        self.was_set = np.zeros_like(self._missing)
        # A node that was always set has no parents, and so the same score in every graph.
        self.intervened = {node: own for node, own in problem.intervened.items() if not own.all()}
        for node, rows in self.intervened.items():
            self.was_set[node] = rows
        self._further_parents = np.full((len(further), MAX_PARENTS), len(self._all), np.int16)
        self.codes, self.ordered = self._all[:nodes], problem.ordered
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
            gains = _pair_gains(self.codes)
            self.redraw(_best_forest(gains[: len(problem.names), : len(problem.names)], nodes))
            # But a forest is wrong, and each later graph would suit the cells drawn under it.
            for node in self._gappy(range(nodes) if self.numbers else ()) * 2:
                related = np.argsort(-gains[node], kind="stable")[:PREDICTORS]
                self._draw_given(node, related[related != node].tolist())

    @cached_property
    def features(self) -> Features:
        """Of the cells as they are now."""
        return Features(self.codes, self.numbers, self.ordered, (), self.intervened, self.map)

    def to_frame(self) -> pd.DataFrame:
        columns = {
            node: self.numbers.get(node, pd.Categorical(own, ordered=node in self.ordered))
            for node, own in enumerate(self.codes)
        }
        names = self._problem.names
        further = [f"(context {k})" for k in range(len(columns) - len(names))]
        return pd.DataFrame(columns).set_axis([*names, *further], axis=1)

    def redraw(self, graph: Codes) -> None:
        """Draw the missing cells anew, under the graph in which node v has parents ``graph[v]``."""
        padded = np.where(graph == len(graph), len(self._all), graph).astype(np.int16)
        parents, sizes = np.vstack([padded, self._further_parents]), self._all.max(axis=1) + 1
        shares = self._missing.mean(axis=1)
        # A column with more missing cells needs more sweeps to forget its last imputation.
        sweeps = 3 + round(24 * shares[shares < 1].max(initial=0))
        families = [[*own[own < len(graph)].tolist(), node] for node, own in enumerate(graph)]
        # Counts would see a number only as its bin, so its families are drawn from regressions.
        near = {node for own in families if not self.numbers.keys().isdisjoint(own) for node in own}
        gaps = {node: np.flatnonzero(self._missing[node]) for node in self._gappy(near)}
        counted = self._missing.copy()
        counted[[*gaps, *self.numbers]] = False
        seeds = self._rng.integers(2**64, size=sweeps, dtype=np.uint64)
        if counted.any():
            sweep_labels(Labels(self._all, self.was_set, sizes, parents), counted, seeds)
        for _ in range(sweeps if gaps else 0):
            # The nodes are fitted anew in each sweep, but on the same terms.
            terms = self.features.terms
            features = Features(self.codes, self.numbers, self.ordered, terms, self.intervened)
            sweep_nodes(features, families, gaps, self._rng)
        vars(self).pop("features", None)
        for node in gaps.keys() & self.numbers.keys():
            self.codes[node] = equal_groups(self.numbers[node], BINS[-1])

    def _gappy(self, nodes: Iterable[int]) -> list[int]:
        """Those that a regression can fill: it knows nothing of coarse levels."""
        coarse = {own.column for own in self._problem.coarsenings}
        return [v for v in sorted(set(nodes) - coarse) if 0 < self._missing[v].mean() < 1]

    def _draw_given(self, node: int, others: list[int]) -> None:
        columns = [self.numbers.get(v, self.codes[v]) for v in (*others, node)]
        ordered = {at for at, v in enumerate((*others, node)) if v in self.ordered}
        draw_from_seen_rows(columns, ordered, self._missing[node], self._rng)


def _pair_gains(codes: Codes) -> Floats:
    """``[child, parent]``: what that parent alone adds to the score; -inf on the diagonal."""
    none = np.full((len(codes), MAX_PARENTS), len(codes), np.int16)
    scores = DirichletScore(codes).neighbours(np.arange(len(codes), dtype=np.int32), none)
    gains = scores - scores.diagonal()[:, None]
    np.fill_diagonal(gains, -np.inf)
    return gains


def _best_forest(gains: Floats, nodes: int) -> Codes:
    """The parents, padded for ``nodes`` nodes, of the forest that gains most."""
    import networkx as nx

    forest = nx.maximum_spanning_tree(nx.Graph(np.maximum(gains, gains.T).clip(0)))
    parents = np.full((nodes, MAX_PARENTS), nodes, np.int16)
    for parent, child in nx.dfs_edges(forest):
        parents[child, 0] = parent
    return parents
