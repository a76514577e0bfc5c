import numpy as np
import pytest
from posterior_twin import laplace_evidence
from scipy import stats
from scipy.special import logsumexp

from permbn.nodes.features import Features
from permbn.nodes.forms import label_forms
from permbn.nodes.likelihoods.logistic import HOPELESS, SIDEWAYS, WIDTHS
from permbn.nodes.terms import contrasts


@pytest.mark.parametrize(
    ("rows", "levels", "numbers", "labelled", "strength", "tails"),
    [
        (3, 2, 0, 0, 1, 30),
        (7, 3, 3, 1, 1, 30),  # More weights than rows.
        (603, 4, 2, 1, 0.5, 30),
        (21_000, 3, 2, 0, 0.5, 30),  # The fit starts on some of the rows.
        (17_000, 3, 1, 1, 30, 1),  # Some rows give a poor Hessian, as outliers carry it.
        (603, 4, 0, 3, 0.5, 30),  # The rows of a stratum are merged.
        (300, 2, 3, 0, 1000, 30),  # The terms separate the levels.
        (200, 8, 1, 0, 30, 1),  # Outliers make a whole Newton step overshoot.
    ],
)
@pytest.mark.parametrize("ordered", [False, True])
def test_the_kernel_equals_its_twin(rows, levels, numbers, labelled, strength, tails, ordered):
    """An ordered label is also set by an experiment in some rows."""
    rng = np.random.default_rng(0)
    x = np.vstack([rng.standard_t(tails, (numbers, rows)), rng.integers(4, size=(labelled, rows))])
    odds = strength * rng.normal(size=(levels, len(x))) @ x + rng.gumbel(size=(levels, rows))
    codes = np.vstack([x.clip(0, 3), odds.argmax(axis=0)]).astype(np.int16)
    codes[-1, :levels], child, kept = range(levels), len(x), np.arange(rows) % 5 >= ordered
    features = Features(
        codes,
        dict(enumerate(x[:numbers])),
        range(numbers, len(codes) * ordered),
        (),
        {child: ~kept},
    )
    forms = label_forms(features, child, range(child))
    assert len(forms) == 1 + bool(numbers or (labelled and ordered))
    for form in forms:
        terms = features.layout.matrix[features.design(range(child), 1, form.curved), :rows]
        basis, scales = contrasts(levels, ordered), np.ones((levels - 1, len(terms)))
        scales[1:] = SIDEWAYS if ordered and not form.curved else 1
        scales[:, 0], start = 2, basis.T @ form.weights
        # From the kernel's mode, the twin stops at once if that is one.
        own = terms[:, kept], codes[-1, kept], basis, scales, WIDTHS, (start / scales).ravel()
        expected = logsumexp(laplace_evidence(*own)) - np.log(len(WIDTHS))
        if expected > forms[0].evidence - HOPELESS:
            assert form.evidence == pytest.approx(expected, abs=1e-6)
        else:
            assert form.evidence < forms[0].evidence - HOPELESS + 1


@pytest.mark.parametrize("first", [0, 512, 12 * 512, 50_000, 99_000])
def test_a_curve_that_only_a_few_adjacent_rows_show_is_found(first):
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000) * (np.arange(100_000) < 512)
    y = 0.5 * x + 0.9 * abs(x) + rng.logistic(size=len(x)) > 1
    leads = []
    for order in np.roll(np.arange(len(x)), first), rng.permutation(len(x)):
        straight, curved = label_forms(
            Features(np.int16([y, y])[:, order], {0: x[order]}, ()), 1, [0]
        )
        leads.append(curved.evidence - straight.evidence)
    # Each of the four fits stops within a tenth of a nat.
    assert leads[0] == pytest.approx(leads[1], abs=0.4) and leads[0] > HOPELESS


def test_a_labels_evidence_is_near_the_integral():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    labels = (np.outer(x, [-1, 0, 0.7]) + rng.gumbel(size=(200, 3))).argmax(axis=1)
    features = Features(np.int16([labels, labels]), {0: x}, ())
    terms = features.layout.matrix[features.design([0], 1, False)]
    basis, scales = contrasts(3, ordered=False), np.array([[2, 1], [2, 1]])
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
    found = label_forms(features, 1, [0])[0].evidence
    # Laplace's error is of the order of the weights over the rows.
    assert found == pytest.approx(logsumexp(expected) - np.log(len(WIDTHS)), abs=0.1)
