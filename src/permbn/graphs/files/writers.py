"""A graph as other programs' files. Each reads back with the same marks."""

import re

import pandas as pd

from permbn.errors import InputError
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import arrowheads, edge_label, edge_table, to_networkx
from permbn.graphs.marks import EdgeKind
from permbn.writing.text import csv_text, graphviz, terminal

# DOT has no way to write an odd number of backslashes before a quote or at the end of a name.
_NOT_DOT = r'(?<!\\)(\\\\)*\\("|$)'
_SIDES = {
    "from_high": "to_high",
    "forward": "backward",
    "probability_forward": "probability_backward",
    "probability_from_mark": "probability_to_mark",
}
_MIRROR = _SIDES | {right: left for left, right in _SIDES.items()}


def edge_list(graph: Evidence) -> str:
    """The `edge_table` as CSV, and then a row for each latent node and each without edges."""
    alone = set(graph.nodes).difference(*graph.skeleton).union(graph.latent)
    rows = [{"from": name, "type": "latent" * (name in graph.latent)} for name in sorted(alone)]
    return csv_text(pd.concat([edge_table(graph), pd.DataFrame(rows)]))


def dot_text(graph: Evidence) -> str:
    """The file for Graphviz."""
    _require_names(graph, "DOT", _NOT_DOT)
    lines = ["hidden=true"] * graph.hidden + ["node [shape=box, style=rounded]"]
    for name in graph.nodes:
        latent = ", latent=true, style=dashed" * (name in graph.latent)
        lines.append(f"{_quoted(name)} [label={_quoted(graphviz(name))}{latent}]")
    for (a, b), kind in graph.edge_kinds.items():
        own = [f"{key}={value}" for key, value in arrowheads(kind.start, kind.end).items()]
        if label := ", ".join(edge_label(graph, a, b)):
            own.append(f'label="{label}"')
        lines.append(f"{_quoted(a)} -> {_quoted(b)}" + f" [{', '.join(own)}]" * bool(own))
    return "\n".join(["digraph permbn {", *(f"  {line};" for line in lines), "}", ""])


def dagitty_text(graph: Evidence) -> str:
    """The text for dagitty, which writes a circle as @."""
    _require_names(graph, "dagitty", _NOT_DOT)
    lines = [_quoted(name) + " [latent]" * (name in graph.latent) for name in graph.nodes]
    for (a, b), kind in graph.edge_kinds.items():
        lines.append(f"{_quoted(a)} {kind.symbol.replace('o', '@')} {_quoted(b)}")
    form = "pag" if graph.hidden else "pdag" if graph.undirected else "dag"
    return "\n".join([f"{form} {{", *lines, "}", ""])


def tetrad_text(graph: Evidence) -> str:
    """The text for Tetrad and causal-learn. A latent node is in brackets."""
    _require_names(graph, "Tetrad's text", r"[\s;,]|^\(")
    nodes = ";".join(f"({name})" if name in graph.latent else name for name in graph.nodes)
    edges = enumerate(graph.edge_kinds.items(), 1)
    lines = [f"{number}. {a} {_three_signs(kind)} {b}" for number, ((a, b), kind) in edges]
    lines += ["", "Graph Attributes:", "hidden: true"] * graph.hidden
    return "\n".join(["Graph Nodes:", nodes, "", "Graph Edges:", *lines, ""])


def graphml_text(graph: Evidence) -> str:
    """The arcs of `to_networkx`, with the `edge_table`'s columns as attributes."""
    import networkx as nx

    _require_names(graph, "GraphML")
    network = to_networkx(graph)
    nx.set_node_attributes(network, {name: name for name in graph.nodes}, "label")
    for row in edge_table(graph).to_dict("records"):
        a, b = row.pop("from"), row.pop("to")
        values = {key: value for key, value in row.items() if pd.notna(value)}
        values |= {key: terminal(own) for key, own in values.items() if isinstance(own, str)}
        network[a][b].update(values)
        if network.has_edge(b, a):
            network[b][a].update({_MIRROR.get(key, key): values[key] for key in values})
    for *_, attributes in network.edges(data=True):
        del attributes["directed"]  # GraphML has its own, with another meaning.
    lines = nx.generate_graphml(network, named_key_ids=True)
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *lines, ""])


def _require_names(graph: Evidence, form: str, unfit: str = "(?!)") -> None:
    if names := [name for name in graph.nodes if re.search(unfit, name) or terminal(name) != name]:
        raise InputError(f"{form} cannot hold the name {names[0]!r}.")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def _three_signs(kind: EdgeKind) -> str:
    return {"->": "-->", "--": "---"}.get(kind.symbol, kind.symbol)
