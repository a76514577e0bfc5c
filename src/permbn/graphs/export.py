"""A learned graph as tables, DOT and GraphML."""

import re
from pathlib import Path

import networkx as nx
import pandas as pd

from permbn.errors import InputError
from permbn.graphs.graph import Graph
from permbn.writing.files import atomic_path, write_text
from permbn.writing.text import terminal

# DOT has no way to write an odd number of backslashes before a quote or at the end of a name.
_NOT_DOT = re.compile(r'(?<!\\)(\\\\)*\\("|$)')


def edge_table(graph: Graph, frequencies: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row per edge: ``from``, ``to``, ``type`` and the largest ``p_value`` that it met.

    The `bootstrap` frequencies add ``frequency``, ``forward`` and ``backward``.
    """
    kinds = {pair: kind for kind in ("directed", "undirected") for pair in getattr(graph, kind)}
    rows = [(a, b, kind, graph.p_values.get((a, b))) for (a, b), kind in sorted(kinds.items())]
    table = pd.DataFrame(rows, columns=["from", "to", "type", "p_value"]).astype({"p_value": float})
    if frequencies is None:
        return table
    shares = ["frequency", "forward", "backward"]
    mirror = {"from": "to", "to": "from", "forward": "backward", "backward": "forward"}
    both_ways = pd.concat([frequencies, frequencies.rename(columns=mirror)])
    table = table.merge(both_ways[["from", "to", *shares]], how="left", on=["from", "to"])
    return table.fillna(dict.fromkeys(shares, 0.0))


def separation_table(graph: Graph) -> pd.DataFrame:
    """One row per pair that the tests left without an edge: the verdict, and the given set."""
    pairs = sorted({*graph.separating_sets, *graph.undecidable} - graph.skeleton)
    width = max(map(len, graph.separating_sets.values()), default=0)
    rows = []
    for pair in pairs:
        verdict = "undecidable" if pair in graph.undecidable else "independent"
        given = graph.separating_sets.get(pair, ())
        padding = [""] * (width - len(given))
        rows.append([*pair, "untested" if pair in graph.untested else verdict, *given, *padding])
    givens = [f"given_{position + 1}" for position in range(width)]
    return pd.DataFrame(rows, columns=["x", "y", "verdict", *givens])


def write_dot(graph: Graph, path: Path) -> None:
    """Write for Graphviz. An undirected edge has ``dir=none``."""
    lines = ["digraph permbn {", "  node [shape=box, style=rounded];"]
    for name in graph.nodes:
        if _NOT_DOT.search(name) or terminal(name) != name:
            raise InputError(f"DOT cannot hold the name {name!r}.")
        # In a label, Graphviz would expand \N, \n and &amp;.
        label = name.replace("\\", "\\\\").replace("&", "&amp;")
        lines.append(f"  {_quoted(name)} [label={_quoted(label)}];")
    lines += [f"  {_quoted(a)} -> {_quoted(b)};" for a, b in sorted(graph.directed)]
    lines += [f"  {_quoted(a)} -> {_quoted(b)} [dir=none];" for a, b in sorted(graph.undirected)]
    write_text("\n".join([*lines, "}", ""]), path)


def write_graphml(graph: Graph, edges: pd.DataFrame, path: Path) -> None:
    """Write the `edge_table`'s columns as attributes. An undirected edge is an arc each way."""
    network = nx.DiGraph()
    for name in graph.nodes:
        if terminal(name) != name:
            raise InputError(f"GraphML cannot hold the name {name!r}.")
        network.add_node(name, label=name)
    for row in edges.to_dict("records"):
        a, b = row.pop("from"), row.pop("to")
        values = {key: value for key, value in row.items() if pd.notna(value)}
        network.add_edge(a, b, **values)
        if row["type"] == "undirected":
            mirror = {"forward": "backward", "backward": "forward"}
            network.add_edge(b, a, **{mirror.get(key, key): value for key, value in values.items()})
    with atomic_path(path) as scratch:
        nx.write_graphml_xml(network, scratch, named_key_ids=True)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'
