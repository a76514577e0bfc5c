import numpy as np
import pandas as pd
import pytest

import permbn
from permbn.learners.stranded import stranded_in_draws


def confounded(rows=2000, direct=False):
    """a -> x and b -> y, where x and y share a hidden cause, or else x causes y."""
    a, b, hidden, e, f = np.random.default_rng(0).normal(size=(5, rows))
    x = a + hidden + e / 2
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": b + (x if direct else hidden) + f / 2})


def as_labels(frame):
    return frame.apply(pd.qcut, q=3, labels=[*"lmh"]).astype(str)


def with_gaps(frame):
    return as_labels(frame).mask(np.random.default_rng(1).random(frame.shape) < 0.04)


def symbols(graph):
    return {f"{a} {kind.symbol} {b}" for (a, b), kind in graph.edge_kinds.items()}


@pytest.mark.parametrize("form", [pd.DataFrame, as_labels, with_gaps])
def test_a_hidden_cause_is_suspected_and_then_drawn(form):
    frame = form(confounded())
    assert permbn.posterior(frame).confounded == {("x", "y")}
    graph = permbn.posterior(frame, hidden=True)
    assert symbols(graph) == {"a o-> x", "x <-> y", "b o-> y"}
    assert graph.arrow_probabilities.get(("x", "y"), 0) < 0.2
    assert graph.mark_probabilities["y", "x"]["arrow"] > 0.8


def test_a_hidden_cause_is_found_where_the_draws_make_children_of_its_witnesses():
    # With this much noise a label's table is cheaper with x -> a <- y than with a -> y <- x.
    a, b, hidden, e, f = np.random.default_rng(0).normal(size=(5, 5000))
    frame = as_labels(pd.DataFrame({"a": a, "b": b, "x": a + hidden + e, "y": b + hidden + f}))
    plain = permbn.posterior(frame)
    assert not any({("a", "x"), ("b", "y")} <= draw for draw in plain.draws)
    assert plain.confounded == {("x", "y")}
    assert "x <-> y" in symbols(permbn.posterior(frame, hidden=True))


def test_a_double_arrow_needs_a_test_or_knowledge_at_each_end():
    frame = confounded().drop(columns="b")
    assert symbols(permbn.posterior(frame, hidden=True)) == {"a o-> x", "y o-> x"}
    known = permbn.Knowledge(tiers=[["a"], ["x"], ["y"]])
    assert symbols(permbn.posterior(frame, known, hidden=True)) == {"a o-> x", "x <-> y"}
    known = permbn.Knowledge(required_edges=[("x", "y")])
    assert "x <-> y" in symbols(permbn.posterior(confounded(), known, hidden=True))


def test_a_direct_cause_is_not_taken_for_a_hidden_one():
    frame = confounded(direct=True)
    assert not permbn.posterior(frame).confounded
    # Nothing shows whether a causes x, or x causes a and y.
    assert symbols(permbn.posterior(frame, hidden=True)) == {"a o-o x", "x o-> y", "b o-> y"}
    known = permbn.Knowledge(tiers=[["a"], ["x"]])
    assert "x -> y" in symbols(permbn.posterior(frame, known, hidden=True))


def test_a_required_arrow_stands():
    known = permbn.Knowledge(required_arrows=[("x", "y")])
    graph = permbn.posterior(as_labels(confounded()), known, hidden=True)
    assert ("x", "y") in graph.directed and graph.mark_probabilities["y", "x"]["tail"] == 1


@pytest.mark.parametrize(("direct", "expected"), [(True, "x -> y"), (False, "y o-> x")])
def test_an_experiment_shows_a_cause_only_if_setting_it_moves_the_effect(direct, expected):
    hidden, e, f = np.random.default_rng(0).normal(size=(3, 2000))
    treated = np.arange(2000) % 2 == 1
    x = np.where(treated, 2 + e, hidden + e / 2)
    frame = pd.DataFrame({"x": x, "y": (x if direct else hidden) + f / 2, "arm": treated})
    graph = permbn.posterior(frame, hidden=True, condition="arm", targets={"True": ["x"]})
    assert symbols(graph) == {expected}


def test_no_arrow_goes_back_in_time():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    frame = pd.DataFrame({"t": range(500), "x": x, "y": y + np.roll(x, 1)})
    assert symbols(permbn.posterior(frame, hidden=True, time="t", lags=1)) == {"x[t-1] o-> y"}


def test_the_marks_share_their_edges_probability_whatever_the_order():
    frame = permbn.sample("child", 500).drop(columns=["LungParench"])
    graph = permbn.posterior(frame, hidden=True)
    for end, shares in graph.mark_probabilities.items():
        assert sum(shares.values()) == pytest.approx(graph.edge_probabilities[end])
    assert graph.skeleton == {pair for pair, p in graph.edge_probabilities.items() if p > 0.5}
    assert graph == permbn.posterior(frame.iloc[::-1, ::-1], hidden=True)
    with pytest.raises(permbn.InputError, match="hidden causes"):
        permbn.check_graph(frame, graph)


@pytest.mark.parametrize("columns", [{"a": [1]}, {"a": [None] * 3, "b": [1, 2, None]}])
def test_a_table_with_nothing_to_learn_gives_no_edge(columns):
    assert not permbn.posterior(pd.DataFrame(columns), hidden=True).skeleton


def test_a_lone_node_is_stranded_only_if_every_draw_joins_it():
    draws = [{("a", "x"), ("b", "y")}, {("b", "x")}, {("x", "c")}, {("a", "x")}]
    edges = {("a", "x"): 0.5, ("b", "x"): 0.25, ("c", "x"): 0.25, ("b", "y"): 0.25}
    graph = permbn.Graph(nodes="abcxy", draws=tuple(draws), edge_probabilities=edges)
    assert stranded_in_draws(graph) == {"x": "a"}
