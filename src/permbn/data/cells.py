"""A column's cells as labels or as numbers, whatever holds them. 1, 1.0 and "1" are one label."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.advice import declaration, option
from permbn.data.encoding import MISSING, as_list, label
from permbn.errors import InputError, listed, repeated
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.bins import bin_names

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000


class NotLabels(InputError, TypeError):
    """A column of lists or the like. scikit-learn's checks expect a TypeError with this text."""


class Cells:
    """A Series or a 1-D array. Its distinct values are found once, and only if they are needed."""

    def __init__(self, name: str, column: Any) -> None:
        array = getattr(column, "array", column)
        self.name, self.array = name, array if type(array) is pd.Categorical else _native(array)
        self.categorical = type(self.array) is pd.Categorical
        self.numeric = not self.categorical and self.array.dtype.kind in "iuf"
        #: The cut points of a Categorical whose intervals cover all numbers.
        self.cuts: tuple[float, ...] | None = None
        if self.categorical:
            self.positions, categories = self.array.codes, self.array.categories
            self.cuts = _cuts(categories) if type(categories) is pd.IntervalIndex else None
            self.labels = _labels(categories) if self.cuts is None else bin_names(self.cuts)

    @cached_property
    def _distinct(self) -> tuple[NDArray[Any], Any]:
        try:
            positions, values = pd.factorize(self.array)
        except TypeError:
            raise NotLabels(
                f"Column {self.name!r} holds lists or the like, not labels: each cell's argument "
                "must be a string or a number."
            ) from None
        # As in a file, empty text is a gap.
        if not self.numeric and "" in (values := as_list(values)):
            at = values.index("")
            positions = np.where(positions == at, -1, positions - (positions > at))
            del values[at]
        return positions, values

    @cached_property
    def positions(self) -> NDArray[Any]:
        """Each row's position among the distinct values, or -1 for a gap."""
        return self._distinct[0]

    @cached_property
    def labels(self) -> list[str]:
        """The label of each distinct value, or of each category that is declared."""
        return _labels(self._distinct[1])

    @cached_property
    def values(self) -> Floats:
        """The number of each distinct value, or NaN for a word."""
        if not self.numeric:
            return np.array([*map(number, self.labels)], float)
        values = np.asarray(self._distinct[1], float)
        return np.where(np.isfinite(values), values, np.nan)

    @cached_property
    def words(self) -> list[str]:
        """The labels that are no finite numbers."""
        return [self.labels[at] for at in np.flatnonzero(np.isnan(self.values))]

    @property
    def gaps(self) -> int:
        """How many cells are missing."""
        missing = pd.isna(self.array) if self.array.dtype.kind == "f" else self.positions < 0
        return int(np.count_nonzero(missing))

    @cached_property
    def numbers(self) -> Floats:
        """Each row's number, with NaN for a gap. A word is an error."""
        if self.numeric or self.array.dtype.kind == "b":
            numbers = floats(self.array)
            if not np.isinf(numbers).any():
                return numbers + 0.0  # As in a file, -0.0 is 0.
        if words := self.words:
            raise InputError(
                f"Column {self.name!r} must hold numbers, but holds {listed(map(repr, words), 5)}. "
                f"Leave only a number in each cell. If {words[0]!r} means missing, read the file "
                f"with {option('missing', words[:1])}; if the values are labels, give "
                f"{declaration(self.name, 'labels')}."
            )
        return np.append(self.values, np.nan).take(self.positions)

    def recode(self, codes: Sequence[int]) -> Codes:
        """Each row's code, from the code of each distinct value."""
        # A gap is at position -1, which picks the last entry.
        return np.array([*codes, MISSING], np.int16).take(self.positions)


def floats(array: Any) -> Floats:
    """An array of numbers, NumPy's or pandas', with NaN for a gap."""
    plain = isinstance(array, np.ndarray)
    return np.asarray(array if plain else array.to_numpy(float, na_value=np.nan), float)


def _native(array: Any) -> Any:
    """The array without what pandas cannot hash: big-endian numbers, and Arrow's dictionaries."""
    if type(array) is pd.arrays.NumpyExtensionArray:
        array = np.asarray(array)
    if isinstance(array, np.ndarray):
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())
    if hasattr(getattr(array.dtype, "pyarrow_dtype", None), "ordered"):
        return array.__arrow_array__().to_pandas().array
    return array


def _labels(distinct: Any) -> list[str]:
    values = distinct if isinstance(distinct, list) else as_list(distinct)
    if set(map(type, values)) <= {str, int}:
        return [*map(str, values)]
    # The text "1.0" joins the number 1.0, where the column has both.
    spelt = {str(value): label(value) for value in values if isinstance(value, float)}
    return [spelt.get(each, each) if type(each) is str else label(each) for each in values]


def _cuts(groups: pd.IntervalIndex) -> tuple[float, ...] | None:
    cuts = tuple(groups.right[:-1].tolist())
    return cuts if groups.equals(pd.IntervalIndex.from_breaks([-np.inf, *cuts, np.inf])) else None


def cells_of(frame: pd.DataFrame) -> Mapping[str, Cells]:
    """A frame's columns by name, in its order."""
    columns = zip(frame_names(frame), frame.items(), strict=True)
    return {name: Cells(name, column) for name, (_, column) in columns}


def frame_names(frame: pd.DataFrame) -> list[str]:
    """The column names as text, once the frame's type and shape are known to be usable."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")
    for count, limit, unit in zip(
        frame.shape, (MAX_ROWS, MAX_COLUMNS), ("rows", "columns"), strict=True
    ):
        if count == 0:
            raise InputError(f"The data has no {unit}.")
        if count > limit:
            raise InputError(f"The data has {count:,} {unit}; the limit is {limit:,}.")
    names = [str(name) for name in as_list(frame.columns)]
    if len(set(names)) < len(names):
        raise InputError(f"More than one column is named {repeated(names)[0]!r}.")
    return names


def number(text: str) -> float:
    """The finite number that a label spells, or NaN."""
    # Most labels start with a letter, and an exception is slow. Python would read 1_1 as 11.
    if text[:1].isalpha() or "_" in text:
        return math.nan
    try:
        return value if math.isfinite(value := float(text)) else math.nan
    except ValueError:
        return math.nan
