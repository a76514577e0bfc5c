"""Telling measurements from labels in a table that was read as text, and binning them."""

from itertools import pairwise

import numpy as np
import pandas as pd

from permbn.data.encoding import looks_categorical
from permbn.errors import InputError, require_integer


def has_levels(column: pd.Series) -> bool:
    """Whether a test of counts accepts the column as it is."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    filled = column.dropna()
    return looks_categorical(filled.unique().tolist(), len(filled))


def is_measurement(column: pd.Series) -> bool:
    """Whether the column holds only numbers, and too many different ones to be levels."""
    return not has_levels(column) and not _texts(column)


def mostly_numbers(column: pd.Series) -> bool:
    """Whether most of the column's distinct values are numbers."""
    return bool(2 * len(_texts(column)) < column.nunique())


def as_numbers(column: pd.Series) -> pd.Series:
    """The column as floats. A label that is no finite number is an error."""
    if texts := _texts(column):
        raise InputError(
            f"Column {column.name!r} must hold numbers, but holds {texts[0]!r}. Mend that cell or, "
            f"if it means missing, give --missing {texts[0]!r}."
        )
    return column.astype(object).astype(float)


def equal_bins(numbers: pd.Series, bins: int) -> pd.Series:
    """Cut into at most ``bins`` groups, as equal in size as ties allow."""
    require_integer("bins", bins, 2)
    values, counts = np.unique(numbers.dropna(), return_counts=True)
    if len(values) > bins:
        # Cut after the value whose running count is nearest each target, but never after the last.
        running = np.cumsum(counts)
        targets = np.arange(1, bins) * running[-1] / bins
        lasts = np.unique(np.searchsorted((running[:-2] + running[1:-1]) / 2, targets))
    else:
        lasts = np.arange(len(values) - 1)
    bounds = [0, *(lasts + 1), len(values)] if len(values) else []
    labels = [f"[{values[low]:.15g}, {values[high - 1]:.15g}]" for low, high in pairwise(bounds)]
    codes = np.where(numbers.isna(), -1, np.searchsorted(values[lasts], numbers))
    binned = pd.Categorical.from_codes(codes, labels, ordered=True)
    return pd.Series(binned, index=numbers.index, name=numbers.name)


def _texts(column: pd.Series) -> list[str]:
    """The column's distinct values that are not finite numbers."""
    values = pd.Series(column.dropna().unique().tolist(), dtype=object)
    finite = np.isfinite(pd.to_numeric(values, errors="coerce").astype(float))
    return [str(value) for value in values[~finite]]
