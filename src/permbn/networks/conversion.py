"""Whatever stands for a graph, as a `Graph`."""

from typing import TypeAlias

import networkx as nx

from permbn.graphs.graph import Graph
from permbn.networks.sources import NetworkLike, read_network

#: A `Graph`, a `Network`, its name or BIF file, or a networkx or pgmpy graph.
GraphLike: TypeAlias = "Graph | NetworkLike | nx.DiGraph"


def as_graph(source: GraphLike) -> Graph:
    """The graph with the source's own edges and directions."""
    if isinstance(source, Graph):
        return source
    if not isinstance(source, nx.DiGraph):
        network = read_network(source)
        return Graph(nodes=tuple(sorted(network.names)), directed=frozenset(network.edges))
    arcs = {(str(a), str(b)) for a, b in source.edges}
    # networkx and pgmpy hold an undirected edge as an arc each way.
    undirected = frozenset((a, b) for a, b in arcs if a < b and (b, a) in arcs)
    directed = frozenset((a, b) for a, b in arcs if (b, a) not in arcs)
    return Graph(nodes=tuple(sorted(map(str, source))), directed=directed, undirected=undirected)
