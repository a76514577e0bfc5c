"""From cells to a statistic and the margins that fix its permutation distribution.

Margins are stored stratum after stratum as (r, c, n, r row totals, c column totals), without
empty rows and columns. A stratum with one row or one column adds nothing and is left out.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from permbn.data.counting import COUNT, STRATUM, X, Y
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import inlined, kernel

HEADER = 3
# From here on, two terms of Stirling's series give log k! to the last digit.
_STIRLING = 4096
_FIRST_LOGS = np.array([(k * math.log(k or 1), math.lgamma(k + 1)) for k in range(_STIRLING)]).T
# A stratum's G is a difference of sums of about n log n. Under this share of that, it has lost
# too many digits, and is computed from ratios.
CANCELLED = 1e-4


class Observed(NamedTuple):
    """What a query's cells add up to. ``length`` is the part of the margins buffer in use.

    ``log_chance`` is the log of the chance that permuting gives these very tables, in the strata
    whose statistic can vary. ``varies`` says that there are some.
    """

    statistic: float
    n: int
    adjusted_df: int
    length: int
    varies: bool
    log_chance: float


class Tally(NamedTuple):
    """Scratch space, and the `log_tables`. Totals and marks are all zeros between strata.

    The last three arrays are for `rare.py`. Its totals and marks have a row for x and one for y.
    """

    y_totals: Ints
    y_seen: Ints
    y_places: Ints
    margins: Ints
    logs: Floats
    totals: Ints
    marks: Ints
    rest: Ints


def new_tally(rows: int, levels: int) -> Tally:
    """Scratch space for up to ``rows`` rows and ``levels`` levels."""
    y_totals, y_seen, y_places = np.zeros((3, levels + 1), np.int32)
    totals, marks = np.zeros((2, 2, levels), np.int32)
    # A stratum of n rows takes at most HEADER + 2n entries, and is kept only if n is 2 or more.
    margins, rest = np.empty(4 * rows + HEADER, np.int32), np.empty((2, rows, 4), np.int32)
    return Tally(y_totals, y_seen, y_places, margins, log_tables(rows), totals, marks, rest)


@lru_cache(maxsize=2)
def log_tables(rows: int) -> Floats:
    """k log k, and below it log k!, for every count. A call in their place would slow the loops."""
    k, tables = np.arange(_STIRLING, rows + 1.0), np.empty((2, max(rows + 1, _STIRLING)))
    tables[:, :_STIRLING], tables[0, _STIRLING:] = _FIRST_LOGS, k * np.log(k)
    tables[1, _STIRLING:] = tables[0, _STIRLING:] - k + np.log(2 * math.pi * k) / 2 + 1 / (12 * k)
    return tables


@kernel
def logs_of(k: int, tables: Floats) -> tuple[float, float]:
    return tables[0, np.uint64(k)], tables[1, np.uint64(k)]


@kernel
def observe(cells: Ints, pearson: bool, tally: Tally) -> Observed:
    """G or Pearson's statistic and the adjusted degrees of freedom; fills ``tally.margins``."""
    y_totals, y_seen, y_places, margins, logs = tally[:5]
    statistic, adjusted_df, varies, log_chance = 0.0, 0, False, 0.0
    rows = length = stop = 0
    while stop < len(cells):
        start, first, n = stop, length + HEADER, 0
        stop, r, c, half, chance = _add_cells(cells, start, margins[first:], tally)
        for j in range(c):
            y, place = np.uint32(y_seen[j]), np.uint64(first + r + j)
            total = margins[place] = y_totals[y]
            times_log, factorial = logs_of(total, logs)
            n, half, chance = n + total, half - times_log, chance + factorial
            y_places[y], y_totals[y] = place, 0
        rows += n
        if r > 1 and c > 1:
            margins[length], margins[length + 1], margins[length + 2] = r, c, n
            adjusted_df, length = adjusted_df + (r - 1) * (c - 1), first + r + c
            for at in range(first, first + r):
                times_log, factorial = logs_of(margins[np.uint64(at)], logs)
                half, chance = half - times_log, chance + factorial
            whole, factorial = logs_of(n, logs)
            if stratum_varies(margins[first : first + r], margins[first + r : length], n):
                varies, log_chance = True, log_chance + chance - factorial
            if pearson or half + whole < CANCELLED * whole:
                statistic += _discrepancy(cells[start:stop], margins, first, y_places, n, pearson)
            else:
                statistic += 2 * (half + whole)
    return Observed(max(statistic, 0.0), rows, adjusted_df, length, varies, log_chance)


@kernel
def _add_cells(
    cells: Ints, stop: int, rows: Ints, tally: Tally
) -> tuple[int, int, int, float, float]:
    """Total a stratum. Returns its end, its shape, and the sums of k log k and of -log k!."""
    y_totals, y_seen, stratum = tally.y_totals, tally.y_seen, cells[np.uint64(stop), STRATUM]
    r, c, half, chance, last_x, a = 0, 0, 0.0, 0.0, -1, 0
    while stop < len(cells) and cells[np.uint64(stop), STRATUM] == stratum:
        k = np.uint64(stop)
        x, y, count = cells[k, X], np.uint32(cells[k, Y]), cells[k, COUNT]
        # A row's cells are adjacent, so its total goes straight to the margins.
        r, a, last_x = r + (x != last_x), count + (a if x == last_x else 0), x
        rows[np.uint64(r - 1)], y_seen[np.uint64(c)] = a, y
        c += y_totals[y] == 0
        y_totals[y] += count
        times_log, factorial = logs_of(count, tally.logs)
        half, chance, stop = half + times_log, chance - factorial, stop + 1
    return stop, r, c, half, chance


@kernel
def _discrepancy(
    cells: Ints, margins: Ints, row: int, y_places: Ints, n: int, pearson: bool
) -> float:
    """One stratum's statistic. Products stay integers, so a perfect fit gives exactly 0.

    ``row`` and ``y_places`` say where the first row's total and the columns' are in ``margins``.
    """
    total, covered = 0.0, 0
    for k in range(len(cells)):
        count, column = cells[k, COUNT], y_places[np.uint32(cells[k, Y])]
        row += cells[k, X] != cells[max(k - 1, 0), X]
        product = np.int64(margins[np.uint32(row)]) * margins[np.uint32(column)]
        if pearson:
            total += float(count * n - product) ** 2 / product
            covered += product
        else:
            total += count * math.log(count * n / product)
    # Each empty cell adds its expected count to Pearson's statistic.
    return (total + (n * n - covered)) / n if pearson else 2 * total


@inlined
def read_stratum(margins: Ints, at: int) -> tuple[Ints, Ints, int, int]:
    """The row totals, column totals and size of the stratum at ``at``, and where the next is."""
    middle = at + HEADER + margins[at]
    end = middle + margins[at + 1]
    return margins[at + HEADER : middle], margins[middle:end], margins[at + 2], end


@kernel
def stratum_varies(rows: Ints, columns: Ints, n: int) -> bool:
    """Whether permuting within this stratum can change the statistic."""
    if len(rows) == n or len(columns) == n:
        return False
    return not (_lone_row_among_equals(rows, columns) or _lone_row_among_equals(columns, rows))


@kernel
def _lone_row_among_equals(rows: Ints, columns: Ints) -> bool:
    if len(rows) != 2 or min(rows[0], rows[1]) != 1:
        return False
    equal = True
    for total in columns:
        equal &= total == columns[0]
    return equal
