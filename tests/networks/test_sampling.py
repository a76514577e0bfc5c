import numpy as np
import pandas as pd
import pytest
from scipy import stats

from permbn.errors import InputError
from permbn.networks.network import Network
from permbn.networks.sampling import BLOCK_ROWS, sample


def test_samples_follow_every_conditional_distribution():
    frame = sample("child", 2 * BLOCK_ROWS, seed=0)
    p_values = []
    network = Network.load("child")
    for node, (name, table) in enumerate(zip(network.names, network.tables, strict=True)):
        assert tuple(frame[name].cat.categories) == network.levels[node]
        family = [network.names[member] for member in network.dag.family(node)]
        counts = frame.groupby(family, observed=False).size().to_numpy().reshape(table.shape)
        totals = counts.sum(axis=-1, keepdims=True)
        below = stats.binom.cdf(counts, totals, table)
        above = stats.binom.sf(counts - 1, totals, table)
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
        ("absent.bif", 5, "no graph or network file"),
        (3, 5, "a name or a file"),
        ("asia", 0, "at least 1"),
        ("asia", 10**9, "limit"),
    ],
)
def test_refusals(network, n, cause):
    with pytest.raises(InputError, match=cause):
        sample(network, n)
