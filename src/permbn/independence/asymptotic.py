"""AG, AX, AGh and AXh."""

from dataclasses import dataclass

from permbn.independence.builtin import CompiledTest
from permbn.independence.kernels.procedures import ADJUSTED, NOMINAL, Procedure


@dataclass(frozen=True, kw_only=True)
class Asymptotic(CompiledTest):
    """Refer the statistic to a chi-square, with no continuity correction.

    The degrees of freedom are (levels of X - 1)(levels of Y - 1) times the joint levels of Z.
    With ``adjusted`` they are the sum over strata of (non-empty rows - 1)(non-empty columns - 1).
    """

    adjusted: bool = False

    def procedure(self) -> Procedure:
        return Procedure(ADJUSTED if self.adjusted else NOMINAL, self.pearson)
