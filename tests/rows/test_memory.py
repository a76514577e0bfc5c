import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.signal import lfilter

import permbn
from permbn.cli.main import main
from permbn.rows.rows import Rows

N = 480
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 4)), columns=[*"abcd"])
STEPS = np.arange(N)[:, None]
WAVES = NOISE + 2 * np.sin(STEPS * np.pi / 6 + np.arange(4))
DAYS, MONTHS = (pd.date_range("2001", periods=N, freq=own) for own in ("D", "MS"))
CASES = {
    "walks": (NOISE.cumsum().assign(t=DAYS), 1, []),
    "momentum": (NOISE.apply(lambda x: lfilter([1], [1, -1.8, 0.8], x)).assign(t=DAYS), 2, []),
    "weekends": ((NOISE + 2 * (STEPS % 7 > 4)).assign(t=DAYS), 1, ["weekday"]),
    "months": (WAVES.assign(t=MONTHS), 1, ["month cosine", "month sine"]),
    "counted months": (WAVES.assign(t=range(N)), 1, ["mod 12 cosine", "mod 12 sine"]),
}


@pytest.mark.parametrize("case", CASES)
def test_independent_series_get_the_lags_and_seasons_that_keep_them_apart(case):
    frame, lags, seasons = CASES[case]
    graph = permbn.learn(frame, permbn.Posterior(effort=0.25), time="t")
    rows = Rows.of(graph.settings)
    assert (rows.lags, [*rows.seasons]) == (lags, seasons)
    # The documented rate is about one false edge among six columns.
    assert sum(a[0] != b[0] and "t" not in (a[0], b[0]) for a, b in graph.skeleton) <= 1
    # Other rows are prepared in the same way, whatever they would choose.
    assert {*rows.prepare(NOISE.assign(t=frame["t"]))[0][0]} == {*graph.nodes}


def test_each_of_a_few_units_loses_its_own_seasons():
    places = [WAVES[:240], NOISE[240:] + 2 * (WAVES - NOISE)[240:]]
    frame = pd.concat(own.assign(t=MONTHS[:240], who=k) for k, own in enumerate(places))
    assert not permbn.posterior(frame, time="t", unit="who", lags=1).skeleton


def test_a_truth_need_not_name_the_nodes_that_were_added(tmp_path):
    data, truth = tmp_path / "data.csv", tmp_path / "truth.csv"
    CASES["momentum"][0][["a", "b", "t"]].to_csv(data, index=False)
    truth.write_text("from,to\na[t-1],a\nb[t-1],b\na[t-1],b\n")
    words = ["learn", str(data), "--time", "t", "--truth", str(truth), "--json"]
    graph = json.loads(CliRunner().invoke(main, words).stdout)
    assert (graph["comparison"]["extra"], graph["comparison"]["missing"]) == (0, 1)
