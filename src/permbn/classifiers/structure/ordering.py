"""The order of the features in TAN-OMI-CR."""

import numpy as np
from scipy.special import xlogy

from permbn.classifiers.structure.pairs import Pairs
from permbn.compiled import jit
from permbn.networks.dag import Codes, Floats, Integers

# Information in nats per row that differs by less than this is a tie.
TIE = 1e-10


def order_by_information(pairs: Pairs) -> list[int]:
    """Repeatedly take the feature with the largest I(class; feature | those taken).

    That is soon zero for all. Ties go to the larger I(class; feature), then to the first column.
    Here a missing value counts as a level.
    """
    total = len(pairs.classes)
    n_log_n = xlogy(np.arange(total + 1), np.arange(total + 1))
    rows, strata = np.arange(total), np.zeros(total, np.int64)

    def entropies(features: list[int]) -> Floats:
        bounds = np.append(np.flatnonzero(np.diff(strata, prepend=-1)), len(rows))
        shape = (int(pairs.slots.max()), pairs.width)
        classes, chosen = pairs.classes[rows], np.array(features)
        return _entropies(pairs.values, chosen, rows, classes, bounds, shape, n_log_n) / total

    features = list(range(len(pairs.nodes)))
    waiting = np.round(entropies(features) / TIE).argsort(kind="stable").tolist()
    order: list[int] = []
    while waiting and len(rows):
        left = entropies(waiting)
        order.append(waiting.pop(int((left <= left.min() + TIE).argmax())))
        keys = strata * pairs.slots[order[-1]] + pairs.values[order[-1], rows]
        rows, strata = _mixed_strata(rows, keys, pairs.classes)
    return [*order, *waiting]


def _mixed_strata(rows: Integers, keys: Integers, classes: Codes) -> tuple[Integers, Integers]:
    """The rows by stratum, without the strata of a single class: those have nothing to learn."""
    _, first, strata = np.unique(keys, return_index=True, return_inverse=True)
    mixed = np.bincount(strata, classes[rows] != classes[rows[first]][strata]) > 0
    kept = np.flatnonzero(mixed[strata])
    kept = kept[strata[kept].argsort(kind="stable")]
    return rows[kept], strata[kept]


@jit()
def _entropies(
    values: Codes,
    features: Integers,
    rows: Integers,
    classes: Codes,
    bounds: Integers,
    shape: tuple[int, int],
    n_log_n: Floats,
) -> Floats:
    """Rows times H(class | stratum, feature), for each of the features."""
    joint, margin = np.zeros(shape, np.int64), np.zeros(shape[0], np.int64)
    entropies = np.zeros(len(features))
    for position, feature in enumerate(features):
        own, entropy = values[feature][rows], 0.0
        for stratum in range(len(bounds) - 1):
            members = range(bounds[stratum], bounds[stratum + 1])
            for at in members:
                joint[own[at], classes[at]] += 1
                margin[own[at]] += 1
            # A cell is emptied by its first row, and so counts once.
            for at in members:
                entropy += n_log_n[margin[own[at]]] - n_log_n[joint[own[at], classes[at]]]
                joint[own[at], classes[at]] = margin[own[at]] = 0
        entropies[position] = entropy
    return entropies
