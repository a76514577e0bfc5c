import itertools
import math
import os
import signal
import threading

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from twins import REFERENCE, learn_dag, random_dag, reference

import permbn

ALARM = reference("alarm_500.csv")
PLAIN = {"max_depth": None, "merge_copies": False}


def noisy(values, rng, flip=0.1):
    return values ^ (rng.random(len(values)) < flip)


def chain(n=2000):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=n)
    y = noisy(x, rng)
    return pd.DataFrame({"x": x, "y": y, "z": noisy(y, rng)})


def questionnaire(n):
    rng = np.random.default_rng(0)
    cause = rng.normal(size=(n, 1))
    return pd.DataFrame(cause + rng.normal(size=(n, 30)) > 0).add_prefix("q")


@pytest.mark.parametrize("path", sorted((REFERENCE / "skeletons").iterdir()), ids=lambda p: p.name)
def test_ag_gives_bnlearns_skeleton(path):
    graph = permbn.pc(reference(path.name.replace(".mi", "")), test="AG", **PLAIN)
    edges = reference(f"skeletons/{path.name}").to_numpy()
    assert graph.skeleton == {tuple(sorted(edge)) for edge in edges}


@pytest.mark.parametrize("seed", range(10))
def test_an_oracle_gives_the_true_skeleton_and_true_separating_sets(seed):
    dag = random_dag(seed)
    graph = learn_dag(dag, orient=False)
    assert graph.skeleton == graph.undirected == {tuple(sorted(edge)) for edge in dag.edges}
    assert len(graph.separating_sets) + len(graph.skeleton) == math.comb(len(dag), 2)
    assert all(nx.is_d_separator(dag, *pair, set(z)) for pair, z in graph.separating_sets.items())


def textbook_pc(frames, threshold, **options):
    """Each remaining edge's largest p-value, from a search with no batches or pruning."""
    levels = [frame.nunique() for frame in frames]

    def p_values(pair, sets):
        for given in sets:
            cells = [math.prod(own[v] for v in (*pair, *given)) for own in levels]
            if sum(len(f) / m for f, m in zip(frames, cells, strict=True)) >= threshold:
                yield permbn.ci_test(frames, *pair, given=given, **options).p_value

    pairs = itertools.combinations(sorted(frames[0]), 2)
    edges = {pair: p for pair in pairs for p in p_values(pair, [()]) if p <= 0.05}
    for depth in range(1, len(levels[0]) - 1):
        around = {v: {w for edge in edges if v in edge for w in edge} for v in frames[0]}
        for pair in list(edges):
            ends = (itertools.combinations(sorted(around[v] - set(pair)), depth) for v in pair)
            edges[pair] = max([edges[pair], *p_values(pair, set(itertools.chain(*ends)))])
        edges = {pair: p for pair, p in edges.items() if p <= 0.05}
    return edges


@pytest.mark.parametrize(("threshold", "parts"), [(0, 1), (2, 1), (15, 1), (2, 3)])
def test_search_equals_a_textbook_one(threshold, parts):
    frame = reference("insurance_200.csv").iloc[:, :11]
    frames, options = [frame[k::parts] for k in range(parts)], {"test": "PGF", "combine": "fisher"}
    graph = permbn.pc(frames, power_threshold=threshold, **PLAIN, **options)
    assert graph.p_values and graph.p_values == textbook_pc(frames, threshold, **options)


def test_counts_and_evidence():
    graph = permbn.pc(chain(), test="PGF")
    assert dict(graph.separating_sets) == {("x", "z"): ("y",)}
    assert graph.separating_sets["z", "x"] == ("y",)
    assert (graph.tests, graph.permutations, graph.depth_limited) == (6, 600, False)
    assert set(permbn.pc(chain(), test="PGA").p_values.values()) == {None}


