"""From a file to a table of raw cells. The suffix tells the format."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from permbn.data.dataset import column_names
from permbn.errors import InputError
from permbn.reading.cells import tidy
from permbn.reading.delimited import inner_suffix, text_cells
from permbn.reading.header import find_table
from permbn.reading.options import Note, ReadOptions
from permbn.reading.text import require_file
from permbn.reading.typed import parquet_frame, spss_frame, stata_frame

_WORKBOOKS = {".xlsx", ".xlsm", ".xltx", ".xltm"}
_TYPED = {
    ".parquet": parquet_frame,
    ".parq": parquet_frame,
    ".pq": parquet_frame,
    ".dta": stata_frame,
    ".sav": spss_frame,
    ".zsav": spss_frame,
}
# Other programs' files. Read as text, they would fail with a misleading message, or not fail.
_REFUSED = re.compile(
    r"\.(arff|xrff|arrow|feather|ipc|avro|orc|h5|hdf5?|nc|mat|np[yz]|pickle|pkl"  # Data.
    r"|accdb|db|dbf|duckdb|mdb|sql|sqlite3?"  # Databases.
    r"|docx?|odt|pdf|rtf|html?|xml|jsonl?|ndjson|ya?ml|xlsb?|f?ods|numbers"  # Documents.
    r"|fst|qs|rda|rdata|rds|sas7b[cd]at|sd2|xport|xpt|por|jasp|omv|jmp|mpx|mtw|mwx)"  # Statistics.
)
_PACKED = re.compile(r"\.(7z|br|lz4?|lzma|rar|snappy|sz|tar|tbz2|t[gx]z|z|zip|zstd?)")
_SAVE = "Save the table as CSV, xlsx or Parquet."
#: How a format's files begin, what it is, the suffixes that are right for it, and the remedy.
_SIGNATURES: dict[bytes, tuple[str, Collection[str], str]] = {
    rb"\x1f\x8b": ("a gzip file", {".gz"}, "Add .gz to its name."),
    rb"BZh\d1AY": ("a bzip2 file", {".bz2"}, "Add .bz2 to its name."),
    rb"\xfd7zXZ": ("an xz file", {".xz"}, "Add .xz to its name."),
    rb"PK\x03\x04": ("a workbook or a zip archive", _WORKBOOKS, "Name it .xlsx, or unpack it."),
    rb"PAR1": ("a Parquet file", (), "Name it .parquet."),
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01": ("a Stata file", (), "Name it .dta."),
    rb"\$FL[23]": ("an SPSS file", (), "Name it .sav."),
    rb"\xd0\xcf\x11\xe0": ("an Excel 97-2003 file, or one with a password", (), _SAVE),
    rb"(?i)(\s|%.*\n)*+@relation\s": ("an ARFF file", (), _SAVE),
    rb'[\s\[]*\{\s*"': ("a JSON file", (), _SAVE),
    rb"(?i)\s*<(!doctype|html|table|\?xml)": ("an HTML or XML file", (), _SAVE),
}


class Source(NamedTuple):
    """A file's table by line or row. With ``semicolons``, 1.234 may well be a whole number."""

    path: Path
    table: pd.DataFrame
    semicolons: bool = False
    head: str = ""


def load(path: Path, options: ReadOptions, note: Note) -> Source:
    """Read the file, or refuse its format by name."""
    require_file(path)
    suffix = inner_suffix(path)
    if _REFUSED.fullmatch(suffix):
        raise InputError(f"Cannot read {suffix} files. {_SAVE}")
    if _PACKED.fullmatch(suffix) or (suffix in {*_TYPED, *_WORKBOOKS} - {path.suffix.lower()}):
        raise InputError(f"Cannot read compressed {suffix} files. Unpack it first.")
    if suffix in _TYPED:
        table = _TYPED[suffix](path, options, note).rename(columns=lambda name: tidy(str(name)))
        column_names(table)
        return Source(path, table.set_axis(range(1, len(table) + 1)))
    try:
        if suffix in _WORKBOOKS:
            # Imported here because openpyxl is slow to load.
            from permbn.reading.workbook import workbook_table

            return Source(path, workbook_table(path, options, note))
        cells = text_cells(path, options)
        return Source(path, find_table(cells, options, note), cells.separator == ";", cells.head)
    except InputError:
        # If the suffix is wrong, say that in place of blaming the content.
        with path.open("rb") as stream:
            head = stream.read(10_000)
        for start, (what, suffixes, advice) in _SIGNATURES.items():
            if path.suffix.lower() not in suffixes and re.match(start, head):
                raise InputError(f"Despite its name, this is {what}. {advice}") from None
        raise
