import gzip
import json
import re
import shlex
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from study_rows import result, skip_figures, study_of
from toy_runs import finished, invoke

from permbn import InputError
from permbn.learners.peers.pgmpy import PgmpyHillClimbing
from permbn.networks.files.finding import network_path
from permbn.runner.folder import load
from permbn.runner.run import check, run
from permbn.runner.sweep import expand, launch
from permbn.studies.reporting.comparing import write_comparison

ROOT = Path(__file__).parents[3]
TINY = "experiment=benchmark sample_sizes=[100] repeats=1 jobs=1"


@cache
def _quick():
    return study_of("experiment=benchmark")


def study(**settings):
    """The quick scale with other settings, at no cost of composing it again."""
    return replace(_quick(), **settings)


def test_the_worked_example_runs_as_the_docs_give_it(tmp_path, drawn, monkeypatch):
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    assert (ROOT / "experiments/plugin/learner/bic.yaml").read_text("utf-8") in page
    (command,) = re.findall(r"^permbn (run -cd experiments/plugin .*)", page, re.M)
    monkeypatch.chdir(ROOT)
    assert invoke(*shlex.split(command), "jobs=1", f"output={tmp_path}").exit_code == 0
    table = pd.read_csv(tmp_path / "tables/networks.csv").set_index(["network", "n", "method"])
    # A tree has at most 10 of Sachs's 17 edges, and a chain is a tree.
    assert 7 <= table.loc[("sachs", 500, "tree"), "missing"] < 17
    assert table.loc[("chain", 500, "tree"), "f1"] == 1
    rows = pd.read_parquet(tmp_path / "raw.parquet")
    harmonic = 2 / (1 / rows["precision"] + 1 / rows["recall"])
    assert rows["f1"].tolist() == pytest.approx(harmonic.tolist())
    assert set(drawn) == {"measures_six", "measures_others", "time", "networks"}
    for figure in drawn.values():
        assert [text.get_text() for text in figure.legends[0].get_texts()] == ["PGM", "CR", "tree"]


def test_a_sweep_of_missing_cells_reports_resumes_and_verifies(tmp_path, drawn):
    grid = [*TINY.split(), "networks=[random]", "network.random.nodes=6", f"output={tmp_path}"]
    sweep = expand([*grid, "missing=0,0.5"], multirun=True)
    launch(sweep)
    write_comparison(load([tmp_path], None), tmp_path)
    whole, half = (pd.read_parquet(tmp_path / f"missing={own}/raw.parquet") for own in (0, 0.5))
    assert (half["log_likelihood"] < whole["log_likelihood"]).all()
    assert sum(whole["pairs"][0]) == 15 and whole["pairs"][1] is None
    groups = pd.read_csv(tmp_path / "missing=0/tables/groups.csv").set_index("learner")
    assert groups["sure_false"]["posterior"] == whole["pairs"][0][-1] - whole["confirmed"][0][-1]
    assert groups["arrow_recall"].tolist() == pytest.approx(
        list(whole["arrow_recall"]), nan_ok=True
    )
    assert {"promises", "comparison"} <= set(drawn)
    assert invoke("verify", tmp_path).stdout.count("2 of 2 recomputed tasks match") == 2
    assert check(sweep.points[1]).missing == 0


def test_an_absent_peer_is_reported_and_runs_once_it_is_installed(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    arguments = [*TINY.split(), "networks=[cancer]", "learners=[pgmpy-hc]", f"output={tmp_path}"]
    config, note = expand(arguments), "Did not run pgmpy-hc: pgmpy is absent"
    with monkeypatch.context() as without:
        without.setattr(PgmpyHillClimbing, "find_version", lambda _: None)
        assert note in run(config)
    # The report is of the stored rows, and not of this machine.
    assert note in invoke("report", tmp_path).stdout
    assert note in (tmp_path / "report.md").read_text("utf-8")
    assert "absent" not in run(config)
    assert json.loads((tmp_path / "manifest.json").read_text())["reused"] == 0
    assert "Other libraries: pgmpy 1." in (tmp_path / "report.md").read_text("utf-8")


def test_a_users_names_stay_text(tmp_path, drawn):
    path = tmp_path / "=<b>|$x$.bif"
    path.write_bytes(gzip.decompress(network_path("cancer").read_bytes()))
    config = expand([*TINY.split(), "learners=[pc]", f"output={tmp_path}/out"])
    networks = [str(path), "mixed-linear"]
    summary = run(replace(config, settings=config.settings | {"networks": networks}))
    assert "Did not run pc on mixed-linear: not applicable to columns of numbers." in summary
    assert "<b>" not in (tmp_path / "out/report.md").read_text("utf-8")
    assert f"\n'{path.name}," in (tmp_path / "out/tables/networks.csv").read_text("utf-8")
    assert r"\$x\$" in drawn["networks"].axes[0].get_title("left")


def test_a_peer_that_takes_no_seed_is_not_verified(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    pytest.importorskip("flopsearch")
    grid = ["networks=[noise-t3]", "learners=[flop,pc-mixed]", f"output={tmp_path}"]
    finished(expand([*TINY.split(), *grid]))
    assert "1 of 1 recomputed tasks match (2 in the run)" in invoke("verify", tmp_path).stdout


def test_a_peer_is_not_applicable_to_missing_cells():
    task = next(study(learners=["pgmpy-hc"], missing=0.1).plan())
    assert result(task)[0]["skipped"] == "not applicable to missing cells."


@pytest.mark.parametrize("name", ["random", "mixed-curved"])
def test_learners_share_a_repeats_network_and_rows_and_repeats_do_not(name, monkeypatch):
    monkeypatch.setattr("permbn.learners.peers.r.version", lambda _: "5.1")
    plan = study(networks=[name], learners=["bnlearn-tabu", "bnlearn-pc"]).plan()
    draws = {(t.cell["repeat"], t.arguments["source"], t.arguments["seed"]) for t in plan}
    assert [len(set(values)) for values in (draws, *zip(*draws, strict=True))] == [2, 2, 2, 2]


def test_networks_fall_into_groups():
    catalogue = _quick().network | {"alarm": {"source": "asia"}}
    networks = ["child", "SACHS", "alarm", "random", "mixed-skewed"]
    groups = {
        t.cell["network"]: t.cell["group"]
        for t in study(networks=networks, network=catalogue).plan()
    }
    assert list(groups.values()) == ["paper", "six", "others", "others", "mixed"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"networks": ["randm"]}, "Did you mean 'random'"),
        ({"learners": ["bnlearn-taboo"]}, "Did you mean 'bnlearn-tabu'"),
        ({"missing": 15}, "missing is a share"),
        ({"hidden": 1}, "hidden is a share"),
        ({"measures": ["f2"]}, "For a measure of your own"),
        ({"measures": ["m"], "measure": {"m": {"_target_": "math.sqrt"}}}, "graph, truth"),
        ({"measures": ["n"], "measure": {"n": {"_target_": "permbn.compare"}}}, "Rename measure/n"),
        ({"learners": ["posterior"], "tests": ["PGM"]}, "tests has no effect"),
        ({"smoothing": 0}, "smoothing must be"),
        ({"held_out_rows": 0}, "held_out_rows must be"),
        (
            {"networks": ["x"], "network": {"x": {"_target_": "permbn.PC"}}},
            r"function of \(n, rng\)",
        ),
    ],
)
def test_a_mistake_ends_before_the_first_task(settings, cause):
    with pytest.raises(InputError, match=cause):
        next(study(**settings).plan())
