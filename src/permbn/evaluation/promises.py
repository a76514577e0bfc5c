"""How often the edges that a learner gives some probability are true."""

from itertools import combinations

import numpy as np

from permbn.evaluation.compare import merge_copies
from permbn.graphs.graph import Graph
from permbn.networks.conversion import GraphLike, as_graph

#: The ends of the bins of probability. A bin includes its upper end, and the first also 0.
BINS = np.arange(11) / 10


def tally_promises(graph: Graph, truth: GraphLike) -> dict[str, list[float]]:
    """For each bin of edge probability: its ``pairs``, ``promised`` and ``confirmed`` edges.

    ``promised`` is the sum of the pairs' probabilities, and ``confirmed`` counts the true edges.
    The truth's copies are merged. A merged pair has the largest of its pairs' probabilities, so
    it is above a half just when the merged graph has its edge.
    """
    promises = dict.fromkeys(merge_copies(combinations(graph.nodes, 2), truth), 0.0)
    for pair, probability in (graph.edge_probabilities or {}).items():
        for merged in merge_copies([pair], truth):
            promises[merged] = max(promises[merged], probability)
    true, pairs = merge_copies(as_graph(truth).skeleton, truth), sorted(promises)
    promised = [promises[pair] for pair in pairs]
    bins = np.searchsorted(BINS[1:-1], promised)
    weights = {"pairs": None, "promised": promised, "confirmed": [pair in true for pair in pairs]}
    return {name: np.bincount(bins, own, len(BINS) - 1).tolist() for name, own in weights.items()}
