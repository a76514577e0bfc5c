"""Natural cubic splines: cubic between the knots, and straight beyond the first and the last."""

import numpy as np
import scipy

from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import vectorised


def place_knots(values: Floats, count: int) -> Floats:
    """``count`` knots among the distinct values, or all of those if there are no more.

    The knots are evenly spaced on a normal variable, and reach further out as the values grow many.
    """
    distinct = np.unique(values)
    if len(distinct) <= count:
        return distinct
    reach = -scipy.special.ndtri(0.3 / len(values) ** 0.5)
    spots = scipy.special.ndtr(np.linspace(-reach, reach, count)) * (len(distinct) - 1)
    return np.asarray(np.interp(spots, np.arange(len(distinct)), distinct))


@vectorised
def fill_spline(values: Floats, knots: Floats, basis: Floats) -> None:
    """Fill in ``basis[term, row]`` with the curved terms, which are two fewer than the knots.

    With a constant and the values themselves, they span the splines on these knots.
    """
    for k in range(len(knots) - 2):
        knot, next_to_last, last, term = knots[k], knots[-2], knots[-1], basis[k]
        own, common = 1 / (last - knot), 1 / (last - next_to_last)
        for i in range(len(values)):
            value = values[i]
            a, b, c = max(value - knot, 0.0), max(value - next_to_last, 0.0), max(value - last, 0.0)
            term[i] = (a * a * a - c * c * c) * own - (b * b * b - c * c * c) * common
