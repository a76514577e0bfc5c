"""Finding the table among a file's rows, and naming its columns."""

import re
from collections import Counter
from itertools import compress
from statistics import multimode

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.misfits import ID_NAME
from permbn.errors import InputError
from permbn.reading.cells import Grid, Row, tidy
from permbn.reading.columns import SPARE_CELLS, expand_names, is_number
from permbn.reading.options import Note, ReadOptions
from permbn.reading.remarks import keep_advice, without_remarks, without_totals

# What pandas and R call the row names when a file is read and saved again.
_ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")


def find_table(cells: Grid, options: ReadOptions, note: Note) -> pd.DataFrame:
    """The table as text, with the file's line numbers as its index."""
    if not cells.rows:
        raise InputError(
            "The file has no rows" + (" after those skipped." if options.skip else ".")
        )
    rows, lines = without_remarks(cells, options, note)
    if options.header is False:
        body = _rectangle(rows, lines, max(multimode(map(len, rows))), cells.separator)
        body = body.loc[:, : body.columns[(body != "").any()][-1]]
        body = without_totals(body, options, note)
        body = _with_empty_rows(body, cells, 0, options, note)
        return body.set_axis([f"V{position + 1}" for position in body.columns], axis=1)

    header, line = rows[0], lines[0]
    is_data = [False, *(row != header for row in rows[1:])]
    if options.keep_rows or (not all(is_data[1:]) and _names_are_levels(header, rows)):
        is_data[1:] = [True] * len(rows[1:])
    rows, lines = list(compress(rows, is_data)), list(compress(lines, is_data))
    if not rows:
        raise InputError("The table has a header but no rows.")
    if cells.separator == " " and re.search(r'"\n"1" .* \n', cells.head):
        rows = [(*row, "")[: max(len(row), len(header) + 1)] for row in rows]  # It was no padding.
    if _has_row_names(header, rows, cells.head, options):
        header = ("", *header)
    width = max(position for position, name in enumerate(header) if name) + 1
    body = without_totals(_rectangle(rows, lines, width, cells.separator, line), options, note)
    names = [tidy(name) for name in header[:width]]
    if options.header is None:
        _check_first_rows(names, line, body, options)
    if repeats := is_data.count(False) - 1:
        note(f"Left out {repeats} more line(s) equal to the header. {keep_advice()}")
    body = _with_empty_rows(body, cells, line, options, note)
    return _name_columns(body, names, line, options, note)


def _check_first_rows(
    names: list[str], line: int, body: pd.DataFrame, options: ReadOptions
) -> None:
    """Stop if the header, on ``line``, looks like data, or the row under it does not."""
    counts = [Counter(column.tolist()) for column in body.to_numpy().T]
    missing = ("", "NaN", "nan", *options.missing)
    like_data = [
        name
        for name, seen in zip(names, counts, strict=True)
        if name and (name in seen or name in missing or is_number(name))
    ]
    if 2 * len(like_data) >= sum(map(bool, names)):
        raise InputError(
            f"Line {line} looks like data, not column names: it holds {like_data[0]!r}. Give "
            f"{option('header', False)} if there are none, or {option('header', True)} to use it."
        )
    alone = [
        seen[cell] == 1 and not is_number(cell)
        for cell, seen in zip(body.iloc[0], counts, strict=True)
        if cell not in missing and _is_regular(seen, {cell, *missing})
    ]
    if len(alone) > 1 and all(alone):
        raise InputError(
            f"Line {body.index[0]} looks like a second header: its cells occur nowhere else. "
            f"Give {option('skip', line)} if it holds the names, remove it if it holds units or "
            f"remarks, or give {option('header', True)} if it is data."
        )


def _is_regular(seen: Counter[str], ignored: set[str]) -> bool:
    """Whether a stray word would stand out in the column: it has few levels, or numbers."""
    commonest = [cell for cell, _ in seen.most_common(20) if cell not in ignored]
    return bool(10 * len(seen) <= seen.total() or (commonest and all(map(is_number, commonest))))


