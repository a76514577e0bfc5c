"""The two ways to answer a batch of queries: in compiled code, or through a test's Python method.

Given a built-in test, both give the same answers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from permbn.data.counting import table_size
from permbn.data.dataset import Dataset
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.independence.base import (
    CIResult,
    CITest,
    CountTest,
    Tabulator,
    generator,
    level_counts,
    stack_data,
)
from permbn.independence.builtin import RESULT_FIELDS
from permbn.independence.kernels import batches
from permbn.independence.kernels.procedures import ANSWER, POWER_SLACK, Answer, Procedure, Rules
from permbn.independence.kernels.single import new_buffers
from permbn.independence.kernels.stacks import Stack
from permbn.numerics.arrays import Ints


class Engine(Protocol):
    def answer(self, queries: Ints, groups: Ints, answers: Answer, shortcuts: bool) -> None:
        """Fill in ``answers``. A group ends once a decidable test finds independence."""


class Share(NamedTuple):
    """A query's test on one data set, or on all of them stacked.

    Attributes:
        run: the test, as a function of alpha and a seed.
        constant: X or Y is known to be constant in every stratum.
    """

    run: Callable[[float, int], CIResult]
    n: int
    rows_per_cell: float
    constant: bool = False


class CountSource:
    """Data sets whose stacked tables go to a `CountTest`."""

    def __init__(self, test: CountTest, datasets: Sequence[Dataset], names: Sequence[str]) -> None:
        self.test, self._tabulator = test, Tabulator(stack_data(datasets, names))

    def gather(self, query: Ints) -> Share | None:
        tables, levels, rows_per_cell = self._tabulator.tabulate(query)
        if len(tables) == 0:
            return None
        x_varies, y_varies = (tables.any(axis=axis).sum(axis=1) > 1 for axis in (2, 1))
        return Share(
            lambda alpha, seed: self.test.test_counts(tables, levels, alpha, generator(seed)),
            int(tables.sum()),
            rows_per_cell,
            constant=not (x_varies & y_varies).any(),
        )


class ColumnSource:
    """A data set whose columns go to a `CITest`."""

    def __init__(self, test: CITest, data: Dataset, names: Sequence[str]) -> None:
        self.test, self._run, self._filled = test, test.bind(data), data.codes != MISSING
        self._sizes = level_counts([data], names)[0]
        self._positions = np.searchsorted(data.names, names).astype(np.int32)

    def gather(self, query: Ints) -> Share | None:
        size, positions = table_size(self._sizes, query), self._positions[query]
        if size == 0 or not (complete := self._filled[positions].all(axis=0)).any():
            return None
        n = int(np.count_nonzero(complete))
        return Share(partial(self._run, positions, complete), n, n / size)


class CompiledEngine:
    """Answers many queries per call, without the GIL. Each thread needs its own."""

    def __init__(self, stack: Stack, procedure: Procedure, rules: Rules) -> None:
        space, levels = Tabulator(stack), int(stack.sizes.max())
        counting = space.counter, space.cells, space.ends, np.zeros(len(stack.sizes), ANSWER)
        buffers = new_buffers(procedure, int(stack.starts[-1]), levels, len(stack.codes))
        scratch = np.empty((2, levels)) if procedure.fitted and not procedure.pearson else None
        self._work = batches.Workspace(stack, procedure, rules, *counting, *buffers, scratch)

    def answer(self, queries: Ints, groups: Ints, answers: Answer, shortcuts: bool) -> None:
        batches.answer_queries(queries, groups, answers, shortcuts, self._work)


class PythonEngine:
    """Answers one query at a time through ``test_counts`` or ``test_columns``."""

    def __init__(
        self,
        datasets: Sequence[Dataset],
        tests: Sequence[CITest],
        names: Sequence[str],
        rules: Rules,
    ) -> None:
        # One source for each data set under Fisher's rule, else one for them all.
        groups = [[data] for data in datasets] if rules.fisher else [[*datasets]]
        self._rules = rules
        self._sources = [
            CountSource(test, own, names)
            if isinstance(test, CountTest)
            else ColumnSource(test, own[0], names)
            for test, own in zip(tests, groups, strict=False)
        ]

    def answer(self, queries: Ints, groups: Ints, answers: Answer, shortcuts: bool) -> None:
        settled = -1
        for query, group, answer in zip(queries, groups, answers, strict=True):
            if group != settled:
                self._answer(query, answer)
                if answer["independent"] and not answer["undecidable"]:
                    settled = group

    def _answer(self, query: Ints, answer: Answer) -> None:
        alpha, threshold, fisher, keys = self._rules
        found = {
            d: part for d, source in enumerate(self._sources) if (part := source.gather(query))
        }
        if (
            not found
            or sum(part.rows_per_cell for part in found.values()) < threshold * POWER_SLACK
        ):
            return
        records = np.zeros(len(found), ANSWER) if fisher else [answer]
        for record, (d, part) in zip(records, found.items(), strict=True):
            seed = int(batches.query_seed(keys, query, d))
            result = _checked(self._sources[d].test, part.run(alpha, seed))
            for name in RESULT_FIELDS:
                record[name] = math.nan if (value := getattr(result, name)) is None else value
            record["performed"], record["n"] = True, part.n
            record["undecidable"] |= part.constant and result.independent
        if fisher:
            batches.combine_by_fisher(records, alpha, answer)


def _checked(test: CITest, result: object) -> CIResult:
    name = type(test).__name__
    if not isinstance(result, CIResult):
        raise InputError(f"{name} must return a permbn.CIResult, not {type(result).__name__}.")
    if not test.gives_p_value:
        return result
    if result.p_value is None or not 0 <= result.p_value <= 1:
        raise InputError(f"{name} gave the p-value {result.p_value}, which is not in [0, 1].")
    if result.log_p is None:
        return replace(result, log_p=math.log(result.p_value) if result.p_value else -math.inf)
    return result
