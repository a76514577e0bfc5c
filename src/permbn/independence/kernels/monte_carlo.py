"""The steps of the tests that draw permutations."""

import math

from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.procedures import Procedure
from permbn.independence.kernels.ranges import Ranges
from permbn.independence.kernels.samplers import DRAWS, LANES, Sampler, sample_null
from permbn.independence.kernels.statistics import Tally, observe
from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State

#: PGF's mean of B draws is kept within this many standard errors of the exact mean.
ERRORS = 6.0


@kernel
def simulate(
    margins: Ints, extreme: float, procedure: Procedure, state: State, sampler: Sampler
) -> tuple[int, float]:
    """How many of B permuted statistics reach ``extreme``, and their mean."""
    hits, total = 0, 0.0
    for done in range(0, procedure.permutations, DRAWS):
        draws = sampler.draws[: min(DRAWS, procedure.permutations - done)]
        state = sample_null(margins, procedure.pearson, sampler, state, draws)
        for draw in draws:
            hits += draw >= extreme
            total += draw
    return hits, total / procedure.permutations


@kernel
def plausible_means(exact: Ranges, draws: int) -> tuple[float, float]:
    """The range to which PGF clips its mean. It holds the exact mean, so clipping never harms."""
    reach = ERRORS * math.sqrt(exact.most_variance / draws)
    # The draws are skewed, about as a scaled chi-square is.
    most = exact.most_mean + reach + reach * reach / (2 * exact.least_mean)
    return max(exact.least_mean - reach, exact.least_mean / 100), most


@kernel
def screen(cells: Ints, nominal_df: float, procedure: Procedure, alpha: float, tally: Tally) -> int:
    """Rule 1 of Algorithm 2: 0 for dependent, 1 for independent, -1 if it does not apply."""
    if not procedure.dependent_below < alpha < procedure.independent_above:
        return -1
    g = observe(cells, False, tally).statistic
    if math.exp(chi_square_log_tail(g, nominal_df)) < procedure.dependent_below:
        return 0
    pearson, _, adjusted_df = observe(cells, True, tally)[:3]
    if math.exp(chi_square_log_tail(pearson, float(adjusted_df))) > procedure.independent_above:
        return 1
    return -1


@kernel
def decide(
    margins: Ints,
    extreme: float,
    procedure: Procedure,
    alpha: float,
    state: State,
    sampler: Sampler,
) -> tuple[int, int]:
    """Rules 2 and 3 after each permutation: 1 for independent, else 0, and how many it took."""
    limit, done, hits = procedure.permutations, 0, 0
    while done < limit:
        # Most searches stop early, so the first block is small.
        draws = sampler.draws[: min(LANES if done else 16, limit - done)]
        state = sample_null(margins, procedure.pearson, sampler, state, draws)
        for draw in draws:
            done += 1
            hits += draw >= extreme
            radius = procedure.normal_quantile / (2 * math.sqrt(done))
            if hits / done + radius <= alpha or (hits + limit - done) / limit < alpha:
                return 0, done
            if hits / done - radius >= alpha or hits / limit > alpha:
                return 1, done
    return int(hits / limit > alpha), done
