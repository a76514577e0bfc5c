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

from permbn.errors import InputError, require_integer, require_known, require_probability
from permbn.independence.base import CIResult, CountTest, Levels, to_cells
from permbn.independence.kernels.batches import answer_cells
from permbn.independence.kernels.procedures import Answer, Procedure
from permbn.independence.kernels.samplers import new_sampler, sample_null
from permbn.independence.kernels.statistics import new_tally, observe
from permbn.numerics.arrays import Floats
from permbn.numerics.seeds import derive_seed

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
        """This test as the kernels see it.

        :meta private:
        """

    def test_counts(
        self, tables: NDArray[np.int64], levels: Levels, alpha: float, rng: np.random.Generator
    ) -> CIResult:
        seed = rng.integers(2**64, dtype=np.uint64)
        return to_result(answer_cells(to_cells(tables), levels.df, self.procedure(), alpha, seed))


@dataclass(frozen=True, kw_only=True)
class Asymptotic(CompiledTest):
    """AG, AX, AGh and AXh: the usual G test and chi-square test, which need many rows per cell.

    The statistic is compared with a chi-square, with no continuity correction. Its degrees of
    freedom are (levels of X - 1)(levels of Y - 1) times the number of strata, which are the
    combinations of the given columns' levels.

    Args:
        statistic: ``"g"`` for the likelihood ratio statistic G, or ``"pearson"``.
        adjusted: sum (non-empty rows - 1)(non-empty columns - 1) over the strata instead, as AGh
            and AXh do.

    References:
        Tsamardinos and Borboudakis (2010), Permutation testing improves Bayesian network
        learning.

    Example:
        On eight rows the p-value is far below the exact one, 2/70 = 0.029:

        >>> import pandas as pd
        >>> import permbn
        >>> frame = pd.DataFrame({"x": list("aaaabbbb"), "y": list("ccccdddd")})
        >>> result = permbn.ci_test(frame, "x", "y", test=permbn.Asymptotic(statistic="pearson"))
        >>> round(result.statistic, 2), result.df, round(result.p_value, 3)
        (8.0, 1.0, 0.005)
    """

    adjusted: bool = False

    def procedure(self) -> Procedure:
        return Procedure(self.pearson, asymptotic=True, adjusted=bool(self.adjusted))


@dataclass(frozen=True, kw_only=True)
class ExactMean(CompiledTest):
    """PGE and PXE: a chi-square whose degrees of freedom are the exact permutation mean.

    This is `Fitted` with the mean over all permutations computed, so nothing is random.

    Args:
        statistic: ``"g"`` for the likelihood ratio statistic G, or ``"pearson"``.
        floor: as for `Fitted`.

    Example:
        Pearson's statistic on a 2x2 table of n rows has the mean n / (n - 1):

        >>> import pandas as pd
        >>> import permbn
        >>> frame = pd.DataFrame({"x": list("aaaabbbb"), "y": list("ccccdddd")})
        >>> test = permbn.ExactMean(statistic="pearson")
        >>> round(permbn.ci_test(frame, "x", "y", test=test).df, 3)
        1.143
    """

    floor: bool = True

    def procedure(self) -> Procedure:
        return Procedure(self.pearson, fitted=True, floor=bool(self.floor))


@dataclass(frozen=True, kw_only=True)
class Moments(CompiledTest):
    """PGM and PXM: a scaled chi-square with the permutation mean m and variance v.

    PGM is the default on labels. The statistic times ``scale`` = 2m/v is referred to 2m^2/v
    degrees of freedom. Both moments are computed, so nothing is random.

    Args:
        statistic: ``"g"`` for the likelihood ratio statistic G, or ``"pearson"``.
        floor: keep p above the probability of the observed tables, and above that of their rare
            rows and columns times the p of the rest, since a chi-square fits badly where levels
            are rare. PXM also checks p without the rare levels that do not meet.

    Example:
        Two labels that each occur once in 100 rows meet by chance one time in 100:

        >>> import pandas as pd
        >>> import permbn
        >>> frame = pd.DataFrame({"x": ["a"] * 99 + ["b"], "y": ["c"] * 99 + ["d"]})
        >>> round(permbn.ci_test(frame, "x", "y", test=permbn.Moments()).p_value, 3)
        0.01
    """

    floor: bool = True

    def procedure(self) -> Procedure:
        return Procedure(self.pearson, fitted=True, scaled=True, floor=bool(self.floor))


