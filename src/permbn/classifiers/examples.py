"""Labelled rows for a classifier: reading them from a file, and holding some out."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.classifiers.folds import positions
from permbn.classifiers.inputs import infer_features
from permbn.data.advice import option
from permbn.data.cells import Cells
from permbn.data.column import Kind
from permbn.data.misfits import repeats
from permbn.errors import InputError
from permbn.reading.columns import resolve_names
from permbn.reading.new_rows import Reading, all_names
from permbn.reading.options import Note, ReadOptions
from permbn.reading.reader import read_tables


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
    labels = pd.Series(np.array([*classes.labels, None])[classes.positions], None, object, target)
    table, labels = labelled_rows(table.drop(columns=target), labels, note)
    if labels.nunique() < 2:
        raise InputError(f"The target {target!r} has one class only; it needs at least two.")
    if lone := [label for label, count in labels.value_counts().items() if count == 1]:
        note(
            f"{len(lone):,} class(es) have a single row, such as {lone[0]!r}. If that is a typing "
            "error, correct it. Such a row is used for training only."
        )
    if not (features := _features(table, note)):
        raise InputError(f"There is no feature to predict {target!r} from.")
    reading = Reading(
        missing=options.missing,
        case=options.case,  # type: ignore[arg-type]
        categorical=declared,
        unnamed_columns=len(all_names(path, options)) if options.header is False else None,
    )
    return Examples(pd.DataFrame(features), labels), reading


def labelled_rows(
    table: pd.DataFrame, labels: pd.Series, note: Note
) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that have a class. The user is told of the others."""
    if (gaps := labels.isna()).all():
        raise InputError(f"The target {labels.name!r} is missing in every row.")
    if gaps.any():
        note(f"Left out {gaps.sum():,} row(s) in which the target {labels.name!r} is missing.")
    return table[~gaps].reset_index(drop=True), labels[~gaps].reset_index(drop=True)


def _features(table: pd.DataFrame, note: Note) -> dict[str, Any]:
    """In order of name, so that the file's order of columns breaks no tie."""
    cells = {name: Cells(name, table[name]) for name in sorted(table)}
    features = {}
    for name, column in infer_features(cells).items():
        if column.gaps == len(table):
            note(f"Left out the column {name!r}: it is empty.")
        elif column.kind is Kind.NUMBERS:
            features[name] = cells[name].numbers
        else:
            codes, ordered = column.codes(cells[name]), column.kind is Kind.ORDERED
            features[name] = pd.Categorical.from_codes(codes, column.levels, ordered)
    return features
