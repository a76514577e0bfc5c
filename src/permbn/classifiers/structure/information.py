"""Class counts for pairs of features, their information, and TAN-OMI-CR's order."""

import numpy as np
from scipy.special import xlogy

from permbn.classifiers.network import CLASS, MAX_ENTRIES
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.networks.dag import Dag, Integers
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.compiled import jit, kernel

# Information in nats per row that differs by less than this is a tie.
TIE = 1e-10


class Pairs:
    """The features that vary, numbered from 0; ``nodes`` are their positions in the network.

    Feature f has the slots ``starts[f]:starts[f + 1]``: its levels and, if it has missing values,
    a last one for them. ``values[f, row]`` counts from the first of these.
    """

    def __init__(self, dag: Dag, codes: Codes) -> None:
        self.nodes = [node for node in dag.nodes[1:] if dag.sizes[node] > 1]
        self.names = [dag.names[node] for node in self.nodes]
        self.classes, self.width = np.ascontiguousarray(codes[CLASS]), dag.sizes[CLASS]
        self.sizes = np.array([dag.sizes[node] for node in self.nodes], np.int16)
        missing = codes[self.nodes] == MISSING
        self.values = np.where(missing, self.sizes[:, np.newaxis], codes[self.nodes])
        self.slots = self.sizes.astype(np.int64) + missing.any(axis=1)
        self.starts = np.append(0, self.slots.cumsum())
        self.missing_slots = (self.starts[:-1] + self.sizes)[self.slots > self.sizes]
        self.require_room(int(self.slots.max()), MAX_ENTRIES)
        self.singles = [self._count(feature) for feature in range(len(self.nodes))]
        self._modes = np.array([single.sum(axis=1).argmax() for single in self.singles], np.int16)
        rows = np.ascontiguousarray(self.values.T)
        unusual = rows != self._modes
        self._row_starts = np.append(0, unusual.sum(axis=1).cumsum())
        self._row_slots = (rows + self.starts[:-1].astype(np.int32))[unusual]

    def require_room(self, slots: int, limit: int) -> None:
        """Refuse to pair this many slots with all the others, if that passes the limit."""
        entries = slots * int(self.starts[-1]) * self.width
        if entries > limit:
            widest = int(self.sizes.argmax())
            raise InputError(
                f"This structure search needs tables of {entries:,} entries; the limit is "
                f"{limit:,}. Use fewer features or levels ({self.names[widest]!r} has the most, "
                f"{self.sizes[widest]:,}), or a simpler structure."
            )

    def counts(self, feature: int) -> Floats:
        """An array (every slot, this feature's slots, classes). Missing values count nothing."""
        own, mode = self.values[feature], self._modes[feature]
        counts = np.zeros((self.slots[feature], self.width, self.starts[-1]), np.int32)
        _count_unusual(own, mode, self.classes, self._row_starts, self._row_slots, counts)
        # Cells in which either feature has its most frequent value follow from the totals.
        others = np.add.reduceat(counts, self.starts[:-1], axis=2)
        counts[:, :, self.starts[:-1] + self._modes] = self.singles[feature][..., None] - others
        counts[mode] = 0
        counts[mode] = np.vstack(self.singles).T - counts.sum(axis=0)
        counts[self.sizes[feature] :] = 0
        counts[:, :, self.missing_slots] = 0
        return np.ascontiguousarray(counts.transpose(2, 0, 1), np.float64)

    def conditional_information(self, feature: int) -> Floats:
        """I(feature; other | class) for each other feature, in nats, from rows that have both."""
        joint, firsts = self.counts(feature), self.starts[:-1]
        other, own = joint.sum(axis=1), np.add.reduceat(joint, firsts)
        classes = own.sum(axis=1)
        total = np.add.reduceat(_n_log_n(joint) - _n_log_n(other), firsts)
        total += _n_log_n(classes) - _n_log_n(own)
        information: Floats = total / np.maximum(classes.sum(axis=1), 1)
        return information

    def _count(self, feature: int) -> Integers:
        cells = self.values[feature].astype(np.int64) * self.width + self.classes
        counts = np.bincount(cells, minlength=self.slots[feature] * self.width)
        return counts.reshape(-1, self.width)


def _n_log_n(counts: Floats) -> Floats:
    sums: Floats = xlogy(counts, counts).reshape(len(counts), -1).sum(axis=1)
    return sums


@kernel
def _count_unusual(
    own: Codes, mode: int, classes: Codes, starts: Integers, slots: Integers, counts: Integers
) -> None:
    for row in range(len(own)):
        if own[row] != mode:
            tally = counts[own[row], classes[row]]
            for slot in slots[starts[row] : starts[row + 1]]:
                tally[slot] += 1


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
