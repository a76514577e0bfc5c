"""The sort, the ranks and the splines, against NumPy's and SciPy's."""

import numpy as np
import pytest
from scipy import interpolate, stats

from permbn.numerics.ranks import midranks, normal_scores
from permbn.numerics.sorting import WHOLE, sort_by_digit
from permbn.numerics.splines import fill_spline, place_knots


@pytest.mark.parametrize(("shift", "mask", "digits"), [(0, WHOLE, 100), (2, 7, 8)])
def test_a_pass_of_the_sort_is_stable_and_drops_missing_cells(shift, mask, digits):
    rng = np.random.default_rng(0)
    keys, rows = rng.integers(-1, 100, 900), rng.permutation(900)[:700].astype(np.int32)
    out, own = np.empty_like(rows), keys[rows] >> shift & mask
    kept = sort_by_digit(keys, shift, mask, rows, np.ones(digits + 1, np.int32), out)
    assert out[:kept].tolist() == rows[own >= 0][own[own >= 0].argsort(kind="stable")].tolist()


def test_equal_values_share_a_rank_and_a_wild_one_takes_only_the_last():
    values = np.append(np.random.default_rng(0).normal(size=99).round(1), 1e20)
    expected = (stats.rankdata(values) - 0.5) / 100
    assert midranks(values) == pytest.approx(expected)
    assert stats.norm.cdf(normal_scores(values)) == pytest.approx(expected)


@pytest.mark.parametrize("count", [2, 3, 7])
def test_the_basis_spans_the_natural_splines_also_beyond_the_knots(count):
    rng = np.random.default_rng(0)
    knots, new = place_knots(rng.normal(size=200), count), np.linspace(-5, 5, 60)
    spline = interpolate.CubicSpline(knots, rng.normal(size=count), bc_type="natural")
    inside = new.clip(knots[0], knots[-1])
    curve, basis = spline(inside) + spline(inside, 1) * (new - inside), np.empty((count - 2, 60))
    fill_spline(new, knots, basis)
    design = np.vstack([np.ones(60), new, basis]).T
    assert design @ np.linalg.lstsq(design, curve, rcond=None)[0] == pytest.approx(curve)
