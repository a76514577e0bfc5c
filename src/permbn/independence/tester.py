"""Answers to many queries about one collection of data sets."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from numbers import Real
from queue import SimpleQueue

import numpy as np

from permbn.data.counting import Ints
from permbn.data.dataset import Data
from permbn.errors import InputError, require_integer, require_probability
from permbn.independence.collection import Collection, Tests
from permbn.independence.contingency import stack_data
from permbn.independence.engines import CompiledEngine, PythonEngine, shared_procedure
from permbn.independence.kernels.batch import Rules
from permbn.independence.kernels.procedures import ANSWER, Answer
from permbn.seeds import derive_seed

# Rows visited in one compiled call: well under a second, so that Ctrl-C is prompt.
ROWS_PER_CALL = 50_000_000
# Waking another thread pays from about this many rows visited.
ROWS_PER_THREAD = 500_000


class Tester:
    """Tests queries given as positions in ``names``.

    Attributes:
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
        collection = Collection.of(data, test, combine, only)
        self.collection: Collection = collection
        self.names: tuple[str, ...] = collection.names
        self.power_threshold: float = float(power_threshold)
        self.rows: int = sum(map(len, collection.datasets))
        keys = np.array([derive_seed(int(seed), name) for name in self.names], np.uint64)
        rules = Rules(float(alpha), self.power_threshold, collection.fisher, keys)
        self._engines: SimpleQueue[CompiledEngine | PythonEngine] = SimpleQueue()
        self._cost: int = self.rows + 500
        procedure = shared_procedure(collection)
        # Python tests hold the GIL, so more threads would not help.
        self._threads: int = threads if procedure else 1
        if procedure is None:
            self._engines.put(PythonEngine(collection, rules))
        else:
            stack = stack_data(collection.datasets, self.names)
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
