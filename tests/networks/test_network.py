import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from permbn.errors import InputError
from permbn.networks.network import BLOCK_ROWS, load_network, network_names, sample


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [("ALARM", 37, 46), ("insurance", 27, 52), ("hailfinder", 56, 66), ("child", 20, 25)],
)
def test_the_papers_networks_have_the_published_sizes(name, nodes, edges):
    network = pickle.loads(pickle.dumps(load_network(name)))
    assert network == load_network(name) != load_network("asia")
    assert network.name in network_names()
    assert (len(network.nodes), len(network.edges)) == (nodes, edges)


def test_samples_follow_every_conditional_distribution():
    frame = sample("child", 2 * BLOCK_ROWS, seed=0)
    p_values = []
    for name, variable in load_network("child").variables.items():
        assert tuple(frame[name].cat.categories) == variable.levels
        counts = frame.groupby([name, *variable.parents], observed=False).size()
        counts = counts.to_numpy().reshape(variable.table.shape)
        totals = counts.sum(axis=0)
        below = stats.binom.cdf(counts, totals, variable.table)
        above = stats.binom.sf(counts - 1, totals, variable.table)
        p_values.extend(2 * np.minimum(below, above).ravel())
    assert min(p_values) > 0.001 / len(p_values)


def test_a_smaller_sample_begins_a_larger_one_and_blocks_differ():
    large = sample("asia", BLOCK_ROWS + 50, seed=2**70)
    small = sample("asia", 50, seed=2**70)
    pd.testing.assert_frame_equal(small, large.head(50))
    assert not small.equals(large.tail(50).reset_index(drop=True))
    assert not small.equals(sample("asia", 50, seed=1))


def test_the_global_generator_is_left_as_it_was():
    np.random.seed(3)  # noqa: NPY002
    expected = np.random.normal(size=3)  # noqa: NPY002
    np.random.seed(3)  # noqa: NPY002
    first = np.random.normal()  # noqa: NPY002
    sample("asia", 5)
    assert [first, *np.random.normal(size=2)] == expected.tolist()  # noqa: NPY002


@pytest.mark.parametrize(
    ("network", "n", "cause"),
    [
        ("alram", 5, "Did you mean 'alarm'"),
        ("absent.bif", 5, "no network file"),
        (3, 5, "a name or a BIF file"),
        ("asia", 0, "at least 1"),
        ("asia", 10**9, "limit"),
    ],
)
def test_refusals(network, n, cause):
    with pytest.raises(InputError, match=cause):
        sample(network, n)
