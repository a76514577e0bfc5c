"""Holding rows out, in the same share of each class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FOLDS = 5
Rng = np.random.Generator | np.random.RandomState


def positions(labels: Any, rng: Rng) -> NDArray[np.float64]:
    """A random place in [0, 1) for each row, evenly spread within each class.

    Any range of places is a stratified sample. The only row of a class gets NaN: no range holds
    it out, so that every class is among the rows kept.
    """
    places = np.full(len(labels), np.nan)
    classes, distinct = pd.factorize(labels)
    for rows in (np.flatnonzero(classes == each) for each in range(len(distinct))):
        if len(rows) > 1:
            places[rows] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
    return places


def folds(labels: Any, rng: Rng, count: int = FOLDS) -> Iterator[NDArray[np.bool_]]:
    """The rows of each of the first ``count`` fifths, unless it has none."""
    fold_of = np.floor(positions(labels, rng) * FOLDS)
    return (held for fold in range(count) if (held := fold_of == fold).any())
