"""Write this version's fixtures. From tests/, at the release: ``python -m release.pin``."""

import json
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from release import interface, seeded
from release.pinned import FITS, HERE, LEARN, invoke, plain, read

import permbn

RUNS = {
    "independence": "tests=[AG,PGB,PGF,PXE,PGM] domains=[2x2x4] sample_sizes=[40] draws=2 "
    "samples=3 rounds=100 distinct_permutations=100",
    "structure": "networks=[asia] tests=[AG,PGA,PGF,PGM] sample_sizes=[100] repeats=2 "
    "sweep_thresholds=[0,5] sweep_sizes=[100] sweep_repeats=1",
    "meta": "networks=[survey] tests=[AG,PGF,PGM] collection_sizes=[3] sample_sizes=[50] "
    "repeats=2 comparison_datasets=3 collapse_probability=0.5",
    # Few steps, since each magnifies the rounding that differs between processors.
    "classification": "structures=[tan-cmi] trainings=[manual] iterations=2 baselines=null "
    "best=false missing_shares=[0.4]",
}


def write(path, value):
    path.write_text(_layout(plain(value)) + "\n", encoding="utf-8")


def _layout(value, depth=0):
    """JSON with a line for each case, where ``indent`` would give one to each number."""
    flat = json.dumps(value)
    if not isinstance(value, dict) or len(flat) < 200:
        return flat
    margin = " " * depth
    lines = [f"{margin} {json.dumps(key)}: {_layout(value[key], depth + 1)}" for key in value]
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def pin_runs(release):
    for name, overrides in RUNS.items():
        invoke(f"run experiment={name} {overrides} jobs=1 output={name}")
        folder = release / "runs" / name
        (folder / "tables").mkdir(parents=True)
        for path in (f"{name}/config.yaml", f"{name}/raw.parquet", *Path(name).glob("*/*.csv")):
            shutil.copy(path, release / "runs" / path)
        write(folder / "manifest.json", read(Path(name, "manifest.json")) | {"platform": ""})


def pin_models(release):
    for name, rows, seed in [("train.csv", 150, 0), ("new.csv", 20, 1)]:
        frame = seeded.mixed(rows, seed).drop(columns="count")
        weight = 70 - 2 * frame["outcome"] + 4 * seeded.measurements(rows, seed + 2)["a"]
        frame.assign(weight=weight.round(1).mask(frame.index % 9 == 4)).to_csv(name, index=False)
    for name, command in FITS.items():
        invoke(command)
        invoke(f"predict {name}.json new.csv --output {name}.csv")
    (release / "models").mkdir()
    for path in (*Path().glob("*.csv"), *Path().glob("*.json")):
        shutil.copy(path, release / "models")


def pin_graph(release):
    seeded.asia().to_csv("asia.csv", index=False)
    invoke(LEARN)
    (release / "learn/learned").mkdir(parents=True)
    for name in ("asia.csv", "learned/graph.json"):
        shutil.copy(name, release / "learn" / name)


def main():
    release = HERE.resolve() / permbn.__version__
    release.mkdir()  # Fails if this version is pinned already.
    for pin in (pin_runs, pin_models, pin_graph):
        # Relative paths keep this machine's out of the files.
        with TemporaryDirectory() as scratch, chdir(scratch):
            pin(release)
    write(release / "numbers.json", {name: case() for name, case in seeded.CASES.items()})
    parts = {name: part() for name, part in interface.PARTS.items()}
    write(release / "interface.json", parts | {"paths": interface.paths()})


if __name__ == "__main__":
    main()
