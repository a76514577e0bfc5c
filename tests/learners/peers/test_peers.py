from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml

import permbn
from permbn.learners.peers import r
from permbn.runner.config import BUILT_IN
from permbn.runner.identity import task_key
from permbn.runner.plugins import build
from permbn.runner.study import Task
from permbn.studies.measuring import timed_learning

OF_R = ["bnlearn-tabu", "bnlearn-hc", "bnlearn-pc"]
PEERS = [*OF_R, "bnlearn-tabu-bde", "pyagrum-miic", "causal-learn-pc", "pgmpy-hc"]
# Names and labels that would break a program or a file, were they pasted into it.
A, B, C = 'a "quoted", name', "NA", "stop()\nß"


def configured(label, **changes):
    return build(label, yaml.safe_load((BUILT_IN / f"learner/{label}.yaml").read_bytes()) | changes)


def installed(label, **changes):
    peer = configured(label, **changes)
    if peer.absence:
        pytest.skip(peer.absence)
    return peer


@cache
def collider():
    rng = np.random.default_rng(0)
    a, b, noise = rng.integers(2, size=(3, 1000))
    columns = {A: a, B: np.array(["?", "NA"])[b], C: a + b + noise, "0 constant": 1}
    return pd.DataFrame(columns).astype("category")


@pytest.mark.parametrize("label", PEERS)
def test_a_peer_finds_a_collider_under_any_names(label):
    graph = permbn.learn(collider(), installed(label))
    assert (graph.directed, graph.undirected) == ({(A, C), (B, C)}, set())
    assert "0 constant" in graph.nodes


@pytest.mark.parametrize("label", ["bnlearn-pc", "pyagrum-miic", "causal-learn-pc"])
def test_an_undirected_edge_stays_so(label):
    graph = permbn.learn(collider()[[A, C]], installed(label))
    assert (graph.directed, graph.undirected) == (set(), {(A, C)})


@pytest.mark.parametrize("label", OF_R)
def test_bnlearn_takes_numbers_and_missing_cells(label):
    rng = np.random.default_rng(0)
    mixed = collider().astype({C: float})
    mixed[C] += rng.normal(size=len(mixed))
    assert permbn.learn(mixed, installed(label)).skeleton == {(A, C), (B, C)}
    # bnlearn's score for missing cells joins the two parents as well, also when run from R.
    blanked = collider().mask(rng.random(mixed.shape) < 0.1)
    assert permbn.learn(blanked, installed(label)).skeleton - {(B, A)} == {(B, C), (A, C)}


@pytest.mark.parametrize("label", ["flop", "boss", "direct-lingam"])
def test_a_peer_for_numbers_finds_a_collider(label):
    a, b, noise = np.random.default_rng(0).uniform(size=(3, 1000))
    graph = permbn.learn(pd.DataFrame({A: a, B: b, C: a + b + noise}), installed(label))
    assert (graph.directed, graph.undirected) == ({(A, C), (B, C)}, set())


def test_copies_are_not_merged():
    frame = collider().assign(copy=collider()[A])
    assert permbn.learn(frame, installed("pgmpy-hc")).copies == ()


def test_missing_cells_are_refused_by_a_peer_that_takes_none():
    with pytest.raises(permbn.InputError, match="takes no missing cells"):
        permbn.learn(collider().shift(), installed("pgmpy-hc"))


def test_a_peers_time_is_the_one_that_it_reports(monkeypatch):
    peer = installed("pgmpy-hc")
    monkeypatch.setattr(type(peer), "search", lambda *_: ([(0, 1)], 123.0))
    assert timed_learning(peer, collider(), 0)[1] == 123


def test_a_new_version_or_script_has_a_new_key(monkeypatch):
    def key(version, **state):
        monkeypatch.setattr(r, "version", lambda _: version)
        vars(peer := configured("bnlearn-tabu")).update(state)
        return task_key(Task(timed_learning, {}, {"learner": peer}))

    assert key("5.1") == key("5.1")
    assert len({key("5.1"), key("5.2"), key("5.1", script=b"edited")}) == 3


def test_an_absent_peer_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("RSCRIPT", str(tmp_path / "none"))
    with pytest.raises(permbn.InputError, match=r"bnlearn is absent.*RSCRIPT"):
        permbn.learn(collider(), configured("bnlearn-tabu"))


def test_r_goes_on_after_an_error_and_after_it_ends(tmp_path):
    with pytest.raises(ChildProcessError, match=r"R: .*score"):
        permbn.learn(collider(), installed("bnlearn-tabu", score="none"))
    script = tmp_path / 'an "odd" name.R'
    script.write_text('echo <- function(...) { cat("chatter"); c(...) }')
    with pytest.raises(ChildProcessError, match="without an answer"):
        r.call(script, "quit")
    assert r.call(script, "echo", '"); stop("', None, 2) == ['"); stop("', "2"]
