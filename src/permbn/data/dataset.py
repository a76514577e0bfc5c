"""A table encoded once, for every test and learner."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.cells import MAX_COLUMNS as MAX_COLUMNS
from permbn.data.cells import MAX_ROWS as MAX_ROWS
from permbn.data.cells import frame_names
from permbn.data.column import EVERY_KIND as EVERY_KIND
from permbn.data.column import LABELLED as LABELLED
from permbn.data.column import Kind as Kind
from permbn.data.column import Kinds as Kinds
from permbn.data.encoding import MAX_LEVELS, MISSING, encode, label, looks_numeric
from permbn.errors import InputError
from permbn.numerics.arrays import Codes


class Measurement(InputError):
    """A column of numbers, where only labels are accepted."""


_PADDED = re.compile(r"0\d+")
_NUMBER: tuple[str, ...] = ("number",)
Table: TypeAlias = "pd.DataFrame | Dataset"
Data: TypeAlias = "Table | Sequence[Table]"


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table's columns as small integers, in order of name whatever the source's order.

    A learner gets its data in this form. Every function that takes a frame takes one too, which
    saves encoding a table again for each call.

    Attributes:
        names: the columns' names, sorted.
        levels: each column's labels, as text.
        codes: ``codes[column, row]`` indexes ``levels[column]``, or is -1 for a missing cell.
            A column of numbers has one level, so its codes only say which cells are missing.
        numbers: the values of each column of numbers, with NaN for a missing cell.
        scales: the levels of each column of ordered labels, lowest first.
        source: the user's own columns, kept for a test that takes any column as it is.

    Example:
        >>> import pandas as pd, permbn
        >>> data = permbn.Dataset.from_frame(pd.DataFrame({"smokes": ["yes", "no", None]}))
        >>> data.levels, data.codes.tolist()
        ((('no', 'yes'),), [[1, 0, -1]])
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    codes: Codes
    numbers: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    scales: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    source: pd.DataFrame | None = None

    @classmethod
    def of(cls, table: Table, kinds: Kinds, only: Collection[str] | None = None) -> "Dataset":
        """A frame or a data set, or ``only`` some of its columns, encoded as ``kinds``."""
        if not isinstance(table, Dataset):
            return cls.from_frame(table, kinds, only)
        chosen = table if only is None else table.select(only)
        if kinds is None or set(chosen.kinds) <= set(kinds):
            return chosen
        return cls.from_frame(chosen.to_frame(), kinds)

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, kinds: Kinds = LABELLED, only: Collection[str] | None = None
    ) -> "Dataset":
        """Encode a frame. A Categorical's levels are those declared, else those observed.

        Args:
            frame: a column for each variable.
            kinds: the kinds to allow. By default a column of measurements is an error.
            only: the columns to keep, if not all.
        """
        # pandas is slow to hand out a column, so each is taken once.
        columns = dict(zip(column_names(frame), (own for _, own in frame.items()), strict=True))
        names = sorted(name for name in columns if only is None or name in only)
        numeric = {name for name in names if holds_numbers(columns[name], kinds)}
        if numeric or kinds is None:
            frame = frame.set_axis(list(columns), axis=1)[names]
            # Sort the rows, so that no sum or shuffle depends on their order in the file.
            if names:
                order = np.argsort(pd.util.hash_pandas_object(frame, index=False).to_numpy())
                frame = frame.iloc[order].reset_index(drop=True)
            columns = dict(frame.items())
        numbers = {name: _numbers(columns[name], kinds is not None) for name in sorted(numeric)}
        codes, levels, scales = np.empty((len(names), len(frame)), np.int16), [], {}
        for index, name in enumerate(names):
            own = _NUMBER
            if name in numbers:
                codes[index] = np.where(np.isnan(numbers[name]), MISSING, 0)
            else:
                codes[index], own = _labels(name, columns[name], declared=kinds is None)
                if getattr(dtype := columns[name].dtype, "ordered", False):
                    scales[name] = tuple(dict.fromkeys(map(label, dtype.categories)))
            levels.append(own)
        source = frame if kinds is None else None
        return cls(tuple(names), tuple(levels), codes, numbers, scales, source)

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} rows and {len(self.names):,} columns>"

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Each column's kind."""
        special = dict.fromkeys(self.scales, Kind.ORDERED)
        special |= dict.fromkeys(self.numbers, Kind.NUMBERS)
        return tuple(special.get(name, Kind.LABELS) for name in self.names)

    def to_frame(self) -> pd.DataFrame:
        """The data as a frame of Categoricals and floats."""
        if self.source is not None:
            return self.source
        columns: dict[str, Any] = {}
        for name, levels, codes in zip(self.names, self.levels, self.codes, strict=True):
            columns[name] = pd.Categorical.from_codes(codes, levels)
            if name in self.scales:
                columns[name] = columns[name].set_categories(self.scales[name], ordered=True)
        return pd.DataFrame(columns | dict(self.numbers))

    def select(self, names: Collection[str]) -> "Dataset":
        """Those of these columns that the data set has."""
        wanted = set(names)
        kept = [index for index, name in enumerate(self.names) if name in wanted]
        return Dataset(
            tuple(self.names[index] for index in kept),
            tuple(self.levels[index] for index in kept),
            self.codes[kept],
            {name: values for name, values in self.numbers.items() if name in wanted},
            {name: scale for name, scale in self.scales.items() if name in wanted},
            None if self.source is None else self.source.iloc[:, kept],
        )

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        """These rows, with the levels of the whole."""
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            numbers={name: values[rows] for name, values in self.numbers.items()},
            source=None if self.source is None else self.source.iloc[rows],
        )

    def in_order(self) -> "Dataset":
        """The rows in an order that does not depend on the source's."""
        if self.numbers or self.source is not None:
            return self  # `from_frame` has sorted them.
        return self.take(np.lexsort(self.codes))


