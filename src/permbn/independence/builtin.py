"""The tests of counts that run in compiled code.

The Monte Carlo tests are Algorithms 1 to 3 of Tsamardinos and Borboudakis (2010).
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, fields
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from permbn.data.counting import Floats
from permbn.errors import InputError, require_integer, require_known, require_probability
from permbn.independence.base import CIResult, CountTest, Levels, to_cells
from permbn.independence.kernels.procedures import (
    ADJUSTED,
    ANSWER,
    COUNTED,
    EXACT_MEAN,
    FITTED,
    MOMENTS,
    NOMINAL,
    SEQUENTIAL,
    Answer,
    Procedure,
)
from permbn.independence.kernels.samplers import new_sampler, sample_null
from permbn.independence.kernels.single import new_workspace, run_test
from permbn.independence.kernels.statistics import new_tally, observe
from permbn.seeds import derive_seed

STATISTICS = ("g", "pearson")
RESULT_FIELDS = [field.name for field in fields(CIResult)]


def to_result(answer: Answer) -> CIResult:
    """The result that a kernel's record holds. A record has NaN where a result has None."""
    values: dict[str, Any] = {name: answer[name].item() for name in RESULT_FIELDS}
    values |= {name: None for name in values if math.isnan(values[name])}
    return CIResult(**values)


@dataclass(frozen=True, kw_only=True)
class CompiledTest(CountTest):
    """A test of G (``statistic="g"``) or of Pearson's statistic (``"pearson"``)."""

    statistic: str = "g"

    def __post_init__(self) -> None:
        require_known("statistic", [self.statistic], STATISTICS)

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
        run_test(cells, float(levels.df), procedure, float(alpha), seed, *work, answer)
        return to_result(answer)


@dataclass(frozen=True, kw_only=True)
class Asymptotic(CompiledTest):
    """Refer the statistic to a chi-square, with no continuity correction.

    The degrees of freedom are (levels of X - 1)(levels of Y - 1) times the joint levels of Z.
    With ``adjusted`` they are the sum over strata of (non-empty rows - 1)(non-empty columns - 1).
    """

    adjusted: bool = False

    def procedure(self) -> Procedure:
        return Procedure(ADJUSTED if self.adjusted else NOMINAL, self.pearson)


@dataclass(frozen=True, kw_only=True)
class ExactMean(CompiledTest):
    """PGE and PXE: a chi-square whose degrees of freedom are the exact permutation mean."""

    def procedure(self) -> Procedure:
        return Procedure(EXACT_MEAN, self.pearson)


@dataclass(frozen=True, kw_only=True)
class Moments(CompiledTest):
    """PGM and PXM: a scaled chi-square with the permutation mean m and variance v.

    The statistic times ``scale`` = 2m/v is referred to 2m^2/v degrees of freedom.

    A smooth tail is too thin where the statistic has few values. The exact p is never below the
    permutation probability of the observed tables, and with ``floor`` neither is this one.
    """

    floor: bool = True

    def procedure(self) -> Procedure:
        return Procedure(MOMENTS, self.pearson, floor=bool(self.floor))


@dataclass(frozen=True, kw_only=True)
class _MonteCarlo(CompiledTest):
    permutations: int = 5000

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("permutations", self.permutations, 1)


@dataclass(frozen=True, kw_only=True)
class Permutation(_MonteCarlo):
    """PGB and PXB: p is the share of B permuted statistics that reach the observed one.

    With ``add_one`` it is (hits + 1)/(B + 1), which is never 0. The paper uses hits/B.
    """

    add_one: bool = True

    def procedure(self) -> Procedure:
        return Procedure(COUNTED, self.pearson, int(self.permutations), bool(self.add_one))


@dataclass(frozen=True, kw_only=True)
class Adjustable(_MonteCarlo):
    """PGA and PXA: permute only until the decision is clear. There is no p-value.

    Attributes:
        delta: the confidence of the interval around p that must exclude alpha (Rule 2).
        dependent_below: AG's p under this is dependence at once (Rule 1).
        independent_above: AXh's p over this is independence at once. Rule 1 applies only when
            alpha lies between the two.
    """

    gives_p_value: ClassVar[bool] = False
    delta: float = 0.99
    dependent_below: float = 0.001
    independent_above: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_probability("delta", self.delta)
        if not 0 <= self.dependent_below <= self.independent_above <= 1:
            raise InputError("Rule 1 needs 0 <= dependent_below <= independent_above <= 1.")

    def procedure(self) -> Procedure:
        return Procedure(
            SEQUENTIAL,
            self.pearson,
            int(self.permutations),
            normal_quantile=NormalDist().inv_cdf((1 + self.delta) / 2),
            dependent_below=float(self.dependent_below),
            independent_above=float(self.independent_above),
        )


@dataclass(frozen=True, kw_only=True)
class Fitted(_MonteCarlo):
    """PGF and PXF: a chi-square whose degrees of freedom are the mean of B permuted statistics."""

    permutations: int = 100

    def procedure(self) -> Procedure:
        return Procedure(FITTED, self.pearson, int(self.permutations))


def null_statistics(
    tables: NDArray[np.int64], *, statistic: str = "g", permutations: int = 5000, seed: int = 0
) -> Floats:
    """Statistics of tables drawn with the margins of ``tables[stratum, x, y]``."""
    pearson = Permutation(statistic=statistic, permutations=permutations).pearson
    shape = int(tables.sum()), max(tables.shape[1:])
    tally, sampler, draws = new_tally(*shape), new_sampler(*shape, pearson), np.empty(permutations)
    margins = tally.margins[: observe(to_cells(tables), pearson, tally).length]
    sample_null(margins, pearson, sampler, np.uint64(derive_seed(int(seed))), draws)
    return draws
