"""Write a release's fixtures. From tests/, at the release: ``python -m release.pin NAME``."""

import json
import re
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from release.pinned import HERE, invoke, network_answers, read

ROOT = HERE.resolve().parents[1]
STRUCTURE = "experiment=structure networks=[asia] tests=[AG,PGM] sample_sizes=[100] repeats=2"
RUNS = {
    "benchmark": "experiment=benchmark learners=[posterior,pc,pc-mixed,pgmpy-hc] "
    "networks=[survey,random,mixed-curved] network.random.nodes=5 network.mixed-curved.nodes=5 "
    "sample_sizes=[100] repeats=2 held_out_rows=100",
    "sweep": f"-m {STRUCTURE} sweep_thresholds=null alpha=0.01,0.2",
}
LEARN = {
    "posterior": "--learner posterior --effort 0.25 --tier age --tier ill,cough",
    "pc": "--learner pc --bootstrap 5 --fdr 0.001 --bin age,weight",
}


def people(rows, seed):
    """Labels and numbers, with gaps, a copy and a constant."""
    rng = np.random.default_rng(seed)
    age = rng.uniform(18, 80, rows).round(1)
    smoke = rng.random(rows) < 0.4
    ill = rng.random(rows) < 0.5 * smoke + age / 200
    cough = rng.random(rows) < 0.2 + 0.5 * ill
    weight = (60 + age / 5 + rng.normal(0, 6, rows)).round(1)
    labels = pd.DataFrame({"smoke": smoke, "ill": ill, "cough": cough}).map(
        ["no", "yes"].__getitem__
    )
    return labels.assign(
        age=age,
        weight=np.where(rng.random(rows) < 0.1, np.nan, weight),
        tired=np.where(rng.random(rows) < 0.4 + 0.17 * cough, "often", "seldom"),
        tobacco=np.where(smoke, "some", "none"),
        town="Ås",
    )


def keep(*patterns):
    """Delete all other files under the working folder."""
    for path in sorted(Path().rglob("*"), reverse=True):
        if path.is_file() and not any(map(path.match, patterns)):
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def runs():
    for name, overrides in RUNS.items():
        invoke(f"run {overrides} jobs=1 output={name}")
    invoke("report sweep/alpha=0.01 sweep/alpha=0.2 --output comparison")
    keep("manifest.json", "config.yaml", "raw.parquet", "tables/*.csv")
    for path in Path().rglob("manifest.json"):
        if "platform" in (manifest := read(path)):
            path.write_text(json.dumps(manifest | {"platform": ""}, indent=2) + "\n")


def models():
    people(150, 0).to_csv("train.csv", index=False)
    people(20, 1).to_csv("new.csv", index=False)
    invoke("fit train.csv --target ill --output calibrated.json --no-picture")
    invoke("predict calibrated.json new.csv --output calibrated.csv")


def learn():
    people(300, 2).to_csv("people.csv", index=False)
    for name, flags in LEARN.items():
        invoke(f"learn people.csv --output {name} {flags}")
        answers = network_answers(f"{name}/network.json", "people.csv")
        Path(name, "answers.json").write_text(json.dumps(answers) + "\n")
    keep("*.json", "*.csv")


def manual():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = page.read_text("utf-8")
        if blocks := re.findall(r"^```(?:python|bash)\n.*?^```", text, re.M | re.S):
            Path(page.name).write_text("\n\n".join(blocks) + "\n", "utf-8")


if __name__ == "__main__":
    release = HERE.resolve() / sys.argv[1]
    release.mkdir()  # Fails if this release is pinned already.
    for pin in (runs, models, learn, manual):
        (release / pin.__name__).mkdir()
        # Relative paths keep this machine's out of the files.
        with chdir(release / pin.__name__):
            pin()
