"""The tasks that tune linear models on the indicators of a network's table cells."""

import time
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from permbn.classifiers.estimator import BNClassifier
from permbn.studies.classification.measures import Floats, Row, Scorer, measure
from permbn.studies.classification.problem import VALIDATION_SHARE, Problem, discretised

MAX_ITERATIONS = 1_000
#: The values of C, from the strongest penalty up, times the rows. Half a decade apart.
PATH = np.logspace(0, 6, 13)
#: The path is left once this many values in a row have done worse than the best.
PATIENCE = 2
BASELINES: dict[str, Callable[[int], Any]] = {
    "logistic": lambda _: LogisticRegression(warm_start=True, max_iter=MAX_ITERATIONS),
    "svm": lambda seed: LinearSVC(dual=True, tol=0.01, max_iter=MAX_ITERATIONS, random_state=seed),
}


def fit_baseline(
    problem: Problem, structure: Row, method: str, shares: Sequence[float], seed: int
) -> list[Row]:
    """Choose C on validation rows, refit on all training rows, and measure the result."""
    train, test = discretised(problem)
    shell = BNClassifier(structure=structure["edges"], objective="ml", training="manual")
    network = shell.fit(train.features, train.labels).network_
    levels = train.levels()
    commonest = train.features.mode().iloc[0]

    def indicators(features: pd.DataFrame) -> Any:
        # A linear model cannot sum a feature out.
        filled = {
            name: column.cat.set_categories(levels[name]).fillna(commonest[name])
            for name, column in features.items()
        }
        return network.indicators(pd.DataFrame(filled))

    start = time.process_time()
    held_out = train.positions(seed) < VALIDATION_SHARE
    model = tuned(
        BASELINES[method](seed), indicators(train.features), train.labels.to_numpy(), held_out
    )
    seconds = time.process_time() - start
    is_logistic = isinstance(model, LogisticRegression)

    def scores(features: pd.DataFrame) -> Floats:
        values = model.decision_function(indicators(features))
        if values.ndim == 1:
            values = np.column_stack([-values, values]) / 2
        return np.asarray(log_softmax(values, axis=1) if is_logistic else values)

    stopped = ", not converged" if np.max(model.n_iter_) >= MAX_ITERATIONS else ""
    return measure(
        Scorer(list(model.classes_), scores, gives_log_probabilities=is_logistic),
        train,
        test,
        shares,
        seed,
        entries=model.coef_.size + model.intercept_.size,
        settings=f"C={model.C:.3g}{stopped}",
        structure_seconds=structure["seconds"],
        seconds=seconds,
    )


def tuned(model: Any, X: Any, y: Any, held_out: Any) -> Any:
    """The model fitted on all rows, with the C that was most accurate on those held out."""
    kept, held = (X[~held_out], y[~held_out]), (X[held_out], y[held_out])
    best, best_accuracy, worse = model, -1.0, 0
    with warnings.catch_warnings():
        # The rows say if the final fit stopped early.
        warnings.simplefilter("ignore", ConvergenceWarning)
        for c in PATH / len(y):
            accuracy = model.set_params(C=c).fit(*kept).score(*held)
            worse = worse + 1 if accuracy < best_accuracy else 0
            if accuracy > best_accuracy:
                # The copy keeps its coefficients, from which a warm start goes on.
                best, best_accuracy = deepcopy(model), accuracy
            if worse == PATIENCE:
                break
        return best.fit(X, y)
