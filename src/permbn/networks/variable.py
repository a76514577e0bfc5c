"""A node's levels: finding them in a column, and the level that a user's value stands for."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from permbn.data.bins import bin_names
from permbn.data.dataset import EVERY_KIND, Table, column_names, holds_numbers
from permbn.data.encoding import MISSING, encode, label, truth_aliases
from permbn.errors import InputError, listed, require_integer, require_known, unknown
from permbn.numerics.arrays import Codes
from permbn.reading.columns import as_numbers, equal_bins

# How the reader's --bin spells a group of numbers.
_RANGE = re.compile(r"\[(-?\d[\d.e+-]*), (-?\d[\d.e+-]*)\]")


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
        if holds_numbers(column, EVERY_KIND):
            numbers = as_numbers(column.dropna())
            groups = numbers.groupby(equal_bins(numbers, bins).array, observed=True)
            cuts = tuple(map(_roundest, groups.max().iloc[:-1], groups.min().iloc[1:]))
            return cls(name, tuple(bin_names(cuts)), cuts)
        levels = encode(name, column)[1]
        if isinstance(column.dtype, pd.CategoricalDtype):
            declared = tuple(dict.fromkeys(map(label, column.dtype.categories)))
            levels = declared if set(declared) == set(levels) else levels
        # Numbers that were sorted as text, with 10 before 2, are sorted by size instead.
        as_text = list(levels) == sorted(levels) and not getattr(column.dtype, "ordered", False)
        if as_text and not any(math.isnan(_number(level)) for level in levels):
            levels = tuple(sorted(levels, key=_number))
        return cls(name, levels, _cuts_between(levels))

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


def _roundest(low: float, high: float) -> float:
    """A number with few digits, from ``low`` up to but not including ``high``."""
    if float(low).is_integer() and high - low <= 1:
        return float(low)
    middles = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 17))
    return next((middle for middle in middles if low <= middle < high), float(low))


def _cuts_between(levels: tuple[str, ...]) -> tuple[float, ...] | None:
    """The cut points of a column that the reader has cut, or ``None`` for any other."""
    ranges = [match.groups() for level in levels if (match := _RANGE.fullmatch(level))]
    gaps = [(_number(a[1]), _number(b[0])) for a, b in pairwise(ranges)]
    if len(ranges) < len(levels) or not all(low < high for low, high in gaps):
        return None
    return tuple(_roundest(low, high) for low, high in gaps)
