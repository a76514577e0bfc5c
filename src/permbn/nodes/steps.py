"""Thresholds of a number at which other columns jump, as pensions do at an age.

No spline follows a jump, and two columns that share what it misses would seem to need an edge.
"""

import numpy as np

from permbn.numerics.arrays import Floats, Matrix

MAX_STEPS = 3
#: A step explains this share of what a smooth curve leaves, and gains this chi-square.
MIN_SHARE, MIN_GAIN = 0.02, 30
#: The fewest rows on either side of a step.
MIN_ROWS = 10


def find_steps(values: Floats, smooth: Floats, columns: Floats, other: Matrix) -> tuple[float, ...]:
    """The values above which an ``other`` of ``columns[row, column]`` jumps, the clearest first.

    ``smooth[term, row]`` are the functions of the values that a regression has anyway.
    """
    order, rows, steps = np.argsort(values), len(values), list[float]()
    values, smooth, columns = values[order], smooth.take(order, 1), columns.take(order, 0)
    below = np.arange(1, rows + 1)
    possible = np.append(np.diff(values) > 0, False) & (np.minimum(below, rows - below) >= MIN_ROWS)
    while len(steps) < MAX_STEPS and possible.any() and other.any():
        sizes, turns = np.linalg.eigh(smooth @ smooth.T)
        basis = smooth.T @ (turns / np.sqrt(np.where(sizes > 1e-9 * rows, sizes, np.inf)))
        columns -= basis @ (basis.T @ columns)
        # The sum of squares that the basis leaves of each step. Under 1, it has the step already.
        left = below - np.einsum("ij,ij->i", *[basis.cumsum(axis=0)] * 2)
        totals = np.einsum("ij,ij->j", columns, columns) + 1e-3 * rows
        shares = columns.cumsum(axis=0) ** 2
        shares *= other / totals
        shares *= (possible / np.maximum(left, 1))[:, None]
        if shares.max() < max(MIN_SHARE, MIN_GAIN / rows):
            break
        at = shares.argmax() // len(other)
        steps.append(float(values[at] / 2 + values[at + 1] / 2))
        smooth = np.vstack([smooth, below > at + 1])
    return tuple(steps)
