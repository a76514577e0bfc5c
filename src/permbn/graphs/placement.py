"""Where a picture puts the nodes: on a grid, so that no two labels can overlap.

Positions are in cells, with y growing downwards. Odd rows are shifted by half a cell, like bricks.
"""

import math
from collections.abc import Collection

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from permbn.graphs.pairs import Pair

Points = NDArray[np.float64]

# What a fault costs, in squared cells of edge length.
_THROUGH_LABEL, _CROSSING, _NOT_DOWNWARDS = 12.0, 5.0, 1.5
_LABEL = np.array([0.46, 0.3])
_SWEEPS = 6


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
