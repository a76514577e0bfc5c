"""A learner of your own: the tree of Chow and Liu (1968). learner/tree.yaml names it."""

from dataclasses import dataclass
from itertools import combinations

import networkx as nx
from sklearn.metrics import mutual_info_score

import permbn


@dataclass(frozen=True, kw_only=True)
class ChowLiu(permbn.Learner):
    """The forest that keeps the most mutual information, with no edge under ``threshold`` nats."""

    threshold: float = 0.01

    def learn(self, data: permbn.Dataset, knowledge: permbn.Knowledge, seed: int) -> permbn.Graph:
        pairs = nx.Graph()
        for (a, x), (b, y) in combinations(zip(data.names, data.codes, strict=True), 2):
            filled = (x >= 0) & (y >= 0)
            if filled.any() and (nats := mutual_info_score(x[filled], y[filled])) > self.threshold:
                pairs.add_edge(a, b, weight=nats)
        return permbn.Graph(nodes=data.names, undirected=nx.maximum_spanning_tree(pairs).edges)
