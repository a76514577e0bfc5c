"""The log of the gamma function, without the tenth of a second that importing SciPy's takes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from permbn.numerics.arrays import Floats


def log_gamma(values: ArrayLike) -> Floats:
    flat = np.ravel(values).tolist()
    return np.fromiter(map(math.lgamma, flat), float, len(flat)).reshape(np.shape(values))
