"""Titles above a table and footnotes below it.

A row that could be data is left out only on clear evidence, or the result would depend on the
order of the rows.
"""

import re

from permbn.data.advice import option
from permbn.reading.cells import Cells, Row
from permbn.reading.columns import is_number
from permbn.reading.options import Note, ReadOptions

TOTAL = r"(grand )?totals?|summe|gesamt"
_REMARK = re.compile(rf"[*#].* .*|\w+: .+|({TOTAL}):?", re.IGNORECASE)


def keep_advice() -> str:
    return f"If that is data, give {option('keep_rows', True)}."


def without_remarks(cells: Cells, options: ReadOptions, note: Note) -> tuple[list[Row], list[int]]:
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
