"""What a user may say about a file of data, and how the reader answers back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from permbn.errors import InputError

#: Receives a sentence for each thing that the reader did and the user should know.
Note = Callable[[str], None]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. ``None`` stops the reader where the file is ambiguous.

    Each field but the last two is a flag of the commands.

    Attributes:
        header: whether the table's first row names the columns. Without one they are V1, V2, ...
        skip: the number of lines above the table.
        keep_rows: whether rows that look like totals, footnotes or the header again are data.
        sheet: the workbook's sheet.
        encoding: a Python codec. By default UTF-8, or what a byte-order mark says.
        separator: the character between cells.
        decimal: the decimal mark.
        missing: the cells that mean "missing", besides an empty one.
        case: ``keep`` tells Yes from yes; ``merge`` puts every label in lower case.
        columns: the columns to read; all of them if empty.
        drop: the columns to leave out.
        categorical: the columns whose values are levels, as typed, however many there are.
        bin: the columns of numbers to cut into ``bins`` groups of about equal size.
        bin_all: whether to cut every column of measurements.
        label_columns: like ``categorical``, but 1 and 1.0 are one level, as in other columns.
        by_line: whether to keep empty rows, and index the table by the file's line numbers.
    """

    header: bool | None = None
    skip: int = 0
    keep_rows: bool = False
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ("NA", "?")
    case: Literal["keep", "merge"] | None = None
    columns: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    bin: tuple[str, ...] = ()
    bin_all: bool = False
    bins: int = 3
    label_columns: tuple[str, ...] = ()
    by_line: bool = False


def named_separator(text: str) -> str:
    """The separator that a user means by a character or its name."""
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(
            f"The separator must be tab, space or one character other than a quote, not {text!r}."
        )
    return separator
