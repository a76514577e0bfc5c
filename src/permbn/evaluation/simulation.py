"""The data that tasks run on, encoded straight from pgmpy's blocks."""

from collections.abc import Container
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from permbn.data.dataset import Dataset
from permbn.networks.network import BLOCK_ROWS, Network, sample_block

# The tasks of a batch cut their data sets from the same few blocks.
_block = lru_cache(maxsize=4)(sample_block)


def draw_codes(network: Network, n: int, seed: int) -> NDArray[np.int16]:
    """The rows of ``permbn.sample(network, n, seed=seed)``, as ``codes[node, row]``."""
    return np.hstack([_block(network, seed, start) for start in range(0, n, BLOCK_ROWS)])[:, :n]


def encode(network: Network, codes: NDArray[np.int16], collapsed: Container[str] = ()) -> Dataset:
    """A data set, with levels (0, 1), (2, 3), ... merged in the ``collapsed`` variables."""
    columns, levels = {}, {}
    for (name, variable), column in zip(network.variables.items(), codes, strict=True):
        width = 2 if name in collapsed else 1
        labels = variable.levels[::width]
        levels[name] = tuple(sorted(labels))
        ranks = np.array([levels[name].index(label) for label in labels], np.int16)
        columns[name] = ranks[column // width]
    names = tuple(sorted(columns))
    return Dataset(
        names, tuple(map(levels.__getitem__, names)), np.stack([columns[n] for n in names])
    )
