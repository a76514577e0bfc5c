"""A graph as other programs' files. Each reads back with the same marks."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from permbn.errors import InputError
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import arrowheads, edge_label, edge_records, edge_table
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
_TYPES: dict[type, str] = {bool: "boolean", float: "double"}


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


def graphml_text(graph: Evidence) -> str:
    """The `edge_table`'s columns as attributes. Every edge but an arrow is an arc each way."""
    _require_names(graph, "GraphML")
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    body, keys = Element("graph", edgedefault="directed"), set()

    def fill(element: Element, values: Mapping[str, Any]) -> None:
        for key, value in values.items():
            if pd.notna(value):
                SubElement(element, "data", key=key).text = terminal(str(value))
                keys.add((key, element.tag, _TYPES.get(type(value), "string")))

    for name in graph.nodes:
        latent = name in graph.latent or None
        fill(SubElement(body, "node", id=name), {"label": name, "latent": latent})
    for row in edge_records(graph):
        a, b = row.pop("from"), row.pop("to")
        arcs = {(a, b): row, (b, a): {_MIRROR.get(key, key): row[key] for key in row}}
        for arc in [(a, b)] if (a, b) in graph.directed else arcs:
            mark = graph.marks[arc] if graph.hidden else None
            fill(SubElement(body, "edge", source=arc[0], target=arc[1]), arcs[arc] | {"mark": mark})
    fill(body, {"hidden": graph.hidden or None})
    for key, part, kind in sorted(keys):
        SubElement(root, "key", {"id": key, "for": part, "attr.name": key, "attr.type": kind})
    root.append(body)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _require_names(graph: Evidence, form: str, unfit: str = "(?!)") -> None:
    if names := [name for name in graph.nodes if re.search(unfit, name) or terminal(name) != name]:
        raise InputError(f"{form} cannot hold the name {names[0]!r}.")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'
