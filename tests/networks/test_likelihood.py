import numpy as np
import pandas as pd
import pytest
from enumeration import all_pairs, forward_sample, joint, margin, random_network, star, with_gaps

from permbn.errors import InputError
from permbn.networks import elimination
from permbn.networks.network import Network


@pytest.mark.parametrize("route", [{}, {"quick_cells": lambda _: 6}, {"TINY": np.inf}])
@pytest.mark.parametrize("seed", range(2))
def test_likelihoods_and_expected_counts_equal_enumeration(seed, route, monkeypatch):
    for name, value in route.items():
        monkeypatch.setattr(elimination, name, value)
    network = random_network(seed, zeros=seed % 2)
    frame = with_gaps(forward_sample(network, 30, seed), 0.3)
    joints = [joint(network, row) for row in frame.to_dict("records")]
    assert network.log_likelihood(frame) == pytest.approx(np.log([each.sum() for each in joints]))

    weights = np.arange(1.0, 31)
    codes = np.array([column.cat.codes for _, column in frame.items()], np.int16)
    counts, total = elimination.Engine(network.dag, network.tables).expected_counts(codes, weights)
    assert total == pytest.approx(weights @ network.log_likelihood(frame))
    expected = sum(w * each / each.sum() for w, each in zip(weights, joints, strict=True))
    for node, found in enumerate(counts):
        assert found == pytest.approx(margin(expected, network.dag.family(node)))


def test_a_wide_row_does_not_underflow():
    network = star(1000)
    frame = pd.DataFrame([[None, *"a" * 500, *"b" * 500]], columns=network.names)
    assert network.log_likelihood(frame) == pytest.approx([500 * np.log(0.09)])


def test_an_unseen_level_counts_as_missing_and_an_impossible_row_as_zero():
    asia = Network.load("asia")
    rows = [{"smoke": "yes", "xray": "blurred"}, {"lung": "yes", "either": "no"}]
    frame = pd.DataFrame(rows, columns=[*asia.names, "other"])
    with pytest.warns(UserWarning, match="of 'xray', such as 'blurred'"):
        assert asia.log_likelihood(frame) == pytest.approx([np.log(0.5), -np.inf])
    with pytest.raises(InputError, match="Unknown column 'tub'"):
        asia.log_likelihood(frame.drop(columns="tub"))


def test_a_row_too_large_to_sum_out_is_refused():
    network = all_pairs(16)
    with pytest.raises(InputError, match="16 unknown values is too large"):
        network.log_likelihood(pd.DataFrame([[None] * 16 + ["a"] * 120], columns=network.names))
