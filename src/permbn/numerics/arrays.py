"""The types of array that kernels pass to each other."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Positions = NDArray[np.intp]
#: A column's levels by number.
Codes = NDArray[np.int16]
#: Marks pairs of nodes by their positions.
Matrix = NDArray[np.bool_]