def _with_empty_rows(
    body: pd.DataFrame, cells: Grid, header: int, options: ReadOptions, note: Note
) -> pd.DataFrame:
    """Put back the rows that have no filled cell, short of the padding around the table."""
    if not options.by_line:
        return body
    first, last = header or body.index[0], body.index[-1]
    kept: list[int] = []
    others: list[int] = []
    for line, has_cells in cells.blanks.items():
        is_row = has_cells or body.shape[1] == 1
        if line > header:
            (kept if is_row and (options.keep_rows or first < line < last) else others).append(line)
    if others:
        note(f"Left out {len(others):,} blank line(s), from line {others[0]}.")
    return body.reindex(sorted([*body.index, *kept]), fill_value="")


def _names_are_levels(header: Row, rows: list[Row]) -> bool:
    """In a table of tick boxes a cell is its column's name, so a full row equals the header."""
    others = [row for row in rows if row != header]
    ticked = [any(row[at : at + 1] == (name,) for row in others) for at, name in enumerate(header)]
    return 2 * sum(ticked) >= len(header)


def _has_row_names(header: Row, rows: list[Row], head: str, options: ReadOptions) -> bool:
    """R's write.table gives the column of row names no cell in the header.

    With an empty last column, that looks like a separator at the end of each row. R puts the
    rows' numbers in quotes, and the numbers beside them in none.
    """
    if not all(len(row) == len(header) + 1 and row[0] for row in rows):
        return False
    firsts, seconds = ({row[at] for row in rows} for at in (0, 1))
    if len(firsts) < len(rows) or not header[-1]:
        return False
    if any(row[-1] for row in rows):
        return True
    if len(said := {*expand_names(options.drop, ())} & {*SPARE_CELLS}) == 1:
        return SPARE_CELLS[0] in said
    counted = all(map(str.isdecimal, firsts))  # A subset keeps the numbers of its rows.
    named = ID_NAME.search(header[0]) and len(seconds) < len(rows)
    if re.search(r'\n"\d+"', head) and not re.search(r'[^\n]"-?[\d.]+"', head):
        if not named:
            return True
    elif named or len(rows) < 4 or (not counted and any(map(is_number, firsts))):
        return False
    first, last = (option("drop", [name]) for name in SPARE_CELLS)
    raise InputError(
        f"Each row has one cell more than the header, and ends in an empty one. Give {first} if "
        f"its first cell is the row's name, as R writes it, or {last} if that is {header[0]!r}."
    )


def _rectangle(
    rows: list[Row], lines: list[int], width: int, separator: str | None, header: int | None = None
) -> pd.DataFrame:
    for row, line in zip(rows, lines, strict=True):
        if len(row) < width or any(row[width:]):
            expected = (
                f"line {header} names {width} columns" if header else f"most lines have {width}"
            )
            split = f" (split at {separator!r}; see {option('separator')})" if separator else ""
            quoted = separator and len(row) < width and separator in "".join(row)
            raise InputError(
                f"Line {line} has {len(row)} cells, but {expected}{split}. Mend the line or, if "
                f"there are lines above the header, give their number with {option('skip')}."
                + (f" If quotes are plain text, give {option('quotes', False)}." if quoted else "")
            )
    grid = np.array([row[:width] for row in rows], dtype=object)
    return pd.DataFrame(grid, index=lines, dtype=object)


def _name_columns(
    body: pd.DataFrame, names: list[str], line: int, options: ReadOptions, note: Note
) -> pd.DataFrame:
    kept: dict[str, int] = {}
    used = (body.to_numpy() != "").any(axis=0)
    for position, (name, filled) in enumerate(zip(names, used, strict=True)):
        unnamed = not kept and _ROW_NAMES.fullmatch(name) and filled
        if unnamed and options.row_names:
            kept[""] = position
        elif unnamed:
            note(
                f"Left out the first column, which starts with {body[position].iloc[0][:60]!r}, as "
                f"row names: line {line} gives it no name. If it is a variable, name it."
            )
        elif name in kept:
            raise InputError(
                f"Line {line} names two columns {name!r}. Rename one, or give "
                f"{option('header', False)} if that line is data."
            )
        elif name:
            kept[name] = position
        elif filled:
            raise InputError(
                f"Column {position + 1} has no name on line {line}. Name it, or give "
                f"{option('skip', line)} if that line is a title, or {option('header', False)} if "
                "it is data."
            )
    return body[list(kept.values())].set_axis(list(kept), axis=1)
