import numpy as np
import pandas as pd
import pytest

import permbn
from permbn.learners.posterior import stages
from permbn.learners.posterior.score.mixed import MixedScore
from permbn.nodes.features import Features

pytestmark = pytest.mark.filterwarnings("ignore:The chains disagree")


def pairs(graph):
    return {a + b for a, b in graph.skeleton}


def curved(rows):
    """A U-shaped effect, a label driven by a number, a skewed child of that label, and noise."""
    rng = np.random.default_rng(0)
    a, noise = rng.normal(size=rows), rng.normal(size=(4, rows))
    c = np.where(2 * a + noise[1] > 0, "up", "down")
    d = np.exp(1.5 * (c == "up") + noise[2])
    return pd.DataFrame({"a": a, "b": a**2 + noise[0], "c": c, "d": d, "e": noise[3]})


def test_curves_skew_and_a_label_driven_by_a_number():
    assert pairs(permbn.posterior(curved(300))) == {"ab", "ac", "cd"}


def test_units_threads_and_the_order_of_rows_and_columns_do_not_matter():
    frame = curved(80)
    other = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    graph = permbn.posterior(frame)
    assert graph == permbn.posterior(other, jobs=2)
    rescaled = permbn.posterior(frame.assign(a=frame["a"] * 1e200 + 3e200))
    pd.testing.assert_frame_equal(graph.probabilities, rescaled.probabilities, atol=0.05)


def test_a_confounder_with_missing_values_still_separates():
    rng = np.random.default_rng(0)
    z, x, y = rng.normal(size=(3, 500))
    frame = pd.DataFrame({"x": x + z, "y": y + z, "z": z}).mask(rng.random((500, 3)) < 0.2)
    assert pairs(permbn.posterior(frame)) == {"xz", "yz"}


def test_regressions_that_are_kept_between_fillings_change_nothing(monkeypatch):
    frame = curved(80).mask((np.arange(80) % 5 == 0)[:, None] & [False, True, True, False, False])
    kept = permbn.posterior(frame, effort=0.3)
    monkeypatch.setattr(stages, "MixedScore", lambda *arguments: MixedScore(*arguments[:2]))
    assert kept == permbn.posterior(frame, effort=0.3)


def test_an_order_finds_trends_that_labels_miss():
    rng = np.random.default_rng(0)
    gains = []
    for _ in range(6):
        x, noise = rng.normal(size=(2, 150))
        scales = {"x": pd.qcut(x, 7), "y": pd.qcut(0.35 * x + noise, 7)}
        ordered = pd.DataFrame(scales)
        plain = ordered.astype(str)
        found = [permbn.posterior(own).probabilities["probability"][0] for own in (ordered, plain)]
        gains.append(found[0] - found[1])
    assert np.mean(gains) > 2.6 * np.std(gains, ddof=1) / 6**0.5


@pytest.mark.filterwarnings("ignore:Took values")
def test_sums_constants_ties_and_outliers_do_no_harm():
    frame = curved(200).drop(columns=["b", "c", "d"])
    spike = np.where(np.arange(200) % 20, 0, np.arange(200.0) % 7)
    frame = frame.assign(s=frame["a"] + frame["e"], k=2.5, t=spike, o=np.arange(200) * 37 % 101.5)
    frame.loc[5, "o"] = 1e12
    table = permbn.posterior(frame).probabilities.set_index(["from", "to"])["probability"]
    inside = [("a", "e"), ("a", "s"), ("e", "s")]
    assert table[inside].sum() > 1.99 and table.drop(inside).max() < 0.5


def test_a_column_is_numbers_in_every_data_set_if_it_is_in_one():
    frame = curved(306)[["a", "b", "e"]].mul(10).round().astype(int)
    assert pairs(permbn.posterior([frame[:300], frame[300:]])) == {"ab"}


def test_many_columns_lose_no_edge():
    rng = np.random.default_rng(0)
    frame = (
        pd.DataFrame(rng.normal(size=(24, 300)).T[::-1])
        .add_prefix("n")
        .join(curved(300)[[*"abcd"]])
    )
    assert {"ab", "ac", "cd"} <= pairs(permbn.posterior(frame))


