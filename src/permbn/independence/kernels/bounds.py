"""Bounds on the p-value of PGM, PGE or PGF, from the ranges of the null's moments.

docs/methods.md proves them.
"""

import math

from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.monte_carlo import plausible_means
from permbn.independence.kernels.procedures import Answer, Procedure, Rules, set_p
from permbn.independence.kernels.ranges import Pool, Ranges, moment_ranges
from permbn.independence.kernels.rare import hold_rare
from permbn.independence.kernels.single import begin_test
from permbn.independence.kernels.statistics import Tally
from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel

# Added to log p on both sides, for rounding.
ALLOWANCE = 1e-6


@kernel
def bound_test(
    cells: Ints,
    procedure: Procedure,
    rules: Rules,
    tally: Tally,
    pool: Pool,
    answer: Answer,
) -> None:
    """Fill in ``answer`` with an upper bound on p, and with the ``slack`` down to a lower one.

    One bound is often enough to decide, unless Fisher's rule adds them up.
    """
    seen = begin_test(cells, procedure, rules.alpha, tally, answer)
    if answer.undecidable:
        return
    g, ranges = seen.statistic, moment_ranges(tally.margins[: seen.length], tally, pool)
    high = _log_bound(True, g, ranges, procedure) if rules.fisher or g > ranges.most_mean else 0.0
    low = seen.log_chance if procedure.floor else -math.inf
    high = max(low, high)
    if procedure.floor and procedure.scaled:
        held, _, rest = hold_rare(cells, seen, high, False, tally)
        if held > high:
            own = moment_ranges(tally.margins[: rest.length], tally, pool)
            high = max(high, held + _log_bound(True, rest.statistic, own, procedure))
    high = min(high + ALLOWANCE, 0.0)
    set_p(answer, math.exp(high), high, rules.alpha)
    if rules.fisher or answer.independent:
        low = max(low, _log_bound(False, g, ranges, procedure))
    answer.df, answer.permutations = math.nan, procedure.permutations
    answer.slack = high - (low - ALLOWANCE)


@kernel
def _log_bound(upper: bool, g: float, ranges: Ranges, procedure: Procedure) -> float:
    """The most or the least log p of ``g`` before any floor, for moments within these ranges."""
    least, most, least_variance, most_variance = ranges
    if least <= 0 or least_variance <= 0:
        return 0.0 if upper else -math.inf
    if procedure.permutations:
        least, most = plausible_means(ranges, procedure.permutations)
    mean = most if upper else least
    if not procedure.scaled:
        return chi_square_log_tail(g, mean)
    # At this mean, the fewest and the most degrees of freedom that the ranges allow.
    few, many = 2 * mean * least / most_variance, 2 * mean * most / least_variance
    df, factor = few if upper else many, _log_constant(many / 2) - _log_constant(few / 2)
    return chi_square_log_tail(g * df / mean, df) + (factor if upper else -factor)


@kernel
def _log_constant(shape: float) -> float:
    return shape * math.log(shape) - shape - math.lgamma(shape)
