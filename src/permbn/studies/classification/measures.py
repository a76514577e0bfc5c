"""A fitted model's measurements, as rows. The column ``kind`` says which measurement each is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.classifiers.examples import Examples
from permbn.classifiers.holdout import judged
from permbn.numerics.arrays import Floats

Row = dict[str, Any]
CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class Scorer:
    """A fitted model: ``scores`` gives a column per class, and the largest wins."""

    classes: Sequence[str]
    scores: Callable[[pd.DataFrame], Floats]
    gives_log_probabilities: bool = True

    def truth(self, examples: Examples) -> NDArray[np.intp]:
        return np.asarray(pd.Index(self.classes).get_indexer(examples.labels))

    def hits(self, examples: Examples) -> int:
        return int((self.scores(examples.features).argmax(axis=1) == self.truth(examples)).sum())


def measure(
    model: Scorer, train: Examples, test: Examples, shares: Sequence[float], seed: int, **facts: Any
) -> list[Row]:
    """A row of scores that also holds ``facts``, then the detail behind the figures."""
    scores, truth = model.scores(test.features), model.truth(test)
    found, predicted = judged(scores, truth), scores.argmax(axis=1)
    score = {
        "kind": "score",
        "training_rows": len(train),
        "training_hits": model.hits(train),
        **{key: found[key] for key in ("rows", "hits", "auc")},
        **facts,
    }
    bins = []
    if model.gives_log_probabilities:
        bins = reliability(np.exp(scores.max(axis=1)), predicted == truth)
        score["log_loss"] = found["log_loss"]
        score["calibration_error"] = calibration_error(bins)
    mistakes = [
        {"kind": "mistake", "row": row} for row in np.flatnonzero(predicted != truth).tolist()
    ]
    confusion = _confusion(model.classes, truth, predicted)
    return [score, *bins, *confusion, *_with_missing(model, test, shares, seed), *mistakes]


def uncalibrated(model: Scorer, test: Examples) -> list[Row]:
    """The log loss and the reliability that a model would have without its temperature."""
    logs, truth = model.scores(test.features), model.truth(test)
    bins = reliability(np.exp(logs.max(axis=1)), logs.argmax(axis=1) == truth)
    return [
        {"kind": "uncalibrated score", "log_loss": judged(logs, truth)["log_loss"]},
        *(each | {"kind": "uncalibrated reliability"} for each in bins),
    ]


def reliability(confidence: Floats, right: NDArray[np.bool_]) -> list[Row]:
    """The predictions in equally wide bins of the winning class's probability."""
    bins = np.minimum((confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    return [
        {
            "kind": "reliability",
            "confidence": float(confidence[members].mean()),
            "rows": int(members.sum()),
            "hits": int(right[members].sum()),
        }
        for members in (bins == each for each in np.unique(bins))
    ]


def calibration_error(bins: Sequence[Row]) -> float:
    """The gap between confidence and accuracy, averaged over the rows."""
    gaps = sum(abs(each["confidence"] * each["rows"] - each["hits"]) for each in bins)
    return float(gaps / sum(each["rows"] for each in bins))


def _confusion(classes: Sequence[str], truth: Any, predicted: Any) -> list[Row]:
    pairs, counts = np.unique(np.column_stack([truth, predicted]), axis=0, return_counts=True)
    return [
        {"kind": "confusion", "label": classes[true], "predicted": classes[said], "rows": count}
        for (true, said), count in zip(pairs.tolist(), counts.tolist(), strict=True)
    ]


def _with_missing(model: Scorer, test: Examples, shares: Sequence[float], seed: int) -> list[Row]:
    # One draw serves every share and model: the same cells go, and more of them as the share grows.
    draws = np.random.default_rng(seed).random(test.features.shape, np.float32)
    return [
        {
            "kind": "missing",
            "share": share,
            "rows": len(test),
            "hits": model.hits(Examples(test.features.mask(draws < share), test.labels)),
        }
        for share in shares
    ]
