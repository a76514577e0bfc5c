"""The independences that a graph implies."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import networkx as nx

from permbn.errors import InputError
from permbn.graphs.directing import find_cycle
from permbn.graphs.equivalence import triples_of
from permbn.graphs.graph import Graph


class Independence(NamedTuple):
    x: str
    y: str
    given: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.x, self.y, *self.given


def as_dag(graph: Graph) -> Any:
    """The graph with every edge directed, as a ``networkx.DiGraph``. A cycle is refused."""
    graph.refuse_hidden("The check")
    if cycle := find_cycle(sorted(graph.directed)):
        raise InputError(f"The graph has a cycle: {' -> '.join(cycle)}.")
    return (graph.to_dag() if graph.undirected else graph).to_networkx()


def new_colliders(graph: Graph, dag: Any) -> list[tuple[Any, ...]]:
    """The colliders a -> b <- c that directing the graph's edges has made."""
    now, before = (triples_of(dag.edges, own).colliders for own in (dag.edges, graph.directed))
    return sorted(now - before)


def implied_independences(dag: Any, observed: set[str]) -> Iterator[Independence]:
    """The independences of each pair of observed nodes that other observed nodes separate.

    A node's parents separate it from all but its descendants. Where either node's would do, both
    are given: a missing edge shows best given its head's parents, and either may be the head.
    """
    observed = {node for node in observed if not dag.nodes[node].get("latent")}
    below = {node: nx.descendants(dag, node) for node in observed}
    parents = {node: tuple(sorted(dag.pred[node])) for node in observed}
    for x, y in combinations(sorted(observed), 2):
        if dag.has_edge(x, y) or dag.has_edge(y, x):
            continue
        sets = {parents[end] for end, other in ((x, y), (y, x)) if other not in below[end]}
        if usable := sorted(filter(observed.issuperset, sets)):
            yield from (Independence(x, y, given) for given in usable)
        elif (other := nx.find_minimal_d_separator(dag, x, y, restricted=observed)) is not None:
            yield Independence(x, y, tuple(sorted(other)))
