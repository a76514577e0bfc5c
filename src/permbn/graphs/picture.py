"""A graph as a picture, drawn by Graphviz."""

import math
import re
import struct
import textwrap
import zlib
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from pygraphviz import AGraph

from permbn.data.advice import option
from permbn.errors import InputError, listed
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import arrowheads, bootstrap_chances, edge_label
from permbn.graphs.fonts import FONT, own_fonts
from permbn.graphs.layout import CROWD, Layout
from permbn.graphs.marks import TAIL
from permbn.graphs.signs import high_levels
from permbn.graphs.summary import IN_WORDS
from permbn.graphs.view import View, view_of
from permbn.writing.files import atomic_path, suffix_of
from permbn.writing.text import graphviz, percent, terminal

MAX_NODES = 300
MAX_EDGES = 1_500
#: In a crowd of edges, only the probabilities under this are printed.
SURE = 0.9
MARK = b"A graph from permbn"

# Okabe and Ito's blue and vermilion, and Paul Tol's light scheme, suit colour-blind readers.
_COLOURS = {"+": "#0072b2", "-": "#d55e00"}
_FILLS = ("#99ddff", "#eedd88", "#ffaabb", "#44bb99", "#ee8866", "#77aadd", "#bbcc33", "#dddddd")
_PLAIN, _TEXT, _DOUBT = "#1a1a1a", "#555555", "#858585"
_HIGH = "\N{UPWARDS ARROW}"


def draw(graph: Evidence, path: Path, view: View, title: str) -> None:
    """Write the format that the suffix names."""
    form = suffix_of(path, (".svg", ".png", ".pdf"))[1:]
    content = render(graph, form, None, view, title)
    with atomic_path(path) as scratch:
        scratch.write_bytes(marked(content, form, MARK))


def marked(picture: bytes, form: str, mark: bytes) -> bytes:
    """The picture with an unseen mark, by which a command knows that it may replace the file."""
    if form == "svg":
        return picture.replace(b"<svg", b"<!-- %s -->\n<svg" % mark, 1)
    if form == "pdf":
        body, keyword, rest = picture.rpartition(b"startxref")  # No offset points past this.
        return body + b"%% %s\n" % mark + keyword + rest
    text = b"tEXtTitle\0" + mark
    chunk = struct.pack(">I", len(text) - 4) + text + struct.pack(">I", zlib.crc32(text))
    return picture[:33] + chunk + picture[33:]  # After the signature and the header.


def inline_svg(graph: Evidence) -> str | None:
    """The picture as an element for a page, or ``None`` if the graph is too large."""
    try:
        svg = render(graph, "svg").decode()
    except InputError:
        return None
    return svg[svg.index("<svg") :]


def render(
    graph: Evidence,
    form: str,
    caption: Sequence[str] | None = None,
    view: View | None = None,
    title: str = "",
) -> bytes:
    """The picture as "svg", "png" or "pdf". ``caption`` replaces the legend under it.

    In SVG, the node at position 3 has the id "n3", and its edge with that at 5 has "e3-5".
    """
    view = view or view_of(graph)
    if (
        len(view.nodes) > MAX_NODES
        or sum(pair in graph.skeleton for pair in view.pairs) > MAX_EDGES
    ):
        raise InputError(
            f"A picture holds at most {MAX_NODES} nodes and {MAX_EDGES:,} edges. Draw a part of "
            f"the graph, with {option('around')} or {option('threshold')}."
        )
    layout, drawing = Layout(graph, view), AGraph(directed=True)
    drawing.graph_attr.update(fontname=FONT, fontsize=9, pad=0.15, labeljust="l")
    drawing.graph_attr.update(outputorder="edgesfirst")
    if form == "png":
        drawing.graph_attr.update(dpi=150, size="30,30")
    drawing.node_attr.update(fontname=FONT, fontsize=10, height=0.3, width=0.3, margin="0.08,0.04")
    drawing.node_attr.update(shape="box", style="rounded,filled", color="#7a8794")
    drawing.edge_attr.update(fontname=FONT, fontsize=7)
    number = layout.number
    for name, style in _nodes(graph, view):
        drawing.add_node(number[name], id=f"n{number[name]}", **style)
    for (a, b), style in _edges(graph, layout):
        name = "e{}-{}".format(*sorted((number[a], number[b])))
        drawing.add_edge(number[a], number[b], id=name, **style)
    lines = _legend(graph, view, layout.tangled) if caption is None else map(graphviz, caption)
    heading = f'<FONT POINT-SIZE="13" COLOR="{_PLAIN}">{graphviz(title)}</FONT>' if title else ""
    rows = "".join(f'<TR><TD ALIGN="LEFT">{own}</TD></TR>' for own in (heading, *lines) if own)
    label = f'<<TABLE BORDER="0" CELLPADDING="0"><TR><TD> </TD></TR>{rows}</TABLE>>'
    with own_fonts():
        program = layout.arrange(drawing)
        drawing.graph_attr.update(label=label if rows else "", fontcolor=_TEXT)
        content: bytes = drawing.draw(format=form, prog=program)
    # A browser would show the nodes' numbers as tips.
    return re.sub(rb"<title>.*</title>\n", b"", content) if form == "svg" else content


