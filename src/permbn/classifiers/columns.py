"""Which of the estimator's columns hold numbers to cut, and reading those numbers."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.encoding import looks_categorical
from permbn.errors import InputError, require_known
from permbn.numerics.arrays import Floats

#: A column of numbers with more distinct values than this is cut.
MAX_NUMERIC_LEVELS = 10
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def numeric_columns(columns: Mapping[str, Any], numeric: Any) -> list[str]:
    """The names of the columns to cut, by the estimator's parameter ``numeric``."""
    if isinstance(numeric, str) and numeric == "auto":
        return _measurements(columns)
    if isinstance(numeric, str) or not isinstance(numeric, Iterable):
        raise InputError(f"numeric must be 'auto' or a list of columns' names, not {numeric!r}.")
    names = [str(name) for name in numeric]
    require_known("numeric column", names, columns)
    return names


def holds_numbers(column: Any) -> bool:
    """Whether the filled cells are numbers. Those of a Categorical, and text, are not."""
    return pd.api.types.infer_dtype(column) in _NUMBERS


def as_floats(name: str, column: Any) -> Floats:
    """The column with NaN for missing cells. Anything but a finite number is an error."""
    cells = pd.Series(column, copy=False)
    if cells.dtype.kind in "iuf":
        numbers: Floats = cells.to_numpy(float, na_value=np.nan)
        faulty = np.isinf(numbers)
    else:
        numbers = pd.to_numeric(cells.astype(object), errors="coerce").to_numpy(float)
        faulty = cells.notna().to_numpy() & ~np.isfinite(numbers)
    if faulty.any():
        raise InputError(
            f"Column {name!r} must hold finite numbers, but holds {cells[faulty].tolist()[0]!r} "
            f"at position {faulty.argmax()}. Mend that cell or, if it means missing, make it NaN."
        )
    return numbers


def _measurements(columns: Mapping[str, Any]) -> list[str]:
    filled = {name: column[pd.notna(column)] for name, column in columns.items()}
    distinct = {name: pd.unique(cells) for name, cells in filled.items() if holds_numbers(cells)}
    unfit = {
        name
        for name, values in distinct.items()
        if not looks_categorical(values.tolist(), len(filled[name]))
    }
    # If every column's values repeat as labels do, they are codes, such as a discretiser's bins.
    if not unfit:
        return []
    names = [name for name in distinct if name in unfit or len(distinct[name]) > MAX_NUMERIC_LEVELS]
    if suspects := [name for name in names if _is_identifier(as_floats(name, columns[name]))]:
        raise InputError(
            f"Column {suspects[0]!r} gives each row a whole number of its own, like an identifier. "
            "Drop it or, if it is a measurement, list all the columns to cut in numeric=[...]."
        )
    return names


def _is_identifier(numbers: Floats) -> bool:
    """Whole numbers that never repeat, and rise row by row or lie too close for that to be luck."""
    numbers = numbers[~np.isnan(numbers)]
    if (numbers % 1 != 0).any() or len(np.unique(numbers)) < len(numbers):
        return False
    # Random values in this range would have `ties` equal pairs, and none with chance exp(-ties).
    ties = len(numbers) ** 2 / (2 * (np.ptp(numbers) + 1))
    return bool(ties > 10 or (np.diff(numbers) > 0).all())
