import numpy as np

from permbn import Graph, Network
from permbn.evaluation.promises import tally_promises


def test_pairs_are_binned_once_copies_are_merged():
    # b copies a, c depends on a, and d stands alone.
    even, noisy = np.array([0.5, 0.5]), np.array([[0.8, 0.2], [0.2, 0.8]])
    truth = Network(
        tuple("abcd"), (("0", "1"),) * 4, ((), (0,), (0,), ()), (even, np.eye(2), noisy, even)
    )
    promises = {("a", "b"): 1.0, ("b", "c"): 0.9, ("a", "c"): 0.05, ("c", "d"): 0.95}
    assert tally_promises(Graph(nodes=truth.names, edge_probabilities=promises), truth) == {
        "pairs": [1, 0, 0, 0, 0, 0, 0, 0, 1, 1],
        "promised": [0, 0, 0, 0, 0, 0, 0, 0, 0.9, 0.95],
        "confirmed": [0, 0, 0, 0, 0, 0, 0, 0, 1, 0],
    }
