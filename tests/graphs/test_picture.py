from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from permbn.errors import InputError
from permbn.graphs.export import edge_table
from permbn.graphs.graph import Graph
from permbn.graphs.picture import MAX_NODES, draw, save
from permbn.networks.network import Network


def test_at_hailfinders_size_no_label_touches_another_or_an_edge():
    network = Network.load("hailfinder")
    graph = Graph(nodes=tuple(sorted(network.names)), directed=frozenset(network.edges))
    figure = draw(graph, edge_table(graph))
    figure.draw_without_rendering()
    (axes,) = figure.axes
    labels = [text for text in axes.texts if text.get_text() in graph.nodes]
    boxes = [label.get_window_extent() for label in labels]
    arrows = [patch for patch in axes.patches if isinstance(patch, FancyArrowPatch)]
    assert (len(labels), len(arrows)) == (56, 66)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)
    for arrow in arrows:
        shaft, *_ = arrow.get_path().transformed(axes.transData).to_polygons(closed_only=False)
        path = Path(shaft)
        assert not any(path.intersects_bbox(box, filled=False) for box in boxes)
    # Shrunk to the width of an A3 page, 16.5 inches, the type still has 7 points.
    assert min(label.get_fontsize() for label in labels) * 16.5 / max(figure.get_size_inches()) > 7


def test_names_stay_text_and_an_isolated_node_is_drawn(tmp_path):
    names = (r"$\nonsense{$", "<b>", "a_b^c", "alone")
    graph = Graph(nodes=names, undirected=frozenset({names[:2], names[1:3]}))
    save(draw(graph, edge_table(graph)), tmp_path / "g.svg")
    texts = ElementTree.parse(tmp_path / "g.svg").iterfind(".//{*}text")
    assert set(names) <= {text.text for text in texts}


def test_a_graph_too_large_to_read_is_refused():
    graph = Graph(nodes=tuple(map(str, range(MAX_NODES + 1))))
    with pytest.raises(InputError, match=f"at most {MAX_NODES} nodes"):
        draw(graph, edge_table(graph))
