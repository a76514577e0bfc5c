"""Drawing rows from a network, parents first. pgmpy draws from a network of tables."""

import threading
import warnings
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.dataset import MAX_ROWS
from permbn.errors import InputError, require_integer
from permbn.networks.network import Network, NetworkLike
from permbn.nodes.base import Node
from permbn.nodes.number import NumberNode
from permbn.numerics.arrays import Codes
from permbn.numerics.seeds import derive_seed

#: Rows per call to pgmpy. Its draws depend on the size asked for, so the size never varies.
BLOCK_ROWS = 5_000
_GLOBAL_GENERATOR = threading.Lock()


def sample(network: NetworkLike, n: int, *, seed: int = 0) -> pd.DataFrame:
    """Draw independent rows from a network.

    Args:
        network: a `Network`, or a name or file that `Network.load` takes.
        n: the number of rows.
        seed: fixes the rows. With one seed, a smaller sample is the beginning of a larger one.

    Returns:
        A frame with a column for each node. A label is a Categorical that declares all its levels.
        A number is rounded and bounded as those that the network was fitted on.

    Example:
        >>> import permbn
        >>> frame = permbn.sample("asia", 5000)
        >>> frame.shape
        (5000, 8)
        >>> frame["smoke"].value_counts(normalize=True, sort=False).round(1).to_dict()
        {'yes': 0.5, 'no': 0.5}
    """
    require_integer("n", n, 1)
    require_integer("seed", seed, 0)
    if n > MAX_ROWS:
        raise InputError(f"n is {n:,}; the limit is {MAX_ROWS:,} rows.")
    network = Network.load(network)
    if network.all_tables:
        columns = [*draw_codes(network, n, int(seed))]
    else:
        blocks = (_any_block(network, int(seed), start) for start in range(0, n, BLOCK_ROWS))
        columns = [np.concatenate(parts)[:n] for parts in zip(*blocks, strict=True)]
    typed = map(_typed, network.nodes, network.levels, columns)
    return pd.DataFrame(dict(zip(network.names, typed, strict=True)))


def _typed(node: Node, levels: tuple[str, ...], values: NDArray[Any]) -> Any:
    if not isinstance(node, NumberNode):
        return pd.Categorical.from_codes(values, levels)
    whole = node.rounding.decimals == 0 and not (values % 1).any() and abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _any_block(network: Network, seed: int, start: int) -> list[NDArray[Any]]:
    rng = np.random.default_rng(derive_seed("sample", seed, start))
    columns: dict[int, NDArray[Any]] = {}
    for node in reversed(network.dag.children_first()):
        parents = [columns[parent] for parent in network.parents[node]]
        columns[node] = network.nodes[node].sample(parents, BLOCK_ROWS, rng)
    return [columns[node] for node in network.dag.nodes]


def draw_codes(network: Network, n: int, seed: int) -> Codes:
    """The rows of `sample`, as ``codes[node, row]``."""
    return np.hstack([_block(network, seed, start) for start in range(0, n, BLOCK_ROWS)])[:, :n]


# The tasks of a batch cut their data sets from the same few blocks.
@lru_cache(maxsize=4)
def _block(network: Network, seed: int, start: int) -> Codes:
    # pgmpy seeds and draws from NumPy's global generator, which belongs to the user.
    with _GLOBAL_GENERATOR, warnings.catch_warnings(), ExitStack() as leaving:
        leaving.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        # It imports its own deprecated modules, and builds wide frames a column at a time.
        warnings.filterwarnings("ignore", category=FutureWarning, module="pgmpy")
        warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
        block = _sampler(network).forward_sample(
            BLOCK_ROWS, seed=derive_seed("sample", seed, start) % 2**32, show_progress=False
        )
    return np.ascontiguousarray(block.to_numpy(np.int16).T)


@lru_cache(maxsize=8)
def _sampler(network: Network) -> Any:
    from pgmpy.sampling import BayesianModelSampling

    sampler = BayesianModelSampling(network.to_pgmpy())
    # Without this map, pgmpy gives the levels' codes instead of their labels.
    sampler.state_names_map = None
    return sampler
