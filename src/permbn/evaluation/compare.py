"""How far a learned graph is from a known one."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from permbn.errors import require_known
from permbn.graphs.ancestral import ancestral_class, reach
from permbn.graphs.equivalence import equivalence_class
from permbn.graphs.graph import Graph
from permbn.graphs.marks import ARROW, BIDIRECTED, CIRCLE
from permbn.graphs.pairs import Pair, as_pair
from permbn.networks.conversion import GraphLike, as_graph, load_graph
from permbn.networks.joint import Joint
from permbn.nodes.table import TableNode

#: A copy may differ from its parent once in a thousand rows, as two in the network win95pts do.
COPY_NOISE = 0.0011


@dataclass(frozen=True)
class Comparison:
    """Counts of wrong edges, which `compare` explains."""

    extra: int
    missing: int
    errors: int
    shd: int
    precision: float
    recall: float
    errors_up_to_copies: int | None = None
    wrong_marks: int | None = None
    false_arrowheads: int | None = None
    hidden_named: int | None = None
    hidden_true: int | None = None
    hidden_right: int | None = None


def compare(graph: GraphLike, truth: GraphLike, *, hidden: bool = False) -> Comparison:
    """Count the edges in which a graph differs from the true one.

    Directions that no data could settle do not count: both graphs are first reduced to their
    equivalence classes, in which only colliders and what follows from them are directed.

    If either graph allows hidden causes, or the truth marks a node as unobserved, the marks at the
    ends of the edges are compared instead. A true DAG then gives way to its partial ancestral graph
    over the nodes of ``graph``, which is all that they can show. An undirected edge is two circles.

    Args:
        graph: anything that `as_graph` takes. A node that only ``truth`` has counts as one with no
            edge here or, when marks are compared, as hidden.
        truth: the same, for the true graph.
        hidden: compare marks, even if neither graph allows hidden causes.

    Returns:
        A record of counts and shares. ``extra`` and ``missing`` count edges whatever their
        direction, and ``errors`` is their sum. ``shd``, the structural Hamming distance, adds the
        shared edges whose direction differs. ``precision`` is the share of the graph's edges that
        are true, and ``recall`` the share of true edges found; each is NaN without edges.
        ``errors_up_to_copies`` first merges each node of a network ``truth`` that only recodes its
        parent into that parent, as no data can tell which of the two has an edge. A comparison
        of marks adds ``wrong_marks``, two for each extra or missing edge; ``false_arrowheads``,
        those at a node that does cause the other end; and the edges with two arrowheads, as
        ``hidden_named`` in the graph, ``hidden_true`` in the truth and ``hidden_right`` in both.

    References:
        Tsamardinos, Brown and Aliferis (2006), The max-min hill-climbing Bayesian network
        structure learning algorithm.

    Example:
        >>> import permbn
        >>> edges = [("smoke", "lung"), ("smoke", "xray")]
        >>> graph = permbn.Graph(nodes=["smoke", "lung", "xray"], undirected=edges)
        >>> score = permbn.compare(graph, "asia")
        >>> score.extra, score.missing, score.precision
        (1, 7, 0.5)
    """
    if isinstance(truth, str | os.PathLike):
        truth = load_graph(truth)
    ours, true = _classes(graph, truth, hidden)
    found, wanted = ours.skeleton, true.skeleton
    extra, missing, shared = len(found - wanted), len(wanted - found), len(found & wanted)
    agreed = len(ours.edge_kinds.items() & true.edge_kinds.items())
    counts = Comparison(
        extra=extra,
        missing=missing,
        errors=extra + missing,
        shd=extra + missing + shared - agreed,
        precision=shared / len(found) if found else math.nan,
        recall=shared / len(wanted) if wanted else math.nan,
        errors_up_to_copies=len(merge_copies(found, truth) ^ merge_copies(wanted, truth)),
    )
    return replace(counts, **_count_marks(ours, true, as_graph(truth))) if true.hidden else counts


def _count_marks(ours: Graph, true: Graph, causal: Graph) -> dict[str, Any]:
    children: dict[str, list[str]] = {node: [] for node in causal.nodes}
    for tail, head in causal.directed:
        children[tail].append(head)
    heads = [end for end, mark in ours.marks.items() if mark == ARROW]
    named, real = (
        {pair for pair, kind in own.edge_kinds.items() if kind is BIDIRECTED}
        for own in (ours, true)
    )
    return {
        "wrong_marks": len({end for end, _ in ours.marks.items() ^ true.marks.items()}),
        "false_arrowheads": sum(a in reach([b], children.__getitem__) for a, b in heads),
        "hidden_named": len(named),
        "hidden_true": len(real),
        "hidden_right": len(named & real),
    }


def count_arrows(graph: GraphLike, truth: GraphLike, *, hidden: bool = False) -> dict[str, int]:
    """The arrows of the graph's equivalence class, of the truth's, and of both."""
    ours, true = (each.directed for each in _classes(graph, truth, hidden))
    return {"arrows": len(ours), "true_arrows": len(true), "right_arrows": len(ours & true)}


def _classes(graph: GraphLike, truth: GraphLike, hidden: bool) -> list[Graph]:
    ours, true = as_graph(graph), as_graph(truth)
    require_known("node of the known network", ours.nodes, dict.fromkeys(true.nodes))
    if not (hidden or ours.hidden or true.hidden or set(true.latent) - set(ours.nodes)):
        return [equivalence_class(g.nodes, g.directed, g.undirected) for g in (ours, true)]
    if not true.hidden:
        true = ancestral_class((true.to_dag() if true.undirected else true).directed, ours.nodes)
    return [_with_circles(ours), _with_circles(true)]


def _with_circles(graph: Graph) -> Graph:
    circles = {end: CIRCLE for pair in graph.undirected for end in (pair, pair[::-1])}
    return Graph.from_marks({**graph.marks, **circles}, nodes=graph.nodes, hidden=True)


def merge_copies(pairs: Iterable[Pair], truth: GraphLike) -> set[Pair]:
    """The pairs with each of the truth's copies replaced by its original, and no loop."""
    original = originals(truth) if isinstance(truth, Joint) else {}
    merged = (as_pair([original.get(a, a), original.get(b, b)]) for a, b in pairs)
    return {(a, b) for a, b in merged if a != b}


@lru_cache(maxsize=32)
def originals(network: Joint) -> dict[str, str]:
    """For each node that copies its only parent, the first node of that line of copies."""
    found: dict[str, str] = {}
    for node in reversed(network.dag.children_first()):
        if not isinstance(own := network.nodes[node], TableNode):
            continue
        exact = own.table > 1 - COPY_NOISE
        if exact.ndim == 2 and (exact.sum(axis=0) == 1).all() and exact.any(axis=1).all():
            parent = network.names[network.parents[node][0]]
            found[network.names[node]] = found.get(parent, parent)
    return found
