"""`effect` and `Network.fit` leave out the rows in which an experiment changed a mechanism."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn import Graph, InputError, Knowledge, Network, as_graph, effect, learn
from permbn.cli.effect import command

TARGETS = {"set x": ["x"], "set m": ["m"]}
CHAIN = "x -> m -> y"


def trial(confounding=0, rows=3000):
    """Each slope is 1. A third of the rows set x, and a third m."""
    u, x, m, y = np.random.default_rng(0).normal(size=(4, rows))
    arm = np.resize(["control", *TARGETS], rows)
    x += np.where(arm == "set x", 0, confounding * u)
    m += np.where(arm == "set m", 3, x)
    return pd.DataFrame({"arm": arm, "x": x, "m": m, "y": y + m + confounding * u})


def slope(*arguments, **options):
    return effect(*arguments, "x", "y", [0, 1], **options)["difference"][1]


def test_an_effect_leaves_out_the_rows_that_set_a_mediator():
    frame, learned = trial(), replace(as_graph(CHAIN), condition="arm", targets=TARGETS)
    given = slope(frame, CHAIN, condition="arm", targets=TARGETS)
    assert given == pytest.approx(1, abs=4 * (2 / 2000) ** 0.5) and slope(frame, CHAIN) < 0.85
    assert slope(frame, learned) == given
    by_table = replace(learned, condition=None, targets={"control": (), **TARGETS})
    assert slope([frame[frame["arm"] == own] for own in by_table.targets], by_table) == given
    with pytest.warns(UserWarning, match="taken as undisturbed"):
        slope(frame.drop(columns="arm"), learned)
    with pytest.raises(InputError, match="Every condition disturbs m"):
        slope(frame[frame["arm"] == "set m"], learned)


def test_the_rows_that_set_the_cause_get_past_a_hidden_cause():
    frame = trial(confounding=1).drop(columns="m").query("arm != 'set m'")
    found = slope(frame, "y <- u -> x -> y", condition="arm", targets={"set x": "x"})
    assert found == pytest.approx(1, abs=4 * (3 / 1000) ** 0.5)


@pytest.mark.parametrize(("labels", "gaps"), [(False, 0), (False, 0.2), (True, 0.2)])
def test_a_network_is_that_of_the_undisturbed_rows(labels, gaps):
    frame = trial()
    values = (frame[[*"xmy"]] > 0).astype(int) if labels else frame[[*"xmy"]]
    frame[[*"xmy"]] = values.mask(np.random.default_rng(1).random(values.shape) < gaps)
    moved = replace(as_graph(CHAIN), condition="arm", moved={"set m": {"m": 1.0}})
    moved = replace(moved, targets=dict.fromkeys(["control", *TARGETS], ()))
    # P(m <= 0 | x <= 0) is 3/4, and the mean of m at x = 0 is 0.
    truth, error = (3 / 4, (3 / 16 / 640) ** 0.5) if labels else (0, (1 / 1280) ** 0.5)
    for network, right in [
        (Network.fit(frame, CHAIN, condition="arm", targets=TARGETS), True),
        *([] if gaps else [(Network.fit(frame, moved), True), (Network.fit(frame, CHAIN), False)]),
    ]:
        assert (abs(network.query("m", do={"x": 0}).iloc[0] - truth) < 4 * error) == right
        assert network.all_tables == labels


def test_the_names_of_the_targets_play_no_part_in_the_draws_for_gaps():
    frame = trial(rows=150)
    frame = frame.assign(m=frame["m"].mask(frame.index % 7 == 0), x=frame["x"].shift())

    def tables(x, m):
        graph = Graph(nodes=(x, m, "y"), directed=[(x, m), (m, "y")])
        own, targets = frame.rename(columns={"x": x, "m": m}), {"set x": x, "set m": m}
        return Network.fit(own, graph, bins=2, condition="arm", targets=targets).tables[1].tolist()

    with pytest.warns(UserWarning, match="cut into groups"):
        assert all(tables(x, m) == tables("x", "m") for x, m in ["ab", "dc", "ef", "hg"])


def test_a_graph_of_a_series_or_a_panel_brings_its_lags_and_units():
    rng = np.random.default_rng(0)
    shared, x, y = rng.normal(size=(3, 1000))
    for t in range(1, 1000):
        x[t] += x[t - 1] / 2 + shared[t]
        y[t] += y[t - 1] / 2 + x[t - 1] + shared[t]
    series = pd.DataFrame({"x": x, "y": y})
    graph = learn(series, lags=1)
    found = effect(series, graph, "x[t-1]", "y", [0, 1])["difference"][1]
    assert found == pytest.approx(1, abs=4 * (1 / 1000) ** 0.5)
    assert "x[t-1]" in Network.fit(series, graph.to_dag()).names

    level, (x, y) = np.repeat(rng.normal(size=200), 5), rng.normal(size=(2, 1000))
    panel = pd.DataFrame({"id": np.arange(1000) // 5, "x": x + level, "y": y + x + 4 * level})
    graph = learn(panel, knowledge=Knowledge(tiers=[["x"], ["y"]]), unit="id")
    assert slope(panel, graph) == pytest.approx(1, abs=4 * (1 / 800) ** 0.5)
    with pytest.raises(InputError, match="no place for the units"):
        Network.fit(panel, graph)


def test_an_earlier_value_acts_through_what_it_affects_at_its_own_time():
    x, m, y = np.random.default_rng(0).normal(size=(3, 1000))
    for t in range(1, 1000):
        x[t] += x[t - 1] / 2
        m[t] += m[t - 1] / 2 + x[t]
        y[t] += m[t - 1]
    series = pd.DataFrame({"x": x, "m": m, "y": y})
    graph = learn(series, lags=1)
    found = effect(series, graph, "x[t-1]", "y", [0, 1])["difference"][1]
    assert found == pytest.approx(1, abs=4 * (2 / 1000) ** 0.5)
    with pytest.raises(InputError, match="allows hidden causes"):
        effect(series, replace(graph, hidden=True), "x[t-1]", "y")


def test_a_file_is_the_condition_that_it_is_named_after(tmp_path):
    graph, files = replace(as_graph(CHAIN), targets={"control": (), **TARGETS}), []
    for name, rows in trial(rows=600).groupby("arm"):
        files.append(tmp_path / f"{name}.csv")
        rows.drop(columns="arm").to_csv(files[-1], index=False)
    graph.save(tmp_path / "graph.json")
    arguments = [*map(str, [*files, tmp_path / "graph.json"]), "x", "y"]
    assert "from 400 rows" in CliRunner().invoke(command, arguments).output
    with pytest.raises(InputError, match="Every condition disturbs m"):
        slope(tmp_path / "set m.csv", graph)
    with pytest.warns(UserWarning, match="taken as undisturbed"):
        slope([*files[:2], files[2].rename(tmp_path / "other.csv")], graph)
