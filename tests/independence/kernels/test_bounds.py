"""The shortcuts against the full tests."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from twins import partitions, reference

import permbn
from permbn.independence.kernels import ranges, rough
from permbn.independence.kernels.moments import new_expander, null_moments
from permbn.independence.kernels.procedures import CLOSE, ROUGH
from permbn.independence.kernels.statistics import new_tally, observe
from permbn.independence.tester import Tester
from permbn.learners.pc import learner
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, load, store


def strata():
    """All margins of up to 9 rows, then random ones from even to very skewed."""
    for n in range(2, 10):
        yield from ((r, c) for r in partitions(n, n - 1) for c in partitions(n, n - 1) if r <= c)
    for n in 30, 1000, 10**7:
        yield from (((a, n - a), (b, n - b)) for a in (1, 2, 3, 15) for b in (1, 2, 23, 24, 25))
    rng = np.random.default_rng(1)
    for n in np.exp(rng.uniform(2.4, 15, 3000)).astype(int):
        shapes = zip(
            rng.choice([2, 2, 3, 5, 20], 2), rng.choice([0.03, 0.5, 3, 50], 2), strict=True
        )
        totals = [rng.multinomial(n, rng.dirichlet([evenness] * k)) for k, evenness in shapes]
        if min(map(np.count_nonzero, totals)) > 1:
            yield tuple(own[own > 0] for own in totals)


def test_the_ranges_hold_the_exact_moments_and_are_narrow():
    each = [np.int32([len(r), len(c), sum(r), *r, *c]) for r, c in strata()]
    expander, tally = new_expander(10**7, 120, True, 1024), new_tally(10**7, 120)
    pool, widths = ranges.new_pool(tally, 120), []
    # The last two need several batches, and have more cells than a batch can hold.
    for margins in *each, np.concatenate(each), np.int32([120, 120, 240, *[2] * 240]):
        mean, variance = null_moments(margins, False, expander)
        found = ranges.moment_ranges(margins, tally, pool)
        assert found.least_mean <= mean <= found.most_mean
        assert found.least_variance <= variance <= found.most_variance
        if variance > 0:
            widths.append((found.most_mean / mean, found.most_variance / variance))
    assert (np.median(widths, axis=0) < (1.01, 1.1)).all()


def test_the_rough_ranges_hold_the_exact_moments():
    expander, widths = new_expander(10**7, 120, True, 1024), []
    for k, (r, c) in enumerate(strata()):
        mean, variance = null_moments(np.int32([len(r), len(c), sum(r), *r, *c]), False, expander)
        # With an empty row and column, among strata of one row or none.
        totals = np.zeros((2, len(r) + len(c) + 2, LANES), np.float32)
        totals[k % 2, :, k % LANES] = 0, *r, *c, 0
        totals[0, [0, -1], (k + 1) % LANES] = 1
        found = rough.rough_moments(totals.reshape(-1, LANES), len(r) + 1, len(c) + 1)
        least, most, most_variance, rare = found
        assert least <= mean <= most
        assert variance <= most_variance
        assert rare or min(r) * min(c) >= rough.RARE * sum(r)
        if variance > 0:
            widths.append((mean / least, most / mean, most_variance / variance))
    assert (np.median(widths, axis=0) < (1.5, 1.2, 2.5)).all()


@pytest.mark.parametrize("n", [5, 40, 1000, 10**5, 2**24 - 1])
def test_a_glance_bounds_the_statistic_and_the_chance(n):
    rng, tally = np.random.default_rng(n), new_tally(n, 16)
    for strata, r, c in rng.integers((1, 1, 1), (20, 17, 17), (200, 3)):
        shares = rng.dirichlet([rng.choice([0.02, 1, 1e4])] * (strata * r * c))
        table = np.zeros((strata + -strata % LANES, r, c), np.int32)
        table[:strata].flat = rng.multinomial(n, shares)
        cells = np.array(
            np.column_stack([np.argwhere(table), table[table > 0]]), np.int32, order="C"
        )
        seen = observe(cells, False, tally)
        totals = np.empty((len(table) // LANES * (r + c), LANES), np.float32)
        found = rough.glance(table.ravel(), r, c, totals)
        assert (found.n, found.df) == (n, seen.adjusted_df)
        assert seen.statistic - 2 * rough.ROUNDING * n <= found.g <= seen.statistic
        above, below = (table.sum(axis=1), table.sum(axis=2)), (table, table.sum(axis=(1, 2)))
        up, down = (sum(special.gammaln(own + 1).sum() for own in two) for two in (above, below))
        assert up - down <= found.log_chance


@kernel
def poisson_bounds(means, out):
    for i in range(0, len(means), LANES):
        store(out, (0, i), rough.most_lag(1 / (1 + load(means, i))))
        store(out, (1, i), rough.most_square(load(means, i)))


def test_the_rough_bounds_on_poisson_means_hold():
    means, out = np.r_[np.linspace(0, 30, 3000), np.geomspace(30, 500, 40)], np.empty((2, 3040))
    poisson_bounds(means, out)
    g = special.xlogy(k := np.arange(1002.0), k)
    values = np.array([1 + np.log1p(k[:-2]) - np.diff(g)[:-1], np.diff(g, 2) ** 2])
    assert (np.diff(values[:, :300], 2) > 0).all()
    assert (values @ stats.poisson.pmf(k[:-2, None], means) < out).all()
    expected = np.geomspace(1e-9, 1, 10**4)
    assert (expected * (np.log(4) * expected - 1 - np.log(expected)) ** 2 < rough.MOST_EXCESS).all()


@pytest.mark.parametrize(("terms", "limit"), [*zip(ranges.TERMS, ranges.LIMITS, strict=True)][1:])
def test_the_terms_left_out_are_as_small_as_the_proof_needs(terms, limit):
    j = np.arange(300)
    weights, steps = stats.poisson.pmf(j, limit), special.xlogy(j + 1, j + 1) - special.xlogy(j, j)
    for shift, values in (1, np.log1p(j)), (1, steps), (2, 1):
        parts = weights * values
        assert parts[terms - shift :].sum() < ranges.TRUNCATION * parts.sum()


def test_the_inequalities_for_the_second_difference_hold():
    j = np.arange(3000.0)
    curve = np.diff(special.xlogy(k := np.arange(3002, dtype=float), k), 2) * (j + 1)
    assert (curve > 1 - 1e-7).all()
    assert (curve**2 < (j + 1) / (j + 2) * (1 + (1 + 31 / (j + 4)) / (j + 3))).all()


def skewed_frame(n, rng):
    """Columns of many shapes with a weak or strong common cause, and a few missing cells."""
    cause, columns = rng.normal(size=n), {}
    for k in range(12):
        shares = rng.dirichlet([rng.choice([0.2, 1, 20])] * rng.choice([2, 2, 3, 5, 9]))
        values = rng.choice([0, 0.3, 2]) * cause + rng.normal(size=n)
        columns[f"v{k}"] = np.searchsorted(shares.cumsum(), values.argsort().argsort() / n)
    frame = pd.DataFrame(columns)
    # Levels that occur once or twice, and sometimes meet.
    frame.iloc[:3] = np.where(rng.random((3, 12)) < 0.3, [[10], [11], [11]], frame.iloc[:3])
    return frame.mask(rng.random(frame.shape) < 0.02)


@pytest.mark.parametrize("test", ["PGM", "PGE", "PGF", permbn.Fitted(permutations=2)])
@pytest.mark.parametrize(
    ("n", "sets", "alpha"),
    [
        (15, 1, 0.05),
        (15, 1, 0.9),
        (100, 1, 1e-3),
        (400, 1, 0.999),
        (3000, 1, 0.05),
        (3000, 1, 1e-40),
        (60, 5, 0.05),
    ],
)
def test_bounds_hold_and_decide_as_the_full_test_does(test, n, sets, alpha):
    rng = np.random.default_rng(n)
    frames = [skewed_frame(n, rng) for _ in range(sets)]
    if sets > 1:
        del frames[0]["v0"]
    tester, bounded = Tester(frames, test=test, alpha=alpha, combine="fisher"), 0
    for width in (2, 3, 4):
        queries = rng.permuted(list(combinations(range(12), width))[:: width - 1], axis=1)
        full = tester.answer(queries)
        assert not full["slack"].any()
        close, wide = (tester.answer(queries, shortcuts=own) for own in (CLOSE, ROUGH))
        for fast in close, wide:
            for field in ("independent", "undecidable", "performed", "n", "permutations"):
                np.testing.assert_array_equal(fast[field], full[field])
            assert (full["log_p"] <= fast["log_p"]).all()
            assert (full["log_p"] >= fast["log_p"] - fast["slack"]).all()
        bounded += np.count_nonzero([close["slack"], wide["log_p"] > close["log_p"]], axis=1)
    assert bounded[0] > 0
    assert bounded[1] > 0 or (test, n) != ("PGM", 3000)


@pytest.mark.filterwarnings("ignore::permbn.learners.learning.GraphWarning")
@pytest.mark.parametrize(
    ("test", "sets", "waiting"), [("PGM", 1, 20), ("PGM", 3, 10**6), ("PGF", 3, 20)]
)
def test_pc_gives_the_same_graph_and_p_values_without_shortcuts(monkeypatch, test, sets, waiting):
    frames = [reference("alarm_500.csv")[k::sets] for k in range(sets)]
    knowledge = permbn.Knowledge(required_edges=[("CVP", "FIO2")])
    options = {"test": test, "combine": "fisher", "knowledge": knowledge, "merge_copies": False}
    monkeypatch.setattr(learner, "MOST_WAITING", waiting)
    fast, full = (permbn.pc(frames, shortcuts=flag, **options) for flag in (True, False))
    assert replace(fast, settings=full.settings) == full


@pytest.mark.filterwarnings("ignore::permbn.learners.learning.GraphWarning")
@pytest.mark.parametrize("power", [0, 20])
def test_rough_bounds_leave_each_edges_largest_p_as_it_is(power):
    frame = permbn.sample("child", 3000, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < power / 200)
    fast, full = (permbn.pc(frame, shortcuts=own, power_threshold=power) for own in (True, False))
    assert replace(fast, settings=full.settings) == full
    assert any(0 < p < 1e-100 for p in full.p_values.values())


def test_the_switch_turns_the_shortcuts_off(monkeypatch):
    slacks, record = [], learner.LargestP.record
    monkeypatch.setattr(
        learner.LargestP, "record", lambda *own: slacks.extend(own[-1]["slack"]) or record(*own)
    )
    for flag in False, True:
        permbn.pc(permbn.sample("asia", 200, seed=0), shortcuts=flag)
        assert any(slacks) == flag
