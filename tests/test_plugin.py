"""The worked example, used as its reader would: from a copy outside the checkout."""

import json
import runpy
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from forked import run_forked
from scipy.stats import chi2_contingency

import permbn

EXAMPLE = Path(__file__).parents[1] / "experiments" / "plugin"
SMALLEST = {
    "independence": "domains=[2x2x2] sample_sizes=[40] draws=2 samples=4 rounds=20 baseline=AXh "
    "distinct_permutations=null mixed_scenarios=[labels] mixed_sizes=[100] mixed_samples=2",
    "structure": "networks=[cancer] sample_sizes=[100,300] repeats=2",
    "meta": "networks=[cancer] collection_sizes=[1,3] repeats=2",
}
SPELLINGS = {"class": "cressie_read.py:CressieRead", "config": "test/CR.yaml"}
# One process for all the commands, so that they share their workers' start-up. In place of
# drawing a figure it records the legend.
RUN = """
import json, pathlib, sys
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from permbn.cli.main import main

def record(figure, path, **options):
    labels = [text.get_text() for legend in figure.findobj(Legend) for text in legend.get_texts()]
    pathlib.Path(path).write_text("<svg></svg>")
    pathlib.Path(path).with_suffix(".json").write_text(json.dumps(labels))

Figure.savefig = record
for arguments in sys.argv[1:]:
    main(arguments.split(), standalone_mode=False)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("plugin") / "mine")


@pytest.fixture(scope="module")
def runs(folder):
    # At power 1 the example is AXh, so their rows must agree.
    commands = [
        f"run --config-dir . experiment={name} tests=[AXh,CR] test.CR.power=1.0 {grid} jobs=2 "
        f"output=../{name}"
        for name, grid in SMALLEST.items()
    ]
    permbn.sample("asia", 300, seed=0).to_csv(folder / "asia.csv", index=False)
    commands += [
        f"learn asia.csv --test {test} --bootstrap 2 --jobs 2 --output ../{spelling}"
        for spelling, test in SPELLINGS.items()
    ]
    with chdir(folder):
        done = run_forked("python", "-c", RUN, *commands)
    assert done.returncode == 0, done.stderr
    return folder.parent


def test_it_agrees_with_scipy_and_passes_the_checks(folder):
    test = runpy.run_path(str(folder / "cressie_read.py"))["CressieRead"]()
    frame = permbn.sample("asia", 200, seed=0)
    counts = pd.crosstab(frame["smoke"], frame["dysp"])
    expected = chi2_contingency(counts, correction=False, lambda_="cressie-read")
    result = permbn.ci_test(frame, "smoke", "dysp", test=test)
    assert (result.statistic, result.p_value) == pytest.approx(expected[:2])
    assert permbn.check_test(test, trials=50).passed


@pytest.mark.parametrize(
    ("name", "measure", "figure"),
    [
        ("independence", "p_value", "figure1"),
        ("structure", "errors", "figure3"),
        ("meta", "errors", "figure4"),
    ],
)
def test_it_runs_in_every_experiment_and_gets_its_own_line(runs, name, measure, figure):
    raw = pd.read_parquet(runs / name / "raw.parquet")
    mine, builtin = (raw.loc[raw["test"] == test, measure].tolist() for test in ("CR", "AXh"))
    assert len(mine) >= 4 and mine == pytest.approx(builtin)
    # The star marks a test that is not in the paper.
    assert "CR*" in json.loads((runs / name / "figures" / f"{figure}.json").read_text())


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_learn_takes_it_as_a_class_or_as_a_config(runs, folder, spelling):
    test = runpy.run_path(str(folder / "cressie_read.py"))["CressieRead"]()
    frame = pd.read_csv(folder / "asia.csv")
    record = json.loads((runs / spelling / "graph.json").read_text())
    assert set(map(tuple, record["skeleton"])) == permbn.pc(frame, test=test).skeleton != set()
    assert record["bootstrap"] == permbn.bootstrap(frame, test=test, resamples=2).to_dict("records")
