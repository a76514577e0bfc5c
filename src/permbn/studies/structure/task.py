"""One search on one sample."""

from functools import lru_cache
from typing import Any

from permbn.data.dataset import Dataset
from permbn.evaluation.simulation import encode
from permbn.networks.network import Network
from permbn.networks.sampling import draw_codes
from permbn.seeds import derive_seed
from permbn.studies.measuring import score_search


def search(network: Network, n: int, seed: int, **options: Any) -> list[dict[str, Any]]:
    return score_search(_sample(network, n, seed), network, seed=derive_seed(seed, n), **options)


@lru_cache(maxsize=1)
def _sample(network: Network, n: int, seed: int) -> Dataset:
    return encode(network, draw_codes(network, n, seed))
