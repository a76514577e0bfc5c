from collections import Counter
from math import log2

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from permbn.data.discretise import MDLDiscretizer
from permbn.numerics.bins import bin_names


@parametrize_with_checks([MDLDiscretizer()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def entropy(y):
    return -sum(count / len(y) * log2(count / len(y)) for count in Counter(y).values())


def plain_cuts(x, y):
    values = np.unique(x)
    remaining = {
        cut: sum(side.mean() * entropy(y[side]) for side in (x <= cut, x > cut))
        for cut in (values[1:] + values[:-1]) / 2
    }
    if not remaining:
        return []
    cut = min(remaining, key=remaining.get)
    low = x <= cut
    whole, left, right = (len(set(part)) * entropy(part) for part in (y, y[low], y[~low]))
    delta = log2(3 ** len(set(y)) - 2) - (whole - left - right)
    if entropy(y) - remaining[cut] <= (log2(len(y) - 1) + delta) / len(y):
        return []
    return [*plain_cuts(x[low], y[low]), cut, *plain_cuts(x[~low], y[~low])]


@pytest.mark.parametrize("seed", range(4))
def test_cut_points_follow_the_definition(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(4, size=200)
    X = (y[:, None] * [0, 0.4, 1, 3] + rng.normal(size=(200, 4))).round(1)
    found = MDLDiscretizer().fit(X, y).cut_points_
    assert len(found[0]) == 0 < len(found[3])
    for column, cuts in zip(X.T, found, strict=True):
        assert cuts.tolist() == pytest.approx(plain_cuts(column, y))


def test_missing_values_stay_missing_and_a_cut_belongs_to_the_lower_bin():
    X = pd.DataFrame({"size": [*range(20), np.nan], "empty": np.nan})
    model = MDLDiscretizer().set_output(transform="pandas").fit(X, ["s"] * 10 + ["l"] * 11)
    bins = model.transform(pd.DataFrame({"size": [-5, 9.5, 9.6, np.nan], "empty": 1}))
    np.testing.assert_array_equal(bins["size"], [0, 0, 1, np.nan])
    assert bins["empty"].tolist() == [0] * 4


def test_bins_between_close_cuts_have_names_of_their_own():
    assert len(set(bin_names([1.0, 1 + 1e-14, 1 + 2e-14]))) == 4


def test_neighbouring_floats_are_told_apart():
    X, y = [[1 + 2**-52], [1 + 2**-51]] * 10, [0, 1] * 10
    assert MDLDiscretizer().fit_transform(X, y).ravel().tolist() == y
