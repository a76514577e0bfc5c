"""A table encoded once into small integer columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_LEVELS = 1_000
MISSING = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Categorical data. Columns and levels are in order of name, whatever the source's order.

    ``codes[column, row]`` indexes ``levels[column]``, or is ``MISSING``.
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    codes: NDArray[np.int16]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Dataset":
        """Encode a frame. A Categorical's domain is its declared levels, else the observed ones."""
        names = sorted(column_names(frame))
        columns = {str(name): column for name, column in frame.items()}
        codes = np.empty((len(names), len(frame)), np.int16)
        levels = []
        for position, name in enumerate(names):
            codes[position], labels = _encode(name, columns[name])
            levels.append(labels)
        return cls(tuple(names), tuple(levels), codes)

    def to_frame(self) -> pd.DataFrame:
        """The data as a frame of Categoricals."""
        columns = map(pd.Categorical.from_codes, self.codes, self.levels)
        return pd.DataFrame(dict(zip(self.names, columns, strict=True)))

    def __len__(self) -> int:
        return int(self.codes.shape[1])


def column_names(frame: pd.DataFrame) -> list[str]:
    """The frame's column names as text, once its type and shape are known to be usable."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")
    for count, limit, unit in zip(
        frame.shape, (MAX_ROWS, MAX_COLUMNS), ("rows", "columns"), strict=True
    ):
        if count == 0:
            raise InputError(f"The data has no {unit}.")
        if count > limit:
            raise InputError(f"The data has {count:,} {unit}; the limit is {limit:,}.")
    names = [str(name) for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"More than one column is named {repeated!r}.")
    return names


def unwidened(value: float) -> float:
    """0.1 for the 0.10000000149011612 that NumPy and pandas make of a float32 0.1.

    So a level is spelt the same in any container. A number short enough to be typed stays.
    """
    if value.is_integer() or float(f"{value:.12g}") == value or float(np.float32(value)) != value:
        return value
    return float(str(np.float32(value)))


def looks_categorical(values: Sequence[object], rows: int) -> bool:
    """Whether these distinct values, seen in ``rows`` filled cells, can be levels.

    Measurements and identifiers cannot: their values seldom repeat.
    """
    count = len(values)
    if count < 10:
        return True
    if count > 0.75 * rows:
        return False
    numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce")
    if numbers.isna().any():
        return count <= max(20, rows / 2)
    if (numbers % 1 == 0).all():
        return count <= max(20, min(2 * rows**0.5, 100))
    return count <= min(20, rows / 2)


def _encode(name: str, column: pd.Series) -> tuple[NDArray[np.int16], tuple[str, ...]]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.dtype.categories.tolist()
    else:
        try:
            codes, uniques = pd.factorize(column.array)
        except TypeError:
            raise InputError(f"Column {name!r} holds lists or the like, not labels.") from None
        values = uniques.tolist()
        if not looks_categorical(values, int(np.count_nonzero(codes >= 0))):
            raise InputError(
                f"Column {name!r} has {len(values):,} distinct values in {len(codes):,} rows, like "
                "a measurement or an identifier. Bin it, drop it, or declare it categorical."
            )
    if len(values) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(values):,} levels; the limit is {MAX_LEVELS:,}. "
            "Bin it or drop it."
        )
    labels = [str(value) for value in values]
    ordered = sorted(set(labels))
    rank = {label: position for position, label in enumerate(ordered)}
    # pandas codes a missing cell as -1, which picks the last entry.
    recode = np.array([*(rank[label] for label in labels), MISSING], np.int16)
    return recode.take(codes), tuple(ordered)
