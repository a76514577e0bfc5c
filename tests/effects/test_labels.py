"""Effects among labels, against enumeration and counts."""

import numpy as np
import pandas as pd
import pytest
from enumeration import forward_sample, joint, margin, with_gaps
from scipy import stats

from permbn import Network, effect
from permbn.effects.effect import EffectWarning
from permbn.graphs.equivalence import equivalence_class

ASIA = Network.load("asia")
CONFOUNDED = "z -> x -> y <- z"


def exact(network, cause, outcome):
    levels, axis = network.levels[network.names.index(cause)], network.names.index(outcome)
    return np.concatenate([margin(joint(network, do={cause: x}), [axis]) for x in levels])


def table_of(counts):
    return pd.DataFrame([[*row] for row in counts for _ in range(counts[row])], columns=[*"zxy"])


@pytest.mark.parametrize(
    ("cause", "outcome", "gaps"),
    [("bronc", "lung", 0), ("bronc", "dysp", 0), ("lung", "smoke", 0), ("bronc", "dysp", 0.15)],
)
def test_the_estimate_is_the_interventional_probability(cause, outcome, gaps):
    frame = with_gaps(forward_sample(ASIA, 5000 if gaps else 50_000, 0), gaps)
    table = effect(frame, ASIA, cause, outcome)
    # About four standard errors. P(lung | bronc) is 0.015 away.
    tolerance = 0.035 if gaps else 0.005 if outcome == "lung" else 0.01
    assert table["estimate"].tolist() == pytest.approx(exact(ASIA, cause, outcome), abs=tolerance)
    assert table["lowest"].tolist() == pytest.approx(table["highest"].tolist())


def test_confounders_that_act_only_together_are_adjusted_for():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(2, size=(3, 4000))
    x = rng.random(4000) < 0.2 + 0.6 * (a ^ b ^ c)
    frame = pd.DataFrame(
        {"a": a, "b": b, "c": c, "x": x, "y": rng.binomial(2, 0.2 + 0.6 * (a ^ b ^ c))}
    )
    strata = (
        frame.groupby([*"abcx"])["y"].value_counts(normalize=True).unstack(["x", "y"]).fillna(0)
    )
    expected = frame.value_counts([*"abc"], normalize=True) @ strata.sort_index(axis=1)
    table = effect(frame, None, "x", "y", adjust=[*"abc"])
    # The standard errors are about 0.015, and the confounding is 0.2.
    assert table["estimate"].tolist() == pytest.approx(expected.tolist(), abs=0.01)


def test_an_open_direction_gives_both_answers(tmp_path):
    frame = forward_sample(ASIA, 50_000, 0)
    Network(ASIA.names, ASIA.levels, ASIA.parents, ASIA.tables, chosen=(("smoke", "lung"),)).save(
        tmp_path / "n.json"
    )
    for graph in (equivalence_class(ASIA.names, frozenset(ASIA.edges)), tmp_path / "n.json"):
        table = effect(frame, graph, "smoke", "lung").iloc[[0, 2]]
        # Either smoking has its true effect, or it has none and lung keeps its share of 0.055.
        assert table["lowest"].tolist() == pytest.approx([0.055, 0.01], abs=0.008)
        assert table["highest"].tolist() == pytest.approx([0.1, 0.055], abs=0.008)


@pytest.mark.filterwarnings("ignore:Positivity")
def test_intervals_cover_the_truth_as_often_as_they_say():
    network, trials = Network.load("survey"), 40
    truth, rows = exact(network, "E", "T"), forward_sample(network, 500 * trials, 0)
    hits = np.zeros(2, int)
    for trial in range(trials):
        row = effect(rows[trial::trials], network, "E", "T", confidence=0.8).iloc[3]
        hits += (
            row.ci_low <= truth[3] <= row.ci_high,
            row.difference_low <= truth[3] - truth[0] <= row.difference_high,
        )
    # Like Clopper and Pearson's, they may err on the wide side.
    assert stats.binom.ppf(0.01, trials, 0.8) <= hits.min() <= hits.max() < trials


def test_without_parents_the_interval_is_clopper_and_pearsons():
    table = effect(table_of({"auy": 3, "aun": 17, "avn": 20}), "x -> y", "x", "y")
    for row, successes in ((1, 3), (3, 0)):
        expected = stats.binomtest(successes, 20).proportion_ci()
        assert table.loc[row, ["ci_low", "ci_high"]].tolist() == pytest.approx(expected, abs=0.01)
    # Fisher's exact test gives p = 0.23.
    assert table["difference_low"][3] < 0 < table["difference_high"][3]


def test_an_empty_stratum_widens_the_bounds_and_is_reported():
    frame = table_of({"auy": 30, "aun": 10, "avy": 10, "avn": 30, "buy": 20})
    with pytest.warns(EffectWarning, match=r"Positivity fails.*x=v \(20.0%, mostly with z = b"):
        table = effect(frame, CONFOUNDED, "x", "y").set_index(["cause", "outcome"])
    bounds = table[["lowest", "highest", "unsupported"]]
    assert bounds.loc["u", "y"].tolist() == pytest.approx([0.8, 0.8, 0], abs=0.002)
    assert bounds.loc["v", "y"].tolist() == pytest.approx([0.2, 0.4, 0.2], abs=0.002)
    assert "no hidden common cause" in table.attrs["notes"][-1]


def test_rows_that_lack_the_outcome_still_weigh_their_stratum():
    frame = table_of({"auy": 100, "avy": 100, "bun": 100, "bvn": 100, "bu?": 600})
    table = effect(frame.replace("?", None), CONFOUNDED, "x", "y")
    assert table["estimate"][1] == pytest.approx(0.2, abs=0.02)


def test_bins_cut_numbers_and_the_order_of_rows_plays_no_part():
    frame = pd.DataFrame({"x": np.arange(90) / 10, "y": np.arange(90) >= 60})
    with pytest.warns(EffectWarning, match="cut into groups: x"):
        table, back = (effect(rows, "x -> y", "x", "y", bins=3) for rows in (frame, frame[::-1]))
    assert table["lowest"][1::2].tolist() == pytest.approx([0, 0, 1], abs=0.01)
    assert table.equals(back)


def test_values_choose_the_levels_and_the_one_to_compare_with():
    frame = table_of({"auy": 30, "aun": 10, "avy": 10, "avn": 30, "awy": 9, "awn": 9})
    table = effect(frame, "x -> y", "x", "y", values=["w", "u"])
    assert table["cause"].tolist() == [*"wwuu"]
    assert table["difference"].tolist() == pytest.approx([0, 0, -0.25, 0.25], abs=0.002)
