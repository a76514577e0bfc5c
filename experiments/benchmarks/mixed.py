"""The test Mixed beside bnlearn's mi-cg: size and power, PC's speed, and bnlearn's own data sets.

python experiments/benchmarks/mixed.py [rates] [speed] [skeletons]

R is found through `Rscript` on the PATH, or the variable RSCRIPT.
"""

import os
import shutil
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import permbn
from permbn.evaluation.mixed_networks import FORMS, MixedNetwork
from permbn.evaluation.scenarios import SCENARIOS, draw_scenario
from permbn.numerics.seeds import derive_seed
from permbn.studies.independence.task import rejections

RSCRIPT = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
SIZES, SAMPLES, CORRELATION = (100, 500), 500, 0.2
NETWORKS = 3
#: The skeletons that bnlearn's manual gives.
SKELETONS = {
    "gaussian.test": "AC BC BD AF DF EF FG",
    "clgaussian.test": "AD DH BF CF BE DE AG DG EG FG",
}


def call_r(*arguments: object) -> list[str]:
    command = [RSCRIPT, Path(__file__).with_suffix(".R"), *arguments]
    return subprocess.check_output(list(map(str, command)), text=True).split()


def rates(folder: Path) -> None:
    rows, path = [], folder / "samples"
    for name, n, correlation in product(SCENARIOS, SIZES, (0, CORRELATION)):
        seed = derive_seed("mi-cg", name, n, correlation)
        columns = draw_scenario(name, n, SAMPLES, correlation, seed)
        ours = rejections(columns, SCENARIOS[name].ordered, permbn.Mixed(), 0.05, seed) / SAMPLES
        np.array(columns, float).tofile(path)
        kinds = "".join("N" if column.dtype.kind == "f" else "L" for column in columns)
        theirs = float(call_r("rejections", path, n, SAMPLES, kinds)[0])
        rows.append((name, n, "power" if correlation else "size", ours, theirs))
    table = pd.DataFrame(rows, columns=["scenario", "n", "measure", "Mixed", "mi-cg"])
    print(f"Share of {SAMPLES} samples rejected at alpha 0.05")
    print(table.pivot(index="scenario", columns=["measure", "n"]).loc[list(SCENARIOS)].to_string())


def search_seconds(frame: pd.DataFrame) -> float:
    start = time.process_time()
    permbn.pc(frame, test="Mixed")
    return time.process_time() - start


def speed(folder: Path) -> None:
    rows = []
    for form in FORMS:
        networks = (MixedNetwork(form=form, nodes=20, seed=seed) for seed in range(NETWORKS))
        frames = {folder / f"{k}.csv": network.sample(1000) for k, network in enumerate(networks)}
        for path, frame in frames.items():
            frame.to_csv(path, index=False)
        for frame, theirs in zip(frames.values(), call_r("search_seconds", *frames), strict=True):
            rows.append((form, min(search_seconds(frame) for _ in range(3)), float(theirs)))
    table = pd.DataFrame(rows, columns=["form", "permbn", "bnlearn"])
    ratios = table["bnlearn"] / table["permbn"]
    print("CPU seconds of PC on 20 columns of 1,000 rows, the least of three runs")
    print(table.assign(ratio=ratios).round(3).to_string(index=False))
    print(f"Times as fast, as a geometric mean: {np.exp(np.log(ratios).mean()):.1f}")


def skeletons(folder: Path) -> None:
    for name, edges in SKELETONS.items():
        version = call_r("export", name, folder / name)[0]
        graph = permbn.pc(pd.read_csv(folder / name), test="Mixed", alpha=0.01)
        found, true = {a + b for a, b in graph.skeleton}, set(edges.split())
        print(f"{name} of bnlearn {version}: {len(true)} edges,", end=" ")
        print(f"extra {sorted(found - true)}, missing {sorted(true - found)}")


if __name__ == "__main__":
    if RSCRIPT is None:
        sys.exit("bnlearn is MISSING: set RSCRIPT to an Rscript that has it.")
    parts = {part.__name__: part for part in (rates, speed, skeletons)}
    with TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(scratch))
