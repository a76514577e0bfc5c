"""A fitted model's measurements, as one row. Its lists ``TABLE.COLUMN`` make the named tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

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

    def answers(self, examples: Examples) -> tuple[Floats, Any]:
        """The scores, and each row's true column."""
        return self.scores(examples.features), pd.Index(self.classes).get_indexer(examples.labels)

    def hits(self, examples: Examples) -> int:
        scores, truth = self.answers(examples)
        return int((scores.argmax(axis=1) == truth).sum())


def listed(name: str, table: Any) -> Row:
    """A table as cells of a row."""
    return {f"{name}.{column}": values.tolist() for column, values in pd.DataFrame(table).items()}


def measure(
    model: Scorer, train: Examples, test: Examples, shares: Sequence[float], seed: int
) -> Row:
    scores, truth = model.answers(test)
    predicted = scores.argmax(axis=1)
    row = {"training_rows": len(train), "training_hits": model.hits(train)} | judged(scores, truth)
    if model.gives_log_probabilities:
        bins = reliability(scores, truth)
        gaps = (bins["confidence"] * bins["rows"] - bins["hits"]).abs()
        row |= {"calibration_error": float(gaps.sum() / len(test))} | listed("reliability", bins)
    else:
        row["log_loss"] = None
    pairs, counts = np.unique(np.column_stack([truth, predicted]), axis=0, return_counts=True)
    label, said = np.array(model.classes, object)[pairs.T]
    row |= listed("confusion", {"label": label, "predicted": said, "rows": counts})
    # One draw serves every share and model: the same cells go, and more of them as the share grows.
    draws = np.random.default_rng(seed).random(test.features.shape, np.float32)
    hits = [model.hits(Examples(test.features.mask(draws < each), test.labels)) for each in shares]
    row |= listed("missing", {"share": shares, "rows": len(test), "hits": hits})
    return row | listed("mistakes", {"row": np.flatnonzero(predicted != truth)})


def reliability(logs: Floats, truth: Any) -> pd.DataFrame:
    """The predictions in equally wide bins of the winning class's probability."""
    confidence, right = np.exp(logs.max(axis=1)), logs.argmax(axis=1) == truth
    bins = np.minimum((confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    groups = pd.DataFrame({"p": confidence, "right": right}).groupby(bins)
    return groups.agg(confidence=("p", "mean"), rows=("p", "size"), hits=("right", "sum"))
