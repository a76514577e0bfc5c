"""Agreement with R bnlearn and the independent cross-check, on 153 queries."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from twins import REFERENCE, reference

import permbn
from permbn.data.dataset import Dataset

ROWS = pd.read_csv(REFERENCE / "ci_reference.csv").merge(pd.read_csv(REFERENCE / "crosscheck.csv"))
ROWS["z"] = ROWS.z.fillna("").str.split()
# Over a few hundred comparisons, 4.5 standard errors are passed by chance once in 500 runs.
SIGMAS = 4.5


@cache
def encoded(file):
    return Dataset.from_frame(reference(file))


@cache
def run(test):
    results = [
        permbn.ci_test(encoded(row.file), row.x, row.y, given=row.z, test=test)
        for row in ROWS.itertuples()
    ]
    return pd.DataFrame(results)


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(("label", "statistic", "p"), [("AG", "g", "p_mi"), ("AX", "x2", "p_x2")])
def test_nominal_tests_equal_bnlearn(label, statistic, p):
    ours = run(label)
    assert len(ours) == 153
    assert_close(ours.statistic, ROWS[statistic])
    assert (ours.df == ROWS.df).all() and (ours.n == ROWS.n).all()
    np.testing.assert_allclose(ours.p_value, ROWS[p], rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize(("label", "p"), [("AGh", "p_mi_adf"), ("AXh", "p_x2_adf")])
def test_adjusted_tests_equal_bnlearn_where_its_power_rule_is_off(label, p):
    ours, plain = run(label), ROWS.adf_power_rule == 0
    assert (ours.df == ROWS.adf).all()
    np.testing.assert_allclose(ours.p_value[plain], ROWS[p][plain], rtol=1e-9, atol=1e-300)


def test_adjusted_g_equals_causal_learn():
    assert_close(run("AGh").p_value, ROWS.p_g_adf_no_power_rule)


@pytest.mark.parametrize(("statistic", "column"), [("g", "p_mc_mi"), ("pearson", "p_mc_x2")])
def test_monte_carlo_p_is_within_sampling_error(statistic, column):
    draws = 10_000
    ours = run(permbn.Permutation(statistic=statistic, permutations=draws, add_one=False)).p_value
    pooled = (ours * draws + ROWS[column] * 100_000) / (draws + 100_000)
    error = np.sqrt(pooled * (1 - pooled) * (1 / draws + 1 / 100_000))
    assert (abs(ours - ROWS[column]) <= SIGMAS * error).all()


def test_fitted_df_is_within_sampling_error_of_the_exact_mean():
    ours = run(permbn.Fitted(permutations=10_000))
    assert (abs(ours.df - ROWS.exact_mean_g) <= SIGMAS * ROWS.sd_g / 100 + 1e-9).all()


def test_exact_mean():
    assert_close(run("PGE").df, ROWS.exact_mean_g)


def test_variance_is_within_sampling_error_of_the_simulated_one():
    from scipy.stats import kurtosis

    from permbn.independence.base import tabulate
    from permbn.independence.builtin import null_statistics

    for row, ours in zip(ROWS.itertuples(), run("PGM").itertuples(), strict=True):
        if ours.undecidable:
            assert row.sd_g < 1e-6
            continue
        query = [row.x, row.y, *row.z]
        tables, _ = tabulate([encoded(row.file)], query)
        error = np.sqrt((kurtosis(null_statistics(tables)) + 2) / 100_000)
        variance = 2 * ours.df / ours.scale**2
        assert abs(row.sd_g**2 / variance - 1) <= SIGMAS * error + 1e-4
