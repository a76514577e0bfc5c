import numpy as np
import pytest

from permbn import InputError
from permbn.evaluation.random_networks import RandomNetwork


def test_the_network_follows_its_recipe():
    network = RandomNetwork(nodes=40, density=2.5, levels=4, strength=0.7, max_parents=3).build()
    assert (len(network.names), len(network.edges)) == (40, 100)
    assert set(network.dag.sizes) == {4} and max(map(len, network.parents)) == 3
    logs = np.vstack([np.log(table).reshape(-1, 4) for table in network.tables])
    assert logs.var(axis=1, ddof=1).mean() ** 0.5 == pytest.approx(0.7, rel=0.05)


def test_a_seed_stands_for_one_network():
    assert RandomNetwork(seed=1).build() == RandomNetwork(seed=1).build()
    assert RandomNetwork(seed=1).build().edges != RandomNetwork(seed=2).build().edges


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"nodes": 3, "density": 2}, "room for 3"),
        ({"levels": 100}, "Lower levels"),
        ({"nodes": 10**9}, "limits"),
        ({"strength": -1}, "strength"),
    ],
)
def test_an_impossible_recipe_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        RandomNetwork(**settings)
