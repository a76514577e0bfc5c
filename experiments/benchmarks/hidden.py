"""The figures on hidden causes.

    python experiments/benchmarks/hidden.py [PART...]

The parts are marks, numbers, calibration, none, births and speed; by default, all. `marks` needs
causal-learn, whose results are kept in the folder PERMBN_PEER_CACHE if that is set. `births` and
`speed` read the folder people/ of PERMBN_DATA. Times are CPU seconds on one thread.
"""

import json
import os
import sys
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import joblib
import networkx as nx
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import permbn
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.graphs.ancestral import ancestral_class
from permbn.learners.peers.causal_learn import CausalLearnFCI
from permbn.numerics.seeds import derive_seed

NETWORKS = (
    *("sachs", "child", "insurance", "water", "mildew"),
    *("alarm", "barley", "hailfinder", "hepar2", "win95pts"),
)
ROWS = (500, 5000)
#: The nodes among which the hidden ones are chosen, and the samples of each network. The constants
#: were set on the repeats from 101 up.
REPEATS = {"all": 6, "common causes": 3}
COUNTS = ("extra", "missing", "wrong_marks", "false_arrowheads")


class Case(NamedTuple):
    name: str
    rows: int
    repeat: int
    among: str


CASES = [
    Case(name, rows, repeat, among)
    for among, repeats in REPEATS.items()
    for rows, repeat, name in product(ROWS, range(repeats), NETWORKS)
]


def common_causes(truth: permbn.Graph) -> list[str]:
    children = Counter(tail for tail, _ in sorted(truth.directed))
    return [node for node in children if children[node] > 1]


def draw(name: str, rows: int, repeat: int, among: str = "all") -> pd.DataFrame:
    """Rows without some nodes, chosen ``among`` all, the common causes or none."""
    truth, seed = permbn.as_graph(name), derive_seed("hidden", name, rows, repeat)
    nodes = {"all": truth.nodes, "common causes": common_causes(truth), "none": []}[among]
    hidden = np.random.default_rng(seed).permutation(nodes)[: round(len(truth.nodes) / 8)]
    return permbn.sample(name, rows, seed=seed % 2**32).drop(columns=hidden)


@cache
def learned(case: Case) -> permbn.Graph:
    return permbn.posterior(draw(*case), hidden=True)


