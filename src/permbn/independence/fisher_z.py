"""The partial correlation test, for continuous data."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from permbn.errors import InputError
from permbn.independence.base import CIResult, CITest
from permbn.independence.kernels.counting import Floats

# A residual under this share of its column's length is rounding error.
DETERMINED = 1e-10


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
        columns = [x, y, *(column for _, column in given.items())]
        values = np.column_stack([_standardise(column) for column in columns])
        fit, _, rank, _ = np.linalg.lstsq(values[:, 2:], values[:, :2], rcond=DETERMINED)
        residuals = values[:, :2] - values[:, 2:] @ fit
        lengths, spare = np.linalg.norm(residuals, axis=0), len(x) - rank - 3
        if spare <= 0 or lengths.min() < DETERMINED:
            return CIResult.from_p(1.0, alpha, statistic=0.0, undecidable=True)
        correlation = residuals[:, 0] @ residuals[:, 1] / lengths.prod()
        z = math.atanh(np.clip(correlation, -1 + 1e-15, 1 - 1e-15)) * math.sqrt(spare)
        return CIResult.from_log_p(min(math.log(2) + log_ndtr(-abs(z)), 0.0), alpha, statistic=z)


def _standardise(column: pd.Series) -> Floats:
    """The column centred, with length 1; zeros if it is constant."""
    try:
        values: Floats = column.to_numpy(dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"FisherZ needs numbers, and column {column.name!r} has text.") from error
    if not np.isfinite(values).all():
        raise InputError(f"Column {column.name!r} holds an infinite value.")
    if values.min() == values.max():
        return np.zeros_like(values)
    values = values - values.mean()
    return values / np.linalg.norm(values)
