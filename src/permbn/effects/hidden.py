"""From a graph with double arrows and circles to one with a node for each hidden cause."""

from dataclasses import replace

import networkx as nx

from permbn.effects.candidates import digraph
from permbn.errors import InputError
from permbn.graphs.graph import Graph
from permbn.graphs.marks import ARROW, CIRCLE, TAIL


class Unidentified(InputError):
    """No adjustment gives the effect, as a hidden cause is in the way."""


def with_hidden_nodes(graph: Graph, cause: str, outcome: str) -> Graph:
    """Each a <-> b becomes a node that is a parent of both.

    A graph that was learned, or has circles, stands for many. Unless it is refused, a set that is
    valid in one of them is valid in all (Perković and others, 2018), so this returns one.
    """
    if not graph.hidden:
        return graph
    marks = graph.marks
    if graph.settings.get("learner") or CIRCLE in marks.values():
        _require_visible_starts(graph, cause, outcome)
    double = [(a, b) for a, b in sorted(graph.skeleton) if marks[a, b] == marks[b, a] == ARROW]
    hidden = {f"the common cause of {a} and {b}": (a, b) for a, b in double}
    arrows = {(a, b) for a, b in marks if marks[b, a] != ARROW == marks[a, b]}
    arrows |= {(a, b) for a, b in marks if (marks[b, a], marks[a, b]) == (TAIL, CIRCLE)}
    return replace(
        graph,
        nodes=(*graph.nodes, *hidden),
        directed=frozenset(arrows).union((v, end) for v, ends in hidden.items() for end in ends),
        undirected=graph.skeleton.difference(double),
        other_marks={},
        hidden=False,
        draws=(),
    )


def _require_visible_starts(graph: Graph, cause: str, outcome: str) -> None:
    """Each path that may be causal must begin with an arrow that no hidden cause can accompany."""
    marks = graph.marks
    ways = digraph(((a, b) for a, b in marks if marks[b, a] != ARROW), graph.nodes)
    onward = nx.restricted_view(ways, [cause], ())
    for first in sorted(ways[cause]):
        if nx.has_path(onward, first, outcome) and not _is_visible(graph, cause, first):
            a, b = (cause, first) if (cause, first) in graph.edge_kinds else (first, cause)
            raise Unidentified(
                f"The graph cannot give the effect of {cause!r} on {outcome!r}: at {a} "
                f"{graph.edge_kinds[a, b].symbol} {b}, a hidden common cause of the two is "
                "possible. Give a graph of your own that says which hidden causes there are."
            )


def _is_visible(graph: Graph, tail: str, head: str) -> bool:
    """Whether this is an arrow, and a node apart from its head points into its tail (Zhang, 2008).

    That node may also point into a chain of double arrows, among the head's parents, to the tail.
    """
    marks, parents = graph.marks, {a for a, b in graph.directed if b == head}
    if tail not in parents:
        return False
    double = [(a, b) for a, b in marks if marks[a, b] == marks[b, a] == ARROW]
    chain = {tail} | nx.descendants(digraph(double, parents).subgraph(parents), tail)
    pointing = {a for (a, b), mark in marks.items() if b in chain and mark == ARROW}
    return any((node, head) not in marks for node in pointing - {head})
