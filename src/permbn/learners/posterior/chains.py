"""Running the chains: cooling them, growing their lists, and counting the graphs that they draw.

The lists change only between rounds, so the result does not depend on the threads.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from permbn.data.encoding import MISSING
from permbn.learners.posterior.directions import count_edges
from permbn.learners.posterior.families import Families, Score, Spread
from permbn.learners.posterior.imputation import Filling
from permbn.learners.posterior.mixed import MixedScore
from permbn.learners.posterior.orders import MAX_PARENTS, walk
from permbn.learners.posterior.problem import Problem
from permbn.nodes.dirichlet import DirichletScore
from permbn.numerics.arrays import Codes, Floats, Ints

CHAINS = 8
#: The first temperature is the number of rows divided by this. Chains move freely at it.
ROWS_PER_DEGREE = 5
#: Graphs drawn after each sweep that is counted.
DRAWS = 4
#: Up to this many nodes every pair of parents is scored, so that two which only act together,
#: as in exclusive or, are found.
ALL_PAIRS = 20
#: Fewer fillings are enough if no column lacks more than this share of its cells.
FEW_GAPS = 0.05


class Stage(NamedTuple):
    """The work on one filling of the missing cells: rounds that cool, then rounds that count.

    ``toll`` is a further cost of each parent, in nats a row.
    """

    hottest: float
    cooling: int
    counting: int
    toll: float = 0


class Chains:
    """Chains in teams. A team shares its lists of families and its filling of the missing cells.

    Attributes:
        rounds: how many rounds `run` takes.
    """

    def __init__(self, problem: Problem, effort: float, seed: int, spread: Spread) -> None:
        self._problem, self._spread, self._rng = problem, spread, np.random.default_rng(seed)
        scale, hottest = math.sqrt(effort), max(problem.codes.shape[1] / ROWS_PER_DEGREE, 1)
        self._teams, self._chains = 1, max(2, round(CHAINS * scale))
        self._stages = [Stage(hottest, math.ceil(15 * scale), math.ceil(3 * scale))]
        shares = (problem.codes == MISSING).mean(axis=1)
        self._gappy = set(np.flatnonzero(shares).tolist())
        self._fitted: dict[tuple[int, ...], float] = {}
        if gaps := shares.max():
            # Chains that share a filling share its random errors. Regressions make a team costly.
            self._chains = 4 if problem.numbers or problem.ordered else 2
            self._teams = max(2, round(CHAINS * scale / self._chains))
            # A poor filling causes false edges, under which the next filling would be as poor. So
            # the first stages keep only strong edges, and are not counted.
            tolls, counted = ((0.06, 0.03, 0.01), 4) if gaps > FEW_GAPS else ((0.02,), 2)
            early = [Stage(hottest, math.ceil(6 * scale), 0, toll) for toll in tolls]
            self._stages = early + [Stage(hottest**0.5, 6, 1)] * math.ceil(counted * scale)
        self.rounds = self._teams * sum(stage.cooling + stage.counting for stage in self._stages)

    def run(self, after_round: Callable[[], None]) -> tuple[Ints, int]:
        """Counts ``[unit, compelled, tail, head]``, and the graphs that each unit drew.

        A unit is a team if there are several, and else a chain. Units are independent.
        """
        teams = [self._run_team(after_round) for _ in range(self._teams)]
        if len(teams) == 1:
            return teams[0]
        counts = np.array([own.sum(axis=0) for own, _ in teams], np.int32)
        return counts, teams[0][1] * self._chains

    def _run_team(self, after_round: Callable[[], None]) -> tuple[Ints, int]:
        problem, nodes = self._problem, len(self._problem.codes)
        filling = Filling(problem, self._rng)
        orders = [self._first_order() for _ in range(self._chains)]
        counts = np.zeros((self._chains, 2, nodes, nodes), np.int32)
        children, parents = self._first_families()
        # A sweep of few nodes costs next to nothing, so they get more.
        sweeps = max(4, 200 // nodes)
        for stage_number, stage in enumerate(self._stages, 1):
            priors = problem.priors - stage.toll * problem.codes.shape[1]
            if stage.toll:  # A poor filling would also look like a shift between data sets.
                priors[:, len(problem.names) :] = -np.inf
            score = self._score(filling, priors)
            families = Families(score, priors, children, parents, self._spread)
            schedule = np.geomspace(stage.hottest, 1, 2 * stage.cooling).reshape(-1, 2)
            rounds = [*schedule, *np.ones((stage.counting, sweeps))]
            for number, heat in enumerate(rounds):
                counted = counts if number >= stage.cooling else None
                drawn, weights = self._walk(families, orders, heat, counted)
                if number + 1 < len(rounds):
                    families.grow(drawn, weights)
                after_round()
            if stage_number < len(self._stages):
                children, parents, *_ = families.listed.take(np.unique(drawn))
                filling.redraw(families.listed.parents[drawn[0]])
        return counts, sum(stage.counting for stage in self._stages) * sweeps * DRAWS

    def _score(self, filling: Filling, priors: Floats) -> Score:
        if not (filling.numbers or self._problem.ordered):
            return DirichletScore(filling.codes)
        # A regression among complete columns is the same on every filling.
        self._fitted = {
            family: score
            for family, score in self._fitted.items()
            if self._gappy.isdisjoint(family)
        }
        ordered = self._problem.ordered
        return MixedScore(filling.codes, filling.numbers, ordered, priors, self._fitted)

    def _walk(
        self, families: Families, orders: list[Ints], heat: Floats, counts: Ints | None
    ) -> tuple[Ints, Floats]:
        """One round of every chain. Returns each chain's last families and log weights."""
        chains, nodes = len(orders), len(self._problem.codes)
        drawn = np.empty((chains, len(heat), 1 if counts is None else DRAWS, nodes), np.int32)
        weights = np.empty((chains, nodes))
        seeds = self._rng.integers(2**64, size=chains, dtype=np.uint64)
        before, known = self._problem.before, np.ascontiguousarray(self._problem.banned.T)

        def advance(c: int) -> None:
            walk(families.lists, before, orders[c], heat, seeds[c], drawn[c], weights[c])
            if counts is not None:
                count_edges(families.listed.parents, drawn[c].reshape(-1, nodes), known, counts[c])

        list(self._spread(advance, range(chains)))
        return drawn[:, -1, 0], weights

    def _first_order(self) -> Ints:
        before = self._problem.before
        order = self._rng.permutation(len(before)).tolist()
        if before.any():
            import networkx as nx

            order = list(nx.lexicographical_topological_sort(nx.DiGraph(before), order.__getitem__))
        return np.array(order, np.int32)

    def _first_families(self) -> tuple[Ints, Codes]:
        """Each node's required parents, and in a small table each single parent."""
        nodes, columns = len(self._problem.codes), len(self._problem.names)
        possible = np.isfinite(self._problem.priors[:, :columns]) & (nodes <= ALL_PAIRS)
        families = [(child, [parent]) for child, parent in np.argwhere(possible)]
        for child, row in enumerate(self._problem.required_parents):
            families += [(child, np.flatnonzero(row).tolist())] if row.any() else []
        parents = [[*own, *[nodes] * (MAX_PARENTS - len(own))] for _, own in families]
        children = np.array([child for child, _ in families], np.int32)
        return children, np.array(parents, np.int16).reshape(-1, MAX_PARENTS)
