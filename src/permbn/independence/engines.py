"""The two ways to answer queries: in compiled code, or through a test's Python method.

Given a built-in test, both give the same answers.
"""

import math
from dataclasses import replace

import numpy as np

from permbn.data.dataset import Dataset
from permbn.errors import InputError
from permbn.independence.answers import store
from permbn.independence.base import CIResult, CITest, CountTest
from permbn.independence.builtin import CompiledTest
from permbn.independence.collection import Collection
from permbn.independence.kernels.batch import (
    POWER_SLACK,
    Rules,
    Stack,
    answer_queries,
    combine_by_fisher,
    query_seed,
)
from permbn.independence.kernels.counting import Ints, table_size
from permbn.independence.kernels.procedures import ANSWER, Answer, Procedure, new_workspace
from permbn.independence.tables import Tabulator, stack_data
from permbn.seeds import derive_seed


def shared_procedure(collection: Collection) -> Procedure | None:
    """The compiled form of the collection's test, if all data sets share one that has it."""
    test = collection.tests[0]
    if (
        isinstance(test, CompiledTest)
        and type(test).test_counts is CompiledTest.test_counts
        and all(other == test for other in collection.tests)
    ):
        return test.procedure()
    return None


class CompiledEngine:
    """Answers many queries per call, without the GIL. Each thread needs its own."""

    def __init__(self, stack: Stack, procedure: Procedure, rules: Rules) -> None:
        space = Tabulator(stack)
        work = new_workspace(procedure, int(stack.starts[-1]), int(stack.sizes.max()))
        parts = np.zeros(len(stack.sizes), ANSWER)
        self._stack = stack
        self._setting = (procedure, rules, space.counter, space.cells, space.ends, work, parts)

    def answer(self, queries: Ints, groups: Ints, answers: Answer) -> None:
        answer_queries(self._stack, queries, groups, *self._setting, answers)


class PythonEngine:
    """Answers one query at a time through ``test_counts`` or ``test_columns``."""

    def __init__(self, collection: Collection, rules: Rules) -> None:
        self._collection, self._rules, self._sizes = collection, rules, collection.sizes()
        parts = [[table] for table in collection.tables] if rules.fisher else [collection.tables]
        self._sources = [
            Tabulator(stack_data(part, collection.names))
            if isinstance(part[0], Dataset)
            else part[0]
            for part in parts
        ]

    def answer(self, queries: Ints, groups: Ints, answers: Answer) -> None:
        settled = -1
        for query, group, answer in zip(queries, groups, answers, strict=True):
            if group != settled:
                self._answer(query, answer)
                if answer["independent"] and not answer["undecidable"]:
                    settled = group

    def _answer(self, query: Ints, answer: Answer) -> None:
        inputs = {d: self._input(d, query) for d in range(len(self._sources))}
        inputs = {d: found for d, found in inputs.items() if found[1] > 0}
        power = sum(power for _, _, power in inputs.values())
        if not inputs or power < self._rules.power_threshold * POWER_SLACK:
            return
        parts = np.zeros(len(inputs), ANSWER)
        for part, (d, (arguments, n, _)) in zip(parts, inputs.items(), strict=True):
            test = self._collection.tests[d]
            method = test.test_counts if isinstance(test, CountTest) else test.test_columns
            rng = _generator(int(query_seed(self._rules.keys, query, d)))
            result = _checked(test, method(*arguments, self._rules.alpha, rng))
            undecidable = result.undecidable or (result.independent and _no_contrast(arguments))
            store(
                replace(result, n=n, undecidable=undecidable),
                part if self._rules.fisher else answer,
            )
        if self._rules.fisher:
            combine_by_fisher(parts, self._rules.alpha, answer)

    def _input(self, d: int, query: Ints) -> tuple[tuple[Answer, ...], int, float]:
        """The test's arguments from source ``d``, its complete rows, and their number per cell."""
        source = self._sources[d]
        if isinstance(source, Tabulator):
            tables, levels, power = source.tabulate(query)
            return (tables, levels), int(tables.sum()), power
        size = table_size(self._sizes[d], query)
        if size == 0:
            return (), 0, 0.0
        rows = source[[self._collection.names[column] for column in query]].dropna()
        return (rows.iloc[:, 0], rows.iloc[:, 1], rows.iloc[:, 2:]), len(rows), len(rows) / size


def _no_contrast(arguments: tuple[Answer, ...]) -> bool:
    """Whether these are tables in each of which X or Y is constant."""
    tables = arguments[0]
    if not isinstance(tables, np.ndarray):
        return False
    return not ((tables.any(axis=1).sum(axis=1) > 1) & (tables.any(axis=2).sum(axis=1) > 1)).any()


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


def _generator(seed: int) -> np.random.Generator:
    """A generator whose first 64 bits are ``seed``: the seed that the compiled engine uses."""
    bits = np.random.SFC64(0)
    # SFC64's output is the sum of the first, second and last words of its state.
    second, third = derive_seed(seed, 1), derive_seed(seed, 2)
    words = np.array([(seed - second - 1) % 2**64, second, third, 1], np.uint64)
    bits.state = {**bits.state, "state": {"state": words}}
    return np.random.Generator(bits)
