"""Excel workbooks."""

import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import BadZipFile

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHEET_MAIN_NS

from permbn.data.advice import option
from permbn.errors import InputError, require_known
from permbn.reading.cells import Cells, as_text, collect, tidy
from permbn.reading.header import find_table
from permbn.reading.options import Note, ReadOptions

_TAG = f"{{{SHEET_MAIN_NS}}}"


@dataclass(frozen=True)
class _Hole:
    """Cells that Excel shows filled and the file stores empty: merged ones, or a formula."""

    reference: str
    merged: bool

    @property
    def cause(self) -> str:
        if self.merged:
            return (
                f"{self.reference} are merged cells, of which only the first holds a value. "
                "Unmerge them and fill each one."
            )
        return (
            f"{self.reference} holds a formula with no stored value. Open the workbook in Excel "
            "or LibreOffice and save it, which computes the formulas."
        )


def workbook_table(
    path: Path, options: ReadOptions, note: Note
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A sheet's table as text, and the reason for each column that cannot be used.

    A formula gives its last saved value.
    """
    cells, holes = _read(path, options, note)
    try:
        table = find_table(cells, options, note)
    except InputError as error:
        raise InputError(f"{error} {holes[0].cause}" if holes else str(error)) from None
    return table, _faults(table, cells, holes, options)


def _read(path: Path, options: ReadOptions, note: Note) -> tuple[Cells, list[_Hole]]:
    try:
        # openpyxl warns about styles and validation rules, which hold no data.
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheet = _sheet(book, options.sheet)
            values = islice(sheet.values, options.skip, None)
            texts = ([_text(cell, options) for cell in row] for row in values)
            cells = collect(enumerate(texts, options.skip + 1), None)
            holes, results = _scan(sheet)
    except InputError:
        raise
    except (BadZipFile, KeyError, SyntaxError, ValueError, zlib.error) as error:
        raise InputError(f"This is not a readable xlsx workbook ({error}).") from None
    if results == {"0"}:
        note(
            "Every formula has the stored value 0, as in a workbook that was never computed. If "
            "so, recalculate it in Excel or LibreOffice and save it."
        )
    width = max(map(len, cells.rows), default=0)
    return replace(cells, rows=[row + ("",) * (width - len(row)) for row in cells.rows]), holes


def _text(value: object, options: ReadOptions) -> str:
    # Excel stores a control character as an escape, such as _x000D_, which openpyxl leaves.
    return str(unescape(value)) if isinstance(value, str) else as_text(value, options)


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


def _scan(sheet: Any) -> tuple[list[_Hole], set[str]]:
    """The sheet's holes, and the values stored for its formulas.

    openpyxl shows neither while it streams values, and its other mode holds every cell in memory.
    """
    holes, results = [], set()
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == f"{_TAG}mergeCell":
                holes.append(_Hole(element.attrib["ref"], merged=True))
            elif element.tag == f"{_TAG}c" and element.find(f"{_TAG}f") is not None:
                value = element.findtext(f"{_TAG}v")
                # A formula may well compute the empty text.
                if value or (value == "" and element.get("t") == "str"):
                    results.add(value)
                else:
                    holes.append(_Hole(element.attrib["r"], merged=False))
            elif element.tag == f"{_TAG}row":
                element.clear()
    return holes, results


def _faults(
    table: pd.DataFrame, cells: Cells, holes: list[_Hole], options: ReadOptions
) -> dict[str, str]:
    """Each column's first hole. One in a title or a footnote does no harm."""
    lines, header = set(table.index), options.skip
    names = {position: f"V{position}" for position in range(1, table.shape[1] + 1)}
    if options.header is not False:
        index = sum(line < table.index[0] for line in cells.lines) - 1
        header, names = cells.lines[index], dict(enumerate(map(tidy, cells.rows[index]), 1))
    faults: dict[str, str] = {}
    for hole in holes:
        for line, position in _empty_cells(hole, table.index[-1], len(names)):
            if line == header and not hole.merged:
                raise InputError(hole.cause)
            # A row of nothing but formulas was taken for a blank one.
            if line in lines or (not hole.merged and line > header and line in cells.blanks):
                faults.setdefault(names.get(position, ""), hole.cause)
    return faults


def _empty_cells(hole: _Hole, height: int, width: int) -> Iterator[tuple[int, int]]:
    """Their lines and columns, from 1. A merged range may reach far beyond the table."""
    left, top, right, bottom = range_boundaries(hole.reference)
    if not hole.merged:
        yield top, left
        return
    for line in range(top, min(bottom, height) + 1):
        for position in range(left + (line == top), min(right, width) + 1):
            yield line, position
