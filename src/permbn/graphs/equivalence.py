"""From a skeleton and its triples to a partially directed graph without a directed cycle.

Arrows are added in rounds: background knowledge, then colliders, then Meek's rules until nothing
changes. All the proposals of a round are judged together, so their order plays no part. Those
that contradict each other or close a cycle are reported, and their edges stay undirected.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from typing import Any

from permbn.errors import InputError
from permbn.graphs.directing import find_cycle
from permbn.graphs.graph import Graph
from permbn.graphs.pairs import Pair

Arrow = tuple[int, int]
Triple = tuple[int, int, int]


@dataclass(frozen=True)
class Triples:
    """Paths (a, b, c) with a < c not adjacent. A triple in neither set is ambiguous."""

    colliders: set[Triple] = field(default_factory=set)
    chains: set[Triple] = field(default_factory=set)
    tests: int = 0


class Orientation:
    """The arrows of a skeleton on the nodes 0, 1, ..., which have the given names.

    ``known`` arrows come from background knowledge, and ``found`` ones from a learner.
    """

    def __init__(
        self,
        names: Sequence[str],
        edges: Iterable[Arrow],
        triples: Triples,
        known: set[Arrow],
        found: Iterable[Arrow] = (),
    ) -> None:
        self.arrows: set[Arrow] = set()
        self.conflicts: list[str] = []
        self._names, self._triples = names, triples
        self._open = {_sorted(edge) for edge in edges}
        self._neighbours: list[set[int]] = [set() for _ in names]
        self._parents: list[set[int]] = [set() for _ in names]
        for a, b in self._open:
            self._neighbours[a].add(b)
            self._neighbours[b].add(a)
        self._propose(known, "Background knowledge")
        self._propose(set(found), "The learner")
        self._propose(self._collider_arrows(), "Colliders")
        while implied := {
            arrow for edge in self._open for arrow in (edge, edge[::-1]) if self._implied(*arrow)
        }:
            self._propose(implied, "Meek's rules")

    def _collider_arrows(self) -> set[Arrow]:
        arrows = set()
        for a, b, c in sorted(self._triples.colliders):
            if (b, a) in self.arrows or (b, c) in self.arrows:
                path = "{} -> {} <- {}".format(*(self._names[node] for node in (a, b, c)))
                self.conflicts.append(f"Background knowledge overrules the collider {path}.")
            else:
                arrows |= {(a, b), (c, b)}
        return arrows

    def _propose(self, proposed: set[Arrow], source: str) -> None:
        proposed = {arrow for arrow in proposed if _sorted(arrow) in self._open}
        self._open -= set(map(_sorted, proposed))
        opposed = {(a, b) for a, b in proposed if (b, a) in proposed}
        cyclic = _on_cycles(proposed - opposed, self.arrows)
        for edges, problem in ((opposed, "both ways"), (cyclic, "into a directed cycle")):
            for a, b in sorted(set(map(_sorted, edges))):
                self.conflicts.append(
                    f"{source} would orient {self._names[a]} - {self._names[b]} {problem}; "
                    "it stays undirected."
                )
        for a, b in proposed - opposed - cyclic:
            self.arrows.add((a, b))
            self._parents[b].add(a)

    def _implied(self, a: int, b: int) -> bool:
        """Whether one of Meek's four rules turns a - b into a -> b."""
        parents, around = self._parents, self._neighbours[a]
        if any(self._chain(c, a, b) for c in parents[a]):
            return True
        shared = parents[b] & around
        return bool(shared) and (
            any(a in parents[c] for c in shared)
            or any(self._chain(c, a, d) for c, d in combinations(shared, 2))
            or any(self._chain(d, a, b) for c in shared for d in parents[c] & around)
        )

    def _chain(self, a: int, b: int, c: int) -> bool:
        """Whether a - b - c is unshielded and known not to be a collider."""
        return (min(a, c), b, max(a, c)) in self._triples.chains


@lru_cache(maxsize=32)
def equivalence_class(
    nodes: tuple[str, ...], directed: frozenset[Pair], undirected: frozenset[Pair] = frozenset()
) -> Graph:
    """The graph with only the arrows that its colliders imply. Of a DAG, that is the CPDAG."""
    position = {name: index for index, name in enumerate(nodes)}
    arrows = {(position[a], position[b]) for a, b in directed}
    if not is_acyclic(arrows):
        raise InputError("The graph must have no directed cycle.")
    edges = [(position[a], position[b]) for a, b in directed | undirected]
    implied = Orientation(nodes, edges, triples_of(edges, arrows), known=set()).arrows
    kept = frozenset((nodes[a], nodes[b]) for a, b in implied & arrows)
    return Graph(nodes=nodes, directed=kept, undirected=undirected | directed - kept)


def triples_of(edges: Iterable[Any], arrows: Container[Any]) -> Triples:
    """The unshielded triples of a skeleton. Those at which two of the arrows meet are colliders."""
    neighbours, triples = defaultdict(set), Triples()
    for a, b in edges:
        neighbours[a].add(b)
        neighbours[b].add(a)
    for b, around in neighbours.items():
        for a, c in combinations(sorted(around), 2):
            if c not in neighbours[a]:
                collides = (a, b) in arrows and (c, b) in arrows
                (triples.colliders if collides else triples.chains).add((a, b, c))
    return triples


def is_acyclic(arrows: Iterable[tuple[object, object]]) -> bool:
    """Whether the arrows close no cycle. On a small graph, networkx takes far longer."""
    return not find_cycle(arrows)


def _sorted(pair: Arrow) -> Arrow:
    return min(pair), max(pair)


def _on_cycles(new: set[Arrow], old: set[Arrow]) -> set[Arrow]:
    if not new or is_acyclic(new | old):
        return set()
    import networkx as nx

    parts = nx.strongly_connected_components(nx.DiGraph([*new, *old]))
    part = {node: number for number, nodes in enumerate(parts) for node in nodes}
    return {(a, b) for a, b in new if part[a] == part[b]}
