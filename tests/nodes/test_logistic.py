import numpy as np
import pytest
from posterior_twin import laplace_evidence
from scipy import stats
from scipy.special import logsumexp

from permbn.nodes.likelihoods.logistic import WIDTHS, Model, fit_logistic
from permbn.nodes.terms import contrasts


def model(rows, levels, count, strength, tails=30):
    rng = np.random.default_rng(0)
    terms = np.vstack([np.ones(rows), rng.standard_t(tails, (count - 1, rows))])
    odds = strength * rng.normal(size=(levels, count)) @ terms + rng.gumbel(size=(levels, rows))
    scales = rng.uniform(0.2, 2, (levels - 1, count))
    return Model(terms, odds.argmax(axis=0).astype(np.int16), contrasts(levels, False), scales)


@pytest.mark.parametrize(
    "shape",
    [
        (3, 2, 1, 1),
        (5, 3, 9, 1),  # More weights than rows.
        (203, 4, 7, 0.5),
        (300, 2, 5, 1000),  # The terms separate the levels.
        (200, 12, 2, 30, 1),  # Outliers make a whole Newton step overshoot.
    ],
)
def test_the_kernel_equals_its_twin(shape):
    own = model(*shape)
    expected = logsumexp(laplace_evidence(*own, WIDTHS)) - np.log(len(WIDTHS))
    assert fit_logistic(own)[0] == pytest.approx(expected, abs=1e-6)


def test_a_labels_evidence_is_near_the_integral():
    rng = np.random.default_rng(0)
    terms = np.array([np.ones(200), rng.normal(size=200)])
    labels = (np.outer(terms[1], [-1, 0, 0.7]) + rng.gumbel(size=(200, 3))).argmax(axis=1)
    basis, scales = contrasts(3, ordered=True), np.array([[2, 1], [2, 0.5]])
    # The grid spans every weight that the rows allow, in steps near their standard error.
    axis, wide = np.arange(-0.9, 0.9, 0.12), np.arange(-2.2, 2.2, 0.12)
    intercepts, slopes = (np.dstack(np.meshgrid(own, axis)).reshape(-1, 2) for own in (axis, wide))
    # The odds are a product of the intercepts' part and the slopes', so the grid needs few exps.
    first, second = intercepts @ basis.T, (slopes @ basis.T)[:, :, None] * terms[1]
    fits = first[:, labels].sum(axis=1) + second[:, labels, range(200)].sum(axis=1)[:, None]
    fits -= [np.log(np.exp(first) @ own).sum(axis=1) for own in np.exp(second)]
    expected = [
        logsumexp(
            fits
            + stats.norm(0, scales[:, 0] * g**0.5).logpdf(intercepts).sum(axis=1)
            + stats.norm(0, scales[:, 1] * g**0.5).logpdf(slopes).sum(axis=1)[:, None]
        )
        + 4 * np.log(0.12)
        for g in WIDTHS
    ]
    found = fit_logistic(Model(terms, labels.astype(np.int16), basis, scales))[0]
    # Laplace's error is of the order of the weights over the rows.
    assert found == pytest.approx(logsumexp(expected) - np.log(len(WIDTHS)), abs=0.1)
