"""Rows on their way to a classifier: reading them, and holding some out.

A file of new rows is read so that its cells mean what they meant in training.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.classifiers.folds import positions
from permbn.classifiers.model_file import Reading
from permbn.data.advice import option
from permbn.data.cells import Cells
from permbn.data.column import Kind
from permbn.data.encoding import truth_aliases
from permbn.data.misfits import repeats
from permbn.data.schema import infer_schema
from permbn.errors import InputError, listed
from permbn.reading.columns import chosen_names, resolve_names
from permbn.reading.options import Note, ReadOptions
from permbn.reading.reader import read_names, read_tables

#: The levels of each column, or ``None`` for a column of numbers.
Columns = Mapping[str, Sequence[str] | None]


@dataclass(frozen=True, eq=False)
class Examples:
    """Features with their class labels. A feature is a Categorical, or numbers still to be cut."""

    features: pd.DataFrame
    labels: pd.Series

    def __len__(self) -> int:
        return len(self.labels)

    def split(self, held_out: NDArray[np.bool_]) -> tuple["Examples", "Examples"]:
        """The other rows, and the rows held out."""
        kept, held = (
            Examples(self.features[rows], self.labels[rows]) for rows in (~held_out, held_out)
        )
        return kept, held

    def positions(self, seed: int) -> NDArray[np.float64]:
        """A random place in [0, 1) for each row, of which any range is a stratified sample."""
        return positions(self.labels, np.random.default_rng(seed))

    @property
    def numeric(self) -> list[str]:
        """The features that hold numbers."""
        return [name for name, dtype in self.features.dtypes.items() if dtype != "category"]

    def levels(self) -> dict[str, list[str] | None]:
        """Each feature's labels, or ``None`` where it holds numbers."""
        return {
            name: list(column.cat.categories) if column.dtype == "category" else None
            for name, column in self.features.items()
        }

    def without_empty_features(self) -> "Examples":
        """A sparse column may have no value at all in a part of the rows."""
        return Examples(self.features.dropna(axis=1, how="all"), self.labels)


def read_examples(
    path: Path, options: ReadOptions, target: str, note: Note
) -> tuple[Examples, Reading]:
    """The rows of a file that have a class in the column ``target``, and how they were read."""
    if options.columns:
        options = replace(options, columns=(*options.columns, target))
    table = read_tables([path], options, note)[0]
    target, *others = resolve_names([target], list(table))
    if others:
        raise InputError("The target must be one column.")
    if not ((classes := Cells(target, table[target])).categorical or repeats(classes)):
        raise InputError(
            f"The target {target!r} has {table[target].nunique():,} different values, like a "
            "measurement or an identifier. Choose a column of classes, or give "
            f"{option('categorical', target)}."
        )
    declared = tuple(sorted(table.select_dtypes("category")))
    table = labelled_rows(table.assign(**{target: _text(classes)}), target, note)
    if table[target].nunique() < 2:
        raise InputError(f"The target {target!r} has one class only; it needs at least two.")
    if lone := [label for label, count in table[target].value_counts().items() if count == 1]:
        note(
            f"{len(lone):,} class(es) have a single row, such as {lone[0]!r}. If that is a typing "
            "error, correct it. Such a row is used for training only."
        )
    features = _features(table.drop(columns=target), note)
    if not features:
        raise InputError(f"There is no feature to predict {target!r} from.")
    reading = Reading(
        missing=options.missing,
        case=options.case,
        categorical=declared,
        unnamed_columns=len(_all_names(path, options)) if options.header is False else None,
    )
    return Examples(pd.DataFrame(features), table[target].astype(object)), reading


def _all_names(path: Path, options: ReadOptions) -> list[str]:
    """A column of counts is included, because it shifts the positions of the others."""
    return read_names(path, replace(options, counts=None))


def labelled_rows(table: pd.DataFrame, target: str, note: Note) -> pd.DataFrame:
    """The rows that have a class. The user is told of the others."""
    unlabelled = table[target].isna()
    if unlabelled.all():
        raise InputError(f"The target {target!r} is missing in every row.")
    if unlabelled.any():
        note(f"Left out {unlabelled.sum():,} row(s) in which the target {target!r} is missing.")
    return table[~unlabelled].reset_index(drop=True)


