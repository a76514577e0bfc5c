"""Excel workbooks."""

import re
import warnings
import zlib
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import BadZipFile

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries
from openpyxl.xml.constants import SHEET_MAIN_NS

from permbn.data.advice import option
from permbn.errors import InputError, require_known
from permbn.reading.cells import Grid, as_text, collect, tidy
from permbn.reading.header import find_table
from permbn.reading.options import Note, ReadOptions

_TAG = f"{{{SHEET_MAIN_NS}}}"
_ESCAPE = re.compile("_x(000[9A-Da-d]|005[Ff])_")


def workbook_table(path: Path, options: ReadOptions, note: Note) -> pd.DataFrame:
    """A sheet's table as text. A formula gives its last saved value.

    A hole is what Excel shows filled and the file stores empty: a merged range such as A1:B2, or
    one cell with a formula. It does no harm in a title or a footnote. Elsewhere, its column's first
    cell becomes an error, which is raised if that column is read.
    """
    cells, holes = _read(path, options)
    try:
        table = find_table(cells, options, note)
    except InputError as error:
        raise InputError(f"{error} {_cause(holes[0])}" if holes else str(error)) from None
    for name, hole in _spoilt(table, cells, holes, options).items():
        if name in table:
            fault = f"In column {name!r}, {_cause(hole)} Or give {option('drop', [name])}."
            table.loc[table.index[0], name] = InputError(fault)
    return table


def _cause(hole: str) -> str:
    if ":" in hole:
        return f"{hole} are merged cells, and only the first holds a value. Unmerge and fill them."
    return (
        f"{hole} holds a formula with no stored value. Open the workbook in Excel or LibreOffice "
        "and save it, which computes the formulas."
    )


def _read(path: Path, options: ReadOptions) -> tuple[Grid, list[str]]:
    try:
        # openpyxl warns about styles and validation rules, which hold no data.
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheet = _sheet(book, options.sheet)
            values = islice(sheet.values, options.skip, None)
            texts = ([_text(cell, options) for cell in row] for row in values)
            cells = collect(enumerate(texts, options.skip + 1), None)
            holes = _holes(sheet)
    except InputError:
        raise
    except (BadZipFile, KeyError, SyntaxError, ValueError, zlib.error) as error:
        raise InputError(f"This is not a readable xlsx workbook ({error}).") from None
    width = max(map(len, cells.rows), default=0)
    return replace(cells, rows=[row + ("",) * (width - len(row)) for row in cells.rows]), holes


def _text(value: object, options: ReadOptions) -> str:
    # Excel stores a control character as an escape, such as _x000D_, which openpyxl leaves.
    # It has undone the escape in a name such as wbc_x1000_ul, so no other code may be unescaped.
    return _ESCAPE.sub(lambda own: chr(int(own[1], 16)), as_text(value, options))


def _sheet(book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if not sheets:
        raise InputError(
            "Found no worksheet. A Strict Open XML (OOXML) workbook cannot be read: save it as "
            "an ordinary Excel Workbook (.xlsx) or as CSV."
        )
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
        raise InputError(f"Any of the sheets {listed} may be the data. Give {option('sheet')}.")
    return sheets[tables[0]]


def _holes(sheet: Any) -> list[str]:
    """openpyxl shows none while it streams, and its other mode holds every cell in memory."""
    holes = []
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == f"{_TAG}mergeCell" and ":" in element.attrib["ref"]:
                holes.append(element.attrib["ref"])
            elif element.tag == f"{_TAG}c" and element.find(f"{_TAG}f") is not None:
                value = element.findtext(f"{_TAG}v")
                # A formula may well compute the empty text.
                if not value and (value is None or element.get("t") != "str"):
                    holes.append(element.attrib["r"])
            elif element.tag == f"{_TAG}row":
                element.clear()
    return holes


def _spoilt(
    table: pd.DataFrame, cells: Grid, holes: list[str], options: ReadOptions
) -> dict[str, str]:
    """Each column's first hole."""
    lines, header, names = set(table.index), options.skip, list(table)
    if options.header is not False:
        index = sum(line < table.index[0] for line in cells.lines) - 1
        header, names = cells.lines[index], list(map(tidy, cells.rows[index]))
    found: dict[str, str] = {}
    for hole in reversed(holes):
        left, top, right, bottom = range_boundaries(hole)
        if ":" in hole:
            # A range's first cell is filled, and the range may reach far beyond the table.
            below = lines.intersection(range(top + 1, min(bottom, table.index[-1]) + 1))
            empty = names[left - 1 : right] if below else names[left:right] if top in lines else []
        elif top == header:
            raise InputError(_cause(hole))
        else:
            # A row of nothing but formulas was taken for a blank one.
            is_row = top in lines or (top > header and top in cells.blanks)
            empty = names[left - 1 : left] if is_row else []
        found |= dict.fromkeys(empty, hole)
    return found
