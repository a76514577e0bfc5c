"""Whatever stands for a graph, as a `Graph`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from permbn.errors import InputError
from permbn.graphs.files.formats import read_graph
from permbn.graphs.graph import Graph
from permbn.networks.base import BaseNetwork
from permbn.networks.network_file import is_network_json
from permbn.networks.sources import NetworkLike, network_path, read_network

if TYPE_CHECKING:
    import networkx as nx

#: A `Graph`, a `Network`, its name, a file, or a networkx or pgmpy graph.
GraphLike: TypeAlias = "Graph | NetworkLike | nx.DiGraph"
_BIF = re.compile(rb"\btype\s+discrete\s*\[")


def as_graph(source: GraphLike) -> Graph:
    """Read or convert a graph, keeping its own edges and directions.

    Every function that takes a graph accepts all that this one does.

    Args:
        source: a `Graph`, a `Network` or its name, a networkx or pgmpy graph, or a file. A file
            holds lines such as ``a -> b``, an edge list, DOT, dagitty or bnlearn text, GraphML,
            BIF, or the JSON of a graph or network. One with bidirected edges, or with nodes marked
            latent, is refused.

    Returns:
        A `Graph`. From networkx or pgmpy, an arc each way becomes one undirected edge.

    Example:
        >>> import pathlib
        >>> import permbn
        >>> _ = pathlib.Path("mine.txt").write_text("rain -> wet <- sprinkler")
        >>> sorted(permbn.as_graph("mine.txt").directed)
        [('rain', 'wet'), ('sprinkler', 'wet')]
        >>> permbn.as_graph("asia")
        <Graph of 8 nodes, 8 directed and 0 undirected edges>
    """
    if isinstance(source, str | os.PathLike):
        source = load_graph(source)
    if isinstance(source, Graph):
        return source
    if isinstance(source, BaseNetwork):
        return Graph(nodes=tuple(sorted(source.names)), directed=frozenset(source.edges))
    import networkx as nx

    # Not its subclasses: pgmpy's have marks on their edges that this would lose.
    if type(source) is nx.Graph:
        source = source.to_directed()
    if not isinstance(source, nx.DiGraph) or source.is_multigraph():
        raise InputError(
            "A graph is a permbn.Graph, a Network, a networkx.DiGraph, a network's name or a "
            f"file, not {type(source).__name__}."
        )
    arcs = {(str(a), str(b)) for a, b in source.edges}
    # networkx and pgmpy hold an undirected edge as an arc each way.
    undirected = frozenset((a, b) for a, b in arcs if a < b and (b, a) in arcs)
    directed = frozenset((a, b) for a, b in arcs if (b, a) not in arcs)
    return Graph(nodes=tuple(sorted(map(str, source))), directed=directed, undirected=undirected)


def load_graph(source: str | os.PathLike[str]) -> Graph | BaseNetwork:
    """What a name or a file holds: a network if it has tables, and otherwise a graph."""
    path = network_path(source)
    return read_network(path) if _holds_network(path) else read_graph(path)


def _holds_network(path: Path) -> bool:
    name = path.name.lower()
    if name.endswith(".gz"):
        return not name.endswith((".csv.gz", ".tsv.gz"))
    content = path.read_bytes()
    return name.endswith(".bif") or bool(_BIF.search(content)) or is_network_json(content)
