import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

from permbn import Graph, InputError, as_graph
from permbn.cli.draw import command
from permbn.graphs import layout, picture

NAMES = ('a "b"', "ends in \\", r"\N \l", "<b>x</b>", "<html>", "&amp;", "年齢", "{a|b}", "$x$")


def groups(graph, kind):
    return ElementTree.fromstring(graph._repr_svg_()).findall(f".//{{*}}g[@class='{kind}']")


@pytest.mark.parametrize("span", [layout.MAX_SPAN, 0], ids=["layers", "springs"])
def test_at_hailfinders_size_every_edge_is_drawn_and_no_boxes_overlap(monkeypatch, span):
    monkeypatch.setattr(layout, "MAX_SPAN", span)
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


def places(svg):
    nodes = ElementTree.fromstring(svg).iterfind(".//{*}g[@class='node']/{*}text")
    return {text.text: float(text.get("y")) for text in nodes}


def drawn(folder, graph, **view):
    graph.draw(folder / "g.svg", **view)
    svg = (folder / "g.svg").read_text()
    edges = re.findall(r'id="e(\d+)&#45;(\d+)"', svg)
    return "".join(sorted(places(svg))), {
        graph.nodes[int(a)] + graph.nodes[int(b)] for a, b in edges
    }


@pytest.mark.parametrize("span", [layout.MAX_SPAN, -1], ids=["layers", "springs"])
@pytest.mark.parametrize(
    "order",
    [
        {"settings": {"knowledge": {"tiers": [["f", "e"], ["d"], ["a", "b", "c"]]}}},
        {"lags": {"e": ("a", 2), "f": ("b", 2), "d": ("a", 1)}},
    ],
    ids=["tiers", "lags"],
)
def test_each_tier_lies_above_the_next_even_with_no_edge_between(monkeypatch, span, order):
    monkeypatch.setattr(layout, "MAX_SPAN", span)
    y = places(replace(as_graph("e -> f; a -> b -- c; d"), **order)._repr_svg_())
    assert max(y["e"], y["f"]) < y["d"] < min(y["a"], y["b"], y["c"])


def test_a_part_of_the_graph(tmp_path):
    graph = replace(
        as_graph("a -> b -> c -> d; e"),
        edge_probabilities={(*"ab",): 0.6, (*"bc",): 0.9, (*"cd",): 1.0, (*"de",): 0.1},
        strengths={(*"ab",): -0.5, (*"bc",): 0.1, (*"cd",): 0.3},
    )
    assert drawn(tmp_path, graph, threshold=0.9) == ("abcde", {"bc", "cd"})
    assert drawn(tmp_path, graph, threshold=0.1)[1] == {"ab", "bc", "cd", "de"}
    assert drawn(tmp_path, graph, min_strength=0.3)[1] == {"ab", "cd"}
    assert drawn(tmp_path, graph, around="a") == ("ab", {"ab"})
    assert drawn(tmp_path, graph, around=["b", "e"]) == ("abce", {"ab", "bc"})
    assert drawn(tmp_path, graph, around="a", threshold=0.9) == ("a", set())


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"threshold": 0.5}, "no probabilities"),
        ({"threshold": 80}, "from 0 to 1"),
        ({"min_strength": 0.1}, "no strengths"),
        ({"around": "c"}, "Unknown column 'c'"),
        ({"groups": {"x": "a", "y": "a,b"}}, "'a' is in two groups"),
    ],
)
def test_a_view_that_cannot_be_drawn_is_refused(tmp_path, view, message):
    with pytest.raises(InputError, match=message):
        as_graph("a -> b").draw(tmp_path / "g.svg", **view)


def test_names_may_be_patterns_and_ranges(tmp_path):
    graph = Graph(nodes=["Q1", "Q10", "Q2", "Q3", "z"])
    assert drawn(tmp_path, graph, around="Q1*")[0] == "Q1Q10"
    assert drawn(tmp_path, graph, around="Q2:Q10")[0] == "Q10Q2Q3"
    assert (
        drawn(tmp_path, replace(graph, column_order=("Q2", "z", "Q10")), around="Q2:Q10")[0]
        == "Q10Q2z"
    )


def test_each_mark_has_its_shape_at_its_own_end():
    for text, shapes in {
        "a o-> b": "ellipse polygon",
        "b --o a": "ellipse",
        "a <-> b": "polygon polygon",
    }.items():
        graph = as_graph(text)
        (edge,), y = groups(graph, "edge"), places(graph._repr_svg_())
        assert sorted(own.tag.split("}")[1] for own in edge[1:]) == shapes.split()
        for circle in edge.iterfind("{*}ellipse"):
            assert min(y, key=lambda name: abs(y[name] - float(circle.get("cy")))) == "a"


@pytest.mark.parametrize("name", ["g.svg", "g.png", "g.pdf"])
def test_the_command_replaces_its_own_picture_and_no_other_file(tmp_path, name):
    path = tmp_path / name
    words = ["a -> b -> c", str(path), "--group", "<i>&=a,b", "--title", "<u>"]
    assert [CliRunner().invoke(command, words).exit_code for _ in "ab"] == [0, 0]
    if name == "g.svg":
        texts = {own.strip() for own in ElementTree.parse(path).getroot().itertext()}
        assert {"<i>&", "<u>"} <= texts
        assert path.read_text().count('<path fill="#99ddff"') == 2
    path.write_text("mine")
    assert "would be overwritten" in str(CliRunner().invoke(command, words).exception)


@pytest.mark.parametrize("span", [layout.MAX_SPAN, -1], ids=["layers", "springs"])
def test_bands_are_equally_wide_with_their_titles_left_of_every_edge(monkeypatch, span):
    monkeypatch.setattr(layout, "MAX_SPAN", span)
    tiers = {"knowledge": {"tiers": [["a"], ["b", "c"], ["d"]]}}
    graph = replace(as_graph("a -> b -> d <- a -> c -> d; e"), settings=tiers)

    def xs(element, key):
        return {*map(float, re.findall(r"([-\d.]+),", element.get(key)))}

    bands = groups(graph, "cluster")
    assert (
        len(bands) == 3
        and len({(*sorted(xs(b.find("{*}polygon"), "points")),) for b in bands}) == 1
    )
    leftmost = min(min(xs(edge.find("{*}path"), "d")) for edge in groups(graph, "edge"))
    assert all(float(band.find("{*}text").get("x")) + 25 < leftmost for band in bands)
    assert "In no tier: e." in graph._repr_svg_()
