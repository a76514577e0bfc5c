"""How far a learned graph is from a known one."""

import math
import os
from dataclasses import dataclass
from typing import Any

import networkx as nx

from permbn.errors import unknown
from permbn.graphs.equivalence import equivalence_class
from permbn.graphs.graph import Graph
from permbn.networks.network import Network, load_network

#: A `Graph`, a network, its name or BIF file, or a networkx or pgmpy DAG.
Comparable = Graph | Network | str | os.PathLike[str] | Any


@dataclass(frozen=True)
class Comparison:
    """Counts of wrong edges.

    Attributes:
        extra, missing, errors: adjacencies that should not be there, that should, and their sum.
        shd: the structural Hamming distance, ``errors`` plus the shared edges that the two
            equivalence classes mark differently.
        precision, recall: of the adjacencies; NaN when there is none to be right about.
    """

    extra: int
    missing: int
    errors: int
    shd: int
    precision: float
    recall: float


def compare(graph: Comparable, truth: Comparable) -> Comparison:
    """Score ``graph`` against ``truth``. A DAG stands for its equivalence class.

    Nodes that only ``truth`` has count as isolated in ``graph``.
    """
    ours, true = _as_graph(graph), _as_graph(truth)
    if strangers := set(ours.nodes) - set(true.nodes):
        raise unknown("node of the known network", min(strangers), true.nodes)
    found, wanted = ours.skeleton, true.skeleton
    extra, missing, shared = len(found - wanted), len(wanted - found), len(found & wanted)
    agreed = len(ours.directed & true.directed) + len(ours.undirected & true.undirected)
    return Comparison(
        extra=extra,
        missing=missing,
        errors=extra + missing,
        shd=extra + missing + shared - agreed,
        precision=shared / len(found) if found else math.nan,
        recall=shared / len(wanted) if wanted else math.nan,
    )


def _as_graph(source: Comparable) -> Graph:
    if isinstance(source, Graph):
        return equivalence_class(source.nodes, source.directed, source.undirected)
    dag = source if isinstance(source, nx.DiGraph) else load_network(source)
    arcs = {(str(a), str(b)) for a, b in dag.edges}
    # networkx and pgmpy hold an undirected edge as an arc each way.
    undirected = frozenset((a, b) for a, b in arcs if a < b and (b, a) in arcs)
    directed = frozenset((a, b) for a, b in arcs if (b, a) not in arcs)
    return equivalence_class(tuple(sorted(map(str, dag.nodes))), directed, undirected)
