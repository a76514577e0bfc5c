"""Markov chains that share their lists of families, and the graphs that they have drawn.

The lists change only between rounds, so the result does not depend on the threads.
"""

from collections.abc import Iterator

import numpy as np

from permbn.learners.posterior.sampler.directions import count_edges
from permbn.learners.posterior.sampler.families import Families
from permbn.learners.posterior.sampler.orders import Order, walk
from permbn.numerics.arrays import Codes, Floats, Ints, Matrix
from permbn.numerics.threads import Map

#: Graphs drawn after each sweep that is counted.
DRAWS = 4
#: The fewest sweeps of a round that has cooled.
SWEEPS = 4
#: Rehearsals end once under this share of their draws were estimates.
FEW_GUESSES = 0.03


class Chains:
    """Independent chains over orders of the nodes.

    Args:
        before: ``[a, b]`` keeps a ahead of b in every order.
        banned: ``[a, b]`` rules out the arrow a -> b.

    Attributes:
        counts: ``[chain, compelled, tail, head]``, over the ``graphs`` that each chain has counted.
        last: ``[chain, node]`` is the family that the chain drew last, by its place in the lists.
        kept: a few of the counted graphs. Row v of each holds the parents of node v.
    """

    def __init__(
        self, count: int, before: Matrix, banned: Matrix, rng: np.random.Generator, map_: Map
    ) -> None:
        self._before, self._known = before, np.ascontiguousarray(banned.T)
        self._rng, self._map = rng, map_
        self._orders = [self._first_order() for _ in range(count)]
        self.counts, self.graphs = np.zeros((count, 2, *before.shape), np.int32), 0
        self.kept: list[Codes] = []

    def rounds(
        self, families: Families, hottest: float, cooling: int, rehearsals: int, counting: int
    ) -> Iterator[None]:
        """Cool the chains from a temperature, then count their graphs. Yields after each round."""
        # A sweep of few nodes costs next to nothing, so they get more.
        sweeps = max(SWEEPS, 200 // len(self._before))
        schedule = [
            *np.geomspace(hottest, 1, 2 * cooling).reshape(-1, 2),
            *np.ones((counting, sweeps)),
        ]
        for number, heat in enumerate(schedule):
            if number == cooling and not families.exact:
                self._rehearse(families, rehearsals)
            drawn, weights = self._walk(families, heat, counted=number >= cooling)
            self.last = drawn[:, -1, 0]
            if number + 1 < len(schedule):
                families.grow(self.last, weights)
            yield

    def _rehearse(self, families: Families, most: int) -> None:
        """Score what some uncounted sweeps draw, so that no counted graph rests on estimates."""
        for _ in range(most):
            drawn, weights = self._walk(families, np.ones(SWEEPS), counted=False)
            guessed = 1 - families.listed.grown[drawn].mean()
            families.grow(drawn, weights[:, None, None])
            if guessed < FEW_GUESSES:
                break
        families.drop_estimates()

    def _walk(self, families: Families, heat: Floats, counted: bool) -> tuple[Ints, Floats]:
        """One sweep of every chain at each temperature.

        Returns ``[chain, sweep, draw, node]``, the drawn families; and the nodes' last log weights.
        """
        chains, nodes, parents = len(self._orders), len(self._before), families.listed.parents
        drawn = np.empty((chains, len(heat), DRAWS if counted else 1, nodes), np.int32)
        weights = np.empty((chains, nodes))
        seeds = self._rng.integers(2**64, size=chains, dtype=np.uint64)

        def advance(c: int) -> None:
            own = self._orders[c], heat, seeds[c], drawn[c], weights[c]
            walk(families.lists, self._before, *own, np.zeros((3, nodes)))
            if counted:
                count_edges(
                    parents.take(drawn[c].reshape(-1, nodes), 0), self._known, self.counts[c]
                )

        list(self._map(advance, range(chains)))
        if counted:
            self.graphs += len(heat) * DRAWS
            self.kept += list(parents[drawn[:, :: len(heat) // 4, 0].reshape(-1, nodes)])
        return drawn, weights

    def _first_order(self) -> Order:
        order = self._rng.permutation(len(self._before)).tolist()
        if self._before.any():
            import networkx as nx

            precedes = nx.DiGraph(self._before)
            order = list(nx.lexicographical_topological_sort(precedes, order.__getitem__))
        room = np.empty(len(order) + 1, np.int32), np.empty(len(order), np.int64)
        return Order(np.array(order, np.int32), *room)
