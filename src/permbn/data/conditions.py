"""The condition under which each row was recorded, and the columns that it set."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes


@dataclass(frozen=True, eq=False)
class Conditions:
    """An experiment's conditions. The tables of one experiment share ``names`` and ``targets``.

    Attributes:
        names: the conditions.
        targets: for each condition, the columns that it sets, whatever their parents are.
        codes: each row's position in ``names``.
    """

    names: tuple[str, ...]
    targets: tuple[tuple[str, ...], ...]
    codes: Codes

    def was_set(self, column: str) -> NDArray[np.bool_]:
        """By row, whether its condition set this column."""
        return np.array([column in own for own in self.targets])[self.codes]

    def take(self, rows: NDArray[np.intp]) -> "Conditions":
        """The conditions of these rows."""
        return replace(self, codes=self.codes[rows])
