"""``check``, and the flags of ``learn`` for graph files, knowledge, blankets and discoveries."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn import check_graph
from permbn.cli.main import main


@pytest.fixture(autouse=True)
def chain(tmp_path, monkeypatch):
    """a -> b -> c, where c is a number."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    a = rng.integers(0, 2, 400)
    b = a ^ (rng.random(400) < 0.2)
    frame = pd.DataFrame({"a": a, "b": b, "c": b + rng.normal(size=400), "same": "x"})
    frame.assign(faulty=["Yes", "yes"] * 200).to_csv("t.csv", index=False)


def run(arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_check_names_the_missing_edge_and_counts_no_undecidable_pass():
    Path("g").write_text("a -> b\nc\nsame")
    record = json.loads(run("check t.csv g --json").stdout)
    assert [record[key] for key in ("failed", "passed", "undecidable")] == [3, 0, 4]
    assert [record["independences"][0][key] for key in "xy"] == ["b", "c"]
    printed = run("check t.csv g").stdout
    assert "data contradicts the graph" in printed and "left out: faulty" in printed


def test_a_graph_with_nothing_to_test_does_not_pass():
    Path("g").write_text("a -> b")
    assert run("check t.csv g").stdout.startswith("Nothing could be tested")


def test_target():
    record = json.loads(run("learn t.csv --drop faulty --target b --alpha 0.01 --json").stdout)
    assert record["members"] == ["a", "c"]
    assert "--fdr is for a whole graph" in run("learn t.csv --target b --fdr 0.1").stderr


@pytest.mark.parametrize("learner", ["pc", "posterior"])
def test_knowledge_joins_the_flags_and_the_truth_is_any_graph_file(learner):
    Path("k").write_text("tiers: [[b], [a]]")
    Path("g").write_text("a <- b -> c")
    flags = f"--learner {learner} --knowledge k --require-arrow b c --truth g --json"
    record = json.loads(run(f"learn t.csv --columns a,b,c {flags}").stdout)
    assert (record["directed"], record["comparison"]["shd"]) == ([["b", "a"], ["b", "c"]], 0)


def test_fdr_names_what_it_removed():
    command = "learn t.csv --columns a,b,c --learner pc --json"
    edges = json.loads(run(command).stdout)["edges"]
    strong, weak = sorted(edges, key=lambda edge: edge["p_value"])
    assert strong["adjusted_p"] == pytest.approx(3 * strong["p_value"], abs=0)
    record = json.loads(run(f"{command} --fdr {strong['adjusted_p']}").stdout)
    assert record["skeleton"] == [sorted([strong["from"], strong["to"]])]
    pair = " and ".join(sorted([weak["from"], weak["to"]]))
    assert any("removed 1 edge(s)" in note and pair in note for note in record["notes"])


@pytest.mark.parametrize("command", ["check t.csv g.csv", "effect t.csv g.csv a b --resamples 20"])
@pytest.mark.parametrize("slip", ["B", "b.", "**b**"])
def test_a_node_that_is_spelt_in_two_ways_is_noted(command, slip):
    Path("g.csv").write_text(f"from,to\na,b\n{slip},c\n")
    # An effect would take the slip for a hidden node, so it stops.
    assert ("are two nodes" if command.startswith("check") else "Spell them") in run(command).stderr


def test_python_gets_the_notes_that_the_command_prints():
    Path("g").write_text("a -- b\nb -> c\nu -> a")
    with pytest.warns(UserWarning, match="unobserved"):
        notes = check_graph(pd.read_csv("t.csv"), "g").attrs["notes"]
    assert len(notes) == 4 and notes == json.loads(run("check t.csv g --json").stdout)["notes"]
