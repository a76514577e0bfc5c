"""The graphs that may be true, each with a direction for every edge at the cause."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import networkx as nx
import numpy as np

from permbn.errors import InputError
from permbn.graphs.equivalence import is_acyclic
from permbn.graphs.graph import Graph
from permbn.graphs.pairs import Pair
from permbn.learners.posterior.learner import CLEAR_LEAD
from permbn.networks.conversion import GraphLike, as_graph, load_graph

MAX_PARENT_SETS = 256


class Candidate(NamedTuple):
    """Arrows, and lines whose direction is not shown. No line ends at the cause."""

    arrows: frozenset[Pair]
    lines: frozenset[Pair]

    def parents(self, node: str) -> tuple[str, ...]:
        return tuple(sorted(a for a, b in self.arrows if b == node))


def open_graph(source: GraphLike) -> Graph:
    """`as_graph`, without the directions that `Network.fit` had to choose."""
    if isinstance(loaded := load_graph(source), Graph):
        return loaded
    graph, chosen = as_graph(loaded), frozenset(loaded.chosen)
    return replace(graph, directed=graph.directed - chosen, undirected=chosen, schema=loaded.schema)


def candidates(graph: Graph, cause: str, seed: int) -> Counter[Candidate]:
    """Each candidate with its weight. Without draws, each set of parents counts once."""
    arrows = digraph(graph.directed, graph.nodes)
    if any(nx.has_path(arrows, child, cause) for child in arrows[cause]):
        raise InputError(f"{cause!r} lies on a directed cycle. Turn or remove one of its arrows.")
    return Counter(_drawn(graph, cause, seed) if graph.draws else _equivalent(graph, cause))


def unshown(graph: Graph) -> list[Pair]:
    """The arrows that the draws do not show, so that the user or `to_dag` must have set them."""
    edges, arrows = graph.edge_probabilities or {}, graph.arrow_probabilities
    return [a for a in sorted(graph.directed) if arrows.get(a, 0) <= CLEAR_LEAD * edges.get(a, 0)]


def digraph(arrows: Iterable[Pair], nodes: Iterable[str]) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(arrows)
    return graph


def _equivalent(graph: Graph, cause: str) -> Iterator[Candidate]:
    """Each way to direct the cause's lines in which no two of them make a collider, as in IDA."""
    loose = sorted({end for pair in graph.undirected if cause in pair for end in pair} - {cause})
    among = nx.Graph(sorted(graph.skeleton)).subgraph(loose)
    cliques: list[list[str]] = [[], *islice(nx.enumerate_all_cliques(among), MAX_PARENT_SETS)]
    if len(cliques) > MAX_PARENT_SETS:
        raise InputError(
            f"{cause!r} has over {MAX_PARENT_SETS} possible sets of parents. Direct some of its "
            "edges with background knowledge."
        )
    lines = frozenset(pair for pair in graph.undirected if cause not in pair)
    wishes = ([(a, cause) if a in own else (cause, a) for a in loose] for own in cliques)
    for arrows in dict.fromkeys(_extended(graph.directed, own) for own in wishes):
        yield Candidate(arrows, lines)


def _drawn(graph: Graph, cause: str, seed: int) -> Iterator[Candidate]:
    """Two for each draw: as it is, and with some of the cause's doubtful arrows turned.

    The draws follow the score, which is too sure of directions. So an arrow is doubtful in that
    share of them in which the graph reports its edge as undirected.
    """
    edges, shown = graph.edge_probabilities or {}, graph.arrow_probabilities
    doubt = {
        (a, b): 1 - (shown.get((a, b), 0) + shown.get((b, a), 0)) / edges[a, b]
        for a, b in frozenset().union(*graph.draws)
        if edges.get((a, b)) and {a, b}.issubset(graph.nodes)
    }
    set_arrows, set_lines, removed = _edits(graph, doubt)
    edited = {frozenset(pair) for pair in (*set_arrows, *set_lines, *removed)}
    doubt = {pair: share for pair, share in doubt.items() if frozenset(pair) not in edited}
    rng = np.random.default_rng(seed)
    thresholds = (rng.permutation(len(graph.draws)) + 0.5) / len(graph.draws)
    for draw, threshold in zip(graph.draws, thresholds, strict=True):
        drawn = doubt.keys() & draw
        arrows = frozenset(pair for pair in drawn if doubt[pair] < threshold)
        if set_arrows and not is_acyclic(arrows | set_arrows):
            arrows &= _extended(set_arrows, sorted(arrows))
        loose = drawn - arrows | set_lines
        own = sorted(pair for pair in loose if cause in pair)
        lines, turns = frozenset(loose.difference(own)), np.zeros(len(own), bool)
        while own and not turns.any():
            turns = rng.random(len(own)) < 0.5
        turned = [(b, a) for (a, b), turn in zip(own, turns, strict=True) if turn]
        for wishes in (own, turned + own):
            yield Candidate(_extended(arrows | set_arrows, wishes), lines)


def _edits(graph: Graph, drawn: Iterable[Pair]) -> tuple[frozenset[Pair], set[Pair], set[Pair]]:
    """The arrows, the lines and the absent edges in which the graph departs from its draws.

    The user made them, or the learner joined a column that it had not searched.
    """
    edges, shown = graph.edge_probabilities or {}, graph.arrow_probabilities
    likely = {pair for pair in drawn if edges[pair] > 0.5}
    added = {(a, b) for a, b in graph.skeleton if not {(a, b), (b, a)} & likely}
    arrows = {(a, b) for a, b in graph.directed if {(a, b), (b, a)} & added}.union(unshown(graph))
    lines = {
        (a, b)
        for a, b in graph.undirected
        if (a, b) in added
        or max(shown.get((a, b), 0), shown.get((b, a), 0)) > CLEAR_LEAD * edges[a, b]
    }
    return frozenset(arrows), lines, {pair for pair in likely if pair not in graph.skeleton}


def _extended(arrows: frozenset[Pair], wishes: list[Pair]) -> frozenset[Pair]:
    """The arrows and each wish in its turn, which is reversed if it would close a cycle."""
    if not wishes:
        return frozenset(arrows)
    graph = digraph(arrows, {end for pair in wishes for end in pair})
    for a, b in wishes:
        graph.add_edge(*((b, a) if nx.has_path(graph, b, a) else (a, b)))
    return frozenset(graph.edges)
