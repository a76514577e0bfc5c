"""Thresholds of a number at which other columns jump, as pensions do at an age.

No spline follows a jump, and two columns that share what it misses would seem to need an edge.
"""

import numpy as np

from permbn.numerics.arrays import Floats

MAX_STEPS = 3
#: A step explains this share of what a smooth curve leaves, and gains this chi-square.
MIN_SHARE, MIN_GAIN = 0.02, 30
#: The fewest rows on either side of a step.
MIN_ROWS = 10


def find_steps(values: Floats, smooth: Floats, others: Floats) -> tuple[float, ...]:
    """The values above which one of ``others[column, row]`` jumps, the clearest first.

    ``smooth[term, row]`` are the functions of the values that a regression has anyway.
    """
    order, rows, steps = np.argsort(values), len(values), list[float]()
    values, smooth, others = values[order], smooth.take(order, 1), others.take(order, 1)
    below = np.arange(1, rows + 1)
    possible = np.append(np.diff(values) > 0, False) & (np.minimum(below, rows - below) >= MIN_ROWS)
    while len(steps) < MAX_STEPS and possible.any() and len(others):
        sizes, turns = np.linalg.eigh(smooth @ smooth.T)
        basis = (turns / np.sqrt(np.where(sizes > 1e-9 * rows, sizes, np.inf))).T @ smooth
        others = others - others @ basis.T @ basis
        # The sum of squares that the basis leaves of each step. Under 1, it has the step already.
        left = below - (basis.cumsum(axis=1) ** 2).sum(axis=0)
        totals = np.einsum("ij,ij->i", others, others)[:, None] + 1e-3 * rows
        shares = (others.cumsum(axis=1) ** 2 / totals).max(axis=0) / np.maximum(left, 1) * possible
        if shares.max() < max(MIN_SHARE, MIN_GAIN / rows):
            break
        at = shares.argmax()
        steps.append(float(values[at] / 2 + values[at + 1] / 2))
        smooth = np.vstack([smooth, below > at + 1])
    return tuple(steps)
