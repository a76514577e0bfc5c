"""The temperatures that divide a model's log odds, fitted on rows that were held out."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from permbn.classifiers.folds import FOLDS, Rng, folds
from permbn.classifiers.gaps import Fallback, Temperatures
from permbn.classifiers.inputs import Rows
from permbn.classifiers.network import CLASS, log_joint
from permbn.classifiers.structure.trees import build_dag
from permbn.classifiers.training.objectives import Mapper
from permbn.classifiers.training.trainers import Fit, Trainer
from permbn.data.encoding import MISSING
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


def temperatures(
    rows: Rows, structure: Any, trainer: Trainer, mapper: Mapper, smoothing: float | None, rng: Rng
) -> tuple[float, Temperatures]:
    """That of the trained tables' log odds, and those of a `Fallback` with this ``smoothing``.

    Each fold learns its own cut points and structure. Both are chosen by the classes, so rows
    that they had seen would be too easy, and the temperature too low. The penalty sets the
    scale of the log odds, so a fold must not choose its own.
    """
    classes, whole, gapped = rows.codes[CLASS], [], []
    count = min(FOLDS, math.ceil(FOLDS * ENOUGH_ROWS / len(classes)))
    everything = np.ones(len(classes), bool)
    # If every class has one row, none can be held out, and the training rows stand in.
    splits = [(~held, held) for held in folds(classes, rng, count)] or [(everything, everything)]
    for kept, held in splits:
        cut = rows.cut(kept)
        training, codes = (cut.codes.compress(own, axis=1) for own in (kept, held))
        dag = build_dag(structure, cut.schema, training)
        tables = trainer(Fit(dag, training, mapper))
        whole.append((log_joint(dag, tables, codes), codes[CLASS]))
        if smoothing:
            # Each held-out row loses a random share of its features.
            codes = codes[:, np.resize(rng.permutation(codes.shape[1]), GAPPED_ROWS // len(splits))]
            fallback = Fallback.of(dag, training, smoothing)
            hidden = rng.random(codes.shape) < rng.random(codes.shape[1])
            hidden[[CLASS, *fallback.telling]] = False
            codes[hidden] = MISSING
            gapped.append((*fallback.scores(dag, tables, codes), codes[CLASS]))
    scores, truth = map(np.concatenate, zip(*whole, strict=True))
    complete, distinct = temperature(scores, truth), len(truth)
    if not gapped:
        return complete, ()
    scores, lost, truth = map(np.concatenate, zip(*gapped, strict=True))
    ranges = [(low < lost) & (lost <= high) & (lost < 1) for low, high in pairwise(LOST)]
    return complete, tuple(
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
