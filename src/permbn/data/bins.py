"""Numbers between known cut points."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: The ascending cut points of each column that is cut.
Cuts = Mapping[str, Sequence[float]]


def binned(values: NDArray[np.float64], cuts: Sequence[float]) -> pd.Categorical:
    """Each value's bin. One that equals a cut point falls in the lower bin, and NaN in none."""
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    return pd.Categorical.from_codes(codes, bin_names(cuts))


def bin_names(cuts: Sequence[float]) -> list[str]:
    """Names without commas or brackets, which BIF could not hold."""
    if not cuts:
        return ["any"]
    bounds = [f"{cut:.12g}" for cut in cuts]
    if len(set(bounds)) < len(bounds):
        bounds = [repr(cut) for cut in cuts]
    between = (f"{low}_to_{high}" for low, high in pairwise(bounds))
    return [f"up_to_{bounds[0]}", *between, f"over_{bounds[-1]}"]
