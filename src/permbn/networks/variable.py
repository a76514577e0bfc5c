"""A node's levels: finding them in a column, and the level that a user's value stands for."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from permbn.data.cells import Cells
from permbn.data.dataset import Kind, Table, column_names
from permbn.data.encoding import MISSING, label, truth_aliases
from permbn.data.rule import infer_column
from permbn.errors import InputError, listed, require_integer, require_known, unknown
from permbn.numerics.arrays import Codes
from permbn.numerics.bins import bin_names, equal_cuts


@dataclass(frozen=True)
class Variable:
    """A name with its levels. If they are groups of numbers, ``cuts`` has the points between
    them, and a number equal to a cut point is in the lower group.
    """

    name: str
    levels: tuple[str, ...]
    cuts: Sequence[float] | None = None

    @classmethod
    def of(cls, name: str, column: pd.Series, bins: int) -> "Variable":
        """A column's levels. Numbers are cut into ``bins`` groups of about equal size."""
        if column.isna().all():
            raise InputError(f"Column {name!r} is empty. Leave it out of the graph.")
        found = infer_column([cells := Cells(name, column)])
        if found.kind is Kind.NUMBERS:
            found = found.cut(equal_cuts(cells.numbers, bins))
        return cls(name, found.levels, found.cuts)

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.levels, name=self.name)

    @cached_property
    def groups(self) -> Codes:
        """The code of each group of numbers, lowest first. A classifier has them in any order."""
        names = bin_names(self.cuts or ())
        ascending = names if set(names) == set(self.levels) else self.levels
        return np.array([*map(self.levels.index, ascending)], np.int16)

    def code(self, value: object) -> int:
        """The position of the value's level."""
        if (code := self._find(value)) != MISSING:
            return code
        choices = self.levels if self.cuts is None else [*self.levels, "or a number"]
        raise InputError(f"{self.name}: {unknown('level', label(value), choices)}")

    def codes(self, column: pd.Series) -> Codes:
        """Each cell's `code`; ``MISSING`` for a missing cell, and for a value with no level."""
        if self.cuts is not None and column.dtype.kind in "iuf":
            numbers = column.to_numpy(float, na_value=np.nan)
            groups = self.groups[np.searchsorted(self.cuts, numbers)]
            return np.where(np.isfinite(numbers), groups, MISSING).astype(np.int16)
        if (cells := Cells(self.name, column)).cuts is not None:
            return cells.recode([*map(self._find, cells.labels)])
        try:
            ranks, values = pd.factorize(column)
        except TypeError:
            raise InputError(f"Column {self.name!r} holds lists or the like, not labels.") from None
        # pandas ranks a missing cell -1, which picks the last entry.
        codes: Codes = np.array([*map(self._find, values.tolist()), MISSING], np.int16)[ranks]
        return codes

    @cached_property
    def _spellings(self) -> dict[str, int]:
        exact = {level: code for code, level in enumerate(self.levels)}
        truths = {alias: exact[level] for alias, level in truth_aliases(self.levels).items()}
        return {_plain(level): code for level, code in exact.items()} | truths | exact

    def _find(self, value: object) -> int:
        if (text := label(value)) in self._spellings:
            return self._spellings[text]
        if self.cuts is not None and math.isfinite(number := _number(value)):
            return int(self.groups[np.searchsorted(self.cuts, number)])
        return self._spellings.get(_plain(text), MISSING)


def take_columns(table: Table, names: tuple[str, ...]) -> list[pd.Series]:
    """The named columns of a table, which may have others."""
    own = column_names(table)
    require_known("column", names, dict.fromkeys(own))
    frame = table if isinstance(table, pd.DataFrame) else table.to_frame()
    columns = dict(zip(own, (column for _, column in frame.items()), strict=True))
    return [columns[name] for name in names]


def encode_table(table: Table, names: tuple[str, ...], bins: int) -> tuple[list[Variable], Codes]:
    """The variables of the named columns, and their ``codes[variable, row]``."""
    require_integer("bins", bins, 2)
    columns = take_columns(table, names)
    variables = [Variable.of(*pair, bins) for pair in zip(names, columns, strict=True)]
    return variables, np.array(list(map(Variable.codes, variables, columns)))


def cut_note(variables: Iterable[Variable]) -> str:
    """The sentence that says which columns were cut, and where."""
    cut = (f"{each.name} ({', '.join(each.levels)})" for each in variables if each.cuts is not None)
    return f"Numbers were cut into groups: {listed(cut, 8)}."


def _number(value: object) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)  # type: ignore[arg-type]
    return math.nan


def _plain(text: str) -> str:
    """The level of a number written with a point, so "1" for "1.0". Other text stays."""
    return label(number) if "." in text and math.isfinite(number := _number(text)) else text
