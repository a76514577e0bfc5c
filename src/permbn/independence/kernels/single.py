"""One built-in test in full, from a query's cells to its answer."""

import math

from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.moments import Expander, new_expander, null_moments
from permbn.independence.kernels.monte_carlo import decide, screen, simulate
from permbn.independence.kernels.procedures import Answer, Procedure, set_p
from permbn.independence.kernels.rare import hold_rare
from permbn.independence.kernels.samplers import Sampler, new_sampler
from permbn.independence.kernels.statistics import (
    Tally,
    log_probability,
    new_tally,
    null_varies,
    observe,
    total_count,
)
from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State


def new_buffers(
    procedure: Procedure, rows: int, levels: int, columns: int = 2
) -> tuple[Tally, Sampler | None, Expander | None]:
    """Memory for tests on up to ``rows`` rows and ``levels`` levels, among ``columns``.

    What a test does not need is None. numba drops the branches that ask for an argument which is
    None, so each kind of test compiles only its own code.
    """
    sampler = expander = None
    if procedure.permutations:
        sampler = new_sampler(rows, levels, procedure.pearson)
    elif procedure.fitted:
        # A long search meets the same margins again; a short one would only pay to touch memory.
        slots = 1 << min(max((rows * columns).bit_length() - 4, 10), 17)
        expander = new_expander(rows, levels, procedure.scaled, slots)
    return new_tally(rows, levels), sampler, expander


@kernel
def begin_test(
    cells: Ints, procedure: Procedure, alpha: float, tally: Tally, answer: Answer
) -> int:
    """Fill in what needs no null distribution. Returns the length of ``tally.margins`` in use."""
    statistic, adjusted_df, length = observe(cells, procedure.pearson, tally)
    answer.statistic, answer.n, answer.scale = statistic, total_count(cells), 1.0
    answer.permutations, answer.performed, answer.slack = 0, True, 0.0
    if procedure.asymptotic:
        answer.undecidable, answer.df = adjusted_df == 0, adjusted_df
    else:
        answer.undecidable = not null_varies(tally.margins[:length])
        # A null with one value has the statistic as its mean.
        answer.df = statistic if procedure.fitted else math.nan
    set_p(answer, 1.0, 0.0, alpha)
    return length


@kernel
def run_test(
    cells: Ints,
    nominal_df: float,
    procedure: Procedure,
    alpha: float,
    seed: State,
    tally: Tally,
    sampler: Sampler | None,
    expander: Expander | None,
    answer: Answer,
) -> None:
    """Fill in ``answer`` for one stack of tables."""
    margins = tally.margins[: begin_test(cells, procedure, alpha, tally, answer)]
    if procedure.asymptotic and not procedure.adjusted:
        answer.df = nominal_df
    if procedure.sequential:
        answer.p_value = answer.log_p = math.nan
    if answer.undecidable:
        return
    if sampler is not None:
        _permute(cells, margins, nominal_df, procedure, alpha, seed, tally, sampler, answer)
    if expander is not None:
        mean, variance = null_moments(margins, procedure.pearson, expander)
        answer.scale = 2 * mean / variance if procedure.scaled else 1.0
        answer.df = mean * answer.scale
    if procedure.asymptotic or procedure.fitted:
        log_p = chi_square_log_tail(answer.statistic * answer.scale, answer.df)
        if expander is not None:  # noqa: SIM102 (numba drops only a branch of its own.)
            if procedure.floor:
                log_p = _floored(log_p, cells, margins, procedure.pearson, tally, expander)
        set_p(answer, math.exp(log_p), log_p, alpha)


@kernel
def _floored(
    log_p: float, cells: Ints, margins: Ints, pearson: bool, tally: Tally, expander: Expander
) -> float:
    """Raise log p to the probability of the observed tables, and to the floor of `rare.py`."""
    whole = log_probability(cells, margins, tally.log_factorials)
    log_p = max(log_p, whole)
    held, statistic, length = hold_rare(cells, margins, whole, log_p, pearson, tally)
    if held <= log_p:
        return log_p
    mean, variance = null_moments(tally.margins[:length], pearson, expander)
    scale = 2 * mean / variance if variance > 0 else 0.0
    return max(log_p, held + chi_square_log_tail(statistic * scale, mean * scale))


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
