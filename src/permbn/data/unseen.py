"""The warning of values in new rows that a model has no level for."""

import warnings
from collections.abc import Iterable

from permbn.data.cells import Cells
from permbn.errors import listed
from permbn.numerics.arrays import Codes


class UnseenWarning(UserWarning):
    """Some values are not among the levels that were fitted, and count as missing."""


def warn_of_unseen(columns: Iterable[Cells], codes: Iterable[Codes]) -> None:
    """Warn once of all the cells that have a value and got no code."""
    unseen = []
    for cells, own in zip(columns, codes, strict=True):
        if own.min() < 0 and (count := int((own < 0).sum()) - cells.gaps):
            first = cells.labels[cells.positions[(own < 0) & (cells.positions >= 0)][0]]
            unseen.append(f"{count:,} cell(s) of {cells.name!r}, such as {first!r}")
    if unseen:
        message = f"Values that training never saw count as missing: {listed(unseen, 8)}."
        warnings.warn(message, UnseenWarning, stacklevel=4)
