import math
from dataclasses import dataclass

import numpy as np
import pytest

from permbn.independence import check as checking
from permbn.independence.base import CIResult, CountTest
from permbn.independence.builtin import Adjustable, Permutation
from permbn.independence.catalogue import TESTS
from permbn.independence.check import check_test

UNSEEDED = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def one_size(monkeypatch):
    """The table of calibration takes most of the time."""
    monkeypatch.setattr(checking, "_ROWS", (100,))


@dataclass
class Flawed(CountTest):
    """A sound test whose p-value is then spoilt."""

    spoil: object

    def test_counts(self, tables, levels, alpha, rng):
        p_value = TESTS["AXh"].test_counts(tables, levels, alpha, rng).p_value
        return CIResult.from_p(self.spoil(p_value, tables), alpha)


@pytest.mark.parametrize(
    "test", ["PGM", "FisherZ", Permutation(permutations=99), Adjustable(permutations=200)], ids=str
)
def test_sound_tests_pass(test):
    report = check_test(test, trials=40)
    assert report, report


@pytest.mark.parametrize(
    ("check", "spoil"),
    [
        ("valid results", lambda p, tables: 2 * p),
        ("valid results", lambda p, tables: math.nan),
        ("symmetric", lambda p, tables: p ** (tables.shape[1] / tables.shape[2])),
        ("repeatable", lambda p, tables: p * (1 - UNSEEDED.random() / 1000)),
        ("degenerate tables", lambda p, tables: p + 0 // (tables.shape[1] - 1)),
        ("degenerate tables", lambda p, tables: p % 1),
        ("holds its level", lambda p, tables: p / 10),
        ("finds dependence", lambda p, tables: 1 - p),
    ],
)
def test_each_flaw_fails_its_check(check, spoil):
    report = check_test(Flawed(spoil), trials=40)
    assert not report.passed
    assert f"FAIL  {check}: " in str(report)


def test_calibration_shows_the_asymptotic_tests_failing_in_sparse_tables(monkeypatch):
    monkeypatch.setattr(checking, "_SHAPES", [(4, 4, 5)])

    def verdicts(test):
        return check_test(test, trials=200).calibration.set_index(["shape", "rows"])["verdict"]

    assert verdicts("AG")["4x4x32", 100] == "conservative"
    assert verdicts("AGh")["4x4x32", 100] == "liberal"
    assert verdicts("PGM")["4x4x32", 100] == "calibrated"
