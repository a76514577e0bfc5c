"""Training that needs no settings: a validation part of the rows chooses the regularisation."""

import numpy as np

from permbn.classifiers.dag import CLASS, Codes, Dag, Tables
from permbn.classifiers.inference import log_joint
from permbn.classifiers.likelihood import count_families, estimate
from permbn.classifiers.training import penalised

# With fewer validation rows than this a choice would be noise, and the defaults stand.
MIN_VALIDATION_ROWS = 20
SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 0.01)
Split = tuple[Codes, Codes]


def split_rows(codes: Codes, fraction: float, rng: np.random.RandomState) -> Split | None:
    """The rows to fit and the rows to validate on: that fraction of each class, rounded down."""
    held = np.zeros(codes.shape[1], bool)
    for level in np.unique(codes[CLASS]):
        rows = rng.permutation(np.flatnonzero(codes[CLASS] == level))
        held[rows[: int(fraction * len(rows))]] = True
    if held.sum() < MIN_VALIDATION_ROWS:
        return None
    return codes.compress(~held, axis=1), codes.compress(held, axis=1)


def accuracy(dag: Dag, tables: Tables, codes: Codes) -> float:
    """The share of rows whose class is the most probable one."""
    return float(np.mean(log_joint(dag, tables, codes).argmax(axis=1) == codes[CLASS]))


def choose_smoothing(
    dag: Dag, split: Split | None, options: tuple[float, ...]
) -> tuple[float, float | None]:
    """The pseudo-count that classifies most validation rows, the largest if tied; that share."""
    if split is None:
        return options[0], None
    counts = count_families(dag, split[0])
    scores = [accuracy(dag, estimate(counts, smoothing), split[1]) for smoothing in options]
    return options[int(np.argmax(scores))], max(scores)


def choose_penalty(layout, split, margin, smoothing, mapper):
    return 1.0, None


def train(objective, tables, penalty, observe):
    centre = objective.layout.pack(tables)
    scale = objective.margin.lam**2 if objective.margin else 10.0
    return penalised(objective, centre, centre, penalty * scale * 10, 60, observe)
