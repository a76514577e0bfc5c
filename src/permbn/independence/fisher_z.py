"""The partial correlation test, for continuous data."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from permbn.data.dataset import Dataset, Kind
from permbn.independence.base import BoundTest, CIResult, EncodedTest
from permbn.independence.kernels.design import normalise, remove_one
from permbn.numerics.arrays import Floats
from permbn.numerics.compiled import kernel
from permbn.numerics.vectors import dot

# A residual under this share of its variable's sum of squares is rounding error.
DETERMINED = 1e-20


@dataclass(frozen=True)
class FisherZ(EncodedTest):
    """The partial correlation test, for numbers that depend on each other linearly.

    With r the correlation of X and Y after regressing both on k given columns, the statistic
    z = atanh(r) sqrt(n - k - 3) is compared with the standard normal, on both sides. The test has
    no parameters. For curved relations, or labels beside numbers, use `Mixed`.

    References:
        Kalisch and Bühlmann (2007), Estimating high-dimensional directed acyclic graphs with the
        PC-algorithm.

    Example:
        >>> import numpy as np
        >>> import pandas as pd
        >>> import permbn
        >>> cause, a, b = np.random.default_rng(0).normal(size=(3, 200))
        >>> frame = pd.DataFrame({"cause": cause, "x": cause + a, "y": cause + b})
        >>> permbn.ci_test(frame, "x", "y", test=permbn.FisherZ()).independent
        False
        >>> permbn.ci_test(frame, "x", "y", given=["cause"], test="FisherZ").independent
        True
    """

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
    return CIResult.from_log_p(
        min(math.log(2) + scipy.special.log_ndtr(-abs(z)), 0.0), alpha, statistic=z
    )


@kernel
def partial_correlation(values: Floats) -> tuple[float, int]:
    """The correlation of rows 0 and 1 given the rest, and the rank of the rest.

    Gram-Schmidt stays accurate on nearly collinear columns.
    It is NaN if either is constant or determined by the rest. ``values`` is overwritten.
    """
    for row in values:
        origin, total = row[0], 0.0
        for i in range(len(row)):
            row[i] -= origin  # Leaves a constant exactly 0, as subtracting its mean might not.
            total += row[i]
        for i in range(len(row)):
            row[i] -= total / len(row)
        normalise(row, 0.0)
    rank = 0
    for k in range(len(values) - 1, 1, -1):
        if normalise(values[k], DETERMINED):
            rank += 1
            for other in range(k):
                remove_one(values[k], values[other])
    if normalise(values[0], DETERMINED) and normalise(values[1], DETERMINED):
        return dot(values[0], values[1]), rank
    return math.nan, rank
