"""permbn's speed as a ratio to each installed peer, on the same files and one core.

    python experiments/benchmarks/speed.py [tests] [inside] [pc] [pgmpy] [threads] [scaling] [start]

With no argument it runs every part. Contestants take turns, and a time is the median of three
rounds (one, for `pgmpy` and `threads`). Reading files and compiling are left out; `start` measures
the compiling.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import peers
from peers import NETWORKS, SIZES, timed
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import permbn
from permbn.data.dataset import Dataset
from permbn.independence.tester import Tester
from permbn.learners.peers.base import Found, Peer
from permbn.learners.peers.bnlearn import BnlearnPC
from permbn.learners.peers.causal_learn import CausalLearnPC

SHAPES = ((2, 2, 2), (4, 4, 4), (4, 4, 32))
DEPTH = 3
PLAIN = {"merge_copies": False, "orient": False}
Timer = Callable[[], float]


def race(timers: Mapping[str, Timer], rounds: int = 3) -> dict[str, float]:
    """Median seconds by contestant. A name starts with its package; a missing one gets NaN."""
    present = {name: timer for name, timer in timers.items() if peers.version(name.split()[0])}
    times = [{name: timer() for name, timer in present.items()} for _ in range(rounds)]
    return {
        name: statistics.median(own[name] for own in times) if name in present else np.nan
        for name in timers
    }


def show(title: str, table: pd.DataFrame, ratios: Mapping[str, pd.Series]) -> None:
    print(f"\n## {title}\n{table.to_string(float_format='{:.4g}'.format, na_rep='missing')}")
    for name, ratio in ratios.items():
        spread = f"{gmean(ratio):.2f} (from {ratio.min():.2f} to {ratio.max():.2f})"
        print(f"{name}: {'missing' if ratio.isna().any() else spread}", flush=True)


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this process, and the R process that it starts, where the system allows it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def our_tests(data: Dataset, test: str, batches: list[np.ndarray]) -> float:
    """Seconds a test on encoded data, from a cold cache of moments."""

    def work() -> None:
        tester = Tester(data, test=test)
        for queries in batches:
            tester.answer(queries)

    return timed(work)[0] / sum(map(len, batches))


def bnlearn_tests(path: Path, queries: list[list[str]], test: str, permutations: int = 1) -> float:
    listing = path.with_suffix(".queries")
    listing.write_text("".join(",".join(query) + "\n" for query in queries))
    return float(peers.call_r("bnlearn_tests", path, listing, test, permutations)[0])


def time_shape(path: Path) -> dict[str, float]:
    data = Dataset.from_frame(peers.read(path))
    few, many = ([np.tile([0, 1, 2], (count, 1))] for count in (5, 200))
    return race(
        {
            "permbn PGB": partial(our_tests, data, "PGB", few),
            "bnlearn PGB": partial(bnlearn_tests, path, [list("xyz")] * 2, "mc-mi", 5000),
            "Rfast PGB": lambda: float(peers.call_r("rfast_test", path, 5000)[0]),
            "permbn PGF": partial(our_tests, data, "PGF", many),
            "bnlearn PGF": partial(bnlearn_tests, path, [list("xyz")] * 50, "sp-mi", 100),
        }
    )


def tests(folder: Path) -> None:
    rows = {}
    for shape, n in product(SHAPES, SIZES):
        path, rng = folder / f"{shape[0]}_{shape[2]}_{n}.csv", np.random.default_rng(0)
        pd.DataFrame(rng.integers(shape, size=(n, 3)), columns=list("xyz")).to_csv(
            path, index=False
        )
        rows["x".join(map(str, shape)), n] = time_shape(path)
    t = pd.DataFrame(rows).T * 1e6
    ratios = {
        "PGB, the faster peer / permbn": t[["bnlearn PGB", "Rfast PGB"]].min(axis=1)
        / t["permbn PGB"],
        "PGF, bnlearn / permbn": t["bnlearn PGF"] / t["permbn PGF"],
    }
    show("One test, microseconds", t, ratios)


def queries_of_pc(data: Dataset) -> list[np.ndarray]:
    """The queries that PC performs with AGh, batch by batch."""
    batches, answer = [], Tester.answer

    def record(tester: Tester, queries: np.ndarray, groups: np.ndarray) -> np.ndarray:
        answers = answer(tester, queries, groups)
        batches.append(queries[answers["performed"]])
        return answers

    with patch.object(Tester, "answer", record):
        permbn.pc(data, test="AGh", **PLAIN)
    return batches


def per_test_in_pc(data: Dataset, test: str) -> float:
    seconds, graph = timed(partial(permbn.pc, data, test=test, **PLAIN))
    return seconds / graph.tests


def inside(folder: Path) -> None:
    rows, labels = {}, ("AGh", "PGE", "PGM")
    for network, n in product(NETWORKS, SIZES):
        path = peers.write_sample(folder, network, n, 0)
        data = Dataset.from_frame(peers.read(path))
        batches = queries_of_pc(data)
        named = [[data.names[v] for v in query] for batch in batches for query in batch]
        rows[network, n] = race(
            {"bnlearn G": partial(bnlearn_tests, path, named, "mi")}
            | {f"permbn {t}": partial(per_test_in_pc, data, t) for t in labels}
            | {f"permbn {t} bare": partial(our_tests, data, t, batches) for t in labels}
        )
    t = pd.DataFrame(rows).T.rename(columns=lambda name: name.removeprefix("permbn ")) * 1e6
    ratios = {"bnlearn's C routine / AGh": t["bnlearn G"] / t["AGh"]}
    for label, kind in product(labels[1:], ("", " bare")):
        ratios[f"{label}{kind} / AGh{kind}"] = t[label + kind] / t["AGh" + kind]
    show("One test inside PC, microseconds (bare: AGh's queries, without the search)", t, ratios)


def race_learners(
    folder: Path, learners: Mapping[str, permbn.Learner], sizes: tuple[int, ...], rounds: int
) -> pd.DataFrame:
    seconds, errors = {}, {}
    for network, n in product(NETWORKS, sizes):
        path, found = peers.write_sample(folder, network, n, 0), {}

        def learn(name: str, path: Path = path, found: dict = found) -> float:
            with warnings.catch_warnings(action="ignore"):
                spent, found[name] = timed(partial(permbn.learn, peers.read(path), learners[name]))
            # A peer times its own search, without the way there and back.
            return getattr(found[name], "seconds", spent)

        seconds[network, n] = race({name: partial(learn, name) for name in learners}, rounds)
        errors[network, n] = {k: permbn.compare(own, network).errors for k, own in found.items()}
    show("PC, skeleton errors", pd.DataFrame(errors).T, {})
    return pd.DataFrame(seconds).T * 1e3


def pc(folder: Path) -> None:
    learners = {
        "permbn PGF": permbn.PC(test="PGF", max_depth=DEPTH, merge_copies=False),
        "permbn default": permbn.PC(max_depth=DEPTH),
        "bnlearn": BnlearnPC(test="sp-mi", max_depth=DEPTH),
        "causal-learn": CausalLearnPC(max_depth=DEPTH),
    }
    t = race_learners(folder, learners, SIZES, rounds=3)
    pairs = [
        ("bnlearn", "permbn PGF"),
        ("bnlearn", "permbn default"),
        ("causal-learn", "permbn default"),
    ]
    show("PC with orientation, milliseconds", t, {f"{a} / {b}": t[a] / t[b] for a, b in pairs})


class PgmpyPC(Peer):
    package = "pgmpy"

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from pgmpy.causal_discovery import PC

        search = PC(variant="stable", ci_test="g_sq", significance_level=0.05, max_cond_vars=DEPTH)
        search.set_params(n_jobs=1, show_progress=False)
        codes = frame.apply(lambda column: column.cat.codes)
        seconds, found = timed(partial(search.fit, codes))
        return list(found.causal_graph_.edges), seconds


def pgmpy(folder: Path) -> None:
    """Apart, once and on the small files, because it takes so much longer than the others."""
    learners = {"permbn default": permbn.PC(max_depth=DEPTH), "pgmpy": PgmpyPC()}
    t = race_learners(folder, learners, SIZES[:1], rounds=1)
    show("PC against pgmpy, milliseconds", t, {"pgmpy / permbn": t["pgmpy"] / t["permbn default"]})


def threads(folder: Path) -> None:
    frame, graphs = permbn.sample("pigs", 1000, seed=0), []

    def learn(jobs: int) -> float:
        seconds, graph = timed(partial(permbn.pc, frame, jobs=jobs))
        graphs.append(graph)
        return seconds

    t = pd.DataFrame([race({f"permbn jobs={jobs}": partial(learn, jobs) for jobs in (1, 2)}, 1)])
    show("PC on pigs, seconds", t, {"one thread / two": t.iloc[:, 0] / t.iloc[:, 1]})
    count = graphs[0].tests + graphs[0].orientation_tests
    print(f"{count:,} tests; the same graph: {all(graph == graphs[0] for graph in graphs)}")


def scaling(folder: Path) -> None:
    whole, rows = permbn.sample("alarm", 500_000, seed=0), {}
    for n in (5_000, 50_000, 500_000):
        frame = whole[:n]
        tracemalloc.start()
        permbn.pc(frame)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        seconds, graph = timed(partial(permbn.pc, frame))
        per_test = seconds / (graph.tests + graph.orientation_tests)
        rows[n] = {
            "seconds": seconds,
            "us a test": per_test * 1e6,
            "ns a test and row": per_test * 1e9 / n,
            "frame MB": frame.memory_usage().sum() / 1e6,
            "peak MB": peak / 1e6,
        }
    show("PC on ALARM by rows", pd.DataFrame(rows).T, {})


def start(folder: Path) -> None:
    path = peers.write_sample(folder, "alarm", 500, 0)
    program = (
        "import sys, pandas, permbn, numba.core.event as event\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        "    permbn.pc(pandas.read_csv(sys.argv[1], dtype=str))\n"
        "print(len(compiled.buffer) // 2)"
    )
    empty_cache, rows = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}, {}
    for name in ("first", "second"):
        began = time.perf_counter()
        count = subprocess.check_output([sys.executable, "-c", program, path], env=empty_cache)
        rows[name] = {"seconds": time.perf_counter() - began, "functions compiled": int(count)}
    show("A new process that runs PC", pd.DataFrame(rows).T, {})


def main(chosen: list[str]) -> None:
    parts = {part.__name__: part for part in (tests, inside, pc, pgmpy, threads, scaling, start)}
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    with one_core():
        print(peers.describe_peers(["permbn", "bnlearn", "Rfast", "causal-learn", "pgmpy"]))
    permbn.pc(permbn.sample("asia", 50, seed=0), merge_copies=False)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name in chosen or parts:
            if name == "threads":
                threads(Path(folder))
            else:
                with one_core():
                    parts[name](Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
