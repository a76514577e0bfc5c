"""The built-in tests, from a query's cells to its answer."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from permbn.compiled import kernel
from permbn.data.counting import COUNT, Floats, Ints
from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.moments import Expander, new_expander, null_moments
from permbn.independence.kernels.random import State
from permbn.independence.kernels.samplers import Sampler, new_sampler, sample_null
from permbn.independence.kernels.statistics import (
    Tally,
    log_probability,
    new_tally,
    null_varies,
    observe,
)
from permbn.independence.kernels.urns import LANES

NOMINAL, ADJUSTED, COUNTED, SEQUENTIAL, FITTED, EXACT_MEAN, MOMENTS = range(7)
# Permuted statistics are drawn this many at a time, so memory does not grow with B.
DRAWS = 10 * LANES

#: One query's result: the fields of `CIResult`, with NaN for None.
ANSWER = np.dtype(
    [(name, np.float64) for name in ("p_value", "log_p", "statistic", "df", "scale")]
    + [("n", np.int64), ("permutations", np.int64)]
    + [(name, np.bool_) for name in ("independent", "undecidable", "performed")],
    align=True,
)
Answer = Any


class Procedure(NamedTuple):
    """A built-in test as the kernels see it. Each kind of null reads only its own fields."""

    null: int
    pearson: bool
    permutations: int = 0
    add_one: bool = False
    normal_quantile: float = 0.0
    dependent_below: float = 0.0
    independent_above: float = 1.0
    floor: bool = False


class Workspace(NamedTuple):
    """All the memory that one thread's tests use."""

    tally: Tally
    sampler: Sampler
    expander: Expander
    draws: Floats


def new_workspace(procedure: Procedure, rows: int, levels: int, columns: int = 2) -> Workspace:
    """Memory for queries of up to ``rows`` rows and ``levels`` levels, among ``columns``."""
    covered = 0 if procedure.null in (NOMINAL, ADJUSTED) else rows
    sampler = new_sampler(*_look_up_tables(covered, procedure.pearson), levels)
    # A long search meets the same margins again; a short one would only pay to touch the memory.
    slots = 1 << min(max((rows * columns).bit_length() - 2, 12), 17)
    expander = new_expander(rows, levels, procedure.null == MOMENTS, slots)
    return Workspace(new_tally(rows, levels), sampler, expander, np.empty(DRAWS))


@lru_cache(maxsize=2)
def _look_up_tables(rows: int, pearson: bool) -> tuple[Floats, Floats]:
    counts = np.arange(rows + 1.0)
    return counts**2 if pearson else xlogy(counts, counts), gammaln(counts + 1)


@kernel
def total_count(cells: Ints) -> int:
    """The rows behind these cells."""
    n = 0
    for k in range(len(cells)):
        n += cells[k, COUNT]
    return n


@kernel
def run_test(
    cells: Ints,
    nominal_df: float,
    procedure: Procedure,
    alpha: float,
    seed: State,
    work: Workspace,
    answer: Answer,
) -> None:
    """Fill in ``answer`` for one stack of tables."""
    null, pearson = procedure.null, procedure.pearson
    statistic, adjusted_df, length = observe(cells, pearson, work.tally)
    margins, n = work.tally.margins[:length], total_count(cells)
    answer.statistic, answer.n, answer.df, answer.scale = statistic, n, math.nan, 1.0
    answer.permutations, answer.performed = 0, True
    # Sparse tables tie all the time. The second term covers rounding in sums of k log k.
    extreme = statistic * (1 - 1e-9) - 1e-13 * n
    if null <= ADJUSTED:
        answer.undecidable = adjusted_df == 0
        answer.df = nominal_df if null == NOMINAL else adjusted_df
    else:
        answer.undecidable = not null_varies(margins)
    if answer.undecidable:
        if null >= FITTED:
            answer.df = statistic  # The mean of a null with one value.
        set_p(answer, 1.0, 0.0, alpha)
    elif null == SEQUENTIAL:
        verdict = _screen(cells, nominal_df, procedure, alpha, work.tally)
        if verdict < 0:
            verdict, answer.permutations = _decide(margins, extreme, procedure, alpha, seed, work)
        answer.independent = verdict == 1
    elif null == COUNTED:
        hits = _simulate(margins, extreme, procedure, seed, work)[0] + procedure.add_one
        p_value = hits / (procedure.permutations + procedure.add_one)
        answer.permutations = procedure.permutations
        set_p(answer, p_value, math.log(p_value), alpha)
    else:
        if null == FITTED:
            answer.df = _simulate(margins, extreme, procedure, seed, work)[1]
            answer.permutations = procedure.permutations
        elif null >= EXACT_MEAN:
            mean, variance = null_moments(margins, pearson, work.sampler.scores, work.expander)
            answer.scale = 2 * mean / variance if null == MOMENTS else 1.0
            answer.df = mean * answer.scale
        log_p = chi_square_log_tail(statistic * answer.scale, answer.df)
        if procedure.floor:
            log_p = max(log_p, log_probability(cells, margins, work.sampler.log_factorials))
        set_p(answer, math.exp(log_p), log_p, alpha)
    if null == SEQUENTIAL:
        answer.p_value = answer.log_p = math.nan


@kernel
def set_p(answer: Answer, p_value: float, log_p: float, alpha: float) -> None:
    """Record a p-value and the decision that follows from it."""
    answer.p_value, answer.log_p, answer.independent = p_value, log_p, p_value > alpha


@kernel
def _simulate(
    margins: Ints, extreme: float, procedure: Procedure, state: State, work: Workspace
) -> tuple[int, float]:
    """How many of B permuted statistics reach ``extreme``, and their mean."""
    hits, total = 0, 0.0
    for done in range(0, procedure.permutations, DRAWS):
        draws = work.draws[: min(DRAWS, procedure.permutations - done)]
        state = sample_null(margins, procedure.pearson, work.sampler, state, draws)
        for draw in draws:
            hits += draw >= extreme
            total += draw
    return hits, total / procedure.permutations


@kernel
def _screen(
    cells: Ints, nominal_df: float, procedure: Procedure, alpha: float, tally: Tally
) -> int:
    """Rule 1 of Algorithm 2: 0 for dependent, 1 for independent, -1 if it does not apply."""
    if not procedure.dependent_below < alpha < procedure.independent_above:
        return -1
    g = observe(cells, False, tally).statistic
    if math.exp(chi_square_log_tail(g, nominal_df)) < procedure.dependent_below:
        return 0
    pearson, adjusted_df, _ = observe(cells, True, tally)
    if math.exp(chi_square_log_tail(pearson, float(adjusted_df))) > procedure.independent_above:
        return 1
    return -1


@kernel
def _decide(
    margins: Ints, extreme: float, procedure: Procedure, alpha: float, state: State, work: Workspace
) -> tuple[int, int]:
    """Rules 2 and 3 after each permutation: 1 for independent, else 0, and how many it took."""
    limit, done, hits = procedure.permutations, 0, 0
    while done < limit:
        # Most searches stop early, so the first block is small.
        draws = work.draws[: min(LANES if done else 16, limit - done)]
        state = sample_null(margins, procedure.pearson, work.sampler, state, draws)
        for draw in draws:
            done += 1
            hits += draw >= extreme
            radius = procedure.normal_quantile / (2 * math.sqrt(done))
            if hits / done + radius <= alpha or (hits + limit - done) / limit < alpha:
                return 0, done
            if hits / done - radius >= alpha or hits / limit > alpha:
                return 1, done
    return int(hits / limit > alpha), done
