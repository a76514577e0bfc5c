import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from permbn.nodes.likelihoods.regression import WIDTHS, Layout, regress

TERMS, SIZES = np.array([4, 0, 2, 3]), np.array([1, 0.1, 1, 1])


def table(rows):
    """The last row repeats the first, so two of the terms are collinear."""
    values = np.random.default_rng(0).normal(size=(4, rows))
    values[3] += values[0]
    return values[[0, 1, 2, 3, 0]]


def multivariate_t(values):
    """By width, the log density of the last variable given the others."""
    kernel, unit = values[:-1].T @ values[:-1], np.eye(values.shape[1])
    shapes = [(unit + g * kernel) / (1 + g) for g in WIDTHS]
    return [stats.multivariate_t(shape=shape, df=2).logpdf(values[-1]) for shape in shapes]


@pytest.mark.parametrize(
    ("rows", "starts"), [(2, [0, 2]), (40, [0, 40]), (40, [0, 25]), (40, [0, 17, 18, 40])]
)
def test_the_evidence_is_a_product_of_multivariate_ts_and_the_lines_are_ridges(rows, starts):
    values, order = table(rows), np.random.default_rng(1).permutation(rows)[: starts[-1]]
    layout = Layout(TERMS, SIZES, order.astype(np.int32), np.int32(starts))
    lines = regress(values, values @ values.T, layout)
    strata = np.split((values[TERMS] * SIZES[:, None])[:, order], starts[1:-1], axis=1)
    by_width = np.sum([multivariate_t(own) for own in strata], axis=0)
    assert lines.evidence == pytest.approx(logsumexp(by_width) - np.log(len(WIDTHS)), rel=1e-6)
    assert lines.width == WIDTHS[by_width.argmax()]
    for own, weights in zip(strata, lines.weights, strict=True):
        system = own[:-1] @ own[:-1].T + np.eye(3) / lines.width
        np.testing.assert_allclose(system @ weights, own[:-1] @ own[-1], atol=1e-6)
