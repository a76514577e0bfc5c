"""Encoding the tables of one analysis, so that a column is of one kind in all of them."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import pandas as pd

from permbn.data.dataset import (
    EVERY_KIND,
    LABELLED,
    Dataset,
    Kind,
    Kinds,
    Measurement,
    Table,
    column_names,
    holds_numbers,
)
from permbn.data.encoding import as_list
from permbn.errors import InputError

#: Labels if every column can be read so, as release 0.1.0 read them, and otherwise every kind.
#: Compare with `is`: it has the same members as `EVERY_KIND`.
LABELS_FIRST: Kinds = tuple(Kind)
#: A column with more distinct words than this among its numbers is taken as labels.
STRAY_WORDS = 3


def takes_both(kinds: Kinds) -> bool:
    """Whether these kinds leave a choice between labels and numbers."""
    return kinds is not None and Kind.LABELS in kinds and Kind.NUMBERS in kinds


def encode_all(
    tables: Sequence[Table], kinds: Sequence[Kinds], only: Collection[str] | None = None
) -> list[Dataset]:
    """Each table, or ``only`` some of its columns, with the kinds that are accepted in it."""
    frames = {
        k: _named_by_text(table)
        for k, table in enumerate(tables)
        if takes_both(kinds[k]) and not isinstance(table, Dataset)
    }
    if frames and kinds[0] is LABELS_FIRST:
        try:
            return [
                Dataset.of(table, LABELLED if k in frames else EVERY_KIND, only)
                for k, table in enumerate(tables)
            ]
        except Measurement:
            for column in _columns(frames.values(), only):
                _refuse_row_id(column)
    for column in _columns(frames.values(), only):
        _refuse_stray_word(column)
    if len(frames) > 1:
        frames = {k: frame.copy(deep=False) for k, frame in frames.items()}  # Not the caller's.
        _agree(list(frames.values()), only)
    return [Dataset.of(frames.get(k, table), kinds[k], only) for k, table in enumerate(tables)]


def _named_by_text(frame: pd.DataFrame) -> pd.DataFrame:
    names = column_names(frame)
    # Renaming takes a tenth as long as a small search.
    return frame if names == as_list(frame.columns) else frame.set_axis(names, axis=1)


def is_row_id(numbers: pd.Series) -> bool:
    """Whether these are distinct whole numbers, in a range where measurements would repeat."""
    filled = numbers.dropna()
    if (n := len(filled)) < 10 or not filled.is_unique or (filled % 1 != 0).any():
        return False
    # Of n draws from m values, none repeat with a chance of about exp(-n^2 / 2m): here, 0.001.
    return bool(float(filled.max()) - float(filled.min()) < max(n, n * n / 14))


def _columns(frames: Iterable[pd.DataFrame], only: Collection[str] | None) -> Iterator[pd.Series]:
    return (frame[name] for frame in frames for name in frame if only is None or name in only)


def _refuse_row_id(column: pd.Series) -> None:
    if column.dtype.kind in "iu" and is_row_id(column):
        raise InputError(
            f"Column {column.name!r} numbers the rows, like an identifier. Drop it or, if it is a "
            "measurement, make it floats."
        )


def _refuse_stray_word(column: pd.Series) -> None:
    """One word would turn a measurement whose values repeat into dozens of labels."""
    if not pd.api.types.is_string_dtype(column.dtype):
        return
    values = pd.Series(column.dropna().astype(str).unique(), dtype=object)
    words = values[pd.to_numeric(values, errors="coerce").isna()].tolist()
    if 0 < len(words) <= STRAY_WORDS and holds_numbers(column[~column.isin(words)], EVERY_KIND):
        raise InputError(
            f"Column {column.name!r} holds {words[0]!r} among its numbers. Correct that cell, "
            "make it missing, or declare the column categorical."
        )


def _agree(frames: Sequence[pd.DataFrame], only: Collection[str] | None) -> None:
    """Declare a column's kind, by its dtype, in the frames that would take it for another."""
    for name in dict.fromkeys(name for frame in frames for name in frame):
        if only is not None and name not in only:
            continue
        holders = [frame for frame in frames if name in frame and frame[name].notna().any()]
        if len(holders) < 2:
            continue
        numeric = _numeric_in_all([frame[name] for frame in holders])
        for frame in holders:
            if holds_numbers(frame[name], EVERY_KIND) != numeric:
                frame[name] = _floats(frame[name]) if numeric else frame[name].astype("category")


def _numeric_in_all(columns: Sequence[pd.Series]) -> bool:
    """Whether to take as numbers a column that several frames have."""
    measured = [column for column in columns if holds_numbers(column, EVERY_KIND)]
    if measured:
        for column in columns:
            _floats(column)  # Raises if another frame has words in this column.
    if any(isinstance(column.dtype, pd.CategoricalDtype) for column in columns):
        return any(column.dtype.kind == "f" for column in measured)
    return holds_numbers(pd.concat(columns), EVERY_KIND)


def _floats(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    if len(words := column[numbers.isna() & column.notna()]):
        raise InputError(
            f"Column {column.name!r} holds numbers in one data set and {words.iloc[0]!r} in "
            "another. Correct that, or give each data set its own test."
        )
    return numbers.astype("Float64")
