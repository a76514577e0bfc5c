"""What the estimator is given, in any container, as codes: the training `Rows`, and new ones."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target

from permbn.classifiers.network import CLASS
from permbn.data.cells import MAX_COLUMNS, Cells, cells_of
from permbn.data.discretise import mdl_cut_points, unmasked
from permbn.data.encoding import MAX_LEVELS, MISSING, label
from permbn.data.misfits import Misfit, repeats
from permbn.data.schema import Column, Declared, Kind, Schema, infer_schema, require_declared
from permbn.data.unseen import warn_of_unseen
from permbn.errors import InputError, listed, require_known
from permbn.numerics.arrays import Codes, Floats
from permbn.reading.new_rows import Reading, read_new_rows
from permbn.reading.options import ReadOptions
from permbn.reading.reader import as_frame


def as_table(X: Any) -> Any:
    """A frame if the columns have names, so that they keep their types; or else a 2-D array."""
    if isinstance(X, str | PathLike | pd.DataFrame):
        return as_frame(X)
    if hasattr(X, "to_pandas"):  # Arrow's and Polars' tables.
        return X.to_pandas()
    if isinstance(X, np.ndarray) and X.dtype.names:
        return pd.DataFrame({name: unmasked(X[name]) for name in X.dtype.names})
    # NumPy would turn the NaN in a list of text into the level "nan".
    dtype = object if isinstance(X, list | tuple) else None
    try:
        table = check_array(unmasked(X), dtype=dtype, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(str(error)) from None
    if table.shape[1] > MAX_COLUMNS:
        raise InputError(f"The data has {table.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    return table


def columns(table: Any) -> Mapping[str, Cells]:
    """A table's columns by name. Those of an array are "x0", "x1", ..."""
    if isinstance(table, pd.DataFrame):
        return cells_of(table)
    return {f"x{at}": Cells(f"x{at}", column) for at, column in enumerate(table.T)}


def infer_features(features: Mapping[str, Cells], kinds: Declared = None) -> Schema:
    """The usual rule, but that values which repeat are labels, even if they look like dates."""
    require_declared(kinds, [features])
    try:
        return infer_schema([features], kinds)
    except Misfit as error:
        labels = {name: Kind.LABELS for name in error.found if repeats(features[name])}
    return infer_schema([features], {**labels, **(kinds or {})})


def encode(schema: Schema, X: Any, named: bool = False, reading: Reading | None = None) -> Codes:
    """New rows under a classifier's schema, with the class and every unknown label missing.

    Columns are matched by name if both sides have names, and else by position.
    """
    if isinstance(X, str | PathLike):
        target = schema.columns[CLASS].name
        X = read_new_rows(Path(X), ReadOptions(), schema, reading, warnings.warn, target).iloc[
            :, 1:
        ]
    given, features = columns(table := as_table(X)), schema.columns[1:]
    if named and isinstance(table, pd.DataFrame):
        if absent := [repr(own.name) for own in features if own.name not in given]:
            raise InputError(
                f"The data lacks {len(absent)} of the model's features: {listed(absent)}. "
                "To sum a feature out, give it an empty column."
            )
        given = {own.name: given[own.name] for own in features}
    if len(given) != len(features):
        raise InputError(
            f"X has {len(given)} features, but BNClassifier is expecting {len(features)} "
            "features as input."
        )
    codes = np.empty((len(schema), len(table)), np.int16)
    codes[CLASS] = MISSING
    for node, (column, cells) in enumerate(zip(features, given.values(), strict=True), start=1):
        # In a column that was cut, a word that names no bin is a slip: its numbers say so.
        slip = column.cuts is not None and not cells.numeric and set(cells.words) - {*column.levels}
        codes[node] = column.codes(cells.numbers if slip else cells)
    warn_of_unseen(given.values(), codes[1:])
    return codes


def as_labels(y: Any, rows: int) -> NDArray[Any]:
    """One class label for each row."""
    if y is None:
        raise InputError("BNClassifier requires y to be passed, but the target y is None.")
    gaps = np.flatnonzero(pd.isna(np.asarray(unmasked(y), object)))
    if len(gaps):
        raise InputError(
            f"The class is missing (NaN) in {len(gaps):,} of the rows, first at position "
            f"{gaps[0]}. Label those rows or leave them out."
        )
    # scikit-learn would turn pandas' nullable integers and booleans into floats.
    labels: NDArray[Any] = column_or_1d(np.asarray(y), warn=True)
    if len(labels) != rows:
        raise InputError(f"X has {rows:,} rows, but y has {len(labels):,} labels.")
    return labels


