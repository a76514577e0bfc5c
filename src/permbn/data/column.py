"""What one column is, and the code of any value in it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from permbn.data.cells import Cells, number
from permbn.data.encoding import MISSING, label, truth_aliases
from permbn.errors import InputError, unknown
from permbn.numerics.arrays import Codes
from permbn.numerics.bins import bin_names
from permbn.writing.text import spreadsheet


class Kind(Enum):
    """What a column holds. A test or a learner lists those that it accepts in ``kinds``.

    Attributes:
        LABELS: categories in no order, such as text or a few codes.
        ORDERED: an ordered Categorical, such as a five-point scale.
        NUMBERS: a measurement.

    Example:
        >>> import pandas as pd, permbn
        >>> frame = pd.DataFrame({"dose": [0.5, 1.2, 2.5], "sex": ["f", "m", "f"]})
        >>> [kind.name for kind in permbn.Dataset.from_frame(frame, set(permbn.Kind)).kinds]
        ['NUMBERS', 'LABELS']
    """

    LABELS = "labels"
    ORDERED = "ordered labels"
    NUMBERS = "numbers"


#: The kinds of column that a test or a learner accepts. ``None`` takes any column as it is.
Kinds: TypeAlias = Collection[Kind] | None
LABELLED = frozenset({Kind.LABELS, Kind.ORDERED})
EVERY_KIND = frozenset(Kind)


@dataclass(frozen=True)
class Column:
    """One column of a `Schema`.

    Attributes:
        name, kind: its name, and what it holds.
        levels: its labels as text, lowest first if they have an order. Numbers have none.
        cuts: if the levels are groups of numbers, the ascending points between them. A number
            that equals a cut point is in the lower group.
        range: the least and the greatest of its numbers.
        gaps: how many of its cells were missing.
        reason: why it has this kind.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    cuts: tuple[float, ...] | None = None
    range: tuple[float, float] | None = None
    gaps: int = field(default=0, compare=False)
    reason: str = field(default="", compare=False)

    def cut(self, cuts: Sequence[float]) -> "Column":
        """This column of numbers as ordered groups between the cut points."""
        cuts = tuple(map(float, cuts))
        return replace(self, kind=Kind.ORDERED, levels=tuple(bin_names(cuts)), cuts=cuts)

    def code(self, value: object) -> int:
        """The position of one value's level. A value that has none is an error."""
        if (code := self._find(label(value))) != MISSING:
            return code
        choices = self.levels if self.cuts is None else [*self.levels, "or a number"]
        raise InputError(f"{self.name}: {unknown('level', label(value), choices)}")

    def codes(self, column: Any) -> Codes:
        """The code of each cell of a Series, an array or `Cells`.

        It is ``MISSING`` for a gap, and for a label that is no level.
        """
        cells = column if isinstance(column, Cells) else Cells(self.name, column)
        if self.cuts is not None and cells.numeric:
            groups = np.searchsorted(self.cuts, cells.numbers)
            return np.where(np.isnan(cells.numbers), MISSING, groups).astype(np.int16)
        return cells.recode([*map(self._find, cells.labels)])

    @cached_property
    def _spellings(self) -> dict[str, int]:
        exact = {level: code for code, level in enumerate(self.levels)}
        truths = {alias: exact[level] for alias, level in truth_aliases(self.levels).items()}
        # Our own CSV files spell the level +ve as '+ve.
        respelt = {way(level): exact[level] for way in (_plain, spreadsheet) for level in exact}
        return respelt | truths | exact

    def _find(self, text: str) -> int:
        if text in self._spellings:
            return self._spellings[text]
        if self.cuts is not None and not math.isnan(value := number(text)):
            return int(np.searchsorted(self.cuts, value))
        return self._spellings.get(_plain(text), MISSING)


def _plain(text: str) -> str:
    """The level of a number written with a point, so "1" for "1.0". Other text stays."""
    return label(value) if "." in text and not math.isnan(value := number(text)) else text
