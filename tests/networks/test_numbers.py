"""Networks that keep their numbers, against closed forms, enumeration and the rows' own look."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import permbn
from permbn import InputError, Network
from permbn.networks import gaps, queries
from permbn.networks.rows import ExtrapolationWarning

ARROWS = "a -> b -> d; a -> c -> d -> e"


def linear_rows(rows, seed=0, noise=1.0):
    a, b, c, d, e = np.random.default_rng(seed).normal(size=(5, rows))
    b, c = a + b * noise, c - a / 2
    d = b + c + d * noise
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": d + e * noise})


@cache
def gaussian(noise):
    """A network of straight lines with normal noise, and its exact means and covariances."""
    frame = linear_rows(1000, noise=noise)
    network = Network.fit(frame, ARROWS)
    slopes, constants, variances = np.zeros((5, 5)), np.zeros(5), np.zeros(5)
    for at, (node, parents) in enumerate(zip(network.nodes, network.parents, strict=True)):
        assert not (node.mapped or node.curved or node.noise.spread.any())
        assert node.noise.deviation
        # The log density is a parabola in the family's values, so three points give each slope.
        points = np.vstack([np.zeros(len(parents)), np.eye(len(parents))]).T
        low, mid, high = (
            node.log_density([*points, np.full(len(parents) + 1, own)]) for own in (-1.0, 0.0, 1.0)
        )
        variances[at] = 1 / (2 * mid - low - high)[0]
        means = (high - low) / 2 * variances[at]
        constants[at], slopes[at, [*parents]] = means[0], means[1:] - means[0]
    total = np.linalg.inv(np.eye(5) - slopes)
    return network, total @ constants, total @ np.diag(variances) @ total.T


@pytest.fixture(scope="module")
def normal():
    return gaussian(1.0)


def conditional(mean, covariance, row):
    """The means and standard deviations of a row's cells, given those that are not NaN."""
    seen = ~np.isnan(row)
    pull = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
    left = (covariance - pull @ covariance[seen]).diagonal()
    return mean + pull @ (row - mean)[seen], np.sqrt(left.clip(0))


def with_gaps(frame, share):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


@pytest.mark.parametrize("given", [{"a": 1, "c": 0.5, "d": -1}, {"e": 2}, {"c": 1, "e": -1}, {}])
def test_a_numbers_answer_is_the_closed_form(normal, given):
    network, *moments = normal
    row = np.array([given.get(name, np.nan) for name in "abcde"], float)
    mean, sd = (own[1] for own in conditional(*moments, row))
    answer = network.query("b", given=given)
    assert bool(answer.attrs) == (len(given) < 3)
    error = answer.attrs.get("error", 1e-5)
    assert error < 0.02
    assert answer["mean"] == pytest.approx(mean, abs=4 * error)
    assert answer["sd"] == pytest.approx(sd, abs=4 * error)
    # The outer quantiles have 2.7 times the error of the mean.
    expected = stats.norm.ppf(queries.QUANTILES, mean, sd)
    assert answer[2:].to_numpy() == pytest.approx(expected, abs=11 * error + 0.005)


def test_the_reported_error_is_the_spread_over_seeds(normal, monkeypatch):
    monkeypatch.setattr(queries, "BATCH", 1000)
    monkeypatch.setattr(queries, "ENOUGH", 100)
    answers = [normal[0].query("a", given={"e": 2}, seed=seed) for seed in range(50)]
    spread = np.std([own["mean"] for own in answers])
    assert np.mean([own.attrs["error"] for own in answers]) == pytest.approx(
        spread, rel=4 / np.sqrt(2 * 50)
    )
    assert answers[3].equals(normal[0].query("a", given={"e": 2}, seed=3))


def test_an_intervention_acts_only_downwards(normal):
    network = normal[0]
    assert network.query("a", do={"b": 2}).equals(network.query("a"))
    low, high = (network.query("e", do={"b": b})["mean"] for b in (0, 2))
    assert high - low == pytest.approx(2, abs=0.25)


