"""Bounds on the p-value of PGM, PGE or PGF, from estimates of the null's moments.

The margins are measured, not proved. They hold for each stratum, and so for any sum of strata.
"""

import math

import numpy as np

from permbn.compiled import kernel
from permbn.data.counting import Floats, Ints
from permbn.independence.kernels.distributions import rough_log_tail
from permbn.independence.kernels.estimates import estimate_moments
from permbn.independence.kernels.procedures import FITTED, MOMENTS, Answer, Procedure, set_p
from permbn.independence.kernels.rare import hold_rare
from permbn.independence.kernels.single import begin_test
from permbn.independence.kernels.statistics import Tally, log_probability

#: The exact mean, and the exact variance over the mean, as multiples of their estimates.
LEAST_MEAN, MOST_MEAN = 0.96, 1.04
LEAST_SPREAD, MOST_SPREAD = 0.6, 1.4
# PGF's mean of B draws is allowed this many standard errors, and more above for its skew.
ERRORS = 6.0
MANY_DRAWS = 50
TOLERANCE = 1e-5
# Added to log p on both sides, for rough tails and for a maximum between the two spreads.
ALLOWANCE = 0.05
# A variance under this much a row may be mostly rounding error.
RELIABLE = 1e-10


def new_scratch(procedure: Procedure, levels: int) -> Floats | None:
    """Scratch space for `bound_test`, or None for a test that has no bounds."""
    return np.empty((2, levels)) if procedure.null >= FITTED and not procedure.pearson else None


@kernel
def bound_test(
    cells: Ints, procedure: Procedure, alpha: float, tally: Tally, scratch: Floats, answer: Answer
) -> None:
    """Fill in ``answer`` with an upper bound on p, and with the ``slack`` down to a lower one."""
    margins = tally.margins[: begin_test(cells, procedure, alpha, tally, answer)]
    if answer.undecidable:
        return
    low, high = _log_tails(answer.statistic, margins, answer.n, procedure, scratch)
    if procedure.floor:
        whole = log_probability(cells, margins, tally.log_factorials)
        low, high = max(low, whole), max(high, whole)
        held, g, length = hold_rare(cells, margins, whole, high, False, tally)
        if held > high:
            rest = _log_tails(g, tally.margins[:length], answer.n, procedure, scratch)
            high = max(high, held + rest[1])
    low, high = low - ALLOWANCE, min(high + ALLOWANCE, 0.0)
    set_p(answer, math.exp(high), high, alpha)
    answer.df, answer.permutations, answer.slack = math.nan, procedure.permutations, high - low


@kernel
def _log_tails(
    g: float, margins: Ints, n: int, procedure: Procedure, scratch: Floats
) -> tuple[float, float]:
    """The least and the most log p of the statistic ``g``, before any floor."""
    mean, variance = estimate_moments(margins, scratch)
    if not variance > RELIABLE * n:
        return -math.inf, 0.0
    spread = variance / mean
    least, most = LEAST_MEAN * mean, MOST_MEAN * mean
    narrow, wide = LEAST_SPREAD * spread, MOST_SPREAD * spread
    if procedure.null == MOMENTS:
        low = min(_log_tail(g, least, narrow), _log_tail(g, least, wide))
        return low, max(_log_tail(g, most, narrow), _log_tail(g, most, wide))
    if procedure.null == FITTED:
        # Bernstein's inequality, for draws whose tails are those of a scaled chi-square.
        step = wide / procedure.permutations
        reach = ERRORS * math.sqrt(most * step)
        least, most = least - reach, most + reach + ERRORS * ERRORS / 2 * step
    if least > 0:
        return _log_tail(g, least, 2.0), _log_tail(g, most, 2.0)
    # If every draw is 0, PGF's p is 1. Only a mean of many draws rules that out.
    return -math.inf, _log_tail(g, most, 2.0) if procedure.permutations >= MANY_DRAWS else 0.0


@kernel
def _log_tail(g: float, mean: float, spread: float) -> float:
    return rough_log_tail(2 * g / spread, 2 * mean / spread, TOLERANCE)
