"""From a column's values to levels and codes. Levels are text, so 1, 1.0 and "1" are one level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.errors import InputError
from permbn.numerics.arrays import Codes

MAX_LEVELS = 1_000
MISSING = -1
_TRUTHS = (("0", "1"), ("False", "True"), ("FALSE", "TRUE"), ("false", "true"))


class NotLabels(InputError, TypeError):
    """A column of lists or the like. scikit-learn's checks expect a TypeError with this text."""


def encode(
    name: str, column: Any, *, by_value: bool = False, declared: bool = False, binning: str = ""
) -> tuple[Codes, tuple[str, ...]]:
    """The codes and levels of a Series or an array. A missing cell has the code ``MISSING``.

    Levels are sorted as text, and a Categorical keeps those that do not occur: random streams
    and degrees of freedom depend on that. Saved classifiers use ``by_value``, which sorts
    numbers by size and keeps only the levels that occur. A column that looks like a measurement
    is refused, unless it is a Categorical or ``declared`` to hold labels. ``binning`` adds to
    the advice to bin it.
    """
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if categorical and not by_value:
        ranks, values = column.array.codes, column.dtype.categories
    else:
        ranks, values = _factorise(name, column)
    cells = as_list(values)
    if not (declared or categorical or looks_categorical(cells, int((ranks != MISSING).sum()))):
        raise InputError(
            f"Column {name!r} has {len(cells):,} distinct values in {len(column):,} rows, like a "
            f"measurement or an identifier. Bin it{binning}, drop it, or declare it categorical."
        )
    if len(cells) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(cells):,} levels; the limit is {MAX_LEVELS:,}. "
            f"Bin it{binning} or drop it."
        )
    labels = _labels(cells)
    order = (
        _by_value(values) if by_value else sorted(range(len(cells)), key=lambda i: str(cells[i]))
    )
    levels = tuple(dict.fromkeys([labels[position] for position in order]))
    return _recode(ranks, labels, {level: code for code, level in enumerate(levels)}), levels


def encode_as(name: str, column: Any, levels: Sequence[str]) -> Codes:
    """The codes under known levels. Any other value is missing."""
    ranks, values = _factorise(name, column)
    codes = {level: code for code, level in enumerate(levels)}
    codes |= {alias: codes[level] for alias, level in truth_aliases(levels).items()}
    cells = values.tolist()
    spellings = zip(map(label, cells), _labels(cells), strict=True)
    return _recode(ranks, [own if own in codes else merged for own, merged in spellings], codes)


def as_list(values: Any) -> list[Any]:
    """``values.tolist()``, which takes six times as long over Arrow's text."""
    array = getattr(values, "array", values)
    if isinstance(array, pd.arrays.ArrowStringArray):
        text = array.__arrow_array__()
        if not text.null_count:
            return list(text.to_pylist())
    return list(values.tolist())


def label(value: object) -> str:
    """The level that a value stands for."""
    if isinstance(value, float | np.floating):
        return str(int(value) if value.is_integer() else unwidened(float(value)))
    return str(value)


def unwidened(value: float) -> float:
    """0.1 for the 0.10000000149011612 that NumPy and pandas make of a float32 0.1.

    So a level is spelt the same in any container. A number of up to 12 digits is unchanged.
    """
    if value.is_integer() or float(f"{value:.12g}") == value or float(np.float32(value)) != value:
        return value
    return float(str(np.float32(value)))


def truth_aliases(levels: Sequence[str]) -> dict[str, str]:
    """For a column of booleans, or of 0 and 1: the level that each other spelling stands for."""
    for pair in _TRUTHS:
        if set(levels) <= set(pair):
            aliases = (each for other in _TRUTHS for each in zip(other, pair, strict=True))
            return {alias: level for alias, level in aliases if level in levels}
    return {}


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


def looks_numeric(column: pd.Series) -> bool:
    """Whether a method that takes both labels and numbers should take this column as numbers.

    A Categorical is labels, and floats are numbers. So are whole numbers, and numbers held as
    text, that have too many values to be codes. pandas makes floats of whole numbers where a
    cell is missing, so those count as whole numbers.
    """
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "bmM":
        return False
    ranks, values = _factorise(str(column.name), column)
    numbers = pd.to_numeric(pd.Series(values.tolist(), dtype=object), errors="coerce")
    if len(values) < 3 or numbers.isna().any():
        return False
    filled = int(np.count_nonzero(ranks != MISSING))
    if column.dtype.kind == "f" and (filled == len(column) or (numbers % 1 != 0).any()):
        return True
    return len(values) > 20 or not looks_categorical(values.tolist(), filled)


def _factorise(name: str, column: Any) -> tuple[NDArray[np.intp], Any]:
    values = getattr(column, "array", column)
    if type(values) is pd.arrays.NumpyExtensionArray:  # pandas 2 warns of this wrapper.
        values = np.asarray(values)
    try:
        return pd.factorize(values)  # type: ignore[no-any-return]
    except TypeError:
        raise NotLabels(
            f"Column {name!r} holds lists or the like, not labels: each cell's argument must be "
            "a string or a number."
        ) from None


def _labels(values: Sequence[Any]) -> list[str]:
    """Each value's level. The text "1.0" joins the number 1.0, where the column has both."""
    floats = {str(value): label(value) for value in values if isinstance(value, float)}
    return [floats.get(value, value) if type(value) is str else label(value) for value in values]


def _by_value(values: Any) -> NDArray[np.intp]:
    try:
        return np.asarray(values.argsort())
    except TypeError:  # Text mixed with numbers.
        return np.argsort([label(value) for value in values])


def _recode(ranks: NDArray[np.intp], labels: Sequence[str], codes: dict[str, int]) -> Codes:
    # pandas ranks a missing cell -1, which picks the last entry.
    return np.array([*(codes.get(each, MISSING) for each in labels), MISSING], np.int16).take(ranks)
