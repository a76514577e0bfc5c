import numpy as np
import pytest
from scipy import stats

from permbn.nodes.features import Features
from permbn.nodes.regression import WIDTHS, normal_evidence, stratified_evidence

# Two scales, each with its own terms. The last row of the table repeats the first.
TERMS = np.array([[0, 1, 2, 3], [4, 0, 2, 1]])


def table(rows):
    values = np.random.default_rng(0).normal(size=(4, rows))
    values[3] += values[0]
    return values[[0, 1, 2, 3, 0]]


def multivariate_t(values):
    """By width, the log density of the last variable given the others."""
    kernel, unit = values[:-1].T @ values[:-1], np.eye(values.shape[1])
    shapes = [(unit + g * kernel) / (1 + g) for g in WIDTHS]
    return [stats.multivariate_t(shape=shape, df=2).logpdf(values[-1]) for shape in shapes]


@pytest.mark.parametrize("rows", [2, 40])
def test_a_numbers_evidence_is_a_multivariate_t(rows):
    values, found = table(rows), np.zeros((2, len(WIDTHS)))
    normal_evidence(values @ values.T, TERMS, rows, found)
    np.testing.assert_allclose(found, [multivariate_t(values[own]) for own in TERMS], rtol=1e-6)


def test_the_evidence_by_stratum_is_a_product_of_multivariate_ts():
    values, found = table(40), np.zeros((2, len(WIDTHS)))
    labels = np.random.default_rng(1).integers(2, size=(2, 40), dtype=np.int16)
    labels[1, 7] = 2  # A stratum of one row.
    stratified_evidence(values, TERMS, labels, np.lexsort(labels), found)
    strata = [(own == labels.T).all(axis=1) for own in np.unique(labels.T, axis=0)]
    expected = [[multivariate_t(values[own][:, rows]) for own in TERMS] for rows in strata]
    np.testing.assert_allclose(found, np.sum(expected, axis=0), rtol=1e-6)


def test_the_mapped_scale_is_a_density_of_the_number():
    values = np.sort(np.random.default_rng(0).lognormal(size=125))
    features = Features(np.zeros((1, 125), np.int16), {0: values}, ())
    plain, mapped = features.matrix[features.straight[0][:, 0]]
    slopes = np.diff(mapped) / np.diff(plain)
    knots = np.count_nonzero(abs(np.diff(slopes)) > 1e-6)
    expected = np.log([slopes[0], *slopes]).sum() - knots / 2 * np.log(125)
    assert knots == 4 and features.jacobians[0][1] == pytest.approx(expected)
    assert abs(stats.skew(mapped)) < stats.skew(plain) / 4