@pytest.mark.parametrize("effect", ["spread", "slope"])
def test_a_parent_that_leaves_the_mean_alone_is_found(effect):
    """The estimates see only means, so it takes the bins' hint."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 24))).add_prefix("n")
    a, b, noise = rng.normal(size=600), rng.integers(2, size=600), rng.normal(size=600)
    y = a + noise * np.exp(frame["n0"] / 2) if effect == "spread" else a * (3 * b - 1) + noise
    found = pairs(permbn.posterior(frame.assign(a=a, b=b, y=y), effort=0.3))
    assert {"ay", "n0y" if effect == "spread" else "by"} <= found


def test_a_faint_cause_of_an_amount_with_many_zeros_is_found():
    """Over all the rows, the zeros would hide it from the estimates."""
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 400))
    y = np.where(c > -0.3, 5 + a + (b + noise) / 100, 0)
    features = Features(np.zeros((4, 400), np.int16), dict(enumerate([a, b, c, y])), ())
    score = MixedScore(features, np.zeros((4, 4)))
    parents = np.int16([[0, 2, *[4] * 6], [0, 2, 1, *[4] * 5]])
    scores = score.estimate(np.int32([3, 3]), parents)[0]
    gain = scores[1, 3] - scores[0, 3]
    assert gain > 50 and scores[0, 1] - scores[0, 3] == pytest.approx(gain, rel=0.2)


def test_estimates_are_near_the_scores_of_normal_numbers_and_their_labels():
    rng = np.random.default_rng(0)
    x = (np.eye(7) + np.tri(7, k=-1) * rng.normal(0, 0.2, (7, 7))) @ rng.normal(size=(7, 400))
    codes = np.digitize(x, [-0.5, 0.5]).astype(np.int16)
    score = MixedScore(Features(codes, dict(enumerate(x[:4])), {4}), np.zeros((7, 7)))
    errors = []
    for child in range(7):
        members = {(child + 1) % 7, (child + 4) % 7}
        sets = [(members ^ {column}) - {child} for column in range(7)]
        parents = np.int16([[*own, *[7] * (8 - len(own))] for own in sets])
        scores = score.estimate(np.full(7, child, np.int32), parents)[0]
        errors.extend(np.delete(scores[child] - scores[:, child], child))
    assert 0 < np.median(errors) < 2.5 and np.quantile(np.abs(errors), 0.9) < 6


def test_a_number_that_is_mostly_zero_attracts_no_edge():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(4, size=(300, 5)), columns=[*"abcde"])
    frame["g"] = rng.exponential(size=300) * (rng.random(300) < 0.1)
    assert not pairs(permbn.posterior(frame))


def test_missing_values_of_a_curved_confounder_leave_no_edge():
    rng = np.random.default_rng(0)
    x, (u, v) = rng.uniform(-2, 2, 600), 0.3 * rng.normal(size=(2, 600))
    frame = pd.DataFrame({"x": x, "y": x**2 + u, "z": np.sin(2 * x) + x**2 + v})
    assert pairs(permbn.posterior(frame.mask(rng.random((600, 3)) < 0.05))) == {"xy", "xz"}


def test_a_strong_interaction_is_found_before_the_order_settles():
    """Each stratum has its own mean, and a does not shift y on average. Reversed, y explains a."""
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(3, size=(3, 2000))
    means = rng.normal(size=(3, 3, 3))
    y = 2 * b + c + (means - means.mean(axis=(1, 2), keepdims=True))[a, b, c]
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "y": y + rng.normal(0, 0.3, 2000)})
    assert pairs(permbn.posterior(frame)) == {"ay", "by", "cy"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_label_with_too_many_levels_for_a_logistic_regression_does_no_harm():
    rng = np.random.default_rng(0)
    g, (x, noise) = rng.integers(90, size=900), rng.normal(size=(2, 900))
    frame = pd.DataFrame({"g": pd.Categorical(g), "x": x + g % 7, "y": (g % 2 + noise).clip(0)})
    assert "gx" in pairs(permbn.posterior(frame, effort=0.3))
