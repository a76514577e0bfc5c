import numpy as np
import pandas as pd
import pytest
from scipy import stats

from permbn.studies.reporting.estimates import (
    Estimate,
    binomial,
    complete,
    sign_flips,
    upper_p,
)


def test_the_interval_is_students():
    values = [3.0, 1.0, 4.0, 1.0, 5.0]
    estimate = Estimate.of(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))
    assert Estimate.of([2.0]).describe() == "2.0"


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_the_binomial_interval_is_exact(hits):
    expected = stats.binomtest(hits, 40).proportion_ci(0.9)
    found = binomial(pd.Series([hits]), pd.Series([40]), 0.9)
    assert (found["low"][0], found["high"][0]) == pytest.approx(tuple(expected))


def test_sign_flips_agree_with_the_enumerated_test():
    terms = np.array([0.3, -0.1, 0.2, 0.1, 0.0, -0.3, 0.4, 0.2, 0.1])
    exact = stats.permutation_test(
        [terms], np.sum, permutation_type="samples", alternative="greater"
    ).pvalue
    rounds = 40_000
    ours = upper_p(sign_flips(terms, rounds, seed=0), terms.sum())
    assert ours == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / rounds))


def test_a_unit_with_a_failed_task_is_dropped():
    rows = pd.DataFrame({"repeat": [0, 0, 1], "network": ["a", "b", "a"]})
    assert complete(rows, ["repeat"], ["network"])["repeat"].tolist() == [0, 0]