def _nodes(graph: Evidence, view: View) -> Iterator[tuple[str, dict[str, Any]]]:
    high = high_levels(graph)
    groups = zip(view.groups.values(), cycle(_FILLS))
    fills = {name: fill for names, fill in groups for name in names}
    for name in view.nodes:
        parts = textwrap.wrap(terminal(name), 20, max_lines=6, placeholder=" ...")
        if name in high:
            parts += textwrap.wrap(f"{_HIGH} {terminal(high[name])}", 20)[:1]
        style: dict[str, Any] = {"label": "\\n".join(map(graphviz, parts))}
        style["fillcolor"] = fills.get(name, "white" if name in graph.latent else "#eef3f8")
        if name in graph.latent:
            style["style"] = "rounded,filled,dashed"
        if name in view.centre:
            style |= {"penwidth": 2.5, "color": _PLAIN}
        yield name, style


def _edges(graph: Evidence, layout: Layout) -> Iterator[tuple[tuple[str, str], dict[str, Any]]]:
    found = bootstrap_chances(graph)
    for a, b in layout.pairs:
        width = 0.5 + 4 * abs(graph.strengths.get((a, b), 0.15))
        style: dict[str, Any] = arrowheads(
            graph.marks.get((b, a), TAIL), graph.marks.get((a, b), TAIL)
        )
        if (a, b) in graph.skeleton:
            style |= {"color": _COLOURS.get(graph.signs.get((a, b), ""), _PLAIN), "penwidth": width}
            style["style"] = "dashed" if found is not None and found.get((a, b), 0) < 0.5 else ""
            style["arrowsize"] = 0.9 if graph.hidden else 0.7
        else:
            style |= {"color": _DOUBT, "fontcolor": _DOUBT, "style": "dotted"}
        if not layout.tangled:
            ends = (b, a) if (b, a) in graph.edge_kinds else (a, b)
            lines = edge_label(graph, *ends, SURE if len(layout.pairs) > CROWD else math.inf)
            style["label"] = "".join(f" {line} \\l" for line in lines)
        elif (chance := (graph.edge_probabilities or {}).get((a, b), 1)) < SURE:
            # Several edges may pass the figure, so it takes the colour of its own.
            style |= {"label": percent(chance), "fontcolor": style["color"]}
        yield (a, b), style


def _legend(graph: Evidence, view: View, tangled: bool) -> Iterator[str]:
    """Lines in Graphviz's HTML, on those things alone that the picture shows."""
    edges = [pair for pair in view.pairs if pair in graph.skeleton]
    symbols = {graph.edge_kinds[pair].symbol for pair in edges}
    if view.groups:
        keys = ((own, fill) for own, fill in zip(view.groups, cycle(_FILLS)) if view.groups[own])
        swatches = [f'<FONT COLOR="{fill}">█</FONT> {graphviz(title)}' for title, fill in keys]
        yield from ("   ".join(swatches[at : at + 5]) for at in range(0, len(swatches), 5))
    if graph.hidden:
        words = (f"a {own} b: {IN_WORDS[own]}." for own in IN_WORDS if own in symbols)
        yield from (graphviz(line.format(a="a", b="b")) for line in words)
    else:
        meanings = {"->": "Arrow: the likely direction.", "--": "Line: the direction is unknown."}
        yield " ".join(meanings[own] for own in meanings if own in symbols)
    if graph.edge_probabilities is not None and tangled:
        yield f"A figure is the probability of an edge. One without has {SURE:.0%} or more."
    elif graph.edge_probabilities is not None and view.pairs:
        yield "edge: the probability that it is there, whichever way it points."
        if graph.hidden and graph.mark_probabilities:
            yield "arrow, tail: the probability that it is there and has that mark."
        elif "->" in symbols and graph.arrow_probabilities:
            yield "direction: the probability that it is there and points this way."
        if len(view.pairs) > CROWD:
            yield f"A probability that is not printed is {SURE:.0%} or more."
    signs = {graph.signs[pair] for pair in edges if pair in graph.signs}
    senses = {"+": "Blue: the two rise together.", "-": "Orange: one falls as the other rises."}
    yield " ".join(f'<FONT COLOR="{_COLOURS[s]}">{senses[s]}</FONT>' for s in senses if s in signs)
    if signs - _COLOURS.keys():
        yield f'<FONT COLOR="{_PLAIN}">Black: the link is curved, or a column has no order.</FONT>'
    if signs:
        high = not high_levels(graph).keys().isdisjoint(view.nodes)
        yield "Thicker: stronger." + f" {_HIGH} The level that counts as high." * high
    if graph.bootstrap is not None:
        yield "Dashed: found in under half of the subsamples."
    if len(edges) < len(view.pairs):
        yield "Dotted grey: no edge, but nearly."
    if set(graph.latent).intersection(view.nodes):
        yield "Dashed box: not observed."
    if view.tiers and (free := sorted(set(view.nodes).difference(*view.tiers.values()))):
        yield graphviz(textwrap.shorten(f"In no tier: {listed(free, 5)}.", 90, placeholder=" ..."))
    if view.cuts:
        yield f"Only the edges {' and '.join(view.cuts)}."
