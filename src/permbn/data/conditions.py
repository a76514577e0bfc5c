"""The condition under which each row was recorded, and the columns that it set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from permbn.numerics.arrays import Codes, Matrix, Positions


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

    def was_set(self, column: str) -> Matrix:
        """By row, whether its condition set this column."""
        return np.array([column in own for own in self.targets])[self.codes]

    def groups(self) -> list[Positions]:
        """The rows of each condition that has some."""
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, 1 + np.flatnonzero(np.diff(self.codes[order])))

    def parted(self, columns: Sequence[str]) -> Matrix:
        """``[a, b]``: some row has just one of the two set, which directs their edge."""
        sets = np.array(
            [np.isin(columns, self.targets[own]) for own in np.unique(self.codes)], float
        )
        return np.asarray(sets.T @ (1 - sets) + (1 - sets).T @ sets > 0)

    def take(self, rows: Positions) -> "Conditions":
        """The conditions of these rows."""
        return replace(self, codes=self.codes[rows])
