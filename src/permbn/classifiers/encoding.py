"""From a user's columns to codes. Levels are text, so that 1, 1.0 and "1" are the same one."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from permbn.classifiers.dag import Codes, Integers
from permbn.data.encoding import MAX_LEVELS, MISSING, looks_categorical, unwidened
from permbn.errors import InputError

_TRUTHS = (("0", "1"), ("False", "True"), ("FALSE", "TRUE"), ("false", "true"))


def label(value: object) -> str:
    """The level that a value stands for."""
    if isinstance(value, float | np.floating):
        return str(int(value) if value.is_integer() else unwidened(float(value)))
    return str(value)


def truth_aliases(levels: Sequence[str]) -> dict[str, str]:
    """For a column of booleans, or of 0 and 1: the level that each other spelling stands for."""
    for pair in _TRUTHS:
        if set(levels) <= set(pair):
            aliases = (each for other in _TRUTHS for each in zip(other, pair, strict=True))
            return {alias: level for alias, level in aliases if level in levels}
    return {}


def learn_codes(X: Any, names: Sequence[str]) -> tuple[Codes, list[tuple[str, ...]]]:
    """The codes of a frame's or an array's columns, and the levels that occur in each."""
    codes = np.empty(X.shape[::-1], np.int16)
    levels = []
    for position, (name, column) in enumerate(zip(names, _columns(X), strict=True)):
        ranks, values = _factorise(column)
        _require_categorical(name, column, values, int(np.count_nonzero(ranks != MISSING)))
        levels.append(tuple(dict.fromkeys(label(value) for value in _in_order(values))))
        codes[position] = _recode(ranks, values, levels[-1])
    return codes, levels


def apply_codes(X: Any, names: Sequence[str], levels: Sequence[Sequence[str]]) -> Codes:
    """The codes under known levels. Any other value is missing."""
    codes = np.empty(X.shape[::-1], np.int16)
    for position, (name, known, column) in enumerate(zip(names, levels, _columns(X), strict=True)):
        ranks, values = _factorise(column)
        codes[position] = _recode(ranks, values, known)
        # One new level is ordinary. Several and no known one is likely another coding.
        if len(values) > 1 and (codes[position] == MISSING).all():
            warnings.warn(
                f"No value of column {name!r} occurred in training (it has {label(values[0])!r}, "
                f"training had {known[0]!r}), so the whole column counts as missing.",
                stacklevel=2,
            )
    return codes


def warn_of_unseen_rows(X: Any, codes: Codes) -> None:
    """A row with no known value gets the classes' prior, which looks like any other answer."""
    blind = np.flatnonzero((codes == MISSING).all(axis=0))
    # A row that is missing throughout was meant so.
    unseen = blind[~np.asarray(pd.isna(X.take(blind, axis=0))).all(axis=1)] if len(blind) else blind
    if len(unseen):
        warnings.warn(
            f"No value of {len(unseen):,} row(s) occurred in training, first at position "
            f"{unseen[0]}, so they get the classes' prior probabilities.",
            stacklevel=3,
        )


def _columns(X: Any) -> Iterator[Any]:
    if isinstance(X, pd.DataFrame):
        yield from (column for _, column in X.items())
    else:
        yield from X.T


def _factorise(column: Any) -> tuple[Integers, Any]:
    try:
        ranks, values = pd.factorize(column)
    except TypeError as error:
        raise TypeError(f"Each cell's argument must be a string or a number: {error}.") from None
    return ranks, values


def _in_order(values: Any) -> list[object]:
    try:
        return list(values[values.argsort()])
    except TypeError:  # Text mixed with numbers.
        return sorted(values, key=label)


def _recode(ranks: Integers, values: Any, levels: Sequence[str]) -> Codes:
    code = {level: position for position, level in enumerate(levels)}
    code |= {alias: code[level] for alias, level in truth_aliases(levels).items()}
    # pandas ranks a missing cell -1, which picks the last entry.
    known = [*(code.get(label(value), MISSING) for value in values), MISSING]
    return np.array(known, np.int16).take(ranks)


def _require_categorical(name: str, column: Any, values: Any, filled: int) -> None:
    if filled == 0:
        raise InputError(f"Column {name!r} has no values. Drop it.")
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if len(values) > MAX_LEVELS:
        problem = f"; the limit is {MAX_LEVELS:,}. Drop it, or bin it"
    elif declared or looks_categorical(values.tolist(), filled):
        return
    else:
        problem = ", like a measurement or an identifier. Drop it, make it a Categorical, or bin it"
    raise InputError(
        f"Column {name!r} has {len(values):,} distinct values in {len(column):,} rows{problem} "
        "with permbn.MDLDiscretizer."
    )
