import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import permbn
from permbn.cli.main import main
from permbn.data.series import SeriesWarning
from permbn.learners.preparing import prepare
from permbn.rows.rows import Rows

RANDOM = np.random.default_rng(0)
X, A, B, C = RANDOM.normal(size=(4, 400))
GROUP, GRID = RANDOM.integers(60, size=400), np.linspace(0, 5, 400)
WALKS = {"a": A.cumsum(), "b": B.cumsum()}
SERIES = {
    "walks": WALKS,
    "walks with gaps": pd.DataFrame(WALKS).mask(RANDOM.random((400, 2)) < 0.03),
    "walks that move together": {"a": A.cumsum(), "b": (A + B / 5).cumsum()},
    "walks beside a calendar": WALKS | {"weekend": np.arange(400) % 7 > 4, "month": GRID // 0.4},
    "walks of several subjects": WALKS | {"who": np.repeat([*"pqrs"], 100)},
    "rising": {"a": np.exp(A).cumsum(), "b": np.exp(B).cumsum()},
}
INDEPENDENT = {
    "functions": {"x": X, "a": np.exp(X), "b": X**2, "c": np.sin(2 * X), "d": X.round(2)},
    "close": {"x": X, "a": X + A / 300, "b": X + B / 50, "c": C / 10 - X},
    "often equal": {"x": X, "a": np.where(A > 0, X, X - A), "b": np.where(B > 0, X, X - B)},
    "a design": {"x": GRID, "a": np.exp(GRID).round(2), "b": GRID**2 + B / 100},
    "groups": {"x": GROUP.astype(str), "a": A[GROUP] + C / 10, "b": B[GROUP] + X / 10},
}


@pytest.mark.parametrize("case", SERIES)
def test_series_are_stopped(case):
    with pytest.raises(permbn.InputError, match=r"'a', 'b' are series.*time=.*independent=True"):
        permbn.posterior(pd.DataFrame(SERIES[case]))


@pytest.mark.parametrize("case", INDEPENDENT)
def test_a_sorted_or_grouped_table_is_not(case):
    frame = pd.DataFrame(INDEPENDENT[case])
    for keys in [*frame, ["x", "a"]]:
        for rising in (True, False):
            table = frame.sort_values(keys, ascending=rising)
            assert len(prepare(permbn.PC(), table).datasets[0]) == 400


def test_rising_series_are_not_computed_from_each_other_or_from_the_year():
    frame = pd.DataFrame(SERIES["rising"]).assign(year=np.arange(1600.5, 2000))
    assert not permbn.learn(frame, "pc", independent=True).computed
    assert not permbn.learn(frame.assign(year=range(400)), "pc", time="year").computed


def test_near_copies_of_a_sorted_column_that_was_dropped_are_not_stopped():
    frame = pd.DataFrame({"a": np.sort(X) + A / 400, "b": B / 400 - np.sort(X)})
    assert len(prepare(permbn.PC(), frame).datasets[0]) == 400


def test_trends_in_noise_are_doubted_unless_a_condition_explains_them():
    frame = pd.DataFrame({"a": A + 2 * GRID, "b": B + 2 * GRID})
    assert "alike in 'a', 'b'" in prepare(permbn.PC(), frame).doubts[0]
    steps = pd.DataFrame({"a": A + 4 * (GRID // 1), "b": B + 4 * (GRID // 1), "k": GRID // 1.0001})
    assert not prepare(permbn.PC(), steps, rows=Rows(condition="k")).doubts


def test_series_within_units_are_stopped():
    frame = pd.DataFrame(WALKS).assign(who=np.arange(400) // 40, t=np.arange(400) % 40)
    with pytest.raises(permbn.InputError, match="'a', 'b' are series"):
        permbn.posterior(frame.sort_values("t").drop(columns="t"), unit="who")


def test_python_warns_of_series_as_the_commands_do():
    frame = pd.DataFrame(WALKS)
    with pytest.warns(SeriesWarning, match="'a', 'b' are series"):
        permbn.ci_test(frame, "a", "b")
    with pytest.warns(SeriesWarning):
        permbn.check_graph(frame, "a -> b")


@pytest.mark.parametrize("words", ["test {} a b", "learn {} --target a"])
def test_other_commands_warn_of_series(words, tmp_path):
    pd.DataFrame(WALKS).to_csv(path := tmp_path / "walks.csv", index=False)
    result = CliRunner().invoke(main, [word.format(path) for word in words.split()])
    assert result.exit_code == 0 and "are series" in result.output
