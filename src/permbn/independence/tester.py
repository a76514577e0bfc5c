"""Answers to many queries about the data sets of one analysis.

One engine answers in compiled code, and the other through a test's Python method. Given a built-in
test, both give the same answers.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import pairwise
from numbers import Real
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from permbn.data.counting import Ints, table_size
from permbn.data.dataset import Data, Dataset, all_names, as_tables
from permbn.data.encoding import MISSING
from permbn.errors import InputError, require_integer, require_known, require_probability
from permbn.independence.base import (
    CIResult,
    CITest,
    CountTest,
    Tabulator,
    generator,
    level_counts,
    stack_data,
)
from permbn.independence.builtin import RESULT_FIELDS, CompiledTest
from permbn.independence.catalogue import resolve_test
from permbn.independence.kernels.procedures import (
    ANSWER,
    POWER_SLACK,
    Answer,
    Procedure,
    Rules,
    Stack,
    answer_queries,
    combine_by_fisher,
    new_workspace,
    query_seed,
)
from permbn.seeds import derive_seed

Tests = str | CITest | Sequence[str | CITest]
COMBINATIONS = ("fisher", "stratified")
# Rows visited in one compiled call: well under a second, so that Ctrl-C is prompt.
ROWS_PER_CALL = 50_000_000
# Waking another thread pays from about this many rows visited.
ROWS_PER_THREAD = 500_000


def each_test(test: Tests, count: int) -> tuple[CITest, ...]:
    """The test of each of ``count`` data sets."""
    chosen = list(test) if isinstance(test, list | tuple) else [test] * count
    if len(chosen) != count:
        raise InputError(f"There are {len(chosen)} tests for {count} data sets.")
    return tuple(map(resolve_test, chosen))  # type: ignore[arg-type]


def _needs_fisher(tests: Sequence[CITest], combine: str | None) -> bool:
    """Whether to test each data set and combine the p-values, or else to stack their tables."""
    if combine is not None:
        require_known("combine", [combine], COMBINATIONS)
    if len(tests) == 1:
        return False
    stackable = isinstance(tests[0], CountTest) and all(test == tests[0] for test in tests)
    if combine == "stratified" and not stackable:
        raise InputError(
            "combine='stratified' needs the same test of counts for every data set. "
            "Use combine='fisher' for different tests or continuous data."
        )
    fisher = combine == "fisher" or not stackable
    if fisher and not all(test.gives_p_value for test in tests):
        raise InputError(
            "Fisher's rule needs p-values, and PGA, PXA and their like give only a decision. "
            "Choose another test, or combine='stratified'."
        )
    return fisher


class Share(NamedTuple):
    """One source's share of a query.

    Attributes:
        run: the test, as a function of alpha and a seed.
        constant: X or Y is known to be constant in every stratum.
    """

    run: Callable[[float, int], CIResult]
    n: int
    rows_per_cell: float
    constant: bool = False


class Counts:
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


class Columns:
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


def _shared_procedure(tests: Sequence[CITest]) -> Procedure | None:
    """The compiled form of the test, if all data sets share one that has it."""
    test = tests[0]
    if isinstance(test, CompiledTest) and type(test).test_counts is CompiledTest.test_counts:
        return test.procedure() if all(other == test for other in tests) else None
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
            Counts(test, own, names)
            if isinstance(test, CountTest)
            else Columns(test, own[0], names)
            for test, own in zip(tests, groups, strict=False)
        ]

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
            for name in RESULT_FIELDS:
                record[name] = math.nan if (value := getattr(result, name)) is None else value
            record["performed"], record["n"] = True, part.n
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


class Tester:
    """Tests queries given as positions in ``names``.

    Attributes:
        names: the union of the data sets' columns, or ``only`` some of them, sorted.
        procedure: the test's compiled form, if it runs in one.
        batch: about how many queries one compiled call should answer.
    """

    __test__ = False  # Not a class of tests, whatever pytest makes of the name.

    def __init__(
        self,
        data: Data,
        *,
        test: Tests = "PGM",
        alpha: float = 0.05,
        seed: int = 0,
        combine: str | None = None,
        power_threshold: float = 0,
        threads: int = 1,
        only: Sequence[str] | None = None,
    ) -> None:
        require_probability("alpha", alpha)
        require_integer("seed", seed, 0)
        if not isinstance(power_threshold, Real) or not float(power_threshold) >= 0:
            raise InputError(f"power_threshold must be 0 or more, not {power_threshold!r}.")
        tables = as_tables(data)
        self.tests: tuple[CITest, ...] = each_test(test, len(tables))
        names, fisher = all_names(tables), _needs_fisher(self.tests, combine)
        self.names: tuple[str, ...] = names if only is None else tuple(sorted(only))
        pairs = zip(tables, self.tests, strict=True)
        self.datasets: list[Dataset] = [Dataset.of(table, own.kinds, only) for table, own in pairs]
        self.power_threshold: float = float(power_threshold)
        self.rows: int = sum(map(len, self.datasets))
        keys = np.array([derive_seed(int(seed), name) for name in self.names], np.uint64)
        rules = Rules(float(alpha), self.power_threshold, fisher, keys)
        self._engines: SimpleQueue[CompiledEngine | PythonEngine] = SimpleQueue()
        self._cost: int = self.rows + 500
        procedure = _shared_procedure(self.tests)
        self.procedure: Procedure | None = procedure
        # Python tests hold the GIL, so more threads would not help.
        self._threads: int = threads if procedure else 1
        if procedure is None:
            self._engines.put(PythonEngine(self.datasets, self.tests, self.names, rules))
        else:
            stack = stack_data(self.datasets, self.names)
            self._cost = (self._cost + int(stack.sizes.max()) ** 2) * (1 + procedure.permutations)
            for _ in range(threads):
                self._engines.put(CompiledEngine(stack, procedure, rules))
        self.batch: int = max(1, ROWS_PER_CALL // self._cost)

    def answer(self, queries: Ints, groups: Ints | None = None) -> Answer:
        """Answer each row (x, y, given...) of ``queries``, as records of type ``ANSWER``.

        A query is not ``performed`` if no row is complete in its variables or the power rule
        skips it. ``groups`` numbers runs of queries in ascending order; the rest of a run is
        skipped after a finding of independence, unless that test was undecidable.
        """
        queries = np.array(queries, np.int32, order="C")
        queries[:, :2].sort(axis=1)
        queries[:, 2:].sort(axis=1)
        if groups is None:
            groups = np.arange(len(queries), dtype=np.int32)
        answers = np.zeros(len(queries), ANSWER)
        threads = min(self._threads, 1 + len(queries) * self._cost // ROWS_PER_THREAD)
        step = self.batch if threads == 1 else min(self.batch, 1 + len(queries) // (16 * threads))
        # A run stays in one call, so the tests performed do not depend on the threads.
        cuts = sorted({*np.searchsorted(groups, groups[::step]).tolist(), len(queries)})
        chunks = [(queries[a:b], groups[a:b], answers[a:b]) for a, b in pairwise(cuts)]
        if threads == 1:
            for chunk in chunks:
                self._answer_chunk(chunk)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(self._answer_chunk, chunks))
        return answers

    def _answer_chunk(self, chunk: tuple[Ints, Ints, Answer]) -> None:
        engine = self._engines.get()
        try:
            engine.answer(*chunk)
        finally:
            self._engines.put(engine)