@dataclass(frozen=True, kw_only=True)
class _MonteCarlo(CompiledTest):
    permutations: int = 5000

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("permutations", self.permutations, 1)


@dataclass(frozen=True, kw_only=True)
class Permutation(_MonteCarlo):
    """PGB and PXB: the basic permutation test.

    Y is shuffled within each combination of the given columns' levels, B times. A hit is a
    shuffle whose statistic reaches the observed one, and the p-value is the share of hits.

    Args:
        statistic: ``"g"`` for the likelihood ratio statistic G, or ``"pearson"``.
        permutations: the number of shuffles, B.
        add_one: use (hits + 1)/(B + 1), which is never 0. The paper uses hits/B.

    References:
        Tsamardinos and Borboudakis (2010), Permutation testing improves Bayesian network
        learning, Algorithm 1.

    Example:
        The exact p-value of this table is 2/70 = 0.029:

        >>> import pandas as pd
        >>> import permbn
        >>> frame = pd.DataFrame({"x": list("aaaabbbb"), "y": list("ccccdddd")})
        >>> test = permbn.Permutation(permutations=50_000)
        >>> round(permbn.ci_test(frame, "x", "y", test=test).p_value, 2)
        0.03
    """

    add_one: bool = True

    def procedure(self) -> Procedure:
        return Procedure(self.pearson, int(self.permutations), bool(self.add_one))


@dataclass(frozen=True, kw_only=True)
class Adjustable(_MonteCarlo):
    """PGA and PXA: a permutation test that stops once the decision is clear. It has no p-value.

    Rule 1 decides without permuting if an asymptotic p-value is extreme. Rule 2 stops when a
    confidence interval around the share of hits excludes alpha. Rule 3 stops when the remaining
    permutations could not change the decision.

    Args:
        statistic: ``"g"`` for the likelihood ratio statistic G, or ``"pearson"``.
        permutations: the most that are drawn.
        delta: the confidence of Rule 2's interval.
        dependent_below: Rule 1 finds dependence if the G test (AG) gives a p-value under this.
        independent_above: Rule 1 finds independence if the adjusted chi-square test (AXh) gives
            one over this. Rule 1 applies only when alpha lies between the two.

    References:
        Tsamardinos and Borboudakis (2010), Permutation testing improves Bayesian network
        learning, Algorithm 2.

    Example:
        >>> import permbn
        >>> frame = permbn.sample("asia", 500, seed=0)
        >>> result = permbn.ci_test(frame, "smoke", "bronc", test=permbn.Adjustable())
        >>> result.independent, result.p_value, result.permutations
        (False, None, 0)
    """

    gives_p_value: ClassVar[bool] = False
    delta: float = 0.99
    dependent_below: float = 0.001
    independent_above: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_probability("delta", self.delta)
        if not 0 <= self.dependent_below <= self.independent_above <= 1:
            raise InputError("Adjustable needs 0 <= dependent_below <= independent_above <= 1.")

    def procedure(self) -> Procedure:
        return Procedure(
            self.pearson,
            int(self.permutations),
            sequential=True,
            normal_quantile=NormalDist().inv_cdf((1 + self.delta) / 2),
            dependent_below=float(self.dependent_below),
            independent_above=float(self.independent_above),
        )


@dataclass(frozen=True, kw_only=True)
class Fitted(_MonteCarlo):
    """PGF and PXF: a chi-square whose degrees of freedom are the mean of permuted statistics.

    It needs far fewer permutations than `Permutation`, but seldom rejects in sparse tables.

    Args:
        statistic: ``"g"`` for the likelihood ratio statistic G, or ``"pearson"``.
        permutations: how many statistics are averaged.
        floor: keep p above the probability of the observed tables, as the exact p is. The paper
            does not, and so can reject a table that nearly every shuffle repeats.

    References:
        Tsamardinos and Borboudakis (2010), Permutation testing improves Bayesian network
        learning, Algorithm 3.

    Example:
        The mean over all permutations of this table is 8/7 = 1.14:

        >>> import pandas as pd
        >>> import permbn
        >>> frame = pd.DataFrame({"x": list("aaaabbbb"), "y": list("ccccdddd")})
        >>> test = permbn.Fitted(statistic="pearson", permutations=50_000)
        >>> round(permbn.ci_test(frame, "x", "y", test=test).df, 1)
        1.1
    """

    permutations: int = 100
    floor: bool = True

    def procedure(self) -> Procedure:
        return Procedure(self.pearson, int(self.permutations), fitted=True, floor=bool(self.floor))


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
