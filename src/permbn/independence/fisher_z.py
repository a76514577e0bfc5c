"""The partial correlation test, for continuous data."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from permbn.data.counting import Floats
from permbn.errors import InputError
from permbn.independence.base import CIResult, CITest
from permbn.independence.kernels.correlation import partial_correlation


@dataclass(frozen=True)
class FisherZ(CITest):
    """Refer z = atanh(r) sqrt(n - k - 3) to the normal, for r partial on k given variables."""

    def test_columns(
        self,
        x: pd.Series,
        y: pd.Series,
        given: pd.DataFrame,
        alpha: float,
        rng: np.random.Generator,
    ) -> CIResult:
        return correlate(as_numbers(pd.concat([x, y, given], axis=1)), alpha)


def correlate(values: Floats, alpha: float) -> CIResult:
    """The test on the rows (x, y, given...) of ``values``, which it overwrites."""
    correlation, rank = partial_correlation(values)
    spare = values.shape[1] - rank - 3
    if spare <= 0 or math.isnan(correlation):
        return CIResult.from_p(1.0, alpha, statistic=0.0, undecidable=True)
    z = math.copysign(math.atanh(min(abs(correlation), 1 - 1e-15)), correlation) * math.sqrt(spare)
    return CIResult.from_log_p(min(math.log(2) + log_ndtr(-abs(z)), 0.0), alpha, statistic=z)


def as_numbers(frame: pd.DataFrame) -> Floats:
    """The frame as ``values[column, row]``, with NaN for a missing cell."""
    values = np.empty(frame.shape[::-1])
    for position, (name, column) in enumerate(frame.items()):
        try:
            values[position] = column.astype(object).to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(f"FisherZ needs numbers, and column {name!r} has text.") from None
        if np.isinf(values[position]).any():
            raise InputError(f"Column {name!r} holds an infinite value.")
    return values
