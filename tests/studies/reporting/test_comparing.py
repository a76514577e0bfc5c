from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from toy_runs import invoke

from permbn.runner.folder import StoredRun
from permbn.runner.run import run
from permbn.runner.sweep import expand
from permbn.studies.reporting import estimates

GRID = "experiment=structure networks=[asia] tests=[AG,PGM] sample_sizes=[100,200] repeats=4 jobs=1"
RUNS = {
    "before": "",
    "after": "alpha=0.3 repeats=3",
    "reseeded": "seed=1",
    "apart": "tests=[AGh]",
    "shorter": "alpha=0.3 sample_sizes=[100]",
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("permbn.runner.folder.present", lambda run: "")
        for name, keys in RUNS.items():
            settings = dict(key.split("=") for key in f"{GRID} {keys}".split())
            run(expand([*map("=".join, settings.items()), f"output={folder / name}"]))
    return folder


@pytest.fixture
def compare(runs, tmp_path, drawn):
    """The means and the differences that `permbn report` writes."""

    def tables(names, flags):
        folders = (runs / name for name in names.split())
        result = invoke("report", *folders, *flags.split(), "-o", tmp_path)
        assert result.exit_code == 0, result.stderr
        return [pd.read_csv(tmp_path / f"tables/{n}.csv") for n in ("comparison", "differences")]

    return tables


def by_repeat(folder, method, measure="shd", query="n > 0"):
    rows = StoredRun.load(folder).rows().query(f"method == '{method}' and {query}")
    return rows.groupby("repeat")[measure].mean()


def ends(row):
    return pytest.approx((row["low"].item(), row["high"].item()))


def test_methods_of_one_run_are_paired_as_by_the_paired_t_test(runs, compare):
    _, gaps = compare("before", "--measure tests --baseline PGM")
    assert gaps[["method", "n", "pairing"]].to_numpy().tolist() == [
        ["AG", 100, "paired"],
        ["AG", 200, "paired"],
    ]
    pair = (by_repeat(runs / "before", method, "tests", "n == 200") for method in ("AG", "PGM"))
    assert stats.ttest_rel(*pair).confidence_interval() == ends(gaps[1:])


def test_runs_are_paired_on_shared_repeats_and_say_what_is_averaged(runs, compare, drawn):
    _, gaps = compare("before after", "--measure tests")
    row = gaps.query("method == 'PGM'")
    assert row[["run", "alpha", "repeats", "pairing"]].squeeze().tolist() == [
        "after",
        0.3,
        3,
        "paired",
    ]
    pair = (by_repeat(runs / name, "PGM", "tests")[:3] for name in ("after", "before"))
    assert stats.ttest_rel(*pair).confidence_interval() == ends(row)
    legend = drawn["differences"].legends[0].get_title().get_text()
    assert "Mean over sample size: 100, 200. Repeats: 3." in " ".join(legend.split())


def test_runs_with_other_samples_are_unpaired_as_by_welch(runs, compare):
    _, gaps = compare("before reseeded", "--measure tests")
    assert set(gaps["pairing"]) == {"unpaired"}
    pair = (by_repeat(runs / name, "AG", "tests") for name in ("reseeded", "before"))
    assert stats.ttest_ind(*pair, equal_var=False).confidence_interval() == ends(gaps[:1])


def test_a_method_pairs_with_a_baseline_from_another_run(runs, compare):
    _, gaps = compare("before apart", "--baseline method=PGM --where n=100")
    assert gaps[["run", "method", "pairing"]].to_numpy().tolist() == [
        ["before", "AG", "paired"],
        ["apart", "AGh", "paired"],
    ]


def test_sizes_that_only_one_run_has_are_not_averaged(runs, compare):
    means, gaps = compare("before shorter", "--panels network")
    assert set(means["n"]) == {100, 200} and set(gaps["n"]) == {100}


def test_flags_place_the_keys_and_bring_a_new_measure(runs, tmp_path, drawn):
    (tmp_path / "measure").mkdir()
    (tmp_path / "measure/found.yaml").write_text("_target_: found_edges.count")
    (tmp_path / "found_edges.py").write_text("def count(graph, truth): return len(graph.skeleton)")
    flags = ["--x", "method", "--lines", "run", "--panels", "n", "--measure", "found"]
    both = [runs / "before", runs / "after"]
    result = invoke("report", *both, *flags, "-cd", tmp_path, "-o", tmp_path / "out")
    assert "Found, minus before" in result.stdout
    first, second = drawn["comparison"].axes
    assert second.get_title("left") == "(b) sample size 200"
    assert [tick.get_text() for tick in first.get_xticklabels()] == ["AG", "PGM"]
    extra, missing = (by_repeat(both[1], "AG", key, "n == 100") for key in ("extra", "missing"))
    lines = {line.get_label(): line.get_ydata() for line in first.lines}
    assert lines["after"][0] == pytest.approx((8 + extra - missing).mean())


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("--measure shdd", "Did you mean 'shd'"),
        ("--measure wrong_marks", "No run has a value"),
        ("--baseline PGN", "Did you mean 'PGM'"),
        ("--x size", "Unknown key"),
        ("--where n=50", "n=100, n=200"),
    ],
)
def test_a_mistake_is_named(runs, choice, message, tmp_path):
    assert message in invoke("report", runs / "before", *choice.split(), "-o", tmp_path).stderr


def test_a_repeat_that_lacks_a_cell_is_left_out():
    rows = pd.DataFrame({"method": "a", "repeat": [0, 0, 1], "sample": 1, "errors": [1, 3, 9]})
    units, left_out = estimates.per_repeat(rows, ["method"], "errors")
    assert (units["value"].tolist(), left_out) == ([2], 1)


@pytest.mark.parametrize("shared", [True, False])
def test_the_interval_of_a_difference_holds_it_95_times_in_100(shared):
    # Counts, in five repeats of three sizes. A hard sample is hard at every size.
    trials, rng, by = 2000, np.random.default_rng(0), ["trial", "method"]
    grid = product(range(trials), "ab", range(5), range(3))
    rows = pd.DataFrame(grid, columns=[*by, "repeat", "n"])
    second = (rows["method"] == "b").astype(int)
    rows["sample"] = second * (not shared)
    hardness = rng.gamma(9, size=(trials, 5, 2))[rows["trial"], rows["repeat"], rows["sample"]]
    rows["errors"] = rng.poisson(hardness + 4 * second)
    units, _ = estimates.per_repeat(rows, by, "errors")
    gaps = estimates.differences(estimates.averaged(units, by), units, by, "method", "a")
    assert set(gaps["pairing"]) == {"paired" if shared else "unpaired"}
    # Three standard errors of 2,000 trials.
    assert ((gaps["low"] < 4) & (gaps["high"] > 4)).mean() == pytest.approx(0.95, abs=0.015)
