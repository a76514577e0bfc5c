"""A learned graph as a picture, with matplotlib alone. A larger graph gets a larger page."""

import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path as Curve
from matplotlib.textpath import text_to_path

from permbn.errors import InputError
from permbn.graphs.export import doubtful_pairs
from permbn.graphs.graph import Graph
from permbn.graphs.placement import Points, place
from permbn.writing.files import atomic_path
from permbn.writing.text import figure_label, percent, terminal

MAX_NODES = 300
MAX_EDGES = 1_500

# Lengths are in points.
_FONT = FontProperties(size=10)
_LINE, _PADDING, _GAP, _MARGIN, _MIN_WIDTH = 12.0, 5.0, np.array([26.0, 34.0]), 14.0, 330.0
_ARROW, _LINK, _DOUBT, _FILL = "#1a1a1a", "#0072b2", "#858585", "#eef3f8"
_NUMBER = np.array([16.0, 4.0])  # Further room for a probability on a short edge.
_BENDS = (0.0, 0.12, -0.12, 0.25, -0.25, 0.4, -0.4, 0.6, -0.6)
_LEGEND = ("Black arrow: direction found. Blue line: direction unknown.",)


def draw(
    graph: Graph, edges: pd.DataFrame, title: str = "", legend: Sequence[str] = _LEGEND
) -> Figure:
    """Draw the graph from its `edge_table`. A rarer or less probable edge is thinner."""
    if len(graph.nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise InputError(f"A picture holds at most {MAX_NODES} nodes and {MAX_EDGES:,} edges.")
    labels = [_wrap(name) for name in graph.nodes]
    halves = np.array([_size(lines) for lines in labels]) / 2 + _PADDING
    # A dense graph needs wider lanes between its labels.
    cell = 2 * halves.max(axis=0) + _GAP * np.clip(len(edges) / len(graph.nodes), 1, 3)
    if "probability" in edges:
        cell += _NUMBER
    # Only the likeliest doubtful pairs are drawn, as many would hide the edges.
    doubts = dict(list(doubtful_pairs(graph).items())[: max(10, len(edges) // 3)])
    cells = place(graph.nodes, graph.directed, {*graph.undirected, *doubts}, cell[0] / cell[1])
    centres = np.array([cells[name] for name in graph.nodes]) * cell
    index = {name: position for position, name in enumerate(graph.nodes)}
    pairs = [*zip(edges["from"], edges["to"], strict=True), *doubts]
    curves = [_route(index[a], index[b], centres, halves) for a, b in pairs]
    caption = [title, *legend]
    if "probability" in edges:
        caption.append("Number: the edge's probability. Dotted grey: no edge, but nearly.")
    if "frequency" in edges:
        caption.append("Thicker: found in more resamples. Dashed: in under half.")
    figure, axes = _page(np.vstack([centres - halves, centres + halves, *curves]), caption)
    for curve, edge in zip(curves, edges.to_dict("records"), strict=False):
        strength = edge.get("frequency", edge.get("probability"))
        _draw_edge(axes, curve, edge["type"] == "directed", strength)
    for curve in curves[len(edges) :]:
        axes.plot(*curve.T, color=_DOUBT, linestyle=":", linewidth=1, zorder=0)
    if "probability" in edges:
        _draw_numbers(axes, curves, [*edges["probability"], *doubts.values()])
    for lines, centre, half in zip(labels, centres, halves, strict=True):
        _draw_node(axes, lines, centre, half)
    return figure


def save(figure: Figure, path: Path, title: str | None = None) -> None:
    """Write a PNG or an SVG. An SVG keeps text as text, to search and to edit.

    ``title`` goes into the file's metadata.
    """
    metadata = {"Date": None} | ({"Title": title} if title else {})
    dpi = min(150, 8000 / max(figure.get_size_inches()))
    svg = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "permbn"})
    with atomic_path(path) as scratch, svg:
        figure.savefig(scratch, dpi=dpi, metadata=metadata)


def _wrap(name: str) -> list[str]:
    return textwrap.wrap(terminal(name), 20, max_lines=6, placeholder=" ...") or [""]


def _size(lines: Sequence[str]) -> tuple[float, float]:
    # The viewer's font draws East Asian characters, each as wide as two digits.
    stand_ins = (
        "".join("00" if unicodedata.east_asian_width(mark) in "WF" else mark for mark in line)
        for line in lines
    )
    widths = (text_to_path.get_text_width_height_descent(s, _FONT, False)[0] for s in stand_ins)
    return max(12.0, *widths), _LINE * len(lines)


def _route(tail: int, head: int, centres: Points, halves: Points) -> Points:
    """The least bent arc from one label's border to the other's that clears all the rest."""
    a, b = centres[tail], centres[head]
    t = np.linspace(0, 1, 200)[:, None]
    normal = (b - a)[::-1] * [1, -1]
    best, fewest = np.empty((0, 2)), np.inf
    for bend in _BENDS:
        curve = a + t * (b - a) + 2 * t * (1 - t) * bend * normal
        distances = (np.abs(curve[:, None] - centres) - halves).max(axis=2)
        ends = (distances[:, [tail, head]] < 1.5).any(axis=1)
        if (hidden := (np.delete(distances, [tail, head], axis=1) < _PADDING).sum()) < fewest:
            best, fewest = curve[~ends], hidden
        if not hidden:
            break
    return best.take(np.linspace(0, len(best) - 1, 12).astype(int), axis=0)


def _page(points: Points, caption: list[str]) -> tuple[Figure, Axes]:
    """A page around the points, in points, with y growing downwards and the caption on top."""
    (left, top), (right, bottom) = points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN
    spare = max(0.0, max(_MIN_WIDTH, _size(caption)[0] + 2 * _MARGIN) - (right - left)) / 2
    left, right, top = left - spare, right + spare, top - _LINE * len(caption) - _MARGIN
    figure = Figure(figsize=((right - left) / 72, (bottom - top) / 72), facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    text = "\n".join(map(figure_label, caption))
    axes.text(left + _MARGIN, top + _MARGIN, text, va="top", fontsize=9, color="#555555")
    return figure, axes


def _draw_edge(axes: Axes, curve: Points, directed: bool, strength: float | None) -> None:
    arrow = FancyArrowPatch(
        path=Curve(curve),
        arrowstyle="-|>" if directed else "-",
        mutation_scale=13,
        color=_ARROW if directed else _LINK,
        linewidth=1.2 if strength is None else 0.6 + 1.6 * strength,
        linestyle="--" if strength is not None and strength < 0.5 else "-",
    )
    axes.add_artist(arrow)


def _draw_numbers(axes: Axes, curves: list[Points], probabilities: list[float]) -> None:
    """Write each probability on its curve, near the middle and clear of the other curves."""
    owners = np.repeat(np.arange(len(curves)), list(map(len, curves)))
    points = np.vstack([np.empty((0, 2)), *curves])
    for number, (curve, probability) in enumerate(zip(curves, probabilities, strict=True)):
        spots = curve[[5, 6, 4, 7, 3, 8]]
        room = np.linalg.norm(spots[:, None] - points[owners != number], axis=2)
        x, y = spots[room.min(axis=1, initial=16).argmax()]
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
        colour = _ARROW if probability > 0.5 else _DOUBT
        text = percent(probability)
        axes.text(x, y, text, ha="center", va="center", fontsize=7, color=colour, bbox=box)


def _draw_node(axes: Axes, lines: list[str], centre: Points, half: Points) -> None:
    (x, y), (left, top), (width, height) = centre, centre - half, 2 * half
    style = "round,pad=0,rounding_size=4"
    axes.add_artist(
        FancyBboxPatch((left, top), width, height, style, fc=_FILL, ec="#7a8794", zorder=2)
    )
    text = "\n".join(map(figure_label, lines))
    axes.text(x, y, text, ha="center", va="center", fontproperties=_FONT, usetex=False)
