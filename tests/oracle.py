"""A test that reads its answers off a known graph."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

from permbn import CIResult, CITest


@dataclass(frozen=True)
class Oracle(CITest):
    dag: nx.DiGraph

    def bind(self, data):
        def run(query, complete, alpha, seed):
            x, y, *given = (data.names[at] for at in query)
            return CIResult.from_p(nx.is_d_separator(self.dag, x, y, set(given)), alpha)

        return run

    def test_columns(self, x, y, given, alpha, rng):
        raise NotImplementedError


def random_case(seed, nodes=8):
    """A DAG, and a frame with its columns."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(list("abcdefghijkl"[:nodes])).tolist()
    dag = nx.DiGraph(np.triu(rng.random((nodes, nodes)) < 0.3, 1))
    return nx.relabel_nodes(dag, dict(enumerate(names))), pd.DataFrame(0, range(2), names)
