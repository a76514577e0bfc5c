"""The temperatures that divide a model's log odds, fitted on rows that were held out."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from permbn.classifiers.folds import FOLDS, Rng, folds
from permbn.classifiers.gaps import Fallback
from permbn.classifiers.network import CLASS, log_joint
from permbn.classifiers.structure.trees import build_dag
from permbn.classifiers.training.objectives import Mapper
from permbn.classifiers.training.rows import Rows
from permbn.classifiers.training.trainers import Fit, Trainer
from permbn.data.encoding import MISSING
from permbn.networks.dag import Dag, Tables
from permbn.numerics.arrays import Codes, Floats

#: A large table fits only as many folds as hold this many rows. One number fitted on n rows costs
#: about 1 / (2n) in log loss.
ENOUGH_ROWS = 500
COLDEST, HOTTEST = 1e-2, 1e4
#: How many held-out rows get gaps, and the ranges of lost evidence that each get a temperature.
GAPPED_ROWS = 2_000
LOST = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
#: A range with fewer rows takes its temperature from its neighbours.
MIN_RANGE_ROWS = 50


class Fold(NamedTuple):
    """A model, the rows that it was trained on, and those that it never saw."""

    dag: Dag
    tables: Tables
    training: Codes
    held: Codes


def fit_folds(rows: Rows, structure: Any, trainer: Trainer, mapper: Mapper, rng: Rng) -> list[Fold]:
    """The models that the trainer makes of parts of these rows.

    Each fold learns its own cut points and structure. Both are chosen by the classes, so rows
    that they had seen would be too easy, and the temperature too low. The penalty sets the
    scale of the log odds, so a fold must not choose its own.
    """

    def fitted(kept: Any, held: Any) -> Fold:
        cut = rows.cut(kept)
        training = cut.codes.compress(kept, axis=1)
        dag = build_dag(structure, cut.schema, training)
        tables = trainer(Fit(dag, training, mapper))
        return Fold(dag, tables, training, cut.codes.compress(held, axis=1))

    classes = rows.codes[CLASS]
    count = min(FOLDS, math.ceil(FOLDS * ENOUGH_ROWS / len(classes)))
    everything = np.ones(len(classes), bool)
    # If every class has one row, none can be held out, and the training rows stand in.
    splits = [(~held, held) for held in folds(classes, rng, count)] or [(everything, everything)]
    return [fitted(*split) for split in splits]


def network_temperature(fitted: list[Fold]) -> float:
    """The temperature for the trained tables' own log odds."""
    scores = np.vstack([log_joint(fold.dag, fold.tables, fold.held) for fold in fitted])
    return temperature(scores, np.concatenate([fold.held[CLASS] for fold in fitted]))


def gap_temperatures(
    fitted: list[Fold], smoothing: float, rng: Rng
) -> tuple[tuple[float, float], ...]:
    """A `Fallback`'s temperatures. Each held-out row loses a random share of its features."""
    parts = []
    for dag, tables, training, held in fitted:
        codes = held[:, np.resize(rng.permutation(held.shape[1]), GAPPED_ROWS // len(fitted))]
        fallback = Fallback.of(dag, training, smoothing)
        hidden = rng.random(codes.shape) < rng.random(codes.shape[1])
        hidden[[CLASS, *fallback.telling]] = False
        codes[hidden] = MISSING
        parts.append((*fallback.scores(dag, tables, codes), codes[CLASS]))
    scores, lost, truth = map(np.concatenate, zip(*parts, strict=True))
    distinct = sum(fold.held.shape[1] for fold in fitted)
    ranges = [(low < lost) & (lost <= high) & (lost < 1) for low, high in pairwise(LOST)]
    return tuple(
        (float(lost[own].mean()), temperature(scores[own], truth[own], distinct))
        for own in ranges
        if own.sum() >= MIN_RANGE_ROWS
    )


def temperature(scores: Floats, truth: Codes, distinct: float = math.inf) -> float:
    """The T at which softmax(scores / T) has the least log loss, given each row's true column.

    As in Platt scaling, each of the n rows counts as 1 / (n + 2) of a row of the other classes.
    Otherwise a few rows without a mistake would give probabilities of 0 and 1. Where rows are
    used again, n is the number of ``distinct`` ones.
    """
    rows, classes = scores.shape
    scores = scores - scores.max(axis=1, keepdims=True)
    doubt = 1 / (min(rows, distinct) + 2)
    targets = np.where(np.arange(classes) == truth[:, None], 1 - doubt, doubt / (classes - 1))

    def excess(log_temperature: float) -> float:
        """The loss's slope in 1 / T. It is convex in that, so the slope falls as T rises."""
        return float(((softmax(scores / math.exp(log_temperature), 1) - targets) * scores).sum())

    low, high = math.log(COLDEST), math.log(HOTTEST)
    if excess(high) >= 0:
        return HOTTEST
    return COLDEST if excess(low) <= 0 else math.exp(brentq(excess, low, high))
