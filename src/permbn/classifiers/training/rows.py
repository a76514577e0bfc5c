"""Training rows, whose numbers can be cut anew for any part of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.classifiers import inputs
from permbn.classifiers.network import CLASS
from permbn.data.cells import Cells
from permbn.data.discretise import mdl_cut_points
from permbn.data.encoding import MISSING, label
from permbn.data.misfits import repeats
from permbn.data.schema import Column, Declared, Kind, Schema
from permbn.errors import InputError, require_known
from permbn.numerics.arrays import Codes, Floats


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
        labels = inputs.as_labels(y, len(next(iter(features.values())).array))
        typed = isinstance(y, pd.Series | pd.Index | pd.Categorical) and Cells("y", y).categorical
        classes, class_codes = inputs.encode_classes(labels, typed)
        target = "class" if getattr(y, "name", None) is None else str(y.name)
        while target in features:
            target += "_"
        columns = [Column(target, Kind.LABELS, tuple(map(label, classes)))]
        codes, numbers = np.full((1 + len(features), len(labels)), MISSING, np.int16), {}
        codes[CLASS] = class_codes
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
        return inputs.infer_features(features, kinds)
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
    return inputs.infer_features(features, declared)


def _occurring(column: Column, cells: Cells) -> Column:
    """A level that is only declared is left out, so that at prediction it is summed out."""
    if column.cuts is not None or not (cells.categorical or column.kind is Kind.ORDERED):
        return column
    counts = np.bincount(column.codes(cells) - MISSING, minlength=len(column.levels) + 1)[1:]
    return replace(column, levels=tuple(column.levels[code] for code in np.flatnonzero(counts)))
