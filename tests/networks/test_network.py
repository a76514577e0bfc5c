import pickle

import numpy as np
import pytest
from enumeration import rebuilt

from permbn.errors import InputError
from permbn.networks.files.finding import network_names
from permbn.networks.network import Network


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [("ALARM", 37, 46), ("insurance", 27, 52), ("hailfinder", 56, 66), ("child", 20, 25)],
)
def test_the_papers_networks_have_the_published_sizes(name, nodes, edges):
    network = pickle.loads(pickle.dumps(Network.load(name)))
    assert network == Network.load(name) != Network.load("asia")
    assert network.name in network_names()
    assert (len(network.names), len(network.edges)) == (nodes, edges)


def test_equality_is_by_content_and_not_by_name():
    asia = Network.load("asia")
    assert len({asia, rebuilt(asia, name="other")}) == 1
    assert asia != rebuilt(asia, tables=(asia.tables[0][::-1], *asia.tables[1:]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"names": ("a", "a")}, "a name of its own"),
        ({"levels": (("x", "x"), ("u", "v"))}, "'a' must have levels"),
        ({"parents": ((), (2,))}, "parents of node 'b'"),
        ({"parents": ((1,), (0,))}, "cycle"),
        ({"parents": ((), ())}, "'b' has shape"),
        ({"tables": (np.ones(2), np.eye(2))}, "'a' must hold probabilities"),
    ],
)
def test_an_impossible_network_is_refused(change, cause):
    pair = Network(("a", "b"), (("x", "y"), ("u", "v")), ((), (0,)), (np.full(2, 0.5), np.eye(2)))
    with pytest.raises(InputError, match=cause):
        rebuilt(pair, **change)


def test_a_network_may_be_typed_with_lists_and_numbered_levels():
    network = Network(["a", "b"], [[0, 1], [0, 1]], [[], [0]], [[0.5, 0.5], [[1, 0], [0.5, 0.5]]])
    assert network.query("a", given={"b": 0})["0"] == pytest.approx(2 / 3)


def test_one_load_cannot_change_the_tables_of_the_next():
    with pytest.raises(ValueError, match="read-only"):
        Network.load("asia").tables[0][:] = 0.5
    assert Network.load("asia").query("asia")["yes"] == pytest.approx(0.01)
