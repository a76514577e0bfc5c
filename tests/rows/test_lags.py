import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import permbn
from permbn.cli.main import main
from permbn.rows.rows import Rows

DAYS = pd.date_range("2016-12-20", periods=60)
MONTHS = pd.date_range("2015-01-01", periods=60, freq="MS")
HOURS = pd.date_range("2017-03-25", periods=60, freq="h")
FORMS = [
    *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y"),
    *("%B %d, %Y", "%A, %d %B %Y", "%m/%d/%Y %I:%M %p"),
]
TIMES = {form: DAYS.strftime(form) for form in FORMS} | {
    "dates": DAYS,
    "packed numbers": DAYS.strftime("%Y%m%d").astype(int),
    "weekdays": pd.bdate_range("2017-01-04", periods=60),
    "first of the month": MONTHS.strftime("%d/%m/%Y"),
    "months": MONTHS.strftime("%b %Y"),
    "Stata's months": MONTHS.strftime("%Ym%m"),
    "ends of months": MONTHS - pd.Timedelta(days=1),
    "quarters": pd.period_range("2000", periods=60, freq="Q").astype(str),
    "periods": pd.period_range("2000", periods=60, freq="W"),
    "weeks": pd.date_range("2015-11-02", periods=60, freq="7D").strftime("%G-W%V"),
    "summer time": HOURS.tz_localize("UTC").tz_convert("Europe/Berlin").astype(str),
    "clock": pd.date_range("2017", periods=60, freq="15min").strftime("%H:%M"),
    "jitter": np.arange(60) + np.random.default_rng(0).uniform(-0.05, 0.05, 60),
    "waves": [f"wave {k}" for k in range(60)],
    "ordered": pd.Categorical.from_codes(range(60), [*map(chr, range(400, 340, -1))], True),
}


def lagged(frame, **options):
    return Rows(**options).prepare(frame)[0][0]


def series(rows=300):
    """Three random walks, of which a moves b a step later."""
    a, b, c = np.random.default_rng(0).normal(size=(3, rows))
    a = a.cumsum()
    for t in range(1, rows):
        b[t] += 0.5 * b[t - 1] + a[t - 1]
    return pd.DataFrame({"t": range(rows), "a": a, "b": b, "c": c.cumsum()})


@pytest.mark.parametrize("form", TIMES)
def test_each_row_follows_the_one_before_it_in_time(form):
    frame = pd.DataFrame({"t": TIMES[form], "x": range(60)}).sample(frac=1, random_state=0)
    table = lagged(frame, time="t")
    assert table["x"].tolist() == [*range(1, 60)] == (table["x[t-1]"] + 1).tolist()


def test_no_lag_crosses_a_hole_or_a_unit():
    frame = pd.DataFrame({"who": [*"aaaaaabbb"], "t": [1, 2, 3, 5, 6, 7, 8, 9, 10]})
    arranged = Rows(time="t", unit="who", lags=2).arrange(frame.assign(x=frame["t"])[::-1])
    table = arranged.parts[0].frame[["x", "x[t-1]", "x[t-2]"]]
    assert table.to_numpy().tolist() == [[3, 2, 1], [7, 6, 5], [10, 9, 8]]
    assert any(sentence.startswith("6 row(s)") for sentence in arranged.remarks)


def test_conditions_are_series_of_their_own_only_if_their_times_repeat():
    frame = pd.DataFrame({"c": [*"ababab"], "x": range(6)})
    for times, earlier in (range(6), [0, 1, 2, 3, 4]), ([0, 0, 1, 1, 2, 2], [0, 2, 1, 3]):
        assert lagged(frame.assign(t=times), time="t", condition="c")["x[t-1]"].tolist() == earlier


def test_the_time_may_be_the_index_or_the_order_of_the_rows():
    frame = series(20)
    assert lagged(frame.set_index("t"), time="t")["a[t-1]"].equals(frame["a"][:-1])
    assert lagged(frame, lags=1)["a[t-1]"].equals(frame["a"][:-1])


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([1, 2, 2, 3], "repeat an earlier time in column 't', the first of them 2.*unit="),
        ([1, 2, None, 4], "no time"),
        (["2020-01-01", "2020-01-02", "soon", "2020-01-04"], "'soon', which is no time"),
        (["13/01/2020", "01/14/2020", "15/01/2020", "16/01/2020"], "in several ways"),
        (["01/02/2020", "02/02/2020", "03/02/2020", "04/02/2020"], "day or the month first"),
        ([1, 2, 40, 900], "Hardly any row follows"),
    ],
)
def test_unusable_times_are_named(times, message):
    with pytest.raises(permbn.InputError, match=message):
        lagged(pd.DataFrame({"t": times, "x": range(4)}), time="t")


@pytest.mark.parametrize("learner", ["posterior", permbn.PC(alpha=0.001)])
def test_a_series_gives_its_lagged_arrows_and_no_others(learner):
    graph = permbn.learn(series(), learner, time="t")
    arrows = {("a[t-1]", "a"), ("a[t-1]", "b"), ("b[t-1]", "b"), ("c[t-1]", "c")}
    assert {pair for pair in graph.directed if pair[0] != "t"} == arrows and not graph.undirected
    assert graph.lags["a[t-1]"] == ("a", 1)


def test_no_learner_can_point_an_arrow_back_in_time():
    class Backwards(permbn.Learner):
        def learn(self, data, knowledge, seed):
            return permbn.Graph(nodes=data.names, directed=[("x", "x[t-1]")])

    frame = pd.DataFrame({"t": range(40), "x": [*"aabb"] * 10})
    assert permbn.learn(frame, Backwards(), time="t").directed == {("x[t-1]", "x")}


def test_the_bootstrap_draws_blocks():
    seen = []

    class Looks(permbn.Learner):
        kinds, finds_stranded = frozenset(permbn.Kind), True

        def learn(self, data, knowledge, seed):
            seen.append(np.bincount((data.numbers["t"].astype(int) - 1) // 10))
            return permbn.Graph(nodes=data.names)

    permbn.bootstrap(series(101), learner=Looks(), time="t", resamples=2)
    assert all({*counts} == {0, 10} and counts.sum() == 60 for counts in seen) and len(seen) == 2


def test_the_command_stops_at_a_series_and_its_flags_go_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    series().drop(columns="t").to_csv("s.csv", index=False)

    def run(flags):
        return CliRunner().invoke(main, f"learn s.csv --learner pc {flags}")

    assert all(flag in run("").stderr for flag in ("--time", "--lags 1", "--unit", "--independent"))
    assert run("--independent").exit_code == 0
    assert "a[t-1] -> b" in run("--lags 1 --bootstrap 2").stdout
    assert "a[t-1] -> b" not in run("--lags 1 --forbid-edge a* b").stdout
