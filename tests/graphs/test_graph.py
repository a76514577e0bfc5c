import pickle
from dataclasses import replace

import numpy as np
import pytest

import permbn
from permbn import Graph, InputError


@pytest.mark.parametrize("pair", [("b", "a"), ["a", "b"], {"a", "b"}, np.array(["b", "a"])])
@pytest.mark.parametrize("container", [list, tuple, iter])
def test_any_spelling_of_a_pair_is_the_same_edge(pair, container):
    graph = Graph(nodes=["a", "b"], undirected=container([pair]), p_values={("b", "a"): 0.01})
    assert graph == Graph(nodes=("a", "b"), undirected={("a", "b")}, p_values={("a", "b"): 0.01})
    assert pair in graph.undirected and pair in graph.skeleton and graph.p_values[pair] == 0.01
    assert permbn.compare(graph, Graph(nodes="ab", directed=[["a", "b"]])).shd == 0


def test_evidence_is_found_under_every_arrow_and_survives_a_pickle():
    learned = permbn.pc(permbn.sample("asia", 2000))
    graph = pickle.loads(pickle.dumps(learned))
    assert graph == learned and any(a > b for a, b in graph.directed)
    for a, b in graph.directed:
        assert graph.p_values[a, b] == graph.p_values[b, a] <= 0.05
        assert [a, b] in graph.directed and [b, a] not in graph.directed
    assert all(graph.separating_sets[b, a] == z for (a, b), z in graph.separating_sets.items())


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ({"directed": [{"a", "b"}]}, "needs an order"),
        ({"directed": ("a", "b")}, "a pair of names"),
        ({"undirected": [("a", "c")]}, "Unknown node 'c'"),
        ({"undirected": [("a", "a")]}, "to itself"),
    ],
)
def test_a_malformed_edge_is_refused(edges, message):
    with pytest.raises(InputError, match=message):
        Graph(nodes=("a", "b"), **edges)


def test_what_is_no_pair_is_in_no_mapping():
    graph = permbn.pc(permbn.sample("asia", 200))
    for mapping in (graph.p_values, graph.separating_sets):
        assert "asia" not in mapping and mapping.get("asia") is None
        with pytest.raises(KeyError):
            mapping["asia"]


def test_an_arrow_directs_an_edge_that_is_also_listed_as_undirected():
    line = Graph(nodes=("a", "b", "c"), undirected=[("a", "b"), ("b", "c")])
    graph = replace(line, directed=[("b", "a")])
    assert (graph.directed, graph.undirected) == ({("b", "a")}, {("b", "c")})


def test_nodes_count_once_and_if_none_is_listed_come_from_the_edges():
    assert Graph(nodes=["b", "a", "b"]).nodes == ("b", "a")
    assert Graph(nodes=(), directed=[("c", "a")], undirected=[("b", "a")]).nodes == ("a", "b", "c")
