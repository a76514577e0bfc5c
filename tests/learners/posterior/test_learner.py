import signal

import numpy as np
import pandas as pd
import pytest
from posterior_twin import exact_probabilities

import permbn
from permbn import InputError, Knowledge
from permbn.evaluation.simulation import collection

pytestmark = pytest.mark.filterwarnings("ignore:The chains disagree")
CHILD = permbn.sample("child", 500, seed=3)


def five(rows, seed):
    """0 -> 2 <- 1 and 2 -> 3 -> 4, weak enough to leave every probability in doubt."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.integers(0, 2, (3, rows))
    c = np.where(rng.random(rows) < 0.6, a + b, noise)
    d = np.where(rng.random(rows) < 0.4, c % 2, rng.integers(0, 2, rows))
    e = np.where(rng.random(rows) < 0.4, d, rng.integers(0, 3, rows))
    return np.array([a, b, c, d, e])


def matrices(graph):
    edges, arrows = np.zeros((2, 5, 5))
    for row in graph.probabilities.itertuples(index=False):
        a, b = int(row[0]), int(row[1])
        edges[a, b] = edges[b, a] = row.probability
        arrows[a, b], arrows[b, a] = row.forward, row.backward
    return edges, arrows


@pytest.fixture
def taken_to_fit(monkeypatch):
    """The enumeration is that of a model which fits."""
    monkeypatch.setattr("permbn.learners.posterior.doubt.misfit_probability", lambda *_: 0)


# 32 chains of 480 sweeps: the standard error is at most 0.5 / sqrt(15,360) = 0.004 if sweeps are
# independent. Five of those, and 0.01 for the families that are never listed.
TOLERANCE = 0.03


@pytest.mark.parametrize(("rows", "seed"), [(25, 0), (70, 1), (200, 2)])
@pytest.mark.usefixtures("taken_to_fit")
def test_probabilities_match_exact_enumeration(rows, seed):
    codes = five(rows, seed)
    found, exact = (
        matrices(permbn.posterior(pd.DataFrame(codes.T), effort=16)),
        exact_probabilities(codes),
    )
    assert ((exact[0] > 0.1) & (exact[0] < 0.9)).any()
    np.testing.assert_allclose(found, exact, atol=TOLERANCE)


@pytest.mark.usefixtures("taken_to_fit")
def test_knowledge_conditions_the_exact_posterior():
    codes = five(70, 1)
    knowledge = Knowledge(
        required_edges=[("0", "4")], forbidden_edges=[("1", "2")], forbidden_arrows=[("2", "3")]
    )
    edges, arrows = matrices(permbn.posterior(pd.DataFrame(codes.T), knowledge, effort=16))
    exact, _ = exact_probabilities(codes, {(1, 2), (2, 1), (2, 3)}, [(0, 4)])
    np.testing.assert_allclose(edges, exact, atol=TOLERANCE)
    assert (edges[0, 4], edges[1, 2], arrows[2, 3], arrows[3, 2]) == (1, 0, 0, edges[2, 3])


def test_tiers_and_required_arrows_hold_in_every_graph():
    tiers = [["Age", "Sick"], ["Disease"], ["LungFlow", "CO2"]]
    graph = permbn.posterior(CHILD, Knowledge(tiers=tiers, required_arrows=[("CO2", "Grunting")]))
    assert graph.arrow_probabilities["CO2", "Grunting"] == 1
    assert graph.arrow_probabilities["Disease", "LungFlow"] > 0.9
    assert not {("Disease", "Age"), ("LungFlow", "Disease")} & graph.arrow_probabilities.keys()


def test_the_graph_is_the_edges_above_a_half():
    graph = permbn.posterior(CHILD)
    table = graph.probabilities
    assert len(table) == 20 * 19 // 2 and table["probability"].is_monotonic_decreasing
    np.testing.assert_allclose(table.iloc[:, 3:].sum(axis=1), table["probability"])
    assert graph.skeleton == set(table.query("probability > 0.5").set_index(["from", "to"]).index)
    assert permbn.compare(graph, "child").errors < permbn.compare(permbn.pc(CHILD), "child").errors


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_neither_threads_nor_the_order_of_rows_and_columns_matter(gaps):
    frame = CHILD.mask(np.random.default_rng(0).random(CHILD.shape) < gaps)
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1].astype(object)
    graph = permbn.posterior(frame, effort=0.3)
    assert graph == permbn.posterior(shuffled, jobs=2, effort=0.3)
    assert graph != permbn.posterior(frame, seed=1, effort=0.3)


def test_noise_gives_few_edges():
    noise = np.random.default_rng(0).integers(0, 3, (5, 300, 30))
    assert np.mean([len(permbn.posterior(pd.DataFrame(own)).skeleton) for own in noise]) <= 4


def test_evenly_filled_columns_of_many_levels_get_no_edge():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.permutation(np.arange(140) % 7) for name in "abcde"})
    assert permbn.posterior(frame).probabilities["probability"].mean() < 0.25


def test_parents_that_only_act_together_are_found():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (6, 2000)).T, columns=[*"abcdef"])
    frame["c"] = frame["a"] ^ frame["b"] ^ (frame.index % 10 == 0)
    table = permbn.posterior(frame).probabilities.set_index(["from", "to"])["probability"]
    # Any of the three may be the child, so each of their edges is in two graphs of three.
    assert table[[("a", "b"), ("a", "c"), ("b", "c")]].sum() > 1.9


def test_missing_cells_cost_less_than_they_cost_pc():
    frame = CHILD.mask(np.random.default_rng(0).random(CHILD.shape) < 0.15)
    ours, theirs = (permbn.compare(f(frame), "child").errors for f in (permbn.posterior, permbn.pc))
    assert ours < theirs


def test_data_sets_with_other_columns_and_levels_beat_each_alone():
    parts = collection(permbn.Network.load("child"), 150, 8, 0.4, 0)
    frames = [part.to_frame().drop(columns=CHILD.columns[k]) for k, part in enumerate(parts)]
    together = permbn.compare(permbn.posterior(frames), "child").errors
    assert together < min(permbn.compare(permbn.posterior(f), "child").errors for f in frames)


def test_a_shift_between_data_sets_is_no_edge():
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.random((n, 3)) < share) for n, share in ((150, 0.2), (450, 0.8))]
    assert permbn.posterior(pd.concat(frames)).skeleton
    assert not permbn.posterior(frames).skeleton | permbn.posterior(frames[::-1]).skeleton


def test_columns_that_no_row_shares_are_untested():
    frames = [CHILD[:250][["Disease", "Age"]], CHILD[250:][["Disease", "Sick"]]]
    graph = permbn.posterior(frames)
    assert graph.untested == {("Age", "Sick")} and ("Age", "Sick") not in graph.edge_probabilities


@pytest.mark.parametrize(
    "columns", [{"a": [1]}, {"a": [1, 1], "b": [1, 2]}, {"a": [None] * 3, "b": [1, 2, None]}]
)
def test_a_table_with_nothing_to_learn_gives_no_edge(columns):
    graph = permbn.posterior(pd.DataFrame(columns))
    assert not graph.skeleton and not graph.probabilities["probability"].any()


def test_a_copy_is_joined_for_certain():
    with pytest.warns(UserWarning, match="Copies"):
        graph = permbn.posterior(CHILD.assign(Illness=CHILD["Disease"]))
    table = graph.probabilities.query("`from` == 'Illness' or to == 'Illness'")
    assert table.iloc[0].tolist() == ["Disease", "Illness", 1, 0, 0, 1]
    assert table["probability"].sum() == 1


def test_disagreeing_chains_are_reported_with_the_setting():
    with pytest.warns(UserWarning, match="chains disagree.*effort=0.2"):
        assert permbn.posterior(
            permbn.sample("win95pts", 300), effort=0.05, merge_copies=False
        ).unsettled


def test_ctrl_c_stops_a_long_search():
    permbn.posterior(CHILD)  # Compiled before the alarm is set.
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            permbn.posterior(CHILD, jobs=2, effort=1000)
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((40, 1001), {}, "1,001 columns, and the posterior learner's limit is 1,000"),
        ((40, 3), {"effort": 0}, "effort must be a number above 0"),
        ((40, 3), {"effort": 1e4}, "the limit is 1,000"),
    ],
)
def test_limits_are_stated(shape, options, message):
    with pytest.raises(InputError, match=message):
        permbn.posterior(pd.DataFrame(np.random.default_rng(0).integers(0, 3, shape)), **options)


def chain(rows, seed):
    """x - z - y, of four levels."""
    rng = np.random.default_rng(seed)
    z = rng.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])
    x, y = np.where(rng.random((2, rows)) < 0.75, z, rng.integers(0, 4, (2, rows)))
    return pd.DataFrame({"x": x, "y": y, "z": z})


@pytest.mark.parametrize("coding", [["low", "low", "high", "high"], [0, 0, 2, 2], [*"dcba"]])
def test_a_mediator_that_one_data_set_codes_otherwise_still_separates(coding):
    other = chain(600, 1)
    other["z"] = np.array(coding)[other["z"]]
    assert permbn.posterior([chain(600, 0), other]).skeleton == {("x", "z"), ("y", "z")}


def test_columns_that_are_never_seen_together_make_no_collider():
    flips = np.random.default_rng(0).random((3, 1000)) < [[0.5], [0.1], [0.1]]
    frame = pd.DataFrame((flips.cumsum(axis=0) % 2).T, columns=[*"abc"])
    parts = [frame[:500][["a", "b"]], frame[500:][["b", "c"]]]
    graph = permbn.posterior(parts)
    assert graph.undirected == {("a", "b"), ("b", "c")} and graph == permbn.posterior(parts[::-1])


def test_required_parents_hold_up_to_the_limit_and_are_refused_past_it():
    arrows = [(name, "Disease") for name in CHILD.columns.drop("Disease")]
    with pytest.warns(UserWarning, match="Disease reached the limit of 8 parents"):
        graph = permbn.posterior(CHILD, Knowledge(required_arrows=arrows[:8]), effort=0.1)
    assert all(graph.arrow_probabilities[arrow] == 1 for arrow in arrows[:8])
    with pytest.raises(InputError, match="9 required parents of Disease"):
        permbn.posterior(CHILD, Knowledge(required_arrows=arrows[:9]))
