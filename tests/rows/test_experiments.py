from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import permbn
from permbn.cli.main import main
from permbn.data.conditions import Conditions
from permbn.data.dataset import encode_all
from permbn.learners.learning import GraphWarning
from permbn.learners.posterior.sampler.directions import count_edges
from permbn.learners.posterior.sampler.orders import MAX_PARENTS
from permbn.reading.conditions import split_conditions


def chain(condition, seed, rows=200):
    """a -> b -> c and d alone. The drug sets b, and the heat shifts d."""
    a, b, c, d = np.random.default_rng(seed).normal(size=(4, rows))
    b = b + (3 if condition == "drug" else a)
    return pd.DataFrame({"a": a, "b": b, "c": b + c, "d": d + 2 * (condition == "heat")})


TABLES = {name: chain(name, seed) for seed, name in enumerate(["control", "drug", "heat"])}
FRAME = pd.concat([own.assign(batch=name) for name, own in TABLES.items()], ignore_index=True)
OPTIONS = {"condition": "batch", "targets": {"drug": "b"}}


def moves(graph):
    return {(name, x) for name, own in graph.moved.items() for x in own if own[x] > 0.5}


def test_marks_are_those_that_all_graphs_equivalent_under_the_experiment_share():
    """Hauser and Buehlmann: the same colliders, and the same skeleton under each intervention."""
    pairs, rng, dags = list(combinations(range(4), 2)), np.random.default_rng(0), []
    for choice in product(range(3), repeat=6):
        arrows = {pair[:: 3 - 2 * way] for pair, way in zip(pairs, choice, strict=True) if way}
        if nx.is_directed_acyclic_graph(nx.DiGraph(list(arrows))):
            dags.append(arrows)
    assert len(dags) == 543

    def signature(dag, sets):
        skeletons = [frozenset(frozenset(x) for x in dag if x[1] not in own) for own in sets]
        meet = (({a, c}, b) for (a, b), (c, d) in combinations(dag, 2) if b == d)
        return *skeletons, frozenset((frozenset(x), b) for x, b in meet if x not in skeletons[0])

    for _ in range(8):
        sets = [(), *(np.flatnonzero(rng.random(4) < 0.35).tolist() for _ in range(2))]
        targets = tuple(tuple("abcd"[node] for node in own) for own in sets)
        known = Conditions(("0", "1", "2"), targets, np.arange(3)).parted([*"abcd"])
        shared = {}
        for dag in dags:
            shared[signature(dag, sets)] = shared.get(signature(dag, sets), dag) & dag
        for dag in dags:
            parents = np.full((4, MAX_PARENTS), 4, np.int16)
            for slot, (a, b) in enumerate(dag):
                parents[b, slot] = a
            counts = np.zeros((2, 4, 4), np.int32)
            count_edges(np.sort(parents)[None], known, counts)
            assert {*map(tuple, np.argwhere(counts[1]))} == shared[signature(dag, sets)]


def test_a_target_settles_its_edges_and_a_side_effect_is_named():
    assert not permbn.posterior(TABLES["control"]).directed
    graph = permbn.posterior(FRAME, **OPTIONS)
    assert graph.skeleton == graph.directed == graph.settled_arrows == {("a", "b"), ("b", "c")}
    assert moves(graph) == {("heat", "d")} and graph.settings["baseline"] == "control"
    assert graph == permbn.posterior(FRAME.sample(frac=1, random_state=0).iloc[:, ::-1], **OPTIONS)


def test_without_targets_the_moves_are_found_from_a_column_or_from_tables():
    graph = permbn.posterior(FRAME, condition="batch")
    assert graph.directed == {("a", "b"), ("b", "c")} and not graph.settled_arrows
    assert moves(graph) == {("drug", "b"), ("heat", "d")}
    assert moves(permbn.posterior([*TABLES.values()])) == {("1", "b"), ("2", "d")}


@pytest.mark.parametrize("targets", [None, {1: "b"}])
def test_a_label_that_is_set_to_one_level_is_no_other_coding(targets):
    rng, tables = np.random.default_rng(0), []
    for forced in (False, True):
        a = np.arange(500) < 250  # Balanced, as a chance shift in a would look like an effect.
        b = forced | (a ^ (rng.random(500) < 0.2))
        tables.append(pd.DataFrame({"a": a, "b": b, "c": b ^ (rng.random(500) < 0.2)}))
    assert permbn.posterior(tables, targets=targets).directed == {("a", "b"), ("b", "c")}


def test_other_learners_say_what_they_cannot_do():
    class Empty(permbn.Learner):
        kinds = frozenset(permbn.Kind)

        def learn(self, data, knowledge, seed):
            assert data.was_set("b").sum() == 200
            return permbn.Graph(nodes=data.names)

    with pytest.warns(GraphWarning, match="cannot direct edges by the targets"):
        graph = permbn.learn(FRAME, permbn.PC(alpha=0.001), **OPTIONS)
    assert graph.undirected == {("a", "b"), ("b", "c")} and not graph.settled_arrows
    with pytest.warns(GraphWarning, match="Empty pools the rows"):
        permbn.learn(FRAME[["b", "batch"]], Empty(), **OPTIONS)


def test_cells_stay_marked_as_set_through_sorting_and_subsampling():
    tables, conditions = split_conditions(FRAME, **OPTIONS)
    data = encode_all(tables, [set(permbn.Kind)], conditions=conditions)[0].take(
        np.arange(0, 600, 2)
    )
    assert (data.was_set("b") == np.isin(data.numbers["b"], TABLES["drug"]["b"])).all()
    assert data.was_set("b").any() and not data.was_set("a").any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"condition": "bach"}, "column of conditions 'bach'. Did you mean 'batch'"),
        ({"targets": {"drugs": "b"}}, "condition 'drugs'. Did you mean 'drug'"),
        ({"targets": {"drug": ["B"]}}, "target 'B'. Did you mean 'b'"),
        ({"targets": ["b"]}, "a mapping such as"),
        ({"condition": None}, "Targets need conditions"),
        ({"unit": "batch"}, "only one of"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(permbn.InputError, match=message):
        permbn.learn(FRAME, **OPTIONS | options)


def test_the_command_takes_a_column_or_a_file_for_each_condition(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in (TABLES | {"all": FRAME}).items():
        table.to_csv(f"{name}.csv", index=False)
    (tmp_path / "set.csv").write_text("Condition;Target\ncontrol;\ndrug;b\n")
    graphs = []
    for data in ("all.csv --condition batch", "heat.csv control.csv drug.csv"):
        done = CliRunner().invoke(main, f"learn {data} --targets set.csv --json")
        (tmp_path / "g.json").write_text(done.stdout)
        graphs.append(permbn.Graph.load("g.json"))
    assert graphs[0].settled_arrows == graphs[1].settled_arrows == {("a", "b"), ("b", "c")}
    assert graphs[0].moved == graphs[1].moved


def test_an_intervention_that_failed_reverses_no_arrow():
    tables = [chain("control", seed, 500) for seed in (0, 1)]
    with pytest.warns(GraphWarning, match="b in 1. The interventions may have failed"):
        graph = permbn.posterior(tables, targets={1: "b"})
    assert graph.undirected == {("a", "b"), ("b", "c")} and not graph.settled_arrows
