"""The posterior learner's figures that experiment=benchmark does not give.

    python experiments/benchmarks/posterior.py [PART...]

The parts are noise, real, births, arrows, speed, flop, workers, sizes, recovery, mixed and pigs;
with none it runs all. `real` reads the folder uci/ of PERMBN_DATA, `births` and `workers` the
folder people/, and `flop` both people/ and causal/. `real`, `speed` and `recovery` need R with
bnlearn, `flop` needs flopsearch, and `sizes` and `pigs` need Linux. Times are CPU seconds on one
thread. `workers` reads the clock, and so needs two idle cores.
"""

import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from threadpoolctl import threadpool_limits

import permbn
from permbn.data.dataset import EVERY_KIND
from permbn.evaluation.likelihood import held_out_likelihood
from permbn.evaluation.linear_networks import LinearNetwork
from permbn.evaluation.mixed_networks import FORMS, MixedNetwork
from permbn.evaluation.trials import draw_trial
from permbn.learners.peers.bnlearn import BnlearnGreedy
from permbn.learners.peers.linear import FLOP
from permbn.numerics.seeds import derive_seed
from permbn.studies.measuring import timed_learning
from permbn.studies.reporting.estimates import Estimate, plus_minus

POSTERIOR = permbn.Posterior()
TRAINING_ROWS, SPLITS, SMOOTHING = 300, 20, 0.1
#: Each file, and the line of its header.
UCI = {"car.data": None, "house-votes-84.data": 0, "agaricus-lepiota.data": None}
#: The parents in the networks behind these tables, from bnlearn's help pages.
KNOWN = {
    "gaussian.test": {"C": "AB", "D": "B", "F": "ADEG"},
    "clgaussian.test": {"D": "AH", "F": "BC", "E": "BD", "G": "ADEF"},
}


def show(table: pd.DataFrame) -> None:
    print(table.to_string(float_format="{:.3f}".format))


def with_error(values: pd.Series | list[int], digits: int) -> str:
    estimate = Estimate.of(values)
    return plus_minus(estimate.mean, estimate.se, digits)


def bnlearn_table(name: str, **options: object) -> pd.DataFrame:
    if absence := BnlearnGreedy().absence:
        raise permbn.InputError(absence)
    with tempfile.TemporaryDirectory() as folder:
        peers.call_r("write_table", name, path := Path(folder, "table.csv"))
        return pd.read_csv(path, **options)


def noise(samples: int = 20) -> None:
    """Edges among 30 columns of uniform noise, of three levels and 300 rows (target: 4)."""
    edges = []
    for repeat in range(samples):
        codes = np.random.default_rng(derive_seed("noise", repeat)).integers(3, size=(300, 30))
        edges.append(len(timed_learning(POSTERIOR, pd.DataFrame(codes), repeat)[0].skeleton))
    print(f"{with_error(edges, 2)}, over {samples} samples")


def real_tables() -> Iterator[tuple[str, pd.DataFrame]]:
    # "?" stays a level: BDe takes no missing cells, and most of them are votes withheld.
    as_typed = {"dtype": "category", "keep_default_na": False}
    for name, header in UCI.items():
        path = Path(os.environ.get("PERMBN_DATA", ""), "uci", name)
        if path.is_file():
            yield name, pd.read_csv(path, header=header, **as_typed)
        else:
            print(f"Left out: PERMBN_DATA has no uci/{name}.")
    # bnlearn's other discrete tables are samples of networks.
    for name in ("coronary", "lizards"):
        yield name, bnlearn_table(name, **as_typed)


def real(splits: int = SPLITS) -> None:
    """Held-out log likelihood, nats a row, from 300 rows (target: a lead, and none under -0.15)."""
    rivals = {"tabu BIC": BnlearnGreedy(), "tabu BDe": BnlearnGreedy(score="bde")}
    rows, leads = {}, {}
    for name, frame in real_tables():
        data, scores = permbn.Dataset.from_frame(frame), pd.DataFrame(dtype=float)
        for split in range(splits):
            order = np.random.default_rng(derive_seed(name, split)).permutation(len(data))
            training, held_out = map(data.take, np.split(order, [TRAINING_ROWS]))
            for label, learner in {"posterior": POSTERIOR, **rivals}.items():
                graph = timed_learning(learner, training, split)[0]
                scores.loc[split, label] = held_out_likelihood(graph, training, held_out, SMOOTHING)
        lead = scores["posterior"] - scores[scores[list(rivals)].mean().idxmax()]
        rows[name] = {**scores.mean(), "lead on the better": with_error(lead, 3)}
        leads[name] = lead.mean()
    show(pd.DataFrame.from_dict(rows, "index"))
    print(f"Mean lead {np.mean([*leads.values()]):+.3f}; least {min(leads.values()):+.3f}.")


