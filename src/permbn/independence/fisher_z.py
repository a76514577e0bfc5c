"""The partial correlation test, for continuous data."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from permbn.data.counting import Floats
from permbn.data.dataset import Dataset, Kind
from permbn.independence.base import BoundTest, CIResult, EncodedTest
from permbn.independence.kernels.correlation import partial_correlation


@dataclass(frozen=True)
class FisherZ(EncodedTest):
    """Refer z = atanh(r) sqrt(n - k - 3) to the normal, for r partial on k given variables."""

    kinds = frozenset({Kind.NUMBERS})

    def prepare(self, data: Dataset) -> BoundTest:
        values = np.array([data.numbers[name] for name in data.names])
        return lambda query, rows, alpha, _: correlate(values[query].compress(rows, axis=1), alpha)


def correlate(values: Floats, alpha: float) -> CIResult:
    """The test on the rows (x, y, given...) of ``values``, which it overwrites."""
    correlation, rank = partial_correlation(values)
    spare = values.shape[1] - rank - 3
    if spare <= 0 or math.isnan(correlation):
        return CIResult.from_p(1.0, alpha, statistic=0.0, undecidable=True)
    z = math.copysign(math.atanh(min(abs(correlation), 1 - 1e-15)), correlation) * math.sqrt(spare)
    return CIResult.from_log_p(min(math.log(2) + log_ndtr(-abs(z)), 0.0), alpha, statistic=z)
