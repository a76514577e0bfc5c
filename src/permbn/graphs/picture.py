"""A learned graph as a picture, with matplotlib alone. The page grows; the type never shrinks.

Nodes lie on a grid, so that no two labels can overlap. Its positions are in cells, with y growing
downwards. Odd rows are shifted by half a cell, like bricks.
"""

import math
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path as Curve
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from permbn.errors import InputError
from permbn.graphs.graph import Graph, Pair
from permbn.writing.files import atomic_path
from permbn.writing.text import figure_label, terminal

MAX_NODES = 300
MAX_EDGES = 1_500

# Lengths are in points.
_FONT = FontProperties(size=10)
_LINE, _PADDING, _GAP, _MARGIN, _MIN_WIDTH = 12.0, 5.0, np.array([26.0, 34.0]), 14.0, 330.0
_ARROW, _LINK, _FILL = "#1a1a1a", "#0072b2", "#eef3f8"
_BENDS = (0.0, 0.12, -0.12, 0.25, -0.25, 0.4, -0.4, 0.6, -0.6)
Points = NDArray[np.float64]

# What a fault costs, in squared cells of edge length.
_THROUGH_LABEL, _CROSSING, _NOT_DOWNWARDS = 12.0, 5.0, 1.5
_LABEL = np.array([0.46, 0.3])
_SWEEPS = 6


def draw(graph: Graph, edges: pd.DataFrame, title: str = "") -> Figure:
    """Draw the graph from its `edge_table`. With frequencies, a rarer edge is thinner."""
    if len(graph.nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise InputError(f"A picture holds at most {MAX_NODES} nodes and {MAX_EDGES:,} edges.")
    labels = [_wrap(name) for name in graph.nodes]
    halves = np.array([_size(lines) for lines in labels]) / 2 + _PADDING
    # A dense graph needs wider lanes between its labels.
    cell = 2 * halves.max(axis=0) + _GAP * np.clip(len(edges) / len(graph.nodes), 1, 3)
    cells = place(graph.nodes, graph.directed, graph.undirected, cell[0] / cell[1])
    centres = np.array([cells[name] for name in graph.nodes]) * cell
    index = {name: position for position, name in enumerate(graph.nodes)}
    curves = [
        _route(index[a], index[b], centres, halves)
        for a, b in zip(edges["from"], edges["to"], strict=True)
    ]
    caption = [title, "Black arrow: direction found. Blue line: direction unknown."]
    if "frequency" in edges:
        caption.append("Thicker: found in more resamples. Dashed: in under half.")
    figure, axes = _page(np.vstack([centres - halves, centres + halves, *curves]), caption)
    for curve, edge in zip(curves, edges.to_dict("records"), strict=True):
        _draw_edge(axes, curve, edge["type"] == "directed", edge.get("frequency"))
    for lines, centre, half in zip(labels, centres, halves, strict=True):
        _draw_node(axes, lines, centre, half)
    return figure


def save(figure: Figure, path: Path) -> None:
    """Write a PNG or an SVG. An SVG keeps text as text, to search and to edit."""
    dpi = min(150, 8000 / max(figure.get_size_inches()))
    svg = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "permbn"})
    with atomic_path(path) as scratch, svg:
        figure.savefig(scratch, dpi=dpi, metadata={"Date": None})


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


def _draw_edge(axes: Axes, curve: Points, directed: bool, frequency: float | None) -> None:
    arrow = FancyArrowPatch(
        path=Curve(curve),
        arrowstyle="-|>" if directed else "-",
        mutation_scale=13,
        color=_ARROW if directed else _LINK,
        linewidth=1.2 if frequency is None else 0.6 + 1.6 * frequency,
        linestyle="--" if frequency is not None and frequency < 0.5 else "-",
    )
    axes.add_artist(arrow)


def _draw_node(axes: Axes, lines: list[str], centre: Points, half: Points) -> None:
    (x, y), (left, top), (width, height) = centre, centre - half, 2 * half
    style = "round,pad=0,rounding_size=4"
    axes.add_artist(
        FancyBboxPatch((left, top), width, height, style, fc=_FILL, ec="#7a8794", zorder=2)
    )
    text = "\n".join(map(figure_label, lines))
    axes.text(x, y, text, ha="center", va="center", fontproperties=_FONT, usetex=False)


