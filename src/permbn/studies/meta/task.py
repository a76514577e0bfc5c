"""One search on a collection of data sets that share a structure."""

from typing import Any

from permbn.evaluation.simulation import collection, encode, gaussian_sample
from permbn.independence.base import CITest
from permbn.networks.network import Network
from permbn.networks.sampling import draw_codes
from permbn.seeds import derive_seed
from permbn.studies.measuring import score_search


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
