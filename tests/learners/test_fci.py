import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracle import Oracle, random_case

from permbn import InputError, Knowledge, compare, sample
from permbn.graphs.ancestral import ancestral_class
from permbn.learners.fci import FCI, fci
from permbn.learners.pc.learner import pc


def symbols(graph):
    return {f"{a} {kind.symbol} {b}" for (a, b), kind in graph.edge_kinds.items()}


def by_oracle(dag, observed, learn=fci, **options):
    frame = pd.DataFrame(0, range(2), observed)
    return learn(frame, test=Oracle(dag), max_depth=None, merge_copies=False, **options)


def hidden_case(seed):
    """A DAG in which three pairs have a hidden parent."""
    dag, frame = random_case(seed, 7)
    rng = np.random.default_rng(seed)
    for hidden in "UVW":
        dag.add_edges_from((hidden, node) for node in rng.choice([*frame], 2, False).tolist())
    return dag, tuple(sorted(frame))


def test_an_oracle_gives_the_true_marks():
    for seed in range(20):
        dag, observed = hidden_case(seed)
        graph = by_oracle(dag, observed)
        assert graph.marks == ancestral_class(frozenset(dag.edges), observed).marks
        assert not graph.conflicts


def test_a_pair_that_no_neighbours_separate_loses_its_edge():
    # The example of Spirtes, Glymour and Scheines (2000): c must be given, and is next to neither.
    dag = nx.DiGraph(["Ua", "Ub", "Ve", "Vd", "cb", "cd", "be", "da"])
    graph = by_oracle(dag, tuple("abcde"))
    assert ("a", "e") in by_oracle(dag, tuple("abcde"), pc).skeleton
    assert graph.separating_sets["a", "e"] == ("b", "c", "d")
    assert graph.marks == ancestral_class(frozenset(dag.edges), tuple("abcde")).marks


def test_true_tiers_leave_every_mark_true_and_settle_more():
    gained = 0
    for seed in range(8):
        dag, observed = hidden_case(seed)
        order = [node for node in nx.topological_sort(dag) if node in observed]
        graph = by_oracle(dag, observed, knowledge=Knowledge(tiers=[order[:3], order[3:]]))
        plain = ancestral_class(frozenset(dag.edges), observed)
        assert graph.skeleton == plain.skeleton
        for (a, b), mark in graph.marks.items():
            assert plain.marks[a, b] in (mark, "circle")
            assert mark in ("circle", "tail" if nx.has_path(dag, b, a) else "arrow")
            gained += mark != plain.marks[a, b]
    assert gained


def test_knowledge_gives_a_tail_only_to_a_required_edge():
    dag = nx.DiGraph(["ab", "bc"])
    for known, expected in [
        (Knowledge(forbidden_arrows=[("b", "a")]), {"a o-> b", "b -> c"}),
        (Knowledge(required_arrows=[("a", "b")]), {"a -> b", "b -> c"}),
        (Knowledge(forbidden_edges=[("a", "b")]), {"b o-o c"}),
    ]:
        assert symbols(by_oracle(dag, [*"abc"], knowledge=known)) == expected


def test_causal_learn_agrees_given_the_oracle():
    peer = pytest.importorskip("causallearn.search.ConstraintBased.FCI")
    from permbn.learners.peers.causal_learn import marks_of

    for seed in range(5):
        dag, observed = hidden_case(seed)
        numbered = nx.relabel_nodes(dag, {name: at for at, name in enumerate(observed)})
        found, _ = peer.fci(np.eye(7), "d_separation", true_dag=numbered, show_progress=False)
        theirs = {
            (observed[a], observed[b]): mark for (a, b), mark in marks_of(found.graph).items()
        }
        assert dict(by_oracle(dag, observed).marks) == theirs


def test_a_mixed_table_shows_its_hidden_cause():
    a, b, hidden, e, f = np.random.default_rng(0).normal(size=(5, 2000))
    frame = pd.DataFrame(
        {"a": a > 0, "b": b, "x": np.sign(a) + hidden + e, "y": b + hidden + f > 0}
    )
    graph = fci(frame, alpha=0.01)
    assert symbols(graph) == {"a o-> x", "x <-> y", "b o-> y"}
    score = compare(graph, "a -> x\nu -> x\nu -> y\nb -> y")
    assert (score.wrong_marks, score.hidden_right, score.hidden_true) == (0, 1, 1)


def test_a_cycle_with_no_collider_is_put_down_to_selection():
    rng = np.random.default_rng(0)
    values = rng.integers(2, size=(20_000, 4))
    kept = rng.random(len(values)) < 0.4 ** (values != np.roll(values, 1, axis=1)).sum(axis=1)
    graph = fci(pd.DataFrame(values[kept], columns=[*"abcd"]), alpha=0.001)
    assert symbols(graph) == {"a -- b", "b -- c", "c -- d", "a -- d"}
    assert "which rows were kept" in graph.summary()


def test_the_order_of_rows_and_columns_plays_no_part():
    frame = sample("child", 500).drop(columns=["Disease", "LungParench"])
    assert fci(frame) == fci(frame.iloc[::-1, ::-1])


def test_a_skeleton_alone_is_refused():
    with pytest.raises(InputError, match="use PC"):
        FCI(orient=False)
