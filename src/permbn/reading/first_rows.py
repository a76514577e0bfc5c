"""Doubts about a table's first rows: a header that looks like data, and data that does not."""

import pandas as pd

from permbn.data.advice import option
from permbn.errors import InputError
from permbn.reading.columns import is_number
from permbn.reading.options import Note, ReadOptions


def check_first_rows(
    names: list[str], line: int, body: pd.DataFrame, options: ReadOptions, note: Note
) -> None:
    """Stop or note where the header, on ``line``, or the row under it may be something else."""
    counts = [body[position].value_counts() for position in body.columns]
    _check_names(names, line, counts, options, note)
    _refuse_second_header(line, body, counts, options)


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
            f"{option('header', False)} if there are none, or {option('header', True)} to use it."
        )
    if like_data:
        note(
            f"Took line {line} for the header, though {like_data[0]!r} looks like data. "
            f"If it is, give {option('header', False)}; if not, {option('header', True)}."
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
            f"Give {option('skip', line)} if it holds the names, remove it if it holds units or "
            f"remarks, or give {option('header', True)} if it is data."
        )


def _is_regular(seen: pd.Series, ignored: set[str]) -> bool:
    """Whether a stray word would stand out in the column: it has few levels, or numbers."""
    commonest = [cell for cell in seen.index[:20] if cell not in ignored]
    return bool(10 * len(seen) <= seen.sum() or (commonest and all(map(is_number, commonest))))
