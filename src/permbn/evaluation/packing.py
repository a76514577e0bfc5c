"""A graph as one cell of a run's rows: compact JSON, which names a node by its position."""

import json
from collections.abc import Mapping
from typing import Any

from permbn.graphs.graph import Graph

_EDGES = ("directed", "undirected")
_BY_PAIR = ("other_marks", "edge_probabilities", "arrow_probabilities", "mark_probabilities")
DIGITS = 4


def pack_graph(graph: Graph, names: Mapping[str, str]) -> str:
    """The edges, marks and probabilities, on the nodes that ``names`` lists and renames."""
    nodes = sorted(names, key=names.__getitem__)
    at = {node: position for position, node in enumerate(nodes)}
    record: dict[str, Any] = {"nodes": [names[node] for node in nodes], "hidden": graph.hidden}
    for key in _EDGES:
        record[key] = sorted([at[a], at[b]] for a, b in getattr(graph, key))
    for key in _BY_PAIR:
        if values := getattr(graph, key):
            kept = ([at[a], at[b], _rounded(own)] for (a, b), own in values.items())
            record[key] = sorted(each for each in kept if each[2])
    return json.dumps(record, separators=(",", ":"))


def unpack_graph(text: str) -> Graph:
    """The graph that `pack_graph` stored."""
    record = json.loads(text)
    nodes = record["nodes"]
    for key in record.keys() & _EDGES:
        record[key] = [(nodes[a], nodes[b]) for a, b in record[key]]
    for key in record.keys() & _BY_PAIR:
        record[key] = {(nodes[a], nodes[b]): own for a, b, own in record[key]}
    return Graph(**record)


def _rounded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(own) for key, own in value.items()}
    return value if isinstance(value, str) else round(float(value), DIGITS)
