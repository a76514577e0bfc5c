"""From a file to a table of raw cells. The suffix tells the format."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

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
_REFUSED = {
    "ARFF": ".arff .xrff",
    "Arrow or Feather": ".arrow .feather .ipc",
    "Avro": ".avro",
    "database": ".accdb .db .dbf .duckdb .mdb .sql .sqlite .sqlite3",
    "document": ".doc .docx .odt .pdf .rtf",
    "Excel 97-2003": ".xls",
    "Excel binary": ".xlsb",
    "HDF5 or NetCDF": ".h5 .hdf .hdf5 .nc",
    "HTML": ".htm .html",
    "jamovi or JASP": ".jasp .omv",
    "JMP": ".jmp",
    "JSON": ".json .jsonl .ndjson",
    "MATLAB": ".mat",
    "Minitab": ".mpx .mtw .mwx",
    "Numbers": ".numbers",
    "NumPy": ".npy .npz",
    "OpenDocument": ".fods .ods",
    "ORC": ".orc",
    "pickle": ".pickle .pkl",
    "R": ".fst .qs .rda .rdata .rds",
    "SAS": ".sas7bcat .sas7bdat .sd2 .xport .xpt",
    "SPSS portable": ".por",
    "XML": ".xml",
    "YAML": ".yaml .yml",
}
_PACKED = {
    "7-Zip": ".7z",
    "Brotli": ".br",
    "LZ4": ".lz4",
    "LZMA": ".lz .lzma",
    "RAR": ".rar",
    "Snappy": ".snappy .sz",
    "tar": ".tar .tbz2 .tgz .txz",
    "Unix compress": ".z",
    "zip": ".zip",
    "Zstandard": ".zst .zstd",
}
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


@dataclass(frozen=True)
class Source:
    """A file's table, indexed by its lines or rows.

    Attributes:
        semicolons: the file comes from where 1.234 may well be a whole number.
        faults: the columns that cannot be used, each with the reason.
    """

    path: Path
    table: pd.DataFrame
    semicolons: bool = False
    faults: dict[str, str] = field(default_factory=dict)


def load(path: Path, options: ReadOptions, note: Note) -> Source:
    """Read the file, or refuse its format by name."""
    require_file(path)
    suffix = inner_suffix(path)
    for formats, advice in (
        (_REFUSED, _SAVE),
        (_PACKED, "Unpack it first."),
    ):
        if names := [name for name, suffixes in formats.items() if suffix in suffixes.split()]:
            raise InputError(f"Cannot read {names[0]} files ({suffix}). {advice}")
    if suffix not in {*_TYPED, *_WORKBOOKS}:
        with _naming_true_format(path):
            cells = text_cells(path, options)
            return Source(path, find_table(cells, options, note), cells.separator == ";")
    if suffix != path.suffix.lower():
        raise InputError(f"Cannot read compressed {suffix} files. Unpack it first.")
    if suffix in _WORKBOOKS:
        # Imported here because openpyxl is slow to load.
        from permbn.reading.workbook import workbook_table

        with _naming_true_format(path):
            table, faults = workbook_table(path, options, note)
        return Source(path, table, faults=faults)
    table = _TYPED[suffix](path, note)
    table.columns = [tidy(str(name)) for name in table.columns]
    column_names(table)
    table.index = pd.RangeIndex(1, len(table) + 1)
    return Source(path, table)


@contextmanager
def _naming_true_format(path: Path) -> Iterator[None]:
    """If reading fails because the suffix is wrong, say that in place of blaming the content."""
    try:
        yield
    except InputError:
        with path.open("rb") as stream:
            head = stream.read(10_000)
        for start, (what, suffixes, advice) in _SIGNATURES.items():
            if path.suffix.lower() not in suffixes and re.match(start, head):
                raise InputError(f"Despite its name, this is {what}. {advice}") from None
        raise
