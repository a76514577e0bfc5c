"""The common part of the tests that run in compiled code."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from permbn.errors import unknown
from permbn.independence.answers import to_result
from permbn.independence.base import CIResult, CountTest, Levels
from permbn.independence.kernels.procedures import ANSWER, Procedure, new_workspace, run_test
from permbn.independence.tables import to_cells

STATISTICS = ("g", "pearson")


@dataclass(frozen=True, kw_only=True)
class CompiledTest(CountTest):
    """A test of G (``statistic="g"``) or of Pearson's statistic (``"pearson"``)."""

    statistic: str = "g"

    def __post_init__(self) -> None:
        if self.statistic not in STATISTICS:
            raise unknown("statistic", self.statistic, STATISTICS)

    @property
    def pearson(self) -> bool:
        return self.statistic == "pearson"

    @abstractmethod
    def procedure(self) -> Procedure:
        """This test as the kernels see it."""

    def test_counts(
        self, tables: NDArray[np.int64], levels: Levels, alpha: float, rng: np.random.Generator
    ) -> CIResult:
        cells, procedure = to_cells(tables), self.procedure()
        work = new_workspace(procedure, int(tables.sum()), max(tables.shape[1:]))
        seed, answer = rng.integers(2**64, dtype=np.uint64), np.zeros(1, ANSWER)[0]
        run_test(cells, float(levels.df), procedure, float(alpha), seed, work, answer)
        return to_result(answer)
