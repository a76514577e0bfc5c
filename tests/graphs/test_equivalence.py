import itertools

import networkx as nx
import pytest
from twins import QuickOracle, learn_dag, learn_from_oracle, random_dag, reference

import permbn
from permbn.graphs.equivalence import equivalence_class
from permbn.networks.network import Network


def colliders(arrows):
    joined = set(map(frozenset, arrows))
    pairs = itertools.combinations(sorted(arrows), 2)
    return {(a, b, c) for (a, b), (c, d) in pairs if b == d and {a, c} not in joined}


def compelled(dag, required=()):
    """The arrows shared by all equivalent DAGs that have the ``required`` ones, by enumeration."""
    shared, wanted = set(dag.edges), colliders(dag.edges)
    for arrows in itertools.product(*((edge, edge[::-1]) for edge in dag.edges)):
        fits = set(required) <= set(arrows) and colliders(arrows) == wanted
        if fits and nx.is_directed_acyclic_graph(nx.DiGraph(list(arrows))):
            shared &= set(arrows)
    return shared


@pytest.mark.parametrize("seed", range(10))
def test_an_oracle_gives_the_enumerated_equivalence_class(seed):
    dag = random_dag(seed, nodes=6, density=0.5)
    graph = learn_dag(dag)
    assert graph.directed == compelled(dag) and not graph.conflicts
    assert equivalence_class(graph.nodes, frozenset(dag.edges)).directed == graph.directed
    known = [edge for edge in dag.edges if edge not in graph.directed][-2:]
    informed = learn_dag(dag, knowledge=permbn.Knowledge(required_arrows=known))
    assert informed.directed == compelled(dag, known)


def test_meeks_fourth_rule():
    dag = nx.DiGraph(["ab", "ac", "ad", "dc", "cb"])
    known = [("d", "c"), ("c", "b")]
    graph = learn_dag(dag, knowledge=permbn.Knowledge(required_arrows=known))
    assert graph.directed == compelled(dag, known) == {*known, ("a", "b")}


def test_an_oracle_gives_pgmpys_cpdag_of_a_real_network():
    from pgmpy.base import DAG

    dag = DAG(Network.load("alarm").edges)
    graph, expected = learn_dag(nx.DiGraph(dag.edges), oracle=QuickOracle), dag.to_pdag()
    assert graph.directed == set(expected.directed_edges)
    assert graph.undirected == {tuple(sorted(edge)) for edge in expected.undirected_edges}
    assert permbn.compare(graph, "alarm").shd == 0


def independent_pairs(*pairs):
    return lambda x, y, given: x + y in pairs and not given


def test_contradictory_colliders_leave_their_edge_undirected():
    graph = learn_from_oracle("abcd", independent_pairs("ac", "bd", "ad"))
    assert graph.directed == {("a", "b"), ("d", "c")} and graph.undirected == {("b", "c")}
    assert graph.conflicts == ("Colliders would orient b - c both ways; it stays undirected.",)


def test_colliders_that_would_close_a_cycle_are_reported():
    """Each corner of the triangle abc is a collider of the previous corner and an outsider."""
    edges = {"ab", "bc", "ac", "bx", "cy", "az"}
    needs = {"cx": "b", "ay": "c", "bz": "a"}

    def separated(x, y, given):
        return x + y not in edges and given == set(needs.get(x + y, ""))

    graph = learn_from_oracle("abcxyz", separated)
    assert graph.undirected == {("a", "b"), ("b", "c"), ("a", "c")}
    assert len(graph.conflicts) == 3 and all("cycle" in text for text in graph.conflicts)


@pytest.mark.parametrize("name", ["alarm_100.csv", "insurance_1000.csv"])
def test_learned_graphs_are_acyclic_and_do_not_depend_on_names(name):
    frame, options = reference(name), {"alpha": 0.3, "merge_copies": False}
    graph = permbn.pc(frame, **options)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(list(graph.directed)))
    mirrored = permbn.pc(frame.rename(columns=lambda column: column[::-1]), **options)
    assert {(a[::-1], b[::-1]) for a, b in mirrored.directed} == graph.directed
