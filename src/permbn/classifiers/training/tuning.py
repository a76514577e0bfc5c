"""Training that needs no settings: a validation part of the rows chooses the regularisation."""

import numpy as np

from permbn.classifiers.inference import log_joint
from permbn.classifiers.network import CLASS
from permbn.classifiers.training.objectives import Mapper, Margin, Objective
from permbn.classifiers.training.optimisers import penalised
from permbn.classifiers.training.parameters import Layout
from permbn.networks.dag import Codes, Dag, Floats, Tables
from permbn.networks.estimation import count_families, estimate

# With fewer validation rows than this a choice would be noise, and the defaults stand.
MIN_VALIDATION_ROWS = 20
SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 0.01)
# The rest were set on validation parts of the training rows of USPS and MNIST.
START_SMOOTHING = 0.3
ITERATIONS = 50
# Per table, and for MM per squared margin, so that they mean the same in any network.
PENALTIES = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003)
CLL_UNIT = 0.1
# ML posteriors are far too sure of themselves. MM's lambda scales them down, but CLL has none.
CLL_TEMPERING = 0.15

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


def choose_penalty(
    layout: Layout, split: Split | None, margin: Margin | None, smoothing: float, mapper: Mapper
) -> tuple[float, float | None]:
    """Weaken the penalty until validation gets worse. The best penalty, and its accuracy.

    MM is judged by accuracy, CLL by its own objective, since it is chosen for its probabilities.
    """
    unit = len(layout.nodes) * (margin.lam**2 if margin else CLL_UNIT)
    if split is None:
        return unit * PENALTIES[1], None
    training, validation = (Objective(layout, codes, margin, mapper) for codes in split)
    start = estimate(count_families(layout.dag, split[0]), smoothing)
    beta = middle = centre(layout, start, margin)
    best, best_merit = (0.0, beta), (-np.inf, -np.inf)
    for penalty in PENALTIES:
        beta = penalised(training, beta, middle, unit * penalty, ITERATIONS)
        held_out = validation(beta)
        merit = (held_out.accuracy if margin else 0.0, held_out.value)
        if merit <= best_merit:
            break
        best, best_merit = (unit * penalty, beta), merit
    return best[0], accuracy(layout.dag, layout.unpack(best[1], start), split[1])


def centre(layout: Layout, tables: Tables, margin: Margin | None) -> Floats:
    """The parameters that the penalty pulls toward, and that training starts from."""
    return layout.pack(tables) * (1.0 if margin else CLL_TEMPERING)
