"""Finding the table among a file's rows: its header, its body, and what surrounds them."""

import re
from collections import Counter
from itertools import compress

import numpy as np
import pandas as pd

from permbn.data.cells import Cells, Row, tidy
from permbn.data.labels import is_number
from permbn.data.options import Note, ReadOptions
from permbn.errors import InputError

# What pandas and R call the row names when a file is read and saved again.
_ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


def find_table(cells: Cells, options: ReadOptions, note: Note) -> pd.DataFrame:
    """The table as text, with the file's line numbers as its index."""
    rows, lines = _trim(cells, options, note)
    if options.header is False:
        body = _rectangle(rows, lines, _width(rows), cells.separator)
        body = body.loc[:, : body.columns[(body != "").any()][-1]]
        body = _without_totals(body, note)
        return body.set_axis([f"V{position + 1}" for position in body.columns], axis=1)

    header, line = rows[0], lines[0]
    is_data = [row != header for row in rows]
    rows, lines = list(compress(rows, is_data)), list(compress(lines, is_data))
    if not rows:
        raise InputError("The table has a header but no rows.")
    if _has_numbered_rows(header, rows):
        header = ("", *header)
    width = max(position for position, name in enumerate(header) if name) + 1
    body = _without_totals(_rectangle(rows, lines, width, cells.separator, line), note)
    names = [tidy(name) for name in header[:width]]
    if options.header is None:
        _check_header(names, line, body, options, note)
    if repeats := is_data.count(False) - 1:
        note(f"Left out {repeats} more line(s) equal to the header.")
    return _name_columns(body, names, line, note)


def _width(rows: list[Row]) -> int:
    """The commonest number of cells in a row; of several, the largest."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def _trim(cells: Cells, options: ReadOptions, note: Note) -> tuple[list[Row], list[int]]:
    """Leave out titles and footnotes: lines at either end with one cell of their own."""
    rows, lines = cells.rows, cells.lines
    if not rows:
        raise InputError("The file has no rows" + (" after --skip." if options.skip else "."))
    wide = (index for index, row in enumerate(rows) if sum(map(bool, row)) > 1)
    start = next(wide, None)
    if start is None:
        return rows, lines
    stop = len(rows)
    while not any(rows[stop - 1][1:]):
        stop -= 1
    # A row of data may have only its first cell filled, but then that cell is like those above.
    labels = {row[0] for row in rows[start:stop]}

    def is_remark(row: Row) -> bool:
        return not (row[0] in labels or is_number(row[0]))

    if options.header is False and not all(map(is_remark, rows[:start])):
        start = 0
    if not all(map(is_remark, rows[stop:])):
        stop = len(rows)
    for index, count, place in ((0, start, "above"), (stop, len(rows) - stop, "below")):
        if count:
            text = max(rows[index])[:60]
            note(f"Left out {count} line(s) {place} the table, from line {lines[index]}: {text!r}.")
    return rows[start:stop], lines[start:stop]


def _has_numbered_rows(header: Row, rows: list[Row]) -> bool:
    """R's write.table numbers the rows and gives that column no cell in the header."""
    return (
        all(len(row) == len(header) + 1 and row[0].isdigit() for row in rows)
        and any(row[-1] for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def _rectangle(
    rows: list[Row], lines: list[int], width: int, separator: str | None, header: int | None = None
) -> pd.DataFrame:
    for row, line in zip(rows, lines, strict=True):
        if len(row) < width or any(row[width:]):
            expected = (
                f"line {header} names {width} columns" if header else f"most lines have {width}"
            )
            split = f" (split at {separator!r}; see --separator)" if separator else ""
            raise InputError(
                f"Line {line} has {len(row)} cells, but {expected}{split}. Mend the line or, if "
                "there is a title above the table, give its number of lines with --skip."
            )
    grid = np.array([row[:width] for row in rows], dtype=object)
    return pd.DataFrame(grid, index=lines, dtype=object)


def _without_totals(body: pd.DataFrame, note: Note) -> pd.DataFrame:
    """Leave out a last row that is labelled as a summary, or that adds up the rows above it."""
    above, last = body.iloc[:-1], body.iloc[-1]
    labelled = any(
        _SUMMARY.fullmatch(cell) and not (above[position] == cell).any()
        for position, cell in last.items()
    )
    sums = (_is_sum(cell, above[position]) for position, cell in last.items() if is_number(cell))
    if len(above) > 1 and (labelled or (next(sums, False) and all(sums))):
        note(f"Left out line {body.index[-1]}: it sums up the rows above.")
        return _without_totals(above, note) if labelled else above
    return body


def _is_sum(cell: str, column: pd.Series) -> bool:
    counts = column.value_counts()
    texts = pd.Series([*counts.index, cell]).str.replace(",", ".")
    *values, total = pd.to_numeric(texts, errors="coerce").fillna(0)
    # A few rows may add up to the next by chance.
    terms = np.dot(np.not_equal(values, 0), counts)
    return bool(terms >= 5 and total > max(values) and np.isclose(np.dot(values, counts), total))


def _check_header(
    names: list[str], line: int, body: pd.DataFrame, options: ReadOptions, note: Note
) -> None:
    """Stop if the row taken for the header looks like data, or the row under it like a header."""
    counts = [body[position].value_counts() for position in body.columns]
    like_data = [
        name
        for name, seen in zip(names, counts, strict=True)
        if name and (name in seen.index or name in options.missing or is_number(name))
    ]
    if 2 * len(like_data) >= sum(map(bool, names)):
        raise InputError(
            f"Line {line} looks like data, not column names: it holds {like_data[0]!r}. Give "
            "--no-header if the file has no header, or --header if these are the names."
        )
    if like_data:
        note(
            f"Took line {line} for the header, though {like_data[0]!r} looks like data. "
            "If the file has no header, give --no-header; --header confirms it."
        )
    missing = ("", *options.missing)
    alone = [
        seen[cell] == 1 and not is_number(cell)
        for cell, seen in zip(body.iloc[0], counts, strict=True)
        if cell not in missing and _is_regular(seen, {cell, *missing})
    ]
    if len(alone) > 1 and all(alone):
        raise InputError(
            f"Line {body.index[0]} looks like a second header: its cells occur nowhere else. "
            f"Give --skip {line} if it holds the names, remove it if it holds units or remarks, "
            "or give --header if it is data."
        )


def _is_regular(seen: pd.Series, ignored: set[str]) -> bool:
    """Whether a stray word would stand out in the column: it has few levels, or numbers."""
    commonest = [cell for cell in seen.index[:20] if cell not in ignored]
    return bool(10 * len(seen) <= seen.sum() or (commonest and all(map(is_number, commonest))))


def _name_columns(body: pd.DataFrame, names: list[str], line: int, note: Note) -> pd.DataFrame:
    kept: dict[str, pd.Series] = {}
    for position, name in enumerate(names):
        filled = (body[position] != "").any()
        if not kept and _ROW_NAMES.fullmatch(name) and filled:
            note("Left out the first column: it has no name, so it holds row names.")
        elif name in kept:
            raise InputError(
                f"Line {line} names two columns {name!r}. Rename one, or give --no-header if "
                "that line is data."
            )
        elif name:
            kept[name] = body[position]
        elif filled:
            raise InputError(
                f"Column {position + 1} has no name on line {line}. Name it, or give --skip "
                f"{line} if that line is a title, or --no-header if it is data."
            )
    return pd.DataFrame(kept)