def test_unlikely_evidence_is_refused_and_far_evidence_warns(normal, monkeypatch):
    monkeypatch.setattr(queries, "MAX_BATCHES", 2)
    with pytest.raises(InputError, match="too unlikely to sample"):
        normal[0].query("b", given={"a": -3, "c": -3, "e": 10})
    with pytest.warns(ExtrapolationWarning, match="a=-500"):
        normal[0].query("b", given={"a": -500})
    with pytest.raises(InputError, match="a takes a number, not 'old'"):
        normal[0].query("b", given={"a": "old"})


def test_the_likelihood_of_rows_with_gaps_is_the_closed_form(normal):
    network, mean, covariance = normal
    rows = with_gaps(linear_rows(60, seed=2), 0.3).dropna(how="all")
    expected = [
        stats.multivariate_normal.logpdf(row[seen], mean[seen], covariance[np.ix_(seen, seen)])
        for row, seen in zip(rows.to_numpy(), rows.notna().to_numpy(), strict=True)
    ]
    errors = network.log_likelihood(rows) - expected
    assert errors[rows.isna().sum(axis=1) < 2] == pytest.approx(0, abs=1e-4)
    # 1,024 draws are worth over 100 here, so a row's error is under 0.1.
    assert np.sqrt((errors**2).mean()) < 0.1


@pytest.mark.parametrize(("noise", "few"), [(1.0, gaps.FEW), (0.1, gaps.FEW), (1.0, np.inf)])
def test_gaps_are_drawn_and_guessed_as_the_closed_form_says(noise, few, monkeypatch):
    """With sharp children, and with every row given to the Gibbs sampler."""
    monkeypatch.setattr(gaps, "FEW", few)
    network, *moments = gaussian(noise)
    rows = with_gaps(linear_rows(120, seed=2, noise=noise), 0.25)
    means, sds = np.swapaxes([conditional(*moments, row) for row in rows.to_numpy()], 0, 1)
    hidden = rows.isna().to_numpy()
    best, drawn = (
        (network.impute(rows, draw=draw).to_numpy() - means)[hidden] / sds[hidden]
        for draw in (False, True)
    )
    # The least that is accepted is ten independent draws, whose mean is off by 0.32.
    assert np.sqrt((best**2).mean()) < 0.32
    assert drawn.std() == pytest.approx(1, abs=4 / np.sqrt(2 * len(drawn)))


def test_a_prediction_uses_children_and_not_the_targets_own_cells():
    network, *moments = gaussian(0.02)
    rows = linear_rows(50, seed=2, noise=0.02)
    blank = rows.assign(a=np.nan).to_numpy()
    expected = [conditional(*moments, row)[0][0] for row in blank]
    assert network.predict(rows.assign(a="?"), "a").to_numpy() == pytest.approx(expected, abs=1e-3)


def test_a_threshold_is_sharp():
    age = np.random.default_rng(0).uniform(20, 90, 2000)
    network = Network.fit(pd.DataFrame({"age": age, "ill": age > 82}), "age -> ill")
    assert network.query("ill", given={"age": 68})["True"] < 0.01
    assert network.query("ill", given={"age": 89})["True"] > 0.99
    assert network.query("age", given={"ill": True})["mean"] == pytest.approx(86, abs=1)
    assert network.predict(pd.DataFrame({"age": [68, 89]}), "ill").tolist() == [False, True]


@pytest.fixture(scope="module")
def people():
    rng, rows = np.random.default_rng(0), 1500
    sex, region = rng.choice(["f", "m"], rows), rng.integers(1, 4, rows)
    age = rng.integers(18, 66, rows)
    works = rng.random(rows) < np.where(sex == "f", 0.6, 0.8)
    pay = np.exp(rng.normal(1 + age / 40 + region / 4, 0.5)).round(2) * works
    visits = rng.poisson(age / 20)
    weight = np.where(sex == "f", age / 2, 90 - age) + rng.normal(50, 3, rows)
    rich = np.where(pay + rng.normal(0, 3, rows) > 12, "yes", "no")
    frame = pd.DataFrame(
        {"sex": sex, "region": region, "age": age, "pay": pay, "visits": visits}
        | {"weight": weight.round(1), "rich": rich, "car": rng.random(rows) < 0.2 + region / 5}
    )
    arrows = (
        "sex -> pay <- age -> visits; region -> pay -> rich; sex -> weight <- age; region -> car"
    )
    return frame, Network.fit(frame, arrows, kinds={"visits": "numbers"})


