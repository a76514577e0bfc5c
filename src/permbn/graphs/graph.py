"""What a learner returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from permbn.graphs.directing import sinks_first
from permbn.graphs.evidence import Evidence
from permbn.graphs.marks import DIRECTED, edge_fields
from permbn.graphs.pairs import Pair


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
        other_marks: the `marks` of the edges that have a circle or two arrowheads. Those edges are
            in `skeleton`, and in neither ``directed`` nor ``undirected``. See `from_marks`.
        hidden: whether the graph allows hidden causes. It is true if there are ``other_marks``.
        latent: the nodes that were not observed, as dagitty and Tetrad mark them.
        edge_probabilities: each pair's probability of an edge, 0 for a pair left out. ``None`` if
            the learner gives no probabilities.
        arrow_probabilities: for (tail, head), the probability that the edge is that arrow.
        mark_probabilities: for (a, b) and each mark, the probability that the edge is there and
            has that mark at b. Only a graph that allows hidden causes has them.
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
        computed: for each column that is computed from others, those others.
        gap_biased: PC's edges that may come from dropping rows with missing cells.
        confounded: pairs whose tests show the signature of a hidden common cause.
        condition: the column that gave each row's experimental condition, if one did.
        targets: for each condition, the columns that it set.
        settled_arrows: the arrows whose direction an intervention settles.
        moved: for each condition, the columns that it moves, each with its probability.
        lags: for each node that is an earlier value of a column, that column and the lag.
        conflicts: a sentence for each direction that contradicted another, and was dropped.
        depth_limited: whether PC stopped at ``max_depth`` with larger sets left to try.
        tests, permutations: how many of each PC performed to find the edges.
        orientation_tests: how many further tests it performed to direct them.
        remarks: sentences that the learner adds to the notes of the `summary`.
        strengths: how closely each edge's ends go together, given the other parents of its head:
            a partial rank correlation from -1 to 1, or a size from 0 to 1 if it has no sign. An
            edge is absent if those parents determine one of its ends.
        signs: for the same edges, ``"+"`` if the ends rise together, ``"-"`` if one falls as the
            other rises, ``"curved"`` if it does both, and ``"none"`` if one has no order. Of two
            labels, the later in ``schema[name].levels`` counts as high.
        schema: the `Schema` of the data.
        column_order: its columns as they stood in the table, for ranges such as ``A1:O5``.
        rows: how many rows the data had.
        settings: the learner's settings.
        stranded: what `stranded` gives for this graph.
        files: the names and sizes of the files that ``permbn learn`` read.
        kinds: the columns of each kind, from that command.
        bootstrap: the result of its ``--bootstrap``.
        comparison: the result of its ``--truth``. The fields from ``strengths`` on play no part
            in ``==``.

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

    def __repr__(self) -> str:
        edges = f"{len(self.directed)} directed and {len(self.undirected)} undirected edges"
        if self.hidden:
            edges = f"{len(self.skeleton)} edges, allowing hidden causes"
        return f"<Graph of {len(self.nodes)} nodes, {edges}>"

    @classmethod
    def from_marks(cls, marks: Mapping[Pair, str], **attributes: Any) -> Self:
        """Make a graph from the mark at each end of each edge.

        Args:
            marks: ``marks[a, b]`` is the mark at b: ``"arrow"``, ``"tail"`` or ``"circle"``.
            **attributes: any others, such as ``nodes`` and ``hidden``.

        Example:
            >>> import permbn
            >>> graph = permbn.Graph.from_marks({("a", "b"): "arrow", ("b", "a"): "circle"})
            >>> graph.hidden, graph.edge_kinds["a", "b"].symbol, len(graph.directed)
            (True, 'o->', 0)
        """
        return cls(**{"nodes": (), **attributes, **edge_fields(marks)})

    def summary(self) -> str:
        """The edges with their figures, and the notes on them, as ``permbn learn`` prints them.

        Example:
            >>> import permbn
            >>> print(permbn.as_graph("rain -> wet").summary().splitlines()[1])
            Edges: 1 directed (->), 0 of unknown direction (--).
        """
        from permbn.graphs.summary import summary

        return summary(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the graph to a file, whole or not at all.

        Args:
            path: ends in ``.json``, which holds all the evidence; ``.dot`` or ``.graphml``, for
                other programs; or ``.csv``, for the table of edges, with a row too for each node
                without any. Only an earlier graph is replaced.

        Example:
            >>> import permbn
            >>> graph = permbn.pc(permbn.sample("asia", 1000))
            >>> graph.save("asia.json")
            >>> permbn.Graph.load("asia.json") == graph
            True
        """
        from permbn.graphs.files.formats import write_graph

        write_graph(self, Path(path).expanduser())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a graph's file: one from `save` or ``permbn learn``, or a list of edges.

        Args:
            path: the file. JSON gives the evidence too, and other formats only nodes and edges.
                For the graph of a network, use `as_graph`.
        """
        from permbn.graphs.files.formats import read_graph

        return cls.of(read_graph(Path(path).expanduser()))

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        """The graph with the fields that a reader has collected."""
        return cls(**{each.name: getattr(evidence, each.name) for each in fields(evidence)})

    def draw(
        self,
        path: str | os.PathLike[str],
        *,
        threshold: float | None = None,
        min_strength: float = 0,
        around: str | Sequence[str] = (),
        groups: Mapping[str, str | Sequence[str]] | None = None,
        title: str = "",
    ) -> None:
        """Draw the graph or a part of it, with at most 300 nodes and 1,500 edges.

        A notebook shows the whole unasked. Tiers, and the lags of a series, are bands. Names may
        be patterns or ranges, such as ``"A*"`` and ``"A1:O5"``.

        Args:
            path: ends in ``.svg``, ``.png`` or ``.pdf``. A file there is replaced.
            threshold: draw the pairs with at least this probability of an edge or, from PC, this
                share of a bootstrap. One that has no edge is dotted.
            min_strength: draw only the edges whose strength, without its sign, is at least this.
            around: draw only these nodes and their neighbours.
            groups: for each title, nodes that get one colour and, among over 12 edges, lie
                together.
            title: text above the legend.

        Example:
            >>> import permbn
            >>> graph = permbn.as_graph("asia")
            >>> graph.draw("asia.svg")
            >>> graph.draw("part.pdf", around="either", groups={"diseases": ["tub", "lung"]})
        """
        from permbn.graphs.picture import draw
        from permbn.graphs.view import view_of

        view = view_of(self, threshold, min_strength, around, groups)
        draw(self, Path(path).expanduser(), view, title)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one web page with the picture, the edges and the notes. It needs no other file.

        Args:
            path: ends in ``.html``. A file there is replaced.

        Example:
            >>> import permbn
            >>> permbn.pc(permbn.sample("asia", 1000)).report("asia.html")
        """
        from permbn.graphs.page import write_page

        write_page(self, Path(path).expanduser())

    def _repr_svg_(self) -> str | None:
        from permbn.graphs.picture import inline_svg

        return inline_svg(self)

    def to_dag(self) -> "Graph":
        """Direct every edge, so that no cycle results.

        The arrows are kept, unless they form a cycle. The other edges are directed so as to make
        no new collider (a -> c <- b, with no edge between a and b) or, if that is impossible, few.
        Those directions are arbitrary: do not read them as causes. A graph that allows hidden
        causes is refused.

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
        self.refuse_hidden("to_dag")
        order = sinks_first(self.nodes, self.directed, self.undirected)
        rank = {node: position for position, node in enumerate(order)}
        arrows = frozenset((a, b) if rank[a] > rank[b] else (b, a) for a, b in self.skeleton)
        return replace(self, directed=arrows, undirected=frozenset())

    def to_networkx(self) -> Any:
        """Convert the graph for networkx.

        Returns:
            A ``networkx.DiGraph``, in which every edge but an arrow is an arc each way. Each arc
            has the attribute ``directed``, and ``p_value`` or ``probability`` if the learner gave
            one. If the graph allows hidden causes, each also has the ``mark`` at its head.

        Example:
            >>> import permbn
            >>> graph = permbn.Graph(nodes=["a", "b"], undirected=[("a", "b")])
            >>> list(graph.to_networkx().edges(data="directed"))
            [('a', 'b', False), ('b', 'a', False)]
        """
        import networkx as nx

        network = nx.DiGraph(**{"hidden": True} if self.hidden else {})
        network.add_nodes_from(self.nodes)
        network.add_nodes_from(self.latent, latent=True)
        for (a, b), kind in self.edge_kinds.items():
            evidence: dict[str, Any] = {"directed": kind is DIRECTED}
            if (p_value := self.p_values.get((a, b))) is not None:
                evidence["p_value"] = p_value
            if self.edge_probabilities is not None:
                evidence["probability"] = self.edge_probabilities.get((a, b), 0.0)
            for arc in [(a, b)] if kind is DIRECTED else [(a, b), (b, a)]:
                network.add_edge(
                    *arc, **evidence, **{"mark": self.marks[arc]} if self.hidden else {}
                )
        return network

    def to_pgmpy(self) -> Any:
        """Convert the graph for pgmpy.

        Returns:
            A ``pgmpy.base.PDAG`` with the same nodes and edges, and none of the evidence.
        """
        self.refuse_hidden("to_pgmpy")
        from pgmpy.base import PDAG

        graph = PDAG(
            directed_ebunch=sorted(self.directed), undirected_ebunch=sorted(self.undirected)
        )
        graph.add_nodes_from(self.nodes)
        return graph
