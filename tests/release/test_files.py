"""The files that a release wrote still open whole, and mean the same."""

import re
import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from release.pinned import HERE, MAIN, differences, invoke, network_answers, plain, read
from study_rows import skip_figures

import permbn


def each(pattern, exclude=None):
    """Run a test for each pinned file that matches, given as ``stored``."""
    paths = sorted(path for path in HERE.glob(f"*/{pattern}") if path.parent.name != exclude)
    assert paths
    return pytest.mark.parametrize("stored", paths, ids=lambda path: str(path.relative_to(HERE)))


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Work in a copy of a folder."""
    return lambda folder: monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))


def columns(source):
    return pd.read_csv(source).to_dict("list")


def tables(folder):
    # Verdicts are no stored result: they follow today's rule.
    paths = (path for path in folder.rglob("tables/*.csv") if path.name != "claims.csv")
    return {str(path.relative_to(folder)): columns(path) for path in paths}


@each("runs/*/manifest.json")
def test_a_run_a_sweep_or_a_comparison_reports_the_same_tables(stored, enter, drawn):
    enter(stored.parents[1])
    copy = Path(stored.parent.name)
    for folder in list(copy.rglob("tables")):
        shutil.rmtree(folder)
    compared = read(stored).get("compared")
    invoke(["report", *compared, "--output", str(copy)] if compared else ["report", str(copy)])
    assert (old := tables(stored.parent))
    assert differences(old, tables(copy)) == []


@each("runs/*/manifest.json", exclude="comparison")
def test_every_task_of_a_run_verifies(stored, enter):
    enter(stored.parent)
    planned = [read(path.with_name("manifest.json"))["tasks"] for path in Path().rglob("*.parquet")]
    printed = CliRunner().invoke(MAIN, "verify . --tasks 1000").stdout
    assert list(map(int, re.findall(r"of (\d+) recomputed", printed))) == planned
    # The posterior's score and the test Mixed may improve, which changes their graphs.
    for difference in re.findall("Differs: (.*)", printed):
        assert re.search(r"learner=(posterior|pc-mixed)\b.*: \w+ is ", difference)
    assert "checksum" not in printed


@pytest.mark.parametrize(
    "run",
    ["0.1.0/runs/structure", "0.1.0/runs/meta", "d3cb238/runs/benchmark", "d359c6d/runs/benchmark"],
)
def test_a_run_is_extended_and_keeps_its_rows(run, enter, monkeypatch):
    skip_figures(monkeypatch)
    enter(HERE / run)
    old = permbn.load_run(".").rows.query("learner == 'pc'")
    invoke("run . repeats=3 jobs=1" + " learners=pc" * run.endswith("benchmark"))
    new = permbn.load_run(".").rows
    kept = ["network", "n", "method", "repeat", "extra", "missing"]
    assert (
        new.query("repeat < 2")[kept].fillna(0).to_numpy().tolist()
        == old[kept].fillna(0).to_numpy().tolist()
    )
    assert new["repeat"].max() == 2 and new["graph"].notna().any()


@each("models/*.json")
def test_a_saved_model_predicts_the_same(stored, enter):
    enter(stored.parent)
    old = columns(stored.with_suffix(".csv"))
    # The old predictions are there, and may be replaced.
    invoke(f"predict {stored.name} new.csv --output {stored.stem}.csv")
    new = columns(StringIO(invoke(f"predict {stored.name} new.csv")))
    # The file has six digits.
    assert differences(old, new, tolerance=2e-5) == []


@each("models/*.json")
def test_fit_replaces_an_old_model(stored, enter):
    enter(stored.parent)
    target = read(stored)["nodes"][0]["name"]
    invoke(f"fit train.csv --target {target} --objective ml --no-picture --output {stored.name}")
    assert Path(stored.name).read_bytes() != stored.read_bytes()


@pytest.mark.filterwarnings("ignore::UserWarning")
@each("learn/*/network.json")
def test_a_saved_network_gives_the_same_answers(stored):
    answers = network_answers(stored, stored.parents[1] / "people.csv")
    assert differences(read(stored.with_name("answers.json")), answers) == []


@each("learn/*/graph.json")
def test_a_saved_graph_opens_whole(stored):
    graph, record = permbn.Graph.load(stored), read(stored)
    for name in ("nodes", "copies", "conflicts", "depth_limited", "tests", "permutations"):
        assert plain(getattr(graph, name)) == record[name]
    for name in ("directed", "undirected", "unsettled", "undecidable", "untested"):
        assert plain(sorted(getattr(graph, name))) == record.get(name, [])
    for found in record["separating_sets"]:
        assert list(graph.separating_sets[found["x"], found["y"]]) == found["given"]
    for edge in record["edges"] + record.get("doubtful", []):
        a, b = edge["from"], edge["to"]
        held = {
            "p_value": graph.p_values.get((a, b)),
            "adjusted_p": graph.adjusted_p_values.get((a, b)),
            "probability": (graph.edge_probabilities or {}).get((a, b)),
            "probability_forward": graph.arrow_probabilities.get((a, b), 0),
            "probability_backward": graph.arrow_probabilities.get((b, a), 0),
        }
        assert all(held[key] == edge[key] for key in held.keys() & edge)


@each("learn/*/graph.json")
def test_learn_replaces_an_old_result(stored, enter):
    enter(stored.parents[1])
    Path("two.csv").write_text("a,b\n" + "x,x\ny,y\nx,y\n" * 9)
    invoke(f"learn two.csv --learner pc --output {stored.parent.name}")
    assert permbn.as_graph(Path(stored.parent.name, stored.name)).nodes == ("a", "b")
