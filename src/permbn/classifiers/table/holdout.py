"""How a classifier for a table fares on rows that it never saw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.folds import FOLDS, folds
from permbn.classifiers.table.examples import Examples
from permbn.classifiers.table.prediction import fit_examples, log_probabilities
from permbn.numerics.arrays import Floats

#: Past this many rows, one fold is a large enough sample and the others are not fitted.
MAX_CROSS_VALIDATED_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Predictions:
    """Log probabilities with a column per class, and each row's true column."""

    logs: Floats
    truth: NDArray[np.intp]

    @property
    def hits(self) -> int:
        return int((self.logs.argmax(axis=1) == self.truth).sum())

    @property
    def confidence(self) -> float:
        """The accuracy that the probabilities promise."""
        return float(np.exp(self.logs.max(axis=1)).mean())

    @property
    def log_loss(self) -> float:
        return -float(self.logs[np.arange(len(self.truth)), self.truth].mean())

    @property
    def auc(self) -> float | None:
        """The mean over the classes that occur of the AUC of each against the rest."""
        present = np.unique(self.truth)
        if len(present) < 2:
            return None
        return float(np.mean([roc_auc_score(self.truth == c, self.logs[:, c]) for c in present]))

    @property
    def confusion(self) -> NDArray[np.int64]:
        """The number of rows by true class, then predicted class."""
        counts = np.zeros((self.logs.shape[1],) * 2, np.int64)
        np.add.at(counts, (self.truth, self.logs.argmax(axis=1)), 1)
        return counts


@dataclass(frozen=True)
class HeldOut:
    """The predictions of a model, and of a baseline that knows only the classes' shares.

    The classes are in sorted order, as in the model.
    """

    folds: int
    model: Predictions
    baseline: Predictions


def hold_out(examples: Examples, classifier: BNClassifier, seed: int) -> HeldOut | None:
    """Score all of the learning, from cut points to temperature, if any row can be held out."""
    count = FOLDS if len(examples) <= MAX_CROSS_VALIDATED_ROWS else 1
    classes = pd.Index(sorted(set(examples.labels)))
    parts = []
    for fold in folds(examples.labels, np.random.default_rng(seed), count):
        kept, held = examples.split(fold)
        if kept.features.isna().all(axis=None):
            continue
        logs = log_probabilities(fit_examples(kept, classifier), held.features)[classes]
        shares = np.log(kept.labels.value_counts(normalize=True)[classes])
        parts.append((logs, np.tile(shares, (len(held), 1)), classes.get_indexer(held.labels)))
    if not parts:
        return None
    model, baseline, truth = map(np.concatenate, zip(*parts, strict=True))
    return HeldOut(count, Predictions(model, truth), Predictions(baseline, truth))
