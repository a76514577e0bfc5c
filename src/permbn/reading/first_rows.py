"""Doubts about a table's first rows: a header that looks like data, and data that does not."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from permbn.errors import InputError
from permbn.reading.columns import is_number
from permbn.reading.options import Note, ReadOptions

#: Programs write up to this many rows of types, units or roles under the names.
_DESCRIPTIONS = 3
#: Enough rows to tell how common a row is.
_SAMPLE = 2_000


def check_first_rows(
    names: list[str], line: int, body: pd.DataFrame, options: ReadOptions, note: Note
) -> None:
    """Stop or note where the header, on ``line``, or a row under it may be something else."""
    counts = [body[position].value_counts() for position in body.columns]
    if options.header is None:
        _check_names(names, line, counts, options, note)
        _refuse_second_header(line, body, counts, options)
    if not options.keep_rows:
        found = list(_descriptions(body, counts, options)) or _level_counts(body, counts, options)
        for sentence in found:
            note(
                f"{sentence} If it describes the columns, remove it; --keep-rows confirms that it "
                "is data."
            )


def _check_names(
    names: list[str], line: int, counts: list[pd.Series], options: ReadOptions, note: Note
) -> None:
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


def _refuse_second_header(
    line: int, body: pd.DataFrame, counts: list[pd.Series], options: ReadOptions
) -> None:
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


def _level_counts(
    body: pd.DataFrame, counts: list[pd.Series], options: ReadOptions
) -> Iterator[str]:
    """Name a first row that holds each column's number of levels, though those are codes too.

    With codes from 1 up, that is the row of highest codes. So it is named only where such rows are
    rare, and the next row is not one, as it would be in a sorted table.
    """
    missing = ["", *options.missing]
    levels = [
        str(len(seen) - seen.index.isin(missing).sum() - (seen[first] == 1))
        for first, seen in zip(body.iloc[0], counts, strict=True)
    ]
    matches = (body.iloc[:_SAMPLE].to_numpy() == np.array(levels, dtype=object)).mean(axis=1)
    # In a wide table, a few columns may lack one of their declared levels.
    if len(levels) < 3 or len(body) < 20 or matches[0] < 0.9:
        return
    alike = matches[1:] >= matches[0]
    if not alike[0] and alike.mean() < 0.1:
        yield f"Kept line {body.index[0]} as data, though it holds the columns' numbers of levels."


def _descriptions(
    body: pd.DataFrame, counts: list[pd.Series], options: ReadOptions
) -> Iterator[str]:
    """Name the first rows whose values are new to their columns, like each one's type."""
    head, missing = body.iloc[:_DESCRIPTIONS], {"", *options.missing}
    verdicts = [
        _new_cells(head[position].tolist(), seen, missing)
        for position, seen in zip(body.columns, counts, strict=True)
    ]
    for line, row in zip(head.index, zip(*verdicts, strict=True), strict=True):
        new, known = row.count(True), row.count(False)
        # One rare value is common in a small table.
        if new < known or new < (1 if len(body) >= 30 and not known else 2):
            return
        yield f"Kept line {line} as data, though {new} of its values occur nowhere below."


def _new_cells(cells: list[str], seen: pd.Series, missing: set[str]) -> list[bool | None]:
    """Whether each of a column's first cells is new; ``None`` where that would be no surprise."""
    rows, times = int(seen.sum()), Counter(cells)
    singles = (seen == 1).sum() - sum(seen[cell] == 1 for cell in times)
    repeats = 2.5 * len(seen) <= rows and 20 * singles <= rows
    others = [cell for cell in seen.index[:20] if cell not in missing and cell not in times]
    numbers = len(others) > 2 and all(map(is_number, others))
    # A sorted table may begin with a small group, so a repeated cell needs larger ones below.
    most = times if numbers or 10 * len(seen) <= rows else dict.fromkeys(times, 1)
    return [
        bool(seen[cell] <= most[cell])
        if cell not in missing and (repeats or (numbers and not is_number(cell)))
        else None
        for cell in cells
    ]
