"""Reading a file of new rows, so that its cells mean what they meant in training."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from permbn.data.advice import option
from permbn.data.cells import Cells, number
from permbn.data.encoding import label, truth_aliases
from permbn.data.schema import Schema
from permbn.data.unseen import warn_of_unseen
from permbn.errors import InputError, listed
from permbn.reading.columns import chosen_names, spelt_as
from permbn.reading.options import Note, ReadOptions
from permbn.reading.reader import read_names, read_tables
from permbn.writing.text import spreadsheet


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a later file must share with the training rows for its cells to mean the same.

    Attributes:
        missing: the cells that meant "missing".
        case: whether labels that differ in letter case were kept apart or merged.
        categorical: the columns whose levels were kept as typed.
        unnamed_columns: the width of the training file if it had no header.
    """

    missing: tuple[str, ...] = ReadOptions.missing
    case: Literal["keep", "merge"] | None = None
    categorical: tuple[str, ...] = ()
    unnamed_columns: int | None = None

    @classmethod
    def keeping(cls, schema: Schema) -> "Reading":
        """The reading that spares these columns' labels: NA stays a label, and 1.10 is not 1.1."""
        labels = {level for column in schema.columns for level in column.levels}
        respelt = {text for text in labels if label(number(text)) not in (text, "nan")}
        return cls(
            missing=tuple(marker for marker in cls.missing if marker not in labels),
            categorical=tuple(name for name in schema if respelt & set(schema[name].levels)),
        )


def read_new_rows(
    path: Path,
    options: ReadOptions,
    schema: Schema,
    trained: Reading | None,
    note: Note,
    target: str = "",
) -> pd.DataFrame:
    """The schema's columns by line of the file, under their names and spellings in training.

    The file's other columns are not looked at. An absent column is empty, and so is a cell whose
    value is no level. The user is told of both, but for the ``target``, whose values all stay.
    Without ``trained``, the file is read as `Reading.keeping` says.
    """
    table = read_known_columns(path, options, schema, trained, note, target)[0]
    known = {
        name: table[name].astype("category").cat.set_categories(schema[name].levels)
        for name in table
        if name != target and schema[name].levels and schema[name].cuts is None
    }
    cells = [Cells(name, table[name]) for name in known]
    warn_of_unseen(cells, [column.array.codes for column in known.values()])
    return pd.DataFrame(dict(table) | known).reindex(columns=list(schema))


def read_known_columns(
    path: Path,
    options: ReadOptions,
    schema: Schema,
    trained: Reading | None,
    note: Note,
    target: str = "",
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The schema's columns that the file has, with all their values, and each one's name there."""
    trained = trained or Reading.keeping(schema)
    path, options = path.expanduser(), _as_trained(options, trained)
    meaning = _meanings(all_names(path, options), options, schema, target, trained, note)
    levels = {name: own.levels for name, own in schema.items() if own.levels and own.cuts is None}
    typed = tuple(name for name, known in meaning.items() if known in trained.categorical)
    labels = tuple(name for name, known in meaning.items() if known in levels and name not in typed)
    # A column's own markers follow it to its name in this file.
    renamed = {
        entry: name + entry.removeprefix(known)
        for name, known in meaning.items()
        for entry in trained.missing
        if entry.startswith(f"{known}=")
    }
    options = replace(
        options,
        columns=tuple(meaning),
        categorical=typed,
        label_columns=labels,
        by_line=True,
        na_settled=True,
        missing=tuple(renamed.get(entry, entry) for entry in options.missing),
        optional_missing=(*options.optional_missing, *trained.missing, *renamed.values()),
    )
    table = read_tables([path], options, note)[0].rename(columns=meaning)
    labelled = [name for name in table if name in levels]
    for name in labelled:
        as_typed = name in trained.categorical or options.case == "keep"
        # A spreadsheet saves true as TRUE, so that is no question of letter case.
        spelling = {} if as_typed else truth_aliases(levels[name])
        # Our own CSV files spell the level +ve as '+ve.
        guarded = {spreadsheet(own): own for own in levels[name]}
        spelling |= {text: own for text, own in guarded.items() if text not in levels[name]}
        found = set(table[name].cat.categories) - set(spelling)
        spelling |= spelt_as(found, levels[name], options, f"In {name!r}, training")
        table[name] = table[name].astype(object).map(spelling)
    return table, meaning


def all_names(path: Path, options: ReadOptions) -> list[str]:
    """A column of counts is included, because it shifts the positions of the others."""
    return read_names(path, replace(options, counts=None))


def _as_trained(options: ReadOptions, trained: Reading) -> ReadOptions:
    """The training file's options, with this command's own changes to the defaults on top."""
    if (trained.case, options.case) == ("keep", "merge"):
        raise InputError(
            "The model was fitted with --case keep, and tells labels apart by letter case. Leave "
            "out --case merge, or fit the model again with it."
        )
    defaults, given = set(ReadOptions.missing), set(options.missing)
    missing = (set(trained.missing) | (given - defaults)) - (defaults - given)
    return replace(options, missing=tuple(sorted(missing)), case=options.case or trained.case)


def _meanings(
    names: list[str],
    options: ReadOptions,
    columns: Collection[str],
    target: str,
    trained: Reading,
    note: Note,
) -> dict[str, str]:
    """For each column to read, its name in training."""
    if options.header is False and trained.unnamed_columns is not None:
        meaning = _by_position(names, trained.unnamed_columns, target, note)
    else:
        meaning = spelt_as(names, columns, options, "Training")
    chosen = chosen_names(names, options)
    meaning = {name: meaning[name] for name in names if name in chosen and meaning[name] in columns}
    features = [name for name in columns if name != target]
    absent = [name for name in features if name not in meaning.values()]
    if absent == features:
        hint = (
            f" Give {option('header', False)}, as in training." if trained.unnamed_columns else ""
        )
        raise InputError(
            f"The file has none of the model's features ({_some(features)}); its columns are "
            f"{_some(names)}.{hint}"
        )
    if absent:
        unused = [name for name in names if name in chosen and name not in meaning]
        note(
            f"{len(absent):,} of the model's {len(features):,} features are absent, and count as "
            f"missing: {_some(absent)}." + (f" Not used: {_some(unused)}." if unused else "")
        )
    return meaning


def _by_position(names: list[str], width: int, target: str, note: Note) -> dict[str, str]:
    """Without headers, only the width says whether the file has the column of classes."""
    if len(names) == width:
        return {name: name for name in names}
    if len(names) != width - 1 or not re.fullmatch(r"V\d+", target):
        raise InputError(
            f"The file has {len(names)} columns and no header. It needs the {width} columns of "
            f"the training file, or all of them but the target {target}."
        )
    note(f"The file has one column less than the training file: took it to lack {target}.")
    features = (f"V{number}" for number in range(1, width + 1) if f"V{number}" != target)
    return dict(zip(names, features, strict=False))


def _some(texts: Sequence[str]) -> str:
    return listed(map(repr, texts), 5)
