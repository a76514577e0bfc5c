"""The blocked kernels of regressions, against NumPy's plain algebra."""

import numpy as np
import pytest

from permbn.numerics.compiled import kernel
from permbn.numerics.ridge import combine, factorise, products, room_for
from permbn.numerics.simd import LANES, load, store

WIDTHS = np.geomspace(0.01, 100, LANES)


@kernel
def integrals(system, size, factor, first, found):
    explained, log_determinant = factorise(system, size, load(WIDTHS, 0), factor, first)
    store(found, (0, 0), explained)
    store(found, (1, 0), log_determinant)


@pytest.mark.parametrize("size", [1, 2, 5, 7])
@pytest.mark.parametrize(("start", "stop"), [(0, 8), (16, 272), (8, 600)])
def test_products_and_sums_over_any_rows(size, start, stop):
    rng = np.random.default_rng(size)
    matrix, terms = rng.normal(size=(9, 600)), rng.permutation(9).astype(np.int32)
    design, weights = matrix[terms[:size], start:stop], rng.random(600)
    found, sums = np.full((9, 12), np.nan), np.full(600, np.nan)
    products(matrix, terms, size, size, weights, start, stop, found)
    expected = design * weights[: stop - start] @ design.T
    assert np.triu(found[:size, :size]) == pytest.approx(np.triu(expected))
    combine(matrix, terms, size, weights, start, stop, sums)
    assert sums[: stop - start] == pytest.approx(weights[:size] @ design)
    assert np.isnan(sums).sum() == 600 - (stop - start)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 11])
def test_a_factor_gives_the_integral_and_serves_another_column(size):
    rng = np.random.default_rng(size)
    design, (system, factor) = rng.normal(size=(size, 20)), room_for(size)
    system[:size, :size] = square = design @ design.T
    found, unit = np.empty((2, LANES)), np.eye(size)
    for first in (0, size):
        system[:size, size] = column = rng.normal(size=size)
        integrals(system, size, factor, first, found)
        expected = [column @ np.linalg.solve(square + unit / own, column) for own in WIDTHS]
        assert found[0] == pytest.approx(expected)
        volumes = [np.linalg.slogdet(unit + own * square)[1] * (not first) for own in WIDTHS]
        assert found[1] == pytest.approx(volumes)
