"""Tests that compute the permutation distribution's moments instead of sampling them."""

from dataclasses import dataclass

from permbn.independence.builtin import CompiledTest
from permbn.independence.kernels.procedures import EXACT_MEAN, MOMENTS, Procedure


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