def _features(table: pd.DataFrame, note: Note) -> dict[str, Any]:
    """In order of name, so that the file's order of columns breaks no tie."""
    cells = {name: Cells(name, table[name]) for name in sorted(table)}
    features = {}
    for name, column in infer_schema([cells]).items():
        if column.gaps == len(table):
            note(f"Left out the column {name!r}: it is empty.")
        elif column.kind is Kind.NUMBERS:
            features[name] = cells[name].numbers
        else:
            codes, ordered = column.codes(cells[name]), column.kind is Kind.ORDERED
            features[name] = pd.Categorical.from_codes(codes, column.levels, ordered)
    return features


def _text(cells: Cells) -> pd.Series:
    return pd.Series(np.array([*cells.labels, None], object)[cells.positions], dtype=object)


def read_new_rows(
    path: Path, options: ReadOptions, columns: Columns, target: str, trained: Reading, note: Note
) -> pd.DataFrame:
    """Those of ``columns`` that the file has, under their names and spellings in training.

    The file's other columns are not looked at. The user is told what is absent or unseen.
    """
    options = _as_trained(options, trained)
    names = _all_names(path, options)
    meaning = _meanings(names, options, columns, target, trained, note)
    typed = tuple(name for name, known in meaning.items() if known in trained.categorical)
    labels = tuple(name for name, known in meaning.items() if columns[known] and name not in typed)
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
        drop=(),
        categorical=typed,
        label_columns=labels,
        missing=tuple(renamed.get(entry, entry) for entry in options.missing),
        optional_missing=(*options.optional_missing, *trained.missing, *renamed.values()),
    )
    table = read_tables([path], options, note)[0].rename(columns=meaning)
    for name in table:
        if (levels := columns[name]) is None:
            table[name] = Cells(name, table[name]).numbers
        else:
            found = table[name].cat.categories
            as_typed = name in trained.categorical or options.case == "keep"
            # A spreadsheet saves true as TRUE, so that is no question of letter case.
            spelling = {} if as_typed else truth_aliases(levels)
            spelling |= _spellings(set(found) - set(spelling), levels, options, f"In {name!r},")
            table[name] = table[name].astype(object).map(spelling).astype("category")
            _note_unseen(table[name], levels, name == target, note)
    return table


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
    columns: Columns,
    target: str,
    trained: Reading,
    note: Note,
) -> dict[str, str]:
    """For each column to read, its name in training."""
    if options.header is False and trained.unnamed_columns is not None:
        meaning = _by_position(names, trained.unnamed_columns, target, note)
    else:
        meaning = _spellings(names, columns, options, "The column")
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


def _spellings(
    found: Collection[str], known: Collection[str], options: ReadOptions, subject: str
) -> dict[str, str]:
    """Each text as training spelt it, where the two differ in letter case at most."""
    spelling = {text: text for text in found}
    twins = {text.lower(): text for text in known if text not in spelling}
    for text in sorted(set(found) - set(known)):
        if options.case == "keep" or text.lower() not in twins:
            continue
        spelling[text] = twins.pop(text.lower())
        if options.case is None:
            raise InputError(
                f"{subject} {text!r} was {spelling[text]!r} in training. Give "
                f"{option('case', 'merge')} if they are the same, or {option('case', 'keep')} if "
                "they are not."
            )
    return spelling


def _note_unseen(column: pd.Series, levels: Sequence[str], is_target: bool, note: Note) -> None:
    unseen = column[column.notna() & ~column.isin(levels)]
    if len(unseen):
        note(
            f"{len(unseen):,} cell(s) of {column.name!r} hold a value that training never saw, and "
            f"count as {'mistakes' if is_target else 'missing'}: {_some(sorted(set(unseen)))}."
        )


def _some(texts: Sequence[str]) -> str:
    return listed(map(repr, texts), 5)
