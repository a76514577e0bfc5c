"""Finding the table among a file's rows: its header and body, without titles, footnotes or totals.

A row that could be data is left out only on clear evidence, or the result would depend on the
order of the rows.
"""

import re
from collections import Counter
from decimal import Decimal
from itertools import compress

import numpy as np
import pandas as pd

from permbn.errors import InputError
from permbn.reading.cells import Cells, Row, tidy
from permbn.reading.columns import is_number
from permbn.reading.options import Note, ReadOptions

# What pandas and R call the row names when a file is read and saved again.
_ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")
_TOTAL = r"(grand )?totals?|summe|gesamt"
_SUMMARY = re.compile(rf"({_TOTAL}|sum|mean|average):?", re.IGNORECASE)
_REMARK = re.compile(rf"[*#].* .*|\w+: .+|({_TOTAL}):?", re.IGNORECASE)
_KEEP = "If that is data, give --keep-rows."
#: Fewer numbers may well add up to the next by chance.
_MIN_TERMS = 5


def find_table(cells: Cells, options: ReadOptions, note: Note) -> pd.DataFrame:
    """The table as text, with the file's line numbers as its index."""
    if not cells.rows:
        raise InputError("The file has no rows" + (" after --skip." if options.skip else "."))
    rows, lines = without_remarks(cells, options, note)
    if cells.separator and not options.separator and _width(rows) == 1:
        note("Took the file for a single column. If it has more, give --separator.")
    if options.header is False:
        body = _rectangle(rows, lines, _width(rows), cells.separator)
        body = body.loc[:, : body.columns[(body != "").any()][-1]]
        body = _with_empty_rows(without_totals(body, options, note), cells, 0, options, note)
        return body.set_axis([f"V{position + 1}" for position in body.columns], axis=1)

    header, line = rows[0], lines[0]
    is_data = [False, *(options.keep_rows or row != header for row in rows[1:])]
    rows, lines = list(compress(rows, is_data)), list(compress(lines, is_data))
    if not rows:
        raise InputError("The table has a header but no rows.")
    if _has_numbered_rows(header, rows):
        header = ("", *header)
    width = max(position for position, name in enumerate(header) if name) + 1
    body = without_totals(_rectangle(rows, lines, width, cells.separator, line), options, note)
    names = [tidy(name) for name in header[:width]]
    if options.header is None:
        _check_header(names, line, body, options, note)
    if repeats := is_data.count(False) - 1:
        note(f"Left out {repeats} more line(s) equal to the header. See --keep-rows.")
    body = _with_empty_rows(body, cells, line, options, note)
    return _name_columns(body, names, line, note)


def _width(rows: list[Row]) -> int:
    """The commonest number of cells in a row; of several, the largest."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def _with_empty_rows(
    body: pd.DataFrame, cells: Cells, header: int, options: ReadOptions, note: Note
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
        for index in outwards[: len(outwards) - count]:
            if (text := max(rows[index])) not in labels and not is_number(text):
                note(f"Kept line {lines[index]}, which holds only {text[:60]!r}, as data.")
                break
        return count

    start = remarks(range(first)[::-1]) if options.header is False else first
    stop = len(rows) - remarks(range(end, len(rows)))
    for index, count, place in ((0, start, "above"), (stop, len(rows) - stop, "below")):
        if count:
            text = max(rows[index])[:60]
            hint = f" {_KEEP}" if place == "below" or options.header is False else ""
            note(
                f"Left out {count} line(s) {place} the table, from line {lines[index]}: "
                f"{text!r}.{hint}"
            )
    return rows[start:stop], lines[start:stop]


def without_totals(body: pd.DataFrame, options: ReadOptions, note: Note) -> pd.DataFrame:
    """Leave out a last row whose numbers sum up the rest, if it has no text but its own label."""
    if options.keep_rows or len(body) < 3:
        return body
    above, line = body.iloc[:-1], body.index[-1]
    filled = [(cell, above[position]) for position, cell in body.iloc[-1].items() if cell]
    numbers = [(cell, column) for cell, column in filled if is_number(cell)]
    texts = [(cell, column) for cell, column in filled if not is_number(cell)]
    if len(texts) > 1 or not numbers or not all(_is_new(*text) for text in texts):
        labels = (
            cell for cell, column in texts if _SUMMARY.fullmatch(cell) and _is_new(cell, column)
        )
        if numbers and (label := next(labels, None)):
            note(f"Kept line {line} as data, though it holds {label!r}. If it is not, remove it.")
        return body
    labelled = any(_SUMMARY.fullmatch(cell) for cell, _ in texts)
    matched = all(_sums_up(cell, column, labelled) for cell, column in numbers)
    # A value that its column holds anyway is no evidence: many a rating is near the mean.
    unusual = any(_is_new(*number) for number in numbers)
    if matched and unusual and (labelled or len(numbers) > 1):
        note(f"Left out line {line}: it sums up the rows above. {_KEEP}")
        return above
    if labelled and unusual:
        raise InputError(
            f"Line {line} holds {texts[0][0]!r}, but its numbers are not the sums or means of the "
            "rows above. Remove it if it is a summary, or give --keep-rows if it is data."
        )
    if matched or labelled:
        note(f"Kept line {line} as data, though it may sum up the rows above. If so, remove it.")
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
