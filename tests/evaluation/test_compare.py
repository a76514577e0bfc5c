import math

import networkx as nx
import pytest

import permbn
from permbn.evaluation.compare import count_arrows


def graph(nodes, directed=(), undirected=()):
    edges = (frozenset(map(tuple, pairs)) for pairs in (directed, undirected))
    return permbn.Graph(nodes=tuple(nodes), directed=next(edges), undirected=next(edges))


def test_equivalent_graphs_are_at_distance_zero():
    assert permbn.compare(graph("ab", ["ab"]), nx.DiGraph(["ba"])).shd == 0
    assert permbn.compare(graph("abcd", ["ab"], ["cd"]), nx.DiGraph(["ba", "cd"])).shd == 0


def test_each_kind_of_error_is_counted():
    truth = nx.DiGraph(["ac", "bc", "cd", "de"])
    result = permbn.compare(graph("abcde", undirected=["ac", "bc", "ab"]), truth)
    assert (result.extra, result.missing, result.errors, result.shd) == (1, 2, 3, 5)
    assert (result.precision, result.recall) == (2 / 3, 1 / 2)


def test_the_empty_graph_misses_every_edge():
    result = permbn.compare(graph(["HR"]), "alarm")
    assert (result.errors, result.recall) == (46, 0) and math.isnan(result.precision)


def test_conversions_keep_every_mark():
    ours = graph("abcdef", ["ac", "bc"], ["de"])
    assert set(ours.to_networkx().edges) == set(map(tuple, ["ac", "bc", "de", "ed"]))
    assert set(ours.to_pgmpy().directed_edges) == ours.directed
    assert permbn.compare(ours.to_networkx(), ours).shd == 0
    assert permbn.compare(ours.to_pgmpy(), ours).shd == 0


def test_a_node_that_the_truth_lacks_is_an_error():
    with pytest.raises(permbn.InputError, match="Did you mean 'HR'"):
        permbn.compare(graph(["hr"]), "alarm")


def test_an_edge_at_a_copy_counts_as_one_at_its_original():
    truth = permbn.Network.load("hailfinder")
    moved = {
        ("ScnRelPlFcst", b) if (a, b) == ("Scenario", "WindAloft") else (a, b)
        for a, b in truth.edges
    }
    score = permbn.compare(permbn.Graph(nodes=truth.names, directed=moved), "hailfinder")
    assert (score.errors, score.errors_up_to_copies) == (2, 0)


@pytest.mark.parametrize(("name", "copies"), [("hailfinder", 3), ("win95pts", 3), ("alarm", 0)])
def test_edges_to_copies_are_not_counted(name, copies):
    score = permbn.compare(permbn.Graph(nodes=()), name)
    assert score.errors_up_to_copies == score.errors - copies


def test_arrows_are_counted_in_the_equivalence_classes():
    # The truth's class directs all but e -> a, and ours has a false collider at a.
    counts = count_arrows("e -> a <- c; b -> d; f -> d", "e -> a -> c <- b; c -> d; f -> d; b -> d")
    assert counts == {"arrows": 4, "true_arrows": 5, "right_arrows": 2}


def test_marks_are_compared_with_what_the_observed_nodes_can_show():
    truth = "a -> x\nu -> x\nu -> y\nb -> y\ny -> z"
    # The truth's marks are a o-> x <-> y <-o b, and y -> z.
    graph = "a o-> x\nx -> y\nb o-> y\ny <-> z\na o-o b"
    score = permbn.compare(graph, truth)
    assert (score.extra, score.missing, score.shd, score.wrong_marks) == (1, 0, 3, 4)
    assert score.false_arrowheads == 1
    assert (score.hidden_named, score.hidden_true, score.hidden_right) == (1, 1, 0)
    assert permbn.compare(graph, "a o-> x\nx <-> y\nb o-> y\ny -> z") == score
    assert permbn.compare("a -- x", truth).wrong_marks is None
    assert permbn.compare("a -- x", truth, hidden=True).wrong_marks == 0
