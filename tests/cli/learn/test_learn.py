import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn.cli.main import main
from permbn.evaluation.compare import compare
from permbn.evaluation.outputs import FILES
from permbn.learners.pc.learner import pc
from permbn.networks.sampling import sample


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """a -> b <- c and b -> d, saved as t.csv."""
    monkeypatch.chdir(tmp_path)
    a, c, u, v = np.random.default_rng(0).integers(0, 2, (4, 400))
    frame = pd.DataFrame({"a": a, "b": a + c + u, "c": c, "d": a + c + u + v})
    frame.to_csv("t.csv", index=False)
    return frame


def run(arguments):
    return CliRunner().invoke(main, ["learn", *arguments.split()], catch_exceptions=False)


def learn(arguments):
    result = run(f"{arguments} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def pairs(listed):
    return {"".join(pair) for pair in listed}


def test_the_summary_and_every_file_show_the_graph(frame):
    result = run("t.csv --learner pc --output out --bootstrap 5")
    assert all(edge in result.stdout for edge in ("a -> b", "c -> b", "b -> d"))
    assert "With 400 rows, a missing edge is weak evidence" in result.stdout
    assert {path.name for path in Path("out").iterdir()} == set(FILES) - {"probabilities.csv"}
    edges = pd.read_csv("out/edges.csv")
    assert (edges["from"] + edges["to"]).tolist() == ["ab", "bd", "cb"]
    assert (edges["p_value"] <= 0.05).all() and (edges["frequency"] == 1).all()
    assert "a,d,independent,b" in Path("out/separating_sets.csv").read_text()
    assert json.loads(Path("out/graph.json").read_text()) == learn(
        "t.csv --test auto --bootstrap 5"
    )


def test_a_second_run_leaves_nothing_stale_and_odd_names_stay_text(frame):
    run("t.csv --output out --bootstrap 2")
    frame.set_axis(["=1+1", "$b_", "c\x1b[2J", "年齢"], axis=1).to_csv("t.csv", index=False)
    result = run("t.csv --learner pc --output out")
    assert "\x1b" not in result.output and r"c\x1b[2J -> $b_" in result.stdout
    assert "'=1+1,$b_" in Path("out/edges.csv").read_text(encoding="utf-8")
    assert "DOT cannot hold" in result.stderr
    gone = set(FILES) - {path.name for path in Path("out").iterdir()}
    assert gone == {"bootstrap.csv", "probabilities.csv", "graph.dot", "graph.graphml"}


def test_a_file_of_the_users_is_never_overwritten(frame):
    Path("edges.csv").write_text("mine")
    assert "would be overwritten" in run("t.csv --output .").stderr
    assert Path("edges.csv").read_text() == "mine"


def test_a_graph_without_edges_is_written_too(frame):
    record = learn("t.csv --columns a --bootstrap 2 --output out")
    assert (record["nodes"], record["edges"], record["bootstrap"]) == (["a"], [], [])
    assert Path("out/graph.png").exists()


def test_the_graph_and_its_score_are_the_librarys(frame):
    data = sample("child", 300, seed=0)
    data.to_parquet("child.parquet")
    record = learn("child.parquet --truth child --test PGF --alpha 0.01 --seed 2 --max-depth none")
    graph = pc(data, test="PGF", alpha=0.01, seed=2, max_depth=None)
    assert set(map(tuple, record["directed"])) == graph.directed
    assert set(map(tuple, record["skeleton"])) == graph.skeleton
    assert record["comparison"] == vars(compare(graph, "child"))
    assert "structural Hamming distance" in run("child.parquet --truth child").stdout


def test_knowledge_is_obeyed(frame):
    assert "ac" in pairs(learn("t.csv --require-edge c a")["skeleton"])
    assert "ab" not in pairs(learn("t.csv --forbid-edge b a")["skeleton"])
    assert "db" in pairs(learn("t.csv --require-arrow d b")["directed"])
    assert "ba" in pairs(learn("t.csv --forbid-arrow a b")["directed"])
    assert {"ba", "bc"} <= pairs(learn("t.csv --tier b,d --tier a,c")["directed"])


def test_files_are_aligned_by_name_and_may_be_continuous(frame):
    frame[["b", "a"]].to_csv("one.csv", index=False)
    noise = np.random.default_rng(1).normal(0, 0.1, (400, 2))
    (frame[["d", "b"]] + noise).to_csv("two.tsv", sep="\t", index=False)
    assert "takes only labels" in run("one.csv two.tsv --test PGM").stderr
    record = learn("one.csv two.tsv --test PGM --test FisherZ")
    assert (pairs(record["skeleton"]), pairs(record["untested"])) == ({"ab", "bd"}, {"ad"})
    assert "untested" in record["notes"][0]


def test_the_notes_say_what_the_reader_must_know(frame):
    frame.assign(twin=1 - frame["a"], flat=0, high=frame["b"] > 1).to_csv("t.csv", index=False)
    notes = "\n".join(learn("t.csv --max-depth 1")["notes"])
    assert "Copies merged: a stood for twin" in notes
    assert "no edge: flat" in notes
    assert "undecidable, not independent" in notes
    assert "depth limit of 1" in notes


@pytest.mark.parametrize("way_out", ["--bin age", "--categorical age"])
def test_a_measurement_is_named_with_flags_that_work(frame, way_out):
    frame.assign(age=np.arange(400) / 7).to_csv("t.csv", index=False)
    assert way_out in run("t.csv --test PGM").stderr
    assert "age" in learn(f"t.csv --test PGM {way_out}")["nodes"]


def test_the_missing_flags_add_and_remove_markers(frame):
    frame.assign(e=["NA", "?", "-9", "k"] * 100).to_csv("t.csv", index=False)
    assert "200 of 2,000 cells" in run("t.csv").stderr
    assert "300 of 2,000 cells" in run("t.csv --missing -9").stderr
    assert "100 of 2,000 cells" in run("t.csv --not-missing NA").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t.csv", "given twice"),
        ("--test PGM --test PGF", "2 tests for 1 file"),
        ("--test PGMM", "Did you mean 'PGM'"),
        ("--test absent.py:Mine", "Cannot load absent.py:Mine"),
        ("--truth alram", "Did you mean 'alarm'"),
        ("--truth alarm", "no node for the column(s) 'a'"),
        ("--require-edge a b --forbid-edge b a", "Contradictory"),
        ("--tier a,e", "Unknown column 'e'"),
        ("--max-depth -1", "whole number"),
        ("--output t.csv", "is a file"),
        ("--separator ab", "one character"),
        ("--jobs 0", "jobs"),
    ],
)
def test_a_mistake_gets_a_message(frame, arguments, message):
    result = run(f"t.csv {arguments}")
    assert result.exit_code != 0 and message in result.stderr


