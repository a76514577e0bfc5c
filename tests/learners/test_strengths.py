import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import permbn
from permbn.learners import strengths

N = 4000
#: Three standard errors of a correlation.
NOISE = 3 / N**0.5


@dataclass(frozen=True, kw_only=True)
class Given(permbn.Learner):
    kinds = frozenset(permbn.Kind)
    edges: str

    def learn(self, data, knowledge, seed):
        return permbn.as_graph(self.edges)


def measured(edges, *frames, **columns):
    return permbn.learn(list(frames) or pd.DataFrame(columns), Given(edges=edges))


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(4, N))


def within_groups(a, b, groups):
    """The correlation of the ranks, less each group's mean."""
    ranks = pd.DataFrame({"a": a, "b": b}).rank()
    return (ranks - ranks.groupby(groups).transform("mean")).corr().iloc[0, 1]


def test_a_lone_edge_has_spearmans_correlation_whatever_the_skew_and_wild_values(noise):
    a, b = np.exp(3 * noise[0]), noise[1] - noise[0]
    b[a.argmax()] = 1e12
    graph = measured("a -- b", a=a, b=b)
    assert graph.strengths["b", "a"] == pytest.approx(stats.spearmanr(a, b)[0])
    assert graph.signs["a", "b"] == "-"


@pytest.mark.parametrize("edges", ["z -> a -> b <- z", "z -- a -- b -- z", "z -- a -> b -- z"])
def test_the_sign_is_the_edges_own_where_the_marginal_one_differs(noise, edges):
    z = np.array(["x", "y", "z"])[level := np.arange(N) % 3]
    a = 2 * level + noise[0]
    b = 6 * level - a + noise[1]
    graph = measured(edges, a=a, b=b, z=z)
    assert stats.spearmanr(a, b)[0] > 0.5 and graph.signs["a", "b"] == "-"
    assert graph.strengths["a", "b"] == pytest.approx(within_groups(a, b, z))


def test_a_number_is_held_fixed_by_a_bent_line(noise):
    z, a = noise[0], noise[0] + noise[1]
    b = 3 * z - a + noise[2]
    ranks = stats.rankdata([a, b, z], axis=1) / N
    design = np.column_stack([np.maximum(ranks[2] - knot, 0) for knot in (-1, 0, 0.25, 0.5, 0.75)])
    left = ranks[:2].T - design @ np.linalg.lstsq(design, ranks[:2].T)[0]
    wanted = np.corrcoef(left.T)[0, 1]
    graph = measured("z -> a -> b <- z", a=a, b=b, z=z)
    # The knots differ by at most a row.
    assert wanted < -0.5 and graph.strengths["a", "b"] == pytest.approx(wanted, abs=1 / N)


def test_a_child_or_a_neighbour_on_no_cycle_is_not_held_fixed(noise):
    a, b = noise[0], noise[0] + noise[1]
    graph = measured("x -- a -- b -> y <- a", a=a, b=b, x=a + noise[2] / 9, y=a + b + noise[3])
    assert graph.strengths["a", "b"] == pytest.approx(stats.spearmanr(a, b)[0])


def test_names_and_the_order_of_rows_and_columns_play_no_part(noise):
    frame = pd.DataFrame(noise.cumsum(axis=0).T, columns=[*"abcd"]).assign(b=lambda f: f["b"] ** 2)
    edges, swap = "a -- b -- c -- d -- a", str.maketrans("abcd", "zyxw")
    other = frame.rename(columns=lambda name: name.translate(swap)).iloc[::-1, ::-1]
    first, second = measured(edges, frame), measured(edges.translate(swap), other)
    assert len(first.strengths) == 4
    for pair, strength in first.strengths.items():
        assert second.strengths[[name.translate(swap) for name in pair]] == pytest.approx(strength)


