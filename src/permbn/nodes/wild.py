"""Values that cannot be measurements like the others, such as a slip, or -999 for a gap."""

import math
from collections.abc import Iterable

import numpy as np

from permbn.nodes.terms import spike
from permbn.numerics.arrays import Codes, Floats, Matrix

#: A leap passes the range of the values before it, and their last step, this many times.
FAR, SUDDEN = 5, 20
#: Fewer different values may be the levels of a design, however they are spaced.
MIN_VALUES = 10
#: A wild row is this remote in one number, and this remote in another.
REMOTE = (2.7, 1.8)
#: At most this share of the rows is wild.
MAX_SHARE = 0.06


def wild(values: Floats) -> Matrix:
    """Which values lie beyond a sudden leap from the rest, at either end. NaN is not wild.

    They have at most three different values, and none is 0: a cluster far from the rest, or the 0
    of an amount, is part of the data.
    """
    found, distinct = np.zeros(len(values), bool), np.unique(values[~np.isnan(values)])
    if len(distinct) <= MIN_VALUES:
        return found
    for sign in (1, -1):
        rising = sign * distinct[::sign] / 2  # Halves, whose differences cannot overflow.
        low, steps = rising[len(rising) // 4], np.diff(rising[-5:])
        leaps = (steps[1:] / FAR > rising[-4:-1] - low) & (steps[1:] / SUDDEN > steps[:-1])
        if leaps.any():
            found |= (sign * values / 2 > rising[leaps.argmax() - 4]) & (values != 0)
    return found


def wild_rows(numbers: Iterable[Floats], labels: Codes) -> Matrix:
    """The few rows that lie far out in two or more numbers. One such row can pass for an edge.

    A row is not wild if it has a level of ``labels[label, row]`` whose rows are mostly so.
    """
    first, second = np.zeros((2, labels.shape[1]))
    for own in map(_remoteness, numbers):
        first, second = np.maximum(first, own), np.maximum(second, np.minimum(first, own))
    remote = (first > REMOTE[0]) & (second > REMOTE[1])
    found: Matrix = remote.copy()
    for codes in labels + 1 if remote.any() else ():
        odd, totals = np.bincount(codes, remote), np.bincount(codes)
        found &= ~((odd > 2) & (2 * odd > totals))[codes]
    found[np.argsort(-second * found, kind="stable")[math.ceil(MAX_SHARE * len(found)) :]] = False
    return found


def _remoteness(values: Floats) -> Floats:
    """Each value's distance from the median, where 1 is that at which the outer twentieth begins.

    That is 1.6 standard deviations of a normal column, and more of one with long tails.
    """
    ordinary = ~np.isnan(values) & (values != spike(values[~np.isnan(values)]))
    rising, remoteness = np.sort(values[ordinary]) / 2, np.zeros(len(values))
    if len(np.unique(rising)) > MIN_VALUES:
        tail = max(len(rising) // 20, 2)
        low, middle, high = rising[[tail, len(rising) // 2, -1 - tail]]
        offsets = values[ordinary] / 2 - middle
        units = np.where(offsets > 0, high - middle, middle - low)
        remoteness[ordinary] = abs(offsets) / np.where(units > 0, units, np.inf)
    return remoteness
