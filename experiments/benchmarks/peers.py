"""permbn and its peers behind one interface, each reading the same CSV files.

The R peers are found through `Rscript` on the PATH, or the variable RSCRIPT:

    micromamba create -y -p DIR -c conda-forge r-bnlearn r-rfast
"""

import importlib.metadata
import json
import os
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

import permbn

NETWORKS = ("alarm", "insurance", "hailfinder", "child")
SIZES = (100, 500, 5000)
DEPTH = 3
Edges = set[frozenset[str]]
Learner = Callable[[Path], tuple[float, Edges]]


@cache
def _r_process() -> "subprocess.Popen[str] | None":
    program = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if program is None:
        return None
    command = [program, str(Path(__file__).with_suffix(".R"))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def call_r(function: str, *arguments: object) -> list[str]:
    """The comma-separated reply of a function in peers.R."""
    process = _r_process()
    assert process and process.stdin and process.stdout
    listed = ", ".join(json.dumps(argument, default=str) for argument in arguments)
    print(f"{function}({listed})", file=process.stdin, flush=True)
    if not (reply := process.stdout.readline()):
        raise RuntimeError(f"R stopped in {function}.")
    return reply.strip().split(",")


@cache
def version(peer: str) -> str:
    """The peer's version, or an empty string if it is missing."""
    if peer in ("bnlearn", "Rfast"):
        return call_r("installed", peer)[0] if _r_process() else ""
    try:
        return importlib.metadata.version(peer)
    except importlib.metadata.PackageNotFoundError:
        return ""


def describe_peers(peers: Iterable[str]) -> str:
    return ", ".join(f"{peer} {version(peer) or 'MISSING'}" for peer in peers)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Seconds for one call, from enough calls to fill a twentieth of a second, and its value."""
    calls, start = 0, time.perf_counter()
    while True:
        value, calls = work(), calls + 1
        if (spent := time.perf_counter() - start) > 0.05:
            return spent / calls, value


def write_sample(folder: Path, network: str, n: int, seed: int) -> Path:
    """A sample without its constant columns, which bnlearn refuses."""
    frame, path = permbn.sample(network, n, seed=seed), folder / f"{network}_{n}_{seed}.csv"
    frame.loc[:, frame.nunique() > 1].to_csv(path, index=False)
    return path


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype="category", keep_default_na=False)


def encode(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.apply(lambda column: column.cat.codes)


def with_permbn(path: Path, **options: Any) -> tuple[float, Edges]:
    with warnings.catch_warnings(action="ignore"):
        seconds, graph = timed(partial(permbn.pc, read(path), max_depth=DEPTH, **options))
    return seconds, set(map(frozenset, graph.skeleton))


def with_bnlearn(path: Path, method: str = "pc") -> tuple[float, Edges]:
    seconds, *ends = filter(None, call_r("bnlearn_learn", path, method, DEPTH))
    return float(seconds), set(map(frozenset, zip(ends[::2], ends[1::2], strict=True)))


def with_causal_learn(path: Path) -> tuple[float, Edges]:
    from causallearn.search.ConstraintBased.PC import pc

    frame = read(path)
    codes = encode(frame).to_numpy()
    seconds, found = timed(partial(pc, codes, 0.05, "gsq", max_k=DEPTH, show_progress=False))
    pairs = zip(*found.G.graph.nonzero(), strict=True)
    return seconds, {frozenset(frame.columns[list(pair)]) for pair in pairs}


def with_pgmpy(path: Path) -> tuple[float, Edges]:
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.causal_discovery import PC

        search = PC(variant="stable", ci_test="g_sq", significance_level=0.05, max_cond_vars=DEPTH)
        search.set_params(n_jobs=1, show_progress=False)
        seconds, found = timed(partial(search.fit, encode(read(path))))
    return seconds, set(map(frozenset, found.causal_graph_.edges))


def count_errors(edges: Edges, network: str) -> tuple[int, int]:
    """Extra and missing edges."""
    from permbn.networks.network import Network

    true = set(map(frozenset, Network.load(network).edges))
    return len(edges - true), len(true - edges)
