"""Hidden nodes: those that a graph names, and those that its double arrows and circles allow."""

import re
from collections.abc import Collection
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product

import networkx as nx

from permbn.effects.candidates import digraph
from permbn.errors import InputError
from permbn.graphs.graph import Graph
from permbn.graphs.marks import ARROW, CIRCLE, TAIL, edge_fields
from permbn.graphs.pairs import Pair
from permbn.reading.columns import bare

#: A mark counts as a circle if it has less than this share of its edge's probability.
SURE_MARK = 0.9


class Unidentified(InputError):
    """No adjustment gives the effect, as a hidden cause is in the way."""


def refuse_misspelt(absent: Collection[str], observed: Collection[str]) -> None:
    """A name that is mistyped on one line would pass for a hidden node, and cut a path in two."""
    for node, other in product(sorted(absent), sorted(observed)):
        a, b = (bare(name).casefold() for name in (node, other))
        alike = a == b or (len(a) > 3 and SequenceMatcher(None, a, b).ratio() > 0.8)
        if alike and re.findall(r"\d+", a) == re.findall(r"\d+", b):
            raise InputError(
                f"The graph has {other!r} and also {node!r}, which is no column. Spell them alike "
                "or, if it is a hidden node, give it a less similar name or mark it as latent."
            )


def with_hidden_nodes(graph: Graph, cause: str, outcome: str) -> Graph:
    """Each a <-> b becomes a node that is a parent of both.

    A graph that was learned, or has circles, stands for many. Unless it is refused, a set that is
    valid in one of them is valid in all (Perković and others, 2018), so this returns one.
    """
    if not graph.hidden:
        return graph
    learned, graph = graph, replace(graph, **edge_fields({**graph.marks, **_unsure_marks(graph)}))
    marks = graph.marks
    # Only a graph that is typed with -> and <-> alone shows each of its hidden causes.
    if graph.learned or CIRCLE in marks.values() or not graph.other_marks:
        _require_visible_starts(graph, cause, outcome, learned)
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


def possible_ways(graph: Graph) -> nx.DiGraph:
    """An arc for each way in which an edge may be causal."""
    return digraph(((a, b) for a, b in graph.marks if graph.marks[b, a] != ARROW), graph.nodes)


def _unsure_marks(graph: Graph) -> dict[Pair, str]:
    shares = graph.mark_probabilities
    return {
        end: CIRCLE
        for end, mark in graph.marks.items()
        if end in shares and shares[end].get(mark, 0) < SURE_MARK * sum(shares[end].values())
    }


def _require_visible_starts(graph: Graph, cause: str, outcome: str, learned: Graph) -> None:
    """Each path that may be causal must begin with an arrow that no hidden cause can accompany."""
    marks, ways = graph.marks, possible_ways(graph)
    onward = nx.restricted_view(ways, [cause], ())
    for first in sorted(ways[cause]):
        if nx.has_path(onward, first, outcome) and not _is_visible(graph, cause, first):
            a, b = (cause, first) if (cause, first) in learned.edge_kinds else (first, cause)
            unsure = f" Marks that are under {SURE_MARK:.0%} sure count as circles."
            raise Unidentified(
                f"The graph cannot give the effect of {cause!r} on {outcome!r}: at {a} "
                f"{learned.edge_kinds[a, b].symbol} {b}, a hidden common cause of the two is "
                f"possible.{unsure * (marks != learned.marks)} Give a graph of your own that says "
                "which hidden causes there are."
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
