"""Many queries in one compiled call, with shortcuts if the caller wants only the decisions."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from permbn.data.counting import COUNT, Counter, X, Y, new_counter
from permbn.independence.kernels.bounds import bound_test
from permbn.independence.kernels.distributions import chi_square_log_tail
from permbn.independence.kernels.moments import Expander, new_expander
from permbn.independence.kernels.procedures import (
    ANSWER,
    FULL,
    POWER_SLACK,
    ROUGH,
    Answer,
    Keys,
    Procedure,
    Rules,
    set_p,
)
from permbn.independence.kernels.ranges import Pool, new_pool
from permbn.independence.kernels.rough import Totals, fill_table, new_totals, rough_test
from permbn.independence.kernels.samplers import Sampler, new_sampler
from permbn.independence.kernels.single import run_test
from permbn.independence.kernels.stacks import Stack, nominal_df, power, stack_cells
from permbn.independence.kernels.statistics import Tally, new_tally
from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State, advance, mix


class Workspace(NamedTuple):
    """What one thread's queries read and write, whatever the test.

    Data set d has the cells ``cells[ends[d] : ends[d + 1]]``, and under Fisher's rule the answer
    ``by_set[d]``.
    """

    stack: Stack
    procedure: Procedure
    rules: Rules
    counter: Counter
    cells: Ints
    ends: Ints
    by_set: Answer
    tally: Tally
    pool: Pool
    totals: Totals


class CompiledEngine:
    """Answers many queries per call, without the GIL. Each thread needs its own.

    The tests that draw permutations have one kernel and all the others another, so a program
    compiles only the kind that it uses.
    """

    def __init__(self, stack: Stack, procedure: Procedure, rules: Rules) -> None:
        rows, levels, sets = int(stack.starts[-1]), int(stack.sizes.max()), len(stack.sizes)
        counter, cells = new_counter(rows), np.empty((rows + 1, 4), np.int32)
        ends, by_set = np.zeros(sets + 1, np.int32), np.zeros(sets, ANSWER)
        tally = new_tally(rows, levels)
        pool, totals = new_pool(tally, levels), new_totals()
        self.work = Workspace(
            stack, procedure, rules, counter, cells, ends, by_set, tally, pool, totals
        )
        self._kernel: Callable[..., None]
        self._null: Sampler | Expander
        if procedure.permutations:
            self._kernel, self._null = answer_by_draws, new_sampler(rows, levels, procedure.pearson)
        else:
            # A long search meets the same margins again; a short one would only pay for the memory.
            slots = 1 << min(max((rows * len(stack.codes)).bit_length() - 6, 10), 17)
            expander = new_expander(rows * procedure.fitted, levels, procedure.scaled, slots)
            self._kernel, self._null = answer_by_formula, expander

    def answer(self, queries: Ints, groups: Ints, answers: Answer, shortcuts: int) -> None:
        self._kernel(queries, groups, answers, shortcuts, self.work, self._null)


def answer_cells(cells: Ints, df: float, procedure: Procedure, alpha: float, seed: State) -> Answer:
    """Test cells that are counted already, with these nominal degrees of freedom."""
    starts, levels = np.array([0, cells[:, COUNT].sum()]), cells[:, [X, Y]].max(initial=0) + 1
    codes, sets = np.empty((0, 0), np.int16), np.empty((0, 0, 0), np.uint64)
    stack = Stack(codes, starts, np.full((1, 1), levels, np.int32), sets)
    engine = CompiledEngine(stack, procedure, Rules(float(alpha), 0.0, False, np.array([seed])))
    engine.work.cells[: len(cells)], engine.work.ends[1] = cells, len(cells)
    answers = np.zeros(1, ANSWER)
    answers["df"] = df
    engine.answer(np.empty((1, 0), np.int32), np.zeros(1, np.int32), answers, FULL)
    return answers[0]


@kernel
def answer_by_formula(
    queries: Ints, groups: Ints, answers: Answer, shortcuts: int, work: Workspace, null: Expander
) -> None:
    _answer(queries, groups, answers, shortcuts, work, None, null)


@kernel
def answer_by_draws(
    queries: Ints, groups: Ints, answers: Answer, shortcuts: int, work: Workspace, null: Sampler
) -> None:
    _answer(queries, groups, answers, shortcuts, work, null, None)


@kernel
def query_seed(keys: Keys, query: Ints, stream: int) -> State:
    """The seed of a query in canonical order, on the data set numbered ``stream``."""
    state = np.uint64(stream)
    for variable in query:
        state = mix(advance(state) ^ keys[variable])
    return state


@kernel
def _answer(
    queries: Ints,
    groups: Ints,
    answers: Answer,
    shortcuts: int,
    work: Workspace,
    sampler: Sampler | None,
    expander: Expander | None,
) -> None:
    """Answer ``queries`` in order. A group ends once a decidable test finds independence.

    A query has a part for each data set under Fisher's rule, and otherwise is its own only part.
    With shortcuts every part is bounded, and they are tested in full until the bounds decide.
    A rough bound, where one applies, comes before that.
    The query of `answer_cells` has no variables. Its seed is the only key.
    """
    stack, procedure, rules, counter, cells, ends, by_set, tally, pool, totals = work
    settled, sets, alpha, counted = -1, len(stack.sizes), rules.alpha, queries.shape[1] == 0
    least_power = rules.power_threshold * POWER_SLACK
    bounded = shortcuts != FULL and procedure.fitted and not procedure.pearson
    rough = shortcuts == ROUGH and procedure.scaled and bounded and sets == 1
    for q in range(len(queries)):
        if groups[q] == settled:
            continue
        query, answer, df = queries[q], answers[q], answers[q].df
        if not counted:
            if least_power and power(stack, query, cells, ends, False) < least_power:
                continue
            filled = rough and fill_table(stack, query, counter)
            if filled and rough_test(stack.sizes[0], query, counter.bins, rules, totals, answer):
                continue
            df = stack_cells(stack, query, counter, cells, ends, filled)
            if ends[sets] == 0 or (
                least_power and power(stack, query, cells, ends, True) < least_power
            ):
                continue
        parts = by_set if rules.fisher else answers[q : q + 1]
        ends[len(parts)] = ends[sets]
        for d in range(len(parts)):
            parts[d].performed = counted or ends[d + 1] > ends[d]
            if bounded and parts[d].performed:
                bound_test(cells[ends[d] : ends[d + 1]], procedure, rules, tally, pool, parts[d])
        for d in range(len(parts)):
            if not parts[d].performed or (bounded and parts[d].slack == 0):
                continue
            if bounded and rules.fisher:
                combine_by_fisher(parts, alpha, answer)
            if bounded and (
                not answer.independent or answer.log_p - answer.slack > math.log(alpha)
            ):
                break
            own = cells[ends[d] : ends[d + 1]]
            seed = rules.keys[0] if counted else query_seed(rules.keys, query, d)
            df = nominal_df(stack.sizes[d], query) if rules.fisher else df
            run_test(own, df, procedure, alpha, seed, tally, pool, sampler, expander, parts[d])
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