def as_tables(data: Data) -> list[Table]:
    """One table or several, as a list."""
    tables = list(data) if isinstance(data, list | tuple) else [data]
    if not tables:
        raise InputError("The list of data sets is empty.")
    return tables


def all_names(tables: Sequence[Table]) -> tuple[str, ...]:
    """The names of the tables' columns, sorted, once the tables are known to be within limits."""
    names = sorted({name for table in tables for name in column_names(table)})
    if sum(map(len, tables)) > MAX_ROWS or len(names) > MAX_COLUMNS:
        raise InputError(
            f"Together the data sets pass the limit of {MAX_ROWS:,} rows "
            f"or {MAX_COLUMNS:,} columns."
        )
    return tuple(names)


def column_names(table: Table) -> list[str]:
    """The table's column names as text, once its type and shape are known to be usable."""
    return list(table.names) if isinstance(table, Dataset) else frame_names(table)


def pool(datasets: Sequence[Dataset]) -> Dataset:
    """The data sets' rows, one set after another. A column that a set lacks is missing there."""
    if len(datasets) == 1:
        return datasets[0]
    names, ends = all_names(datasets), np.cumsum([len(data) for data in datasets])
    found: dict[str, set[str]] = {name: set() for name in names}
    for data in datasets:
        for name, own in zip(data.names, data.levels, strict=True):
            found[name].update(own)
    numbers = {name: np.full(ends[-1], np.nan) for data in datasets for name in data.numbers}
    levels = {name: _NUMBER if name in numbers else tuple(sorted(found[name])) for name in names}
    codes = {name: np.full(ends[-1], MISSING, np.int16) for name in names}
    for data, end in zip(datasets, ends, strict=True):
        rows = slice(end - len(data), end)
        for name, own, column in zip(data.names, data.levels, data.codes, strict=True):
            if name in data.numbers:
                numbers[name][rows] = data.numbers[name]
            elif name in numbers:
                numbers[name][rows] = _numbers(pd.Series([*own, None], name=name), True)[column]
            recoded = [0 if name in numbers else levels[name].index(level) for level in own]
            codes[name][rows] = np.array([*recoded, MISSING])[column]
    scales = {
        name: scale
        for data in datasets
        for name, scale in data.scales.items()
        if set(scale) == set(levels[name])
    }
    return Dataset(names, tuple(levels.values()), np.array([*codes.values()]), numbers, scales)


def holds_numbers(column: pd.Series, kinds: Kinds) -> bool:
    """Whether a method that accepts these kinds takes the column as numbers."""
    if kinds is not None:
        if Kind.LABELS not in kinds or Kind.NUMBERS not in kinds:
            return Kind.LABELS not in kinds
        return _plainly_numeric(column) or (looks_numeric(column) and not is_padded(column))
    levels = getattr(column.dtype, "categories", None)
    return bool(
        pd.api.types.is_numeric_dtype(column)
        or (column.nunique() if levels is None else len(levels)) > MAX_LEVELS
    )


def is_padded(column: pd.Series) -> bool:
    """Whether the column has text such as 007, which is a code and no number."""
    texts = column.dropna().unique() if column.dtype.kind == "O" else ()
    return any(isinstance(text, str) and _PADDED.fullmatch(text) for text in texts)


def _plainly_numeric(column: pd.Series) -> bool:
    # Unlike NumPy's floats, pandas' own never stand for whole numbers with a missing cell.
    if isinstance(column.dtype, pd.Float32Dtype | pd.Float64Dtype):
        return True
    # A few fractions settle it, without the time that `looks_numeric` takes over every value.
    head = (
        column.array[:32].to_numpy(float, na_value=0) if column.dtype.kind == "f" else np.empty(0)
    )
    return len(np.unique(head[head != head.round()])) > 2


def _labels(name: str, column: pd.Series, declared: bool) -> tuple[Codes, tuple[str, ...]]:
    try:
        return encode(name, column, declared=declared)
    except InputError as error:
        if holds_numbers(column, EVERY_KIND):
            raise Measurement(f'{error} The test "Mixed" takes numbers as they are.') from None
        raise


def _numbers(column: pd.Series, strict: bool) -> NDArray[np.float64]:
    """The column as floats. Unless ``strict``, other values are numbered as they appear."""
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype(object)
        if not strict:
            column = pd.Series(pd.factorize(column)[0]).where(column.notna())
    try:
        values: NDArray[np.float64] = column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"This needs numbers, and column {column.name!r} has text.") from None
    if strict and np.isinf(values).any():
        raise InputError(f"Column {column.name!r} holds an infinite value.")
    return values