def test_sampled_rows_look_like_the_users(people):
    frame, network = people
    rows = permbn.sample(network, 6000)
    assert rows[["age", "visits"]].dtypes.tolist() == [np.int64] * 2
    assert (rows["age"].min(), rows["age"].max(), rows["visits"].min()) == (18, 65, 0)
    assert rows["pay"].equals(rows["pay"].round(2).abs())
    assert (rows["pay"] == 0).mean() == pytest.approx((frame["pay"] == 0).mean(), abs=0.025)
    assert stats.ks_2samp(rows["weight"], frame["weight"]).pvalue > 0.001
    assert permbn.sample(network, 10).equals(rows[:10])


def test_an_answer_among_labels_is_exact_beside_numbers(people):
    frame, network = people
    known = {"age": 40, "pay": 30.0, "car": True}
    grid = pd.MultiIndex.from_product([["f", "m"], [1, 2, 3]], names=["sex", "region"])
    rows = grid.to_frame().assign(**known, weight=70.0, visits=1, rich="yes")
    joint = pd.Series(np.exp(network.log_likelihood(rows)), grid).groupby("region").sum()
    answer = network.query("region", given=known | {"weight": 70})
    assert not answer.attrs
    assert answer.to_numpy() == pytest.approx((joint / joint.sum()).to_numpy())
    tables = Network.fit(frame, "region -> car")
    assert network.query("car").to_numpy() == pytest.approx(tables.query("car").to_numpy())


def test_sampled_labels_agree_with_the_exact_ones(people, monkeypatch):
    given = {"age": 40, "pay": 30.0, "car": True}
    exact = people[1].query("region", given=given)
    monkeypatch.setattr(queries, "MAX_CELLS", 0)
    sampled = people[1].query("region", given=given)
    assert abs(sampled - exact).max() < 4 * sampled.attrs["error"] < 0.02


def test_a_spike_has_its_share_of_an_integral(people):
    given = {"sex": "f", "region": 1, "age": 30}
    exact = people[1].query("pay", given=given)
    rows = pd.DataFrame([given] * 300).reindex(columns=people[1].names)
    drawn = people[1].impute(rows)["pay"]
    assert exact["25%"] == 0
    assert drawn.mean() == pytest.approx(exact["mean"], abs=4 * exact["sd"] / np.sqrt(300))


def test_imputing_leaves_all_else_as_it_was(people):
    frame, network = people
    dtypes = {"age": "Int64", "sex": "category", "car": "boolean"}
    rows = with_gaps(frame[:200].astype(dtypes), 0.2).assign(note=None).set_axis([7] * 200)
    rows.iloc[0, rows.columns.get_loc("rich")] = "unknown"
    before = rows.copy()
    with pytest.warns(UserWarning, match="'unknown'"):
        filled = network.impute(rows)
    pd.testing.assert_frame_equal(rows, before)
    pd.testing.assert_frame_equal(filled.mask(rows.isna().to_numpy())[[*frame]], rows[[*frame]])
    assert filled["note"].isna().all()
    assert filled[[*frame]].notna().all(axis=None)
    assert set(filled["region"]) == {1, 2, 3}


def test_a_network_of_tables_draws_gaps_exactly():
    asia = Network.load("asia")
    rows = pd.DataFrame([{"dysp": "yes"}] * 4000, columns=asia.names)
    filled = asia.impute(rows)
    assert np.isfinite(asia.log_likelihood(filled)).all()
    expected = asia.query("bronc", given={"dysp": "yes"})["yes"]
    assert (filled["bronc"] == "yes").mean() == pytest.approx(expected, abs=0.024)
    assert asia.predict(rows[:1], "bronc").tolist() == ["yes"]
    with pytest.raises(InputError, match="probability zero"):
        asia.impute(rows[:1].assign(lung="yes", either="no"))


