"""What a user may say about a file of data, and how the reader answers back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

#: Receives a sentence for each thing that the reader did and the user should know.
Note = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """One field per flag of the commands. ``None`` stops the reader where a file is ambiguous.

    Attributes:
        header: whether the table's first row names the columns. Without one they are V1, V2, ...
        skip: the number of lines above the table.
        sheet: the workbook's sheet.
        encoding: a Python codec. By default UTF-8, or what a byte-order mark says.
        separator: the character between cells.
        decimal: the decimal mark.
        missing: the cells that mean "missing", besides an empty one.
        case: ``keep`` tells Yes from yes; ``merge`` puts every label in lower case.
        columns: the columns to read; all of them if empty.
        drop: the columns to leave out.
        categorical: the columns whose values are levels, however many there are.
        bin: the columns of numbers to cut into ``bins`` groups of about equal size.
        bin_all: whether to cut every column of measurements.
    """

    header: bool | None = None
    skip: int = 0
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
