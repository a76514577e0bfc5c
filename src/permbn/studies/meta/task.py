"""One search on a collection of data sets that share a structure."""

from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Dataset
from permbn.evaluation.simulation import draw_codes, encode
from permbn.independence.base import CITest
from permbn.networks.network import Network
from permbn.seeds import derive_seed
from permbn.studies.measuring import score_search

WEIGHTS = (0.1, 1.0)


def search(
    network: Network, n: int, datasets: int, collapse: float, seed: int, **options: Any
) -> list[dict[str, Any]]:
    data = list(collection(network, n, datasets, collapse, seed))
    return score_search(data, network, seed=derive_seed(seed, n), **options)


def search_mixed(
    network: Network, n: int, tests: dict[str, CITest], seed: int, **options: Any
) -> list[dict[str, Any]]:
    """Search a "discrete" data set, a "continuous" one, or both: those that ``tests`` names."""
    data = [
        gaussian_sample(network, n, seed)
        if kind == "continuous"
        else encode(network, draw_codes(network, n, seed))
        for kind in tests
    ]
    return score_search(data, network, test=[*tests.values()], seed=derive_seed(seed, n), **options)


@lru_cache(maxsize=1)
def collection(
    network: Network, n: int, datasets: int, collapse: float, seed: int
) -> tuple[Dataset, ...]:
    """Disjoint samples. In each, a variable of 3 or more levels collapses with that probability."""
    parts = np.split(draw_codes(network, n * datasets, seed), datasets, axis=1)
    shape = (datasets, len(network.nodes))
    chosen = np.random.default_rng(derive_seed(seed, "collapse")).random(shape) < collapse
    chosen &= [len(variable.levels) > 2 for variable in network.variables.values()]
    return tuple(
        encode(network, part, set(np.array(network.nodes)[mask]))
        for part, mask in zip(parts, chosen, strict=True)
    )


def gaussian_sample(network: Network, n: int, seed: int) -> pd.DataFrame:
    """Rows from a linear Gaussian model on the network's graph, with random weights."""
    weights = np.random.default_rng(derive_seed(seed, "weights"))
    parents = {name: variable.parents for name, variable in network.variables.items()}
    columns: dict[str, Any] = {}
    for name in TopologicalSorter(parents).static_order():
        column = np.random.default_rng(derive_seed(seed, "noise", name)).standard_normal(n)
        for parent in parents[name]:
            column += weights.choice([-1, 1]) * weights.uniform(*WEIGHTS) * columns[parent]
        columns[name] = column
    return pd.DataFrame(columns)
