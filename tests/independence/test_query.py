from functools import cache

import numpy as np
import pandas as pd
import pytest
from twins import LABELS, reference

import permbn
from permbn.data.dataset import Dataset
from permbn.independence.catalogue import TESTS

ALARM = reference("alarm_500.csv")
SHUFFLED = (
    ALARM.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0).astype("category")
)
QUERY = {"x": "HRBP", "y": "CO", "given": ["HR", "BP"]}


@cache
def noise(columns, levels):
    values = np.random.default_rng(0).integers(levels, size=(500, columns))
    return Dataset.from_frame(pd.DataFrame(values))


class ThroughPython(permbn.CountTest):
    def __init__(self, test):
        self.test, self.gives_p_value = test, test.gives_p_value

    def test_counts(self, tables, levels, alpha, rng):
        return self.test.test_counts(tables, levels, alpha, rng)


@pytest.mark.parametrize("label", LABELS)
class TestEveryTest:
    def test_order_of_rows_columns_and_pair_is_irrelevant(self, label):
        rng = np.random.default_rng(0)
        for size in (0, 1, 3, 9):
            x, y, *given = rng.choice(ALARM.columns, 2 + size, replace=False)
            assert permbn.ci_test(ALARM, x, y, given=given, test=label) == permbn.ci_test(
                SHUFFLED, y, x, given=given[::-1], test=label
            )

    def test_python_path_equals_compiled_path(self, label):
        for data in (ALARM, [ALARM[:200], ALARM[200:]]):
            slow = permbn.ci_test(data, **QUERY, test=ThroughPython(TESTS[label]), seed=3)
            assert slow == permbn.ci_test(data, **QUERY, test=label, seed=3)

    def test_a_constant_is_independent(self, label):
        frame = pd.DataFrame({"x": list("aaaa"), "y": list("abab")})
        result = permbn.ci_test(frame, "x", "y", test=label)
        assert result.independent and result.undecidable
        assert result.p_value == (1 if TESTS[label].gives_p_value else None)

    def test_a_copy_of_a_given_variable_leaves_the_statistic(self, label):
        frame = ALARM.assign(copy=ALARM.HR)
        once = permbn.ci_test(frame, "CO", "BP", given=["HR"], test=label)
        twice = permbn.ci_test(frame, "CO", "BP", given=["HR", "copy"], test=label)
        assert once.statistic == twice.statistic

    @pytest.mark.parametrize(("given", "levels"), [(7, 20), (70, 2), (1100, 2)])
    def test_vast_tables_need_no_memory(self, label, given, levels):
        result = permbn.ci_test(
            noise(given + 2, levels), 0, 1, given=range(2, given + 2), test=label
        )
        assert result.independent and result.n == 500

    def test_missing_cells_are_dropped_per_test(self, label):
        frame = ALARM.copy()
        frame.loc[:9, "CO"] = frame.loc[5:19, "BP"] = frame.loc[100:, "PAP"] = None
        result = permbn.ci_test(frame, **QUERY, test=label)
        assert result == permbn.ci_test(ALARM[20:], **QUERY, test=label)
        assert result.n == 480


@pytest.mark.parametrize("label", ["PGB", "PGF", "PGE", "PGM", "PXF", "PXM"])
def test_a_null_without_spread_gives_one(label):
    frame = pd.DataFrame({"x": list("abab"), "y": list("abba"), "z": list("aabb")})
    result = permbn.ci_test(frame, "x", "y", given="z", test=label)
    assert result.statistic > 0 and result.p_value == 1 and result.undecidable


def test_declared_levels_are_the_domain():
    frame = pd.DataFrame({"x": pd.Categorical(list("aabb"), list("abc")), "y": [0, 1, 0, 1]})
    assert [permbn.ci_test(frame, "x", "y", test=test).df for test in ("AG", "AGh")] == [2, 1]


def test_log_p_survives_underflow():
    frame = pd.DataFrame({"x": [0, 1] * 5000, "y": [0, 1] * 5000})
    result = permbn.ci_test(frame, "x", "y")
    assert result.p_value == 0 and -7000 < result.log_p < -6900


def test_no_complete_row_is_undecidable():
    frame = pd.DataFrame({"x": ["a", "b", None, None], "y": [None, None, "a", "b"]})
    result = permbn.ci_test(frame, "x", "y")
    assert (result.n, result.p_value, result.undecidable) == (0, 1, True)


@pytest.mark.parametrize(
    "values",
    [np.linspace(0, 1, 500), np.arange(500), [f"id{k}" for k in range(500)], np.arange(500) % 70],
)
def test_measurements_and_identifiers_are_named(values):
    frame = ALARM.assign(odd=values)
    with pytest.raises(permbn.InputError, match=r"'odd'.*kinds=\{'odd': 'labels'\}"):
        permbn.ci_test(frame, "odd", "CO", test="PGM")
    assert permbn.ci_test(frame, "HR", "CO").n == 500
    assert permbn.ci_test(frame.astype("category"), "odd", "CO").n == 500


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "hrbp"}, "Did you mean 'HRBP'"),
        ({"y": "HR"}, "twice"),
        ({"test": "PGZ"}, "Choose from: auto, AG"),
        ({"test": permbn.Fitted}, "instance"),
        ({"alpha": 1}, "alpha"),
        ({"seed": -1}, "seed"),
        ({"combine": "pool"}, "fisher, stratified"),
        ({"data": ALARM[:0]}, "no rows"),
        ({"data": ALARM.to_numpy()}, "DataFrame"),
        ({"data": []}, "empty"),
        ({"data": pd.concat([ALARM, ALARM.HR], axis=1)}, "More than one column"),
        ({"test": "FisherZ"}, "must hold numbers"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(permbn.InputError, match=message):
        permbn.ci_test(**{"data": ALARM, **QUERY, **options})
