"""Which graphs an effect is mixed over, and what each adjusts for."""

from dataclasses import replace
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from enumeration import random_network

from permbn import Graph, InputError, Knowledge, as_graph, effect, posterior
from permbn.effects.adjustment import Paths
from permbn.effects.candidates import Candidate
from permbn.effects.effect import EffectWarning
from permbn.effects.plan import make_plan
from permbn.graphs.equivalence import equivalence_class, is_acyclic

pytestmark = pytest.mark.filterwarnings("ignore:Positivity")


def linear(arrows, rows=2000):
    """Each arrow has a slope of 1."""
    graph, rng, frame = as_graph(arrows).to_networkx(), np.random.default_rng(0), pd.DataFrame()
    for node in nx.lexicographical_topological_sort(graph):
        frame[node] = sum(frame[own] for own in graph.pred[node]) + rng.normal(size=rows)
    return frame


def drawn(arrows, doubtful=()):
    """A posterior whose draws all agree, but which reports some of their edges as undirected."""
    graph = as_graph(arrows)
    shown = graph.directed - set(doubtful)
    return replace(
        graph,
        directed=shown,
        undirected=doubtful,
        draws=(graph.directed,) * 100,
        edge_probabilities=dict.fromkeys(graph.skeleton, 1.0),
        arrow_probabilities=dict.fromkeys(shown, 1.0),
    )


def slope(frame, graph, **options):
    return effect(frame, graph, "x", "y", [0, 1], **options).iloc[1]


def plan_for(graph, cause="x", outcome="y"):
    return make_plan(graph, cause, outcome, graph.nodes, None, 0)


@pytest.mark.parametrize("seed", range(6))
def test_the_parent_sets_are_those_of_the_equivalent_dags(seed):
    network = random_network(seed, nodes=6)
    graph = equivalence_class(network.names, frozenset(network.edges))
    choices = product(*[(edge, edge[::-1]) for edge in graph.undirected])
    dags = [frozenset({*graph.directed, *arrows}) for arrows in choices]
    dags = [dag for dag in dags if is_acyclic(dag) and equivalence_class(graph.nodes, dag) == graph]
    for other, node in enumerate(graph.nodes):
        expected = {tuple(sorted(a for a, b in dag if b == node)) for dag in dags}
        assert set(plan_for(graph, node, graph.nodes[other - 1]).parent_sets) == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_set_is_allowed_just_if_it_gives_the_effect_and_one_is_found_if_there_is_one(seed):
    rng, names = np.random.default_rng(seed), "abcdef"
    slopes = np.triu(rng.uniform(0.5, 1.5, (6, 6)) * (rng.random((6, 6)) < 0.5), 1)
    total = np.linalg.inv(np.eye(6) - slopes)
    covariance, (x, y) = total.T @ total, sorted(rng.choice(range(1, 6), 2, replace=False))
    arrows = frozenset((names[a], names[b]) for a, b in np.argwhere(slopes))
    paths = Paths(Candidate(arrows, frozenset()), names[x], names[y])

    def right(given):
        at = [x, *map(names.index, given)]
        return np.isclose(np.linalg.solve(covariance[at][:, at], covariance[at, y])[0], total[x, y])

    others = sorted(set(names) - {names[x], names[y]})
    subsets = [own for size in range(5) for own in combinations(others, size)]
    for given in subsets:
        assert paths.allows(given) == right(given)
        found = paths.adjustment({*given, names[x], names[y]})
        if found is None or found.mediators:
            assert not any(right(own) for own in subsets if set(own) <= set(given))
        else:
            assert total[x, y] == 0 if found.zero else right(found.columns)
            assert set(found.columns) <= set(given)


@pytest.mark.parametrize("arrows", ["y -> x", "a -> x -> y <- b", "a -> x <- y"])
def test_an_undirected_edge_gives_neither_a_sure_effect_nor_a_sure_zero(arrows):
    frame, edge = linear(arrows), ("x", "y") if "x -> y" in arrows else ("y", "x")
    posterior_graph = drawn(arrows, [edge])
    for graph in (posterior_graph, replace(posterior_graph, draws=())):
        table = effect(frame, graph, "x", "y", [0, 1])
        assert table["difference_low"][1] == 0 and table["difference_high"][1] > 0.45
        assert table.attrs["no_effect"] == pytest.approx(0.5)


def test_a_doubtful_neighbour_is_a_mediator_in_some_draws_and_a_confounder_in_others():
    arrows = "x -> m -> y; x -> y"
    row = slope(linear(arrows), drawn(arrows, [("x", "m")]))
    # Each slope has a standard error of about 0.03.
    assert row.difference_low == pytest.approx(1, abs=0.15)
    assert row.difference_high == pytest.approx(2, abs=0.15)


