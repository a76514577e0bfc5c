"""Effects with hidden nodes, against enumeration and known slopes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from permbn import Graph, InputError, Knowledge, Network, as_graph, effect, posterior, sample
from permbn.effects.effect import EffectWarning
from permbn.effects.hidden import Unidentified
from permbn.effects.plan import make_plan

pytestmark = pytest.mark.filterwarnings("ignore:Positivity")
FRONT = "y <- u -> x -> m -> y"


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    """The front door's standard error is then known to an eighth, which `covers` allows for."""
    monkeypatch.setattr("permbn.effects.front_door.RESAMPLES", 30)


def noise(count, rows=2000, seed=0):
    return np.random.default_rng(seed).normal(size=(count, rows))


def covers(table, truth, widen=2):
    """Twice the 95% interval is about four standard errors."""
    row = table.iloc[-1]
    return abs(row.difference - truth) < widen * (row.difference_high - row.difference_low) / 2


def test_the_front_door_gives_the_effect_where_a_plain_comparison_does_not():
    u, x, m, y = noise(4)
    x += u
    m += x / 2
    frame = pd.DataFrame({"x": x, "m": m, "y": y + m + m**2 / 4 + 3 * u})
    table = effect(frame, FRONT, "x", "y", [0, 1])
    assert make_plan(as_graph("x -> m -> y <-> x"), "x", "y", frame, None, 0).mediators == ["m"]
    assert covers(table, 1 / 2 + 1 / 16) and table.attrs["mediators"] == ["m"]
    assert table["difference_high"][1] - table["difference_low"][1] < 0.3
    assert not covers(effect(frame, None, "x", "y", [0, 1], adjust=[]), 1 / 2 + 1 / 16)


def test_the_front_door_among_labels_matches_the_network():
    two, chances = [["0", "1"]] * 4, lambda p: np.stack([1 - np.array(p), p], axis=-1)
    tables = [0.5, [0.2, 0.8], [0.2, 0.7], [[0.1, 0.3], [0.5, 0.95]]]
    network = Network("uxmy", two, [[], [0], [1], [0, 2]], [*map(chances, tables)])
    truth = [network.query("y", do={"x": own})["1"] for own in "01"]
    table = effect(sample(network, 4000).drop(columns="u"), network, "x", "y")
    assert covers(table, truth[1] - truth[0])
    assert (table["ci_low"][1::2] < truth).all() and (table["ci_high"][1::2] > truth).all()


def test_each_front_door_that_is_found_is_exact_in_a_linear_model():
    rng, found = np.random.default_rng(0), []
    for _ in range(160):
        slopes = np.triu(rng.uniform(0.5, 1, (7, 7)) * (rng.random((7, 7)) < 0.4), 1)
        slopes[0, [2, 6]], slopes[2, 6] = 1, 0
        arrows = [(str(a), str(b)) for a, b in np.argwhere(slopes)]
        total = np.linalg.inv(np.eye(7) - slopes)
        graph = Graph(nodes=[*"0123456"], directed=arrows)
        try:
            (own,) = make_plan(graph, "2", "6", set("123456"), None, 0).shares
        except Unidentified:
            continue
        if own.mediators:
            m, w, cov = [*map(int, own.mediators)], [*map(int, own.confounders)], total.T @ total
            first = np.linalg.solve(cov[np.ix_([2, *w], [2, *w])], cov[np.ix_([2, *w], m)])[0]
            second = np.linalg.solve(cov[np.ix_(*[[*m, 2, *w]] * 2)], cov[[*m, 2, *w], 6])
            assert first @ second[: len(m)] == pytest.approx(total[2, 6])
            found.append(bool(w))
    assert len(found) > 12 and sum(found) > 2


def test_a_double_arrow_is_no_effect_and_circles_are_refused():
    u, a, b, x, y = noise(5)
    frame = pd.DataFrame({"a": a, "b": b, "x": x + a + u, "y": y + b + u})
    assert (effect(frame, "a o-> x <-> y <-o b", "x", "y")["difference"] == 0).all()
    for arrows in ("x o-o y", "x o-> y <-o b"):
        with pytest.raises(InputError, match=r"at x o-. y, a hidden common cause"):
            effect(frame, arrows, "x", "y")


def test_a_learned_arrow_gives_an_effect_only_if_no_hidden_cause_can_accompany_it():
    a, b, x, y = noise(4)
    frame = pd.DataFrame({"a": a, "b": b, "x": x + a + b, "y": y + x + 2 * b + a})
    assert covers(effect(frame, "a o-> x <-o b o-> y; x -> y", "x", "y", [0, 1]), 1)
    with pytest.raises(Unidentified, match="at x -> y"):
        effect(frame, "x <-o b o-> y; x -> y", "x", "y")


def test_a_plain_search_with_the_signature_of_a_hidden_cause_shows_no_effect():
    u, a, b, x, y = noise(5)
    frame = pd.DataFrame({"a": a, "b": b, "x": x + a + u, "y": y + b + u})
    graph = posterior(frame, Knowledge(tiers=[["a", "b"], ["x"], ["y"]]))
    with pytest.warns(EffectWarning, match="signature of a hidden"):
        assert effect(frame, graph, "x", "y", [0, 1])["difference_low"][1] <= 0
    assert effect(frame, replace(graph, confounded=()), "x", "y")["difference_low"][2] > 0.5


def test_a_mark_that_is_in_doubt_counts_as_a_circle():
    frame = pd.DataFrame(dict(zip("xy", noise(2), strict=True)))

    def learned(arrow):
        shares = {("y", "x"): {"arrow": arrow, "circle": 1 - arrow}}
        return replace(as_graph("y o-> x"), mark_probabilities=shares)

    assert effect(frame, learned(0.95), "x", "y").attrs["no_effect"] == 1
    with pytest.raises(Unidentified, match=r"at y o-> x.*under 90% sure"):
        effect(frame, learned(0.6), "x", "y")
    with pytest.raises(Unidentified, match="at x -> y"):
        effect(frame, "mag { x -> y }", "x", "y")


@pytest.mark.parametrize("typed", ["wieght", "Weight", "weight."])
def test_a_mistyped_name_does_not_pass_for_a_hidden_node(typed):
    columns, rest = ["weight", "x", "y"], "weight -> y <- x"
    with pytest.raises(InputError, match="Spell them alike"):
        make_plan(as_graph(f"{typed} -> x; {rest}"), "x", "y", columns, None, 0)
    assert make_plan(as_graph(f"weight2 -> x; {rest}"), "x", "y", columns, None, 0).shares