def sure_arrows(graph: permbn.Graph) -> set[tuple[str, str]]:
    return {arrow for arrow, probability in graph.arrow_probabilities.items() if probability > 0.9}


def data_file(*parts: str) -> Path:
    if not (path := Path(os.environ.get("PERMBN_DATA", ""), *parts)).is_file():
        raise permbn.InputError(f"PERMBN_DATA has no {'/'.join(parts)}.")
    return path


def births() -> None:
    """Arrows at columns that nothing in a table can cause, such as age (target: 3 sure ones in)."""
    rows = {}
    for name, born in json.loads(data_file("people", "born.json").read_text()).items():
        graph = permbn.posterior(data_file("people", f"{name}.csv.gz"))
        rows[name] = {"edges": len(graph.skeleton), "arrows": len(graph.directed)}
        for label, own in {"sure": sure_arrows(graph), "drawn": graph.directed}.items():
            rows[name][f"{label}, in"] = sum(b in born and a not in born for a, b in own)
            rows[name][f"{label}, out"] = sum(a in born and b not in born for a, b in own)
    table = pd.DataFrame.from_dict(rows, "index")
    table.loc["all"] = table.sum()
    show(table)


def arrows(samples: int = 5) -> None:
    """Sure arrows, summed over ALARM, Child and Insurance (target: 35 and 55 right)."""
    for n in (500, 5000):
        right, wrong = [0] * samples, [0] * samples
        for repeat, name in product(range(samples), ("alarm", "child", "insurance")):
            trial = draw_trial(permbn.Network.load(name), n, derive_seed("arrows", name, repeat))
            sure = sure_arrows(timed_learning(POSTERIOR, trial.data, repeat)[0])
            true = permbn.as_graph(trial.truth).directed
            right[repeat] += len(sure & true)
            wrong[repeat] += len(sure - true)
        print(f"{n:,} rows: {with_error(right, 0)} right, {with_error(wrong, 0)} wrong")


def speed(rounds: int = 3) -> None:
    """Seconds on the twelve files, the median of turns (target: at most twice tabu's)."""
    learners, rows = {"posterior": POSTERIOR, "tabu": BnlearnGreedy()}, {}
    for name, n in product(peers.NETWORKS, peers.SIZES):
        data = draw_trial(permbn.Network.load(name), n, derive_seed("speed", name)).data
        turns = [
            {label: timed_learning(learner, data, 0)[1] for label, learner in learners.items()}
            for _ in range(rounds)
        ]
        rows[f"{name}, {n}"] = pd.DataFrame(turns).median()
    table = pd.DataFrame(rows).T
    table.loc["all"] = table.sum()
    show(table.assign(ratio=table["posterior"] / table["tabu"]))


def people(name: str) -> permbn.Dataset:
    return permbn.Dataset.from_frame(pd.read_csv(data_file("people", f"{name}.csv.gz")), EVERY_KIND)


def flop(samples: int = 10) -> None:
    """Seconds on 1,000 rows of the light tunnel (aim: twice FLOP's), and on tables of people."""
    if absence := FLOP().absence:
        raise permbn.InputError(absence)
    frame = pd.read_csv(data_file("causal", "tunnel.csv.gz")).query("condition == 'reference'")
    data = permbn.Dataset.from_frame(frame[:5000].drop(columns="condition"), EVERY_KIND)
    learners, turns = {"posterior": POSTERIOR, "FLOP": FLOP()}, []
    for repeat in range(samples):
        rows = data.take(
            np.random.default_rng(derive_seed("flop", repeat)).permutation(5000)[:1000]
        )
        turns.append({label: timed_learning(own, rows, 0)[1] for label, own in learners.items()})
    ours, theirs = pd.DataFrame(turns).median()
    print(f"tunnel: {ours:.3f} s, {ours / theirs:.1f} times FLOP's {theirs:.3f} s")
    for name in json.loads(data_file("people", "born.json").read_text()):
        data = people(name)
        seconds = timed_learning(POSTERIOR, data, 0)[1]
        print(f"{name}, {len(data):,} rows of {len(data.names)} columns: {seconds:.2f} s")


def count_edges(data: permbn.Dataset) -> int:
    with threadpool_limits(1):
        return len(permbn.posterior(data).skeleton)


def workers() -> None:
    """Two threads against one, on mixed tables (target: 1.7 times as fast)."""
    trial = draw_trial(MixedNetwork(form="curved", nodes=30), 10_000, derive_seed("workers"))
    race_threads("30 columns, 10,000 rows", trial.data)
    race_threads("nmes", people("nmes"))


