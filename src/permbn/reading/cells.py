"""A file's rows of text, whatever its format. Nothing here knows what a header or a number is."""

import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from permbn.data.advice import option
from permbn.data.dataset import MAX_COLUMNS
from permbn.data.encoding import unwidened
from permbn.errors import InputError
from permbn.reading.options import ReadOptions

Row = tuple[str, ...]


@dataclass(frozen=True)
class Grid:
    """A file's non-blank rows, and the line on which each ends.

    ``blanks`` has the other lines, each with whether it holds empty cells or nothing at all.
    """

    rows: list[Row]
    lines: list[int]
    blanks: dict[int, bool]
    separator: str | None = None
    #: The beginning of a text file as it was written, where quotes can settle a doubt.
    head: str = ""


def collect(records: Iterable[tuple[int, list[str]]], separator: str | None) -> Grid:
    cells = Grid([], [], {}, separator)
    for line, record in records:
        # One more than the limit leaves room for row names. Spreadsheets pad with empty cells.
        if any(record[MAX_COLUMNS + 1 :]):
            check_limit(len(record), MAX_COLUMNS, "columns")
        # Interning stores each label once, however many cells hold it.
        row = tuple(map(sys.intern, map(str.strip, record)))
        if any(row):
            cells.rows.append(row)
            cells.lines.append(line)
        else:
            cells.blanks[line] = len(row) > 1 or separator is None
    return cells


def as_text(value: object, options: ReadOptions) -> str:
    """A typed cell as a spreadsheet would save it. A cell that cannot be used holds the error."""
    if isinstance(value, InputError):
        raise value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(unwidened(value)).removesuffix(".0").replace(".", options.decimal or ".")
    if isinstance(value, bytes):
        try:
            return value.decode(options.encoding or "utf-8")
        except (UnicodeError, LookupError):
            raise InputError(
                f"The cell {value[:20]!r} is not {options.encoding or 'UTF-8'} text. Name its "
                f"encoding with {option('encoding')}, or drop its column."
            ) from None
    return str(value)


def tidy(text: str) -> str:
    """A name or label without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", text).strip("\ufeff\u200b").split())


def check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(f"The file is over the limit of {limit:,} {unit}.")
