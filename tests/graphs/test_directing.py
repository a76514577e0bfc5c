import networkx as nx
import numpy as np

from permbn import Graph
from permbn.graphs.equivalence import equivalence_class

NODES = tuple("abcdefg")


def random_pairs(rng):
    order = rng.permutation(NODES).tolist()
    return [(order[a], order[b]) for a, b in np.argwhere(np.triu(rng.random((7, 7)) < 0.45, 1))]


def test_the_dag_of_an_equivalence_class_is_in_it():
    rng = np.random.default_rng(0)
    for _ in range(200):
        pattern = equivalence_class(NODES, frozenset(random_pairs(rng)))
        dag = pattern.to_dag()
        assert not dag.undirected and equivalence_class(NODES, dag.directed) == pattern


def test_any_marks_give_a_dag_that_keeps_the_arrows_unless_they_are_cyclic():
    rng, cyclic = np.random.default_rng(0), 0
    for _ in range(200):
        marks = {pair[:: rng.choice([-1, 1])]: rng.random() < 0.7 for pair in random_pairs(rng)}
        arrows = {pair for pair in marks if marks[pair]}
        graph = Graph(nodes=NODES, directed=arrows, undirected=marks.keys() - arrows)
        dag = graph.to_dag()
        assert dag.skeleton == graph.skeleton and nx.is_directed_acyclic_graph(dag.to_networkx())
        acyclic = nx.is_directed_acyclic_graph(nx.DiGraph(list(arrows)))
        assert (arrows <= dag.directed) == acyclic
        cyclic += not acyclic
    assert cyclic
