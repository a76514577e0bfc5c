"""The baseline that is no linear model: a support vector machine with a radial (RBF) kernel."""

import time
from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.svm import SVC

from permbn.classifiers.examples import Examples
from permbn.numerics.arrays import Floats
from permbn.studies.classification.measures import Row, Scorer, measure
from permbn.studies.classification.task import VALIDATION_SHARE, Problem

RBF = "rbf"
#: The values of C, and of gamma times the inputs' total variance.
COSTS, WIDTHS = (1, 10, 100), (0.25, 0.5, 1, 2)
#: Time grows with the square of the rows, so tuning and fitting each use at most this many.
TUNING_ROWS, FITTING_ROWS = 4_000, 60_000
_BLOCK = 1_000


def fit_kernel_svm(problem: Problem, shares: Sequence[float], seed: int) -> list[Row]:
    """Choose C and gamma on a sample of the training rows, refit, and measure the result."""
    train = problem.train.without_empty_features()
    test = Examples(problem.test.features[train.features.columns], problem.test.labels)
    start = time.process_time()
    labels = make_pipeline(
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    numbers = make_pipeline(SimpleImputer(), MinMaxScaler())
    encoder = make_column_transformer((numbers, train.numeric), remainder=labels)
    X, y = encoder.fit_transform(train.features), train.labels.to_numpy()
    # Each row's place in the queue, of which any stretch is a stratified sample.
    places = np.nan_to_num(train.positions(seed) * len(y))
    sample, variance = min(TUNING_ROWS, len(y)), X.var(axis=0).sum() or 1
    kept = places < (1 - VALIDATION_SHARE) * sample
    kept[np.unique(y, return_index=True)[1]] = True  # However rare a class is.
    held = ~kept & (places < kept.sum() + sample)

    def hits(model: Any) -> int:
        model.fit(X[kept], y[kept])
        return int((model.classes_[votes(model, X[held]).argmax(axis=1)] == y[held]).sum())

    grid = product(COSTS, WIDTHS)
    models = (SVC(C=cost, gamma=width / variance, cache_size=500) for cost, width in grid)
    used = kept | (places < FITTING_ROWS)
    model = max(models, key=hits).fit(X[used], y[used])
    seconds = time.process_time() - start

    def scores(features: pd.DataFrame) -> Floats:
        return votes(model, encoder.transform(features))

    return measure(
        Scorer(list(model.classes_), scores, gives_log_probabilities=False),
        train,
        test,
        shares,
        seed,
        entries=model.support_vectors_.size + model.dual_coef_.size + model.intercept_.size,
        settings=f"C={model.C}, gamma={model.gamma:.3g}, rows={used.sum()}",
        structure_seconds=0.0,
        seconds=seconds,
    )


def votes(model: Any, X: Floats) -> Floats:
    """Each class's wins over the others, with ties settled as by ``SVC.decision_function``.

    That method is several times slower, as it computes the kernel one pair of rows at a time.
    """
    count = len(model.classes_)
    owners, pairs = np.repeat(range(count), model.n_support_), [*combinations(range(count), 2)]
    weights, sides = np.zeros((len(owners), len(pairs))), np.zeros((len(pairs), count))
    for pair, (first, second) in enumerate(pairs):
        weights[owners == first, pair] = model.dual_coef_[second - 1, owners == first]
        weights[owners == second, pair] = model.dual_coef_[first, owners == second]
        # With two classes, scikit-learn turns the signs round.
        sides[pair, [first, second]] = (1, -1) if count > 2 else (-1, 1)
    leads = np.tile(model.intercept_, (len(X), 1))
    for start in range(0, len(X), _BLOCK):
        rows = slice(start, start + _BLOCK)
        leads[rows] += rbf_kernel(X[rows], model.support_vectors_, model.gamma) @ weights
    total = leads @ sides
    return np.asarray(np.sign(leads) @ sides / 2 + total / (3 * (abs(total) + 1)))
