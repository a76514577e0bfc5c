import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from permbn.nodes import features as module
from permbn.nodes.features import Features
from permbn.nodes.forms import Regressions, one_family
from permbn.nodes.likelihoods.layout import OUTCOME
from permbn.nodes.likelihoods.regression import (
    BENT,
    CROSSED,
    FORMS,
    FREE,
    STRAIGHT,
    STRATIFIED,
    WIDTHS,
)


def table(rows, spike):
    """A number, two more of which one repeats the other, and two labels with a lone stratum."""
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, rows))
    codes = rng.integers(2, size=(5, rows)).astype(np.int16)
    codes[4, 0] = 2
    y = np.where(np.arange(rows) % 3 < spike, 0, np.exp(x / 2) + codes[3] + noise)
    return Features(codes, {0: y, 1: x, 2: x}, ())


def multivariate_t(design, outcome):
    """By width, the log density of the outcome."""
    kernel, unit = design.T @ design, np.eye(len(outcome))
    shapes = [(unit + g * kernel) / (1 + g) for g in WIDTHS]
    return [stats.multivariate_t(shape=shape, df=2).logpdf(outcome) for shape in shapes]


@pytest.mark.parametrize(("rows", "spike", "room"), [(3, 0, 1), (43, 0, 1), (43, 1, 1), (43, 1, 0)])
def test_each_forms_evidence_is_a_product_of_multivariate_ts(rows, spike, room, monkeypatch):
    monkeypatch.setattr(module, "MAX_PRODUCTS", room * module.MAX_PRODUCTS)
    features, parents = table(rows, spike), [1, 2, 3, 4]
    assert len(features.layout.grams) == 1 + spike * room
    found = Regressions(features, *one_family(0, parents))._fit(np.zeros((1, 2, FORMS)))[0]
    matrix, kept = features.layout.matrix[:, :rows], features.outcomes[0].rows
    curved = [term for parent in parents for term in features.roles[parent].curved]
    for number, evidence in enumerate(found.ravel()):
        scale, form = divmod(number, FORMS)
        given = parents[:2] if form == STRATIFIED else parents
        terms = features.design(given, scale ^ (form == CROSSED), form in (BENT, FREE))
        design = matrix[terms] * np.where(np.isin(terms, curved) & (form == BENT), 0.1, 1)[:, None]
        outcome = matrix[features.layout.targets[0, OUTCOME] + scale]
        keys = (features.codes[3] * 3 + features.codes[4]) * (form == STRATIFIED)
        strata = [kept & (keys == key) for key in set(keys[kept])]
        by_width = np.sum([multivariate_t(design[:, own], outcome[own]) for own in strata], axis=0)
        assert evidence == pytest.approx(logsumexp(by_width) - np.log(len(WIDTHS)), rel=1e-6)


def test_each_stratum_gets_its_own_line_and_residuals():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 900))
    codes = np.tile(np.int16([2, 0, 1]), (3, 300))
    features = Features(codes, {0: (codes[2] - 1) * x + noise / 3, 1: x}, ())
    form = Regressions(features, *one_family(0, [1, 2])).likeliest()
    slopes = form.weights[:, 1] * features.numbers[0].std()
    np.testing.assert_allclose(slopes, codes[2, form.strata] - 1, atol=0.08)  # Four errors.
    residuals = Regressions(features, *one_family(0, [1, 2])).residuals()
    assert np.corrcoef(residuals, noise)[0, 1] > 0.99


def test_a_family_gets_the_same_evidence_alone_and_in_a_batch():
    features, parents = table(43, 1), np.int16([[1, 3, 4], [5, 5, 5], [4, 5, 5], [2, 5, 5]])
    together = Regressions(features, np.zeros(4, np.int32), parents).evidence()
    for own, expected in zip(parents, together, strict=True):
        alone = Regressions(features, *one_family(0, own[own < 5])).evidence()
        np.testing.assert_array_equal(alone[0], expected)


@pytest.mark.parametrize("tails", ["skewed", "heavy"])
def test_curves_that_only_follow_outliers_do_not_hide_the_straight_form(tails):
    """They lead under normal noise, but the straight form gains more from its own."""
    rng, misled = np.random.default_rng(0), 0
    for _ in range(20):
        a, b = (
            rng.lognormal(0, 1.3, (2, 1000))
            if tails == "skewed"
            else rng.standard_t(1.5, (2, 1000))
        )
        features = Features(np.zeros((2, 1000), np.int16), {0: a, 1: a + b}, ())
        fits = Regressions(features, *one_family(0, [1]))
        priors = np.full((3, 1, 2, FORMS), -np.inf)
        priors[[0, 2], 0, 0, STRAIGHT] = priors[1:, 0, 0, BENT] = 0
        straight, bent, both = map(fits._fit, priors)
        misled += (
            bent[0].max() > straight[0].max() + 10 and bent.sum(0).max() < straight.sum(0).max()
        )
        assert both.sum(0).max() >= straight.sum(0).max()
    assert misled
