"""What PC returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import numpy as np

from permbn.learners.pc.subsets import Matrix

Pair = tuple[str, str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Graph:
    """A partially directed graph and the evidence for it. Undirected pairs are sorted by name.

    Attributes:
        p_values: each edge's largest p-value; ``None`` if no test gave one.
        separating_sets: for each pair found independent, the variables that were given.
        undecidable: pairs with no edge and no evidence against one. Their test could not have
            shown dependence, or they are ``untested``.
        untested: pairs never observed together, or skipped by the power rule.
        copies: groups of one-to-one recodings. The first of each stood for the rest.
        conflicts: a sentence for each orientation that could not be honoured.
        depth_limited: the search stopped at ``max_depth`` with larger sets left to try.
        tests, permutations: the work of the skeleton search.
        orientation_tests: the further tests that judged the colliders.
    """

    nodes: tuple[str, ...]
    directed: frozenset[Pair] = frozenset()
    undirected: frozenset[Pair] = frozenset()
    p_values: Mapping[Pair, float | None] = field(default_factory=dict)
    separating_sets: Mapping[Pair, tuple[str, ...]] = field(default_factory=dict)
    undecidable: frozenset[Pair] = frozenset()
    untested: frozenset[Pair] = frozenset()
    copies: tuple[tuple[str, ...], ...] = ()
    conflicts: tuple[str, ...] = ()
    depth_limited: bool = False
    tests: int = 0
    permutations: int = 0
    orientation_tests: int = 0

    @property
    def skeleton(self) -> frozenset[Pair]:
        """Every edge, without its direction."""
        return self.undirected | {(min(pair), max(pair)) for pair in self.directed}

    def __repr__(self) -> str:
        edges = f"{len(self.directed)} directed and {len(self.undirected)} undirected edges"
        return f"<Graph of {len(self.nodes)} nodes, {edges}>"

    def to_networkx(self) -> Any:
        """A ``networkx.DiGraph``. An undirected edge is an arc each way with ``directed=False``."""
        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        for a, b in sorted(self.directed | self.undirected):
            directed, p_value = (a, b) in self.directed, self.p_values.get((min(a, b), max(a, b)))
            evidence = {} if p_value is None else {"p_value": p_value}
            arcs = [(a, b)] if directed else [(a, b), (b, a)]
            graph.add_edges_from(arcs, directed=directed, **evidence)
        return graph

    def to_pgmpy(self) -> Any:
        """A ``pgmpy.base.PDAG``."""
        from pgmpy.base import PDAG

        graph = PDAG(
            directed_ebunch=sorted(self.directed), undirected_ebunch=sorted(self.undirected)
        )
        graph.add_nodes_from(self.nodes)
        return graph


class SeparatingSets(Mapping[Pair, tuple[str, ...]]):
    """Stores only the non-empty sets, since most pairs of a large graph need none."""

    def __init__(
        self, names: Sequence[str], separated: Matrix, given: Mapping[tuple[int, int], list[int]]
    ) -> None:
        self._names, self._separated, self._given = names, separated, given
        self._position = {name: position for position, name in enumerate(names)}

    def __getitem__(self, pair: Pair) -> tuple[str, ...]:
        a, b = sorted(self._position[name] for name in pair)
        if not self._separated[a, b]:
            raise KeyError(pair)
        return tuple(self._names[node] for node in sorted(self._given.get((a, b), ())))

    def __iter__(self) -> Iterator[Pair]:
        return named_pairs(self._names, self._separated)

    def __len__(self) -> int:
        return int(self._separated.sum())

    def __repr__(self) -> str:
        return repr(dict(self))


def named_pairs(names: Sequence[str], marked: Matrix) -> Iterator[Pair]:
    """The pairs marked in the upper triangle."""
    return ((names[a], names[b]) for a, b in np.argwhere(np.triu(marked, 1)).tolist())
