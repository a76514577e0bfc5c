"""Ranks and normal scores of values, none of which is NaN."""

import numpy as np
import scipy

from permbn.numerics.arrays import Floats


def midranks(values: Floats) -> Floats:
    """The share of the values below each, counting its equals by half."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2) / len(values))[places]


def normal_scores(values: Floats) -> Floats:
    """The standard normal quantile of each value's midrank."""
    return np.asarray(scipy.special.ndtri(midranks(values)))
