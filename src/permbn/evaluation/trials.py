"""A sample as a benchmark hands it out: under shuffled names, and with the truth beside it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from permbn.data.dataset import EVERY_KIND, Dataset
from permbn.evaluation.linear_networks import LinearNetwork
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.random_networks import RandomNetwork
from permbn.evaluation.real_tables import RealTable
from permbn.graphs.graph import Graph
from permbn.networks.network import Network
from permbn.networks.sampling import sample
from permbn.numerics.seeds import derive_seed

#: Settings from which each seed draws a different network.
Recipe = RandomNetwork | MixedNetwork | LinearNetwork


@dataclass(frozen=True)
class Trial:
    """Rows to learn from and, for a discrete network, complete rows to be judged on."""

    truth: Network | Graph
    data: Dataset
    held_out: Dataset | None = None


# Neighbouring tasks differ only in their learner.
@lru_cache(maxsize=1)
def draw_trial(
    source: Network | RealTable | Recipe,
    n: int,
    seed: int,
    missing: float = 0,
    held_out_rows: int = 0,
) -> Trial:
    """``n`` rows, in which each cell is blank with the probability ``missing``.

    A `Dataset` sorts its columns by name, so new names hide the causal order from every learner.
    """
    if isinstance(source, RealTable):
        source = source.renamed(_shuffled_names(source.frame.shape[1], seed))
    if isinstance(source, RealTable | MixedNetwork | LinearNetwork):
        # Their names are shuffled already.
        return Trial(source.graph, _blanked(source.sample(n, seed), missing, seed))
    network = source.build() if isinstance(source, RandomNetwork) else source
    names = _shuffled_names(len(network.names), seed)
    truth = Network(names, network.levels, network.parents, network.tables, network.name)

    def rows(count: int, seed: int) -> pd.DataFrame:
        # From the network under its own names, for which the sampler is cached.
        return sample(network, count, seed=seed).set_axis(truth.names, axis=1)

    data = _blanked(rows(n, seed), missing, seed)
    if not held_out_rows:
        return Trial(truth, data)
    return Trial(truth, data, Dataset.from_frame(rows(held_out_rows, derive_seed(seed, "held"))))


def _shuffled_names(count: int, seed: int) -> list[str]:
    numbers = np.random.default_rng(derive_seed(seed, "names")).permutation(count)
    return [f"V{number + 1}" for number in numbers]


def _blanked(frame: pd.DataFrame, share: float, seed: int) -> Dataset:
    if share:
        rng = np.random.default_rng(derive_seed(seed, "blanks"))
        frame = frame.mask(rng.random(frame.shape) < share)
    return Dataset.from_frame(frame, EVERY_KIND)
