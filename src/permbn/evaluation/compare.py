"""How far a learned graph is from a known one."""

import math
from dataclasses import dataclass

from permbn.errors import require_known
from permbn.graphs.equivalence import equivalence_class
from permbn.networks.conversion import GraphLike, as_graph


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


def compare(graph: GraphLike, truth: GraphLike) -> Comparison:
    """Score ``graph`` against ``truth``. A DAG stands for its equivalence class.

    Nodes that only ``truth`` has count as isolated in ``graph``.
    """
    ours, true = (
        equivalence_class(each.nodes, each.directed, each.undirected)
        for each in map(as_graph, (graph, truth))
    )
    require_known("node of the known network", ours.nodes, dict.fromkeys(true.nodes))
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
