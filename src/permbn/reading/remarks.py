"""Titles above a table, and footnotes and totals below it.

A row that could be data is left out only on clear evidence, or the result would depend on the
order of the rows.
"""

import re
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.cells import number
from permbn.errors import InputError
from permbn.reading.cells import Grid, Row
from permbn.reading.columns import is_number
from permbn.reading.options import Note, ReadOptions

_TOTAL = r"(grand )?totals?|summe|gesamt"
_REMARK = re.compile(rf"[*#].* .*|\w+: .+|({_TOTAL}):?", re.IGNORECASE)
_SUMMARY = re.compile(rf"({_TOTAL}|sum|mean|average):?", re.IGNORECASE)
#: Fewer numbers may well add up to the next by chance.
_MIN_TERMS = 5


def keep_advice() -> str:
    return f"If that is data, give {option('keep_rows', True)}."


def without_remarks(cells: Grid, options: ReadOptions, note: Note) -> tuple[list[Row], list[int]]:
    """Leave out titles and footnotes: lines at either end with one cell of their own."""
    rows, lines = cells.rows, cells.lines
    first = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
    if first is None:
        return rows, lines
    end = len(rows)
    while not any(rows[end - 1][1:]):
        end -= 1
    labels = {row[0] for row in rows[first:end]}
    words = max(label.count(" ") for label in labels) + 1

    def remarks(outwards: range) -> int:
        """How many of these lines, counted from the file's edge, are clearly not data."""
        if options.keep_rows:
            return 0
        count = 0
        for distance, index in enumerate(reversed(outwards), 1):
            text = max(rows[index])
            if text in labels or is_number(text):
                break
            is_short = len(rows[index]) < len(rows[first]) and len(rows[index]) < len(rows[end - 1])
            if is_short or _REMARK.fullmatch(text) or len(text.split()) > words + 1:
                count = distance
        return count

    start = remarks(range(first)[::-1]) if options.header is False else first
    stop = len(rows) - remarks(range(end, len(rows)))
    for index, count, place in ((0, start, "above"), (stop, len(rows) - stop, "below")):
        if count:
            text = max(rows[index])[:60]
            hint = f" {keep_advice()}" if place == "below" or options.header is False else ""
            note(
                f"Left out {count} line(s) {place} the table, from line {lines[index]}: "
                f"{text!r}.{hint}"
            )
    return rows[start:stop], lines[start:stop]


def without_totals(body: pd.DataFrame, options: ReadOptions, note: Note) -> pd.DataFrame:
    """Leave out a last row whose numbers sum up the rest, if it has no text but its own label."""
    if options.keep_rows or len(body) < 3:
        return body
    line, columns = body.index[-1], body.to_numpy().T
    filled = [(column[-1], column[:-1]) for column in columns if column[-1]]
    numbers = [(cell, column) for cell, column in filled if is_number(cell)]
    texts = [(cell, column) for cell, column in filled if not is_number(cell)]
    if len(texts) > 1 or not numbers or any((own == cell).any() for cell, own in texts):
        return body
    labelled = any(_SUMMARY.fullmatch(cell) for cell, _ in texts)
    matched = all(_sums_up(cell, column, labelled) for cell, column in numbers)
    # A value that its column holds anyway is no evidence: many a rating is near the mean.
    unusual = any((column != cell).all() for cell, column in numbers)
    if matched and unusual and (labelled or len(numbers) > 1):
        note(f"Left out line {line}: it sums up the rows above. {keep_advice()}")
        return body.iloc[:-1]
    if labelled and unusual:
        raise InputError(
            f"Line {line} holds {texts[0][0]!r}, but its numbers are not the sums or means of the "
            f"rows above. Remove it if it is a summary. {keep_advice()}"
        )
    return body


def _sums_up(cell: str, column: np.ndarray, labelled: bool) -> bool:
    """Whether the cell is the column's sum or, in a row that is labelled so, its mean."""
    counts, cell = Counter(column.tolist()), cell.replace(",", ".")
    parsed, claimed = np.array([number(own.replace(",", ".")) for own in counts]), number(cell)
    if np.isnan(parsed).all() or np.isnan(claimed):
        return False
    known = ~np.isnan(parsed)
    values, weights = parsed[known], np.array([*counts.values()])[known]
    total = values @ weights
    if not labelled:
        enough = weights[values != 0].sum() >= _MIN_TERMS
        return bool(enough and claimed > values.max() and np.isclose(claimed, total))
    rounding = 0.5 * 10.0 ** min(0, int(Decimal(cell).as_tuple().exponent))
    return bool(np.isclose(claimed, [total, total / weights.sum()], atol=rounding).any())
