"""The worked example, used as its reader would: from a copy outside the checkout."""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor
from scipy.stats import chi2_contingency
from toy_runs import invoke

import permbn

EXAMPLE = Path(__file__).parents[1] / "experiments" / "plugin"
SMALLEST = {
    "independence": "domains=[2x2x2] sample_sizes=[40] draws=2 samples=4 rounds=20 baseline=AXh "
    "distinct_permutations=null mixed_scenarios=[labels] mixed_sizes=[100] mixed_samples=2",
    "structure": "networks=[cancer] sample_sizes=[100,300] repeats=2",
    "meta": "networks=[cancer] collection_sizes=[1,3] repeats=2 mixed_size=null",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("plugin") / "mine")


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
def test_it_runs_in_every_experiment_and_gets_its_own_line(
    folder, name, measure, figure, tmp_path, drawn
):
    # At power 1 the example is AXh, so their rows must agree.
    keys = f"experiment={name} tests=[AXh,CR] test.CR.power=1.0 {SMALLEST[name]} jobs=1"
    raw = permbn.run(*keys.split(), f"output={tmp_path}", config_dir=folder).rows
    mine, builtin = (raw.loc[raw["test"] == test, measure].tolist() for test in ("CR", "AXh"))
    assert len(mine) >= 4 and mine == pytest.approx(builtin)
    # The star marks a test that is not in the paper.
    assert "CR*" in [text.get_text() for text in drawn[figure].legends[0].get_texts()]


def test_learn_and_its_workers_take_it_as_a_class_or_as_a_config(folder, monkeypatch):
    monkeypatch.chdir(folder)
    test = runpy.run_path("cressie_read.py")["CressieRead"]()
    permbn.sample("asia", 300, seed=0).to_csv("asia.csv", index=False)
    frame = pd.read_csv("asia.csv")
    resampled = permbn.bootstrap(frame, test=test, resamples=2).to_dict("records")
    # Workers of an earlier test would lack the folder on their path.
    get_reusable_executor(reuse=True).shutdown()
    for spelling in ("test/CR.yaml", "cressie_read.py:CressieRead"):
        printed = invoke(*f"learn asia.csv --test {spelling} --bootstrap 2 --jobs 2 --json".split())
        record = json.loads(printed.stdout)
        assert set(map(tuple, record["skeleton"])) == permbn.pc(frame, test=test).skeleton != set()
        assert record["bootstrap"] == resampled