@joblib.Memory(os.environ.get("PERMBN_PEER_CACHE"), verbose=0).cache
def peer_marks(frame: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Past `permbn.learn`, which would mend the marks that contradict each other."""
    frame = frame.loc[:, frame.nunique() > 1].astype("category")
    frame = frame.apply(lambda column: column.cat.remove_unused_categories())
    found, _ = CausalLearnFCI(alpha=0.01, max_depth=3).search(frame, 0)
    return {(frame.columns[a], frame.columns[b]): mark for (a, b), mark in found.items()}


def doubles(graph: permbn.Graph) -> set[tuple[str, str]]:
    return {pair for pair, kind in graph.edge_kinds.items() if kind.symbol == "<->"}


def count(graph: permbn.Graph, truth: permbn.Graph) -> dict[str, int]:
    """Errors; the pairs named and right; and the hidden nodes that could be named, and were."""
    score = asdict(permbn.compare(graph, truth, hidden=True))
    true = doubles(ancestral_class(truth.directed, graph.nodes))
    named, dag = doubles(graph) | graph.confounded, nx.DiGraph(list(truth.directed))
    behind = nx.DiGraph([(a, b) for a, b in dag.edges if a not in graph.nodes])

    def causes(pairs: set[tuple[str, str]]) -> set[str]:
        known = (pair for pair in pairs if all(map(behind.has_node, pair)))
        return {u for a, b in known for u in nx.ancestors(behind, a) & nx.ancestors(behind, b)}

    return {key: score[key] for key in COUNTS} | {
        "pairs named": len(named),
        "right": len(named & true),
        "share a cause": sum(bool(causes({pair})) for pair in named),
        "true pairs": len(true),
        "with an edge": len(true & graph.skeleton),
        "true causes": len(causes(true)),
        "causes with an edge": len(causes(true & graph.skeleton)),
        "causes named": len(causes(named & true)),
    }


def marks() -> None:
    """Sums over the ten networks, with an eighth as many nodes hidden as each has."""
    records = []
    for case in CASES:
        frame, truth = draw(*case), permbn.as_graph(case.name)
        graphs = {
            "posterior, hidden": learned(case),
            "posterior": permbn.posterior(frame),
            "fci": permbn.fci(frame),
            "causal-learn": permbn.Graph.from_marks(peer_marks(frame), nodes=tuple(frame)),
        }
        setting = {"among": case.among, "rows": case.rows}
        records += [{**setting, "learner": k, **count(own, truth)} for k, own in graphs.items()]
    print(pd.DataFrame(records).groupby(["among", "rows", "learner"], sort=False).sum().to_string())


def numbers(samples: int = 30) -> None:
    """The same on random networks of twelve labels and numbers, with two causes hidden."""
    records = []
    for repeat in range(samples):
        network = MixedNetwork(form="linear", nodes=12, seed=repeat)
        hidden = np.random.default_rng(repeat).permutation(common_causes(network.graph))[:2]
        frame = network.sample(1000, repeat).drop(columns=hidden)
        graphs = {
            "posterior, hidden": permbn.posterior(frame, hidden=True),
            "posterior": permbn.posterior(frame),
            "fci": permbn.fci(frame),
        }
        records += [{"learner": k, **count(own, network.graph)} for k, own in graphs.items()]
    print(pd.DataFrame(records).groupby("learner", sort=False).sum().to_string())


def calibration() -> None:
    """How often a mark is true, by its probability, in the same samples."""
    records = []
    for case in CASES:
        graph = learned(case)
        true = ancestral_class(permbn.as_graph(case.name).directed, graph.nodes).marks
        for end, shares in graph.mark_probabilities.items():
            records += [(mark, p, true.get(end) == mark) for mark, p in shares.items()]
    table = pd.DataFrame(records, columns=["mark", "probability", "true"])
    bands = pd.cut(table["probability"], [0.1, 0.3, 0.5, 0.7, 0.9, 1.001])
    groups = table.groupby(["mark", bands], observed=True)["true"]
    print(groups.agg(["mean", "size"]).unstack(0).round(2).to_string())


def none() -> None:
    """Edges, and pairs that are said to have a hidden cause, when no node is hidden."""
    records = []
    for rows, name in product(ROWS, NETWORKS):
        frame = draw(name, rows, 0, "none")
        graph, suspects = permbn.posterior(frame, hidden=True), permbn.posterior(frame).confounded
        named = map(len, (graph.skeleton, doubles(graph), suspects, doubles(permbn.fci(frame))))
        records.append((rows, *named))
    table = pd.DataFrame(records, columns=["rows", "edges", "double arrows", "suspects", "fci"])
    print(table.groupby("rows").sum().to_string())


def people() -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    folder = Path(os.environ.get("PERMBN_DATA", ""), "people")
    for name, born in json.loads((folder / "born.json").read_text()).items():
        yield name, permbn.read_table(folder / f"{name}.csv.gz"), born


def births() -> None:
    """Sure claims on the columns that nothing in a table can cause, such as age."""
    records = {}
    for name, frame, born in people():
        records[name] = {}
        for hidden, label in enumerate(("plain", "hidden")):
            graph = permbn.posterior(frame, hidden=bool(hidden))
            sure = [arrow for arrow, p in graph.arrow_probabilities.items() if p > 0.9]
            records[name] |= {
                f"{label}: in": sum(b in born and a not in born for a, b in sure),
                f"{label}: out": sum(a in born and b not in born for a, b in sure),
                f"{label}: pairs named": len(doubles(graph) | graph.confounded),
            }
        heads = [end for end, own in graph.mark_probabilities.items() if own["arrow"] > 0.9]
        records[name]["heads in"] = sum(b in born and a not in born for a, b in heads)
        records[name]["heads out"] = sum(a in born and b not in born for a, b in heads)
    table = pd.DataFrame.from_dict(records, "index")
    table.loc["all"] = table.sum()
    print(table.to_string())


def speed() -> None:
    """The time with hidden=True over that without, each the better of two (target: 3)."""
    tables = {f"{name} {rows}": draw(name, rows, 0) for rows, name in product(ROWS, NETWORKS)}
    tables |= {name: frame for name, frame, _ in people() if len(frame) < 1000}
    for label, frame in tables.items():
        seconds = {False: np.inf, True: np.inf}
        for hidden in (False, True) * 2:
            start = time.process_time()
            permbn.posterior(frame, hidden=hidden)
            seconds[hidden] = min(seconds[hidden], time.process_time() - start)
        print(f"{label:16}{seconds[False]:6.2f} s{seconds[True] / seconds[False]:6.1f}")


PARTS = {part.__name__: part for part in (marks, numbers, calibration, none, births, speed)}

if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for part in sys.argv[1:] or PARTS:
            print(f"\n{part}: {PARTS[part].__doc__}")
            PARTS[part]()
