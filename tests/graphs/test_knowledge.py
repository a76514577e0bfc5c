import networkx as nx
import numpy as np
import pytest
from twins import learn_dag

import permbn

CHAIN, COLLIDER = nx.DiGraph(["xy", "yz"]), nx.DiGraph(["xy", "zy"])


def learn(dag, **knowledge):
    return learn_dag(dag, knowledge=permbn.Knowledge(**knowledge))


def test_a_forbidden_edge_is_still_searched_for_its_separating_set():
    graph = learn(CHAIN, forbidden_edges=[("z", "x")])
    assert not graph.directed and graph.separating_sets["x", "z"] == ("y",)
    assert learn(COLLIDER, forbidden_edges=[("z", "x")]).directed == set(COLLIDER.edges)


def test_a_forbidden_arrow_is_not_a_forbidden_edge():
    assert learn(CHAIN, forbidden_arrows=[("x", "y")]).directed == {("y", "x")}
    assert learn(CHAIN, forbidden_edges=[("x", "y")]).skeleton == {("y", "z")}
    assert learn(CHAIN, forbidden_arrows=[("x", "y"), ("y", "x")]).skeleton == {("y", "z")}


def test_a_required_edge_stays_whatever_the_tests_say():
    graph = learn(CHAIN, required_edges=[("z", "x")])
    assert graph.p_values["x", "z"] == 1 and ("x", "z") not in graph.separating_sets
    assert ("z", "x") in learn(CHAIN, required_arrows=[("z", "x")]).directed


def test_tiers_orient_and_overrule_colliders():
    assert learn(CHAIN, tiers=[["z"], ["y"]]).directed == {("z", "y"), ("y", "x")}
    graph = learn(COLLIDER, tiers=[["y"], ["x"]])
    assert graph.directed == {("y", "x")} and "overrules" in graph.conflicts[0]


@pytest.mark.parametrize(
    "knowledge",
    [
        {"required_edges": [("x", "y")], "forbidden_edges": [("y", "x")]},
        {"required_arrows": [("x", "y")], "forbidden_arrows": [("x", "y")]},
        {"required_arrows": [("x", "y"), ("y", "x")]},
        {"required_arrows": [("x", "y"), ("y", "z"), ("z", "x")]},
        {"required_arrows": [("x", "y")], "tiers": [["y"], ["x"]]},
        {"required_arrows": [("x", "y"), ("y", "z")], "tiers": [["z"], [], ["x"]]},
        {"tiers": [["x"], ["x", "y"]]},
    ],
)
def test_contradictions_are_refused(knowledge):
    with pytest.raises(permbn.InputError, match="Contradictory"):
        permbn.Knowledge(**knowledge)


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"required_edges": [("x", "Y")]}, "Did you mean 'y'"),
        ({"required_edges": ("x", "y")}, "pairs"),
        ({"tiers": ["x", "y"]}, "lists of names"),
    ],
)
def test_malformed_knowledge_is_named(knowledge, message):
    with pytest.raises(permbn.InputError, match=message):
        learn(CHAIN, **knowledge)


def test_pairs_may_be_rows_of_an_array_and_edges_may_be_sets():
    given = permbn.Knowledge(required_arrows=np.array([["b", "a"]]), forbidden_edges=[{"c", "a"}])
    assert given == permbn.Knowledge(required_arrows=[("b", "a")], forbidden_edges=[("a", "c")])
    with pytest.raises(permbn.InputError, match="required_arrows must hold pairs"):
        permbn.Knowledge(required_arrows=[{"a", "b"}])
