"""From a file to rows of text. Nothing here knows what a header or a number is."""

import csv
import gzip
import json
import sys
import unicodedata
import warnings
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TextIO
from zipfile import BadZipFile

import pandas as pd

from permbn.data.dataset import MAX_COLUMNS, MAX_ROWS
from permbn.data.encoding import unwidened
from permbn.errors import InputError, require_known
from permbn.reading.options import ReadOptions

MAX_CHARACTERS = 2_000_000_000
MAX_LINE = 1_000_000
SEPARATORS = ",;\t|"

Row = tuple[str, ...]


@dataclass(frozen=True)
class Cells:
    """A file's non-blank rows, and the line on which each ends.

    ``blanks`` has the other lines, each with whether it holds empty cells or nothing at all.
    """

    rows: list[Row]
    lines: list[int]
    blanks: dict[int, bool]
    separator: str | None = None


def text_cells(path: Path, options: ReadOptions) -> Cells:
    """The cells of a delimited text file, gzipped or not."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as raw:
            # Reads a byte-order mark and otherwise says UTF-8: it never guesses a code page.
            encoding = options.encoding or json.detect_encoding(raw.read(4))
        with opener(path, "rt", encoding=encoding) as stream:
            _check_size(stream)
            stream.seek(0)
            separator = options.separator or _sniff(islice(stream, options.skip, None))
            stream.seek(0)
            return _collect(_records(stream, separator, options.skip), separator)
    except UnicodeError:
        raise InputError(
            f"This is not {encoding} text. Name its encoding, such as --encoding cp1252 for a "
            "file from Excel on Western Windows, or save it as CSV UTF-8."
        ) from None
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Try cp1252 or utf-16.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"This is not a whole gzip file ({error}).") from None


def workbook_cells(path: Path, options: ReadOptions) -> Cells:
    """The cells of a workbook's sheet. A formula gives its last saved value."""
    import openpyxl

    try:
        # openpyxl warns about styles and validation rules, which hold no data.
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            values = islice(_sheet(book, options.sheet).values, options.skip, None)
            texts = ([as_text(cell, options) for cell in row] for row in values)
            cells = _collect(enumerate(texts, options.skip + 1), None)
    except InputError:
        raise
    except (BadZipFile, KeyError, SyntaxError, ValueError, zlib.error) as error:
        raise InputError(f"This is not a readable xlsx workbook ({error}).") from None
    width = max(map(len, cells.rows), default=0)
    return replace(cells, rows=[row + ("",) * (width - len(row)) for row in cells.rows])


def parquet_frame(path: Path) -> pd.DataFrame:
    """The columns of a Parquet file, with their own types. pandas' index is not among them."""
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            _check_limit(file.metadata.num_rows, MAX_ROWS, "rows")
            _check_limit(file.metadata.num_columns, MAX_COLUMNS, "columns")
            if nested := [each for each in file.schema_arrow if pyarrow.types.is_nested(each.type)]:
                raise InputError(f"Column {nested[0].name!r} holds {nested[0].type}, not labels.")
            return file.read().to_pandas(integer_object_nulls=True)
    except pyarrow.ArrowException as error:
        raise InputError(f"This is not a readable Parquet file ({error}).") from None


def as_text(value: object, options: ReadOptions) -> str:
    """A typed cell as a spreadsheet would save it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(unwidened(value)).removesuffix(".0").replace(".", options.decimal or ".")
    return str(value)


def tidy(text: str) -> str:
    """A name or label without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", text).strip("\ufeff\u200b").split())


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(f"The file is over the limit of {limit:,} {unit}.")


def _check_size(stream: TextIO) -> None:
    """Counting is far quicker than parsing, so a file past a limit is refused early."""
    characters = lines = 0
    while block := stream.read(MAX_LINE):
        breaks = block.count("\n")
        characters, lines = characters + len(block), lines + breaks
        _check_limit(0 if breaks else len(block) + 1, MAX_LINE, "characters in a line")
        _check_limit(characters, MAX_CHARACTERS, "characters")
        _check_limit(lines - 1, MAX_ROWS, "rows")
        if "\0" in block:
            raise InputError(
                "The file holds NUL characters, so it is damaged, or not text, or needs "
                "--encoding (such as utf-16-le)."
            )
    if not characters:
        raise InputError("The file is empty.")


def _sniff(lines: Iterable[str]) -> str:
    head = [line for line in islice(lines, 200) if line.strip("\n ")]
    # Titles say nothing about the separator.
    sample = [line for line in head if any(mark in line for mark in SEPARATORS)]
    if not sample and not all(" " in line.strip() for line in head):
        return ","  # One column. With a space in every line, it might be several.
    # The sniffer's time is quadratic in the worst case, so it sees the head of the file only.
    count = max(2, 20_000 // max(map(len, sample), default=1))
    try:
        return csv.Sniffer().sniff("".join(sample[:count]), SEPARATORS).delimiter
    except csv.Error:
        raise InputError(
            "Cannot tell what separates the columns: there is only one, or the lines differ in "
            "their number of cells. Say it with --separator (',', ';', tab, space, ...)."
        ) from None


def _records(stream: TextIO, separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    # Spaces around a line are padding, and would otherwise follow a closing quote.
    lines = (line.strip(" \n\x1a") + "\n" for line in islice(stream, skip, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skip
    try:
        for row in reader:
            line = skip + reader.line_num
            yield line, row
    except csv.Error as error:
        raise InputError(
            f"The row at line {line + 1} cannot be read ({error}). Check its quotes, or give "
            f"--separator if it is not {separator!r}."
        ) from None


def _sheet(book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        # Some programs record a wrong size, which would cut the table short.
        sheet.reset_dimensions()
    if name is not None:
        require_known("sheet", [name], sheets)
        return sheets[name]
    # A sheet of notes has one cell to a row.
    tables = [
        title
        for title, sheet in sheets.items()
        if any(len(row) - row.count(None) > 1 for row in sheet.values)
    ] or list(sheets)
    if len(tables) != 1:
        listed = ", ".join(map(repr, tables))
        raise InputError(f"Any of the sheets {listed} may be the data. Choose one with --sheet.")
    return sheets[tables[0]]


def _collect(records: Iterable[tuple[int, list[str]]], separator: str | None) -> Cells:
    cells = Cells([], [], {}, separator)
    for line, record in records:
        # One more than the limit leaves room for row names. Spreadsheets pad with empty cells.
        if any(record[MAX_COLUMNS + 1 :]):
            _check_limit(len(record), MAX_COLUMNS, "columns")
        # Interning stores each label once, however many cells hold it.
        row = tuple(map(sys.intern, map(str.strip, record)))
        if any(row):
            cells.rows.append(row)
            cells.lines.append(line)
        else:
            cells.blanks[line] = len(row) > 1 or separator is None
    return cells
