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
    """What a learner may report beside its edges. `Graph` documents the fields."""

    edge_probabilities: Mapping[Pair, float] | None = None
    arrow_probabilities: Mapping[Pair, float] = field(default_factory=dict)
    draws: tuple[frozenset[Pair], ...] = ()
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
    """Nodes joined by arrows and undirected edges, with a learner's evidence for them.

    Every learner returns one, and you can make your own from the first three attributes, given by
    keyword. Names become text. A pair may be given and looked up in any container and, unless it
    is an arrow, in either order. Each learner fills those other attributes that apply to it.

    Attributes:
        nodes: the names. If it is empty, they are taken from the edges.
        directed: the arrows, as (tail, head).
        undirected: the edges with no direction, each sorted by name. A pair that is also in
            ``directed`` is an arrow.
        edge_probabilities: each pair's probability of an edge, 0 for a pair left out. ``None`` if
            the learner gives no probabilities.
        arrow_probabilities: for (tail, head), the probability that the edge is that arrow.
        draws: up to about 200 DAGs drawn from the posterior, each a set of (tail, head).
        unsettled: pairs on which the runs of the posterior learner's sampler disagreed. More
            ``effort`` may help.
        p_values: each edge's largest p-value over the tests of its ends; ``None`` if none gave one.
        adjusted_p_values: those p-values, adjusted for the false discovery rate among all the
            pairs tested. The edges that a limit on that rate removed are here too.
        separating_sets: for each pair found independent, the variables that were given.
        undecidable: pairs with no edge and no evidence against one. Their test could not have
            shown dependence, or they are ``untested``.
        untested: pairs that no row holds together, or with too few rows for ``power_threshold``.
        copies: groups of columns that are one-to-one recodings of each other. Only the first of
            each group was searched, and the others were then joined to it.
        conflicts: a sentence for each direction that contradicted another, and was dropped.
        depth_limited: whether PC stopped at ``max_depth`` with larger sets left to try.
        tests, permutations: how many of each PC performed to find the edges.
        orientation_tests: how many further tests it performed to direct them.

    Example:
        >>> import permbn
        >>> graph = permbn.Graph(
        ...     nodes=["rain", "wet", "slippery"],
        ...     directed=[("rain", "wet")],
        ...     undirected=[("wet", "slippery")],
        ... )
        >>> sorted(graph.skeleton)
        [('rain', 'wet'), ('slippery', 'wet')]
        >>> ("wet", "rain") in graph.skeleton, ("wet", "rain") in graph.directed
        (True, False)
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
        if twice := [pair for pair in self.directed if pair in self.undirected]:
            spelt["undirected"] = PairSet(self.undirected - PairSet(twice))
        ends = {node for pair in self.skeleton for node in pair}
        spelt["nodes"] = tuple(dict.fromkeys(map(str, self.nodes)) or sorted(ends))
        if strangers := ends.difference(self.nodes):
            raise unknown("node", min(strangers), self.nodes)
        if loops := [a for a, b in self.skeleton if a == b]:
            raise InputError(f"An edge joins {loops[0]!r} to itself.")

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
        """Direct every edge, so that no cycle results.

        The arrows are kept, unless they form a cycle. The other edges are directed so as to make
        no new collider (a -> c <- b, with no edge between a and b) or, if that is impossible, few.
        Those directions are arbitrary: do not read them as causes.

        Returns:
            A `Graph` with the same nodes, skeleton and evidence, and no undirected edge.

        References:
            Dor and Tarsi (1992), A simple algorithm to construct a consistent extension of a
            partially oriented graph.

        Example:
            >>> import permbn
            >>> graph = permbn.Graph(nodes="abc", directed=[("a", "b")], undirected=[("b", "c")])
            >>> sorted(graph.to_dag().directed)
            [('a', 'b'), ('b', 'c')]
        """
        order = sinks_first(self.nodes, self.directed, self.undirected)
        rank = {node: position for position, node in enumerate(order)}
        arrows = frozenset((a, b) if rank[a] > rank[b] else (b, a) for a, b in self.skeleton)
        return replace(self, directed=arrows, undirected=frozenset())

    def to_networkx(self) -> Any:
        """Convert the graph for networkx.

        Returns:
            A ``networkx.DiGraph``, in which an undirected edge is an arc each way. Each arc has the
            attribute ``directed``, and ``p_value`` or ``probability`` if the learner gave one.

        Example:
            >>> import permbn
            >>> graph = permbn.Graph(nodes=["a", "b"], undirected=[("a", "b")])
            >>> list(graph.to_networkx().edges(data="directed"))
            [('a', 'b', False), ('b', 'a', False)]
        """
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
        """Convert the graph for pgmpy.

        Returns:
            A ``pgmpy.base.PDAG`` with the same nodes and edges, and none of the evidence.
        """
        from pgmpy.base import PDAG

        graph = PDAG(
            directed_ebunch=sorted(self.directed), undirected_ebunch=sorted(self.undirected)
        )
        graph.add_nodes_from(self.nodes)
        return graph
