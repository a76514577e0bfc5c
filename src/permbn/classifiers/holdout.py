"""How a classifier fares on rows that it never saw."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, roc_auc_score

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.examples import Examples
from permbn.classifiers.folds import FOLDS, folds
from permbn.data.unseen import UnseenWarning
from permbn.numerics.arrays import Floats

#: Past this many rows, one fold is a large enough sample and the others are not fitted.
MAX_CROSS_VALIDATED_ROWS = 5_000


def fit_examples(examples: Examples, classifier: BNClassifier) -> BNClassifier:
    """A fitted copy. Each column keeps its kind, however few of the table's rows these are."""
    examples = examples.without_empty_features()
    model: BNClassifier = clone(classifier).set_params(numeric=examples.numeric)
    return model.fit(examples.features, examples.labels)


def judged(logs: Floats, truth: NDArray[np.intp]) -> dict[str, Any]:
    """The measures of log probabilities with a column per class, given each row's true column.

    The AUC is the mean, over the classes that occur, of each against the rest.
    """
    present = np.unique(truth)
    areas = [roc_auc_score(truth == c, logs[:, c]) for c in present if len(present) > 1]
    return {
        "rows": len(truth),
        "hits": int((logs.argmax(axis=1) == truth).sum()),
        "log_loss": -float(logs[np.arange(len(truth)), truth].mean()),
        "auc": float(np.mean(areas)) if areas else None,
    }


def hold_out(examples: Examples, classifier: BNClassifier) -> dict[str, Any] | None:
    """Try all of the learning, from cut points to temperature, if any row can be held out.

    The ``baseline`` knows only the classes' shares. The ``confusion`` table has the classes sorted.
    """
    count = FOLDS if len(examples) <= MAX_CROSS_VALIDATED_ROWS else 1
    classes = pd.Index(sorted(set(examples.labels)))
    parts = []
    for fold in folds(examples.labels, np.random.default_rng(classifier.random_state), count):
        kept, held = examples.split(fold)
        if kept.features.isna().all(axis=None):
            continue
        with warnings.catch_warnings(action="ignore", category=UnseenWarning):
            logs = fit_examples(kept, classifier).predict_log_proba(held.features)
        shares = np.log(kept.labels.value_counts(normalize=True)[classes])
        parts.append((logs, np.tile(shares, (len(held), 1)), classes.get_indexer(held.labels)))
    if not parts:
        return None
    logs, shares, truth = map(np.concatenate, zip(*parts, strict=True))
    model, baseline = judged(logs, truth), judged(shares, truth)
    for found in (model, baseline):
        test = binomtest(found.pop("hits"), len(truth))
        found.update(accuracy=test.statistic, interval=[*map(float, test.proportion_ci())])
    return {
        "folds": count,
        **model,
        "confidence": float(np.exp(logs.max(axis=1)).mean()),
        "confusion": confusion_matrix(truth, logs.argmax(1), labels=range(len(classes))).tolist(),
        "baseline": {key: baseline[key] for key in ("accuracy", "interval", "log_loss")},
    }
