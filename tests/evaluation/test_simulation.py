import numpy as np
from scipy import stats

import permbn
from permbn.data.dataset import Dataset
from permbn.evaluation.simulation import collection, encode, gaussian_sample
from permbn.networks.network import Network
from permbn.networks.sampling import draw_codes


def test_encoding_equals_the_public_sample():
    network = Network.load("child")
    ours = encode(network, draw_codes(network, 40, seed=5))
    public = Dataset.from_frame(permbn.sample("child", 40, seed=5))
    assert (ours.names, ours.levels) == (public.names, public.levels)
    np.testing.assert_array_equal(ours.codes, public.codes)


def test_a_collection_cuts_one_sample_and_collapses_neighbouring_levels():
    network = Network.load("child")
    frame = permbn.sample(network, 3 * 30, seed=1)
    for index, data in enumerate(collection(network, 30, 3, 1.0, 1)):
        for name, levels, codes in zip(data.names, data.levels, data.codes, strict=True):
            column = frame[name].array[30 * index : 30 * (index + 1)]
            merged = column.codes // 2 * 2 if len(column.categories) > 2 else column.codes
            assert [levels[code] for code in codes] == column.categories[merged].tolist()


def test_variables_collapse_at_the_stated_rate_whatever_the_collections_size():
    network = Network.load("child")
    many = collection(network, 1, 200, 0.1, 1)
    full = np.array([network.dag.sizes[network.names.index(name)] for name in many[0].names])
    collapsed = np.array([[*map(len, data.levels)] for data in many]) < full
    assert not collapsed[:, full == 2].any()
    assert stats.binomtest(collapsed.sum(), collapsed[:, full > 2].size, 0.1).pvalue > 0.001
    few = collection(network, 1, 5, 0.1, 1)
    assert [data.levels for data in few] == [data.levels for data in many[:5]]


def test_the_gaussian_model_has_the_networks_graph():
    frame = gaussian_sample(Network.load("cancer"), 20_000, seed=0)
    assert permbn.compare(permbn.pc(frame, test="FisherZ", alpha=0.001), "cancer").shd == 0
