"""Running the chains: cooling them, growing their lists, and counting the graphs that they draw.

The lists change only between rounds, so the result does not depend on the threads.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from permbn.data.counting import Floats, Ints
from permbn.data.encoding import MISSING, Codes
from permbn.learners.posterior.directions import count_edges
from permbn.learners.posterior.dirichlet import DirichletScore
from permbn.learners.posterior.families import Families, Score, Spread
from permbn.learners.posterior.imputation import Filling
from permbn.learners.posterior.mixed import MixedScore
from permbn.learners.posterior.orders import MAX_PARENTS, walk
from permbn.learners.posterior.problem import Problem

CHAINS = 8
#: Chains cool from a temperature of the rows over this, at which they move freely.
ROWS_PER_DEGREE = 5
#: Graphs drawn after each sweep that is counted.
DRAWS = 4
#: Up to this many nodes every pair of parents is scored, so that two which only act together,
#: as in exclusive or, are found.
ALL_PAIRS = 20


class Stage(NamedTuple):
    """The work on one filling of the missing cells: rounds that cool, then rounds that count.

    ``toll`` is a further cost of each parent, in nats a row.
    """

    hottest: float
    cooling: int
    counting: int
    toll: float = 0


class Chains:
    """Independent chains on shared lists.

    Attributes:
        rounds: how many rounds `run` takes.
        counts: ``[chain, compelled, tail, head]``, among ``graphs`` graphs from each chain.
    """

    def __init__(self, problem: Problem, effort: float, seed: int, spread: Spread) -> None:
        self._problem, self._spread, self._rng = problem, spread, np.random.default_rng(seed)
        nodes, rows = problem.codes.shape
        scale = math.sqrt(effort)
        self._orders = [self._first_order() for _ in range(max(2, round(CHAINS * scale)))]
        hottest = max(rows / ROWS_PER_DEGREE, 1)
        self._stages = [Stage(hottest, math.ceil(15 * scale), math.ceil(3 * scale))]
        if problem.codes.min() == MISSING:
            # A poor filling leaves dependence behind, and an edge that explained it would keep the
            # filling poor. So the first fillings are drawn under strong edges, and not counted.
            early = [Stage(hottest, math.ceil(8 * scale), 0, toll) for toll in (0.06, 0.03, 0.01)]
            self._stages = early + [Stage(hottest**0.5, 5, 1)] * math.ceil(6 * scale)
        self.rounds = sum(stage.cooling + stage.counting for stage in self._stages)
        self.counts, self.graphs = np.zeros((len(self._orders), 2, nodes, nodes), np.int32), 0

    def run(self, after_round: Callable[[], None]) -> None:
        """Sample, and fill ``counts``."""
        problem, nodes = self._problem, len(self._problem.codes)
        filling = Filling(problem, self._rng)
        children, parents = self._first_families()
        # A sweep of few nodes costs next to nothing, so they get more.
        sweeps = max(4, 200 // nodes)
        for stage in self._stages:
            priors = problem.priors - stage.toll * problem.codes.shape[1]
            if stage.toll:  # Nor may the filling pass for a shift between data sets.
                priors[:, len(problem.names) :] = -np.inf
            score: Score
            if problem.numbers or problem.ordered:
                score = MixedScore(filling.codes, filling.numbers, problem.ordered, priors)
            else:
                score = DirichletScore(filling.codes)
            families = Families(score, priors, children, parents, self._spread)
            schedule = np.geomspace(stage.hottest, 1, 2 * stage.cooling).reshape(-1, 2)
            for heat in [*schedule, *np.ones((stage.counting, sweeps))]:
                drawn, weights = self._walk(families, heat, counted=len(heat) == sweeps)
                last = families.listed.take(np.unique(drawn))
                graph = families.listed.parents[drawn[self._rng.integers(len(drawn))]]
                families.grow(drawn, weights)
                after_round()
            children, parents = last.children, last.parents
            if problem.codes.min() == MISSING:
                filling.redraw(graph)

    def _walk(self, families: Families, heat: Floats, counted: bool) -> tuple[Ints, Floats]:
        """One round of every chain. Returns each chain's last families and log weights."""
        chains, nodes = len(self._orders), len(self._problem.codes)
        drawn = np.empty((chains, len(heat), DRAWS if counted else 1, nodes), np.int32)
        weights = np.empty((chains, nodes))
        seeds = self._rng.integers(2**64, size=chains, dtype=np.uint64)
        before, known = self._problem.before, np.ascontiguousarray(self._problem.banned.T)

        def advance(c: int) -> None:
            walk(families.lists, before, self._orders[c], heat, seeds[c], drawn[c], weights[c])
            if counted:
                graphs = drawn[c].reshape(-1, nodes)
                count_edges(families.listed.parents, graphs, known, self.counts[c])

        list(self._spread(advance, range(chains)))
        self.graphs += counted * len(heat) * DRAWS
        return drawn[:, -1, 0], weights

    def _first_order(self) -> Ints:
        before = self._problem.before
        order = self._rng.permutation(len(before)).tolist()
        if before.any():
            import networkx as nx

            order = list(nx.lexicographical_topological_sort(nx.DiGraph(before), order.__getitem__))
        return np.array(order, np.int32)

    def _first_families(self) -> tuple[Ints, Codes]:
        nodes, columns = len(self._problem.codes), len(self._problem.names)
        possible = np.isfinite(self._problem.priors[:, :columns])
        children, singles = np.nonzero(possible & (nodes <= ALL_PAIRS))
        parents = np.full((len(children), MAX_PARENTS), nodes, np.int16)
        parents[:, 0] = singles
        return children.astype(np.int32), parents
