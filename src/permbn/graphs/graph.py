"""What a learner returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import pandas as pd

from permbn.errors import InputError, unknown
from permbn.graphs.extension import sinks_first
from permbn.graphs.pairs import ArrowSet, Pair, PairMap, PairSet, SeparatingSets


@dataclass(frozen=True, kw_only=True, repr=False)
class Evidence:
    """What a learner may report beside its edges. Each fills the fields that it can.

    Attributes:
        edge_probabilities: each pair's probability of an edge; a pair left out has none.
            ``None`` from a learner that gives no probabilities.
        arrow_probabilities: the part of that in which the edge is the arrow (tail, head).
        unsettled: pairs on which the learner's chains disagreed, so that more sampling may help.
        p_values: each edge's largest p-value; ``None`` if no test gave one.
        adjusted_p_values: those p-values, adjusted for the false discovery rate among all the
            pairs tested. The edges that a limit on that rate removed are here too.
        separating_sets: for each pair found independent, the variables that were given.
        undecidable: pairs with no edge and no evidence against one. Their test could not have
            shown dependence, or they are ``untested``.
        untested: pairs never observed together, or skipped by the power rule.
        copies: groups of one-to-one recodings. The first of each stood for the rest.
        conflicts: a sentence for each orientation that could not be honoured.
        depth_limited: the search stopped at its largest sets with larger ones left to try.
        tests, permutations: the work of the skeleton search.
        orientation_tests: the further tests that judged the colliders.
    """

    edge_probabilities: Mapping[Pair, float] | None = None
    arrow_probabilities: Mapping[Pair, float] = field(default_factory=dict)
    unsettled: frozenset[Pair] = frozenset()
    p_values: Mapping[Pair, float | None] = field(default_factory=dict)
    adjusted_p_values: Mapping[Pair, float] = field(default_factory=dict)
    separating_sets: Mapping[Pair, tuple[str, ...]] = field(default_factory=dict)
    undecidable: frozenset[Pair] = frozenset()
    untested: frozenset[Pair] = frozenset()
    copies: tuple[tuple[str, ...], ...] = ()
    conflicts: tuple[str, ...] = ()
    depth_limited: bool = False
    tests: int = 0
    permutations: int = 0
    orientation_tests: int = 0


@dataclass(frozen=True, kw_only=True, repr=False)
class Graph(Evidence):
    """A partially directed graph, with the fields of `Evidence` beside it.

    A pair may be given and looked up in any container and, unless it is an arrow, in either
    order. Pairs without direction are listed sorted by name.

    Example:
        >>> graph = Graph(nodes="a b c".split(), directed=[["b", "a"]], undirected=[{"c", "b"}])
        >>> ("b", "a") in graph.skeleton, sorted(graph.skeleton)
        (True, [('a', 'b'), ('b', 'c')])
    """

    nodes: tuple[str, ...]
    directed: frozenset[Pair] = frozenset()
    undirected: frozenset[Pair] = frozenset()

    def __post_init__(self) -> None:
        spelt = vars(self)  # The class is frozen.
        spelt["directed"] = ArrowSet(self.directed)
        for name in ("undirected", "unsettled", "undecidable", "untested"):
            spelt[name] = PairSet(spelt[name])
        for name in ("edge_probabilities", "p_values", "adjusted_p_values", "separating_sets"):
            if not isinstance(spelt[name], PairMap | SeparatingSets | None):
                spelt[name] = PairMap(spelt[name])
        spelt["undirected"] = PairSet(self.undirected - PairSet(self.directed))
        ends = {node for pair in self.skeleton for node in pair}
        spelt["nodes"] = tuple(dict.fromkeys(map(str, self.nodes)) or sorted(ends))
        if strangers := ends.difference(self.nodes):
            raise unknown("node", min(strangers), self.nodes)
        if loops := [a for a, b in self.skeleton if a == b]:
            raise InputError(f"An edge joins {loops[0]!r} to itself.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A graph that release 0.1.0 pickled lacks some fields, and has plain sets and dicts.
        vars(self).update(vars(Evidence()) | state)
        self.__post_init__()

    @cached_property
    def skeleton(self) -> frozenset[Pair]:
        """Every edge, without its direction."""
        return PairSet(self.undirected | self.directed)

    @property
    def probabilities(self) -> pd.DataFrame | None:
        """A row for every pair, the most probable first; ``None`` if the learner gives none.

        ``probability`` is that of an edge between ``from`` and ``to``. It is the sum of
        ``forward`` (from -> to), ``backward`` and ``undirected``.
        """
        if self.edge_probabilities is None:
            return None
        edges, arrows = dict(self.edge_probabilities), self.arrow_probabilities
        rows = [
            (a, b, edges.get((a, b), 0), arrows.get((a, b), 0), arrows.get((b, a), 0))
            for a, b in combinations(sorted(self.nodes), 2)
        ]
        shares = ["probability", "forward", "backward"]
        table = pd.DataFrame(rows, columns=["from", "to", *shares])
        table = table.astype(dict.fromkeys(shares, float))
        rest = table["probability"] - table["forward"] - table["backward"]
        table["undirected"] = rest.round(15).abs()
        return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)

    def __repr__(self) -> str:
        edges = f"{len(self.directed)} directed and {len(self.undirected)} undirected edges"
        return f"<Graph of {len(self.nodes)} nodes, {edges}>"

    def to_dag(self) -> "Graph":
        """The same skeleton with every edge directed, and no cycle.

        The arrows are kept, unless they form a cycle. The other edges are directed so as to make
        no new collider, or else few. Those directions are arbitrary: do not read them as causes.
        """
        order = sinks_first(self.nodes, self.directed, self.undirected)
        rank = {node: position for position, node in enumerate(order)}
        arrows = frozenset((a, b) if rank[a] > rank[b] else (b, a) for a, b in self.skeleton)
        return replace(self, directed=arrows, undirected=frozenset())

    def to_networkx(self) -> Any:
        """A ``networkx.DiGraph``. An undirected edge is an arc each way with ``directed=False``."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        for a, b in sorted(self.directed | self.undirected):
            directed, p_value = (a, b) in self.directed, self.p_values.get((a, b))
            evidence = {} if p_value is None else {"p_value": p_value}
            if self.edge_probabilities is not None:
                evidence["probability"] = self.edge_probabilities.get((a, b), 0.0)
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
