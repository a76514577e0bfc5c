import json
import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import permbn
from permbn import Graph, InputError, Knowledge
from permbn.cli.main import main

PLUGIN = Path(__file__).parents[2] / "experiments" / "plugin"
ChowLiu = runpy.run_path(str(PLUGIN / "chow_liu.py"))["ChowLiu"]


@dataclass(frozen=True, kw_only=True)
class Fixed(permbn.Learner):
    arrows: str = ""

    def learn(self, data, knowledge, seed):
        return Graph(nodes=data.names, directed=map(tuple, self.arrows.split()))


@pytest.fixture
def chain():
    """a - b - c - d: each is the one before, except in a fifth of the rows."""
    flips = np.random.default_rng(0).random((4, 600)) < [[0.5], [0.2], [0.2], [0.2]]
    return pd.DataFrame(dict(zip("abcd", flips.cumsum(axis=0) % 2, strict=True)))


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_outside_learner_runs_through_bootstrap(chain, jobs):
    found = permbn.bootstrap(chain, learner=ChowLiu(), resamples=8, jobs=jobs)
    assert (found["from"] + found["to"]).tolist() == ["ab", "bc", "cd"]
    assert (found["undirected"] == 1).all()
    assert permbn.bootstrap(chain, learner=ChowLiu(), threshold=1, resamples=2).empty


@pytest.mark.parametrize("label", ["chow_liu.py:ChowLiu", "learner/tree.yaml"])
def test_an_outside_learner_runs_through_the_command(chain, label, tmp_path):
    chain.to_csv(tmp_path / "t.csv", index=False)
    command = ["learn", str(tmp_path / "t.csv"), "--learner", str(PLUGIN / label)]
    record = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert record["undirected"] == [["a", "b"], ["b", "c"], ["c", "d"]]
    assert record["settings"]["threshold"] == 0.01
    assert "b -- c" in CliRunner().invoke(main, [*command, "-o", str(tmp_path / "out")]).stdout
    assert "--alpha is not a setting" in CliRunner().invoke(main, [*command, "--alpha=.1"]).stderr


def test_copies_are_set_aside_for_any_learner(chain):
    with pytest.warns(UserWarning, match="b stood for b2"):
        graph = permbn.learn(chain.assign(b2=1 - chain["b"]), ChowLiu())
    assert graph.copies == (("b", "b2"),)
    assert graph.skeleton == {("a", "b"), ("b", "b2"), ("b", "c"), ("c", "d")}


def test_knowledge_is_imposed_on_a_learner_that_ignores_it(chain):
    knowledge = Knowledge(
        forbidden_edges=[("c", "d")], required_edges=[("a", "d")], forbidden_arrows=[("a", "b")]
    )
    graph = permbn.learn(chain, Fixed(arrows="ab bc cd"), knowledge=knowledge)
    assert (graph.directed, graph.undirected) == ({("b", "a"), ("b", "c")}, {("a", "d")})


def test_a_learners_cycle_is_left_undirected_and_reported(chain):
    graph = permbn.learn(chain, Fixed(arrows="ab bc ca cd"))
    assert graph.directed == {("c", "d")} and len(graph.undirected) == len(graph.conflicts) == 3


def test_several_data_sets_are_pooled_by_column_and_label(chain):
    parts = [chain[:300].drop(columns="d"), chain[300:].drop(columns="a").astype(float)]
    assert permbn.learn(parts, ChowLiu()).skeleton == {("a", "b"), ("b", "c"), ("c", "d")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "PC"}, "Did you mean 'pc'"),
        ({"learner": Fixed}, "instance of permbn.Learner"),
        ({"learner": Fixed(), "alpha": 0.1}, "Unknown setting of Fixed 'alpha'"),
    ],
)
def test_mistakes_are_named(chain, options, message):
    with pytest.raises(InputError, match=message):
        permbn.bootstrap(chain, **options)


def test_an_edge_that_only_a_merged_copy_may_have_is_named(chain):
    knowledge = Knowledge(forbidden_edges=[("a", "b"), ("c", "b2")])
    with pytest.warns(UserWarning, match="Copies"), pytest.warns(UserWarning, match="no edge to a"):
        permbn.learn(chain.assign(b2=chain["b"]), ChowLiu(), knowledge=knowledge)


def test_numbers_that_share_one_huge_value_are_no_copies():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    frame.loc[7] = 9999999999
    with pytest.warns(UserWarning, match="a stood for c"):
        assert permbn.pc(frame.assign(c=3 - frame["a"]), test="FisherZ").copies == (("a", "c"),)


def test_a_learners_own_data_is_no_setting():
    @dataclass(frozen=True, kw_only=True)
    class Validated(permbn.Learner):
        test: pd.DataFrame
        folds: int

        def learn(self, data, knowledge, seed):
            return permbn.Graph(nodes=data.names)

    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    settings = permbn.learn(frame, Validated(test=frame, folds=np.int64(3))).settings
    assert settings == {"learner": "validated", "merge_copies": True, "folds": 3, "seed": 0}


def test_learn_takes_hidden_as_the_command_does():
    frame = permbn.sample("asia", 200)
    assert permbn.learn(frame, hidden=True) == permbn.posterior(frame, hidden=True)
    assert permbn.learn(frame, "pc", hidden=True) == permbn.fci(frame)
    with pytest.raises(permbn.InputError, match="PC cannot allow hidden causes"):
        permbn.learn(frame, permbn.PC(), hidden=True)
