"""Values and rows that cannot be measurements like the others: slips, and codes such as -999."""

import math
import re
from collections.abc import Sequence

import numpy as np

from permbn.nodes.terms import spike
from permbn.numerics.arrays import Codes, Floats, Matrix, Positions

#: A leap passes the range of the values before it, and their last step, this many times.
FAR, SUDDEN = 5, 20
#: A value in many rows lies apart if it is this many ordinary steps from the nearest other.
APART = 4
#: Fewer different values may be the levels of a design, however they are spaced.
MIN_VALUES = 10
#: A wild row is this remote in one number, and this remote in another.
REMOTE = (2.7, 1.8)
#: At most this share of the rows is wild.
MAX_SHARE = 0.06
# What programs and people write for a gap: nines, the ends of integer types, and vast numbers.
_CODE = re.compile(r"-?(9+[789](\.9+)?|888+|777+|3276[78]|65535|\d{10,}|[\d.]+e\+\d+)|-[19]")


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def wild(values: Floats) -> Matrix:
    """Which values are slips or codes for a gap. NaN is not wild.

    A slip is in a few rows, beyond a sudden leap from the rest. A value that more rows have may be
    a real dose or limit, so it must also look like a code; a smaller leap is then enough.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    found = []
    for sign in (1, -1) if len(distinct) > 3 else ():
        rising = sign * distinct[::sign] / 2  # Halves, whose differences cannot overflow.
        for kept in range(max(len(rising) - 3, 3), len(rising)):
            low, before, last, first = rising[[kept // 4, kept - 2, kept - 1, kept]]
            if (first - last) / FAR > last - low and (first - last) / SUDDEN > last - before:
                beyond, rows = distinct[::sign][kept:], counts[::sign][kept:]
                slips = (rows <= max(3, len(values) / 100)) & (kept >= MIN_VALUES) & (beyond != 0)
                found += [*beyond[slips | [is_code(f"{value:g}") for value in beyond]]]
    found += [value for value in _apart(distinct, counts) if is_code(f"{value:g}")]
    return np.isin(values, found)


def stands_apart(values: Floats) -> Floats:
    """The least or the greatest value, if many rows have it and it lies apart from the rest."""
    return _apart(*np.unique(values[~np.isnan(values)], return_counts=True))


def _apart(distinct: Floats, counts: Positions) -> Floats:
    if len(distinct) <= MIN_VALUES:
        return distinct[:0]
    ends = []
    for sign in (1, -1):
        rising, rows = sign * distinct[::sign] / 2, counts[::sign]
        step, leap = (rising[-2] - rising[-6]) / 4, rising[-1] - rising[-2]
        common = rows[-1] >= max(10, counts.sum() / 100, 3 * rows[-6:-1].mean())
        # A column that is mostly 0 is an amount.
        if leap / APART > step and common and (rising[-1] or 2 * rows[-1] < counts.sum()):
            ends.append(distinct[::sign][-1])
    return np.array(ends)


def wild_rows(numbers: Sequence[Floats], labels: Codes) -> Matrix:
    """The few rows that lie far out in two or more numbers. One such row can pass for an edge.

    Rows are not wild if they form a group: many that lie out the same way in the same few columns,
    or most of those with some level of ``labels[label, row]``.
    """
    rows = labels.shape[1]
    if len(numbers) < 2:
        return np.zeros(rows, bool)
    remoteness = np.array([*map(_remoteness, numbers)], np.float32)
    sides = np.sign(remoteness) * (abs(remoteness) > REMOTE[1])
    remote: Matrix = (abs(remoteness).max(axis=0) > REMOTE[0]) & (abs(sides).sum(axis=0) > 1)
    if not remote.any():
        return remote
    sides, found = sides[:, remote], remote.copy()
    together, alike = abs(sides) @ abs(sides).T, abs(sides @ sides.T)
    pairs = np.triu((together >= np.clip(0.015 * rows, 8, 30)) & (alike >= 0.8 * together), 1)
    grouped = ((pairs @ abs(sides)) * abs(sides)).any(axis=0)
    found[remote] = ~grouped | (abs(sides).sum(axis=0) > max(3, len(numbers) / 2))
    for codes in labels + 1:
        odd, totals = np.bincount(codes, remote), np.bincount(codes)
        found &= (codes == 0) | ~((odd > 2) & (2 * odd > totals))[codes]  # 0 is a gap.
    order = np.argsort(-abs(remoteness).max(axis=0) * found, kind="stable")
    found[order[math.ceil(MAX_SHARE * rows) :]] = False
    return found


def _remoteness(values: Floats) -> Floats:
    """Each value's offset from the median, where 1 is that at which the outer twentieth begins.

    That is 1.6 standard deviations of a normal column, and more of one with long tails.
    """
    ordinary = ~np.isnan(values) & (values != spike(values[~np.isnan(values)]))
    rising, remoteness = np.sort(values[ordinary]) / 2, np.zeros(len(values))
    if np.count_nonzero(np.diff(rising)) >= MIN_VALUES:
        tail = max(len(rising) // 20, 2)
        low, middle, high = rising[[tail, len(rising) // 2, -1 - tail]]
        offsets = values[ordinary] / 2 - middle
        units = np.where(offsets > 0, high - middle, middle - low)
        remoteness[ordinary] = (offsets / np.where(units > 0, units, np.inf)).clip(-1e9, 1e9)
    return remoteness
