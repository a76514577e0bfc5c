"""Answers to many queries about the data sets of one analysis."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from numbers import Real
from queue import SimpleQueue

import numpy as np

from permbn.data.dataset import Data, Dataset, all_names, encode_all
from permbn.data.schema import Declared
from permbn.data.series import warn_of_series
from permbn.errors import InputError, require_integer, require_known, require_probability
from permbn.independence.auto import AUTO, default_label
from permbn.independence.base import CITest, CountTest, stack_data
from permbn.independence.builtin import CompiledTest, Moments
from permbn.independence.catalogue import resolve_test
from permbn.independence.engines import PythonEngine
from permbn.independence.kernels.batches import CompiledEngine
from permbn.independence.kernels.procedures import ANSWER, FULL, Answer, Procedure, Rules
from permbn.independence.mixed import Mixed, MixedEngine, MixedTables
from permbn.numerics.arrays import Ints
from permbn.numerics.seeds import derive_seed
from permbn.reading.reader import as_tables

Tests = str | CITest | Sequence[str | CITest]
COMBINATIONS = ("fisher", "stratified")
# Rows visited in one compiled call: well under a second, so that Ctrl-C is prompt.
ROWS_PER_CALL = 50_000_000
# Another thread saves time only above about this many rows visited.
ROWS_PER_THREAD = 500_000
# A regression of `Mixed` costs about as much as this many visits to each row.
VISITS_PER_FIT = 20


def each_test(test: Tests, count: int) -> tuple[CITest, ...]:
    """The test of each of ``count`` data sets."""
    chosen = list(test) if isinstance(test, list | tuple) else [test] * count
    if len(chosen) != count:
        raise InputError(f"There are {len(chosen)} tests for {count} data sets.")
    return tuple(map(resolve_test, chosen))  # type: ignore[arg-type]


def _needs_fisher(tests: Sequence[CITest], combine: str | None, mixed: bool) -> bool:
    """Whether to test each data set and combine the p-values, or else to stack their tables."""
    if combine is not None:
        require_known("combine", [combine], COMBINATIONS)
    if len(tests) == 1:
        return False
    stackable = mixed or (isinstance(tests[0], CountTest) and all(t == tests[0] for t in tests))
    if combine == "stratified" and not stackable:
        raise InputError(
            "combine='stratified' needs the same test of counts, or Mixed, for every data set. "
            "Use combine='fisher' for different tests or for FisherZ."
        )
    fisher = combine == "fisher" or not stackable
    if fisher and not all(test.gives_p_value for test in tests):
        raise InputError(
            "Fisher's rule needs p-values, and sequential tests such as PGA give only a decision. "
            "Choose another test, or combine='stratified'."
        )
    return fisher


def _shared_procedure(tests: Sequence[CITest]) -> Procedure | None:
    """The compiled form of the test, if all data sets share one that has it."""
    test = tests[0]
    if isinstance(test, CompiledTest) and type(test).test_counts is CompiledTest.test_counts:
        return test.procedure() if all(other == test for other in tests) else None
    return None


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
        test: Tests = AUTO,
        alpha: float = 0.05,
        seed: int = 0,
        combine: str | None = None,
        power_threshold: float = 0,
        threads: int = 1,
        only: Sequence[str] | None = None,
        kinds: Declared = None,
    ) -> None:
        require_probability("alpha", alpha)
        require_integer("seed", seed, 0)
        if not isinstance(power_threshold, Real) or not float(power_threshold) >= 0:
            raise InputError(f"power_threshold must be 0 or more, not {power_threshold!r}.")
        tables = as_tables(data)
        self.tests: tuple[CITest, ...] = each_test(test, len(tables))
        self.datasets: list[Dataset] = encode_all(
            tables, [t.kinds for t in self.tests], only, kinds
        )
        warn_of_series(tables, self.datasets)
        self.names: tuple[str, ...] = all_names(self.datasets)
        # A subclass may have methods of its own, which the compiled code would pass over.
        mixed = all(type(test) is Mixed for test in self.tests)
        fisher = _needs_fisher(self.tests, combine, mixed)
        self.power_threshold: float = float(power_threshold)
        self.rows: int = sum(map(len, self.datasets))
        self._engines: SimpleQueue[CompiledEngine | MixedEngine | PythonEngine] = SimpleQueue()
        self._cost: int = self.rows + 500
        counting = [Moments()] if mixed and default_label(self.datasets) == "PGM" else self.tests
        procedure = _shared_procedure(counting)
        self.procedure: Procedure | None = procedure
        self._threads: int = threads
        keys = np.zeros(len(self.names), np.uint64)
        if procedure is None or procedure.permutations:
            keys = np.array([derive_seed(int(seed), name) for name in self.names], np.uint64)
        rules = Rules(float(alpha), self.power_threshold, fisher, keys)
        if procedure is not None:
            stack = stack_data(self.datasets, self.names)
            self._cost = (self._cost + int(stack.sizes.max()) ** 2) * (1 + procedure.permutations)
            for _ in range(threads):
                self._engines.put(CompiledEngine(stack, procedure, rules))
        elif mixed and not fisher:
            shared = MixedTables(self.datasets, self.names)
            self._cost *= VISITS_PER_FIT
            for _ in range(threads):
                self._engines.put(MixedEngine(shared, rules))
        else:
            self._threads = 1  # Python tests hold the GIL, so more would not help.
            self._engines.put(PythonEngine(self.datasets, self.tests, self.names, rules))
        self.batch: int = max(1, ROWS_PER_CALL // self._cost)

    def answer(self, queries: Ints, groups: Ints | None = None, *, shortcuts: int = FULL) -> Answer:
        """Answer each row (x, y, given...) of different variables, as records of type ``ANSWER``.

        A query is not ``performed`` if no row is complete in its variables or the power rule
        skips it. ``groups`` numbers runs of queries in ascending order; the rest of a run is
        skipped after a finding of independence, unless that test was undecidable.

        ``shortcuts`` change no decision, but an answer whose ``slack`` is not 0 then has only an
        upper bound in place of its p-value.
        """
        queries = np.array(queries, np.int32, order="C")
        x, y = queries[:, 0], queries[:, 1]
        x[:], y[:] = np.minimum(x, y), np.maximum(x, y)
        queries[:, 2:].sort(axis=1)
        if groups is None:
            groups = np.arange(len(queries), dtype=np.int32)
        answers = np.zeros(len(queries), ANSWER)
        threads = min(self._threads, 1 + len(queries) * self._cost // ROWS_PER_THREAD)
        step = self.batch if threads == 1 else min(self.batch, 1 + len(queries) // (16 * threads))
        # A run stays in one call, so the tests performed do not depend on the threads.
        cuts = sorted({*np.searchsorted(groups, groups[::step]).tolist(), len(queries)})
        chunks = [(queries[a:b], groups[a:b], answers[a:b], shortcuts) for a, b in pairwise(cuts)]
        if threads == 1:
            for chunk in chunks:
                self._answer_chunk(chunk)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(self._answer_chunk, chunks))
        return answers

    def _answer_chunk(self, chunk: tuple[Ints, Ints, Answer, int]) -> None:
        engine = self._engines.get()
        try:
            engine.answer(*chunk)
        finally:
            self._engines.put(engine)
