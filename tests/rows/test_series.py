import numpy as np
import pandas as pd
import pytest

import permbn
from permbn.learners.preparing import prepare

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