@pytest.mark.filterwarnings("ignore:.*'NA'")
def test_a_label_named_like_a_gap_is_read_as_a_label(tmp_path):
    frame = pd.DataFrame({"d": ["NA", "EU", "EU"] * 20, "y": [1, 0, 0] * 20})
    frame.to_csv(tmp_path / "t.csv", index=False)
    network = Network.fit(frame, "d -> y")
    assert (network.log_likelihood(tmp_path / "t.csv") == network.log_likelihood(frame)).all()


def test_a_saved_network_gives_the_same_answers(people, tmp_path):
    frame, network = people
    network.save(tmp_path / "n.json")
    loaded, rows = Network.load(tmp_path / "n.json"), with_gaps(frame[:40], 0.1)
    assert loaded == network
    assert (loaded.log_likelihood(rows) == network.log_likelihood(rows)).all()
    assert permbn.sample(loaded, 50).equals(permbn.sample(network, 50))
    assert permbn.compare(network, tmp_path / "n.json").shd == 0
    with pytest.raises(InputError, match="bins=3"):
        network.save(tmp_path / "n.bif")


def test_any_damaged_parameter_is_refused(people, tmp_path):
    people[1].save(path := tmp_path / "n.json")
    record, tried = json.loads(path.read_text()), set()
    for node in record["nodes"]:
        sound, kind = node["parameters"], node["kind"]
        for key, values in sound.items():
            # One parent's terms are checked as any other's.
            if (sort := (kind, re.sub(r"\d", "", key))) in tried:
                continue
            tried.add(sort)
            node["parameters"] = sound | {key: [*values[:-1], np.nan]}
            path.write_text(json.dumps(record))
            with pytest.raises(InputError, match="not a usable network"):
                Network.load(path)
        node.update(parameters=sound, kind="table" if kind == "regression" else "regression")
        path.write_text(json.dumps(record))
        with pytest.raises(InputError, match="does not suit"):
            Network.load(path)
        node["kind"] = kind


def test_gaps_that_depend_on_a_child_do_not_bias_the_fit():
    frame = linear_rows(3000)[["a", "b"]]
    network = Network.fit(frame.assign(a=frame["a"].mask(frame["b"] > 1)), "a -> b")
    # The rows that are left have a mean of -0.29.
    assert network.query("a")["mean"] == pytest.approx(frame["a"].mean(), abs=0.08)


def test_several_tables_are_pooled_and_a_wild_value_is_a_gap():
    frame = linear_rows(900)
    frame.loc[5, "b"] = -999
    with pytest.warns(UserWarning, match=r"as missing, in b \(-999\)"):
        network = Network.fit([frame[:600], frame[600:].drop(columns="c")], ARROWS)
    assert network.query("b", given={"a": 0})["sd"] == pytest.approx(1, abs=0.1)
    assert network.query("c")["sd"] == pytest.approx(frame["c"].std(), abs=0.13)


def test_constant_and_computed_columns_and_unused_levels(tmp_path):
    frame = linear_rows(400)[["a", "c"]].round(2)
    frame["sum"], frame["one"], frame["same"] = (frame["a"] + frame["c"]).round(2), "x", 2.5
    frame["side"] = pd.Categorical(np.where(frame["a"] > 0, "up", "down"), ["down", "up", "zero"])
    arrows = "a -> sum <- c; one -> a -> side -> c; same -> c; a -> same2; a -> one2"
    frame = frame.assign(same2=2.5, one2="x")
    fitted = Network.fit(frame, arrows, kinds={"same": "numbers", "same2": "numbers"})
    fitted.save(tmp_path / "n.json")
    network = Network.load(tmp_path / "n.json")
    assert abs(network.predict(frame, "a") - frame["a"]).max() < 0.02
    assert set(permbn.sample(network, 100)[["same", "same2"]].stack()) == {2.5}
    assert np.isfinite(network.log_likelihood(frame.assign(side="zero"))).all()


