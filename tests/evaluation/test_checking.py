from dataclasses import replace
from itertools import combinations

import networkx as nx
import pandas as pd
import pytest
from oracle import Oracle, random_case
from scipy.stats import hypergeom
from statsmodels.stats.multitest import multipletests

from permbn import Graph, InputError, Moments, as_graph, check_graph, ci_test, sample
from permbn.graphs.equivalence import equivalence_class


@pytest.mark.parametrize("seed", range(8))
def test_each_missing_edge_is_tested_by_a_true_independence(seed):
    dag, frame = random_case(seed)
    graph = as_graph(dag)
    for form in (graph, equivalence_class(graph.nodes, graph.directed)):
        table = check_graph(frame, form, test=Oracle(dag))
        assert (table["p_value"] == 1).all() and not table["undecidable"].any()
        pairs = set(zip(table["x"], table["y"], strict=True))
        assert pairs == set(combinations(graph.nodes, 2)) - graph.skeleton


def test_a_node_without_a_column_is_unobserved():
    dag = nx.DiGraph(["ua", "ub", "cu", "bd", "ec"])
    with pytest.warns(UserWarning, match="unobserved: u"):
        table = check_graph(pd.DataFrame(0, range(2), list("abcdez")), dag, test=Oracle(dag))
    assert (table["p_value"] == 1).all()
    assert set(table["x"] + table["y"]) == {"ad", "ae", "be", "cd", "de"}


def test_a_dropped_edge_comes_first_and_undecidable_tests_do_not_count():
    frame, truth = sample("asia", 2000, seed=0), as_graph("asia")
    wrong = replace(truth, directed=truth.directed - {("smoke", "bronc")})
    table = check_graph(frame, wrong)
    assert table.loc[0, ["x", "y"]].tolist() == ["bronc", "smoke"]
    decided = table[~table["undecidable"]]
    assert 0 < len(decided) < len(table) and table["adjusted_p"].is_monotonic_increasing
    expected = multipletests(decided["p_value"], method="holm")[1]
    assert decided["adjusted_p"].tolist() == pytest.approx(expected)
    pd.testing.assert_frame_equal(table, check_graph(frame.iloc[::-1, ::-1], wrong))


def test_a_tail_that_is_too_light_is_corrected_by_sampling():
    frame = pd.DataFrame([*["aa", "ab", "ba", "bb"] * 250, "cc"])[0].str.extract("(?P<x>.)(?P<y>.)")
    # That the rare levels meet; other tables add 4e-4 at most.
    exact, light = hypergeom.pmf(1, 1001, 1, 1), Moments(floor=False)
    assert ci_test(frame, "x", "y", test=light).p_value < exact / 10
    table = check_graph(frame, Graph(nodes=("x", "y")), test=light, alpha=1e-4)
    assert exact / 2 < table["p_value"][0] < 2 * exact


def test_directions_that_had_to_be_invented_are_named():
    square = Graph(nodes=tuple("abcd"), undirected=list(map(tuple, ["ab", "bc", "cd", "ad"])))
    with pytest.warns(UserWarning, match="new collider"):
        check_graph(pd.DataFrame(0, range(2), list("abcd")), square)


@pytest.mark.parametrize(
    ("graph", "test", "message"),
    [
        (nx.DiGraph([("Smoke", "lung")]), "PGM", "'Smoke' and the data has 'smoke'"),
        (nx.DiGraph(["ab"]), "PGM", "nothing to test"),
        (nx.cycle_graph(["tub", "lung", "xray"], nx.DiGraph), "PGM", "xray -> tub -> lung -> xray"),
        ("asia", "PGA", "needs p-values"),
        ("asia", "PGB", "too few"),
    ],
)
def test_refusals(graph, test, message):
    with pytest.raises(InputError, match=message):
        check_graph(sample("asia", 50), graph, test=test, alpha=0.001)


def test_a_node_marked_as_unobserved_is_not_read_from_the_table():
    graph = Graph(nodes=(), directed=[("smoke", "lung"), ("smoke", "bronc")])
    frame = sample("asia", 200)
    assert len(check_graph(frame, graph)) == 1
    assert check_graph(frame, replace(graph, latent=("smoke",))).empty
