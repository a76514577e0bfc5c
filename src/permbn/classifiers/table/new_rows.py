"""Reading a file of new rows so that its cells mean what they meant in training."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from permbn.classifiers.table.examples import Reading
from permbn.data.columns import as_numbers
from permbn.data.encoding import truth_aliases
from permbn.errors import InputError
from permbn.reading.options import Note, ReadOptions
from permbn.reading.reader import read_names, read_table, resolve_names

#: The levels of each column, or ``None`` for a column of numbers.
Columns = Mapping[str, Sequence[str] | None]
_LISTED = 5


def read_new_rows(
    path: Path, options: ReadOptions, columns: Columns, target: str, trained: Reading, note: Note
) -> pd.DataFrame:
    """Those of ``columns`` that the file has, under their names and spellings in training.

    The file's other columns are not looked at. The user is told what is absent or unseen.
    """
    options = _as_trained(options, trained)
    names = read_names(path, options)
    meaning = _meanings(names, options, columns, target, trained, note)
    typed = tuple(name for name, known in meaning.items() if known in trained.categorical)
    labels = tuple(name for name, known in meaning.items() if columns[known] and name not in typed)
    options = replace(
        options, columns=tuple(meaning), drop=(), categorical=typed, label_columns=labels
    )
    table = read_table(path, options, note).rename(columns=meaning)
    for name in table:
        if (levels := columns[name]) is None:
            table[name] = as_numbers(table[name])
        else:
            found = table[name].cat.categories
            spelling = _spellings(found, levels, options, f"In {name!r},")
            if name not in trained.categorical and options.case != "keep":
                spelling |= truth_aliases(levels)
            table[name] = table[name].astype(object).map(spelling).astype("category")
            _note_unseen(table[name], levels, name == target, note)
    return table


def _as_trained(options: ReadOptions, trained: Reading) -> ReadOptions:
    """The training file's options, with this command's own changes to the defaults on top."""
    if (trained.case, options.case) == ("keep", "merge"):
        raise InputError("The model was fitted with --case keep, so --case merge would misread.")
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
    chosen = set(resolve_names(options.columns, names) or names)
    chosen -= set(resolve_names(options.drop, names))
    meaning = {name: meaning[name] for name in names if name in chosen and meaning[name] in columns}
    features = [name for name in columns if name != target]
    absent = [name for name in features if name not in meaning.values()]
    if absent == features:
        hint = " Give --no-header, as in training." if trained.unnamed_columns else ""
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
                f"{subject} {text!r} was {spelling[text]!r} in training. Give --case merge if "
                "they are the same, or --case keep if they are not."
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
    return ", ".join(map(repr, texts[:_LISTED])) + (", ..." if len(texts) > _LISTED else "")