def test_a_skipped_marginal_test_adds_no_edge_and_a_skipped_conditional_one_removes_none():
    assert len(permbn.pc(chain(), power_threshold=250).skeleton) == 2
    assert len(permbn.pc(chain(), power_threshold=251).skeleton) == 3
    graph = permbn.pc(chain(), power_threshold=501)
    assert not graph.skeleton and len(graph.untested) == 3 and graph.untested == graph.undecidable


@pytest.mark.parametrize("test", ["PGF", "PGM"])
def test_graph_does_not_depend_on_order_or_threads(test):
    shuffled = ALARM.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    assert permbn.pc(ALARM, test=test) == permbn.pc(shuffled, test=test, jobs=2)


def test_a_hidden_common_cause_ends_at_the_depth_limit():
    assert permbn.pc(questionnaire(1500), max_depth=2, orient=False).depth_limited


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_interrupts_a_search_that_would_take_days(jobs):
    frame = questionnaire(20_000)
    permbn.pc(chain())
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            permbn.pc(frame, test="PGB", max_depth=None, jobs=jobs)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_copies_are_merged_and_named():
    frame = chain()[["x", "y"]].assign(x2=lambda f: f.x.map({0: "on", 1: "off"}))
    with pytest.warns(UserWarning, match="x stood for x2"):
        graph = permbn.pc(frame)
    assert graph.skeleton == {("x", "y"), ("x", "x2")} and graph.copies == (("x", "x2"),)
    unmerged = permbn.pc(frame, merge_copies=False)
    assert unmerged.undecidable == {("x", "y"), ("x2", "y")} and not unmerged.directed


@pytest.mark.filterwarnings("ignore::permbn.learners.learning.GraphWarning")
@pytest.mark.parametrize(
    "knowledge",
    [
        {"forbidden_edges": [("x", "y")]},
        {"required_arrows": [("x2", "y")]},
        {"tiers": (tier for tier in [["x2"], ["y"], ["x"]])},
    ],
)
def test_knowledge_chooses_the_copy_that_is_searched(knowledge):
    graph = permbn.pc(chain().eval("x2 = x"), knowledge=permbn.Knowledge(**knowledge))
    assert graph.skeleton == {("x", "x2"), ("x2", "y"), ("y", "z")}


def test_a_later_tier_that_nearly_copies_a_variable_does_not_hide_its_edge():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=500)
    b = noisy(a, rng, 0.35)
    frame = pd.DataFrame({"a": a, "b": b, "c": noisy(b, rng, 0.004)})
    assert ("a", "b") not in permbn.pc(frame).skeleton
    graph = permbn.pc(frame, knowledge=permbn.Knowledge(tiers=[["a"], ["b"], ["c"]]))
    assert graph.directed == {("a", "b"), ("b", "c")}


def test_measurements_are_copies_only_up_to_origin_and_unit():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=list("abc"))
    assert not permbn.pc(frame).copies
    with pytest.warns(UserWarning, match="a stood for d,"):
        permbn.pc(frame.eval("d = 32 - 1.8 * a"), test="FisherZ")


def test_constants_are_isolated_nodes_and_not_copies():
    graph = permbn.pc(chain().assign(a="same", b="same", c=None))
    assert graph.nodes == tuple("abcxyz") and graph.skeleton == {("x", "y"), ("y", "z")}
    assert not graph.copies and ("a", "x") in graph.undecidable
    assert set(graph.to_networkx()) == set(graph.to_pgmpy()) == set(graph.nodes)


@pytest.mark.parametrize("combine", ["fisher", "stratified"])
def test_pairs_never_seen_together_are_untested_and_make_no_collider(combine):
    graph = permbn.pc([chain()[["y", "x"]], chain()[["y", "z"]]], combine=combine)
    assert graph.undirected == {("x", "y"), ("y", "z")} and graph.untested == {("x", "z")}


@pytest.mark.parametrize(
    "options", [{"max_depth": -1}, {"power_threshold": math.nan}, {"jobs": 0}, {"knowledge": {}}]
)
def test_bad_options_are_named(options):
    with pytest.raises(permbn.InputError, match=next(iter(options))):
        permbn.pc(ALARM, **options)
