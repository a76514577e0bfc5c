"""Training rows, whose numbers can be cut anew for any part of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from permbn.classifiers import inputs
from permbn.classifiers.columns import as_floats, holds_numbers, numeric_columns
from permbn.classifiers.network import CLASS
from permbn.data.bins import Cuts, binned
from permbn.data.discretise import mdl_cut_points
from permbn.data.encoding import MISSING, encode, label
from permbn.errors import InputError
from permbn.numerics.arrays import Codes, Floats


@dataclass(frozen=True, eq=False)
class Rows:
    """The class and the features. A node in ``numbers`` has no levels until the rows are `cut`."""

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    codes: Codes
    classes: NDArray[Any]
    numbers: Mapping[int, Floats]
    cuts: Cuts = field(default_factory=dict)

    @classmethod
    def of(cls, table: Any, y: Any, numeric: Any) -> Self:
        """Encode a frame or an array from `inputs.as_table`, and its classes."""
        labels = inputs.as_labels(y, len(table))
        classes, class_codes = inputs.encode_classes(labels, inputs.is_categorical(y))
        columns = dict(zip(inputs.feature_names(table), inputs.columns(table), strict=True))
        to_cut = set(numeric_columns(columns, numeric))
        codes = np.full((1 + len(columns), len(table)), MISSING, np.int16)
        codes[CLASS], levels, numbers = class_codes, [tuple(map(label, classes))], {}
        for node, (name, column) in enumerate(columns.items(), start=1):
            own: tuple[str, ...] = ()
            if name in to_cut:
                numbers[node] = as_floats(name, column)
                empty = bool(np.isnan(numbers[node]).all())
            else:
                how = "listing it in numeric" if holds_numbers(column) else "making it numbers"
                codes[node], own = encode(name, column, by_value=True, binning=f" by {how}")
                empty = not own
            if empty:
                raise InputError(f"Column {name!r} has no values. Drop it.")
            levels.append(own)
        names = (inputs.class_name(y, list(columns)), *columns)
        return cls(names, tuple(levels), codes, classes, numbers)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.levels))

    def cut(self, taught_by: NDArray[np.bool_] | slice = slice(None)) -> Self:
        """All the rows, with their numbers in bins whose cut points are learned from some."""
        codes, levels, cuts = self.codes.copy(), list(self.levels), {}
        classes = self.codes[CLASS, taught_by]
        for node, values in self.numbers.items():
            points = cuts[self.names[node]] = mdl_cut_points(values[taught_by], classes).tolist()
            bins = binned(values, points)
            codes[node], levels[node] = bins.codes, tuple(bins.categories)
        return replace(self, codes=codes, levels=tuple(levels), cuts=cuts)
