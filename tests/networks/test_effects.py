from itertools import product

import numpy as np
import pandas as pd
import pytest
from enumeration import forward_sample, joint, margin, random_network, rebuilt, with_gaps
from scipy import stats

from permbn.errors import InputError
from permbn.graphs.equivalence import equivalence_class, is_acyclic
from permbn.graphs.graph import Graph
from permbn.networks.effects import effect, parent_sets
from permbn.networks.network import Network

ASIA = Network.load("asia")
CONFOUNDED = Graph(nodes="xyz", directed=map(tuple, ["zx", "zy", "xy"]))


def exact(network, cause, outcome):
    levels, axis = network.levels[network.names.index(cause)], network.names.index(outcome)
    return np.concatenate([margin(joint(network, do={cause: x}), [axis]) for x in levels])


def table_of(counts):
    return pd.DataFrame([[*row] for row in counts for _ in range(counts[row])], columns=[*"zxy"])


@pytest.mark.parametrize("seed", range(12))
def test_the_parent_sets_are_those_of_the_equivalent_dags(seed):
    network = random_network(seed, nodes=6)
    graph = equivalence_class(network.names, frozenset(network.edges))
    choices = product(*[(edge, edge[::-1]) for edge in graph.undirected])
    dags = [frozenset({*graph.directed, *arrows}) for arrows in choices]
    dags = [dag for dag in dags if is_acyclic(dag) and equivalence_class(graph.nodes, dag) == graph]
    for node in graph.nodes:
        expected = {tuple(sorted(a for a, b in dag if b == node)) for dag in dags}
        assert set(parent_sets(graph, node)) == expected


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_the_estimate_is_the_interventional_probability_and_not_the_conditional(gaps):
    frame = with_gaps(forward_sample(ASIA, 50_000, 0), gaps)
    for cause, outcome in [("bronc", "lung"), ("bronc", "dysp"), ("lung", "smoke")]:
        table = effect(frame, ASIA, cause, outcome, resamples=1)
        # About four standard errors. P(lung | bronc) is 0.015 away.
        tolerance = 0.005 if outcome == "lung" else 0.01
        assert table["lowest"].to_numpy() == pytest.approx(
            exact(ASIA, cause, outcome), abs=tolerance
        )
        assert table["lowest"].equals(table["highest"])


def test_an_open_direction_gives_both_answers(tmp_path):
    frame = forward_sample(ASIA, 50_000, 0)
    rebuilt(ASIA, chosen=(("smoke", "lung"),)).save(tmp_path / "n.json")
    for graph in (equivalence_class(ASIA.names, frozenset(ASIA.edges)), tmp_path / "n.json"):
        table = effect(frame, graph, "smoke", "lung", resamples=1).iloc[[0, 2]]
        # Either smoking has its true effect, or it has none and lung keeps its share of 0.055.
        assert table["lowest"].tolist() == pytest.approx([0.055, 0.01], abs=0.008)
        assert table["highest"].tolist() == pytest.approx([0.1, 0.055], abs=0.008)


@pytest.mark.filterwarnings("ignore:Positivity")
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_intervals_cover_the_truth_as_often_as_they_say(gaps):
    network, trials = Network.load("survey"), 120
    truth, rows = (
        exact(network, "E", "T")[0],
        with_gaps(forward_sample(network, 1000 * trials, 0), gaps),
    )
    hits = 0
    for trial in range(trials):
        frame = rows.iloc[trial::trials]
        first = effect(frame, network, "E", "T", confidence=0.8, resamples=200, seed=trial).iloc[0]
        hits += first.ci_low <= truth <= first.ci_high
    assert stats.binomtest(int(hits), trials, 0.8).pvalue > 0.01


def test_without_parents_the_interval_is_clopper_and_pearsons():
    frame = table_of({"auy": 3, "aun": 17, "avn": 20})
    table = effect(
        frame, Graph(nodes="xy", directed=map(tuple, ["xy"])), "x", "y", resamples=40_000
    )
    for row, successes in ((1, 3), (3, 0)):
        expected = stats.binomtest(successes, 20).proportion_ci()
        assert table.loc[row, ["ci_low", "ci_high"]].tolist() == pytest.approx(expected, abs=0.006)


def test_an_empty_stratum_widens_the_bounds_and_is_reported():
    frame = table_of({"auy": 30, "aun": 10, "avy": 10, "avn": 30, "buy": 20})
    with pytest.warns(UserWarning, match=r"Positivity fails.*x=v \(20.0%\)"):
        table = effect(frame, CONFOUNDED, "x", "y").set_index(["cause", "outcome"])
    bounds = table[["lowest", "highest", "unsupported"]]
    assert bounds.loc["u", "y"].tolist() == pytest.approx([0.8, 0.8, 0])
    assert bounds.loc["v", "y"].tolist() == pytest.approx([0.2, 0.4, 0.2])
    assert "no hidden common cause" in table.attrs["notes"][-1]


def test_rows_that_lack_the_outcome_still_weigh_their_stratum():
    frame = table_of({"auy": 10, "avy": 10, "bun": 10, "bvn": 10, "bu?": 60}).replace("?", None)
    assert effect(frame, CONFOUNDED, "x", "y")["lowest"][1] == pytest.approx(0.2, abs=0.002)


def test_numbers_are_cut_and_the_order_of_rows_plays_no_part():
    frame = pd.DataFrame({"x": np.arange(90) / 10, "y": np.arange(90) >= 60})
    graph = Graph(nodes="xy", directed=map(tuple, ["xy"]))
    with pytest.warns(UserWarning, match="cut into groups: x"):
        table, backwards = (effect(rows, graph, "x", "y") for rows in (frame, frame[::-1]))
    assert table["lowest"][1::2].tolist() == [0, 0, 1]
    assert table.equals(backwards)


@pytest.mark.parametrize(
    ("graph", "cause", "message"),
    [
        (CONFOUNDED, "X", "Did you mean 'x'"),
        (CONFOUNDED, "y", "two different nodes"),
        (CONFOUNDED, "z", "'z' is constant"),
        (Graph(nodes="xyz", directed=map(tuple, ["xy", "yz", "zx"])), "x", "directed cycle"),
    ],
)
def test_a_question_without_an_answer_is_refused(graph, cause, message):
    with pytest.raises(InputError, match=message):
        effect(table_of({"auy": 1, "avn": 1}), graph, cause, "y")
