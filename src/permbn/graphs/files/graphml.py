"""GraphML, through networkx, which is slow to import."""

import re
import warnings
from xml.etree.ElementTree import ParseError

import pandas as pd

from permbn.errors import InputError
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import edge_table
from permbn.graphs.files.draft import Draft
from permbn.writing.text import terminal

_SIDES = {
    "from_high": "to_high",
    "forward": "backward",
    "probability_forward": "probability_backward",
}
_MIRROR = _SIDES | {right: left for left, right in _SIDES.items()}


def graphml_text(graph: Evidence) -> str:
    """The `edge_table`'s columns are attributes. An undirected edge is an arc each way."""
    import networkx as nx

    network = nx.DiGraph()
    for name in graph.nodes:
        if terminal(name) != name:
            raise InputError(f"GraphML cannot hold the name {name!r}.")
        network.add_node(name, label=name)
    for row in edge_table(graph).to_dict("records"):
        a, b = row.pop("from"), row.pop("to")
        values = {key: value for key, value in row.items() if pd.notna(value)}
        values |= {key: terminal(own) for key, own in values.items() if isinstance(own, str)}
        network.add_edge(a, b, **values)
        if row["type"] == "undirected":
            network.add_edge(b, a, **{_MIRROR.get(key, key): values[key] for key in values})
    lines = nx.generate_graphml(network, named_key_ids=True)
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *lines, ""])


def parse_graphml(text: str) -> Evidence:
    import networkx as nx

    if len(re.findall(r"<graph[\s>]", text)) > 1:
        raise InputError("The file holds several graphs, or groups of nodes. Give one flat graph.")
    try:
        # networkx warns about ports and untyped keys, which hold no edges.
        with warnings.catch_warnings(action="ignore"):
            network = nx.parse_graphml(text.lstrip())
    except (ParseError, nx.NetworkXError, LookupError, ValueError, TypeError, AttributeError) as e:
        raise InputError(f"This is not readable GraphML ({e}).") from None
    draft = Draft(paired_arcs=True)
    for name, attributes in network.nodes(data=True):
        draft.node(name, attributes)
    for a, b, attributes in network.edges(data=True):
        draft.edge(a, str(attributes.get("type", "->" if network.is_directed() else "--")), b)
    return draft.graph()
