"""Tables with a row for each combination of levels, and a column that counts its cases."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.dataset import MAX_ROWS
from permbn.errors import InputError
from permbn.reading.cells import as_text
from permbn.reading.columns import spell
from permbn.reading.formats import Source
from permbn.reading.options import ReadOptions


def expand(source: Source, name: str, options: ReadOptions) -> Source:
    """The table with each row as often as the column ``name`` says, and without that column."""
    codes, values = pd.factorize(source.table[name])
    texts = [as_text(value, options) for value in values.tolist()]
    plain = replace(options, missing=(), case="keep")
    spelt, _ = spell(name, texts, plain, semicolons=source.semicolons, as_typed=False)
    # pandas codes a missing cell as -1, which picks the last entry.
    counts = _numbers(pd.Series([*spelt, None]))[codes]
    if not (valid := _are_counts(counts)).all():
        row = int(valid.argmin())
        raise InputError(
            f"Counts are whole numbers from 0 up, but {name!r} holds "
            f"{[*texts, ''][codes[row]]!r} on line {source.table.index[row]}."
        )
    if not 0 < (total := counts.sum()) <= MAX_ROWS:
        raise InputError(
            f"The counts in {name!r} add up to {total:,.15g} rows. There must be at least one, "
            f"and the limit is {MAX_ROWS:,}."
        )
    rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    return source._replace(table=source.table.drop(columns=name).take(rows))


def counts_advice(table: pd.DataFrame) -> str | None:
    """What to do if each row has its own combination of levels, and whole numbers beside it."""
    rows, levels = len(table), {}
    for name in table:
        levels[name] = max(1, table[name].nunique())
        # Most tables of cases leave after a column or two.
        if (cells := math.prod(levels.values())) > 2 * rows**2:
            return None
    for name in table.columns[::-1] if len(levels) > 2 else ():
        if rows <= cells // levels[name] <= 1.5 * rows:
            counts = _numbers(table[name])
            like_counts = _are_counts(counts).all() and counts.max() >= 5
            if like_counts and not table.drop(columns=name).duplicated().any():
                return f"If {name!r} counts the cases in its row, give {option('counts', name)}."
    return None


def _numbers(texts: pd.Series) -> np.ndarray:
    return np.asarray(pd.to_numeric(texts.astype(object), errors="coerce"), float)


def _are_counts(numbers: np.ndarray) -> np.ndarray:
    return np.asarray(np.isfinite(numbers) & (numbers >= 0) & (numbers == np.floor(numbers)))
