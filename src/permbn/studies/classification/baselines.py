"""The rivals: two linear models on a network's cells, and an SVM with a radial (RBF) kernel."""

import time
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_softmax
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.svm import LinearSVC

from permbn.classifiers.inputs import encode
from permbn.classifiers.network import indicators
from permbn.numerics.arrays import Floats
from permbn.studies.classification.kernel_svm import KernelSVM
from permbn.studies.classification.task import (
    COUNTING,
    VALIDATION_SHARE,
    Problem,
    Row,
    Scorer,
    fitted,
    measure,
    quiet,
)

RBF, MAX_ITERATIONS = "rbf", 1_000
LINEAR: dict[str, Callable[[int], Any]] = {
    "logistic": lambda _: LogisticRegression(warm_start=True, max_iter=MAX_ITERATIONS),
    "svm": lambda seed: LinearSVC(dual=True, tol=0.01, max_iter=MAX_ITERATIONS, random_state=seed),
}
#: A linear model's values of C, times the rows. The path is left after `PATIENCE` worse ones.
PATH, PATIENCE = np.logspace(0, 6, 13), 2
#: The kernel's values of C, and of gamma times the inputs' total variance.
COSTS, WIDTHS = (1, 10, 100), (0.25, 0.5, 1, 2)
#: Time grows with the square of the rows, so tuning and fitting each use at most this many.
TUNING_ROWS, FITTING_ROWS = 4_000, 60_000


def fit_baseline(
    problem: Problem, structure: Row, method: str, shares: Sequence[float], seed: int
) -> list[Row]:
    """Choose C on validation rows, refit on all training rows, and measure the result."""
    train = problem.train
    with quiet():
        network = fitted(problem, structure=structure["edges"], **COUNTING)[0].network_
    known = encode(network.schema, train.features)
    commonest = np.array([[np.bincount(own[own >= 0], minlength=1).argmax()] for own in known])

    def cells(features: pd.DataFrame) -> Any:
        with quiet():
            codes = encode(network.schema, features)
        return indicators(network.dag, np.where(codes < 0, commonest, codes))

    def shifted(X: Any) -> Any:
        """Minus 1 where most rows have 1. The intercept makes up for it, and fits are quicker."""
        return X - usual[np.zeros(X.shape[0], int)]

    def scores(features: pd.DataFrame) -> Floats:
        values = model.decision_function(shifted(cells(features)))
        values = np.column_stack([-values, values]) / 2 if values.ndim == 1 else values
        return np.asarray(log_softmax(values, axis=1) if method == "logistic" else values)

    start, X = time.process_time(), cells(train.features)
    usual = sparse.csr_matrix(X.getnnz(axis=0) > len(train) / 2, dtype=float)
    held_out = train.positions(seed) < VALIDATION_SHARE
    model = _tuned(LINEAR[method](seed), shifted(X), train.labels.to_numpy(), held_out)
    stopped = ", not converged" if np.max(model.n_iter_) >= MAX_ITERATIONS else ""
    row = {
        "entries": model.coef_.size + model.intercept_.size,
        "settings": f"C={model.C:.3g}{stopped}",
    }
    row |= {"structure_seconds": structure["seconds"], "seconds": time.process_time() - start}
    scorer = Scorer(list(model.classes_), scores, method == "logistic")
    return [measure(scorer, train, problem.test, shares, seed) | row]


def _tuned(model: Any, X: Any, y: Any, held_out: Any) -> Any:
    """The model fitted on all rows, with the C that was most accurate on those held out."""
    kept, held = (X[~held_out], y[~held_out]), (X[held_out], y[held_out])
    best, best_accuracy, worse = model, -1.0, 0
    # The row says if the final fit stopped early.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for c in PATH / len(y):
            accuracy = model.set_params(C=c).fit(*kept).score(*held)
            worse = worse + 1 if accuracy < best_accuracy else 0
            if accuracy > best_accuracy:
                # The copy keeps its coefficients, from which a warm start goes on.
                best, best_accuracy = deepcopy(model), accuracy
            if worse == PATIENCE:
                break
        return best.fit(X, y)


def fit_kernel_svm(problem: Problem, shares: Sequence[float], seed: int) -> list[Row]:
    """Choose C and gamma on a sample of the training rows, refit, and measure the result."""
    train, start = problem.train, time.process_time()
    labels = make_pipeline(
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    numbers = make_pipeline(SimpleImputer(), MinMaxScaler())
    encoder = make_column_transformer((numbers, train.numeric), remainder=labels)
    X, (y, classes) = encoder.fit_transform(train.features), train.labels.factorize(sort=True)
    # Each row's place in the queue, of which any stretch is a stratified sample.
    places = np.nan_to_num(train.positions(seed) * len(y))
    sample, variance = min(TUNING_ROWS, len(y)), X.var(axis=0).sum() or 1
    kept = places < (1 - VALIDATION_SHARE) * sample
    kept[np.unique(y, return_index=True)[1]] = True  # However rare a class is.
    held, used = ~kept & (places < kept.sum() + sample), kept | (places < FITTING_ROWS)

    def hits(setting: tuple[float, float]) -> int:
        return int(
            (KernelSVM(X[kept], y[kept], *setting).votes(X[held]).argmax(1) == y[held]).sum()
        )

    cost, gamma = max(product(COSTS, np.divide(WIDTHS, variance)), key=hits)
    model = KernelSVM(X[used], y[used], cost, gamma)
    row = {"entries": model.entries, "settings": f"C={cost}, gamma={gamma:.3g}, rows={used.sum()}"}
    row |= {"structure_seconds": 0.0, "seconds": time.process_time() - start}
    scorer = Scorer(list(classes), lambda rows: model.votes(encoder.transform(rows)), False)
    return [measure(scorer, train, problem.test, shares, seed) | row]