def _classes(labels: NDArray[Any], declared: bool) -> tuple[NDArray[Any], Codes]:
    """The sorted classes, and each row's position among them."""
    if labels.dtype == object and len(set(map(type, labels))) > 1:
        labels = np.array([label(value) for value in labels], object)
    kind = "multiclass" if declared else type_of_target(labels, input_name="y")
    if kind not in ("binary", "multiclass"):
        raise InputError(f"Unknown label type: {kind}. y must hold classes, as text or integers.")
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) == 1:
        raise InputError(f"y has only one class, {label(classes[0])!r}; a classifier needs two.")
    if len(classes) > MAX_LEVELS:
        raise InputError(f"y has {len(classes):,} classes; the limit is {MAX_LEVELS:,}.")
    return classes, codes.astype(np.int16)


@dataclass(frozen=True, eq=False)
class Rows:
    """The class and the features. A node in ``numbers`` has no levels until the rows are `cut`."""

    schema: Schema
    codes: Codes
    classes: NDArray[Any]
    numbers: Mapping[int, Floats]

    @classmethod
    def of(cls, features: Mapping[str, Cells], y: Any, numeric: Any, kinds: Declared) -> Self:
        """Encode the features and their classes, by the estimator's ``numeric`` and ``kinds``."""
        labels = as_labels(y, len(next(iter(features.values())).array))
        codes, numbers = np.full((1 + len(features), len(labels)), MISSING, np.int16), {}
        typed = isinstance(y, pd.Series | pd.Index | pd.Categorical) and Cells("y", y).categorical
        classes, codes[CLASS] = _classes(labels, typed)
        target = "class" if getattr(y, "name", None) is None else str(y.name)
        while target in features:
            target += "_"
        columns = [Column(target, Kind.LABELS, tuple(map(label, classes)))]
        for node, (name, column) in enumerate(_schema(features, numeric, kinds).items(), start=1):
            if (cells := features[name]).gaps == len(labels):
                raise InputError(f"Column {name!r} has no values. Drop it.")
            if column.kind is Kind.NUMBERS:
                numbers[node] = cells.numbers
            else:
                column = _occurring(column, cells)
                codes[node] = column.codes(cells)
            columns.append(column)
        return cls(Schema(tuple(columns)), codes, classes, numbers)

    def cut(self, taught_by: NDArray[np.bool_] | slice = slice(None)) -> Self:
        """All the rows, with their numbers in bins whose cut points are learned from some."""
        codes, columns = self.codes.copy(), list(self.schema.columns)
        classes = self.codes[CLASS, taught_by]
        for node, values in self.numbers.items():
            columns[node] = columns[node].cut(mdl_cut_points(values[taught_by], classes).tolist())
            codes[node] = columns[node].codes(values)
        return replace(self, schema=Schema(tuple(columns)), codes=codes)


def _schema(features: Mapping[str, Cells], numeric: Any, kinds: Declared) -> Schema:
    if isinstance(numeric, str) and numeric == "auto":
        return infer_features(features, kinds)
    if isinstance(numeric, str) or not isinstance(numeric, Iterable):
        raise InputError(f"numeric must be 'auto' or a list of columns' names, not {numeric!r}.")
    require_known("numeric column", cut := [*map(str, numeric)], features)
    declared = {**dict.fromkeys(cut, Kind.NUMBERS), **(kinds or {})}
    for name, cells in features.items():
        if name not in declared and not cells.categorical and not cells.words:
            if not repeats(cells):
                raise InputError(
                    f"Column {name!r} holds numbers that seldom repeat. List it in numeric, drop "
                    f"it, or keep its values as levels with kinds={{{name!r}: 'labels'}}."
                )
            declared[name] = Kind.LABELS
    return infer_features(features, declared)


def _occurring(column: Column, cells: Cells) -> Column:
    """A level that is only declared is left out, so that at prediction it is summed out."""
    if column.cuts is not None or not (cells.categorical or column.kind is Kind.ORDERED):
        return column
    counts = np.bincount(column.codes(cells) - MISSING, minlength=len(column.levels) + 1)[1:]
    return replace(column, levels=tuple(column.levels[code] for code in np.flatnonzero(counts)))