@pytest.mark.parametrize("parents", [9, 40])
def test_many_parents_do_not_ruin_a_label(parents):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 2, (1500, parents))).add_prefix("x")
    arrows = [(name, "y") for name in frame]
    frame["y"] = rng.random(1500) < 1 / (1 + np.exp(9 - 2 * frame.iloc[:, :9].sum(axis=1)))
    network = Network.fit(frame[:500], arrows)
    assert network.all_tables == (parents == 9)
    # The true rule is right in 85% of rows, and a table of counts in under 75%.
    assert (network.predict(frame[500:], "y") == frame["y"][500:]).mean() > 0.79


def test_a_curve_is_not_continued_far_past_the_data():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 500)
    frame = pd.DataFrame({"x": x, "y": np.exp(np.sin(x) + rng.normal(0, 0.1, 500))})
    with pytest.warns(ExtrapolationWarning, match="x=-4"):
        predicted = Network.fit(frame, "x -> y").predict(pd.DataFrame({"x": [-4, 14]}), "y")
    assert predicted.between(0, 2 * frame["y"].max()).all()


def test_open_edges_are_directed_as_the_posterior_drew_them():
    drawn = frozenset({("a", "b"), ("c", "b")})
    graph = replace(permbn.as_graph("a -- b -- c"), draws=(frozenset({("a", "c")}), drawn))
    with pytest.warns(UserWarning, match="Chose a direction"):
        network = Network.fit(linear_rows(100), graph)
    assert set(network.edges) == set(network.chosen) == drawn
    with pytest.raises(InputError, match="direction of a -- b"):
        network.query("b", do={"a": 1})


def test_two_close_values_at_the_top_do_not_make_a_higher_one_impossible():
    pay = np.sort(np.random.default_rng(0).lognormal(2, 0.5, 300))
    pay[-6:] = pay[-6] + np.arange(6) * 1e-4
    network = Network.fit(pd.DataFrame({"pay": pay}), permbn.Graph(nodes=["pay"]))
    # The true log density there is about -8.
    assert network.log_likelihood(pd.DataFrame({"pay": [1.45 * pay[-1]]}))[0] > -20


@pytest.fixture
def births():
    grams, noise = np.random.default_rng(0).uniform(1000, 5000, (2, 300)).round()
    return pd.DataFrame({"grams": grams, "length": 30 + grams / 200 + noise / 2000})


@pytest.mark.parametrize("code", [-1, -999, 99999])
def test_a_code_in_a_new_row_is_a_gap(births, code):
    network, row = Network.fit(births, "grams -> length"), births[:1].assign(length=np.nan)
    blank, coded = row.assign(grams=np.nan), row.assign(grams=code)
    with pytest.warns(UserWarning, match=rf"as missing, in grams \({code}\)"):
        assert network.predict(coded, "length").equals(network.predict(blank, "length"))
        assert network.log_likelihood(coded) == 0
        assert network.impute(coded)["grams"].tolist() == [code]


def test_a_number_in_other_units_gives_a_warning(births):
    network = Network.fit(births, "grams -> length")
    assert network.query("length", given={"grams": 500})["mean"] == pytest.approx(34, abs=0.5)
    with pytest.warns(ExtrapolationWarning, match="grams=2.5"):
        network.query("length", given={"grams": 2.5})


def test_a_code_is_not_counted_in_the_lowest_group(births):
    blank, coded = (
        births.assign(length=births["length"].shift(60, fill_value=own)) for own in (np.nan, -999)
    )
    with pytest.warns(UserWarning):
        assert Network.fit(coded, "grams -> length", bins=3) == Network.fit(
            blank, "grams -> length", bins=3
        )


def test_fit_makes_no_collider_that_few_draws_have():
    rare, usual = frozenset({("a", "b"), ("c", "b")}), frozenset({("b", "a"), ("b", "c")})
    graph = replace(permbn.as_graph("a -- b -- c"), draws=(rare, usual, usual))
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(50, 3)), columns=[*"abc"])
    with pytest.warns(UserWarning, match="Chose a direction"):
        assert set(Network.fit(frame, graph).chosen) == usual
