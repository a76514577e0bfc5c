"""Checking and encoding what the estimator is given."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target

from permbn.classifiers.columns import as_floats
from permbn.data.bins import Cuts, binned
from permbn.data.dataset import MAX_COLUMNS, column_names
from permbn.data.discretise import unmasked
from permbn.data.encoding import MAX_LEVELS, MISSING, encode_as, label
from permbn.errors import InputError, listed
from permbn.numerics.arrays import Codes


def as_table(X: Any) -> Any:
    """A frame if the columns have names, so that they keep their types; or else a 2-D array."""
    if hasattr(X, "to_pandas"):  # Arrow's and Polars' tables.
        X = X.to_pandas()
    elif isinstance(X, np.ndarray) and X.dtype.names:
        X = pd.DataFrame({name: unmasked(X[name]) for name in X.dtype.names})
    if isinstance(X, pd.DataFrame):
        column_names(X)
        return native(X)
    # NumPy would turn the NaN in a list of text into the level "nan".
    dtype = object if isinstance(X, list | tuple) else None
    try:
        table = check_array(unmasked(X), dtype=dtype, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(str(error)) from None
    if table.shape[1] > MAX_COLUMNS:
        raise InputError(f"The data has {table.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    return native(table)


def native(table: Any) -> Any:
    """The table without what pandas cannot sort or hash: Arrow dictionaries, big-endian data."""
    if not isinstance(table, pd.DataFrame):
        return table if table.dtype.isnative else table.astype(table.dtype.newbyteorder())
    table = table.copy(deep=False)
    for at, dtype in enumerate(table.dtypes):
        if isinstance(dtype, np.dtype) and not dtype.isnative:
            table.isetitem(at, native(table.iloc[:, at].to_numpy()))
        elif _is_dictionary(dtype):
            table.isetitem(at, pd.Categorical(table.iloc[:, at].tolist()))
    return table


def is_categorical(column: Any) -> bool:
    """Whether the column's type declares that it holds labels."""
    dtype = getattr(column, "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) or _is_dictionary(dtype)


def _is_dictionary(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype)


def feature_names(table: Any) -> list[str]:
    """A frame's column names as text, or "x0", "x1", ... for an array."""
    if isinstance(table, pd.DataFrame):
        return column_names(table)
    return [f"x{position}" for position in range(table.shape[1])]


def as_features(X: Any, names: Sequence[str], named: bool) -> Any:
    """A model's features in its order: by name if both sides have names, else by position."""
    table = as_table(X)
    if named and isinstance(table, pd.DataFrame):
        position = {name: at for at, name in enumerate(column_names(table))}
        if absent := [repr(name) for name in names if name not in position]:
            raise InputError(
                f"The data lacks {len(absent)} of the model's features: {listed(absent)}. "
                "To sum a feature out, give it an empty column."
            )
        return table.iloc[:, [position[name] for name in names]]
    if table.shape[1] != len(names):
        raise InputError(
            f"X has {table.shape[1]} features, but BNClassifier is expecting {len(names)} "
            "features as input."
        )
    return table


def apply_codes(
    table: Any, names: Sequence[str], levels: Sequence[Sequence[str]], cuts: Cuts
) -> Codes:
    """The codes under known levels and cut points. Any other label is missing."""
    codes = np.empty(table.shape[::-1], np.int16)
    for at, (name, known, column) in enumerate(zip(names, levels, columns(table), strict=True)):
        if name in cuts:
            codes[at] = binned(as_floats(name, column), cuts[name]).set_categories(known).codes
            continue
        codes[at] = encode_as(name, column, known)
        # Several new levels and no known one suggest that the column is coded differently.
        if (codes[at] == MISSING).all() and len(values := pd.factorize(column)[1]) > 1:
            warnings.warn(
                f"No value of column {name!r} occurred in training (it has {label(values[0])!r}, "
                f"training had {known[0]!r}), so the whole column counts as missing.",
                stacklevel=2,
            )
    return codes


def columns(table: Any) -> Any:
    """A frame's or an array's columns, one after another."""
    return (column for _, column in table.items()) if isinstance(table, pd.DataFrame) else table.T


def warn_of_unseen_rows(X: Any, codes: Codes) -> None:
    """Warn of rows with no known value, whose prior probabilities would pass for an answer."""
    blind = np.flatnonzero((codes == MISSING).all(axis=0))
    # A row whose cells are all missing is taken to be deliberate.
    unseen = blind[~np.asarray(pd.isna(X.take(blind, axis=0))).all(axis=1)] if len(blind) else blind
    if len(unseen):
        warnings.warn(
            f"No value of {len(unseen):,} row(s) occurred in training, first at position "
            f"{unseen[0]}, so they get the classes' prior probabilities.",
            stacklevel=4,
        )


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
    labels: NDArray[Any] = column_or_1d(native(np.asarray(y)), warn=True)
    if len(labels) != rows:
        raise InputError(f"X has {rows:,} rows, but y has {len(labels):,} labels.")
    return labels


def encode_classes(labels: NDArray[Any], declared: bool) -> tuple[NDArray[Any], Codes]:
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


def class_name(y: Any, features: Sequence[str]) -> str:
    """The name of y if it has one, else "class", with underscores until no feature has it."""
    given = getattr(y, "name", None)
    name = "class" if given is None else str(given)
    while name in features:
        name += "_"
    return name
