import networkx as nx
import pytest

from permbn import Graph, InputError, Network
from permbn.networks.conversion import as_graph
from permbn.networks.files.finding import network_path


@pytest.mark.parametrize("form", [str, network_path, Network.load])
def test_a_network_keeps_every_arrow(form):
    graph = as_graph(form("asia"))
    assert (graph.directed, graph.undirected) == (set(Network.load("asia").edges), set())


@pytest.mark.parametrize("form", [Graph.to_networkx, Graph.to_pgmpy])
def test_a_foreign_graph_comes_back_the_same(form):
    graph = Graph(nodes=tuple("abcd"), directed=[("b", "a")], undirected=[("b", "c")])
    assert as_graph(form(graph)) == graph


def test_an_undirected_networkx_graph_is_taken_and_a_multigraph_refused():
    assert as_graph(nx.Graph([("b", "a")])) == Graph(nodes=("a", "b"), undirected=[("a", "b")])
    with pytest.raises(InputError, match="not MultiDiGraph"):
        as_graph(nx.MultiDiGraph([("a", "b")]))


@pytest.mark.parametrize("text", ["dag { a -> b }", "[a][b|a]"])
def test_text_is_read_as_a_file_would_be(text):
    assert as_graph(text).directed == {("a", "b")}