def test_the_posterior_learner_shows_probabilities_in_the_summary_and_every_file(frame):
    sample("child", 100, seed=1).to_csv("t.csv", index=False)
    assert "--learner posterior" in run("t.csv --learner pc --output out").stdout
    summary = run("t.csv --output out").stdout
    assert not Path("out/separating_sets.csv").exists()
    record = json.loads(Path("out/graph.json").read_text())
    pairs, edges = pd.read_csv("out/probabilities.csv"), pd.read_csv("out/edges.csv")
    assert sorted(edges["probability"]) == sorted(pairs.query("probability > 0.5")["probability"])
    weakest, doubt = edges["probability"].min(), record["doubtful"][0]
    assert doubt["probability"] == pytest.approx(pairs["probability"][len(edges)])
    assert f"{doubt['from']} and {doubt['to']} ({doubt['probability']:.0%})" in summary
    for text in summary, Path("out/graph.svg").read_text(), Path("out/graph.dot").read_text():
        assert f"{weakest:.0%}" in text
    assert f"{doubt['probability']:.0%} <" in Path("out/graph.svg").read_text()
    assert repr(float(weakest))[:12] in Path("out/graph.graphml").read_text()


def test_disagreeing_chains_name_the_flag(frame):
    sample("win95pts", 300).to_csv("t.csv", index=False)
    result = run("t.csv --learner posterior --effort 0.05")
    assert "--effort 0.2 samples" in result.stdout and "Warning" not in result.stderr
    assert (
        "--effort is not a setting of the learner pc" in run("t.csv --effort 2 --alpha 0.1").stderr
    )


@pytest.mark.parametrize(
    "flag",
    ["", "--test auto", "--alpha 0.05", "--combine fisher", "--max-depth 3", "--fdr 0.1"],
)
def test_only_a_flag_of_pcs_own_chooses_pc(frame, flag):
    assert learn(f"t.csv --seed 1 {flag}")["settings"]["learner"] == ("pc" if flag else "posterior")


def test_a_run_that_is_stopped_leaves_the_earlier_result(frame, monkeypatch):
    run("t.csv --learner pc --output out")
    earlier = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr("permbn.evaluation.outputs.write_page", lambda *_, **__: exit(1))
    assert run("t.csv --drop d --output out").exit_code == 1
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == earlier
