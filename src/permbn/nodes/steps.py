"""Thresholds of a number at which other columns jump, as pensions do at an age.

No spline follows a jump, and two columns that share what it misses would seem to need an edge.
"""

import numpy as np

from permbn.numerics.arrays import Floats, Matrix, Positions
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, full, highest, load, maximum, store

MAX_STEPS = 3
#: A step explains this share of what a smooth curve leaves, and gains this chi-square.
MIN_SHARE, MIN_GAIN = 0.02, 30
#: The fewest rows on either side of a step.
MIN_ROWS = 10


def find_steps(values: Floats, smooth: Floats, columns: Floats, other: Matrix) -> tuple[float, ...]:
    """The values above which an ``other`` of ``columns[row, column]`` jumps, the clearest first.

    ``smooth[term, row]`` are the functions of the values that a regression has anyway. The columns
    are padded to whole lanes.
    """
    order, rows, steps = np.argsort(values), len(values), list[float]()
    rising, below = values[order], np.arange(1, rows + 1)
    possible = np.append(np.diff(rising) > 0, False) & (np.minimum(below, rows - below) >= MIN_ROWS)
    while len(steps) < MAX_STEPS and possible.any() and other.any():
        sizes, turns = np.linalg.eigh(smooth @ smooth.T)
        basis = smooth.T @ (turns / np.sqrt(np.where(sizes > 1e-9 * rows, sizes, np.inf)))
        loads, shares = basis.T @ columns, np.empty(rows)
        totals = np.einsum("ij,ij->j", columns, columns) - (loads * loads).sum(axis=0)
        sums = np.zeros(len(loads)), np.zeros(len(other))
        _step_shares(columns, basis, loads, other / (totals + 1e-3 * rows), order, *sums, shares)
        at = (shares := shares * possible).argmax()
        if shares[at] < max(MIN_SHARE, MIN_GAIN / rows):
            break
        steps.append(float(rising[at] / 2 + rising[at + 1] / 2))
        smooth = np.vstack([smooth, values > rising[at]])
    return tuple(steps)


@kernel
def _step_shares(
    columns: Floats,
    basis: Floats,
    loads: Floats,
    weights: Floats,
    order: Positions,
    basis_sums: Floats,
    column_sums: Floats,
    shares: Floats,
) -> None:
    """For a step after each row in order, the most that it explains of a column beyond the basis.

    ``weights`` turns each column's sum of squares into a share.
    """
    for at in range(len(order)):
        row, left, most = order[at], at + 1.0, full(0.0)
        for k in range(len(loads)):
            basis_sums[k] += basis[row, k]
            left -= basis_sums[k] * basis_sums[k]
        for i in range(0, len(weights), LANES):
            rest = load(column_sums, i) + load(columns, (row, i))
            store(column_sums, i, rest)
            for k in range(len(loads)):
                rest -= basis_sums[k] * load(loads, (k, i))
            most = maximum(most, rest * rest * load(weights, i))
        # ``left`` is what the basis leaves of the step. Under 1, it has the step already.
        shares[at] = highest(most) / max(left, 1.0)
