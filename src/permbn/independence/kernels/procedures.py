"""A built-in test, the rules of a search and a query's answer, as the kernels see them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.compiled import kernel

#: One query's result: the fields of `CIResult`, with NaN for None. After a shortcut, p is an upper
#: bound and the true log p is up to ``slack`` lower, on the same side of alpha.
ANSWER = np.dtype(
    [(name, np.float64) for name in ("p_value", "log_p", "statistic", "df", "scale", "slack")]
    + [("n", np.int64), ("permutations", np.int64)]
    + [(name, np.bool_) for name in ("independent", "undecidable", "performed")],
    align=True,
)
Answer = Any
#: The shortcuts that a caller allows: none, close bounds on p, or any bound that decides.
FULL, CLOSE, ROUGH = range(3)
Keys = NDArray[np.uint64]
# Lets a sum such as 20 x (50 / 500) meet a threshold of 2 despite rounding.
POWER_SLACK = 1 - 1e-12


class Procedure(NamedTuple):
    """A built-in test as the kernels see it. With no flag set, p is the share of hits.

    The fields without a comment are the settings of the same name in builtin.py.
    """

    pearson: bool
    permutations: int = 0
    add_one: bool = False
    asymptotic: bool = False  # The null is a chi-square with the table's degrees of freedom.
    adjusted: bool = False
    fitted: bool = False  # It has the mean of the permutations: of all, if none are drawn.
    scaled: bool = False  # It has their variance too.
    floor: bool = False
    sequential: bool = False  # Drawing stops once the decision is clear.
    normal_quantile: float = 0.0  # The half-width of Rule 2's interval, in standard errors.
    dependent_below: float = 0.0
    independent_above: float = 1.0


class Rules(NamedTuple):
    """How queries are answered. ``keys`` holds a hash of the root seed and each column's name."""

    alpha: float
    power_threshold: float
    fisher: bool
    keys: Keys


@kernel
def set_p(answer: Answer, p_value: float, log_p: float, alpha: float) -> None:
    """Record a p-value and the decision that follows from it."""
    answer.p_value, answer.log_p, answer.independent = p_value, log_p, p_value > alpha
