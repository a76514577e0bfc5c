"""Answering a batch of queries through a test's Python method.

An engine's ``answer`` fills in ``answers``, and ends a group of queries once a decidable test finds
independence. Given a built-in test, this one and `CompiledEngine` give the same answers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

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
from permbn.independence.kernels.procedures import ANSWER, POWER_SLACK, Answer, Rules
from permbn.numerics.arrays import Ints


class Share(NamedTuple):
    """A query's test on one data set, or on all of them stacked. ``run`` takes alpha and a seed."""

    run: Callable[[float, int], CIResult]
    n: int
    rows_per_cell: float


def _from_counts(test: CountTest, tabulator: Tabulator, query: Ints) -> Share | None:
    tables, levels, rows_per_cell = tabulator.tabulate(query)

    def run(alpha: float, seed: int) -> CIResult:
        x_varies, y_varies = (tables.any(axis=axis).sum(axis=1) > 1 for axis in (2, 1))
        result = checked(test, test.test_counts(tables, levels, alpha, generator(seed)))
        constant = result.independent and not (x_varies & y_varies).any()
        return replace(result, undecidable=True) if constant else result

    return Share(run, int(tables.sum()), rows_per_cell) if len(tables) else None


def _source(
    test: CITest, datasets: Sequence[Dataset], names: Sequence[str]
) -> Callable[[Ints], Share | None]:
    """What gives a query's share: stacked tables for a `CountTest`, else one data set's columns."""
    if isinstance(test, CountTest):
        return partial(_from_counts, test, Tabulator(stack_data(datasets, names)))
    [data] = datasets
    bound, filled, sizes = test.bind(data), data.codes != MISSING, level_counts([data], names)[0]
    places = np.searchsorted(data.names, names).astype(np.int32)

    def from_columns(query: Ints) -> Share | None:
        size, own = table_size(sizes, query), places[query]
        if size == 0 or not (complete := filled[own].all(axis=0)).any():
            return None
        n = int(np.count_nonzero(complete))
        return Share(lambda *rest: checked(test, bound(own, complete, *rest)), n, n / size)

    return from_columns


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
        self._sources = list(map(partial(_source, names=names), tests, groups))

    def answer(self, queries: Ints, groups: Ints, answers: Answer, shortcuts: int) -> None:
        settled = -1
        for query, group, answer in zip(queries, groups, answers, strict=True):
            if group != settled:
                self._answer(query, answer)
                if answer["independent"] and not answer["undecidable"]:
                    settled = group

    def _answer(self, query: Ints, answer: Answer) -> None:
        alpha, threshold, fisher, keys = self._rules
        found = {d: part for d, source in enumerate(self._sources) if (part := source(query))}
        power = sum(part.rows_per_cell for part in found.values())
        if not found or power < threshold * POWER_SLACK:
            return
        records = np.zeros(len(found), ANSWER) if fisher else [answer]
        for record, (d, part) in zip(records, found.items(), strict=True):
            result = part.run(alpha, int(batches.query_seed(keys, query, d)))
            for name in RESULT_FIELDS:
                record[name] = math.nan if (value := getattr(result, name)) is None else value
            record["performed"], record["n"] = True, part.n
        if fisher:
            batches.combine_by_fisher(records, alpha, answer)


def checked(test: CITest, result: object) -> CIResult:
    """What a test returned, once it is known to be valid."""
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