def race_threads(name: str, data: permbn.Dataset, rounds: int = 9) -> None:
    graphs, seconds = [], {1: [], 2: [], "apart": []}
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        for _, jobs in product(range(rounds), seconds):
            start = time.perf_counter()
            if jobs == "apart":
                list(processes.map(count_edges, [data] * 2))
            else:
                graphs.append(permbn.posterior(data, jobs=jobs))
            seconds[jobs].append(time.perf_counter() - start)
    one, two, apart = map(np.median, seconds.values())
    same = "the same graph" if graphs.count(graphs[0]) == len(graphs) else "DIFFERENT graphs"
    print(f"{name}: {one:.2f} s and {two:.2f} s, {one / two:.2f} times as fast, and {same}")
    print(f"The most that the cores allow, as two separate searches show, is {2 * one / apart:.2f}")


def items(rows: int = 2800, count: int = 25) -> permbn.Dataset:
    """A questionnaire: answers on six ordered levels, of which 1% are missing."""
    frame = LinearNetwork(noise="normal", nodes=count, density=3).sample(rows)
    blanks = np.random.default_rng(derive_seed("items")).random(frame.shape) < 0.01
    answers = frame.mask(blanks).apply(pd.qcut, q=6, labels=[*"abcdef"])
    return permbn.Dataset.from_frame(answers, EVERY_KIND)


def sizes() -> None:
    """Ordered items, and wide and long mixed tables (target: time as the rows, and under 1 GB)."""
    tables = {"25 ordered items with gaps, 2,800 rows": items()}
    for nodes, n in ((200, 1_000), (20, 10_000), (20, 100_000)):
        trial = draw_trial(MixedNetwork(form="linear", nodes=nodes), n, derive_seed("sizes"))
        tables[f"{nodes} mixed columns, {n:,} rows"] = trial.data
    for name, data in tables.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            _, seconds, peak = process.submit(alone, POSTERIOR, data).result()
        print(f"{name}: {seconds:.1f} s, {peak:,.0f} MB", flush=True)


def recovery() -> None:
    """Skeletons of bnlearn's tables with numbers (target: no extra edge, at most one missing)."""
    learners, rows = {"posterior": POSTERIOR, "pc": permbn.PC(test="Mixed", alpha=0.01)}, {}
    for name, parents in KNOWN.items():
        data = permbn.Dataset.from_frame(bnlearn_table(name), EVERY_KIND)
        arrows = [(parent, child) for child, own in parents.items() for parent in own]
        truth = permbn.Graph(nodes=data.names, directed=arrows)
        for label, learner in learners.items():
            graph, seconds = timed_learning(learner, data, 0)
            score = permbn.compare(graph, truth)
            rows[name, label] = {"extra": score.extra, "missing": score.missing, "seconds": seconds}
    show(pd.DataFrame.from_dict(rows, "index"))


def mixed() -> None:
    """30 mixed columns of 2,000 rows (target: under a minute)."""
    learners, rows = {"posterior": POSTERIOR, "pc": permbn.PC(test="Mixed")}, {}
    for form, label in product(FORMS, learners):
        trial = draw_trial(MixedNetwork(form=form, nodes=30), 2000, derive_seed("mixed", form))
        graph, seconds = timed_learning(learners[label], trial.data, 0)
        errors = permbn.compare(graph, trial.truth).errors
        rows[form, label] = {"seconds": seconds, "errors": errors}
    show(pd.DataFrame.from_dict(rows, "index"))


def alone(learner: permbn.Learner, data: permbn.Dataset) -> tuple[permbn.Graph, float, float]:
    """A graph, its seconds, and the peak megabytes of the whole process."""
    with threadpool_limits(1):
        graph, seconds = timed_learning(learner, data, 0)
    # getrusage would report the parent's peak, if that is higher.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    edges = permbn.Graph(nodes=graph.nodes, directed=graph.directed, undirected=graph.undirected)
    return edges, seconds, int(peak) * 1024 / 1e6


def pigs(network: str = "pigs", sizes: tuple[int, ...] = (1_000, 10_000)) -> None:
    """441 nodes (target at 1,000 rows: no more time or errors than PC, and under 1 GB)."""
    for n, (label, learner) in product(sizes, {"posterior": POSTERIOR, "pc": permbn.PC()}.items()):
        trial = draw_trial(permbn.Network.load(network), n, derive_seed(network))
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            graph, seconds, peak = process.submit(alone, learner, trial.data).result()
        errors = permbn.compare(graph, trial.truth).errors_up_to_copies
        print(f"{n:,} rows, {label}: {seconds:.1f} s, {peak:,.0f} MB, {errors} errors", flush=True)


def main(chosen: list[str]) -> None:
    every = noise, real, births, arrows, speed, flop, workers, sizes, recovery, mixed, pigs
    parts = {part.__name__: part for part in every}
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    print(peers.describe_peers(["permbn", "bnlearn"]))
    refused = False
    for name in chosen or parts:
        print(f"\n## {name}: {parts[name].__doc__}", flush=True)
        try:
            with threadpool_limits(1):
                parts[name]()
        except permbn.InputError as error:
            print(f"Not run. {error}")
            refused = True
    sys.exit(refused)


if __name__ == "__main__":
    main(sys.argv[1:])
