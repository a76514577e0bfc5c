"""What a test of independence is, and what it returns."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class CIResult:
    """The answer to "is X independent of Y given Z?".

    Attributes:
        independent: whether p exceeds alpha.
        p_value: ``None`` from a test that only decides (PGA, PXA).
        log_p: the natural logarithm of p, finite where p underflows.
        statistic: G, Pearson's statistic, or the test's own.
        df: the degrees of freedom of the reference chi-square, if there is one.
        scale: ``statistic * scale`` is what meets that chi-square (1 except for PGM and PXM).
        n: the rows used, after those with a missing cell were dropped.
        permutations: the permuted tables that the answer rests on.
        undecidable: the data could not have shown dependence, as when Z determines X.
    """

    independent: bool
    p_value: float | None = None
    log_p: float | None = None
    statistic: float | None = None
    df: float | None = None
    scale: float = 1.0
    n: int = 0
    permutations: int = 0
    undecidable: bool = False

    @classmethod
    def from_p(cls, p_value: float, alpha: float, **fields: Any) -> "CIResult":
        """A result from a p-value. The caller of a test fills in ``n``."""
        p_value = float(p_value)
        log_p = -math.inf if p_value <= 0 else math.log(p_value)
        return cls(independent=p_value > alpha, p_value=p_value, log_p=log_p, **fields)

    @classmethod
    def from_log_p(cls, log_p: float, alpha: float, **fields: Any) -> "CIResult":
        """A result from the logarithm of a p-value, for p-values that may underflow."""
        p_value = math.exp(log_p)
        return cls(independent=p_value > alpha, p_value=p_value, log_p=float(log_p), **fields)


@dataclass(frozen=True)
class Levels:
    """The declared domain of a query, whether or not every level was observed.

    Attributes:
        x, y: the numbers of levels of X and Y (the largest, when data sets are stacked).
        strata: the number of joint levels of the given variables.
        df: the nominal degrees of freedom, (x - 1)(y - 1) strata, summed over data sets.
    """

    x: int
    y: int
    strata: float
    df: float


class CITest(ABC):
    """A test that sees the columns. Subclass `CountTest` instead if counts are enough."""

    #: False for a test that only decides, which Fisher's rule cannot combine.
    gives_p_value: ClassVar[bool] = True

    @abstractmethod
    def test_columns(
        self,
        x: pd.Series,
        y: pd.Series,
        given: pd.DataFrame,
        alpha: float,
        rng: np.random.Generator,
    ) -> CIResult:
        """Test ``x`` against ``y``. Rows with a missing cell are already dropped."""


class CountTest(CITest):
    """A test of categorical variables that sees contingency tables."""

    @abstractmethod
    def test_counts(
        self, tables: NDArray[np.int64], levels: Levels, alpha: float, rng: np.random.Generator
    ) -> CIResult:
        """Test the counts ``tables[stratum, x, y]``. Only observed strata are present."""

    def test_columns(
        self,
        x: pd.Series,
        y: pd.Series,
        given: pd.DataFrame,
        alpha: float,
        rng: np.random.Generator,
    ) -> CIResult:
        # Imported here because counting builds on this module's `Levels`.
        from permbn.independence.contingency import tabulate

        data = Dataset.from_frame(pd.concat([x, y, given], axis=1))
        query = [str(name) for name in (x.name, y.name, *given.columns)]
        return self.test_counts(*tabulate([data], query), alpha, rng)
