"""A last row of sums or means."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from permbn.errors import InputError
from permbn.reading.columns import is_number
from permbn.reading.options import Note, ReadOptions
from permbn.reading.remarks import TOTAL, keep_advice

_SUMMARY = re.compile(rf"({TOTAL}|sum|mean|average):?", re.IGNORECASE)
#: Fewer numbers may well add up to the next by chance.
_MIN_TERMS = 5


def without_totals(body: pd.DataFrame, options: ReadOptions, note: Note) -> pd.DataFrame:
    """Leave out a last row whose numbers sum up the rest, if it has no text but its own label."""
    if options.keep_rows or len(body) < 3:
        return body
    above, line = body.iloc[:-1], body.index[-1]
    filled = [(cell, above[position]) for position, cell in body.iloc[-1].items() if cell]
    numbers = [(cell, column) for cell, column in filled if is_number(cell)]
    texts = [(cell, column) for cell, column in filled if not is_number(cell)]
    if len(texts) > 1 or not numbers or not all(_is_new(*text) for text in texts):
        return body
    labelled = any(_SUMMARY.fullmatch(cell) for cell, _ in texts)
    matched = all(_sums_up(cell, column, labelled) for cell, column in numbers)
    # A value that its column holds anyway is no evidence: many a rating is near the mean.
    unusual = any(_is_new(*number) for number in numbers)
    if matched and unusual and (labelled or len(numbers) > 1):
        note(f"Left out line {line}: it sums up the rows above. {keep_advice()}")
        return above
    if labelled and unusual:
        raise InputError(
            f"Line {line} holds {texts[0][0]!r}, but its numbers are not the sums or means of the "
            f"rows above. Remove it if it is a summary. {keep_advice()}"
        )
    return body


def _is_new(cell: str, column: pd.Series) -> bool:
    return not (column == cell).any()


def _sums_up(cell: str, column: pd.Series, labelled: bool) -> bool:
    """Whether the cell is the column's sum or, in a row that is labelled so, its mean."""
    counts = column.value_counts()
    texts = pd.Series([*counts.index, cell]).str.replace(",", ".")
    parsed = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    known = np.isfinite(parsed[:-1])
    values, weights, claimed = parsed[:-1][known], counts.to_numpy()[known], parsed[-1]
    if not known.any() or not np.isfinite(claimed):
        return False
    total = values @ weights
    if not labelled:
        enough = weights[values != 0].sum() >= _MIN_TERMS
        return bool(enough and claimed > values.max() and np.isclose(claimed, total))
    rounding = 0.5 * 10.0 ** min(0, int(Decimal(texts.iloc[-1]).as_tuple().exponent))
    return bool(np.isclose(claimed, [total, total / weights.sum()], atol=rounding).any())
