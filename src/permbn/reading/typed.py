"""Formats that store their columns' names and types: Parquet, Stata and SPSS."""

import re
import struct
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from permbn.data.advice import option
from permbn.data.dataset import MAX_COLUMNS, MAX_ROWS
from permbn.data.rule import MOST_CODES
from permbn.errors import InputError
from permbn.reading.cells import as_text, check_limit, tidy
from permbn.reading.columns import expand_names
from permbn.reading.options import Note, ReadOptions


def parquet_frame(path: Path, options: ReadOptions, note: Note) -> pd.DataFrame:
    """The columns, with their own types. pandas' index is among them if it has a name."""
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            _check_shape(file.metadata.num_rows, file.metadata.num_columns)
            if nested := [each for each in file.schema_arrow if pyarrow.types.is_nested(each.type)]:
                raise InputError(f"Column {nested[0].name!r} holds {nested[0].type}, not labels.")
            table = file.read()
        for name, column in zip(table.column_names, table.columns, strict=True):
            if pyarrow.types.is_date(column.type) or pyarrow.types.is_timestamp(column.type):
                _check_dates(name, column)
        frame = table.to_pandas(integer_object_nulls=True)
    except pyarrow.ArrowException as error:
        raise InputError(f"This is not a readable Parquet file ({error}).") from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        is_copy = name in frame and values.equals(pd.Index(frame[name]))
        if not (name in named or is_copy or (name is None and values.dtype.kind in "iu")):
            note("Left out pandas' index. If it is a variable, give it a name that no column has.")
    return frame.reset_index(named) if named else frame


def _check_dates(name: str, column: Any) -> None:
    import pyarrow.compute

    try:
        pyarrow.compute.min_max(column).as_py()
    except OverflowError:
        raise InputError(
            f"Column {name!r} holds a date outside the years 1 to 9999, such as infinity. Save "
            "the table with a gap in its place."
        ) from None


def stata_frame(path: Path, options: ReadOptions, note: Note) -> pd.DataFrame:
    """The columns, with value labels in place of their codes."""
    try:
        # pandas' own labelling refuses a file in which two codes share a label.
        with pd.read_stata(path, iterator=True, convert_categoricals=False) as reader:
            # It has no public name for the header's number of rows, nor for each column's labels.
            names = reader.variable_labels()
            _check_shape(reader._nobs, len(names))
            frame, sets = reader.read(), reader.value_labels()
            labels = {
                name: sets.get(key, {}) for name, key in zip(names, reader._lbllist, strict=True)
            }
    except InputError:
        raise
    except (ValueError, KeyError, struct.error) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"This is not a readable Stata file ({cause}).") from None
    return _labelled(frame, labels, options, note)


def spss_frame(path: Path, options: ReadOptions, note: Note) -> pd.DataFrame:
    """The columns, with value labels in place of their codes. User-missing values are missing."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            "Reading SPSS files needs the extra permbn[spss]: pip install pyreadstat."
        ) from None
    try:
        _, header = pyreadstat.read_sav(str(path), metadataonly=True)
        # The format lets a header leave out the number of rows.
        _check_shape(header.number_rows or 0, header.number_columns)
        read = partial(pyreadstat.read_sav, str(path), row_limit=MAX_ROWS + 1)
        frame, formats = read()[0], header.original_variable_types
        # As times of day, 1 and 25 hours would be one value. So they stay in seconds.
        if spans := [name for name in frame if re.match("[DM]?TIME", formats.get(name) or "")]:
            frame[spans] = read(usecols=spans, disable_datetime_conversion=True)[0][spans]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"This is not a readable SPSS file ({error}).") from None
    _check_shape(*frame.shape)
    return _labelled(frame, header.variable_value_labels, options, note)


def _labelled(
    frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]], options: ReadOptions, note: Note
) -> pd.DataFrame:
    """The frame with its value labels, such that two codes are always two levels.

    These programs store codes as floats and label a few values of a measurement. So the dtypes are
    dropped, and the values decide a column's kind, as in a text file. One that is declared to hold
    numbers keeps its codes.
    """
    frame, plain = frame.astype(object), ReadOptions()
    coded = expand_names([*options.numeric, *options.ordered], [*frame])
    for name in filter(labels.get, frame.columns):
        codes = {code: as_text(code, plain) for code in frame[name].dropna().unique()}
        texts = {code: tidy(labels[name].get(code, "")) or own for code, own in codes.items()}
        markers = {entry.removeprefix(f"{name}=") for entry in options.missing}
        words = [code for code, text in texts.items() if text not in (codes[code], *markers)]
        if name in coded:
            texts |= {code: codes[code] for code in words}
        elif words and sum(texts[code] == codes[code] for code in codes) > MOST_CODES:
            note(
                f"In column {name!r}, {codes[words[0]]} has the label {texts[words[0]]!r}. To read "
                f"such values as their numbers, give {option('numeric', [name])}."
            )
        uses = Counter(texts.values())
        texts |= {code: f"{text} ({codes[code]})" for code, text in texts.items() if uses[text] > 1}
        # A code with no label stays a number, as its text depends on --decimal.
        values = {code: code if text == codes[code] else text for code, text in texts.items()}
        frame[name] = frame[name].map(values).astype(object)
    return frame


def _check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
