"""What the benchmark scripts share: their files, their clock, and the way to R.

The R peers are found through `Rscript` on the PATH, or the variable RSCRIPT:

    micromamba create -y -p DIR -c conda-forge r-bnlearn r-rfast
"""

import importlib.metadata
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

import permbn
from permbn.learners.peers import r

NETWORKS = ("alarm", "insurance", "hailfinder", "child")
SIZES = (100, 500, 5000)


def call_r(function: str, *arguments: object) -> list[str]:
    """The values of a function in peers.R."""
    return r.call(Path(__file__).with_suffix(".R"), function, *arguments)


def version(peer: str) -> str:
    """The peer's version, or an empty string if it is missing."""
    if peer in ("bnlearn", "Rfast"):
        return r.version(peer) or ""
    try:
        return importlib.metadata.version(peer)
    except importlib.metadata.PackageNotFoundError:
        return ""


def describe_peers(peers: Iterable[str]) -> str:
    return ", ".join(f"{peer} {version(peer) or 'MISSING'}" for peer in peers)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """CPU seconds a call, from enough calls to fill a twentieth of a second, and its value."""
    calls, start = 0, time.process_time()
    while True:
        value, calls = work(), calls + 1
        if (spent := time.process_time() - start) > 0.05:
            return spent / calls, value


def write_sample(folder: Path, network: str, n: int, seed: int) -> Path:
    """A sample without its constant columns, which bnlearn refuses."""
    frame, path = permbn.sample(network, n, seed=seed), folder / f"{network}_{n}_{seed}.csv"
    frame.loc[:, frame.nunique() > 1].to_csv(path, index=False)
    return path


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype="category", keep_default_na=False)
