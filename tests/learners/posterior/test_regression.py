import numpy as np
import pytest
from scipy import stats
from scipy.special import log_softmax, logsumexp

from permbn.learners.posterior.features import Features, contrasts
from permbn.learners.posterior.regression import (
    LOGISTIC_WIDTHS,
    WIDTHS,
    logistic_evidence,
    normal_evidence,
)


@pytest.mark.parametrize("rows", [2, 40])
def test_a_numbers_evidence_is_a_multivariate_t(rows):
    table = np.random.default_rng(0).normal(size=(4, rows))
    table[-1] += table[0]
    design = table[:-1].T
    expected = [
        stats.multivariate_t(shape=(np.eye(rows) + g * design @ design.T) / (1 + g), df=2).logpdf(
            table[-1]
        )
        for g in WIDTHS
    ]
    np.testing.assert_allclose(normal_evidence(table @ table.T, rows), expected, rtol=1e-6)


def test_a_labels_evidence_is_near_the_integral():
    rng = np.random.default_rng(0)
    terms = np.array([np.ones(200), rng.normal(size=200)])
    labels = (np.outer(terms[1], [-1, 0, 0.7]) + rng.gumbel(size=(200, 3))).argmax(axis=1)
    basis, scales = contrasts(3, ordered=True), np.array([[2, 1], [2, 0.5]])
    # The grid spans every weight that the rows allow, in steps near their standard error.
    axes = [np.arange(-0.9, 0.9, 0.12)] * 4
    axes[1] = np.arange(-2.2, 2.2, 0.12)
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2, 2)
    parts = np.array_split(grid, 50)
    fits = np.concatenate(
        [log_softmax(basis @ part @ terms, axis=1)[:, labels, range(200)].sum(1) for part in parts]
    )
    expected = [
        logsumexp(fits + stats.norm(0, scales * g**0.5).logpdf(grid).sum(axis=(1, 2)))
        + 4 * np.log(0.12)
        for g in LOGISTIC_WIDTHS
    ]
    # Laplace's error is of the order of the weights over the rows.
    np.testing.assert_allclose(logistic_evidence(terms, labels, basis, scales), expected, atol=0.1)


def test_the_mapped_scale_is_a_density_of_the_number():
    values = np.sort(np.random.default_rng(0).lognormal(size=125))
    features = Features(np.zeros((1, 125), np.int16), {0: values}, ())
    plain, mapped = features.matrix[features.straight[0][:, 0]]
    slopes = np.diff(mapped) / np.diff(plain)
    knots = np.count_nonzero(abs(np.diff(slopes)) > 1e-6)
    expected = np.log([slopes[0], *slopes]).sum() - knots / 2 * np.log(125)
    assert knots == 4 and features.jacobians[0][1] == pytest.approx(expected)
    assert abs(stats.skew(mapped)) < stats.skew(plain) / 4
