import numpy as np
import pandas as pd
import pytest

import permbn
from permbn.learners.computed import find_computed
from permbn.learners.learning import GraphWarning

N = 400
RANDOM = np.random.default_rng(0)
A, B, C, D = RANDOM.normal(size=(4, N))
SUM = pd.DataFrame({"a": A, "b": B, "t": A + B, "y": A + B + C})
HEIGHT, WEIGHT = (170 + 9 * A).round(), (75 + 6 * A + 12 * B).round(1)
SCHOOL, WORK = RANDOM.integers(8, 19, N), RANDOM.integers(45, size=N)
ITEMS = {item: np.clip((3 + A + RANDOM.normal(size=N)).round(), 1, 5) for item in "abcdef"}
NOISE = pd.DataFrame(RANDOM.normal(size=(60, 200))).add_prefix("x")


def computed(columns):
    data = permbn.Dataset.from_frame(pd.DataFrame(columns), set(permbn.Kind))
    return find_computed([data], data.names, permbn.Knowledge().constraints(data.names).banned)


FORMULAS = {
    "sum": (SUM, "ab"),
    "all rounded": (SUM.round(1), "ab"),
    "single precision": ((SUM + 50).astype("float32"), "ab"),
    "gaps": (SUM.mask(RANDOM.random(SUM.shape) < 0.15), "ab"),
    "more columns than rows": (NOISE.join(SUM), "ab"),
    "pounds": ({"a": WEIGHT, "t": (WEIGHT * 2.20462).round(), "y": B + C}, "a"),
    "body mass": ({"a": HEIGHT, "b": WEIGHT, "t": (1e4 * WEIGHT / HEIGHT**2).round(1)}, "ab"),
    "product": ({"a": A, "b": B, "t": A * B}, "ab"),
    "share": ({"a": HEIGHT, "b": WEIGHT, "t": (HEIGHT / (HEIGHT + WEIGHT)).round(3)}, "ab"),
    "growth": ({"a": np.exp(A / 3), "b": np.exp(B / 3), "t": np.exp(B / 3 - A / 3) - 1}, "ab"),
    "a signed ratio": ({"a": A, "b": np.exp(B / 3), "t": np.tanh(A / np.exp(B / 3))}, "ab"),
    "its names swapped": ({"b": A, "a": np.exp(B / 3), "t": np.tanh(A / np.exp(B / 3))}, "ab"),
    "threshold": ({"a": A, "b": B, "t": A > 0}, "a"),
    "age groups": ({"a": WORK, "t": pd.cut(WORK, [-1, 9, 30, 50], labels=[*"yxz"])}, "a"),
    "square": ({"a": A, "t": A**2}, "a"),
    "logarithm": ({"a": WORK, "t": np.log1p(WORK), "y": WORK + C}, "a"),
    "items": (ITEMS | {"t": sum(ITEMS.values())}, "abcdef"),
    "age, once mistyped": ({"a": SCHOOL, "b": WORK, "t": SCHOOL + WORK + 6 + (A[0] == A)}, "ab"),
}
NO_FORMULAS = {
    "strong dependence": {"a": A, "b": B, "t": A + B + C / 100, "u": A + D / 100},
    "noise as large as a step": {"a": WORK, "t": (WORK + C).round()},
    "groups that lie apart": {"a": 10 * (A > 0) + B, "t": A > 0},
    "a noisy threshold": {"a": A, "t": A + B / 5 > 0},
    "a noisy share": {"a": HEIGHT, "b": WEIGHT, "t": HEIGHT / (HEIGHT + WEIGHT) + C / 1000},
    "doses": {"a": 5 * SCHOOL, "t": 5 * SCHOOL + C / 2},
    "mostly zeros": RANDOM.lognormal(size=(N, 10)) * (RANDOM.random((N, 10)) < 0.02),
    "a wild row": {"a": [1e20, *A[1:30]], "b": [1e20, *B[1:30]]},
    "more columns than rows": NOISE.add(A[:60], axis=0).round(1),
}


@pytest.mark.parametrize("case", FORMULAS)
def test_a_formula_is_found_with_its_sources(case):
    columns, sources = FORMULAS[case]
    assert computed(columns) == {"t": tuple(sources)}


@pytest.mark.parametrize("case", NO_FORMULAS)
def test_noise_is_no_rounding(case):
    assert computed(NO_FORMULAS[case]) == {}


@pytest.mark.parametrize(("learner", "causes"), [("pc", "ab"), (permbn.Posterior(effort=0.1), "t")])
def test_the_sources_stay_apart_and_their_effect_keeps_an_edge(learner, causes):
    with pytest.warns(GraphWarning, match="t is computed from a, b"):
        graph = permbn.learn(SUM, learner)
    assert graph.directed == {("a", "t"), ("b", "t"), *((cause, "y") for cause in causes)}
    assert graph.computed == {"t": ("a", "b")} and not graph.undirected and not graph.stranded


def test_knowledge_chooses_the_computed_column_and_is_obeyed():
    known = permbn.Knowledge(tiers=[["t", "b"], ["a", "y"]], forbidden_edges=[("a", "b")])
    with pytest.warns(GraphWarning):
        graph = permbn.pc(SUM, knowledge=known)
    assert graph.computed == {"a": ("b", "t")}
    assert ("t", "a") in graph.directed and ("a", "b") not in graph.skeleton


def test_a_column_stays_if_a_table_lacks_its_sources():
    learner = permbn.PC(max_depth=0)
    assert not permbn.learn(
        [SUM.drop(columns="y"), *(SUM[[n, "y"]] for n in "abt")], learner
    ).computed


def test_a_threshold_may_be_a_cause_but_is_no_copy_of_its_number():
    frame = pd.DataFrame({"a": A, "t": A > 0, "y": 3 * (A > 0) + 2 * A + C / 2})
    with pytest.warns(GraphWarning, match="t is computed from a"):
        graph = permbn.posterior(frame)
    assert {("a", "t"), ("t", "y")} <= graph.directed
    with pytest.raises(permbn.InputError, match="cannot tell its effect"):
        permbn.effect(frame, graph, "t", "y")
