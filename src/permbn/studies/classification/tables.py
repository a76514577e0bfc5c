"""From a run's rows, one for each model, to its named tables."""

import numpy as np
import pandas as pd

from permbn.studies.reporting.estimates import binomial

MODEL = ["dataset", "structure", "model"]
_NAMES = {"logistic": "logistic regression", "svm": "linear SVM", "rbf": "RBF SVM"}
_NAMES["best"] = "best on validation"


def model_name(method: str, training: str) -> str:
    return _NAMES.get(method, method.upper() + (" self-tuned" if training == "auto" else ""))


def named(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(model=list(map(model_name, rows["method"], rows["training"])))


def table(models: pd.DataFrame, name: str) -> pd.DataFrame:
    """The lists ``NAME.COLUMN`` of `named` rows, beside the models' names."""
    lists = models.filter(regex=rf"^{name}\.").rename(columns=lambda key: key.partition(".")[2])
    long = lists.explode([*lists]).dropna(how="all").infer_objects() if lists.size else lists[:0]
    names = models[[key for key in MODEL if key not in long]]
    return names.join(long, how="inner").reset_index(drop=True)


def with_uncalibrated(models: pd.DataFrame) -> pd.DataFrame:
    """The models, each calibrated one followed by the log loss and reliability of its network."""
    bare = models.filter(like="uncalibrated").rename(columns={"uncalibrated_log_loss": "log_loss"})
    bare = bare.rename(columns=lambda key: key.replace("uncalibrated", "reliability"))
    bare = models[MODEL].assign(model=models["model"] + ", uncalibrated").join(bare)
    both = pd.concat([models, bare]).sort_index(kind="stable", ignore_index=True)
    return both.dropna(subset="log_loss")


def accuracies(rows: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    """From ``hits`` in ``rows``: the accuracy, its standard error and 95% interval, in percent."""
    percent = 100 * binomial(rows[f"{prefix}hits"], rows[f"{prefix}rows"])
    return rows.assign(**percent.rename(columns={"rate": "accuracy", "rate_se": "se"}))


def by_test_row(models: pd.DataFrame) -> pd.DataFrame:
    """Each model's accuracy on each test row: 100 or 0. Models pair by the row's number."""
    parts = []
    for _, model in models.iterrows():
        rows = np.arange(int(model["rows"]))
        right = 100.0 * ~np.isin(rows, model["mistakes.row"])
        parts.append(pd.DataFrame({**model[MODEL], "repeat": rows, "accuracy": right}))
    return pd.concat(parts, ignore_index=True)
