"""Wide ranges for the mean and variance of G, from inequalities alone.

They cost a tenth of those of `ranges.py`, and are enough for most tests of a strong dependence.
docs/methods.md proves them.
"""

import numpy as np

from permbn.independence.kernels.ranges import Ranges, widened
from permbn.independence.kernels.statistics import read_stratum
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, Lanes, full, load, maximum, minimum, total

#: The squared second difference of k log k is at most these, at 0 and from 1 on.
FIRST_SQUARE, LATER_SQUARE = 1.922, 0.274


@kernel
def rough_ranges(margins: Ints, scratch: Floats) -> Ranges:
    """The ranges for these margins. The least variance is 0."""
    at, size = 0, 0
    least = most = wide = full(0.0)
    while at < len(margins):
        rows, columns, n, at = read_stratum(margins, at)
        if len(rows) > len(columns):
            rows, columns = columns, rows
        for first in range(0, len(columns), LANES):
            for j in range(LANES):
                scratch[j] = columns[np.uint32(first + j)] if first + j < len(columns) else n
            own = _sum_columns(float(n), rows, load(scratch, 0))
            least, most, wide = least + own[0], most + own[1], wide + own[2]
        size += n
    return widened(total(least), total(most), 0.0, total(wide), size)


@kernel
def _sum_columns(n: float, rows: Ints, b: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """By column, the least and most mean of k log(k/E), and the most weighted variance.

    A column with the total n is padding, and gets zeros.
    """
    per_0, per_1, per_2 = 1 / n, 1 / (n - 1), 1 / max(n - 2, 1.0)
    per_3, per_4, n_over_b = 1 / max(n - 3, 1.0), 1 / max(n - 4, 1.0), n / b
    least = most = first = beyond = full(0.0)
    for row in rows:
        a = float(row)
        expected, inverse = a * (b * per_0), 1 / a * n_over_b
        spread = (n - a) * ((n - b) * per_0 * per_1)  # Var K / E.
        mean_0, mean_1 = (a - 1) * ((b - 1) * per_1), (a - 1) * ((b - 1) * per_2)
        d, low = 1 / (1 + mean_0), spread / (2 * expected + 2 / 3)
        y = spread * d
        jensen = 1 - y * (1 / 2 + y * (1 / 6 + y * (1 / 12 + y * (1 / 20))))
        least += expected * low
        most += spread * (jensen - expected * mean_0 * d * d * (1 / 2 - d * (1 / 3)))
        under, over = d * (3 / 2 - d * (1 / 2)) - low, maximum(mean_1 + 1 / 2 - expected, 0.0)
        first += maximum(expected * under * under, 2 * d * over * over)
        mean_2 = (a - 2) * ((b - 2) * per_4)
        square = LATER_SQUARE + (FIRST_SQUARE - LATER_SQUARE) / (1 + mean_2 * (1 + mean_2 / 2))
        square *= a * (a - 1) * (b * (b - 1) * per_2 * per_3)
        beyond += (n - a - 1) * minimum(square, 1 + inverse * (1 + 31 * inverse))
    wide = (first + beyond * (n - b - 1) * (per_1 * per_2 / 2)) * (n * per_1)
    return least, most, wide * minimum(n - b, 1.0)
