"""Names and accuracies of the models in a run's rows."""

import numpy as np
import pandas as pd

from permbn.studies.reporting.estimates import Estimate, binomial_interval

#: The structure and the method of the configuration chosen on validation rows.
BEST = "best"
#: A calibrated model also has rows of the kinds "uncalibrated score" and the like.
UNCALIBRATED = "uncalibrated"
_NAMES = {
    "logistic": "logistic regression",
    "svm": "linear SVM",
    "rbf": "RBF SVM",
    BEST: "best on validation",
}


def model_name(method: str, training: str) -> str:
    return _NAMES.get(method, method.upper() + (" self-tuned" if training == "auto" else ""))


def named(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(model=list(map(model_name, rows["method"], rows["training"])))


def with_uncalibrated(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The named rows of one kind. A calibrated model is there twice: also as it was before."""
    own = named(rows[rows["kind"].isin([kind, f"{UNCALIBRATED} {kind}"])])
    before = own["kind"] != kind
    return own.assign(
        model=own["model"].mask(before, own["model"].map(f"{{}}, {UNCALIBRATED}".format)),
        training=own["training"].mask(before, UNCALIBRATED),
    )


def accuracies(rows: pd.DataFrame) -> pd.DataFrame:
    """From ``hits`` in ``rows``: the accuracy, its standard error and 95% interval, in percent."""
    rate = rows["hits"] / rows["rows"]
    low, high = binomial_interval(rows["hits"], rows["rows"])
    se = np.sqrt(rate * (1 - rate) / rows["rows"])
    return named(rows).assign(accuracy=100 * rate, se=100 * se, low=100 * low, high=100 * high)


def paired_difference(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """The first model's accuracy minus the second's, in points, from each one's rows."""
    count = int(first.loc[first["kind"] == "score", "rows"].item())
    gains = np.zeros(count)
    for rows, sign in ((first, -1), (second, 1)):
        mistakes = rows[rows["kind"] == "mistake"]
        if len(mistakes):
            gains[mistakes["row"].astype(int)] += 100 * sign
    return Estimate.of(gains)
