"""How well graphs are checked, Markov blankets found and false discoveries limited.

Run it with: python experiments/benchmarks/checking.py [check] [blankets] [wide] [discoveries]
"""

import argparse
import time
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd

import permbn
from permbn.numerics.seeds import derive_seed

NETWORKS = ("alarm", "insurance", "hailfinder", "child")
ALPHA = 0.05
#: An edge is strong if its ends share this much information, given the child's other parents.
STRONG_NATS = 0.1


def samples(name, rows, count, seed):
    for repeat in range(count):
        frame = permbn.sample(name, rows, seed=derive_seed("checking", seed, name, repeat) % 2**32)
        yield permbn.Dataset.from_frame(frame)


def strong_edges(name):
    """Judged on a large sample, from G = 2 n I."""
    graph, rows = permbn.as_graph(name), 50_000
    data, dag = permbn.Dataset.from_frame(permbn.sample(name, rows)), graph.to_networkx()

    def information(a, b):
        result = permbn.ci_test(data, a, b, given=set(dag.pred[b]) - {a}, test="AGh")
        return (result.statistic - result.df) / (2 * rows)

    return [edge for edge in sorted(graph.directed) if information(*edge) >= STRONG_NATS]


def check(seed, repeats):
    records, rng = [], np.random.default_rng(seed)
    for name in NETWORKS:
        graph, strong = permbn.as_graph(name), strong_edges(name)
        for data in samples(name, 500, repeats, seed):
            edge = strong[rng.integers(len(strong))]
            wrong = replace(graph, directed=graph.directed - {edge})
            for label, options in {"default": {}, "AGh": {"test": "AGh"}}.items():
                start = time.process_time()
                true, dropped = (permbn.check_graph(data, g, **options) for g in (graph, wrong))
                failed = dropped[dropped["adjusted_p"] <= ALPHA]
                named = [{x, y} == set(edge) for x, y in zip(failed["x"], failed["y"], strict=True)]
                records.append(
                    {
                        "network": name,
                        "test": label,
                        "strong edges": len(strong),
                        "true graph rejected": true["adjusted_p"].min() <= ALPHA,
                        "named first": any(named[:1]),
                        "named": any(named),
                        "seconds": (time.process_time() - start) / 2,
                    }
                )
            # At this alpha nothing is confirmed by sampling.
            raw = permbn.check_graph(data, graph, alpha=1e-300)["adjusted_p"].min() <= ALPHA
            records.append({"network": name, "test": "unconfirmed", "true graph rejected": raw})
    table = pd.DataFrame(records).set_index(["test", "network"]).astype(float)
    return table.groupby(["test", "network"]).mean()


def blankets(seed, repeats):
    records = []
    for name in ("alarm", "child"):
        moral = nx.moral_graph(permbn.as_graph(name).to_networkx())
        for data in samples(name, 5000, max(repeats // 20, 1), seed):
            for target in moral:
                found, true = set(permbn.markov_blanket(data, target).members), set(moral[target])
                records.append((name, len(found & true), len(found), len(true)))
    table = pd.DataFrame(records, columns=["network", "right", "found", "true"])
    sums = table.groupby("network").sum()
    return pd.DataFrame({"precision": sums.right / sums.found, "recall": sums.right / sums.true})


def wide(seed, repeats):
    """Five of 2,000 columns are noisy copies of the target, and the rest are noise."""
    records, rng = [], np.random.default_rng(seed)
    for _ in range(max(repeats // 20, 1)):
        labels, numbers = rng.integers(0, 3, (500, 2000)), rng.normal(size=(500, 2000))
        labels[:, 1:6] = np.where(rng.random((500, 5)) < 0.4, labels[:, :1], labels[:, 1:6])
        numbers[:, 1:6] += 0.5 * numbers[:, :1]
        for kind, cells in {"labels": labels, "numbers": numbers}.items():
            start = time.process_time()
            found = set(map(int, permbn.markov_blanket(pd.DataFrame(cells), 0).members))
            right = len(found & set(range(1, 6)))
            records.append((kind, right, len(found) - right, time.process_time() - start))
    table = pd.DataFrame(records, columns=["columns", "of the 5", "false", "seconds"])
    return table.groupby("columns").agg({"of the 5": "mean", "false": "mean", "seconds": "median"})


def discoveries(seed, repeats):
    records = []
    for name in NETWORKS:
        for rows in (500, 5000):
            for data in samples(name, rows, max(repeats // 10, 1), seed):
                graph = permbn.pc(data, orient=False, merge_copies=False)
                for level in (1, 0.1, 0.05, 0.01):
                    # The edges that fdr=level keeps, without searching again.
                    kept = [pair for pair, p in graph.adjusted_p_values.items() if p <= level]
                    score = permbn.compare(permbn.Graph(nodes=graph.nodes, undirected=kept), name)
                    share = score.extra / max(len(kept), 1)
                    records.append((rows, name, level, share, score.recall))
    table = pd.DataFrame(records, columns=["rows", "network", "fdr", "false", "recall"])
    return table.groupby(["rows", "network", "fdr"]).mean().unstack()


def main():
    parts = {part.__name__: part for part in (check, blankets, wide, discoveries)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1, help="Seed 0 served to choose the methods.")
    parser.add_argument("--repeats", type=int, default=100)
    options = parser.parse_args()
    for name in options.parts:
        table = parts[name](options.seed, options.repeats)
        print(name, table.round(3).to_string(), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
