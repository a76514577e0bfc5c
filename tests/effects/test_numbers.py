"""Effects with numbers, against closed forms and least squares."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from permbn import Schema, as_graph, effect
from permbn.effects.effect import EffectWarning

pytestmark = pytest.mark.filterwarnings("ignore:Positivity")
CONFOUNDED = "w -> x -> y <- w"


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(3, rows))


def last(w, x, y, graph=CONFOUNDED, **options):
    return effect(pd.DataFrame({"w": w, "x": x, "y": y}), graph, "x", "y", **options).iloc[-1]


def holds(row, truth, width):
    return row.difference_low < truth < row.difference_high < row.difference_low + width


def test_a_straight_effect_is_that_of_least_squares_and_so_is_its_robustness():
    w, b, c = noise(2000)
    x, y = w + b > 0, 0.5 * (w + b > 0) + w + c
    design = np.column_stack([x, w, np.ones(2000)])
    (slope, *_), (squares,), *_ = np.linalg.lstsq(design, y)
    error = np.sqrt(squares / 1997 * np.linalg.inv(design.T @ design)[0, 0])
    row = last(w, x, y)
    assert row.difference == pytest.approx(slope, abs=error / 4)
    assert row.difference_high - row.difference == pytest.approx(1.96 * error, rel=0.1)
    # A hidden cause of that strength biases the slope by all of it.
    bias = error * np.sqrt(1997 * row.robustness**2 / (1 - row.robustness))
    assert bias == pytest.approx(slope, rel=0.1)


def test_a_skewed_confounder_leaves_no_effect_and_the_lack_of_overlap_is_placed():
    a, b, c = noise(5000)
    w = np.exp(a)
    with pytest.warns(EffectWarning, match=r"x=True \(\d+.\d%, mostly with w at most 0\.\d"):
        assert holds(last(w, w + b > 3, w + c > 3), 0, 0.06)


def test_a_dose_response_may_be_curved_and_is_given_at_the_quartiles():
    w, b, c = noise(3000)
    x = w / 2 + b
    table = effect(
        pd.DataFrame({"w": w, "x": x, "y": x**2 + np.sin(2 * w) + c}), CONFOUNDED, "x", "y"
    )
    quartiles = np.quantile(x, [0.25, 0.5, 0.75])
    assert table["cause"].tolist() == quartiles.tolist() and {*table["outcome"]} == {"mean"}
    assert table["estimate"].tolist() == pytest.approx(quartiles**2, abs=0.13)


def test_a_number_moves_a_probability():
    w, b, c = noise(4000)
    # Under do(x), y is x + w + c > 0, and w + c has a variance of 2.
    row = last(w, w + b, 2 * w + b + c > 0, values=[-1, 1])
    assert holds(row, 2 * stats.norm.cdf(0.5**0.5) - 1, 0.1)


def test_intervals_cover_an_effect_that_varies_with_a_curved_confounder():
    hits, trials = 0, 50
    for seed in range(trials):
        w, b, c = noise(300, seed)
        x = abs(w) + b > 1.3
        hits += holds(last(w, x, x * (1 + w) + 2 * abs(w) + c * (1 + x), confidence=0.8), 1, 1)
    assert stats.binomtest(hits, trials, 0.8).pvalue > 0.01


def test_the_units_play_no_part():
    w, b, c = noise(300)
    plain, scaled = (last(w * k + k, w + b > 0, (w + c + 50) / k) for k in (1, 1e9))
    assert scaled.difference_low * 1e9 == pytest.approx(plain.difference_low, rel=1e-4)


def test_an_exact_formula_and_a_cause_that_its_parent_fixes():
    w, b, c = noise(300)
    assert last(w, w + b, 3 * w + 2 * b, values=[0, 1]).difference == pytest.approx(2, abs=1e-4)
    row = last(w, 2 * w, w + c)
    assert row.unsupported > 0.9 and row.difference_low < 0 < row.difference_high


@pytest.mark.parametrize("lost", ["w", "x", "y"])
def test_gaps_that_depend_on_the_other_columns_cause_no_bias(lost):
    w, b, c = noise(2000)
    x = w**2 + b > 1
    frame = pd.DataFrame({"w": w, "x": x * 1.0, "y": x * (1 + w) + w**2 + c})
    chance = np.where(frame["w" if lost == "y" else "y"] > 0.5, 0.6, 0.05)
    frame[lost] = frame[lost].mask(np.random.default_rng(1).random(2000) < chance)
    filled, dropped = (last(*own.T.to_numpy()) for own in (frame, frame.dropna()))
    # The mean under do(x = 1) is 2, with a standard error of about 0.06.
    assert holds(filled, 1, 0.45) and filled.estimate == pytest.approx(2, abs=0.2)
    assert dropped.estimate < 1.7


@pytest.mark.parametrize(("column", "code"), [(0, -999), (1, 1e20), (2, -999)])
def test_wild_values_are_gaps(column, code):
    w, b, c = noise(500)
    columns = np.array([w, w + b, 2 * w + b + c])
    columns[column, :5] = code
    with pytest.warns(EffectWarning, match="as missing, in"):
        assert holds(last(*columns, values=[0, 1]), 1, 0.3)


def test_a_code_is_not_counted_in_the_lowest_group():
    w, b, c = noise(300)
    blank, coded = (np.r_[[own] * 30, (w + c)[30:]] for own in (np.nan, -999))
    with pytest.warns(EffectWarning):
        assert last(w, b > 0, coded, "x -> y", bins=2).equals(
            last(w, b > 0, blank, "x -> y", bins=2)
        )


@pytest.mark.filterwarnings("ignore:The value")
def test_a_long_tail_belongs_to_the_mean():
    a, b, _ = noise(1000)
    y, x = np.exp(2 * a), b > 0
    y[y.argmax()] = 30 * np.sort(y)[-2]
    assert last(a, x, y, "x -> y").difference == pytest.approx(y[x].mean() - y[~x].mean())


def test_a_value_beyond_the_data_is_unsupported_and_a_usual_dose_of_0_is_compared_with_others():
    w, b, c = noise(400)
    assert last(w, b, b + c, values=[0, 50]).unsupported == 1
    assert last(w, b > 0, np.where(b > 0, np.nan, c)).unsupported == 1
    dose = (b - 1).clip(0)
    row = last(w, dose, 4 * dose + c)
    assert holds(row, 4 * row.cause, 1) and row.cause > 0


def test_an_extrapolation_is_called_one_and_a_count_gets_its_mean():
    _, b, c = noise(400)
    count = np.random.default_rng(0).poisson(0.3 + (b > 0))
    frame = pd.DataFrame({"x": b, "y": b + c > 0, "t": b > 0, "count": count})
    for values in ([0, 1], [0, 50]):
        attrs = effect(frame, None, "x", "y", values, []).attrs
        sure = any("explain this difference away" in own for own in attrs["notes"])
        assert sure == ("extrapolation" not in attrs["answer"]) == (values[1] == 1)
    note = effect(frame, None, "t", "count", adjust=[]).attrs["notes"][0]
    change = count[b > 0].mean() - count[b <= 0].mean()
    assert float(note.split("changes by ")[1].split(";")[0]) == pytest.approx(change, abs=0.02)


def test_the_kinds_are_the_graphs_unless_they_are_given_but_its_cuts_blunt_no_confounder():
    w, b, c = noise(1000)
    frame = pd.DataFrame({"w": w, "x": (w + b).round().clip(-2, 2), "y": 5 * w + c})
    known = Schema.infer(frame, {"x": "numbers"})
    graph = replace(as_graph(CONFOUNDED), schema=Schema((known["w"].cut([0]), known["x"])))
    assert holds(row := effect(frame, graph, "x", "y").iloc[-1], 0, 0.4) and row.cause == 1
    assert effect(frame, graph, "x", "y", kinds={"x": "labels"})["cause"][0] == "-2"
