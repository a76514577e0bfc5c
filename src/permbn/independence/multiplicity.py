"""P-values adjusted for the number of tests."""

import numpy as np

from permbn.numerics.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Rejecting those up to alpha makes any false rejection that rare, however tests depend."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p_values: Floats, tests: int) -> Floats:
    """Rejecting those up to q keeps the expected share of false rejections under q.

    Any of the ``tests`` whose p-value is not given counts as 1.
    """
    order, adjusted = np.argsort(-p_values), np.empty(len(p_values))
    ranks = np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum.accumulate(p_values[order] * tests / ranks)
    return np.minimum(adjusted, 1)
