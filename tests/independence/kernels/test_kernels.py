"""Counting, distributions and samplers, each against a plain twin."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from twins import exact_null, partitions

from permbn.data.dataset import Dataset
from permbn.independence.base import tabulate
from permbn.independence.builtin import null_statistics
from permbn.independence.kernels import samplers
from permbn.independence.kernels.distributions import (
    chi_square_log_tail,
    hypergeometric_weights,
    window_size,
)
from permbn.independence.kernels.samplers import LANES
from permbn.independence.kernels.statistics import log_tables, stratum_varies


@pytest.mark.parametrize(
    ("rows", "given"), [(5000, 0), (20_001, 2), (5000, 4), (1900, 8), (60, 1), (300, 8), (300, 9)]
)
def test_counts_equal_a_group_by(rows, given):
    """Counted by bit sets, row by row with short and long keys, and by sorting."""
    rng = np.random.default_rng(rows + given)
    names = ["x", "y", *(f"z{k}" for k in range(given))]
    frame = pd.DataFrame(rng.integers(3, size=(rows, len(names))), columns=names)
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    tables, levels = tabulate([Dataset.from_frame(frame)], names)
    complete = frame.dropna().astype(int).assign(whole=0)
    expected = [
        np.bincount(part.x * 3 + part.y, minlength=9).reshape(3, 3)
        for _, part in complete.groupby(["whole", *names[2:]])
    ]
    np.testing.assert_array_equal(tables, expected)
    assert (levels.x, levels.y, levels.strata, levels.df) == (3, 3, 3**given, 4 * 3**given)


def test_bit_sets_count_a_sparse_table_with_gaps():
    """Its empty strata and rows are passed over, and each last count is what the others leave."""
    rng = np.random.default_rng(0)
    z = rng.integers(4, size=3000)
    x = (z + rng.integers(2, size=3000)) % 4
    frame = pd.DataFrame({"x": x, "y": x * rng.integers(2, size=3000), "z": z, "w": z // 2})
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    expected = [
        np.bincount(part.x * 4 + part.y, minlength=16).reshape(4, 4)
        for _, part in frame.dropna().astype(int).groupby(["z", "w"])
    ]
    np.testing.assert_array_equal(tabulate([Dataset.from_frame(frame)], [*frame])[0], expected)


def test_the_tables_of_logs_are_exact_on_both_sides_of_stirlings_series():
    k = np.arange(20_001)
    expected = special.xlogy(k, k), special.gammaln(k + 1)
    np.testing.assert_allclose(log_tables(20_000), expected, rtol=2e-15)


def test_bit_sets_count_data_sets_that_begin_and_end_within_a_word():
    rng = np.random.default_rng(0)
    parts = [rng.integers([2, 3], size=(rows, 2)) for rows in (700, 17_000, 324)]
    datasets = [Dataset.from_frame(pd.DataFrame(part, columns=["x", "y"])) for part in parts]
    expected = [np.bincount(part @ [3, 1]).reshape(2, 3) for part in parts]
    np.testing.assert_array_equal(tabulate(datasets, ["x", "y"])[0], expected)


@pytest.mark.parametrize("df", [0.003, 0.4, 1, 2, 7.5, 288, 40_000])
def test_chi_square_tail_equals_scipy(df):
    values = stats.chi2.isf([0.999, 0.7, 0.3, 0.05, 1e-3, 1e-9, 1e-200], df)
    ours = [chi_square_log_tail(value, float(df)) for value in values]
    np.testing.assert_allclose(np.exp(ours), stats.chi2.sf(values, df), rtol=1e-9)


def test_chi_square_tail_survives_underflow():
    assert chi_square_log_tail(1e5, 2.0) == pytest.approx(-5e4)
    assert chi_square_log_tail(1e5, 1.0) == pytest.approx(np.log(2) + special.log_ndtr(-(1e5**0.5)))


@pytest.mark.parametrize(
    ("n", "a", "b"),
    [(2, 1, 1), (30, 29, 4), (900, 450, 450), (10**6, 3, 7), (10**7, 5 * 10**6, 4 * 10**6)],
)
def test_hypergeometric_weights_equal_scipy(n, a, b):
    first, weights = hypergeometric_weights(n, a, b, np.empty(window_size(n)))
    counts = np.arange(len(weights))[:: 1 + len(weights) // 10]
    expected = stats.hypergeom.pmf(first + counts, n, a, b)
    np.testing.assert_allclose(weights[counts] / weights.sum(), expected, rtol=1e-6)


SQUARE = [((3, 9), (5, 7)), ((1, 30), (4, 27)), ((40, 60), (45, 55))]
LARGER = [((3, 4, 5), (2, 4, 6)), ((1, 2, 6), (1, 1, 3, 4)), ((20, 30), (5, 15, 30))]


@pytest.mark.parametrize("statistic", ["g", "pearson"])
@pytest.mark.parametrize(
    ("sampler", "margins"),
    [("draw_two_by_two", margins) for margins in SQUARE]
    + [
        (name, m)
        for name in ("draw_by_shuffling", "draw_in_lanes", "draw_by_cells")
        for m in SQUARE + LARGER
    ],
)
def test_sampler_matches_the_enumerated_distribution(sampler, margins, statistic):
    values, probabilities = exact_null(*margins, statistic)
    rows, columns = (np.array(totals, np.int32) for totals in margins)
    n, pearson, draws = sum(margins[0]), statistic == "pearson", np.zeros(200_000)
    space = samplers.new_sampler(n, 4, pearson)
    draws += samplers.set_weights(rows, columns, n, pearson, space)
    getattr(samplers, sampler)(rows, columns, n, space, np.uint64(1), draws)
    positions = np.searchsorted(values, draws - 1e-9)
    np.testing.assert_allclose(values[positions], draws, atol=1e-9)
    observed = np.bincount(positions, minlength=len(values))
    # The Dvoretzky-Kiefer-Wolfowitz bound, at a failure chance of 1e-5.
    bound = np.sqrt(np.log(2e5) / (2 * len(draws)))
    assert abs(np.cumsum(observed / len(draws) - probabilities)).max() < bound
    low, high = stats.binom.interval(1 - 1e-7, len(draws), probabilities)
    assert ((low <= observed) & (observed <= high)).all()


def test_lanes_are_independent_of_each_other():
    """Means of blocks of independent draws have the draws' variance over the block's size."""
    draws = null_statistics(np.full((1, 3, 3), 4), permutations=LANES * 4000).reshape(-1, LANES)
    correlations = np.corrcoef(draws.T)[np.triu_indices(LANES, 1)]
    assert abs(correlations).max() < 5.5 / np.sqrt(len(draws))
    assert abs(draws.mean(axis=1).var() * LANES / draws.var() - 1) < 4.5 * np.sqrt(2 / len(draws))


@pytest.mark.parametrize("statistic", ["g", "pearson"])
@pytest.mark.parametrize("n", range(2, 7))
def test_a_null_without_spread_is_recognised_from_its_margins(n, statistic):
    for rows in partitions(n, n - 1):
        for columns in partitions(n, n - 1):
            varies = stratum_varies(np.array(rows, np.int32), np.array(columns, np.int32), n)
            assert varies == (len(exact_null(rows, columns, statistic)[0]) > 1)