@pytest.mark.parametrize("edges", ["a -> b", "b -> a", "a -- b"])
def test_a_u_shape_has_a_strength_and_no_sign(noise, edges):
    graph = measured(edges, a=noise[0], b=(noise[0] - 0.3) ** 2 + noise[1] / 2)
    assert graph.signs["a", "b"] == "curved" and graph.strengths["a", "b"] > 0.7


@pytest.mark.parametrize("shape", [np.exp, np.tanh, lambda x: 5.0 * (x > 1.6), lambda x: x / 9])
def test_a_bent_or_weak_rise_keeps_its_sign(noise, shape):
    assert measured("a -> b", a=noise[0], b=shape(noise[0]) + noise[1]).signs["a", "b"] == "+"


def test_labels_are_read_in_their_order(noise):
    level = np.digitize(noise[0], [-0.5, 0.5])
    wanted, words = stats.spearmanr(level, b := noise[0] + noise[1])[0], ["low", "mid", "high"]
    for a in level + 9, pd.Categorical.from_codes(level, words, ordered=True):
        assert measured("a -> b", a=a, b=b).strengths["a", "b"] == pytest.approx(wanted)
    assert measured("a -> b", a=pd.Categorical(level), b=b).signs["a", "b"] == "none"
    graph = measured("a -> b", a=np.where(level, "female", "male"), b=b)
    assert graph.signs["a", "b"] == "-" and "count as high: a = male." in graph.summary()


def test_labels_with_no_order_have_cramers_v_or_the_correlation_ratio(noise):
    b = noise[0] + noise[1]
    a, c = (np.array([*"qzam"])[np.digitize(x, [-1, 0, 1])] for x in (noise[0], b + noise[2]))
    graph = measured("b <- a -> c", a=a, b=b, c=c)
    assert set(graph.signs.values()) == {"none"}
    ratio = (stats.kruskal(*(b[a == level] for level in "qzam"))[0] / (N - 1)) ** 0.5
    # Ours are smaller by what chance would give: about 3 / N, over twice the strength.
    assert graph.strengths["a", "b"] == pytest.approx(ratio, abs=6 / N)
    v = stats.contingency.association(pd.crosstab(a, c).to_numpy())
    assert graph.strengths["a", "c"] == pytest.approx(v, abs=6 / N)


def test_a_shift_between_data_sets_is_no_association_and_gaps_are_left_out(noise):
    frame = pd.DataFrame({"a": noise[0], "b": noise[1] - noise[0]})
    wanted = frame.corr("spearman").iloc[0, 1]
    frame = frame.mask(noise[2:].T > 1.3)
    parts = frame[: N // 2], 100 * frame[N // 2 :] + 999, frame[["a"]] - 99
    assert measured("a -- b", *parts).strengths["a", "b"] == pytest.approx(wanted, abs=NOISE)


def test_an_edge_with_nothing_left_to_measure_has_no_strength(noise):
    z = np.arange(N) % 4
    frames = [pd.DataFrame({"z": z, "a": z % 2, "b": noise[0], "flat": 1, "gone": np.nan})]
    frames.append(pd.DataFrame({"far": noise[1]}))
    graph = measured("z -> b <- a; flat -> a; gone -> far -- z", *frames)
    assert set(graph.strengths) == {("b", "z")} and "unknown" in graph.summary()


def test_nothing_is_measured_until_it_is_read_and_a_pickle_holds_no_data(noise, monkeypatch):
    calls, measure = [], strengths._measure
    monkeypatch.setattr(strengths, "_measure", lambda *given: calls.append(1) or measure(*given))
    graph = measured("a -- b", a=noise[0], b=noise[0] + noise[1]).to_dag()
    assert not calls
    pickled = pickle.dumps(graph)
    assert len(pickled) < N and pickle.loads(pickled).strengths == graph.strengths
    assert calls == [1]


def test_an_edge_with_circles_has_a_strength():
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    graph = permbn.fci(pd.DataFrame({"b": b - a, "a": a}))
    assert graph.other_marks and graph.signs["a", "b"] == "-" and graph.column_order == ("b", "a")
