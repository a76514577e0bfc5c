"""Data sets drawn from a network whose graph is then known."""

from collections.abc import Container
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Dataset
from permbn.networks.network import Network
from permbn.networks.sampling import draw_codes
from permbn.numerics.arrays import Codes
from permbn.numerics.seeds import derive_seed

#: The least and the largest size of a weight in `gaussian_sample`.
WEIGHTS = (0.1, 1.0)


@lru_cache(maxsize=1)
def collection(
    network: Network, n: int, datasets: int, collapse: float, seed: int
) -> tuple[Dataset, ...]:
    """Disjoint samples. In each, a variable of 3 or more levels collapses with that probability."""
    parts = np.split(draw_codes(network, n * datasets, seed), datasets, axis=1)
    shape = (datasets, len(network.names))
    chosen = np.random.default_rng(derive_seed(seed, "collapse")).random(shape) < collapse
    chosen &= np.array(network.dag.sizes) > 2
    return tuple(
        encode(network, part, set(np.array(network.names)[mask]))
        for part, mask in zip(parts, chosen, strict=True)
    )


def encode(network: Network, codes: Codes, collapsed: Container[str] = ()) -> Dataset:
    """A data set, with levels (0, 1), (2, 3), ... merged in the ``collapsed`` variables."""
    columns, levels = [], []
    for node in sorted(network.dag.nodes, key=network.names.__getitem__):
        width = 2 if network.names[node] in collapsed else 1
        labels = network.levels[node][::width]
        levels.append(tuple(sorted(labels)))
        columns.append(np.array([*map(levels[-1].index, labels)], np.int16)[codes[node] // width])
    return Dataset(tuple(sorted(network.names)), tuple(levels), np.stack(columns))


def gaussian_sample(network: Network, n: int, seed: int) -> pd.DataFrame:
    """Rows from a linear Gaussian model on the network's graph, with random weights."""
    weights, names = np.random.default_rng(derive_seed(seed, "weights")), network.names
    columns: dict[str, Any] = {}
    for node in reversed(network.dag.children_first()):
        column = np.random.default_rng(derive_seed(seed, "noise", names[node])).standard_normal(n)
        for parent in network.parents[node]:
            column += weights.choice([-1, 1]) * weights.uniform(*WEIGHTS) * columns[names[parent]]
        columns[names[node]] = column
    return pd.DataFrame(columns)
