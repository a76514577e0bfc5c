"""The one reader of users' tables, in any format."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.advice import COMMAND_LINE, option
from permbn.data.dataset import Data, Dataset, Table, column_names
from permbn.data.encoding import MAX_LEVELS
from permbn.data.misfits import FEW_LEVELS
from permbn.errors import InputError, about, require_known
from permbn.reading.cells import as_text, tidy
from permbn.reading.columns import merged_numbers, spell
from permbn.reading.columns import resolve_names as resolve_names
from permbn.reading.counts import counts_advice, expand
from permbn.reading.declared import declare
from permbn.reading.formats import Source, load
from permbn.reading.lookalikes import bare, twins
from permbn.reading.markers import marker_notes, markers_of, matched
from permbn.reading.options import Note, ReadOptions
from permbn.writing.files import same_file

_DEFAULTS = ReadOptions()
# 007 and 1E5 are more likely codes, and a float would round a longer whole number.
_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")


class ReadingWarning(UserWarning):
    """The reader left something out, or doubts it."""


def _warn(sentence: str) -> None:
    # The line of source that noticed it would tell the user nothing.
    warnings.warn_explicit(sentence, ReadingWarning, "permbn.read_table", 0)


def read_table(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a file as the commands do: delimited text, Excel, Parquet, Stata or SPSS.

    Titles, footnotes and totals are left out, with a warning. Where the file is ambiguous, an
    `InputError` names the option that settles it.

    Args:
        path: the file. Its suffix tells the format.
        options: the commands' flags as keywords, such as ``drop=["id"]``, ``missing=[-99]``,
            ``header=False``, ``sheet="2024"`` or ``ordered="size=small,mid,large"``.

    Returns:
        A frame of numbers and text, with NaN for a missing cell. A column that the options declare
        has a dtype that says so: ``Float64`` for numbers, and otherwise a Categorical.

    Example:
        >>> import pathlib, tempfile, permbn
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "t.csv")
        ...     _ = path.write_text("dose;arm\\n0,5;a\\n-99;b\\n")
        ...     permbn.read_table(path, missing=-99)
           dose arm
        0   0.5   a
        1   NaN   b
    """
    return read_tables([Path(path)], ReadOptions.from_flags(**options))[0]


def as_tables(data: Data) -> list[Table]:
    """One table or several, as a list. Paths are read."""
    tables = list(data) if isinstance(data, list | tuple) else [data]
    if not tables:
        raise InputError("The list of data sets is empty.")
    paths = [Path(table) for table in tables if isinstance(table, str | PathLike)]
    frames = iter(read_tables(paths) if paths else ())
    return [next(frames) if isinstance(table, str | PathLike) else table for table in tables]


def as_frame(table: "Table | str | PathLike[str]") -> pd.DataFrame:
    """The frame itself, or that of a data set or a file."""
    if isinstance(table, str | PathLike):
        return read_table(table)
    return table.to_frame() if isinstance(table, Dataset) else table


def read_tables(
    paths: Sequence[str | Path], options: ReadOptions = _DEFAULTS, note: Note = _warn
) -> list[pd.DataFrame]:
    """`read_table` for each file. A column that the options name need only be in one of them."""
    files = [Path(path).expanduser() for path in paths]
    if twice := [b for a, b in combinations(files, 2) if same_file(a, b)]:
        raise InputError(f"{twice[0]} is given twice, which would count its rows twice.")
    sources = []
    for path in files:
        with about(path):
            sources.append(load(path, options, _noting(path, note)))
    sources = _align_names(sources, options)
    names = list(dict.fromkeys(name for source in sources for name in source.table))
    sources = _cases(sources, names, options, note)
    used: set[str] = set()  # The entries of `missing` that matched a cell.
    options = replace(
        options,
        columns=resolve_names(options.columns, names),
        drop=resolve_names(options.drop, names),
        categorical=resolve_names(options.categorical, names),
        numeric=resolve_names(options.numeric, names),
        bin=resolve_names(options.bin, names),
    )
    frames = []
    for source in sources:
        with about(source.path):
            frames.append(_clean(source, options, used, _noting(source.path, note)))
    for entry in sorted(set(options.missing) - used - {"", *options.optional_missing}):
        name, own, _ = entry.partition("=")
        if not own or name not in names:
            hint = f" There is no column {name!r}." if own else ""
            note(f"The marker {entry!r} matches no cell in the columns that were read.{hint}")
        elif any(name in frame for frame in frames):
            note(f"The marker {entry!r} matches no cell in column {name!r}.")
    declare(frames, names, options, note)
    return frames


def read_names(path: str | Path, options: ReadOptions = _DEFAULTS) -> list[str]:
    """The names of the file's variables, with no notes and no check of their cells."""
    with about(path):
        table = load(Path(path), options, lambda sentence: None).table
    return [name for name in table if name != tidy(options.counts or "")]


def read_cells(path: Path, options: ReadOptions, note: Note = _warn) -> pd.DataFrame:
    """The table's cells as they were typed, by line number: for a table of names, not of data."""
    return load(path, options, _noting(path, note)).table


def _noting(path: Path, note: Note) -> Note:
    return lambda sentence: note(f"{path}: {sentence}")


