from dataclasses import replace

import networkx as nx
import pytest
from pygraphviz import AGraph

from permbn.errors import InputError
from permbn.graphs.export import edge_table, separation_table
from permbn.graphs.graph import Graph

NAMES = ("(0, 1]", "<b>&amp;", 'a "b"', "alone", "my var", "node", "é\\n")
GRAPH = Graph(
    nodes=NAMES,
    directed=frozenset({("my var", "(0, 1]"), ("node", "é\\n")}),
    undirected=frozenset({("<b>&amp;", 'a "b"')}),
    p_values={("(0, 1]", "my var"): 0.01, ("<b>&amp;", 'a "b"'): 0.02, ("node", "é\\n"): None},
)


def test_dot_reads_back_the_same(tmp_path):
    GRAPH.save(tmp_path / "g.dot")
    dot = AGraph(str(tmp_path / "g.dot"))
    edges = {tuple(edge): edge.attr["dir"] or None for edge in dot.edges()}
    assert tuple(dot.nodes()) == NAMES
    assert edges == dict.fromkeys(GRAPH.directed) | dict.fromkeys(GRAPH.undirected, "none")


@pytest.mark.parametrize("name", ["ends in \\", 'a\\"b', "\x1b"])
def test_a_name_that_dot_cannot_hold_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="DOT cannot hold"):
        Graph(nodes=(name,)).save(tmp_path / "g.dot")
    assert not list(tmp_path.iterdir())


def test_graphml_reads_back_the_same(tmp_path):
    GRAPH.save(tmp_path / "g.graphml")
    read = nx.read_graphml(tmp_path / "g.graphml")
    assert tuple(read) == NAMES
    assert set(read.edges) == set(GRAPH.to_networkx().edges)
    assert read.edges["my var", "(0, 1]"] == {"type": "directed", "p_value": 0.01}
    assert read.edges['a "b"', "<b>&amp;"] == {"type": "undirected", "p_value": 0.02}


def test_frequencies_follow_the_direction_of_the_edge():
    shares = {"frequency": 0.9, "forward": 0.1, "backward": 0.7, "undirected": 0.1}
    table = edge_table(replace(GRAPH, bootstrap=({"from": "(0, 1]", "to": "my var", **shares},)))
    rows = table.set_index("from")[["frequency", "forward", "backward"]]
    assert rows.loc["my var"].tolist() == [0.9, 0.7, 0.1]
    assert rows.loc["node"].tolist() == [0, 0, 0]


def test_the_separations_tell_independent_from_undecidable():
    graph = Graph(
        nodes=tuple("abcd"),
        separating_sets={("a", "b"): ("c", "d"), ("a", "c"): ("d",)},
        undecidable=frozenset({("a", "c"), ("a", "d")}),
        untested=frozenset({("a", "d")}),
    )
    assert separation_table(graph).to_numpy().tolist() == [
        ["a", "b", "independent", "c", "d"],
        ["a", "c", "undecidable", "d", ""],
        ["a", "d", "untested", "", ""],
    ]


@pytest.mark.parametrize("edges", [[], [("b", "a")]])
def test_an_edge_list_keeps_the_nodes_without_edges(tmp_path, edges):
    graph = Graph(nodes=("=c", "a", "b"), directed=edges)
    graph.save(tmp_path / "g.csv")
    assert Graph.load(tmp_path / "g.csv") == graph
