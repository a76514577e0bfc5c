"""Many queries on a collection of data sets, in one compiled call."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.compiled import kernel
from permbn.data.counting import STRATUM, Counter, Ints, count_cells, table_size
from permbn.data.encoding import Codes
from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.procedures import (
    Answer,
    Procedure,
    Workspace,
    run_test,
    set_p,
    total_count,
)
from permbn.independence.kernels.random import State, advance, mix

Keys = NDArray[np.uint64]
# Lets a sum such as 20 x (50 / 500) meet a threshold of 2 despite rounding.
POWER_SLACK = 1 - 1e-12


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
