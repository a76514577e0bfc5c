"""Many queries in one compiled call, with shortcuts if the caller wants only the decisions."""

import math
from typing import NamedTuple

import numpy as np

from permbn.data.counting import Counter
from permbn.independence.kernels.bounds import bound_test
from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.moments import Expander
from permbn.independence.kernels.procedures import (
    POWER_SLACK,
    Answer,
    Keys,
    Procedure,
    Rules,
    set_p,
)
from permbn.independence.kernels.samplers import Sampler
from permbn.independence.kernels.single import run_test
from permbn.independence.kernels.stacks import Stack, nominal_df, stack_cells
from permbn.independence.kernels.statistics import Tally
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State, advance, mix


class Workspace(NamedTuple):
    """All that one thread's queries read and write.

    Data set d has the cells ``cells[ends[d] : ends[d + 1]]``, and under Fisher's rule the answer
    ``by_set[d]``. ``scratch`` is for `bound_test`.
    """

    stack: Stack
    procedure: Procedure
    rules: Rules
    counter: Counter
    cells: Ints
    ends: Ints
    by_set: Answer
    tally: Tally
    sampler: Sampler | None
    expander: Expander | None
    scratch: Floats | None


@kernel
def query_seed(keys: Keys, query: Ints, stream: int) -> State:
    """The seed of a query in canonical order, on the data set numbered ``stream``."""
    state = np.uint64(stream)
    for variable in query:
        state = mix(advance(state) ^ keys[variable])
    return state


@kernel
def answer_queries(
    queries: Ints, groups: Ints, answers: Answer, shortcuts: bool, work: Workspace
) -> None:
    """Answer ``queries`` in order. A group ends once a decidable test finds independence.

    A query has a part for each data set under Fisher's rule, and otherwise is its own only part.
    With ``shortcuts`` every part is bounded, and they are tested in full until the bounds decide.
    """
    stack, procedure, rules, counter, cells, ends, by_set, tally, sampler, expander, scratch = work
    settled, sets, alpha = -1, len(stack.sizes), rules.alpha
    for q in range(len(queries)):
        if groups[q] == settled:
            continue
        query, answer = queries[q], answers[q]
        power, df = stack_cells(stack, query, counter, cells, ends)
        if ends[sets] == 0 or power < rules.power_threshold * POWER_SLACK:
            continue
        parts = by_set if rules.fisher else answers[q : q + 1]
        ends[len(parts)], bounded = ends[sets], False
        for d in range(len(parts)):
            parts[d].performed = ends[d + 1] > ends[d]
            if shortcuts and parts[d].performed:
                own = cells[ends[d] : ends[d + 1]]
                bounded = bound_test(own, procedure, rules, tally, scratch, parts[d])
        for d in range(len(parts)):
            if not parts[d].performed or (bounded and parts[d].slack == 0):
                continue
            if bounded and rules.fisher:
                combine_by_fisher(parts, alpha, answer)
            if bounded and (
                not answer.independent or answer.log_p - answer.slack > math.log(alpha)
            ):
                break
            own, seed = cells[ends[d] : ends[d + 1]], query_seed(rules.keys, query, d)
            df = nominal_df(stack.sizes[d], query) if rules.fisher else df
            run_test(own, df, procedure, alpha, seed, tally, sampler, expander, parts[d])
        else:
            if rules.fisher:
                combine_by_fisher(parts, alpha, answer)
        if answer.independent and not answer.undecidable:
            settled = groups[q]


@kernel
def combine_by_fisher(parts: Answer, alpha: float, answer: Answer) -> None:
    """Refer -2 times the sum of log p to a chi-square with 2 degrees of freedom a part used."""
    answer.statistic, answer.df, answer.scale, answer.slack, slack = 0.0, 0.0, 1.0, 0.0, 0.0
    answer.n, answer.permutations, answer.undecidable, answer.performed = 0, 0, True, True
    for k in range(len(parts)):
        if parts[k].performed:
            answer.statistic -= 2 * parts[k].log_p
            answer.df += 2
            answer.n += parts[k].n
            answer.permutations += parts[k].permutations
            answer.undecidable &= parts[k].undecidable
            slack += parts[k].slack
    log_p = chi_square_log_tail(answer.statistic, answer.df)
    set_p(answer, math.exp(log_p), log_p, alpha)
    if slack > 0:
        least = chi_square_log_tail(answer.statistic + 2 * slack, answer.df)
        # Both bounds can round to a p of 1, and the answer must still be known for a bound.
        answer.slack = max(log_p - least, 1e-300)