def place(
    nodes: Collection[str], directed: Collection[Pair], undirected: Collection[Pair], aspect: float
) -> dict[str, Points]:
    """Lay out each connected part, and shelve the parts. ``aspect`` is a cell's width to height."""
    graph = nx.Graph()
    graph.add_nodes_from(sorted(nodes))
    graph.add_edges_from(sorted([*directed, *undirected]))
    parts = sorted(map(sorted, nx.connected_components(graph)), key=lambda part: (-len(part), part))
    layouts = [_place_part(part, graph, directed) for part in parts]
    sizes = [layout.max(axis=0) + 1 for layout in layouts]
    area = sum(width * height for width, height in sizes)
    limit = max(math.sqrt(1.4 * area / aspect), *(width for width, _ in sizes))
    # The depth to which each half-column of the page is taken.
    skyline = np.zeros(math.ceil(2 * limit))
    positions: dict[str, Points] = {}
    for part, layout, (width, height) in zip(parts, layouts, sizes, strict=True):
        span = round(2 * width)
        tops = np.lib.stride_tricks.sliding_window_view(skyline, span).max(axis=1)
        left = int(tops.argmin())
        skyline[left : left + span] = tops[left] + height
        positions.update(zip(part, layout + np.array([left / 2, tops[left]]), strict=True))
    return positions


def _place_part(part: list[str], graph: nx.Graph, directed: Collection[Pair]) -> Points:
    if len(part) == 1:
        return np.zeros((1, 2))
    index = {name: position for position, name in enumerate(part)}
    pairs = [(b, a) if (b, a) in directed else (a, b) for a, b in graph.edges(part)]
    edges = np.array([(index[a], index[b]) for a, b in pairs])
    arrows = np.array([pair in directed for pair in pairs])
    # Springs find the overall shape; the search below mends the details.
    springs = nx.kamada_kawai_layout(nx.Graph(pairs))
    side = math.ceil(1.7 * math.sqrt(len(part)))
    wanted = (np.array([springs[name] for name in part]) + 1) * side / 2
    grid = np.array([(x + y % 2 / 2, y) for y in range(side + 1) for x in range(side + 1)])
    _, cells = linear_sum_assignment(((wanted[:, None] - grid) ** 2).sum(axis=2))
    points: Points = grid[cells]
    for _ in range(_SWEEPS if len(edges) <= 400 else 0):
        before = points.copy()
        for node in range(len(part)):
            near = grid[np.abs(grid - points[node]).max(axis=1) <= 2]
            others = np.delete(points, node, axis=0)
            free = near[~(near[:, None] == others).all(axis=2).any(axis=1)]
            points[node] = free[_costs(node, free, points, edges, arrows).argmin()]
        if (points == before).all():
            break
    return np.asarray(points - points.min(axis=0))


def _costs(
    node: int, spots: Points, points: Points, edges: NDArray[np.int_], arrows: NDArray[np.bool_]
) -> Points:
    """How untidy the picture is with the node at each spot, up to a constant."""
    own = (edges == node).any(axis=1)
    neighbours = edges[own].sum(axis=1) - node
    a, b = points[edges[~own, 0]], points[edges[~own, 1]]
    # Axes: the spot, the node's edge, another node or edge, the coordinate.
    start, end = spots[:, None, None], points[neighbours][None, :, None]
    steps = points[neighbours] - spots[:, None]
    falls = steps[..., 1] * np.where(edges[own, 0] == node, 1, -1)
    through = _hits(start, end, np.delete(points, node, axis=0)).sum(axis=(1, 2))
    through += _hits(a, b, spots[:, None]).sum(axis=1)
    crossing = (_side(start, end, a) * _side(start, end, b) < 0) & (
        _side(a, b, start) * _side(a, b, end) < 0
    )
    return np.asarray(
        (steps**2 * [1.0, 0.5]).sum(axis=(1, 2))
        + _THROUGH_LABEL * through
        + _CROSSING * crossing.sum(axis=(1, 2))
        + _NOT_DOWNWARDS * ((1 - np.sign(falls)) * arrows[own]).sum(axis=1)
    )


def _side(a: Points, b: Points, point: Points) -> Points:
    along, across = b - a, point - a
    return np.asarray(along[..., 0] * across[..., 1] - along[..., 1] * across[..., 0])


def _hits(a: Points, b: Points, centre: Points) -> NDArray[np.bool_]:
    """Whether the segment from a to b passes through the label at a point between them."""
    between = ((centre - a) * (centre - b)).sum(axis=-1) < 0
    return np.asarray(between & (np.abs(_side(a, b, centre)) < np.abs(b - a) @ _LABEL[::-1]))
