import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from permbn import Graph, InputError, as_graph
from permbn.graphs import picture

NAMES = ('a "b"', "ends in \\", r"\N \l", "<b>x</b>", "<html>", "&amp;", "年齢", "{a|b}", "$x$")


def groups(graph, kind):
    return ElementTree.fromstring(graph._repr_svg_()).findall(f".//{{*}}g[@class='{kind}']")


@pytest.mark.parametrize("span", [picture.MAX_SPAN, 0], ids=["layers", "springs"])
def test_at_hailfinders_size_every_edge_is_drawn_and_no_boxes_overlap(monkeypatch, span):
    monkeypatch.setattr(picture, "MAX_SPAN", span)
    graph = as_graph("hailfinder")
    outlines = (node.find("{*}path").get("d") for node in groups(graph, "node"))
    points = [np.array(re.findall(r"([-\d.]+),([-\d.]+)", own), float) for own in outlines]
    assert (len(points), len(groups(graph, "edge"))) == (56, 66)
    for a, b in combinations(points, 2):
        assert (a.max(axis=0) < b.min(axis=0)).any() or (b.max(axis=0) < a.min(axis=0)).any()


def test_names_stay_text_and_nodes_without_edges_are_drawn():
    graph = Graph(nodes=NAMES, undirected=[NAMES[:2]], directed=[NAMES[1:3]])
    assert {node.find("{*}text").text for node in groups(graph, "node")} == set(NAMES)
    heads = sorted(len(edge.findall("{*}polygon")) for edge in groups(graph, "edge"))
    assert heads == [0, 1]


def test_every_edge_has_its_probability():
    chances = {("a", "b"): 0.61, ("c", "d"): 0.72, ("a", "d"): 0.33}
    graph = Graph(nodes="abcde", undirected=[("a", "b"), ("c", "d")], edge_probabilities=chances)
    labels = ("".join(edge.itertext()) for edge in groups(graph, "edge"))
    assert sorted(re.search(r"\d+%", label)[0] for label in labels) == ["33%", "61%", "72%"]


def test_a_png_has_real_letters_and_nothing_is_printed(tmp_path, capfd):
    for name in "il":
        Graph(nodes=[name * 5]).draw(tmp_path / f"{name}.png")
    assert not np.array_equal(imread(tmp_path / "i.png"), imread(tmp_path / "l.png"))
    Graph(nodes="a").draw(tmp_path / "g.PDF")
    assert (tmp_path / "g.PDF").read_bytes().startswith(b"%PDF")
    assert capfd.readouterr().err == ""


def test_a_graph_too_large_to_read_is_refused_but_has_a_page(tmp_path):
    graph = Graph(nodes=tuple(map(str, range(picture.MAX_NODES + 1))))
    with pytest.raises(InputError, match=f"at most {picture.MAX_NODES} nodes"):
        graph.draw(tmp_path / "g.svg")
    assert graph._repr_svg_() is None
    graph.report(tmp_path / "g.html")
    assert "too large to draw" in (tmp_path / "g.html").read_text()


@pytest.mark.parametrize("method", ["save", "draw", "report"])
def test_a_wrong_suffix_or_folder_is_named(tmp_path, method):
    write = getattr(as_graph("a -> b"), method)
    with pytest.raises(InputError, match="must end in"):
        write(tmp_path / "g.xlsx")
    with pytest.raises(InputError, match="no folder"):
        write(tmp_path / "absent" / {"save": "g.json", "draw": "g.svg", "report": "g.html"}[method])
