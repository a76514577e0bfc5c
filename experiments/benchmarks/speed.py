"""permbn's CPU time beside each installed peer's, on one core.

    python experiments/benchmarks/speed.py [PART ...]

The usual parts are start, pc, scaling and meta. The others run on request: tests, inside, threads,
pybnesian for `pc` with that peer alone, and slow for causal-learn and pgmpy. Contestants take
turns, and a time is the median of three rounds (nine in `pc`), or one round's if that took over a
second. Only `start` includes reading and compiling, and it always has three rounds.
"""

import argparse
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
from rivals import DEPTH, PgmpyPC, PyagrumPC, PybnesianPC
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import permbn
from permbn.data.dataset import Dataset
from permbn.evaluation.simulation import collection
from permbn.independence.tester import Tester
from permbn.learners.peers.bnlearn import BnlearnPC
from permbn.learners.peers.causal_learn import CausalLearnPC

PEERS = ("bnlearn", "Rfast", "causal-learn", "pgmpy", "pybnesian", "pyagrum")
SHAPES = ((2, 2, 2), (4, 4, 4), (4, 4, 32))
#: The keys of the experiment `meta` at the paper's scale.
META_SIZES, META_COUNTS = (50, 100, 300, 500), (1, 2, 3, 4, 5, 7, 10, 15, 20)
META_METHODS = {"AG": "fisher", "AGh": "fisher", "PGF": "fisher", "PGM": "stratified"}
META_SEARCH = {"power_threshold": 2, "max_depth": None, "merge_copies": False}
PLAIN = {"merge_copies": False, "orient": False}
Timer = Callable[[], float]


def race(timers: Mapping[str, Timer], rounds: int = 3) -> dict[str, float]:
    """Median seconds by contestant. One that starts with a missing peer's name gets NaN."""
    absent = {peer for peer in PEERS if not peers.version(peer)}
    times = {name: [] for name in timers if name.split()[0] not in absent}
    for _, (name, own) in product(range(rounds), times.items()):
        if not own or own[0] < 1:
            own.append(timers[name]())
    return {name: statistics.median(times.get(name, [np.nan])) for name in timers}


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

    Tester(data, test=test).answer(batches[0][:1])  # Compiles.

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

    def record(tester: Tester, queries: np.ndarray, *rest, **options) -> np.ndarray:
        answers = answer(tester, queries, *rest, **options)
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


def time_pc(data: list[pd.DataFrame] | list[Dataset], **options: object) -> float:
    """CPU seconds of a search, averaged over a twentieth of a second."""
    with warnings.catch_warnings(action="ignore"):
        permbn.pc(permbn.sample("asia", 50, seed=0), **options)  # Compiles.
        calls, began = 0, time.process_time()
        while (spent := time.process_time() - began) < 0.05:
            permbn.pc(data, **options)
            calls += 1
    return spent / calls


def time_peer(peer: permbn.Learner, frame: pd.DataFrame) -> float:
    """A peer times its own search, without the way there and back."""
    with warnings.catch_warnings(action="ignore"):
        return permbn.learn(frame, peer).seconds


def race_pc(
    folder: Path, rivals: Mapping[str, permbn.Learner], sizes: tuple[int, ...] = SIZES
) -> None:
    rows = {}
    for n, network in product(sizes, NETWORKS):
        frame = peers.read(peers.write_sample(folder, network, n, 0))
        rows[n, network] = race(
            {"permbn": partial(time_pc, [frame])}
            | {"permbn AGh": partial(time_pc, [frame], test="AGh")}
            | {name: partial(time_peer, peer, frame) for name, peer in rivals.items()},
            rounds=9,
        )
    t = pd.DataFrame(rows).T * 1e3
    show("PC with orientation, milliseconds", t, {})
    groups = {f"n = {n}": t.loc[n] for n in sizes} | {"all": t}
    totals = pd.DataFrame({name: own.sum(skipna=False) for name, own in groups.items()}).T
    means = pd.DataFrame([gmean(own) for own in groups.values()], list(groups), t.columns)
    show("Total, milliseconds", totals, {})
    show("Total, over permbn's", totals.div(totals["permbn"], axis=0), {})
    show("Geometric mean, over permbn's", means.div(means["permbn"], axis=0), {})


