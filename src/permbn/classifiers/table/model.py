"""A classifier for a user's table: the network, and how the table's columns were read for it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.base import clone

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.network import ClassifierNetwork
from permbn.classifiers.table.examples import Cuts, Examples, Reading, discretise

FOLDS = 5
#: Past this many rows, one fold is a large enough sample and the others are not fitted.
MAX_CROSS_VALIDATED_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class TableModel:
    network: ClassifierNetwork
    cuts: Cuts
    objective: str
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def fit(cls, examples: Examples, classifier: BNClassifier) -> "TableModel":
        examples = examples.without_empty_features()
        cuts = examples.learn_cuts()
        fitted = clone(classifier).fit(discretise(examples.features, cuts), examples.labels)
        return cls(fitted.network_, cuts, classifier.objective)

    @property
    def target(self) -> str:
        return self.network.names[0]

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each feature."""
        return dict(zip(self.network.names[1:], self.network.levels[1:], strict=True))

    @property
    def columns(self) -> dict[str, tuple[str, ...] | None]:
        """The labels that each column held in training, or ``None`` where it held numbers."""
        nodes = zip(self.network.names, self.network.levels, strict=True)
        return {name: None if name in self.cuts else levels for name, levels in nodes}

    def evidence(self, features: pd.DataFrame) -> pd.DataFrame:
        """Each feature's level; NaN for absent features, missing cells and unseen labels."""
        discrete = discretise(features.reindex(columns=list(self.levels)), self.cuts)
        # The reader of new rows reports unseen labels, so the estimator need not warn of them.
        for name, levels in self.levels.items():
            discrete[name] = discrete[name].cat.set_categories(levels)
        return discrete

    def probabilities(self, features: pd.DataFrame) -> pd.DataFrame:
        """One column per class. What `evidence` lacks is summed out."""
        classifier = BNClassifier.from_network(self.network)
        posterior = classifier.predict_proba(self.evidence(features))
        return pd.DataFrame(posterior, features.index, classifier.classes_)


@dataclass(frozen=True)
class HeldOut:
    """How many of the ``rows`` held out a model got right, and the commonest class did.

    ``expected_hits`` is how many the model's own probabilities promised.
    """

    folds: int
    rows: int
    hits: int
    baseline_hits: int
    expected_hits: float


def hold_out(examples: Examples, classifier: BNClassifier, seed: int) -> HeldOut:
    """Score all of the learning, cut points and structure included, on rows that it never saw."""
    fold_of = np.floor(examples.positions(seed) * FOLDS)
    folds = FOLDS if len(examples) <= MAX_CROSS_VALIDATED_ROWS else 1
    rows = hits = baseline_hits = 0
    expected_hits = 0.0
    for fold in range(folds):
        kept, held = examples.split(fold_of == fold)
        if len(held) == 0 or kept.features.isna().all(axis=None):
            continue
        probabilities = TableModel.fit(kept, classifier).probabilities(held.features)
        rows += len(held)
        hits += int((probabilities.idxmax(axis=1) == held.labels).sum())
        expected_hits += probabilities.max(axis=1).sum()
        baseline_hits += int((held.labels == kept.labels.mode()[0]).sum())
    return HeldOut(folds, rows, hits, baseline_hits, expected_hits)