def test_the_interval_of_a_mixture_has_the_right_share_in_each_tail():
    frame, sure = linear("x -> y"), drawn("x -> y")
    graph = replace(
        sure,
        draws=(sure.directed,) * 98 + (frozenset({("y", "x")}),) * 2,
        arrow_probabilities={("x", "y"): 0.98, ("y", "x"): 0.02},
    )
    # With 2% at zero, only 0.5% of the rest lies below the interval.
    alone = slope(frame, sure, confidence=1 - 2 * 0.005 / 0.98)
    assert slope(frame, graph).difference_low == pytest.approx(alone.difference_low, abs=0.002)
    assert slope(frame, graph, resamples=1).difference_low <= slope(frame, graph).difference_low


def test_edits_overrule_the_draws():
    graph = drawn("a -> x -> y; a -> y; b", [("x", "y")])
    assert plan_for(replace(graph, directed=graph.directed | {("x", "y")})).zero == 0
    assert plan_for(replace(graph, directed=graph.directed | {("y", "x")})).zero == 1
    assert "b" in plan_for(replace(graph, directed=graph.directed | {("b", "x")})).parent_sets[0]
    assert plan_for(replace(graph, directed={("a", "y")})).parent_sets == [(), ("y",)]
    assert plan_for(replace(drawn("x -> y"), directed=(), undirected=[("x", "y")])).zero == 0.5
    assert "to_dag" in plan_for(graph.to_dag()).cautions[0] and not plan_for(graph).cautions


def test_a_column_of_a_later_tier_is_never_adjusted_for():
    graph = drawn("x -> y <- m; a -> y")
    assert plan_for(graph).adjusted == {"a": 0.5, "m": 0.5}
    known = {"knowledge": {"tiers": [["a"], ["x"], ["m"], ["y"]]}}
    assert plan_for(replace(graph, settings=known)).adjusted == {"a": 1}


@pytest.mark.filterwarnings("ignore::permbn.learners.learning.GraphWarning")
def test_a_saved_posterior_with_a_copy_and_a_computed_column(tmp_path):
    frame = linear("a -> x -> y <- a; b -> y", 500)
    frame = frame.assign(x2=2 * frame["x"], total=frame["a"] + frame["b"])
    graph = posterior(frame, Knowledge(tiers=[["a", "b"], ["total"], ["x", "x2"], ["y"]]))
    graph.save(tmp_path / "g.json")
    assert slope(frame, graph).equals(slope(frame, tmp_path / "g.json"))
    assert slope(frame, graph).difference == pytest.approx(1, abs=0.15)
    copy = effect(frame, graph, "x2", "y", [0, 2])
    assert copy["difference"][1] == pytest.approx(slope(frame, graph).difference, abs=0.01)


def test_a_computed_cause_is_not_adjusted_for_its_sources():
    frame = linear("c -> a; b; c -> y")
    frame["x"] = frame["a"] + frame["b"]
    graph = replace(as_graph("c -> a -> x -> y <- c; b -> x"), computed={"x": ("a", "b")})
    row = slope(frame.assign(y=frame["y"] + frame["x"]), graph)
    assert row.difference == pytest.approx(1, abs=0.07) and row.difference_low > 0.85
    with pytest.raises(InputError, match="'x' is computed from a, b"):
        slope(frame, replace(graph, directed=graph.directed | {("b", "y")}))


def test_a_hidden_node_is_passed_by_or_named():
    arrows = "x <- u -> w -> y <- x"
    row = slope(linear(arrows).drop(columns="u"), arrows)
    assert row.difference == pytest.approx(1, abs=0.07)
    arrows = "y <- u -> x -> m -> y <- x; v -> x"
    with pytest.raises(InputError, match="hidden by 'u', which"):
        slope(linear(arrows).drop(columns=["u", "v"]), arrows)
    with pytest.raises(InputError, match="Spell them alike"):
        slope(linear("Age -> x -> y"), "age -> x -> y")


def test_an_own_set_is_used_and_the_graph_may_object():
    arrows = "a -> x -> m -> y <- a"
    frame = linear(arrows)
    assert slope(frame, None, adjust="a").equals(slope(frame, arrows, adjust=["a"]))
    for adjust, expected in (([], 1.5), (["a", "m"], 0)):
        with pytest.warns(EffectWarning, match="does not give the effect"):
            assert slope(frame, arrows, adjust=adjust).difference == pytest.approx(
                expected, abs=0.1
            )


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ("X -> y", {}, "Did you mean 'X'"),
        ("x -> y -> a -> x", {}, "directed cycle"),
        (None, {}, "Give a graph"),
        (None, {"adjust": ["y"]}, "Neither the cause"),
        (None, {"adjust": ["A"]}, "Did you mean 'a'"),
        ("x -> y", {"kinds": {"X": "labels"}}, "Did you mean 'x'"),
        ("x -> y", {"values": [1]}, "at least two"),
        ("x -> y", {"values": [1, "high"]}, "holds numbers"),
        ("x -> y", {"values": [1, 1.0]}, "must differ"),
        (Graph(nodes="xy"), {"cause": "y"}, "two different nodes"),
        ("same -> y", {"cause": "same"}, "'same' is constant"),
    ],
)
def test_a_question_without_an_answer_is_refused(graph, options, message):
    frame = linear("a -> x -> y", 50).assign(same="s")
    with pytest.raises(InputError, match=message):
        effect(frame, graph, **{"cause": "x", "outcome": "y"} | options)