def pc(folder: Path) -> None:
    bnlearn = BnlearnPC(test="sp-mi", max_depth=DEPTH)
    rivals = {"pybnesian": PybnesianPC(), "pyagrum": PyagrumPC(), "bnlearn": bnlearn}
    race_pc(folder, rivals)


def slow(folder: Path) -> None:
    race_pc(folder, {"causal-learn": CausalLearnPC(max_depth=DEPTH)})
    race_pc(folder, {"pgmpy": PgmpyPC()}, SIZES[:1])


def threads() -> None:
    """In wall time, unlike the rest."""
    frame, graphs = permbn.sample("pigs", 1000, seed=0), []

    def learn(jobs: int) -> float:
        began = time.perf_counter()
        graphs.append(permbn.pc(frame, jobs=jobs))
        return time.perf_counter() - began

    permbn.pc(frame.iloc[:, :8])  # Compiles.
    t = pd.DataFrame([race({f"permbn jobs={jobs}": partial(learn, jobs) for jobs in (1, 2)}, 1)])
    show("PC on pigs, seconds", t, {"one thread / two": t.iloc[:, 0] / t.iloc[:, 1]})
    count = graphs[0].tests + graphs[0].orientation_tests
    print(f"{count:,} tests; the same graph: {all(graph == graphs[0] for graph in graphs)}")


def scaling() -> None:
    whole, rows = permbn.sample("alarm", 500_000, seed=0), {}
    permbn.pc(whole[:500])  # Compiles.
    for n in (5_000, 50_000, 500_000):
        tracemalloc.start()
        graph = permbn.pc(whole[:n])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        times = race({"permbn": partial(time_pc, [whole[:n]])})
        rows[n] = times | {
            "us a test": times["permbn"] * 1e6 / (graph.tests + graph.orientation_tests),
            "frame MB": whole[:n].memory_usage().sum() / 1e6,
            "peak MB": peak / 1e6,
        }
    show("PC on ALARM by rows, seconds", pd.DataFrame(rows).T, {})


def meta() -> None:
    """Each network at each number of data sets, with their size and the variant taken in turn."""
    rows = []
    for (i, name), (j, count) in product(enumerate(NETWORKS), enumerate(META_COUNTS)):
        n, collapse = META_SIZES[(i + j) % len(META_SIZES)], 0.1 * (j % 2)
        datasets = collection(permbn.Network.load(name), n, count, collapse, 0)
        for test, combine in META_METHODS.items():
            options = {"test": test, "combine": combine, **META_SEARCH}
            rows.append({"test": test, "permbn": time_pc(datasets, **options)})
    t = pd.DataFrame(rows).groupby("test").sum()
    t.loc["all"] = t.sum()
    show("One in eighty of meta's searches, seconds", t, {})


def start(folder: Path) -> None:
    path = peers.write_sample(folder, "alarm", 500, 0)
    program = "from permbn.cli.main import main; main()"
    command, rows = [sys.executable, "-c", program, "learn", path, "--learner", "pc"], []
    for turn, run in product(range(3), ["first", "later", "later", "later"]):
        cache = {"NUMBA_CACHE_DIR": str(folder / f"cache{turn}"), "PYTHONDONTWRITEBYTECODE": ""}
        before = os.times()
        subprocess.run(command, env=os.environ | cache, check=True, capture_output=True)
        after = os.times()
        user = after.children_user - before.children_user
        rows.append({"run": run, "permbn": user + after.children_system - before.children_system})
    t = pd.DataFrame(rows).groupby("run").median()
    show("permbn learn with PC on 500 rows, the whole command, seconds", t, {})


def main() -> None:
    usual = ["start", "pc", "scaling", "meta"]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        parts = {part.__name__: partial(part, folder) for part in (start, pc, slow, tests, inside)}
        parts |= {"scaling": scaling, "meta": meta}
        parts["pybnesian"] = partial(race_pc, folder, {"pybnesian": PybnesianPC()})
        chosen = arguments.parts or usual
        if unknown := set(chosen) - {*parts, "threads"}:
            parser.error(f"There is no part {min(unknown)}.")
        with one_core():
            print(peers.describe_peers(["permbn", *PEERS]))
            for part in parts:
                if part in chosen:
                    parts[part]()
        if "threads" in chosen:
            threads()


if __name__ == "__main__":
    main()
