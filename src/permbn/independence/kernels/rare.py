"""A floor on p for tables in which two rare levels meet.

One such cell adds much to the statistic and almost nothing to its moments, so a curve fitted to
the moments makes p far too small. Take the permutations that leave the rare rows and columns as
observed. Among them G differs by a constant from the G of the rest of the table, so the exact p is
at least their probability times the rest's p. For Pearson's statistic this holds approximately.

Other rows and columns with the same totals could have met instead, for the same G. So that
probability counts once for each choice of them, times the Poisson chance that no more meet.
"""

import math

import numpy as np

from permbn.data.counting import COUNT, STRATUM, X, Y
from permbn.independence.kernels.statistics import Tally, log_probability, observe, read_stratum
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
    cells: Ints, margins: Ints, whole: float, log_p: float, pearson: bool, tally: Tally
) -> tuple[float, float, int]:
    """The log probability of the rare rows and columns, and the statistic of the rest.

    ``whole`` is the `log_probability` of the cells. The rest's margins replace those in ``tally``,
    and their length comes last. The first number is -inf if ``log_p`` needs no floor.
    """
    if math.log(NEGLIGIBLE) < log_p < math.log(CEILING) and _has_rare_margins(margins):
        kept, choices = _copy_rest(cells, tally.totals, tally.marks, tally.rest)
        if kept < len(cells):
            rest = tally.rest[:kept]
            statistic, _, length = observe(rest, pearson, tally)
            held = whole - log_probability(rest, tally.margins[:length], tally.log_factorials)
            return min(held + choices, math.log(CEILING)), statistic, length
    return -math.inf, 0.0, 0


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
        start, n = stop, 0
        while stop < len(cells) and cells[stop, STRATUM] == cells[start, STRATUM]:
            totals[0, np.uint32(cells[stop, X])] += cells[stop, COUNT]
            totals[1, np.uint32(cells[stop, Y])] += cells[stop, COUNT]
            n, stop = n + cells[stop, COUNT], stop + 1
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
