"""How often each test rejects a true null. A calibrated test's rate is alpha.

python experiments/benchmarks/calibration.py [LABEL...]
"""

import sys
from collections.abc import Iterator
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
from peers import NETWORKS

import permbn
from permbn.data.dataset import Dataset
from permbn.independence.tester import Tester
from permbn.networks.network import Network

ALPHAS = (0.05, 0.01, 0.001)
DOMAINS = ((2, 2), (2, 4), (2, 8), (4, 4), (4, 16), (4, 32))
SIZES = (20, 40, 60, 80, 100, 150, 200, 300, 500)
FORKS, BATCHES = 1000, 20
NETWORK_SIZES, SAMPLES = (50, 100, 500, 5000), 20


def draw(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A level for each distribution along the last axis, which need not sum to one."""
    bounds = chances.cumsum(axis=-1)
    return (bounds < rng.random((*bounds.shape[:-1], 1)) * bounds[..., -1:]).sum(axis=-1)


def forks(levels: int, strata: int, n: int, rng: np.random.Generator) -> Dataset:
    """Samples of A <- C -> B side by side, each with parameters drawn as in the paper."""
    c = draw(np.broadcast_to(rng.random((FORKS, 1, strata)), (FORKS, n, strata)), rng)
    fork = np.arange(FORKS)[:, None]
    a, b = (draw(rng.random((FORKS, strata, levels))[fork, c], rng) for _ in "ab")
    names = tuple(f"{name}{k:04}" for name in "abc" for k in range(FORKS))
    domains = [tuple(map(str, range(size))) for size in (levels, levels, strata)]
    codes = np.vstack([a, b, c]).astype(np.int16)
    return Dataset(names, tuple(domain for domain in domains for _ in range(FORKS)), codes)


def p_values(data: Dataset, batches: list[np.ndarray], labels: list[str]) -> pd.DataFrame:
    """A column of p-values for each test, and whether the null had any spread."""

    def answers(label: str) -> np.ndarray:
        tester = Tester(data, test=label)
        return np.concatenate([tester.answer(queries) for queries in batches])

    found = pd.DataFrame({label: answers(label)["p_value"] for label in labels})
    return found.assign(decidable=~answers("PGE")["undecidable"])


def three_node_nulls(labels: list[str]) -> Iterator[pd.DataFrame]:
    rng, queries = np.random.default_rng(0), np.arange(3 * FORKS).reshape(3, FORKS).T
    for (levels, strata), n, _ in product(DOMAINS, SIZES, range(BATCHES)):
        found = p_values(forks(levels, strata, n, rng), [queries], labels)
        yield found.assign(source=f"{levels}x{levels}x{strata}", n=n)


def network_nulls(labels: list[str]) -> Iterator[pd.DataFrame]:
    """Each node against each non-descendant, given its parents."""
    for name in NETWORKS:
        dag, rows = nx.DiGraph(Network.load(name).edges), max(NETWORK_SIZES)
        dag = nx.convert_node_labels_to_integers(dag, ordering="sorted")
        by_depth: dict[int, list[list[int]]] = {}
        for x in dag:
            for y in sorted(set(dag) - {x, *dag.pred[x]} - nx.descendants(dag, x)):
                by_depth.setdefault(len(dag.pred[x]), []).append([x, y, *dag.pred[x]])
        for seed in range(SAMPLES):
            frame = permbn.sample(name, rows, seed=seed)
            for n in NETWORK_SIZES:
                data, batches = (
                    Dataset.from_frame(frame[:n]),
                    list(map(np.array, by_depth.values())),
                )
                yield p_values(data, batches, labels).assign(source=name, n=n)


def rates(found: pd.DataFrame, labels: list[str], by: list[str]) -> pd.DataFrame:
    keys = [found[key] for key in by]
    return pd.concat(
        {alpha: (found[labels] <= alpha).groupby(keys, sort=False).mean() for alpha in ALPHAS},
        axis=1,
    )


def main(labels: list[str]) -> None:
    pd.set_option("display.float_format", "{:.4f}".format)
    found = pd.concat(three_node_nulls(labels), ignore_index=True)
    cells = rates(found, labels, ["source", "n"])
    for alpha in ALPHAS:
        print(f"\n## Three-node nulls: {labels[0]} at {alpha}, {FORKS * BATCHES:,} tests a cell")
        print(cells[alpha, labels[0]].unstack(sort=False).to_string())
    print("\n## The range over cells from n = 60 up")
    print(cells.query("n >= 60").agg(["min", "mean", "max"]).to_string(), flush=True)
    found = pd.concat(network_nulls(labels), ignore_index=True).query("decidable")
    print(f"\n## Nulls of the four networks that have any spread, {len(found):,} tests")
    print(rates(found, labels, ["n"]).to_string())
    print(rates(found, labels, ["source", "n"]).xs(labels[0], axis=1, level=1).to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or ["PGM", "PXM", "PGE", "AGh"])
