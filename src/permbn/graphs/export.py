"""A learned graph as tables, DOT and GraphML."""

import re
from typing import Any

import pandas as pd

from permbn.errors import InputError
from permbn.graphs.evidence import Evidence
from permbn.graphs.pairs import Pair
from permbn.graphs.signs import high_levels
from permbn.writing.text import graphviz, percent, terminal

# DOT has no way to write an odd number of backslashes before a quote or at the end of a name.
_NOT_DOT = re.compile(r'(?<!\\)(\\\\)*\\("|$)')
_SIDES = {
    "from_high": "to_high",
    "from": "to",
    "forward": "backward",
    "probability_forward": "probability_backward",
}
_MIRROR = _SIDES | {right: left for left, right in _SIDES.items()}
#: A pair without an edge is doubtful from this probability on.
DOUBTFUL = 0.25


def edge_table(graph: Evidence) -> pd.DataFrame:
    """One row per edge: ``from``, ``to``, ``type``, its largest ``p_value`` and ``adjusted_p``.

    A graph with probabilities has ``probability`` in place of the last two, and the parts of it
    ``probability_forward`` and ``probability_backward``. The `bootstrap` frequencies add
    ``frequency``, ``forward`` and ``backward``. Last come ``sign`` and ``strength``, and
    ``from_high`` and ``to_high``, the levels that count as high.
    """
    kinds = {pair: kind for kind in ("directed", "undirected") for pair in getattr(graph, kind)}
    pairs, arrows = sorted(kinds), graph.arrow_probabilities
    evidence: dict[str, list[Any]] = {"p_value": list(map(graph.p_values.get, pairs))}
    if graph.edge_probabilities is not None:
        evidence = {
            "probability": [graph.edge_probabilities.get(pair, 0) for pair in pairs],
            "probability_forward": [arrows.get((a, b), 0) for a, b in pairs],
            "probability_backward": [arrows.get((b, a), 0) for a, b in pairs],
        }
    table = pd.DataFrame([(*pair, kinds[pair]) for pair in pairs], columns=["from", "to", "type"])
    table = table.join(pd.DataFrame(evidence, dtype=float))
    if graph.bootstrap is not None:
        table = _with_frequencies(table, bootstrap_table(graph))
    if "p_value" in table:
        table["adjusted_p"] = pd.Series(map(graph.adjusted_p_values.get, pairs), dtype=float)
    if graph.signs:
        table["sign"] = list(map(graph.signs.get, pairs))
        table["strength"] = pd.Series(map(graph.strengths.get, pairs), dtype=float)
    if high := high_levels(graph):
        table["from_high"], table["to_high"] = table["from"].map(high), table["to"].map(high)
    return table


def edge_label(graph: Evidence, a: str, b: str) -> list[str]:
    """The lines that give the probability of an edge, and apart from it that of its direction."""
    if graph.edge_probabilities is None:
        return []
    lines = [f"edge {percent(graph.edge_probabilities.get((a, b), 0))}"]
    if (a, b) in graph.directed and graph.arrow_probabilities:
        lines.append(f"direction {percent(graph.arrow_probabilities.get((a, b), 0))}")
    return lines


def bootstrap_table(graph: Evidence) -> pd.DataFrame:
    """The frame that `bootstrap` gave."""
    columns = ["from", "to", "frequency", "forward", "backward", "undirected"]
    return pd.DataFrame(list(graph.bootstrap or ()), columns=columns)


def _with_frequencies(table: pd.DataFrame, frequencies: pd.DataFrame) -> pd.DataFrame:
    shares = ["frequency", "forward", "backward"]
    both_ways = pd.concat([frequencies, frequencies.rename(columns=_MIRROR)])
    table = table.merge(both_ways[["from", "to", *shares]], how="left", on=["from", "to"])
    return table.astype(dict.fromkeys(shares, float)).fillna(dict.fromkeys(shares, 0.0))


def doubtful_pairs(graph: Evidence) -> dict[Pair, float]:
    """The pairs whose probability is just short of an edge, the most probable first."""
    ranked = sorted((graph.edge_probabilities or {}).items(), key=lambda item: (-item[1], item[0]))
    return {pair: p for pair, p in ranked if p >= DOUBTFUL and pair not in graph.skeleton}


def separation_table(graph: Evidence) -> pd.DataFrame:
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


def dot_text(graph: Evidence) -> str:
    """The file for Graphviz. An undirected edge has ``dir=none``."""
    lines = ["digraph permbn {", "  node [shape=box, style=rounded];"]
    for name in graph.nodes:
        if _NOT_DOT.search(name) or terminal(name) != name:
            raise InputError(f"DOT cannot hold the name {name!r}.")
        lines.append(f"  {_quoted(name)} [label={_quoted(graphviz(name))}];")
    for a, b in (*sorted(graph.directed), *sorted(graph.undirected)):
        marks = [] if (a, b) in graph.directed else ["dir=none"]
        if label := ", ".join(edge_label(graph, a, b)):
            marks.append(f'label="{label}"')
        listed = f" [{', '.join(marks)}]" if marks else ""
        lines.append(f"  {_quoted(a)} -> {_quoted(b)}{listed};")
    return "\n".join([*lines, "}", ""])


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


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'
