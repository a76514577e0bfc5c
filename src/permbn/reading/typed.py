"""Formats that store their columns' names and types: Parquet, Stata and SPSS."""

import struct
from pathlib import Path

import pandas as pd

from permbn.data.dataset import MAX_COLUMNS, MAX_ROWS
from permbn.errors import InputError
from permbn.reading.cells import check_limit


def parquet_frame(path: Path) -> pd.DataFrame:
    """The columns, with their own types. pandas' index is among them if it has a name."""
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            _check_shape(file.metadata.num_rows, file.metadata.num_columns)
            if nested := [each for each in file.schema_arrow if pyarrow.types.is_nested(each.type)]:
                raise InputError(f"Column {nested[0].name!r} holds {nested[0].type}, not labels.")
            frame = file.read().to_pandas(integer_object_nulls=True)
    except pyarrow.ArrowException as error:
        raise InputError(f"This is not a readable Parquet file ({error}).") from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named) if named else frame


def stata_frame(path: Path) -> pd.DataFrame:
    """The columns, with value labels in place of their codes."""
    try:
        frame = pd.read_stata(path)
    except (ValueError, KeyError, struct.error) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"This is not a readable Stata file ({cause}).") from None
    return _untyped(frame)


def spss_frame(path: Path) -> pd.DataFrame:
    """The columns, with value labels in place of their codes. User-missing values are missing."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            "Reading SPSS files needs the extra permbn[spss]: pip install pyreadstat."
        ) from None
    try:
        frame, _ = pyreadstat.read_sav(str(path), apply_value_formats=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"This is not a readable SPSS file ({error}).") from None
    return _untyped(frame)


def _untyped(frame: pd.DataFrame) -> pd.DataFrame:
    """These programs store codes as floats and label a few values of a measurement.

    So the values decide a column's kind, as in a text file.
    """
    _check_shape(*frame.shape)
    return frame.astype(object)


def _check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
