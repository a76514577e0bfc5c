"""Whatever stands for a graph, as a `Graph`."""

import os
import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from permbn.errors import InputError
from permbn.graphs.files.formats import parse_graph
from permbn.graphs.graph import Graph
from permbn.graphs.marks import ARROW, MARKS, TAIL
from permbn.graphs.pairs import Pair, as_arrow
from permbn.networks.files.finding import holds_network, network_path, read_joint
from permbn.networks.joint import Joint

if TYPE_CHECKING:
    import networkx as nx

#: A `Graph`, a `Network`, its name, a file, arrows as text or pairs, or a networkx or pgmpy graph.
GraphLike: TypeAlias = "Graph | Joint | str | os.PathLike[str] | Collection[Pair] | nx.DiGraph"
# A mistyped file name such as a--b.dot is no graph, so "--" needs a space beside it.
_TYPED = re.compile(r"->|<-|[→←↔]|\s(--|o-|-o\s|@-)|--o?\s|^\s*\[|\{[^}]*\}\s*$|Graph Nodes:")


def as_graph(source: GraphLike) -> Graph:
    """Read or convert a graph, keeping its own edges and directions.

    Every function that takes a graph accepts all that this one does.

    Args:
        source: a `Graph`, a `Network` or its name, text such as ``"a -> b; b -- c"``, a list of
            arrows as (tail, head), a networkx or pgmpy graph, or a file. A file holds such text,
            an edge list, an adjacency matrix, the text of DOT, dagitty, Tetrad or bnlearn, GraphML,
            BIF, or the JSON of a graph or network.

    Returns:
        A `Graph`. From pairs, networkx or pgmpy, an arc each way becomes one undirected edge.

    Example:
        >>> import permbn
        >>> sorted(permbn.as_graph("rain -> wet <- sprinkler").directed)
        [('rain', 'wet'), ('sprinkler', 'wet')]
        >>> permbn.as_graph("asia")
        <Graph of 8 nodes, 8 directed and 0 undirected edges>
    """
    if isinstance(source, str | os.PathLike):
        source = load_graph(source)
    if isinstance(source, Graph):
        return source
    if isinstance(source, Joint):
        return Graph(nodes=tuple(sorted(source.names)), directed=frozenset(source.edges))
    if isinstance(source, list | tuple | set | frozenset):
        return _from_arcs((), ((pair, None) for pair in source))
    import networkx as nx

    # Not its subclasses: pgmpy's have marks on their edges that this would lose.
    if type(source) is nx.Graph:
        source = nx.DiGraph(source)
    if not isinstance(source, nx.DiGraph) or source.is_multigraph():
        raise InputError(
            "A graph is a permbn.Graph, a Network, a networkx.DiGraph, a network's name, a "
            f"file, text such as 'a -> b' or a list of pairs, not {type(source).__name__}."
        )
    edges = source.edges.items()
    arcs = ((pair, own.get("mark")) for pair, own in edges if own.get("weight", 1) != 0)
    latent = [node for node, marked in source.nodes(data="latent") if marked]
    return _from_arcs(source.nodes, arcs, latent=latent, hidden=source.graph.get("hidden") is True)


def _from_arcs(
    nodes: Iterable[object], arcs: Iterable[tuple[object, object]], **attributes: Any
) -> Graph:
    """Each arc comes with the mark at its head, or with anything else."""
    heads = {as_arrow(pair): mark for pair, mark in arcs}
    marks = {(b, a): TAIL for a, b in heads}
    for (a, b), mark in heads.items():
        # networkx and pgmpy hold an undirected edge as an arc each way.
        marks[a, b] = str(mark) if mark in MARKS else TAIL if (b, a) in heads else ARROW
    return Graph.from_marks(marks, nodes=sorted(map(str, nodes)), **attributes)


def load_graph(source: GraphLike) -> Graph | Joint:
    """The network that ``source`` stands for or, if it has no nodes to fit, `as_graph` of it."""
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Joint) else as_graph(source)
    typed = isinstance(source, str) and _TYPED.search(source) and not os.path.isfile(source)  # noqa: PTH113
    if typed and (evidence := parse_graph(str(source))):
        return Graph.of(evidence)
    path = network_path(source)
    return read_joint(path) if holds_network(path) else Graph.load(path)
