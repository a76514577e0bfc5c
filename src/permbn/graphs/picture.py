"""A graph as a picture, laid out and drawn by Graphviz."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from math import isqrt
from pathlib import Path
from typing import Any

from pygraphviz import AGraph

from permbn.errors import InputError
from permbn.graphs.directing import sinks_first
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import doubtful_pairs, edge_label, edge_table
from permbn.graphs.fonts import FONT, own_fonts
from permbn.graphs.signs import high_levels
from permbn.graphs.summary import method
from permbn.writing.files import atomic_path, suffix_of
from permbn.writing.text import graphviz, terminal

MAX_NODES = 300
MAX_EDGES = 1_500
#: Layers are slow if the edges cross more of them than this in all. Springs are used then.
MAX_SPAN = 1_500

# Okabe and Ito's blue and vermilion, which colour-blind readers can tell apart.
_COLOURS = {"+": "#0072b2", "-": "#d55e00"}
_PLAIN, _TEXT, _DOUBT = "#1a1a1a", "#555555", "#858585"
_HIGH = "\N{UPWARDS ARROW}"


def draw(graph: Evidence, path: Path) -> None:
    """Write the format that the suffix names."""
    content = render(graph, suffix_of(path, (".svg", ".png", ".pdf"))[1:])
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def inline_svg(graph: Evidence) -> str | None:
    """The picture as an element for a page, or ``None`` if the graph is too large."""
    try:
        svg = render(graph, "svg").decode()
    except InputError:
        return None
    return svg[svg.index("<svg") :]


def render(graph: Evidence, form: str, caption: Sequence[str] | None = None) -> bytes:
    """The picture as "svg", "png" or "pdf". ``caption`` replaces the lines above it."""
    if len(graph.nodes) > MAX_NODES or len(graph.skeleton) > MAX_EDGES:
        raise InputError(f"A picture holds at most {MAX_NODES} nodes and {MAX_EDGES:,} edges.")
    lines = _caption(graph) if caption is None else [(line, _TEXT) for line in caption]
    legend = (f'<FONT COLOR="{colour}">{graphviz(line)}</FONT>' for line, colour in lines if line)
    drawing = AGraph(directed=True)
    drawing.graph_attr["label"] = "<" + "".join(f'{own}<BR ALIGN="LEFT"/>' for own in legend) + " >"
    drawing.graph_attr.update(fontname=FONT, fontsize=9, pad=0.15)
    drawing.graph_attr.update(labelloc="t", labeljust="l", nodesep=0.2, ranksep=0.35)
    drawing.graph_attr.update(nslimit=5, overlap="vpsc", sep="+12", outputorder="edgesfirst")
    drawing.node_attr.update(fontname=FONT, fontsize=10, height=0.3, width=0.3, margin="0.08,0.04")
    drawing.node_attr.update(shape="box", style="rounded,filled", fillcolor="#eef3f8")
    drawing.edge_attr.update(fontname=FONT, fontsize=7, arrowsize=0.7)
    # Nodes are numbered, since Graphviz cannot hold every name.
    number = {name: position for position, name in enumerate(graph.nodes)}
    high = high_levels(graph)
    for name in graph.nodes:
        parts = textwrap.wrap(terminal(name), 20, max_lines=6, placeholder=" ...")
        if name in high:
            parts += textwrap.wrap(f"{_HIGH} {terminal(high[name])}", 20)[:1]
        drawing.add_node(number[name], label="\\n".join(map(graphviz, parts)), color="#7a8794")
    # A line is laid out as the arrow that would fit the others best.
    height = sinks_first(graph.nodes, graph.directed, graph.undirected).index
    styles = {
        (a, b) if (a, b) in graph.directed or height(a) > height(b) else (b, a): style
        for a, b, style in _edges(graph)
    }
    layer = dict.fromkeys(graph.nodes, 0)
    for a, b in sorted(styles, key=lambda pair: -height(pair[0])):
        label = "".join(f" {line} \\l" for line in edge_label(graph, a, b))
        drawing.add_edge(number[a], number[b], label=label, **styles[a, b])
        layer[b] = max(layer[b], layer[a] + 1)
    span = sum(abs(layer[a] - layer[b]) for a, b in styles)
    if max(Counter(layer.values()).values(), default=0) > 20:
        drawing.graph_attr["rankdir"] = "LR"  # Names are wide, so many fit better in a column.
    # The nodes without an edge form a block, not one long row.
    alone = sorted(map(number.__getitem__, layer.keys() - set().union(*styles)))
    drawing.add_edges_from(zip(alone, alone[isqrt(len(alone)) :], strict=False), style="invis")
    if form == "png":
        drawing.graph_attr.update(dpi=150, size="30,30")
    with own_fonts():
        content: bytes = drawing.draw(format=form, prog="dot" if span <= MAX_SPAN else "neato")
    # A browser would show the nodes' numbers as tips.
    return re.sub(rb"<title>.*</title>\n", b"", content) if form == "svg" else content


def _caption(graph: Evidence) -> Iterator[tuple[str, str]]:
    """Each line, with its colour."""
    yield method(graph), _TEXT
    yield "Arrow: the likely direction." if graph.directed else "", _TEXT
    yield "Line: the direction is unknown." if graph.undirected else "", _TEXT
    if graph.edge_probabilities is not None:
        yield "edge: the probability that it is there, whichever way it points.", _TEXT
    if graph.directed and graph.arrow_probabilities:
        yield "direction: the probability that it is there and points this way.", _TEXT
    signs = set(graph.signs.values())
    if "+" in signs:
        yield "Blue: the two rise together.", _COLOURS["+"]
    if "-" in signs:
        yield "Orange: one falls as the other rises.", _COLOURS["-"]
    if signs - _COLOURS.keys():
        yield "Black: no sign, as the link is curved or a column has no order.", _PLAIN
    if signs:
        high = f" {_HIGH} The level that counts as high." if high_levels(graph) else ""
        yield f"Thicker: stronger.{high}", _TEXT
    if graph.bootstrap is not None:
        yield "Dashed: found in under half of the subsamples.", _TEXT
    if doubtful_pairs(graph):
        yield "Dotted grey: no edge, but nearly.", _TEXT


def _edges(graph: Evidence) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for edge in edge_table(graph).to_dict("records"):
        a, b = edge["from"], edge["to"]
        style = {
            "dir": "forward" if edge["type"] == "directed" else "none",
            "color": _COLOURS.get(graph.signs.get((a, b), ""), _PLAIN),
            "penwidth": 0.6 + 3.4 * abs(graph.strengths.get((a, b), 0.15)),
            "style": "dashed" if edge.get("frequency", 1) < 0.5 else "solid",
        }
        yield a, b, style
    # Only the likeliest doubtful pairs are drawn, as many would hide the edges.
    for a, b in list(doubtful_pairs(graph))[:10]:
        yield a, b, {"color": _DOUBT, "fontcolor": _DOUBT, "style": "dotted", "dir": "none"}
