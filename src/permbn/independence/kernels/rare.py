"""Floors on p for tables with rare levels.

A cell in which two of them meet adds much to the statistic and almost nothing to its moments, so a
curve fitted to the moments makes p far too small. Take the permutations that leave the rare rows
and columns as observed. Among them G differs by a constant from the G of the rest of the table, so
the exact p is at least their probability times the rest's p. For Pearson's statistic this holds
approximately.

Other rows and columns with the same totals could have met instead, for the same G. So that
probability counts once for each choice of them, times the Poisson chance that no more meet.

Rare levels that do not meet mislead the curve too. The remote chance of a huge Pearson's statistic
fills both moments, and the curve then puts nearly all its mass at 0. `drop_spoilers` removes them.
"""

import math

import numpy as np

from permbn.data.counting import COUNT, STRATUM, X, Y
from permbn.independence.kernels.statistics import Observed, Tally, observe, read_stratum
from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel

#: A cell is rare if its expected count is under this.
RARE = 0.05
#: A smaller p is left as it is. Most tests of a large table are there, and the floor is slow.
NEGLIGIBLE = 1e-30
#: The floor is at most this, so a larger p needs none.
CEILING = 0.25
# A row or column has no filled rare cell, or has one, or is also the smaller side of one.
PLAIN, MET, HELD = range(3)


@kernel
def hold_rare(
    cells: Ints, whole: Observed, log_p: float, pearson: bool, tally: Tally
) -> tuple[float, int, Observed]:
    """The log probability of the rare rows and columns, and the rest's size and what it shows.

    The rest's cells go to ``tally.rest[0]``, and its margins replace those in ``tally``. The first
    number is -inf if ``log_p`` needs no floor.
    """
    margins = tally.margins[: whole.length]
    if math.log(NEGLIGIBLE) < log_p < math.log(CEILING) and _has_rare_margins(margins):
        kept, choices = _copy_rest(cells, tally.totals, tally.marks, tally.rest[0])
        if kept < len(cells):
            rest = observe(tally.rest[0][:kept], pearson, tally)
            held = whole.log_chance - rest.log_chance + choices
            return min(held, math.log(CEILING)), kept, rest
    return -math.inf, 0, whole


@kernel
def drop_spoilers(cells: Ints, pearson_statistic: float, tally: Tally) -> int:
    """Copy the cells outside the spoilers to ``tally.rest[1]``, and count them.

    A rare cell is remote if one row in it would exceed the whole statistic. A spoiler is a row or
    column with such a cell, and with a total that could be the smaller of that cell's two.
    """
    totals, rest, kept, stop = tally.totals, tally.rest[1], 0, 0
    while stop < len(cells):
        start, (stop, n) = stop, _add_totals(cells, stop, totals)
        limit, least_a, least_b = n / max(pearson_statistic, 1 / RARE), n, n
        for k in range(start, stop):
            least_a = min(least_a, totals[0, cells[k, X]])
            least_b = min(least_b, totals[1, cells[k, Y]])
        for k in range(start, stop):
            a, b = totals[0, cells[k, X]], totals[1, cells[k, Y]]
            for field in range(4):
                rest[kept, field] = cells[k, field]
            kept += min(a * max(a, least_b), b * max(b, least_a)) >= limit
        for k in range(start, stop):
            totals[0, cells[k, X]] = totals[1, cells[k, Y]] = 0
    return kept


@kernel
def _add_totals(cells: Ints, start: int, totals: Ints) -> tuple[int, int]:
    """Add up the margins of the stratum that begins at ``start``. Returns its end and its size."""
    stop, n = start, 0
    while stop < len(cells) and cells[stop, STRATUM] == cells[start, STRATUM]:
        totals[0, np.uint32(cells[stop, X])] += cells[stop, COUNT]
        totals[1, np.uint32(cells[stop, Y])] += cells[stop, COUNT]
        n, stop = n + cells[stop, COUNT], stop + 1
    return stop, n


@kernel
def _has_rare_margins(margins: Ints) -> bool:
    at = 0
    while at < len(margins):
        rows, columns, n, at = read_stratum(margins, at)
        a = b = n
        for total in rows:
            a = min(a, total)
        for total in columns:
            b = min(b, total)
        if a * b < RARE * n:
            return True
    return False


@kernel
def _copy_rest(cells: Ints, totals: Ints, marks: Ints, rest: Ints) -> tuple[int, float]:
    """Copy the cells outside the held rows and columns. Count them, and the log of the choices."""
    kept, choices, stop = 0, 0.0, 0
    while stop < len(cells):
        start, (stop, n) = stop, _add_totals(cells, stop, totals)
        own, meetings, ways = cells[start:stop], 0, 0.0
        for k in range(len(own)):
            x, y = np.uint32(own[k, X]), np.uint32(own[k, Y])
            a, b = totals[0, x], totals[1, y]
            if a * b < RARE * n:
                rows = _mark(totals[0], marks[0], x, HELD if a <= b else MET)
                columns = _mark(totals[1], marks[1], y, HELD if b <= a else MET)
                meetings += 1
                ways += math.log(rows * columns / meetings)
        if ways > 0:
            choices += max(ways - _expected_meetings(totals, marks, n), 0.0)
        for k in range(len(own)):
            for field in range(4):
                rest[np.uint32(kept), field] = own[k, field]
            kept += max(marks[0, np.uint32(own[k, X])], marks[1, np.uint32(own[k, Y])]) < HELD
        for k in range(len(own)):
            x, y = np.uint32(own[k, X]), np.uint32(own[k, Y])
            totals[0, x] = totals[1, y] = marks[0, x] = marks[1, y] = 0
    return kept, choices


@kernel
def _mark(totals: Ints, marks: Ints, level: np.uint32, mark: int) -> int:
    """Mark a row or column. Returns how many unmarked ones could have taken its place, or 1."""
    alike = 0
    if marks[level] == PLAIN:
        for other in range(len(totals)):
            alike += totals[other] == totals[level] and marks[other] == PLAIN
    marks[level] = max(marks[level], mark)
    return max(alike, 1)


@kernel
def _expected_meetings(totals: Ints, marks: Ints, n: int) -> float:
    """The expected counts of a stratum's rare cells, summed outside the held rows and columns."""
    products = 0
    for x, a in enumerate(totals[0]):
        if 0 < a < RARE * n and marks[0, x] < HELD:
            for y, b in enumerate(totals[1]):
                products += a * b if a * b < RARE * n and marks[1, y] < HELD else 0
    return products / n