def _cases(
    sources: list[Source], names: list[str], options: ReadOptions, note: Note
) -> list[Source]:
    """The tables with a row for each case."""
    column = tidy(options.counts or "")
    if column:
        require_known("column of counts", [column], names)
    expanded = []
    for source in sources:
        if column in source.table:
            with about(source.path):
                source = expand(source, column, options)
        # By line, each row gets its own answer, however many cases it stands for.
        elif not options.by_line and (advice := counts_advice(source.table)):
            note(
                f"{source.path}: Took each of the {len(source.table):,} rows for one case. {advice}"
            )
        elif column:
            note(f"{source.path}: There is no column {column!r}, so each row is one case.")
        expanded.append(source)
    return expanded


def _align_names(sources: list[Source], options: ReadOptions) -> list[Source]:
    """Age in one file and age in another must not quietly become two variables."""
    seen: dict[str, tuple[str, Path]] = {}
    aligned = []
    for source in sources:
        renamed = {}
        for name in source.table:
            other, path = seen.setdefault(name.lower(), (name, source.path))
            if other in source.table or options.case == "keep":
                continue
            if options.case is None:
                raise InputError(
                    f"{path} has a column {other!r} and {source.path} has {name!r}. Give "
                    f"{option('case', 'merge')} if they are one variable, or "
                    f"{option('case', 'keep')} if they are two."
                )
            renamed[name] = other
        faults = {renamed.get(name, name): fault for name, fault in source.faults.items()}
        aligned.append(replace(source, table=source.table.rename(columns=renamed), faults=faults))
    return aligned


def _clean(source: Source, options: ReadOptions, used: set[str], note: Note) -> pd.DataFrame:
    chosen = set(options.columns or source.table) - set(options.drop)
    columns, levels = {}, {}
    for name, cells in source.table.items():
        if name not in chosen:
            continue
        if fault := source.faults.get(name):
            raise InputError(f"In column {name!r}, {fault} Or give {option('drop', [name])}.")
        columns[name], levels[name] = _labels(cells, options, used, source.semicolons, note)
    frame = pd.DataFrame(columns).reset_index(drop=True)
    column_names(frame)
    for sentence in marker_notes(levels):
        note(sentence)
    if options.keep_rows or options.counts:
        frame.attrs["keep_rows"] = True  # Tells a learner that repeated rows are meant.
    if options.by_line:
        frame.index = source.table.index
    missing = frame.isna().sum()
    if missing.any() and COMMAND_LINE.get():
        texts = "".join(f" or {marker!r}" for marker in options.missing if marker)
        note(
            f"{missing.sum():,} of {frame.size:,} cells are missing (empty{texts}), most of all "
            f"in {missing.idxmax()!r} ({missing.max():,}). See --missing and --not-missing."
        )
    return frame


def _labels(
    cells: pd.Series,
    options: ReadOptions,
    used: set[str],
    semicolons: bool,
    note: Note,
) -> tuple[pd.Series, list[str]]:
    """The column with one spelling per label, and its labels. The work is per distinct cell."""
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    codes, values = (cells.cat.codes, cells.cat.categories) if declared else pd.factorize(cells)
    texts = [as_text(value, options) for value in values.tolist()]
    as_typed = (
        declared or cells.name in options.categorical
    ) and cells.name not in options.label_columns
    markers = markers_of(cells.name, options.missing)
    own = replace(options, missing=tuple(markers.values()))
    labels = spell(cells.name, texts, own, semicolons=semicolons, as_typed=as_typed)
    gone = [text for text, label in zip(texts, labels, strict=True) if label is None]
    used |= matched(markers, gone)
    levels = list(dict.fromkeys(filter(None, labels)))
    ordered = getattr(cells.dtype, "ordered", False) and cells.name not in options.categorical
    # pandas codes a missing cell as -1, which picks the last entry.
    spelt: Any = np.array([*(label or np.nan for label in labels), np.nan], object)
    dtype: Any = None
    if as_typed or cells.name in options.label_columns:
        dtype = pd.CategoricalDtype(levels if ordered else sorted(levels), ordered)
    elif all(map(_PLAIN.fullmatch, levels)):
        spelt = spelt.astype(float)
        dtype = None if np.isnan(spelt[codes]).any() or np.nansum(spelt % 1) else np.int64
    if "NA" in gone and not COMMAND_LINE.get() and not all(map(_PLAIN.fullmatch, levels)):
        note(
            f"Took 'NA' in column {cells.name!r} for a missing cell. If it is a level, read the "
            f"file with {option('not_missing', ['NA'])}."
        )
    if len(levels) <= MAX_LEVELS and (pair := twins(levels, bare)):
        note(
            f"Column {cells.name!r} holds both {pair[0]!r} and {pair[1]!r}, which differ only in "
            "punctuation, markup or invisible characters. If they are one level, spell them alike."
        )
    if len(levels) <= FEW_LEVELS and (pair := merged_numbers(texts, labels)):
        note(
            f"Column {cells.name!r} holds {pair[0]!r} and {pair[1]!r}, read as one value. If they "
            f"are two, give {option('categorical', [cells.name])}."
        )
    return pd.Series(spelt[codes], name=cells.name, dtype=dtype), levels
