"""A lower bound on p for tables in which two rare levels meet.

One such cell adds much to the statistic and almost nothing to its moments, so a curve fitted to
the moments makes p far too small. Take the permutations that leave the rare rows and columns as
observed. Among them G differs by a constant from the G of the rest of the table, so the exact p is
at least their probability times the rest's p. For Pearson's statistic this holds approximately.
"""

import math

import numpy as np

from permbn.compiled import kernel
from permbn.data.counting import COUNT, STRATUM, Ints, X, Y
from permbn.independence.kernels.statistics import Tally, log_probability, observe, read_stratum

#: A filled cell is rare if its expected count is under this. So the bound is always under it too.
RARE = 0.05
#: A smaller p is left as it is. Most tests of a large table are there, and the bound is slow.
NEGLIGIBLE = 1e-30


@kernel
def hold_rare(
    cells: Ints, margins: Ints, whole: float, log_p: float, pearson: bool, tally: Tally
) -> tuple[float, float, int]:
    """The log probability of the rare rows and columns, and the statistic of the rest.

    ``whole`` is the `log_probability` of the cells. The rest's margins replace those in ``tally``,
    and their length comes last. The first number is -inf if ``log_p`` needs no bound.
    """
    if math.log(NEGLIGIBLE) < log_p < math.log(RARE) and _has_rare_margins(margins):
        rest = tally.rest[: _copy_rest(cells, tally)]
        if len(rest) < len(cells):
            statistic, _, length = observe(rest, pearson, tally)
            held = whole - log_probability(rest, tally.margins[:length], tally.log_factorials)
            # Only a stratum that does not vary, and so has no probability here, needs the cap.
            return min(held, math.log(RARE)), statistic, length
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
def _copy_rest(cells: Ints, tally: Tally) -> int:
    """Copy the cells to ``tally.rest``, without the smaller line of each rare one. Count them."""
    x_totals, y_totals, rest, kept, stop = tally.x_totals, tally.y_totals, tally.rest, 0, 0
    while stop < len(cells):
        start, n = stop, 0
        while stop < len(cells) and cells[stop, STRATUM] == cells[start, STRATUM]:
            x_totals[np.uint32(cells[stop, X])] += cells[stop, COUNT]
            y_totals[np.uint32(cells[stop, Y])] += cells[stop, COUNT]
            n, stop = n + cells[stop, COUNT], stop + 1
        own = cells[start:stop]
        for k in range(len(own)):
            x, y = np.uint32(own[k, X]), np.uint32(own[k, Y])
            a, b = abs(x_totals[x]), abs(y_totals[y])
            if a * b < RARE * n:  # A negative total marks a line that is held.
                x_totals[x] = -a if a <= b else x_totals[x]
                y_totals[y] = -b if b <= a else y_totals[y]
        for k in range(len(own)):
            for field in range(4):
                rest[np.uint32(kept), field] = own[k, field]
            kept += min(x_totals[np.uint32(own[k, X])], y_totals[np.uint32(own[k, Y])]) > 0
        for k in range(len(own)):
            x_totals[np.uint32(own[k, X])] = y_totals[np.uint32(own[k, Y])] = 0
    return kept
