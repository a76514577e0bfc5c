import numpy as np
import pytest
from scipy import stats
from twins import exact_null, frame_of, statistic_of, tables_with

import permbn
from permbn.independence.builtin import null_statistics


def run(test, tables):
    levels = permbn.Levels(*np.shape(tables)[1:], strata=len(tables), df=0)
    return test.test_counts(np.array(tables), levels, 0.05, np.random.default_rng(0))


def moments(tables, statistic):
    result = run(permbn.Moments(statistic=statistic), tables)
    return result.df / result.scale, 2 * result.df / result.scale**2


def enumerated(rows, columns, statistic):
    values, probabilities = exact_null(rows, columns, statistic)
    mean = values @ probabilities
    return mean, (values - mean) ** 2 @ probabilities


SMALL = [
    ((1, 2), (1, 2)),
    ((2, 2), (2, 2)),
    ((3, 4, 5), (2, 4, 6)),
    ((1, 1, 9), (1, 3, 3, 4)),
    ((2, 2, 3, 3), (1, 2, 3, 4)),
    ((12, 13), (12, 13)),
    ((3, 400), (2, 6, 395)),
]


@pytest.mark.parametrize("statistic", ["g", "pearson"])
@pytest.mark.parametrize("margins", SMALL)
def test_moments_equal_enumeration(margins, statistic):
    table, expected = next(tables_with(*margins)), enumerated(*margins, statistic)
    assert moments([table], statistic) == pytest.approx(expected, rel=1e-9)
    assert run(permbn.ExactMean(statistic=statistic), [table]).df == pytest.approx(expected[0])


@pytest.mark.parametrize(
    "margins",
    [((13, 13), (13, 13)), ((20, 20), (20, 20)), ((30, 170), (60, 140)), ((20, 40), (14, 20, 26))],
)
def test_variance_past_the_last_degree_is_within_its_stated_error(margins):
    table = next(tables_with(*margins))
    assert moments([table], "g") == pytest.approx(enumerated(*margins, "g"), rel=1e-4)


def test_strata_add_and_the_statistic_meets_a_scaled_chi_square():
    tables = [[[9, 4, 1], [3, 8, 5]], [[2, 0, 3], [1, 4, 1]], [[1, 0, 0], [0, 1, 0]]]
    mean, variance = np.sum(
        [enumerated(np.sum(t, 1).tolist(), np.sum(t, 0).tolist(), "g") for t in tables], axis=0
    )
    g = sum(statistic_of(table, "g") for table in tables)
    result = permbn.ci_test(frame_of(tables), "x", "y", given="z")
    assert (result.statistic, result.scale) == pytest.approx((g, 2 * mean / variance))
    assert result.p_value == pytest.approx(stats.chi2.sf(g * result.scale, 2 * mean**2 / variance))
    assert result.permutations == 0


@pytest.mark.parametrize("statistic", ["g", "pearson"])
@pytest.mark.parametrize("n", [24, 60, 700, 20_000, 1_000_000])
def test_moments_match_a_long_simulation_on_skewed_tables(n, statistic):
    shares = np.outer([0.8, 0.17, 0.029, 0.001], [0.5, 0.45, 0.05])
    tables = np.random.default_rng(n).multinomial(n, shares.ravel(), 2).reshape(2, 4, 3)
    draws = null_statistics(tables, statistic=statistic, permutations=40_000)
    mean, variance = moments(tables, statistic)
    squares = (draws - draws.mean()) ** 2
    assert abs(draws.mean() - mean) < 4.5 * stats.sem(draws)
    assert abs(squares.mean() - variance) < 4.5 * stats.sem(squares)


def test_a_million_rows_reach_the_chi_square_limit():
    """Williams' correction to the mean is of order 1/n, and the next term of order 1/n^2."""
    table = np.outer([200, 300, 500], [100, 400, 500])
    rows, columns = (1e6 * (1 / table.sum(axis)).sum() - 1 for axis in (1, 0))
    factor = 1 + rows * columns / (6e6 * 4)
    assert moments([table], "g") == pytest.approx((4 * factor, 8 * factor**2), rel=1e-7)


def test_p_is_never_below_the_chance_of_the_observed_tables():
    """Two rare values meet once, beside a stratum with no spread and one with a single row."""
    tables = [[[1, 0], [0, 99]], [[1, 0], [0, 1]], [[3, 4], [0, 0]]]
    assert run(permbn.Moments(), tables).p_value == pytest.approx(1 / 100)
    assert run(permbn.Moments(floor=False), tables).p_value < 1 / 100
