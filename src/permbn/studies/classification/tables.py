"""From a run's rows, one for each model, to its named tables."""

import numpy as np
import pandas as pd

from permbn.studies.reporting.estimates import binomial_interval

MODEL = ["dataset", "structure", "model"]
TABLES = ("curves", "confusion", "reliability", "uncalibrated", "missing", "mistakes", "validation")
_NAMES = {"logistic": "logistic regression", "svm": "linear SVM", "rbf": "RBF SVM"}
_NAMES["best"] = "best on validation"


def model_name(method: str, training: str) -> str:
    return _NAMES.get(method, method.upper() + (" self-tuned" if training == "auto" else ""))


def named(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(model=list(map(model_name, rows["method"], rows["training"])))


def table(models: pd.DataFrame, name: str) -> pd.DataFrame:
    """The lists ``NAME.COLUMN`` of `named` rows, beside the models' names and under their index."""
    lists = models.filter(regex=rf"^{name}\.").rename(columns=lambda key: key.partition(".")[2])
    long = lists.explode([*lists]).dropna(how="all").infer_objects() if lists.size else lists[:0]
    return models[[key for key in MODEL if key not in long]].join(long, how="inner")


def accuracies(rows: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    """From ``hits`` in ``rows``: the accuracy, its standard error and 95% interval, in percent."""
    hits, count = rows[f"{prefix}hits"].astype(float), rows[f"{prefix}rows"].astype(float)
    rate, (low, high) = hits / count, binomial_interval(hits, count)
    se = np.sqrt(rate * (1 - rate) / count)
    return rows.assign(accuracy=100 * rate, se=100 * se, low=100 * low, high=100 * high)


def by_test_row(models: pd.DataFrame) -> pd.DataFrame:
    """Each model's accuracy on each test row: 100 or 0. Models pair by the row's number."""
    parts = []
    for _, model in models.iterrows():
        rows = np.arange(int(model["rows"]))
        right = 100.0 * ~np.isin(rows, model["mistakes.row"])
        parts.append(pd.DataFrame({**model[MODEL], "repeat": rows, "accuracy": right}))
    return pd.concat(parts, ignore_index=True)
