"""One temperature that divides a model's log odds, fitted on rows that were held out."""

import math
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from permbn.classifiers.folds import FOLDS, Rng, folds
from permbn.classifiers.network import CLASS, log_joint
from permbn.classifiers.structure.trees import build_dag
from permbn.classifiers.training.objectives import Mapper
from permbn.classifiers.training.rows import Rows
from permbn.classifiers.training.trainers import Fit, Trainer
from permbn.numerics.arrays import Codes, Floats

#: A large table fits only as many folds as hold this many rows. One number fitted on n rows costs
#: about 1 / (2n) in log loss.
ENOUGH_ROWS = 500
COLDEST, HOTTEST = 1e-2, 1e4


def held_out_temperature(
    rows: Rows, structure: Any, trainer: Trainer, mapper: Mapper, rng: Rng
) -> float:
    """The temperature for the model that the trainer makes of these rows.

    Each fold learns its own cut points and structure. Both are chosen by the classes, so rows
    that they had seen would be too easy, and the temperature too low. The penalty sets the
    scale of the log odds, so a fold must not choose its own.
    """
    classes = rows.codes[CLASS]

    def scores(kept: Any, held: Any) -> Floats:
        cut = rows.cut(kept)
        training = cut.codes.compress(kept, axis=1)
        dag = build_dag(structure, cut.schema, training)
        return log_joint(dag, trainer(Fit(dag, training, mapper)), cut.codes.compress(held, axis=1))

    count = min(FOLDS, math.ceil(FOLDS * ENOUGH_ROWS / len(classes)))
    everything = np.ones(len(classes), bool)
    # If every class has one row, none can be held out, and the training rows stand in.
    splits = [(~held, held) for held in folds(classes, rng, count)] or [(everything, everything)]
    truth = np.concatenate([classes[held] for _, held in splits])
    return temperature(np.vstack([scores(*split) for split in splits]), truth)


def temperature(scores: Floats, truth: Codes) -> float:
    """The T at which softmax(scores / T) has the least log loss, given each row's true column.

    As in Platt scaling, each of the n rows counts as 1 / (n + 2) of a row of the other classes.
    Otherwise a few rows without a mistake would give probabilities of 0 and 1.
    """
    rows, classes = scores.shape
    scores = scores - scores.max(axis=1, keepdims=True)
    doubt = 1 / (rows + 2)
    targets = np.where(np.arange(classes) == truth[:, None], 1 - doubt, doubt / (classes - 1))

    def excess(log_temperature: float) -> float:
        """The loss's slope in 1 / T. It is convex in that, so the slope falls as T rises."""
        return float(((softmax(scores / math.exp(log_temperature), 1) - targets) * scores).sum())

    low, high = math.log(COLDEST), math.log(HOTTEST)
    if excess(high) >= 0:
        return HOTTEST
    return COLDEST if excess(low) <= 0 else math.exp(brentq(excess, low, high))
