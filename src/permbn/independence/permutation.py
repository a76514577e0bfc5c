"""The Monte Carlo tests of Tsamardinos and Borboudakis (2010), Algorithms 1 to 3."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

from permbn.errors import InputError, require_integer, require_probability
from permbn.independence.builtin import CompiledTest
from permbn.independence.kernels.procedures import COUNTED, FITTED, SEQUENTIAL, Procedure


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
