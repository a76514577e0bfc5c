"""The combinations of some labels' levels that occur. There may be far too many to list all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Positions


@dataclass(frozen=True, eq=False)
class Strata:
    """``codes[label, stratum]``, in the order of their keys."""

    codes: Codes

    @classmethod
    def of(cls, labels: Sequence[NDArray[Any]], rows: int) -> tuple["Strata", Positions]:
        """The strata of these rows, and each row's."""
        places = number_strata(labels, rows)
        codes = np.empty((len(labels), places.max() + 1), np.int16)
        for own, values in zip(codes, labels, strict=True):
            own[places] = values
        order = _keys([*codes], codes.shape[1]).argsort()
        return cls(codes[:, order]), order.argsort()[places]

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    def find(self, labels: Sequence[NDArray[Any]], rows: int) -> Positions:
        """Each row's stratum, or the number of strata if it is none of them."""
        known, keys = _keys([*self.codes], len(self)), _keys(labels, rows)
        places = known.searchsorted(keys).clip(max=len(self) - 1)
        return np.where(known[places] == keys, places, len(self))


def number_strata(labels: Iterable[NDArray[Any]], rows: int) -> Positions:
    """Each row's stratum, among those that occur."""
    keys, span = np.zeros(rows, np.intp), 1
    for codes in labels:
        keys, span = keys * (levels := int(codes.max()) + 1) + codes, span * levels
        if span > 4 * rows:  # Sorting is slower, but then takes less room than counting.
            keys, span = np.unique(keys, return_inverse=True)[1], rows
    return np.asarray(((np.bincount(keys) > 0).cumsum() - 1)[keys])


def _keys(labels: Sequence[NDArray[Any]], rows: int) -> NDArray[np.int64]:
    """Digits in a base above any code. Past six labels they wrap around, and so become a hash."""
    keys = np.zeros(rows, np.int64)
    for codes in labels:
        keys = keys * 1009 + codes
    return keys
