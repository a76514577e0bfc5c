"""Bounds on the p-value of PGM, PGE or PGF, from estimates of the null's moments.

The margins are measured, not proved. They hold for each stratum, and so for any sum of strata.
"""

import math

from permbn.independence.kernels.distributions import rough_log_tail
from permbn.independence.kernels.estimates import estimate_moments
from permbn.independence.kernels.procedures import Answer, Procedure, Rules, set_p
from permbn.independence.kernels.rare import hold_rare
from permbn.independence.kernels.single import begin_test
from permbn.independence.kernels.statistics import Tally, log_probability
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import kernel

LOWER, UPPER = -1, 1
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


@kernel
def bound_test(
    cells: Ints,
    procedure: Procedure,
    rules: Rules,
    tally: Tally,
    scratch: Floats | None,
    answer: Answer,
) -> bool:
    """Fill in ``answer`` with an upper bound on p, and with the ``slack`` down to a lower one.

    One bound is often enough to decide, unless Fisher's rule adds them up. A test that has no
    bounds has no ``scratch``, and the result is then False.
    """
    if scratch is None:
        return False
    margins = tally.margins[: begin_test(cells, procedure, rules.alpha, tally, answer)]
    if answer.undecidable:
        return True
    g, low, high = answer.statistic, -math.inf, 0.0
    mean, variance = estimate_moments(margins, scratch)
    if rules.fisher or g > mean:
        high = _log_bound(UPPER, g, mean, variance, answer.n, procedure)
        if procedure.floor:
            low = log_probability(cells, margins, tally.log_factorials)
            high = max(high, low)
            held, rest, length = hold_rare(cells, margins, low, high, False, tally)
            if held > high:
                m, v = estimate_moments(tally.margins[:length], scratch)
                high = max(high, held + _log_bound(UPPER, rest, m, v, answer.n, procedure))
    high = min(high + ALLOWANCE, 0.0)
    set_p(answer, math.exp(high), high, rules.alpha)
    if rules.fisher or answer.independent:
        low = max(low, _log_bound(LOWER, g, mean, variance, answer.n, procedure))
    answer.df, answer.permutations = math.nan, procedure.permutations
    answer.slack = high - (low - ALLOWANCE)
    return True


@kernel
def _log_bound(
    side: int, g: float, mean: float, variance: float, n: int, procedure: Procedure
) -> float:
    """The most or the least log p of ``g``, for a null of about these moments, before any floor."""
    if not variance > RELIABLE * n:
        return 0.0 if side == UPPER else -math.inf
    narrow, wide = LEAST_SPREAD * variance / mean, MOST_SPREAD * variance / mean
    centre = mean * (MOST_MEAN if side == UPPER else LEAST_MEAN)
    if procedure.scaled:
        return side * max(side * _log_tail(g, centre, narrow), side * _log_tail(g, centre, wide))
    if procedure.permutations:
        # Bernstein's inequality, for draws whose tails are those of a scaled chi-square.
        step = wide / procedure.permutations
        reach = ERRORS * math.sqrt(MOST_MEAN * mean * step)
        # If every draw is 0, PGF's p is 1. Only a mean of many draws rules that out.
        if LEAST_MEAN * mean <= reach and procedure.permutations < MANY_DRAWS and side == UPPER:
            return 0.0
        centre += reach + ERRORS * ERRORS / 2 * step if side == UPPER else -reach
    return _log_tail(g, centre, 2.0) if centre > 0 else -math.inf


@kernel
def _log_tail(g: float, mean: float, spread: float) -> float:
    return rough_log_tail(2 * g / spread, 2 * mean / spread, TOLERANCE)
