"""The one reader of users' tables, in any format."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from permbn.reading.columns import bare, chosen_names, resolve_names, spell, spelt_as, twins
from permbn.reading.counts import expand
from permbn.reading.declared import declare
from permbn.reading.formats import Source, load
from permbn.reading.markers import marker_notes, refuse_doubtful_na
from permbn.reading.options import Note, ReadOptions
from permbn.writing.files import same_file

_DEFAULTS = ReadOptions()
_NAMING = ("categorical", "numeric", "bin")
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
    sources, names = [], list[str]()
    for path in files:
        with _about(path, note) as own_note:
            sources.append(source := load(path, options, own_note))
            # Age in one file and age in another must not quietly become two variables.
            own = [*spelt_as([*source.table], names, options, "An earlier file").values()]
        source.table.columns, names = own, [*dict.fromkeys([*names, *own])]
    if options.counts:
        require_known("column of counts", [tidy(options.counts)], names)
    used: set[str] = set()  # The entries of `missing` that matched a cell.
    named: Any = {key: resolve_names(getattr(options, key), names) for key in _NAMING}
    options, chosen, frames = replace(options, **named), {*chosen_names(names, options)}, []
    for source in sources:
        with _about(source.path, note) as own_note:
            if (counts := tidy(options.counts or "")) in source.table:
                source = expand(source, counts, options)
            elif counts:
                own_note(f"There is no column {counts!r}, so each row is one case.")
            frames.append(_clean(source, chosen, options, used, own_note))
    if "NA" in used and not options.na_settled:
        unsettled = {v for frame in frames for v in frame if f"{v}=NA" not in options.missing}
        refuse_doubtful_na(sources, unsettled)
    for entry in sorted(set(options.missing) - used - {"", *options.optional_missing}):
        note(f"The marker {entry!r} matches no cell in the columns that were read.")
    declare(frames, names, options, note)
    return frames


def read_names(path: str | Path, options: ReadOptions = _DEFAULTS) -> list[str]:
    """The names of the file's variables, with no notes and no check of their cells."""
    with about(path):
        table = load(Path(path), options, lambda sentence: None).table
    return [name for name in table if name != tidy(options.counts or "")]


def read_cells(path: Path, options: ReadOptions, note: Note = _warn) -> pd.DataFrame:
    """The table's cells as they were typed, by line number: for a table of names, not of data."""
    table = load(path, options, lambda sentence: note(f"{path}: {sentence}")).table
    if faults := [cell for cell in table.head(1).to_numpy().flat if isinstance(cell, InputError)]:
        raise faults[0]
    return table


@contextmanager
def _about(path: Path, note: Note) -> Iterator[Note]:
    """Name the file in errors, and in the notes given to what this yields."""
    with about(path):
        yield lambda sentence: note(f"{path}: {sentence}")


def _clean(
    source: Source, chosen: set[str], options: ReadOptions, used: set[str], note: Note
) -> pd.DataFrame:
    columns, levels = {}, {}
    for name, cells in source.table.items():
        if name in chosen:
            columns[name], levels[name] = _labels(cells, options, used, source.semicolons, note)
    frame = pd.DataFrame(columns)
    column_names(frame)
    for sentence in marker_notes(levels):
        note(sentence)
    if options.by_line:
        frame.index = source.table.index
    if COMMAND_LINE.get() and (missing := frame.isna().sum()).any():
        texts = "".join(f" or {marker!r}" for marker in options.missing if marker)
        note(
            f"{missing.sum():,} of {frame.size:,} cells are missing (empty{texts}), most of all "
            f"in {missing.idxmax()!r} ({missing.max():,}). See --missing and --not-missing."
        )
    return frame


def _labels(
    cells: pd.Series, options: ReadOptions, used: set[str], semicolons: bool, note: Note
) -> tuple[pd.Series, list[str]]:
    """The column with one spelling per label, and its labels. The work is per distinct cell."""
    name, declared = cells.name, isinstance(cells.dtype, pd.CategoricalDtype)
    codes, values = (cells.cat.codes, cells.cat.categories) if declared else pd.factorize(cells)
    texts = [as_text(value, options) for value in values.tolist()]
    as_typed = (declared or name in options.categorical) and name not in options.label_columns
    labels, markers = spell(name, texts, options, semicolons=semicolons, as_typed=as_typed)
    used |= markers
    levels = list(dict.fromkeys(filter(None, labels)))
    numeric = all(map(_PLAIN.fullmatch, levels))
    # pandas codes a missing cell as -1, which picks the last entry.
    spelt: Any = np.array([*(label or np.nan for label in labels), np.nan], object)
    dtype: Any = None
    if as_typed or name in options.label_columns:
        ordered = declared and cells.cat.ordered and name not in options.categorical
        dtype = pd.CategoricalDtype(levels if ordered else sorted(levels), ordered)
    elif numeric:
        spelt = spelt.astype(float)
        dtype = None if np.isnan(spelt[codes]).any() or np.nansum(spelt % 1) else np.int64
    if "NA" in markers and not numeric and not COMMAND_LINE.get():
        note(
            f"Took 'NA' in column {name!r} for a missing cell. If it is a level, read the file "
            f"with {option('not_missing', ['NA'])}."
        )
    if not numeric and len(levels) <= MAX_LEVELS and (pair := twins(levels, bare)):
        note(
            f"Column {name!r} holds both {pair[0]!r} and {pair[1]!r}, which differ only in "
            "punctuation, markup or invisible characters. If they are one level, spell them alike."
        )
    if len(levels) <= FEW_LEVELS:
        read = {tidy(text).lower(): own for text, own in zip(texts, labels, strict=True) if own}
        if pair := twins(read, read.__getitem__):
            note(
                f"Column {name!r} holds {pair[0]!r} and {pair[1]!r}, read as one value. If they "
                f"are two, give {option('categorical', [name])}."
            )
    return pd.Series(spelt[codes], name=name, dtype=dtype), levels
