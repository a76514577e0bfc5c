"""The level that a value stands for. Levels are text, so 1, 1.0 and "1" are one level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

MAX_LEVELS = 1_000
MISSING = -1
_TRUTHS = (("0", "1"), ("False", "True"), ("FALSE", "TRUE"), ("false", "true"))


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
