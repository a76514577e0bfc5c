from itertools import product

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from permbn.studies.independence.rates import auc_per_draw, swap_terms


def test_the_auc_counts_ties_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    null = rng.random(300) < 0.4
    scores = rng.integers(6, size=300) + null.astype(float)
    values = auc_per_draw(scores, null, rng.integers(7, size=300))
    assert values.mean() == pytest.approx(roc_auc_score(null, scores))


def test_the_error_over_draws_is_the_jackknifes():
    rng = np.random.default_rng(1)
    draws, null = np.repeat(np.arange(30), 40), np.tile([True, False], 600)
    scores = rng.normal(size=1200) + null * rng.uniform(0, 2, 30)[draws]
    left_out = [roc_auc_score(null[draws != d], scores[draws != d]) for d in range(30)]
    jackknife = np.sqrt(29 * np.var(left_out))
    ours = auc_per_draw(scores, null, draws).std(ddof=1) / np.sqrt(30)
    # The two differ by terms of relative order 1 / draws.
    assert ours == pytest.approx(jackknife, rel=2 / 30)


def test_signed_terms_give_the_auc_difference_after_every_swap():
    first, second = np.random.default_rng(2).integers(4, size=(2, 6)).astype(float)
    null = np.array([True, True, False, False, False, False])
    terms = swap_terms(first, second, null)
    for kept in map(np.array, product([True, False], repeat=6)):
        a, b = np.where(kept, first, second), np.where(kept, second, first)
        expected = roc_auc_score(null, a) - roc_auc_score(null, b)
        assert np.where(kept, terms, -terms).sum() == pytest.approx(expected)
