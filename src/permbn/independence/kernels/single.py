"""One built-in test in full, from a query's cells to its answer."""

import math

from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.moments import Expander, null_moments
from permbn.independence.kernels.monte_carlo import decide, plausible_means, screen, simulate
from permbn.independence.kernels.procedures import Answer, Procedure, set_p
from permbn.independence.kernels.ranges import Pool, moment_ranges
from permbn.independence.kernels.rare import NEGLIGIBLE, drop_spoilers, hold_rare
from permbn.independence.kernels.samplers import Sampler
from permbn.independence.kernels.statistics import Observed, Tally, observe
from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State


@kernel
def begin_test(
    cells: Ints, procedure: Procedure, alpha: float, tally: Tally, answer: Answer
) -> Observed:
    """Fill in what needs no null distribution."""
    seen = observe(cells, procedure.pearson, tally)
    answer.statistic, answer.n, answer.scale = seen.statistic, seen.n, 1.0
    answer.permutations, answer.performed, answer.slack = 0, True, 0.0
    if procedure.asymptotic:
        answer.undecidable, answer.df = seen.adjusted_df == 0, seen.adjusted_df
    else:
        answer.undecidable = not seen.varies
        # A null with one value has the statistic as its mean.
        answer.df = seen.statistic if procedure.fitted else math.nan
    set_p(answer, 1.0, 0.0, alpha)
    return seen


@kernel
def run_test(
    cells: Ints,
    nominal_df: float,
    procedure: Procedure,
    alpha: float,
    seed: State,
    tally: Tally,
    pool: Pool,
    sampler: Sampler | None,
    expander: Expander | None,
    answer: Answer,
) -> None:
    """Fill in ``answer`` for one stack of tables.

    numba drops the branches that ask for an argument which is None, and so never compiles them.
    """
    seen = begin_test(cells, procedure, alpha, tally, answer)
    margins = tally.margins[: seen.length]
    if procedure.asymptotic and not procedure.adjusted:
        answer.df = nominal_df
    if procedure.sequential:
        answer.p_value = answer.log_p = math.nan
    if answer.undecidable:
        return
    if sampler is not None:
        _permute(cells, margins, nominal_df, procedure, alpha, seed, tally, sampler, answer)
        if procedure.fitted and not procedure.pearson:
            least, most = plausible_means(
                moment_ranges(margins, tally, pool), procedure.permutations
            )
            answer.df = min(max(answer.df, least), most)
    if expander is not None:  # noqa: SIM102 (numba drops only a branch of its own.)
        if procedure.fitted:
            mean, variance = null_moments(margins, procedure.pearson, expander)
            answer.scale = 2 * mean / variance if procedure.scaled else 1.0
            answer.df = mean * answer.scale
    if procedure.asymptotic or procedure.fitted:
        log_p = chi_square_log_tail(answer.statistic * answer.scale, answer.df)
        if procedure.floor:
            log_p = max(log_p, seen.log_chance)
        if expander is not None:  # noqa: SIM102
            if procedure.floor and procedure.scaled:
                log_p = _floored(log_p, cells, seen, procedure.pearson, tally, expander)
        set_p(answer, math.exp(log_p), log_p, alpha)


@kernel
def _floored(
    log_p: float, cells: Ints, seen: Observed, pearson: bool, tally: Tally, expander: Expander
) -> float:
    """Raise log p to the floors of `rare.py`."""
    held, kept, rest = hold_rare(cells, seen, log_p, pearson, tally)
    if held > log_p:
        log_rest = _log_tail(rest, pearson, tally, expander)
    elif pearson and held == -math.inf and log_p > math.log(NEGLIGIBLE):
        held, log_rest = 0.0, log_p  # The rest is the whole table.
    else:
        return log_p
    if pearson:
        own = tally.rest[0][:kept] if held < 0 else cells
        plain = tally.rest[1][: drop_spoilers(own, rest.statistic, tally)]
        if len(plain) < len(own):
            rest = observe(plain, True, tally)
            log_rest = max(log_rest, rest.log_chance, _log_tail(rest, True, tally, expander))
    return max(log_p, held + log_rest)


@kernel
def _log_tail(seen: Observed, pearson: bool, tally: Tally, expander: Expander) -> float:
    mean, variance = null_moments(tally.margins[: seen.length], pearson, expander)
    scale = 2 * mean / variance if variance > 0 else 0.0
    return chi_square_log_tail(seen.statistic * scale, mean * scale)


@kernel
def _permute(
    cells: Ints,
    margins: Ints,
    nominal_df: float,
    procedure: Procedure,
    alpha: float,
    seed: State,
    tally: Tally,
    sampler: Sampler,
    answer: Answer,
) -> None:
    """Fill in a decision, a p-value or the degrees of freedom, as the procedure asks."""
    # Sparse tables tie all the time. The second term covers rounding in sums of k log k.
    extreme = answer.statistic * (1 - 1e-9) - 1e-13 * answer.n
    if procedure.sequential:
        verdict = screen(cells, nominal_df, procedure, alpha, tally)
        if verdict < 0:
            verdict, answer.permutations = decide(margins, extreme, procedure, alpha, seed, sampler)
        answer.independent = verdict == 1
        return
    hits, mean = simulate(margins, extreme, procedure, seed, sampler)
    answer.permutations = procedure.permutations
    if procedure.fitted:
        answer.df = mean
    else:
        p_value = (hits + procedure.add_one) / (procedure.permutations + procedure.add_one)
        set_p(answer, p_value, math.log(p_value), alpha)
