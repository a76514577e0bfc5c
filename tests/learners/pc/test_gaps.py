import numpy as np
import pandas as pd
import pytest

import permbn
from permbn.learners.learning import GraphWarning
from permbn.learners.pc.gaps import _p_value

A, B, C, D = np.random.default_rng(0).normal(size=(4, 1000))


def table(b, blank=None):
    y = A + b + C / 2
    return pd.DataFrame(
        {"a": np.where(y > 0 if blank is None else blank, np.nan, A), "b": b, "y": y}
    )


def test_an_edge_that_selection_made_is_removed():
    assert not permbn.ci_test(table(B), "a", "b").independent
    graph = permbn.pc(table(B))
    assert graph.directed == {("a", "y"), ("b", "y")} and not graph.undirected
    assert graph.separating_sets["a", "b"] == ()


@pytest.mark.parametrize(
    "frame",
    [table(B + 2 * A), table(B / 2 + A**2 - 1), table(B).clip(-1, 1).round()],
    ids=["true", "true and curved", "labels"],
)
def test_an_edge_that_it_may_have_made_is_not_sure(frame):
    with pytest.warns(GraphWarning, match="dropping rows.*a and b"):
        graph = permbn.pc(frame)
    assert graph.gap_biased == {("a", "b")} and graph.p_values["a", "b"] is None
    assert ("a", "b") not in graph.adjusted_p_values


def test_gaps_at_random_change_nothing():
    graph = permbn.pc(table(B + A, blank=D > 0))
    assert graph.p_values["a", "b"] < 0.01 and not graph.gap_biased


def test_the_corrected_test_holds_its_level():
    rng, trials, rejected = np.random.default_rng(1), 200, 0
    for a, b, c in rng.normal(size=(trials, 3, 300)):
        y = a + b + c / 2
        rejected += _p_value(np.array([np.where(y > 0, np.nan, a), b, y]), 2, rng) <= 0.1
    assert abs(rejected / trials - 0.1) < 3 * (0.1 * 0.9 / trials) ** 0.5
