"""The one reader of users' tables, in any format."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from permbn.data.dataset import Dataset, Kinds, Table, column_names
from permbn.errors import InputError, about, require_known
from permbn.reading.cells import as_text, tidy
from permbn.reading.columns import is_measurement, merged_numbers, spell
from permbn.reading.columns import resolve_names as resolve_names
from permbn.reading.counts import counts_advice, expand
from permbn.reading.declared import parse_scales
from permbn.reading.formats import Source, load
from permbn.reading.kinds import Spelt, assign_kinds
from permbn.reading.lookalikes import doubts
from permbn.reading.markers import Markers, marker_notes
from permbn.reading.options import Note, ReadOptions

_DEFAULTS = ReadOptions()


def read_table(
    path: str | Path, options: ReadOptions = _DEFAULTS, note: Note = warnings.warn
) -> pd.DataFrame:
    """Read a file as its author meant it, or raise an `InputError` that names the flag to give.

    Columns keep the file's order, and missing cells are NaN. A column of measurements holds
    floats, one that is binned or declared categorical is a Categorical, and any other holds text.
    """
    return read_tables([path], options, note)[0]


def as_frame(table: "Table | str | PathLike[str]") -> pd.DataFrame:
    """The frame itself, or that of a data set or a file."""
    if isinstance(table, str | PathLike):
        return read_table(Path(table))
    return table.to_frame() if isinstance(table, Dataset) else table


def read_tables(
    paths: Sequence[str | Path],
    options: ReadOptions = _DEFAULTS,
    note: Note = warnings.warn,
    kinds: Sequence[Kinds] | None = None,
) -> list[pd.DataFrame]:
    """`read_table` for each file. A column that the options name need only be in one of them.

    ``kinds`` has the kinds of column that are accepted in each file. A column that can be of none
    is named, with the ways out.
    """
    sources = []
    for path in map(Path, paths):
        with about(path):
            sources.append(load(path, options, _noting(path, note)))
    sources = _align_names(sources, options)
    names = list(dict.fromkeys(name for source in sources for name in source.table))
    sources = _cases(sources, names, options, note)
    markers = Markers(options, names)
    options = replace(
        options,
        columns=resolve_names(options.columns, names),
        drop=resolve_names(options.drop, names),
        categorical=resolve_names(options.categorical, names),
        numeric=resolve_names(options.numeric, names),
        bin=resolve_names(options.bin, names),
    )
    tables, scales, kinds = [], parse_scales(options, names), kinds or [None] * len(sources)
    for source, own in zip(sources, kinds, strict=True):
        with about(source.path):
            frame = _clean(source, options, markers, _noting(source.path, note), own is not None)
        floats = frozenset(name for name, dtype in source.table.dtypes.items() if dtype.kind == "f")
        tables.append(Spelt(source.path, frame, floats))
    for sentence in markers.notes():
        note(sentence)
    assign_kinds(tables, kinds, scales, options, note)
    return [table.frame for table in tables]


def read_names(path: str | Path, options: ReadOptions = _DEFAULTS) -> list[str]:
    """The names of the file's variables, with no notes and no check of their cells."""
    with about(path):
        table = load(Path(path), options, lambda sentence: None).table
    return [name for name in table if name != tidy(options.counts or "")]


def read_cells(path: Path, options: ReadOptions, note: Note = warnings.warn) -> pd.DataFrame:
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
        require_known("column for --counts", [column], names)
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
                    "--case merge if they are one variable, or --case keep if they are two."
                )
            renamed[name] = other
        faults = {renamed.get(name, name): fault for name, fault in source.faults.items()}
        aligned.append(replace(source, table=source.table.rename(columns=renamed), faults=faults))
    return aligned


def _clean(
    source: Source, options: ReadOptions, markers: Markers, note: Note, keep_order: bool
) -> pd.DataFrame:
    chosen = set(options.columns or source.table) - set(options.drop)
    columns = {}
    for name, cells in source.table.items():
        if name not in chosen:
            continue
        if fault := source.faults.get(name):
            raise InputError(f"In column {name!r}, {fault} Or leave it out with --drop {name!r}.")
        columns[name] = _labels(cells, options, markers, source.semicolons, note, keep_order)
    frame = pd.DataFrame(columns).reset_index(drop=True)
    column_names(frame)
    for sentence in marker_notes(frame):
        note(sentence)
    if options.by_line:
        frame.index = source.table.index
    missing = frame.isna().sum()
    if missing.any():
        texts = "".join(f" or {marker!r}" for marker in options.missing if marker)
        note(
            f"{missing.sum():,} of {frame.size:,} cells are missing (empty{texts}), most of all "
            f"in {missing.idxmax()!r} ({missing.max():,}). See --missing and --not-missing."
        )
    return frame


def _labels(
    cells: pd.Series,
    options: ReadOptions,
    markers: Markers,
    semicolons: bool,
    note: Note,
    keep_order: bool,
) -> pd.Series:
    """The column with one spelling per label. The work is per distinct cell, not per row."""
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    codes, values = (cells.cat.codes, cells.cat.categories) if declared else pd.factorize(cells)
    texts = [as_text(value, options) for value in values.tolist()]
    as_typed = (
        declared or cells.name in options.categorical
    ) and cells.name not in options.label_columns
    own = replace(options, missing=markers.of(cells.name))
    labels = spell(cells.name, texts, own, semicolons=semicolons, as_typed=as_typed)
    gone = (text for text, label in zip(texts, labels, strict=True) if label is None)
    markers.record(cells.name, gone)
    levels = [label for label in labels if label is not None]
    for sentence in doubts(cells.name, levels):
        note(sentence)
    # pandas codes a missing cell as -1, which picks the last entry.
    spelt = np.array([*labels, None], dtype=object)[codes]
    declared = as_typed or cells.name in options.label_columns
    dtype = pd.CategoricalDtype(sorted(set(levels))) if declared else object
    ordered = getattr(cells.dtype, "ordered", False) and cells.name not in options.categorical
    if ordered and keep_order:
        dtype = pd.CategoricalDtype(list(dict.fromkeys(levels)), ordered=True)
    column = pd.Series(spelt, name=cells.name, dtype=dtype)
    if (pair := merged_numbers(texts, labels)) and not is_measurement(column):
        advice = "" if declared else " If they are two, give --categorical."
        note(f"Column {cells.name!r} holds {pair[0]!r} and {pair[1]!r}, read as one level.{advice}")
    return column
