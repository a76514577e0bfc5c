"""Tables on their way to a learner, with what is known of each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from permbn.data.conditions import Conditions
from permbn.data.dataset import Table
from permbn.data.schema import Declared
from permbn.numerics.arrays import Positions
from permbn.reading.conditions import MAX_CONDITIONS
from permbn.reading.reader import as_frame


class Part(NamedTuple):
    """A table, and each row's condition and, of dependent rows, its unit, step and cycles."""

    table: Table
    conditions: Conditions | None
    units: Positions = np.empty(0, np.intp)
    steps: Positions = np.empty(0, np.intp)
    cycles: pd.DataFrame = pd.DataFrame()

    @property
    def frame(self) -> pd.DataFrame:
        return as_frame(self.table)

    @property
    def condition_codes(self) -> Positions:
        return self.conditions.codes.astype(np.intp) if self.conditions else 0 * self.units

    @property
    def grouped(self) -> pd.DataFrame:
        """The frame with each unit's rows together, and a column for its unit and condition."""
        units = self.units if len(self.units) else np.zeros(len(self.table), np.intp)
        codes = self.conditions.codes if self.conditions else 0
        frame = self.frame.assign(**{"(group)": units * MAX_CONDITIONS + codes})
        return frame.iloc[np.argsort(units, kind="stable")]

    def take(self, rows: Positions) -> "Part":
        conditions = self.conditions and self.conditions.take(rows)
        return Part(self.frame.iloc[rows], conditions, self.units[rows], self.steps[rows])


@dataclass(frozen=True)
class Arranged:
    """Tables with their lags, before the units' levels are removed.

    Attributes:
        kinds: what is declared of their columns.
        lags: each lagged column's source, and its lag. The nearest come first.
        depth: the most steps that a lag goes back.
        seasons: the terms of cycles that are allowed for, as `memory` names them.
        remarks: sentences on what was done.
    """

    parts: Sequence[Part]
    kinds: Declared = None
    lags: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    depth: int = 0
    seasons: Sequence[str] = ()
    remarks: Sequence[str] = ()
