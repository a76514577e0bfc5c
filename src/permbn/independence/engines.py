"""The two ways to answer queries: in compiled code, or through a test's Python method.

Given a built-in test, both give the same answers.
"""

import math
from dataclasses import replace

import numpy as np

from permbn.errors import InputError
from permbn.independence.answers import store
from permbn.independence.base import CIResult, CITest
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
from permbn.independence.kernels.counting import Ints
from permbn.independence.kernels.procedures import ANSWER, Answer, Procedure, new_workspace
from permbn.independence.sources import sources_of
from permbn.independence.tables import Tabulator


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
        work = new_workspace(
            procedure, int(stack.starts[-1]), int(stack.sizes.max()), len(stack.codes)
        )
        parts = np.zeros(len(stack.sizes), ANSWER)
        self._stack = stack
        self._setting = (procedure, rules, space.counter, space.cells, space.ends, work, parts)

    def answer(self, queries: Ints, groups: Ints, answers: Answer) -> None:
        answer_queries(self._stack, queries, groups, *self._setting, answers)


class PythonEngine:
    """Answers one query at a time through ``test_counts`` or ``test_columns``."""

    def __init__(self, collection: Collection, rules: Rules) -> None:
        self._rules, self._sources = rules, list(sources_of(collection))

    def answer(self, queries: Ints, groups: Ints, answers: Answer) -> None:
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
            seed = int(query_seed(keys, query, d))
            result = _checked(self._sources[d].test, part.run(alpha, seed))
            store(result, record)
            record["n"] = part.n
            record["undecidable"] |= part.constant and result.independent
        if fisher:
            combine_by_fisher(records, alpha, answer)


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
