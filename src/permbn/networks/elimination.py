"""The exact distribution of one node, by variable elimination on the tables that can matter."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from permbn.errors import InputError
from permbn.networks.contraction import (
    MAX_CELLS,
    TINY,
    Product,
    Scope,
    log,
    multiply,
    multiply_logs,
    plan,
)
from permbn.networks.dag import Dag, Tables
from permbn.numerics.arrays import Floats

Factor = tuple[Floats, Scope]
#: Nodes by position, each with the position of a level.
Levels = dict[int, int]

# A step of up to this many cells is quicker to do at once than to plan with opt_einsum.
_SMALL = 20_000
# A step this small is merged into the next, which saves a call to NumPy.
_TRIVIAL = 48
# NumPy's einsum has a limit on its operands.
_OPERANDS = 30
_ALL = slice(None)


class Engine:
    """Answers queries to one network, with an order of elimination that is found once."""

    def __init__(self, dag: Dag, tables: Tables) -> None:
        self._parents, self._tables, self._sizes = dag.parents, tables, dict(enumerate(dag.sizes))
        self._families = [dag.family(node) for node in dag.nodes]
        self._holders: list[list[int]] = [[] for _ in dag.nodes]
        for node, family in enumerate(self._families):
            for member in family:
                self._holders[member].append(node)
        self._constants = {node: 0 for node in dag.nodes if dag.sizes[node] == 1}
        self._with_zeros = {node for node in dag.nodes if not tables[node].all()}
        self._ranks = _elimination_ranks(self._families, dag.sizes)

    def distribution(self, target: int, seen: Levels, forced: Levels) -> Floats | None:
        """The target's probabilities, or ``None`` if the evidence is impossible."""
        fixed = self._constants | seen | forced
        left = self._ancestors([target, *seen], forced)
        relevant = [] if target in fixed else self._take_part(target, left, fixed)
        # The remaining tables only scale the answer, so they matter only if they make the evidence
        # impossible. That needs zeros in an observed node's table.
        left &= self._with_zeros
        if not all(self._possible(node, left, fixed) for node in seen if node in left):
            return None
        if target in fixed:
            return np.asarray(np.arange(self._sizes[target]) == fixed[target], float)
        return self._normalised(relevant, target)

    def _ancestors(self, nodes: list[int], forced: Levels) -> set[int]:
        """The nodes and their ancestors, stopping at forced nodes. Other tables sum out to one."""
        found = set()
        while nodes:
            if (node := nodes.pop()) not in found and node not in forced:
                found.add(node)
                nodes += self._parents[node]
        return found

    def _take_part(self, start: int, left: set[int], fixed: Levels) -> list[Factor]:
        """Take from ``left`` the tables that free variables link to that of ``start``."""
        factors, nodes, followed = [], [start], set()
        left.remove(start)
        for node in nodes:
            factors.append(factor := self._factor(node, fixed))
            for member in factor[1]:
                if member not in followed:
                    followed.add(member)
                    nodes += (linked := left.intersection(self._holders[member]))
                    left -= linked
        return factors

    def _possible(self, node: int, left: set[int], fixed: Levels) -> bool:
        """Whether the part around an observed node gives its evidence any probability."""
        table, scope = self._factor(node, fixed)
        if np.count_nonzero(table) == table.size:
            return True
        # If no other table restricts its parents, one entry above zero is enough.
        if not any(other in left and other != node for at in scope for other in self._holders[at]):
            return bool(np.count_nonzero(table))
        return self._normalised(self._take_part(node, left, fixed), None) is not None

    def _factor(self, node: int, fixed: Levels) -> Factor:
        table, family = self._tables[node], self._families[node]
        if fixed.keys().isdisjoint(family):
            return table, family
        table = table[(*[fixed.get(member, _ALL) for member in family], ...)]
        return table, tuple([member for member in family if member not in fixed])

    def _normalised(self, factors: list[Factor], kept: int | None) -> Floats | None:
        """The product as a distribution of ``kept``, or ``None`` if it is zero throughout."""
        weights = self._contract(self._sum_out_small(factors, kept), kept, multiply, 1)
        if not TINY < (total := weights.sum()) < math.inf:
            in_logs = [(log(table), scope) for table, scope in factors]
            logs = self._contract(in_logs, kept, multiply_logs, 0)
            if logs.max() == -np.inf:
                return None
            weights = np.exp(logs - logs.max())
            total = weights.sum()
        return np.asarray(weights / total)

    def _sum_out_small(self, factors: list[Factor], kept: int | None) -> list[Factor]:
        """Sum variables out in the network's own order, for as long as the steps are small."""
        ranks, size, last = self._ranks.copy(), self._sizes.__getitem__, len(self._ranks)
        if kept is not None:
            ranks[kept] = last
        rank = ranks.__getitem__
        buckets: dict[int, list[Factor]] = defaultdict(list, {last: []})
        for factor in factors:
            buckets[min(map(rank, factor[1])) if factor[1] else last].append(factor)
        while (first := min(buckets)) < last:
            bucket = buckets[first]
            axes = sorted({each for _, scope in bucket for each in scope}, key=rank)
            span = math.prod(map(size, axes))
            if span > _SMALL or len(bucket) > _OPERANDS:
                break
            del buckets[first]
            summed = bisect_right(axes, first, key=rank)
            after = ranks[axes[summed]] if axes[summed:] else last
            if span <= _TRIVIAL and after < last:
                buckets[after] += bucket
                continue
            operands: list[Any] = []
            for table, scope in bucket:
                operands += table, [*map(axes.index, scope)]
            message = np.einsum(*operands, [*range(summed, len(axes))])
            buckets[after].append((message, tuple(axes[summed:])))
        return [factor for bucket in buckets.values() for factor in bucket]

    def _contract(
        self, factors: list[Factor], kept: int | None, product: Product, one: float
    ) -> Floats:
        """Sum out whatever variables remain, in the order that opt_einsum finds."""
        tables, scopes = zip(*factors, strict=True)
        if product is multiply and all(scope in ((), (kept,)) for scope in scopes):
            return np.asarray(reduce(np.multiply, tables))
        # The factor `one` gives a lone factor something to be joined with.
        route = plan([*scopes, ()], kept, self._sizes)
        if route.largest > MAX_CELLS:
            raise InputError(
                f"This query is too large to answer exactly: it needs a table of over "
                f"{MAX_CELLS:,} cells. Give less evidence, or use a graph with fewer edges."
            )
        result: Floats = route.forward([*tables, np.array(one, float)], product, keep=False)[-1]
        return result


def _elimination_ranks(families: Iterable[Scope], sizes: Sequence[int]) -> list[int]:
    """Each node's turn to be summed out, if the one whose step is smallest always goes next."""
    cliques: list[set[int]] = [set() for _ in sizes]
    for family in families:
        for member in family:
            cliques[member].update(family)

    def span(node: int) -> int:
        return math.prod([sizes[member] for member in cliques[node]])

    spans, ranks = {node: span(node) for node in range(len(sizes))}, [0] * len(sizes)
    for rank in range(len(sizes)):
        node = min(spans, key=spans.__getitem__)
        ranks[node] = rank
        # Past this size the order is not used, and the cliques of a dense graph grow without end.
        if spans.pop(node) <= MAX_CELLS:
            cliques[node].remove(node)
            for other in cliques[node] & spans.keys():
                cliques[other] = (cliques[other] | cliques[node]) - {node}
                spans[other] = span(other)
    return ranks
