import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn import Graph, Knowledge, pc, stranded
from permbn.cli.main import main


def two_units(rows=1000):
    """A weight in two rounded units, its effect, and a bystander."""
    rng = np.random.default_rng(0)
    weight = rng.uniform(0, 4, rows)
    columns = {
        "kg": weight.round(),
        "lb": (weight * 1.01).round(),
        "effect": weight + 2 * rng.normal(size=rows) > 2,
        "noise": rng.integers(0, 3, rows),
    }
    return pd.DataFrame(columns).astype(int)


def test_learn_names_an_effect_whose_causes_stand_in_for_each_other(tmp_path):
    two_units().to_csv(tmp_path / "t.csv", index=False)
    result = CliRunner().invoke(main, ["learn", str(tmp_path / "t.csv"), "--learner=pc", "--json"])
    record = json.loads(result.stdout)
    assert list(record["stranded"]) == ["effect"]
    assert any("depend strongly" in note and "effect (on " in note for note in record["notes"])


def test_items_with_one_hidden_cause_are_named():
    rng = np.random.default_rng(0)
    hidden, noise = rng.integers(0, 3, (1000, 1)), rng.integers(0, 3, (1000, 30))
    frame = pd.DataFrame(np.where(rng.random((1000, 30)) < 0.5, hidden, noise)).add_prefix("q")
    # PC takes seconds to remove nearly every edge here, so a graph like its result stands in.
    graph = Graph(nodes=list(frame), undirected=[("q0", "q1")])
    assert set(stranded(frame, graph)) == set(frame) - {"q0", "q1"}


def test_independent_columns_and_forbidden_edges_are_not_named():
    noise = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (200, 40))).add_prefix("v")
    assert stranded(noise, pc(noise)) == {}
    frame, empty = two_units()[["kg", "effect"]], Graph(nodes=("effect", "kg"))
    assert stranded(frame, empty) == {"effect": "kg", "kg": "effect"}
    assert stranded(frame, empty, knowledge=Knowledge(forbidden_edges=[("kg", "effect")])) == {}


def test_an_edge_between_copies_counts_as_none():
    frame = two_units().assign(twin=lambda frame: frame["effect"])
    edges = [("effect", "twin"), ("kg", "lb")]
    graph = Graph(nodes=list(frame), undirected=edges, copies=(("effect", "twin"),))
    found = stranded(frame, graph)
    assert list(found) == ["effect", "twin"] and set(found.values()) <= {"kg", "lb"}


def test_the_graph_may_be_a_file(tmp_path):
    (tmp_path / "g.txt").write_text("kg -- lb\neffect\nnoise\n")
    assert list(stranded(two_units(), tmp_path / "g.txt")) == ["effect"]


def test_a_learner_warns_of_a_chain_of_near_copies():
    steps = np.random.default_rng(0).normal(size=(4, 1000)).T / 30 ** np.arange(4)
    frame = pd.DataFrame(steps.cumsum(axis=1), columns=[*"abcd"])
    with pytest.warns(UserWarning, match=r"depend strongly on others.* a \(on b\)"):
        graph = pc(frame)
    assert graph.stranded == stranded(frame, graph)
