"""The built-in tests, from a query's cells to its answer, and many queries in one compiled call."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from permbn.compiled import kernel
from permbn.data.counting import COUNT, STRATUM, Counter, Floats, Ints, count_cells, table_size
from permbn.data.encoding import Codes
from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.moments import Expander, new_expander, null_moments
from permbn.independence.kernels.samplers import LANES, Sampler, new_sampler, sample_null
from permbn.independence.kernels.statistics import (
    Tally,
    log_probability,
    new_tally,
    null_varies,
    observe,
)
from permbn.splitmix import State, advance, mix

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
Keys = NDArray[np.uint64]
# Lets a sum such as 20 x (50 / 500) meet a threshold of 2 despite rounding.
POWER_SLACK = 1 - 1e-12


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


class Stack(NamedTuple):
    """Data sets one below the other, on the union of their columns.

    Data set d has rows ``starts[d]`` to ``starts[d + 1]`` of ``codes``, and ``sizes[d, column]``
    levels: none in a column that it lacks.
    """

    codes: Codes
    starts: NDArray[np.int64]
    sizes: Ints


class Rules(NamedTuple):
    """How queries are answered. ``keys`` holds a hash of the root seed and each column's name."""

    alpha: float
    power_threshold: float
    fisher: bool
    keys: Keys


@kernel
def query_seed(keys: Keys, query: Ints, stream: int) -> State:
    """The seed of a query in canonical order, on the data set numbered ``stream``."""
    state = np.uint64(stream)
    for variable in query:
        state = mix(advance(state) ^ keys[variable])
    return state


@kernel
def stack_cells(
    stack: Stack, query: Ints, counter: Counter, cells: Ints, ends: Ints
) -> tuple[float, float]:
    """Count every data set; the cells of set d are ``cells[ends[d] : ends[d + 1]]``.

    Returns the sums of rows per cell and of nominal degrees of freedom over those that have rows.
    """
    power, df = 0.0, 0.0
    for d in range(len(stack.sizes)):
        sizes, start = stack.sizes[d], ends[d]
        first, last = stack.starts[d], stack.starts[d + 1]
        ends[d + 1] = start + count_cells(
            stack.codes, first, last, sizes, query, counter, cells[start:]
        )
        if ends[d + 1] > start:
            own = cells[start : ends[d + 1]]
            power += total_count(own) / table_size(sizes, query)
            df += nominal_df(sizes, query)
            if start > 0:
                # Strata of different data sets must not share a number.
                shift = cells[start - 1, STRATUM] + 1 - own[0, STRATUM]
                for k in range(len(own)):
                    own[k, STRATUM] += shift
    return power, df


@kernel
def nominal_df(sizes: Ints, query: Ints) -> float:
    """(levels of x - 1)(levels of y - 1) times the joint levels of the given variables."""
    pair = (sizes[query[0]] - 1.0) * (sizes[query[1]] - 1.0)
    return float(pair * table_size(sizes, query[2:])) if pair > 0 else 0.0


@kernel
def answer_queries(
    stack: Stack,
    queries: Ints,
    groups: Ints,
    procedure: Procedure,
    rules: Rules,
    counter: Counter,
    cells: Ints,
    ends: Ints,
    work: Workspace,
    parts: Answer,
    answers: Answer,
) -> None:
    """Answer ``queries`` in order. A group's first informative independence ends that group."""
    settled, sets = -1, len(stack.sizes)
    for q in range(len(queries)):
        if groups[q] == settled:
            continue
        query, answer = queries[q], answers[q]
        power, df = stack_cells(stack, query, counter, cells, ends)
        if ends[sets] == 0 or power < rules.power_threshold * POWER_SLACK:
            continue
        if rules.fisher:
            used = 0
            for d in range(sets):
                own = cells[ends[d] : ends[d + 1]]
                if len(own) > 0:
                    seed, df = query_seed(rules.keys, query, d), nominal_df(stack.sizes[d], query)
                    run_test(own, df, procedure, rules.alpha, seed, work, parts[used])
                    used += 1
            combine_by_fisher(parts[:used], rules.alpha, answer)
        else:
            seed = query_seed(rules.keys, query, 0)
            run_test(cells[: ends[sets]], df, procedure, rules.alpha, seed, work, answer)
        if answer.independent and not answer.undecidable:
            settled = groups[q]


@kernel
def combine_by_fisher(parts: Answer, alpha: float, answer: Answer) -> None:
    """Refer -2 times the sum of log p to a chi-square with 2 degrees of freedom a part."""
    answer.statistic, answer.df, answer.scale = 0.0, 2.0 * len(parts), 1.0
    answer.n, answer.permutations, answer.undecidable, answer.performed = 0, 0, True, True
    for k in range(len(parts)):
        answer.statistic -= 2 * parts[k].log_p
        answer.n += parts[k].n
        answer.permutations += parts[k].permutations
        answer.undecidable &= parts[k].undecidable
    log_p = chi_square_log_tail(answer.statistic, answer.df)
    set_p(answer, math.exp(log_p), log_p, alpha)
